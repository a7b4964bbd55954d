//! `pyrity approve`: records who approved which plan.

use anyhow::{Context as _, Result, bail};
use camino::Utf8PathBuf;
use pyrity_corpora::Hash;
use pyrity_planner::migration::approve;
use pyrity_report::plain;

use super::plan::{Planned, Wishes, judge};
use crate::cli::{Context, Exit};
use crate::project::shown;

/// Approve the plan: save it in parity/plans and record the decision
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity approve --by reviewer")]
pub struct Args {
    /// A folder, a package or one file [default: the config's project, else this folder]
    path: Option<Utf8PathBuf>,
    /// Who approves [default: your login name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Approve only if the plan still has this digest
    #[arg(long)]
    digest: Option<Hash>,
    #[command(flatten)]
    wishes: Wishes,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let login =
        || ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
    let by = args.by.or_else(login).filter(|by| !by.trim().is_empty());
    let by = by.context("an approval needs a name; add --by NAME")?;
    let Planned { mut plan, mut decisions, project, .. } =
        Planned::open(context, args.path.as_deref(), &args.wishes, true)?;
    if args.digest.is_some_and(|digest| digest != plan.digest) {
        bail!(
            "the plan's digest is now {}; read `pyrity plan` again before you approve it",
            plan.digest
        );
    }
    let exit = judge(&plan, context);
    if exit == Exit::Passed {
        let demands = serde_json::to_value(project.config.demands())?;
        approve(&mut plan, by.trim(), demands, &mut decisions)?;
    }
    let text = || match plan.approval.path().filter(|_| exit == Exit::Passed) {
        Some(path) => format!(
            "{}\n  Goal    {}\n  Digest  {}\n  Saved   {}",
            plain(&plan.approval.to_string()),
            plain(plan.goal.as_deref().unwrap_or("port the Python to Rust")),
            plan.digest,
            shown(&project.folder.join(path)),
        ),
        None => "Not approved: the plan is blocked.".to_owned(),
    };
    context.console.result(&plan.approval, text)?;
    Ok(exit)
}
