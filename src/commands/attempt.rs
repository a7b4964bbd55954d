//! `pyrity try`: one call on both sides, side by side.

use anyhow::Result;

use pyrity_report::plain;
use pyrity_verdict::{Judgement, ShownCall, Status, show_call};

use crate::cli::{Context, Exit};
use crate::pipeline::Attempt;

/// Make one call on both sides, and say whether they match
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity try \"billing.fees.total([100, 250], rate=0.2)\"
  pyrity try \"o = Account('ada'); o.deposit(5); o.balance\"
  pyrity try \"todo add milk; list\"
  pyrity try \"shop GET /orders/1\"")]
pub struct Args {
    /// A call as Python, a sequence of calls on one instance, runs of a program, or requests
    call: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let attempt = Attempt::new(&context.source()?, &args.call)?;
    let rows = rows(&attempt);
    let status = attempt.status;
    let exit = match status {
        Status::Matched => Exit::Passed,
        Status::Diverged => Exit::Diverged,
        Status::Partial | Status::NotRun => Exit::Failed,
    };
    let result = serde_json::json!({ "status": status, "calls": rows });
    context.console.result(&result, || rows.iter().map(text).collect::<Vec<_>>().join("\n"))?;
    Ok(exit)
}

fn rows(attempt: &Attempt) -> Vec<ShownCall> {
    let Attempt { rules, api, vector, answers, judgements, .. } = attempt;
    let row = |(index, judgement): (usize, &Judgement)| {
        // The calls before it have rows of their own.
        let [call, ..] = show_call(rules, api, vector, index, None);
        ShownCall { call, ..ShownCall::new(rules, api, vector, index, answers, judgement) }
    };
    let is_started = api.program_of(vector.input.entry()).is_some() && judgements.len() > 1;
    judgements.iter().enumerate().skip(is_started.into()).map(row).collect()
}

fn text(row: &ShownCall) -> String {
    let [call, legacy, port] = [&row.call, &row.legacy, &row.port].map(|text| plain(text));
    let detail = row.detail.iter().map(|detail| format!(": {}", plain(detail)));
    let detail: String = detail.collect();
    format!("{call}\n  Python  {legacy}\n  Rust    {port}\n  {}{detail}\n", row.status)
}
