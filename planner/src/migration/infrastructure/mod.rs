//! Terraform blocks, Helm charts, Kubernetes objects, Compose services and Dockerfiles.

mod runs;
mod terraform;
mod yaml;

use schemars::JsonSchema;
use serde::Serialize;

pub(super) use runs::link;

use super::baseline::{Baseline, Fact, is_aside};
use super::language;
use super::tree::{Tree, join, numbered, split};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Resource {
    pub kind: ResourceKind,
    /// As its own tool would name it: `aws_sqs_queue.jobs`, `Deployment/api`.
    pub address: String,
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    /// How it comes to run this repository's Python, if it does.
    pub runs: Option<String>,
    /// The modules that it starts.
    pub modules: Vec<String>,
    /// Whether what it runs is, or imports, Python that the plan changes or replaces.
    pub runs_legacy: bool,
    /// Its own name within the address.
    #[serde(skip)]
    pub(super) name: String,
    /// Never shown, since it may hold secrets.
    #[serde(skip)]
    text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    Terraform,
    Helm,
    Kubernetes,
    Compose,
    Dockerfile,
}

impl ResourceKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Terraform => "Terraform",
            Self::Helm => "Helm",
            Self::Kubernetes => "Kubernetes",
            Self::Compose => "Compose",
            Self::Dockerfile => "Docker",
        }
    }
}

impl Resource {
    fn new(
        kind: ResourceKind,
        address: String,
        name: &str,
        path: &str,
        line: u32,
        text: &str,
    ) -> Self {
        let lines = text.trim_end().lines().count().max(1) as u32;
        Self {
            kind,
            address,
            path: path.to_owned(),
            line,
            end_line: line + lines - 1,
            runs: None,
            modules: Vec::new(),
            runs_legacy: false,
            name: name.to_owned(),
            text: text.to_owned(),
        }
    }

    /// The words of its text, without comments. Paths, dotted names and `image:tag` stay whole.
    fn words(&self) -> impl Iterator<Item = &str> {
        let lines = self.text.lines();
        let lines = lines.filter(|line| !line.trim_start().starts_with(['#', '/']));
        let words = lines.flat_map(|line| {
            line.split(|char: char| !char.is_alphanumeric() && !"_-./:".contains(char))
        });
        words.map(|word| word.trim_end_matches(':')).filter(|word| !matches!(*word, "" | "-"))
    }

    /// Whether it would notice if `other` changed.
    pub(super) fn depends_on(&self, other: &Resource) -> bool {
        use ResourceKind::{Compose, Helm, Kubernetes, Terraform};
        let (folder, other_folder) = (split(&self.path).0, split(&other.path).0);
        match (self.kind, other.kind) {
            _ if (&self.path, self.line) == (&other.path, other.line) => false,
            (Terraform, Terraform) => {
                let refers = |word: &str| {
                    word.strip_prefix(&other.address)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                };
                folder == other_folder && self.words().any(refers)
            }
            (Terraform, Helm) => {
                let is_chart = |word: &str| {
                    split(word).1 == other.name || split(word).1 == split(other_folder).1
                };
                self.address.starts_with("helm_release.") && self.words().any(is_chart)
            }
            (Kubernetes, Helm) => other.has_template(&self.path),
            (Kubernetes, Kubernetes) | (Compose, Compose) => {
                // An object that shares its name with a workload serves it, not the other way round.
                let is_namesake = self.name == other.name && !other.has_image();
                !is_namesake && self.words().any(|word| word.split(':').next() == Some(&other.name))
            }
            _ => false,
        }
    }

    fn has_template(&self, path: &str) -> bool {
        self.kind == ResourceKind::Helm
            && path.starts_with(&join(split(&self.path).0, "templates/"))
    }

    fn has_image(&self) -> bool {
        self.words().any(|word| word == "image")
    }
}

pub(super) fn read(tree: &Tree, baseline: &mut Baseline) {
    for path in tree.files.iter().filter(|path| !is_aside(path)) {
        let name = split(path).1;
        let text = || tree.read(path).unwrap_or_default();
        let found = &mut baseline.infrastructure;
        match name.rsplit('.').next().unwrap_or_default() {
            "tf" => terraform::read(path, &text(), baseline),
            "yaml" if name == "Chart.yaml" => found.push(yaml::chart(tree, path, &text())),
            "yaml" | "yml" if name.contains("compose") => {
                found.extend(yaml::services(path, &text()))
            }
            "yaml" | "yml" => {
                let chart = found.iter().rfind(|chart| chart.has_template(path));
                let objects = yaml::objects(path, &text(), chart.map(|chart| &*chart.name));
                found.extend(objects);
            }
            _ if is_dockerfile(name) => {
                baseline.versions.extend(base_images(path, &text()));
                found.push(Resource::new(
                    ResourceKind::Dockerfile,
                    path.clone(),
                    name,
                    path,
                    1,
                    &text(),
                ));
            }
            _ => {}
        }
    }
}

fn is_dockerfile(name: &str) -> bool {
    let is_named =
        name.split('.').any(|part| matches!(part, "Dockerfile" | "dockerfile" | "Containerfile"));
    is_named
        && !name.ends_with(".dockerignore")
        && !name.ends_with(".md")
        && language::of_path(name).is_none()
}

/// The versions of languages that a Dockerfile pins by starting from their images.
fn base_images(path: &str, text: &str) -> Vec<Fact> {
    let pin = |(line, text): (u32, &str)| {
        let mut words = text.strip_prefix("FROM ")?.split_whitespace();
        let (image, tag) = split(words.find(|word| !word.starts_with("--"))?).1.split_once(':')?;
        let version = tag.split(['-', '@']).next()?;
        Some(Fact::new(language::of_word(image)?, version, path, line))
    };
    numbered(text).filter_map(pin).collect()
}
