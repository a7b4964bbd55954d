//! The commands, one file each. A command's help is on its `Args`.

pub mod approve;
pub mod attempt;
pub mod audit;
pub mod brief;
pub mod capture;
pub mod check;
pub mod completions;
pub mod doctor;
pub mod hunt;
pub mod init;
pub mod mcp;
pub mod memory;
pub mod merge;
pub mod mutants;
pub mod plan;
pub mod publish;
pub mod scaffold;
pub mod schema;
pub mod show;
pub mod status;
pub mod suggest;
pub mod verify;

use anyhow::Result;

use crate::cli::{Context, Exit};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Check(check::Args),
    Show(show::Args),
    Init(init::Args),
    Suggest(suggest::Args),
    Plan(plan::Args),
    Approve(approve::Args),
    Scaffold(scaffold::Args),
    Brief(brief::Args),
    Status(status::Args),
    Capture(capture::Args),
    Hunt(hunt::Args),
    Verify(verify::Args),
    Try(attempt::Args),
    Mutants(mutants::Args),
    Merge(merge::Args),
    Audit(audit::Args),
    Mcp(mcp::Args),
    Doctor(doctor::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::Check(args) => check::run(args, context),
            Self::Show(args) => show::run(args, context),
            Self::Init(args) => init::run(args, context),
            Self::Suggest(args) => suggest::run(args, context),
            Self::Plan(args) => plan::run(args, context),
            Self::Approve(args) => approve::run(args, context),
            Self::Scaffold(args) => scaffold::run(args, context),
            Self::Brief(args) => brief::run(args, context),
            Self::Status(args) => status::run(args, context),
            Self::Capture(args) => capture::run(args, context),
            Self::Hunt(args) => hunt::run(args, context),
            Self::Verify(args) => verify::run(args, context),
            Self::Try(args) => attempt::run(args, context),
            Self::Mutants(args) => mutants::run(args, context),
            Self::Merge(args) => merge::run(args, context),
            Self::Audit(args) => audit::run(args, context),
            Self::Mcp(args) => mcp::run(args, context),
            Self::Doctor(args) => doctor::run(args, context),
            Self::Schema(args) => schema::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}
