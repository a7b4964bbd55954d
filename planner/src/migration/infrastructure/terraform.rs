//! The top-level blocks of a Terraform file.

use hcl_edit::Span;
use hcl_edit::parser::parse_body;

use super::{Resource, ResourceKind};
use crate::migration::baseline::{Baseline, Fact};
use crate::migration::tree::split;

/// The parser recurses, so deeper files are refused before it sees them.
const MAX_NESTING: i32 = 32;

pub(super) fn read(path: &str, text: &str, baseline: &mut Baseline) {
    let mut refuse =
        |why: &str, line| baseline.not_read.push(Fact::new(split(path).1, why, path, line));
    if nesting(text) > MAX_NESTING {
        return refuse("nested too deeply", 1);
    }
    // The parser refuses some expressions that Terraform takes, and only the blocks' heads are needed.
    let parsed = parse_body(text).or_else(|error| parse_body(&hollowed(text)).map_err(|_| error));
    let body = match parsed {
        Ok(body) => body,
        Err(error) => return refuse("does not parse", error.location().line() as u32),
    };
    let line_at = |offset: usize| text[..offset].matches('\n').count() as u32 + 1;
    for block in body.blocks() {
        let span = block.span().unwrap_or_default();
        let mut parts: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
        match block.ident.as_str() {
            "resource" => {}
            "variable" => parts.insert(0, "var"),
            other => parts.insert(0, other),
        }
        if let Some(pin) = block.body.get_attribute("required_version") {
            let line = line_at(pin.span().unwrap_or_default().start);
            let version = pin.value.as_str().unwrap_or_default();
            baseline.versions.push(Fact::new("terraform", version, path, line));
        }
        baseline.infrastructure.push(Resource::new(
            ResourceKind::Terraform,
            parts.join("."),
            parts.last().unwrap_or(&""),
            path,
            line_at(span.start),
            text.get(span).unwrap_or_default(),
        ));
    }
}

/// The text with its indented lines blank, and all else in its place.
fn hollowed(text: &str) -> String {
    let hollow = |line: &str| {
        let is_inner =
            line.starts_with([' ', '\t']) && !line.trim().starts_with("required_version");
        if is_inner { " ".repeat(line.len()) } else { line.to_owned() }
    };
    text.split('\n').map(hollow).collect::<Vec<_>>().join("\n")
}

fn nesting(text: &str) -> i32 {
    let depths = text.bytes().scan(0, |depth, byte| {
        *depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        *depth = (*depth).max(0);
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
