//! Charts, objects and services. They are read by line, because a Helm template is not YAML.

use super::{Resource, ResourceKind};
use crate::migration::tree::{Tree, join, split};

pub(super) fn chart(tree: &Tree, path: &str, text: &str) -> Resource {
    let folder = split(path).0;
    let name = value(text.lines(), "name").unwrap_or(split(folder).1);
    let mut chart = Resource::new(ResourceKind::Helm, format!("chart/{name}"), name, path, 1, text);
    // The values are where a chart names its image and command.
    chart.text = tree.read(&join(folder, "values.yaml")).unwrap_or_default();
    chart
}

/// `chart` is the name of the chart that the file is a template of.
pub(super) fn objects(path: &str, text: &str, chart: Option<&str>) -> Vec<Resource> {
    let lines: Vec<&str> = text.lines().collect();
    let mut found = Vec::new();
    let mut first_line = 1;
    for document in lines.split(|line| line.starts_with("---")) {
        let lines = || document.iter().copied();
        if let (Some(_), Some(kind)) = (value(lines(), "apiVersion"), value(lines(), "kind")) {
            let name = value(children(document, "metadata").map(|(_, line)| line.trim()), "name");
            // A templated name is known only at install time, so the file or the chart stands in for it.
            let stem = split(path).1.split('.').next().unwrap_or_default();
            let stem = chart.filter(|_| stem.eq_ignore_ascii_case(kind)).unwrap_or(stem);
            let name = name.filter(|name| !name.contains("{{")).unwrap_or(stem);
            let start = lines()
                .position(|line| line.starts_with("apiVersion:") || line.starts_with("kind:"));
            let start = start.unwrap_or(0);
            found.push(Resource::new(
                ResourceKind::Kubernetes,
                format!("{kind}/{name}"),
                name,
                path,
                first_line + start as u32,
                &document[start..].join("\n"),
            ));
        }
        first_line += document.len() as u32 + 1;
    }
    found
}

pub(super) fn services(path: &str, text: &str) -> Vec<Resource> {
    let lines: Vec<&str> = text.lines().collect();
    let service = |(index, line): (usize, &str)| {
        let name = line.trim().split(':').next().unwrap_or_default();
        let rest = lines[index + 1..].iter();
        let body = rest.take_while(|next| next.trim().is_empty() || indent(next) > indent(line));
        let text = lines[index..=index + body.count()].join("\n");
        let address = format!("service/{name}");
        Resource::new(ResourceKind::Compose, address, name, path, index as u32 + 1, &text)
    };
    children(&lines, "services").map(service).collect()
}

/// The lines one level below a top-level key, with their indexes.
fn children<'a>(lines: &'a [&'a str], key: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let is_content = |line: &str| !line.trim().is_empty() && !line.trim().starts_with(['#', '{']);
    let content = lines.iter().copied().enumerate().filter(move |(_, line)| is_content(line));
    let below = content.skip_while(move |(_, line)| line.trim_end().strip_suffix(':') != Some(key));
    let mut below = below.skip(1).take_while(|(_, line)| indent(line) > 0).peekable();
    let level = below.peek().map(|(_, line)| indent(line));
    below.filter(move |(_, line)| Some(indent(line)) == level)
}

fn value<'a>(mut lines: impl Iterator<Item = &'a str>, key: &str) -> Option<&'a str> {
    let rest = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    let bare = rest.split(" #").next().unwrap_or(rest);
    Some(bare.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
