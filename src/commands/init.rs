//! `pyrity init`: a short, commented config from what is in the folder.

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use crate::cli::{Context, Exit};
use crate::config::starter;
use crate::project::{CONFIG, absolute, shown};

/// How many folders down a crate is looked for.
const DEPTH: usize = 3;

/// Write a short, commented pyrity.toml
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity init legacy rust/billing")]
pub struct Args {
    /// A repository, a folder on sys.path, a package or one file [default: this folder]
    python: Option<Utf8PathBuf>,
    /// The port's crate, which need not exist yet [default: the only crate under this folder]
    rust: Option<Utf8PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let file = absolute(context.globals.config.as_deref().unwrap_or(CONFIG.as_ref()))?;
    if file.exists() {
        bail!("{} exists already; edit it, or delete it to start again", shown(&file));
    }
    let folder = file.parent().unwrap_or(&file);
    let python = pyrity_planner::locate(args.python.as_deref().unwrap_or(folder))?;
    let crates = match &args.rust {
        Some(rust) => vec![absolute(rust)?],
        None => crates_in(folder),
    };
    let port = crates.first().filter(|_| crates.len() == 1);
    let mut text = starter::minimal(folder, &python, port.map(Utf8PathBuf::as_path));
    if port.is_none() {
        text += "\n# The folder of the port's crate.\n# [port]\n# crate = \"rust/name\"\n";
    }
    text += starter::HINTS;
    starter::create(&file, &text)?;
    let next = match port {
        Some(port) if port.exists() => "run `pyrity check`",
        None if !crates.is_empty() => "there are several crates here, so name the port in [port]",
        _ => "run `pyrity plan` to see what there is to port, and `pyrity scaffold` to start",
    };
    let file = shown(&file);
    let result = json!({ "config": file, "text": text });
    context.console.result(&result, || format!("Wrote {file}. Next, {next}."))?;
    Ok(Exit::Passed)
}

/// The folders of the crates under `folder`: those with a library if there are any, else those with a `main`.
fn crates_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut kinds =
        ["src/lib.rs", "src/main.rs"].into_iter().map(|root| crates_with(root, folder, DEPTH));
    kinds.find(|crates| !crates.is_empty()).unwrap_or_default()
}

fn crates_with(root: &str, folder: &Utf8Path, depth: usize) -> Vec<Utf8PathBuf> {
    if folder.join("Cargo.toml").is_file() && folder.join(root).is_file() {
        return vec![folder.to_owned()];
    }
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    entries
        .filter(|entry| depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter(|entry| !entry.file_name().starts_with('.') && entry.file_name() != "target")
        .flat_map(|entry| crates_with(root, entry.path(), depth - 1))
        .collect()
}
