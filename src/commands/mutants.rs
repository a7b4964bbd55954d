//! `pyrity mutants`: how many faults planted in the port the corpus would catch.

use anyhow::Result;
use pyrity_report::plain;
use pyrity_verdict::{Mutants, counted};
use serde_json::json;

use crate::cli::{Context, Exit};
use crate::pipeline::{Corpus, mutants};

/// Plant faults in the port with cargo-mutants, and list those that the corpus misses
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity mutants")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let source = context.source()?;
    let mutants = mutants(&Corpus::read(&source)?)?;
    let floor = source.project.config.gate.mutants;
    let passed = mutants.score().reaches(floor);
    let mut result = json!(mutants);
    result["score"] = json!(mutants.score().ratio());
    result["passed"] = json!(passed);
    context.console.result(&result, || {
        let shortfall = format!(" That is below the gate's floor of {floor}.");
        text(&mutants) + if passed { "" } else { &shortfall }
    })?;
    Ok(if passed { Exit::Passed } else { Exit::Failed })
}

fn text(mutants: &Mutants) -> String {
    let mut text = String::new();
    for mutant in &mutants.survivors {
        let line = format!("survived  {}:{}  {}", mutant.path, mutant.line, mutant.description);
        text += &(plain(&line) + "\n");
    }
    if !text.is_empty() {
        text += "\n";
    }
    text += &format!("The corpus catches {} planted faults", mutants.score());
    if mutants.unviable > 0 {
        text += &format!("; {} did not compile", counted(mutants.unviable, "other"));
    }
    text + "."
}
