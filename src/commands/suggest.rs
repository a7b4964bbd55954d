//! `pyrity suggest`: the config lines that would settle the last run's `not_run` vectors.

mod withheld;

use std::fs;
use std::io::Write;

use anyhow::{Context as _, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_report::plain;
use pyrity_verdict::{Report, Setting, Suggestions, counted};
use serde_json::json;
use tempfile::NamedTempFile;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use crate::cli::{Context, Exit};
use crate::config::Text;
use crate::project::{Project, shown};
use crate::work::Work;

/// Show the config lines that would settle what the last run could not compare
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity check; pyrity suggest --write; pyrity check")]
pub struct Args {
    /// Add the lines to pyrity.toml. A waiver or a guessed Rust function is never written
    #[arg(long)]
    write: bool,
    /// The run's report.json [default: .pyrity/report/report.json]
    #[arg(long, value_name = "REPORT")]
    report: Option<Utf8PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let report = last_report(&project, args.report)?;
    let index = project.store().index()?.context("there is no corpus; run `pyrity check` first")?;
    let mut suggestions = pyrity_verdict::suggest(&report, &index.api);
    withheld::suggest(&project, &index, &report, &mut suggestions);
    let written = args.write && !suggestions.settings.is_empty();
    if written && let Some(file) = context.config_file()? {
        let content = with_settings(&project.text.content, &suggestions.settings)?;
        let text = Text { content, ..project.text.clone() };
        text.parse()?;
        replace(&file, &text.content).with_context(|| format!("cannot write {}", text.name))?;
    }
    let text = describe(&suggestions, &project.text.name, written)?;
    let result =
        json!({ "settings": suggestions.settings, "hints": suggestions.hints, "written": written });
    context.console.result(&result, || text)?;
    Ok(Exit::Passed)
}

fn last_report(project: &Project, file: Option<Utf8PathBuf>) -> Result<Report> {
    let file = file.unwrap_or_else(|| Work::reports_of(&project.folder).join("report.json"));
    if !file.exists() {
        bail!("there is no report at {}; run `pyrity check` first", shown(&file));
    }
    let report = pyrity_report::read_report(&file)?;
    if report.provenance.config != project.config_hash() {
        bail!(
            "{} has changed since the last run; run `pyrity check` again first",
            project.text.name
        );
    }
    Ok(report)
}

/// The config with the settings added, and its comments, order and line ends as they were.
fn with_settings(config: &str, settings: &[Setting]) -> Result<String> {
    let body = config.trim_start_matches('\u{feff}');
    let mut document: DocumentMut = body.parse()?;
    for setting in settings {
        insert(&mut document, setting)?;
    }
    let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let edited = document.to_string().replace("\r\n", "\n").replace('\n', line_end);
    Ok(format!("{}{edited}", &config[..config.len() - body.len()]))
}

/// Sets a value, and gives it back to be commented on.
fn insert<'a>(document: &'a mut DocumentMut, setting: &Setting) -> Result<&'a mut Value> {
    let not_a_table = || format!("cannot set {}", setting.key.join("."));
    let (key, tables) = setting.key.split_last().with_context(not_a_table)?;
    let mut table: &mut dyn TableLike = document.as_table_mut();
    let mut inline = false;
    for (depth, name) in tables.iter().enumerate() {
        let mut header = Table::new();
        header.set_implicit(true);
        // What lies inside a function's table stays on one line.
        let new = if inline || depth > 1 { InlineTable::new().into() } else { Item::Table(header) };
        let item = table.entry(name).or_insert(new);
        inline = item.is_inline_table();
        table = item.as_table_like_mut().with_context(not_a_table)?;
    }
    let item = table.entry(key).or_insert(toml_edit::value(false));
    let value = item.as_value_mut().with_context(not_a_table)?;
    let decor = value.decor().clone();
    *value = toml::Value::try_from(&setting.value)?.to_string().parse()?;
    *value.decor_mut() = decor;
    Ok(value)
}

fn replace(file: &Utf8Path, content: &str) -> std::io::Result<()> {
    let mut new = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    new.write_all(content.as_bytes())?;
    new.as_file().set_permissions(fs::metadata(file)?.permissions())?;
    new.persist(file)?;
    Ok(())
}

fn describe(
    Suggestions { settings, hints }: &Suggestions,
    config: &str,
    written: bool,
) -> Result<String> {
    let mut lines = DocumentMut::new();
    for setting in settings {
        let value = insert(&mut lines, setting)?;
        // An inline table has no room for a comment.
        if setting.key.len() <= 3 {
            value.decor_mut().set_suffix(format!("  # {}", plain(&setting.why)));
        }
    }
    let mut text = lines.to_string();
    if !hints.is_empty() {
        text += "\n# Yours to decide:\n";
    }
    for hint in hints {
        text += &format!("# {}: {}\n", hint.name, hint.text.replace('\n', "\n#   "));
        for option in &hint.options {
            let mut alone = DocumentMut::new();
            insert(&mut alone, option)?;
            text.extend(alone.to_string().lines().map(|line| format!("#   {line}\n")));
        }
    }
    let count = counted(settings.len() as u64, "setting");
    text += &match (settings.is_empty(), written) {
        (true, _) if hints.is_empty() => "# Nothing to suggest: the last run left no vector unsettled that a setting could settle.".into(),
        (true, _) => String::new(),
        (false, true) => format!("\n# Added {count} to {config}. Each is a condition of the claim. Next, run `pyrity check`."),
        (false, false) => format!("\n# `pyrity suggest --write` adds {count} to {config}. Each is a condition of the claim."),
    };
    Ok(text.trim().lines().map(plain).collect::<Vec<_>>().join("\n"))
}
