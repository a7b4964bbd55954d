//! `pyrity completions`: a script that completes commands and options in a shell.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::{Cli, Context, Exit};

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  pyrity completions bash > ~/.local/share/bash-completion/completions/pyrity")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "pyrity", &mut script);
    context.console.print(&String::from_utf8(script)?)?;
    Ok(Exit::Passed)
}
