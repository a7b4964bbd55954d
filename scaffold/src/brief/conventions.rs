//! The habits of a repository that new Rust should keep to.

use pyrity_planner::migration::page::{code, some};
use pyrity_planner::migration::{Step, read_plain};

use crate::Legacy;

const GUIDES: &[&str] = &["CONTRIBUTING.md", "AGENTS.md", "STYLE.md", ".editorconfig"];

/// Sentences in Markdown.
pub(super) fn of(legacy: &Legacy, step: &Step) -> Vec<String> {
    let baseline = &legacy.plan.baseline;
    let mut notes =
        Vec::from_iter(step.patterns_from.iter().map(|path| format!("Imitate {}.", code(path))));
    let target = legacy.plan.target.as_ref();
    let read =
        |file: &str| target.and_then(|target| read_plain(&legacy.home.join(&target.path), file));
    let manifest =
        read("Cargo.toml").and_then(|text| text.parse::<toml::Table>().ok()).unwrap_or_default();
    if let Some(edition) =
        manifest.get("package").and_then(|package| package.get("edition")?.as_str())
    {
        let dependencies = manifest.get("dependencies").and_then(toml::Value::as_table);
        let dependencies = dependencies
            .filter(|table| !table.is_empty())
            .map_or("no other crate".to_owned(), |table| {
                table.keys().map(|name| code(name)).collect::<Vec<_>>().join(", ")
            });
        notes.push(format!(
            "The crate is of edition {} and depends on {dependencies}.",
            code(edition)
        ));
    }
    let root = read("src/lib.rs").and_then(|text| syn::parse_file(&text).ok());
    for item in root.iter().flat_map(|file| &file.items) {
        if let syn::Item::Enum(errors) = item
            && errors.ident.to_string().ends_with("Error")
        {
            let variants: Vec<_> =
                errors.variants.iter().map(|variant| code(&variant.ident.to_string())).collect();
            notes.push(format!(
                "Failures are `crate::{}`, with the variants {}.",
                errors.ident,
                variants.join(", ")
            ));
        }
    }
    if !baseline.linters.is_empty() {
        let linters = baseline.linters.iter().map(|linter| code(&linter.name));
        notes.push(format!(
            "The repository is linted with {}.",
            linters.collect::<Vec<_>>().join(", ")
        ));
    }
    notes.extend(
        baseline
            .test_command
            .iter()
            .map(|command| format!("Its tests run with {}.", code(&command.name))),
    );
    let guides: Vec<_> = GUIDES.iter().filter(|guide| legacy.home.join(guide).is_file()).collect();
    notes.extend((!guides.is_empty()).then(|| format!("Its rules are in {}.", some(guides))));
    notes
}
