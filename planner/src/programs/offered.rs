//! Finds the commands of a project in its packaging, or else in its modules.

use std::collections::BTreeMap;

use camino::Utf8Path;
use pyrity_corpora::program::Launch;

use super::module_of;
use crate::SourceModule;
use crate::migration::read_plain;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offered {
    pub launch: Launch,
    /// False for a lone module that nothing marks as a script.
    pub is_sure: bool,
}

/// The folder that holds a project's packaging and README: the source root, or the one above a `src`.
pub(super) fn home(root: &Utf8Path) -> &Utf8Path {
    let is_packaged = |folder: &&Utf8Path| {
        ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| folder.join(name).is_file())
    };
    root.ancestors().take(2).find(is_packaged).unwrap_or(root)
}

/// By name, the programs that start in a module in scope.
pub fn offered(root: &Utf8Path, modules: &[SourceModule]) -> BTreeMap<String, Offered> {
    let is_in_scope = |launch: &Launch| {
        module_of(launch, modules).is_some_and(|module| {
            let package = module.name.split('.').next().unwrap_or_default();
            // A private module is as much in scope as its package.
            module.in_scope
                || (module.name.contains("._")
                    && modules.iter().any(|it| it.in_scope && it.name == package))
        })
    };
    let mut found: BTreeMap<_, _> =
        declared(root).into_iter().filter(|(_, launch)| is_in_scope(launch)).collect();
    for package in modules.iter().filter_map(|module| module.name.strip_suffix(".__main__")) {
        let is_its_own =
            |launch: &Launch| launch.to_string().split(['.', ':']).next() == Some(package);
        let launch = Launch::Module(package.into());
        if !package.contains('.') && is_in_scope(&launch) && !found.values().any(is_its_own) {
            found.insert(package.into(), launch);
        }
    }
    let mut public = modules.iter().filter(|module| module.in_scope);
    match (public.next(), public.next()) {
        (Some(only), None)
            if found.is_empty() && !only.path.ends_with("__init__.py") && !only.compiled =>
        {
            let name = pyrity_corpora::short_name(&only.name).into();
            [(name, Offered { launch: Launch::Script(only.path.clone()), is_sure: only.is_script })]
                .into()
        }
        _ => found
            .into_iter()
            .map(|(name, launch)| (name, Offered { launch, is_sure: true }))
            .collect(),
    }
}

fn declared(root: &Utf8Path) -> Vec<(String, Launch)> {
    let home = home(root);
    let pyproject = read_plain(home, "pyproject.toml")
        .and_then(|text| toml::from_str::<toml::Value>(&text).ok());
    let tables = pyproject.iter().flat_map(|all| {
        let poetry = all.get("tool").and_then(|tool| tool.get("poetry"));
        [all.get("project"), poetry]
            .into_iter()
            .filter_map(|table| table?.get("scripts")?.as_table())
    });
    let mut scripts = Vec::from_iter(
        tables
            .flatten()
            .filter_map(|(name, target)| Some((name.clone(), target.as_str()?.to_owned()))),
    );
    let installed = root
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().ends_with("-info"));
    let installed = installed.filter_map(|entry| read_plain(entry.path(), "entry_points.txt"));
    let texts = ["setup.cfg", "setup.py"].into_iter().filter_map(|file| read_plain(home, file));
    scripts.extend(texts.chain(installed).flat_map(|text| console_scripts(&text)));
    scripts.into_iter().map(|(name, target)| (name, Launch::parse(&target))).collect()
}

/// The entries such as `todo = todo.cli:main` that follow the word `console_scripts`.
fn console_scripts(text: &str) -> Vec<(String, String)> {
    let rest = text.split_once("console_scripts").map_or("", |(_, rest)| rest);
    let pieces =
        rest.split(['\n', '"', '\'']).filter(|piece| piece.contains(char::is_alphanumeric));
    let entry = |piece: &str| {
        let (name, target) = piece.trim_start_matches([' ', '\t', '=']).split_once('=')?;
        target.contains(':').then(|| (name.trim().to_owned(), target.trim().to_owned()))
    };
    pieces.filter(|piece| !piece.trim_start().starts_with('#')).map_while(entry).collect()
}
