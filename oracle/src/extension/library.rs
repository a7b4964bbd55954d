//! The library that was built of a PyO3 crate, and which of its names stands for each of the legacy's.

use std::collections::BTreeMap;
use std::fs;

use camino::Utf8PathBuf;
use pyrity_corpora::{Api, fold_name, short_name};
use pyrity_sandbox::{Job, Mount};
use serde::Serialize;

use crate::Error;

/// What the worker imports it as.
pub(super) const ALIAS: &str = "_pyrity_port";
const GUEST_FILE: &str = "/port/library.so";
const MOST_CANDIDATES: usize = 3;

/// The attributes that lead from the library's module to something in it.
pub(super) type Path = Vec<String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Library {
    #[serde(skip)]
    host_file: Utf8PathBuf,
    /// The folder that it was compiled in, where it may look for files of its own.
    #[serde(skip)]
    folder: Utf8PathBuf,
    file: &'static str,
    /// The name of its outermost `#[pymodule]`.
    entry: String,
    /// By the legacy's functions, constants and classes, and the members that the config renames.
    pub(super) targets: BTreeMap<String, Path>,
}

impl Library {
    /// `module` is the name that the crate's settings give it.
    pub fn new(file: Utf8PathBuf, folder: Utf8PathBuf, module: &str) -> Result<Self, Error> {
        let bytes = fs::read(&file).map_err(Error::file("read", &file))?;
        let symbols = bytes
            .split(|&byte| byte == 0)
            .filter_map(|symbol| str::from_utf8(symbol.strip_prefix(b"PyInit_")?).ok());
        let (entries, own) = (Vec::from_iter(symbols), short_name(module));
        let entry = entries.first().filter(|_| !entries.contains(&own)).unwrap_or(&own).to_string();
        Ok(Self { host_file: file, folder, file: GUEST_FILE, entry, targets: BTreeMap::new() })
    }

    /// Shows it to a worker, and gives the paths at which it is.
    pub(crate) fn mount(&self, job: &mut Job) -> Vec<Utf8PathBuf> {
        let mut mounts = vec![Mount::read_only(&self.host_file, GUEST_FILE)];
        let has_room = !job.mounts.iter().any(|mount| self.folder.starts_with(&mount.guest));
        mounts.extend(has_room.then(|| Mount::read_only(&self.folder, &self.folder)));
        job.mounts.extend(mounts.clone());
        mounts.into_iter().map(|mount| mount.guest).collect()
    }

    pub(super) fn shown(&self, path: &[String]) -> String {
        format!("{}.{}", self.entry, path.join("."))
    }
}

/// Pairs equal names, since Python's callers would find no other, and by their modules in a tie.
pub(super) struct Pairing<'a> {
    pub api: &'a Api,
    pub exports: &'a [Path],
    /// The `rust` of the config, by the module, class or function that has one.
    pub renamed: &'a BTreeMap<String, String>,
}

impl Pairing<'_> {
    pub fn targets(&self) -> BTreeMap<String, Path> {
        let paired = self.names().filter_map(|(name, module)| {
            Some((name.to_owned(), self.target(name, module)?.clone()))
        });
        let mut targets: BTreeMap<_, _> = paired.collect();
        for member in self.api.functions.values() {
            let class = member.class.as_ref().and_then(|class| targets.get(class));
            if let Some((class, rust)) = class.zip(self.renamed.get(&member.name)) {
                let name = written(rust).and_then(|mut path| path.pop()).unwrap_or(rust.clone());
                targets.insert(member.name.clone(), [class.clone(), vec![name]].concat());
            }
        }
        targets
    }

    /// The exports that are like a name, and that stand for nothing yet.
    pub fn candidates(&self, name: &str, taken: &BTreeMap<String, Path>) -> Vec<String> {
        let own = fold_name(short_name(name));
        let is_like = |path: &&Path| {
            let theirs = fold_name(last(path));
            let is_near =
                own.len().min(theirs.len()) > 2 && (theirs.contains(&own) || own.contains(&theirs));
            (own == theirs || is_near) && taken.values().all(|it| it != *path)
        };
        self.exports.iter().filter(is_like).take(MOST_CANDIDATES).map(|it| it.join("::")).collect()
    }

    /// What lies directly in a module of the legacy, with that module.
    fn names(&self) -> impl Iterator<Item = (&str, &str)> {
        let functions = self.api.functions.values().filter(|function| function.class.is_none());
        let classes = self.api.classes.values().map(|class| (&*class.name, &*class.module));
        functions.map(|function| (&*function.name, &*function.module)).chain(classes)
    }

    fn target(&self, name: &str, module: &str) -> Option<&Path> {
        let configured = match self.renamed.get(name) {
            Some(rust) => Some(written(rust)?),
            None => None,
        };
        let short = configured.as_ref().map_or(short_name(name), |path| last(path));
        let rank = |path: &Path, modules: &[String]| {
            let within = path.iter().rev().skip(1);
            let (shared, others): (Vec<_>, Vec<_>) =
                within.partition(|it| modules.iter().any(|own| fold_name(own) == fold_name(it)));
            (shared.len(), std::cmp::Reverse(others.len()))
        };
        let modules = configured.clone().unwrap_or_else(|| self.modules(module));
        let namesakes = || self.exports.iter().filter(|it| last(it) == short);
        // Another name of the legacy has as good a claim to it, and to nothing better.
        let is_anothers = |path: &Path| {
            self.names().any(|(other, theirs)| {
                let claim = |path: &Path| rank(path, &self.modules(theirs));
                other != name
                    && !self.renamed.contains_key(other)
                    && short_name(other) == short
                    && claim(path) >= rank(path, &modules)
                    && namesakes().all(|it| claim(it) <= claim(path))
            })
        };
        let found: Vec<_> =
            namesakes().filter(|it| configured.is_some() || !is_anothers(it)).collect();
        let best = found.iter().map(|path| rank(path, &modules)).max()?;
        let mut found = found.into_iter().filter(|path| rank(path, &modules) == best);
        found.next().filter(|_| found.next().is_none())
    }

    fn modules(&self, module: &str) -> Path {
        let configured = self.renamed.get(module).and_then(|rust| written(rust));
        configured.unwrap_or_else(|| module.split('.').map(String::from).collect())
    }
}

fn last(path: &[String]) -> &str {
    path.last().map_or("", String::as_str)
}

/// The names of a path in the config, as Rust or as Python writes one. `None` for a closure.
pub(super) fn written(rust: &str) -> Option<Path> {
    let is_path =
        rust.chars().all(|char| char.is_alphanumeric() || matches!(char, '_' | ':' | '.'));
    is_path.then(|| rust.split([':', '.']).filter(|it| !it.is_empty()).map(String::from).collect())
}
