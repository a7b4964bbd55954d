//! `pyrity scaffold`: a crate that compiles, with a stub for each function.

use std::fs;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context as _, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_planner::migration::page::count;
use pyrity_planner::migration::{Fate, Layout, Place};
use pyrity_report::plain;
use pyrity_scaffold::Scaffold;
use tempfile::NamedTempFile;
use toml_edit::{Array, DocumentMut, table, value};

use super::plan::{Planned, Wishes, judge};
use crate::cli::{Context, Exit};
use crate::config::{Crate, starter};
use crate::project::{CONFIG, absolute, relative, shown};

const QUESTION: &str = "Where does the port go?
  1  beside the Python, to coexist with it (the default)
  2  beside the Python, to replace it
  3  in a new repository, to coexist with the Python
  4  in a new repository, to replace the Python
Type a number:";

/// Write a crate that compiles, with a stub for each function; never overwrites
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  pyrity scaffold\n  pyrity scaffold --crate crates/billing --replace"
)]
pub struct Args {
    /// A folder, a package or one file [default: the config's project, else this folder]
    path: Option<Utf8PathBuf>,
    /// The crate's folder [default: that of [port], else rust/NAME]
    #[arg(long = "crate", value_name = "DIR")]
    folder: Option<Utf8PathBuf>,
    /// The port goes in a repository of its own, by default ../NAME-rs
    #[arg(long)]
    new_repository: bool,
    /// The port is to replace the Python
    #[arg(long)]
    replace: bool,
    /// The port is to coexist with the Python
    #[arg(long, conflicts_with = "replace")]
    coexist: bool,
    #[command(flatten)]
    wishes: Wishes,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut planned = Planned::open(context, args.path.as_deref(), &args.wishes, true)?;
    if judge(&planned.plan, context) != Exit::Passed {
        return Ok(Exit::Failed);
    }
    planned.migration()?;
    place(&args, &mut planned, context)?;
    let (plan, project) = (&planned.plan, &planned.project);
    let target = plan.target.as_ref().filter(|_| plan.target_language.as_deref() == Some("rust"));
    let target =
        target.context("pyrity scaffolds only Rust, and the goal asks for another language")?;
    let index = project.store().index()?;
    let legacy = planned.legacy(index.as_ref())?;
    let scaffold = Scaffold::new(&legacy, target);
    let config = extended_config(&planned, &scaffold)?;
    scaffold.write(&project.folder)?;
    if let Some(text) = config {
        save_config(&planned, &text)?;
        context
            .console
            .note(format!("Named the port and its errors in {}.", shown(&config_file(&planned))));
    }
    if plan.approval.version.is_some() && !plan.approved {
        context.console.warn(&plan.approval);
    }
    context.console.result(&scaffold, || summary(&scaffold, &project.folder))?;
    Ok(Exit::Passed)
}

/// Settles where the port goes, from the options or else by the one question, and records it.
fn place(args: &Args, planned: &mut Planned, context: &Context) -> Result<()> {
    let project = &mut planned.project;
    let port = &project.config.port;
    let configured = project.crate_folder();
    if configured.is_none()
        && (port.krate.is_some() || port.extension.is_some() || port.command.is_some())
    {
        bail!(
            "[port] in {} names no crate's folder, so there is nowhere to write; set `crate` to one",
            project.text.name
        );
    }
    if let Some(folder) = args.folder.as_deref().map(absolute).transpose()? {
        if configured.as_ref().is_some_and(|configured| *configured != folder) {
            bail!(
                "--crate is not the port that [port] names in {}; leave it out or change the config",
                project.text.name
            );
        }
        project.config.port.krate = Some(Crate::Folder(relative(&folder, &project.folder)));
    }
    let known = planned.decisions.layout();
    let may_ask = io::stdin().is_terminal() && io::stderr().is_terminal() && !context.globals.json;
    let layout = if args.new_repository || args.replace || args.coexist {
        let known = known.unwrap_or_default();
        let replaces = args.replace || (known.python == Fate::Replace && !args.coexist);
        Some(layout(args.new_repository || known.place == Place::NewRepository, replaces))
    } else if may_ask && known.is_none() && project.crate_folder().is_none() {
        Some(ask(context)?)
    } else {
        None
    };
    if let Some(layout) = layout {
        planned.decisions.record_layout(layout)?;
    }
    if layout.is_some() || args.folder.is_some() {
        planned.refresh();
    }
    Ok(())
}

fn ask(context: &Context) -> Result<Layout> {
    context.console.note(QUESTION);
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    match answer.trim() {
        "" => Ok(Layout::default()),
        number @ ("1" | "2" | "3" | "4") => Ok(layout(number > "2", matches!(number, "2" | "4"))),
        other => bail!("{other:?} is not a number from 1 to 4; nothing was written"),
    }
}

fn layout(is_apart: bool, replaces: bool) -> Layout {
    Layout {
        place: if is_apart { Place::NewRepository } else { Place::Beside },
        python: if replaces { Fate::Replace } else { Fate::Coexist },
    }
}

/// The config with the keys that the scaffold needs and it lacks, if there are any.
fn extended_config(planned: &Planned, scaffold: &Scaffold) -> Result<Option<String>> {
    let text = &planned.project.text.content;
    let mut config: DocumentMut = text.parse()?;
    let before = config.to_string();
    let mut add = |section: &str, key: &str, item| {
        let section = config.entry(section).or_insert(table()).as_table_like_mut();
        section.map(|section| section.entry(key).or_insert(item).is_value())
    };
    add("port", "crate", value(&scaffold.folder));
    for (class, variant) in &scaffold.errors {
        add("errors", class, value(Array::from_iter([variant])));
    }
    if let Some(goal) = planned.plan.goal.as_ref().filter(|_| !config_file(planned).exists()) {
        add("plan", "goal", value(goal));
        let modules = &planned.plan.modules;
        if modules.iter().any(|module| !module.in_scope) {
            let callable =
                modules.iter().filter(|module| module.in_scope && !module.functions.is_empty());
            config["source"]["include"] =
                value(Array::from_iter(callable.map(|module| &module.name)));
        }
    }
    for (name, python) in
        scaffold.programs.iter().filter(|_| planned.project.config.program.is_none())
    {
        let programs = config.entry("program").or_insert(table());
        programs.as_table_mut().into_iter().for_each(|programs| programs.set_implicit(true));
        programs[name] = table();
        programs[name]["python"] = value(python);
    }
    let after = config.to_string();
    let after_as_saved = || {
        if text.contains("\r\n") {
            after.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            after.clone()
        }
    };
    Ok((after != before).then(after_as_saved))
}

fn config_file(planned: &Planned) -> Utf8PathBuf {
    let name = Utf8Path::new(&planned.project.text.name).file_name();
    planned.project.folder.join(name.unwrap_or(CONFIG))
}

fn save_config(planned: &Planned, text: &str) -> Result<()> {
    let path = config_file(planned);
    let Ok(old) = fs::metadata(&path) else {
        return starter::create(&path, text);
    };
    let replace = || {
        let mut file = NamedTempFile::new_in(&planned.project.folder)?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(old.permissions())?;
        file.persist(&path)?;
        io::Result::Ok(())
    };
    replace().with_context(|| {
        format!("cannot write {}; name the crate under [port] yourself", shown(&path))
    })
}

fn summary(scaffold: &Scaffold, home: &Utf8Path) -> String {
    let show = |path: &String| shown(&home.join(path));
    let mut lines: Vec<String> =
        scaffold.files.keys().map(|path| format!("created  {}", show(path))).collect();
    lines.extend(scaffold.kept.iter().map(|path| format!("kept     {}", show(path))));
    lines.push(String::new());
    lines.extend(
        scaffold
            .left_out
            .iter()
            .map(|left| format!("Left out {}: {}.", left.function, left.reason)),
    );
    for (path, missing) in &scaffold.to_add {
        lines.extend(missing.iter().map(|line| format!("Add `{line}` to {}.", show(path))));
    }
    let stubs = count(scaffold.declared.len(), "function");
    lines.push(format!("Declared {stubs}. `pyrity status` shows where to start."));
    lines.iter().map(|line| plain(line) + "\n").collect()
}
