//! `pyrity brief`: all that one needs to port a module.

use anyhow::{Result, anyhow};
use pyrity_scaffold::Brief;

use super::plan::{Planned, Wishes};
use super::status::history;
use crate::cli::{Context, Exit};
use crate::config::no_match;

/// Print all that a person or a coding agent needs to port a module
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity brief billing.fees")]
pub struct Args {
    /// The module's dotted name; or a program, a subcommand or a route, as a report names it
    module: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let planned = Planned::open(context, None, &Wishes::default(), true)?;
    let index = planned.project.store().index()?;
    let legacy = planned.legacy(index.as_ref())?;
    let history = history(planned.work.as_ref());
    let module = args.module.trim_start_matches("port:");
    let brief = Brief::new(&legacy, module, &history).ok_or_else(|| {
        let planned = planned.plan.mappings().map(|mapping| &mapping.source_module);
        anyhow!(no_match(module, "module in the plan's scope", planned))
    })?;
    context.console.result(&brief, || brief.markdown())?;
    Ok(Exit::Passed)
}
