//! Finds the modules, files, symbols and resources that a goal names.

use std::collections::BTreeMap;

use pyrity_corpora::short_name;

use super::goal::{Action, Goal, Name};
use super::request::{Graph, Scope};
use super::tree::{numbered, split};
use super::{Repository, Resource, language};

#[derive(Debug, Default)]
pub(super) struct Named<'a> {
    /// Those that it names, or that hold a file or symbol that it names.
    pub modules: Scope<'a>,
    pub excepted: Scope<'a>,
    pub spans: Vec<Span>,
    /// By index into the baseline's infrastructure.
    pub resources: BTreeMap<usize, Action>,
    pub absent: Vec<String>,
}

/// A symbol, or with no lines a whole file.
#[derive(Debug)]
pub(super) struct Span {
    pub path: String,
    pub lines: Option<[u32; 2]>,
    pub what: String,
}

pub(super) struct Finder<'a, 'b> {
    pub repository: &'b Repository,
    pub graph: &'b Graph<'a>,
}

impl<'a> Finder<'a, '_> {
    /// The modules that a migration is about. With none found and none absent, it is about all.
    pub fn subjects(&self, goal: &Goal, project_names: &[&str]) -> Named<'a> {
        let mut named = Named::default();
        let mut unknown = Vec::new();
        let has_subject = goal.names.iter().any(|name| name.is_subject);
        let mut is_whole = false;
        for name in &goal.names {
            let mut modules = self.modules(&name.text);
            if modules.is_empty() && (name.is_code || name.is_subject) {
                modules
                    .extend(self.symbols(&name.text).into_iter().filter_map(|(module, _)| module));
            }
            if name.action == Action::Except {
                named.excepted.extend(modules);
            } else if modules.is_empty()
                && project_names.iter().any(|project| same(project, &name.text))
            {
                is_whole = true;
            } else if modules.is_empty() && (name.is_code || name.is_subject) {
                unknown.push(name);
            } else if name.is_code || name.is_subject || !has_subject {
                named.modules.extend(modules);
            }
        }
        // Beside a name that was found, a plain word only describes it.
        unknown.retain(|name| name.is_code || (named.modules.is_empty() && !is_whole));
        named.absent = unknown.iter().map(|name| name.text.clone()).collect();
        named
    }

    /// Everything that a change is about.
    pub fn footprint(&self, goal: &Goal) -> Named<'a> {
        let mut named = Named::default();
        let has_code = goal.names.iter().any(|name| name.is_code);
        let names = || goal.names.iter().filter(|name| name.action != Action::Except);
        for name in names() {
            let resources = self.resources(name, goal);
            let is_qualified = resources.iter().any(|&index| self.is_qualified(index, name, goal));
            let found = if is_qualified { Vec::new() } else { self.code(name, has_code) };
            if found.is_empty() && resources.is_empty() && name.is_code {
                named.absent.push(name.text.clone());
            }
            for index in resources {
                let action = named.resources.entry(index).or_insert(name.action);
                *action = name.action.max(*action);
            }
            for (module, span) in found {
                named.modules.extend(module);
                named.spans.push(span);
            }
        }
        if named.resources.is_empty() && named.spans.is_empty() {
            for name in names() {
                let of_kind =
                    self.infrastructure().filter(|(_, resource)| is_kind(resource, &name.text));
                named.resources.extend(of_kind.map(|(index, _)| (index, name.action)));
            }
        }
        named
    }

    /// Modules first, then other files, then symbols. A plain word is no symbol beside exact names.
    fn code(&self, name: &Name, has_code: bool) -> Vec<(Option<&'a str>, Span)> {
        let whole = |path: String, what: &str| Span { path, lines: None, what: what.to_owned() };
        let modules = self.modules(&name.text).into_iter();
        let mut found: Vec<_> =
            modules.map(|module| (Some(module), whole(self.graph.path(module), module))).collect();
        if found.is_empty() {
            let files = self.repository.tree.files.iter();
            let files = files.filter(|path| is_file(path, name));
            found.extend(files.map(|path| (None, whole(path.clone(), &name.text))));
        }
        if found.is_empty() && (name.is_code || !has_code) {
            found = self.symbols(&name.text);
        }
        found
    }

    /// The modules of that name or path, and all below them. A full name wins over a last part.
    fn modules(&self, text: &str) -> Scope<'a> {
        let wanted = text
            .trim_end_matches(".py")
            .trim_end_matches(".*")
            .replace('/', ".")
            .replace('-', "_")
            .to_lowercase();
        let below_root = wanted.strip_prefix(&format!("{}.", self.graph.root.replace('/', ".")));
        let wanted = format!(".{}.", below_root.unwrap_or(&wanted));
        let having = |fits: &dyn Fn(&str) -> bool| -> Scope<'a> {
            let names = self.graph.modules.keys().copied();
            names.filter(|name| fits(&format!(".{}.", name.to_lowercase()))).collect()
        };
        let exact = having(&|name| name.starts_with(&wanted));
        if exact.is_empty() { having(&|name| name.contains(&wanted)) } else { exact }
    }

    fn symbols(&self, text: &str) -> Vec<(Option<&'a str>, Span)> {
        let short = short_name(text);
        let mut found = Vec::new();
        for (&name, module) in &self.graph.modules {
            let is_meant = |whole: &str| {
                whole == text || whole.strip_suffix(text).is_some_and(|rest| rest.ends_with('.'))
            };
            for definition in
                module.definitions.iter().filter(|definition| is_meant(&definition.name))
            {
                let span = Span {
                    path: self.graph.path(name),
                    lines: Some([definition.line, definition.last_line]),
                    what: definition.name.clone(),
                };
                found.push((Some(name), span));
            }
        }
        let files = self.repository.tree.files.iter();
        let others = files
            .filter(|path| language::of_path(path).is_some_and(|found| found != language::PYTHON));
        found.extend(others.filter_map(|path| Some((None, self.declaration(path, short)?))));
        found
    }

    /// The line that declares a symbol in a language that pyrity does not parse.
    fn declaration(&self, path: &str, symbol: &str) -> Option<Span> {
        const DECLARERS: &[&str] = &[
            "fn",
            "func",
            "function",
            "def",
            "class",
            "struct",
            "enum",
            "trait",
            "interface",
            "type",
        ];
        let declares = |text: &str| {
            let words: Vec<&str> =
                text.split(|char: char| !char.is_alphanumeric() && char != '_').collect();
            words.windows(2).any(|pair| DECLARERS.contains(&pair[0]) && pair[1] == symbol)
        };
        let source = self.repository.tree.read(path)?;
        let (line, _) =
            numbered(&source).find(|(_, text)| text.contains(symbol) && declares(text))?;
        Some(Span { path: path.to_owned(), lines: Some([line, line]), what: symbol.to_owned() })
    }

    /// The resources of that name; "the jobs queue" leaves out a `jobs` that is no queue.
    fn resources(&self, name: &Name, goal: &Goal) -> Vec<usize> {
        let is_named = |resource: &Resource| {
            same(&resource.address, &name.text)
                || same(&resource.name, &name.text)
                || resource.path == name.text
        };
        let found = self.infrastructure().filter(|(_, resource)| is_named(resource));
        let (qualified, others): (Vec<_>, Vec<_>) =
            found.map(|(index, _)| index).partition(|&index| self.is_qualified(index, name, goal));
        if qualified.is_empty() { others } else { qualified }
    }

    fn is_qualified(&self, index: usize, name: &Name, goal: &Goal) -> bool {
        let resource = &self.repository.baseline.infrastructure[index];
        let mut others = goal.names.iter().filter(|other| other.text != name.text);
        others.any(|other| is_kind(resource, &other.text))
    }

    fn infrastructure(&self) -> impl Iterator<Item = (usize, &Resource)> {
        self.repository.baseline.infrastructure.iter().enumerate()
    }
}

/// Whether a word is the resource's type or a part of it, as `queue` is of `aws_sqs_queue`.
fn is_kind(resource: &Resource, word: &str) -> bool {
    let kind = resource.address.split(['.', '/']).next().unwrap_or_default();
    let word = if same(word, "database") { "db" } else { word };
    same(kind, word) || kind.split('_').skip(1).any(|part| same(part, word))
}

fn is_file(path: &str, name: &Name) -> bool {
    let is_below = name.is_code && path.starts_with(&format!("{}/", name.text));
    let file = split(path).1;
    let is_stem = language::of_path(path).is_some() && file.split('.').next() == Some(&name.text);
    path == name.text || path.ends_with(&format!("/{}", name.text)) || is_below || is_stem
}

fn same(a: &str, b: &str) -> bool {
    a.replace('-', "_").eq_ignore_ascii_case(&b.replace('-', "_"))
}
