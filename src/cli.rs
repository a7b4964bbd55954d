//! The options that every command takes, and the way from arguments to an exit code.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use camino::Utf8PathBuf;
use clap::Parser;
use pyrity_sandbox::Backend;
use pyrity_verdict::Report;

use crate::commands::Command;
use crate::console::Console;
use crate::error::ErrorKind;
use crate::interrupt;
use crate::pipeline::Source;
use crate::project::{self, Project};

const AFTER_HELP: &str = "\
Example:
  pyrity check legacy rust/billing

Exit codes:
  0  the gate passed
  1  the gate failed, and something diverged
  2  no verdict: usage, config, no sandbox, a missing source, a damaged or stale corpus
  3  the gate failed for another reason";

/// Shows whether a Rust port behaves like the Python it replaces
#[derive(Debug, Parser)]
#[command(name = "pyrity", version, after_help = AFTER_HELP, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The config; its paths are relative to it [default: pyrity.toml here or above]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<Utf8PathBuf>,
    /// Print the result as JSON, alone on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Say what each step does, as it does it
    #[arg(long, short, global = true)]
    pub verbose: bool,
    /// How the code under test is isolated: auto, docker or native
    #[arg(long, global = true, value_name = "KIND", env = "PYRITY_SANDBOX")]
    pub sandbox: Option<Backend>,
    /// How many workers run at once [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", env = "PYRITY_JOBS")]
    pub jobs: Option<NonZeroUsize>,
}

/// What every command is given beside its own arguments.
pub struct Context {
    pub globals: Globals,
    pub console: Console,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// The gate passed, or a command without a gate did its job.
    Passed = 0,
    Diverged = 1,
    /// Every error ends so.
    NoVerdict = 2,
    /// The gate failed, though nothing diverged.
    Failed = 3,
}

impl From<&Report> for Exit {
    fn from(report: &Report) -> Self {
        match report.exit_code() {
            0 => Self::Passed,
            1 => Self::Diverged,
            _ => Self::Failed,
        }
    }
}

impl Context {
    /// The absolute path of the config: that of `--config`, or the nearest one that exists.
    pub fn config_file(&self) -> Result<Option<Utf8PathBuf>> {
        match &self.globals.config {
            Some(file) => project::absolute(file).map(Some),
            None => Ok(project::find_config(&project::absolute(".".as_ref())?)),
        }
    }

    /// The project of the config, with the global options applied.
    pub fn project(&self) -> Result<Project> {
        let file = self.config_file()?.context(ErrorKind::Config.error(
            "no pyrity.toml here or above; run `pyrity check PYTHON RUST` or `pyrity init` to \
             write one, or name one with --config",
        ))?;
        let mut project = Project::load(&file)?;
        if let Some(backend) = self.globals.sandbox {
            project.config.sandbox.backend = backend;
        }
        Ok(project)
    }

    /// The project's source, once no other run is under way.
    pub fn source(&self) -> Result<Source> {
        Source::open(self.project()?, self.console.clone(), || Ok(()))
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let Cli { command, globals } = Cli::parse();
    let context = Context { console: Console::new(globals.json, globals.verbose), globals };
    let run = || {
        interrupt::listen()?;
        let jobs = context.globals.jobs.map_or(0, NonZeroUsize::get);
        let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs);
        threads.stack_size(16 << 20).build_global()?;
        command.run(&context)
    };
    // A panic would exit with 101, which is not among the exit codes that CI relies on.
    let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Err(ErrorKind::Internal.error("this is a fault in pyrity; please report it").into())
    });
    let exit = outcome.unwrap_or_else(|error| {
        context.console.error(&error);
        Exit::NoVerdict
    });
    ExitCode::from(exit as u8)
}
