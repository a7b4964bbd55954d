//! `pyrity plan`: what to port, in what order, what it touches and what is risky.

mod locate;
mod planned;

use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use pyrity_planner::migration::{CheckName, Decisions, Plan};
use pyrity_verdict::Approval;

pub use planned::Planned;

use crate::cli::{Context, Exit};
use crate::pipeline::SourceAnalysis;
use crate::project::Project;

/// Plan a migration from reading alone: baseline, phases, file map and risks
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity plan
  pyrity plan https://example.com/shop.git --ref v2 --goal \"rewrite payments from Python to Rust\"

The token for a private repository comes from PYRITY_GIT_TOKEN. A failed check exits with 3.")]
pub struct Args {
    /// A folder, a package, one file or a git URL [default: the config's project, else this folder]
    #[arg(value_name = "PATH_OR_URL")]
    location: Option<String>,
    /// The branch, tag or full commit id to plan, in a temporary clone
    #[arg(long = "ref", value_name = "REF", value_parser = reference)]
    reference: Option<String>,
    #[command(flatten)]
    wishes: Wishes,
    /// Print the task contract for other tools, as JSON
    #[arg(long)]
    contract: bool,
    /// Show every row of long tables
    #[arg(long)]
    full: bool,
}

/// The keys of `[plan]`, as options.
#[derive(Debug, Clone, Default, clap::Args, serde::Serialize, serde::Deserialize)]
pub struct Wishes {
    /// What is to be done; it sets the mode and the scope [default: port the Python to Rust]
    #[arg(long)]
    pub goal: Option<String>,
    /// The most steps in a batch [default: 5]
    #[arg(long, value_name = "N")]
    pub parallel: Option<NonZeroUsize>,
    /// Accept a failed check, for a reason
    #[arg(long, value_name = "CHECK=REASON", value_parser = waiver)]
    pub waive: Vec<(CheckName, String)>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let location = args.location.as_deref();
    let plan = match planned::fetched(context, location, args.reference.as_deref(), &args.wishes)? {
        Some(plan) => plan,
        None => Planned::open(context, location.map(AsRef::as_ref), &args.wishes, false)?
            .shown(&args.wishes),
    };
    let console = &context.console;
    if args.contract {
        console.print(&serde_json::to_string_pretty(&plan.contract())?)?;
    } else {
        console.result(&plan, || plan.markdown(args.full))?;
    }
    if let Some(reason) = &plan.baseline.reason {
        console.warn(format!("the repository could not be read: {reason}"));
    }
    let exit = judge(&plan, context);
    // The process is about to end, and need not wait for a large plan to be freed.
    std::mem::forget(plan);
    Ok(exit)
}

/// Names the checks that block a plan.
pub fn judge(plan: &Plan, context: &Context) -> Exit {
    let mut exit = Exit::Passed;
    for check in plan.blockers() {
        let (name, detail) = (check.name, &check.detail);
        context.console.note(format!(
            "The check {name} failed. {detail} To accept that, add --waive {name}=REASON."
        ));
        exit = Exit::Failed;
    }
    exit
}

/// The state of the plan's approval, for a report. Nothing is planned if nothing was ever approved.
pub fn approval(project: &Project, analysis: &SourceAnalysis) -> Result<Approval> {
    let decisions = Decisions::read(&project.folder)?;
    if !decisions.has_approval() {
        return Ok(Approval::None);
    }
    let plan = planned::of_analysis(project, analysis, &decisions);
    let by = plan.approval.by.clone().unwrap_or_default();
    Ok(match plan.approved {
        true => Approval::Approved { by, digest: plan.digest },
        false => Approval::Void { by, moved: plan.approval.moved() },
    })
}

fn reference(text: &str) -> Result<String> {
    if text.is_empty() || text.starts_with(['-', '+', '^']) || text.contains([':', '*']) {
        bail!("give the name of a branch or tag, or a full commit id");
    }
    Ok(text.to_owned())
}

fn waiver(text: &str) -> Result<(CheckName, String)> {
    match text.split_once('=').filter(|(_, reason)| !reason.trim().is_empty()) {
        Some((check, reason)) => Ok((check.parse()?, reason.trim().to_owned())),
        None => {
            bail!("a waiver needs a reason, as in language-reconciled=\"agreed with the team\"")
        }
    }
}
