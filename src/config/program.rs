//! A `[program.NAME]` table.

use pyrity_differ::ProgramPort;
use pyrity_verdict::{Compare, ErrorMap};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{FunctionTable, WorldTable};

/// A Python command, and the executable that stands for it.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table with a name, such as [program.todo]")]
pub struct ProgramTable {
    /// `package.cli:main`, `-m package` or the path of a script; by default the project's script of this name.
    pub python: Option<String>,
    /// A binary of the crate; by default the one of this name, or else the only one.
    pub rust: Option<String>,
    /// In place of `rust`: any executable, and the words that always follow it.
    pub command: Option<Vec<String>>,
    /// Shell words without expansion. `< FILE` gives stdin, and `;` starts another run in the same world.
    pub runs: Vec<String>,
    /// Runs that must match, whatever the threshold.
    pub critical: Vec<String>,
    /// Laid over `[world]`.
    pub world: WorldTable,
    /// Overrides `[errors]`, class by class.
    pub errors: ErrorMap,
    /// Overrides `[compare]`, key by key.
    pub compare: Compare,
    /// False: only runs from the config and the tests.
    pub generate: Option<bool>,
}

impl ProgramTable {
    pub fn port(&self) -> Option<ProgramPort> {
        self.command
            .clone()
            .map(ProgramPort::Command)
            .or(self.rust.clone().map(ProgramPort::Binary))
    }

    /// What holds for each of its subcommands.
    pub(super) fn for_a_run(&self) -> FunctionTable {
        let Self { errors, compare, generate, .. } = self.clone();
        FunctionTable { errors, compare, generate, ..FunctionTable::default() }
    }

    /// What holds for the call that starts each of its inputs.
    pub(super) fn for_the_start(&self) -> FunctionTable {
        let Self { runs, critical, world, generate, .. } = self.clone();
        FunctionTable { inputs: runs, critical, world, generate, ..FunctionTable::default() }
    }
}
