//! The stub crate: its files, and writing those that are not there yet.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_planner::migration::{STUB, Target};
use serde::Serialize;

use crate::stubs::{self, Catalog, Stubs, comment, inner_path};
use crate::{LeftOut, Legacy};

const ROOT: &str = "crate";

/// What stands for Python's standard library.
const DEPENDENCIES: &[(&str, &str)] = &[
    ("chrono", r#"chrono = { version = "0.4.35", default-features = false, features = ["std"] }"#),
    (
        "rust_decimal",
        r#"rust_decimal = { version = "1", default-features = false, features = ["std"] }"#,
    ),
    ("chrono_tz", r#"chrono-tz = "0.10""#),
    ("num_complex", r#"num-complex = "0.4""#),
    ("ndarray", r#"ndarray = "0.17""#),
    ("uuid", r#"uuid = "1""#),
    ("clap", r#"clap = { version = "4", features = ["derive", "env"] }"#),
];

/// Paths are relative to the project's folder.
#[derive(Debug, Default, Serialize)]
pub struct Scaffold {
    #[serde(rename = "crate")]
    pub folder: String,
    #[serde(rename = "created", serialize_with = "paths")]
    pub files: BTreeMap<String, String>,
    /// Files that exist, and so are not written.
    pub kept: Vec<String>,
    /// For each file that is kept, the lines that the new files need in it.
    pub to_add: BTreeMap<String, Vec<String>>,
    /// The functions that have a stub in the new files.
    pub declared: Vec<String>,
    pub left_out: Vec<LeftOut>,
    /// For `[errors]`: each exception class with its variant.
    pub errors: BTreeMap<String, String>,
    /// For `[program]`: each command with its Python.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot write {path}: {cause}; mend that and run `pyrity scaffold` again, which keeps what is written"
)]
pub struct WriteError {
    path: Utf8PathBuf,
    cause: io::Error,
}

impl Scaffold {
    pub fn new(legacy: &Legacy, target: &Target) -> Self {
        let catalog = Catalog::new(legacy);
        let modules = module_tree(legacy);
        let existing = |path: &str| existing_file(legacy.home, &file_of(target, path));
        // An existing crate has an error type of its own design, so each new file brings one.
        let is_new = existing(ROOT).is_none();
        let wanted = modules.iter().filter(|(path, _)| existing(path).is_none());
        let stubs = wanted.filter_map(|(path, module)| {
            Some((path, Stubs::of(legacy, &catalog, (*module)?, !is_new || path == ROOT)))
        });
        let stubs: BTreeMap<_, _> = stubs.collect();
        let errors: BTreeSet<String> =
            stubs.values().flat_map(|stubs| stubs.needs.errors.iter().cloned()).collect();
        let mut scaffold = Self {
            folder: target.path.clone(),
            declared: stubs.values().flat_map(|stubs| stubs.declared.iter().cloned()).collect(),
            left_out: stubs.values().flat_map(|stubs| stubs.left_out.iter().cloned()).collect(),
            errors: errors
                .iter()
                .map(|class| {
                    (class.clone(), format!("{}::{}", catalog.error, stubs::variant(class)))
                })
                .collect(),
            ..Self::default()
        };
        for (path, module) in &modules {
            let children = modules.keys().filter_map(|child| {
                child
                    .rsplit_once("::")
                    .filter(|(parent, _)| parent == path)
                    .map(|(_, name)| (child, name))
            });
            if let Some(file) = existing(path) {
                let new = children.filter(|(child, _)| existing(child).is_none());
                scaffold.keep(
                    legacy.home,
                    file,
                    new.map(|(_, name)| (format!("mod {name};"), format!("pub mod {name};"))),
                );
                continue;
            }
            let own = stubs.get(path);
            let errors = match is_new {
                true => (path == ROOT).then_some(&errors),
                false => own.map(|own| &own.needs.errors),
            };
            let errors = errors
                .filter(|errors| !errors.is_empty())
                .map(|errors| stubs::error_enum(&catalog.error, errors));
            let children = children.map(|(_, name)| format!("pub mod {name};\n")).collect();
            scaffold.files.insert(
                file_of(target, path),
                source(header(legacy, *module), children, own, errors),
            );
        }
        let crates = stubs.values().flat_map(|stubs| stubs.needs.crates.iter().copied());
        let clap = scaffold.add_programs(legacy, target).then_some("clap");
        scaffold.add_manifest(legacy.home, target, &crates.chain(clap).collect());
        scaffold
    }

    /// Whether it has added a `main`.
    fn add_programs(&mut self, legacy: &Legacy, target: &Target) -> bool {
        let before = self.files.len();
        for (name, program) in legacy.programs.iter().filter(|(_, it)| it.service.is_none()) {
            self.programs.insert(name.clone(), program.launch.to_string());
            let own = target.file(&format!("src/bin/{}.rs", name.replace(['.', '/'], "-")));
            let main = (legacy.programs.len() == 1).then(|| target.file("src/main.rs"));
            let existing = main.iter().chain([&own]).find(|file| legacy.home.join(file).exists());
            match (existing, &program.command) {
                (Some(file), _) => self.kept.push(file.clone()),
                (None, Some(command)) => {
                    let file = main.clone().filter(|_| *name == target.name).unwrap_or(own.clone());
                    self.files.insert(file, stubs::program::source(name, command));
                    self.declared.push(name.clone());
                }
                (None, None) => self.left_out.push(LeftOut {
                    function: format!("the program {name}"),
                    reason: "only running it shows its parser; run `pyrity capture`, and then `pyrity scaffold` again".into(),
                }),
            }
        }
        self.files.len() > before
    }

    fn add_manifest(&mut self, home: &Utf8Path, target: &Target, crates: &BTreeSet<&str>) {
        let needed = DEPENDENCIES.iter().filter(|(name, _)| crates.contains(name));
        let path = target.file("Cargo.toml");
        if home.join(&path).exists() {
            return self.keep(
                home,
                path,
                needed.map(|(name, line)| ((*name).to_owned(), (*line).to_owned())),
            );
        }
        let mut text = format!(
            "[package]\nname = \"{}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[dependencies]\n",
            target.name
        );
        text.extend(needed.map(|(_, line)| format!("{line}\n")));
        let is_workspace = |folder: &Utf8Path| {
            fs::read_to_string(folder.join("Cargo.toml"))
                .is_ok_and(|text| text.contains("[workspace"))
        };
        if home.join(&target.path).ancestors().any(is_workspace) {
            text += "\n# To join the workspace above, list this crate among its members and remove this table.\n[workspace]\n";
        }
        self.files.insert(path, text);
        if !home.join(target.file(".gitignore")).exists() {
            self.files.insert(target.file(".gitignore"), "/target/\n".to_owned());
        }
    }

    /// `lines` pairs the sign that a line is there already with the line.
    fn keep(
        &mut self,
        home: &Utf8Path,
        path: String,
        lines: impl Iterator<Item = (String, String)>,
    ) {
        let text = fs::read_to_string(home.join(&path)).unwrap_or_default();
        let missing: Vec<String> =
            lines.filter(|(sign, _)| !text.contains(sign)).map(|(_, line)| line).collect();
        if !missing.is_empty() {
            self.to_add.insert(path.clone(), missing);
        }
        self.kept.push(path);
    }

    /// Each file appears whole or not at all, and never in place of another.
    pub fn write(&self, home: &Utf8Path) -> Result<(), WriteError> {
        self.files.iter().try_for_each(|(path, text)| {
            let path = home.join(path);
            let write = || {
                let folder = path.parent().unwrap_or(home);
                fs::create_dir_all(folder)?;
                let create = |draft: &std::path::Path| fs::File::create_new(draft);
                let mut draft = tempfile::Builder::new().make_in(folder, create)?;
                draft.write_all(text.as_bytes())?;
                draft.persist_noclobber(&path).map(drop).map_err(|failed| failed.error)
            };
            write().map_err(|cause| WriteError { path: path.clone(), cause })
        })
    }
}

/// Each Rust module by its path, with its Python module; those that only hold others have none.
fn module_tree<'a>(legacy: &Legacy<'a>) -> BTreeMap<String, Option<&'a str>> {
    let mut modules = BTreeMap::new();
    for mapping in legacy.plan.mappings() {
        let path = inner_path(mapping);
        for (end, _) in path.match_indices("::") {
            modules.entry(path[..end].to_owned()).or_insert(None);
        }
        modules.insert(path, Some(&*mapping.source_module));
    }
    modules
}

fn file_of(target: &Target, path: &str) -> String {
    let stem = path.strip_prefix("crate::").unwrap_or("lib");
    target.file(&format!("src/{}.rs", stem.replace("::", "/")))
}

fn existing_file(home: &Utf8Path, file: &str) -> Option<String> {
    let forms = [file.to_owned(), format!("{}/mod.rs", file.trim_end_matches(".rs"))];
    forms.into_iter().find(|form| home.join(form).symlink_metadata().is_ok())
}

fn header(legacy: &Legacy, module: Option<&str>) -> String {
    let Some(module) = module else {
        return String::new();
    };
    let doc = legacy.outlines.get(module).and_then(|outline| outline.doc.as_deref());
    let doc = doc.map(|doc| comment("//!", doc) + "//!\n").unwrap_or_default();
    doc + &comment("//!", &format!("The port of `{module}`."))
}

fn source(
    header: String,
    children: String,
    stubs: Option<&Stubs>,
    errors: Option<String>,
) -> String {
    let items = stubs.map(Stubs::blocks).unwrap_or_default();
    let mut blocks = vec![header];
    if items.iter().any(|item| item.contains(STUB)) {
        blocks.push(
            "#![allow(unused_variables, reason = \"remove this with the last stub\")]\n".to_owned(),
        );
    }
    blocks.push(children);
    blocks.extend(stubs.into_iter().flat_map(Stubs::imports).chain(errors).chain(items));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn paths<S: serde::Serializer>(
    files: &BTreeMap<String, String>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(files.keys())
}
