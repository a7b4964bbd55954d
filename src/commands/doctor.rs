//! `pyrity doctor`: what this machine and this project lack, and the remedy.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use pyrity_oracle::find_interpreter;
use pyrity_sandbox::{Backend, Check, Settings};
use serde::Serialize;
use serde_json::json;

use crate::cli::{Context, Exit};
use crate::config::Database;
use crate::pipeline::Corpus;
use crate::pipeline::port::port_toolchain;
use crate::project::{Project, absolute, shown};

const PYTHON_PATIENCE: Duration = Duration::from_secs(60);

/// Say what this machine lacks, and the remedy
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity doctor --sandbox docker")]
pub struct Args {}

#[derive(Serialize)]
struct CheckRow {
    #[serde(flatten)]
    check: Check,
    /// Whether `pyrity check` cannot do without it.
    needed: bool,
}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let _step = context.console.step("Checking", None);
    let loaded = context.config_file()?.map(|_| context.project()).transpose();
    let project = loaded.as_ref().ok().and_then(Option::as_ref);
    let mut settings = project.map(Project::sandbox_settings).unwrap_or_default();
    settings.backend = context.globals.sandbox.unwrap_or(settings.backend);

    let mut rows = sandboxes(&settings);
    let python = match rows.iter().any(CheckRow::is_in_the_way) {
        true => Err(anyhow::anyhow!("not tried, since it runs only in a sandbox")),
        false => python(project, &settings),
    };
    let remedy = "have a sandbox and CPython 3.9 or later; [source] python names the interpreter";
    rows.push(CheckRow::new("python", python, remedy, true));

    let port = project.map(|project| &project.config.port);
    let builds = port.is_none_or(|port| port.extension.is_none() && port.command.is_none());
    rows.push(CheckRow::new("cargo", cargo(), "install Rust, and put cargo on PATH", builds));
    // Whatever keeps the source from being read is for the other rows to tell.
    if let Some(source) = project.filter(|_| builds).and_then(|_| context.source().ok())
        && let Some(found) = port_toolchain(&source).transpose()
    {
        let remedy =
            "the port's folder must select an installed toolchain; see `rustup show` there";
        rows.push(CheckRow::new("rustc", found, remedy, true));
    }

    if let Some(project) = project {
        let worlds = || {
            project
                .config
                .function
                .values()
                .map(|table| &table.world)
                .chain([&project.config.world])
        };
        if worlds().any(|world| world.database == Some(Database::Postgres)) {
            let found = pyrity_world::postgres_programs()
                .map(|folder| format!("the server's programs are in {folder}"))
                .context("`initdb` and `postgres` are not under /usr");
            rows.push(CheckRow::new(
                "server",
                found,
                "install the server, as with `apt install postgresql`",
                true,
            ));
        }
        let remedy = "`pyrity check` or `pyrity capture` brings it up to date";
        rows.push(CheckRow::new("corpus", corpus(context, project), remedy, false));
    }
    let config = loaded.map(|project| match project {
        Some(project) => format!("{} is valid", project.text.name),
        None => "none here or above; `pyrity check PYTHON RUST` writes one".into(),
    });
    rows.insert(
        0,
        CheckRow::new("config", config, "edit it, or start again with `pyrity init`", true),
    );

    let ready = !rows.iter().any(CheckRow::is_in_the_way);
    context.console.result(&json!({ "ready": ready, "checks": rows }), || text(&rows, ready))?;
    Ok(if ready { Exit::Passed } else { Exit::NoVerdict })
}

impl CheckRow {
    fn new(name: &str, found: Result<String>, remedy: &str, needed: bool) -> Self {
        let ok = found.is_ok();
        let detail = found.unwrap_or_else(|error| error.to_string());
        let remedy = (!ok).then(|| remedy.into());
        Self { check: Check { name: name.into(), ok, detail, remedy }, needed }
    }

    fn is_in_the_way(&self) -> bool {
        self.needed && !self.check.ok
    }
}

fn sandboxes(settings: &Settings) -> Vec<CheckRow> {
    let checks = pyrity_sandbox::diagnose(settings);
    let none_works = checks.iter().all(|check| !check.ok);
    let row = |check: Check| {
        let needed = match settings.backend {
            Backend::Auto => none_works,
            chosen => check.name.parse() == Ok(chosen),
        };
        CheckRow { check, needed }
    };
    checks.into_iter().map(row).collect()
}

fn python(project: Option<&Project>, settings: &Settings) -> Result<String> {
    let interpreter = match project {
        Some(project) => project.interpreter()?,
        None => find_interpreter(None, &absolute(".".as_ref())?)?,
    };
    let (probe, path) = (interpreter.probe_job(), shown(interpreter.path()));
    let sandbox = pyrity_sandbox::open(settings, Some(&probe))?;
    let output = pyrity_sandbox::run(&*sandbox, &probe, PYTHON_PATIENCE)?;
    if !output.exit.success() {
        bail!("{path} ended with {} in the sandbox: {}", output.exit, output.stderr.trim());
    }
    let version = String::from_utf8_lossy(&output.stdout);
    let version = version.trim();
    let minor = version.strip_prefix("Python 3.").and_then(|rest| rest.split('.').next());
    if minor.and_then(|minor| minor.parse::<u32>().ok()).is_none_or(|minor| minor < 9) {
        bail!("{path} is {version}, which is too old");
    }
    Ok(format!("{version} ({path}) runs in the {} sandbox", sandbox.name()))
}

fn cargo() -> Result<String> {
    let program = std::env::var_os("CARGO").unwrap_or("cargo".into());
    let output = Command::new(program).arg("--version").output().context("it was not found")?;
    if !output.status.success() {
        bail!("`cargo --version` fails: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

fn corpus(context: &Context, project: &Project) -> Result<String> {
    if project.store().index()?.is_none() {
        bail!("nothing has been captured yet");
    }
    let index = Corpus::read(&context.source()?)?.index;
    let vectors: u64 = index.modules.values().map(|module| module.vectors).sum();
    Ok(format!("whole and current; modules: {}, vectors: {vectors}", index.modules.len()))
}

fn text(rows: &[CheckRow], ready: bool) -> String {
    let mut text = String::new();
    for row @ CheckRow { check, .. } in rows {
        let state = match (check.ok, row.is_in_the_way()) {
            (true, _) => "ok",
            (false, true) => "FAILED",
            (false, false) => "note",
        };
        let mut head = format!("{:<8}{state:<8}", check.name);
        let remedy = check.remedy.iter().map(|remedy| format!("remedy: {remedy}"));
        for line in check.detail.lines().map(pyrity_report::plain).chain(remedy) {
            text += &format!("{:<16}{line}\n", std::mem::take(&mut head));
        }
    }
    text + if ready { "\nReady for `pyrity check`." } else { "\nNot ready: mend what FAILED." }
}
