//! All that a run saw, in the form that shards add up in and that a report is drawn from.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::service::Limit;
use pyrity_corpora::{
    Api, Binding, Call, Coverage, Kind, LeftOut, LeftOutKind, Location, Port, Reason, Signature,
    VectorId,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ledger::Column;
use crate::limits::Limits;
use crate::redact::Redaction;
use crate::strength::Reach;
use crate::tally::{FunctionTally, FunctionTotals};
use crate::variety::optional_params;
use crate::{Condition, CriticalReport, Extras, Part, Provenance, Rules, Tally, Terms, Waiver};

/// What a verdict rests on, besides the tally.
pub struct RunFacts<'a> {
    pub rules: &'a Rules,
    pub api: &'a Api,
    /// Asked for bindings and tests only.
    pub port: &'a dyn Port,
    /// By function.
    pub coverage: &'a BTreeMap<String, Coverage>,
    /// By module.
    pub import_errors: BTreeMap<String, String>,
    /// By module: the generated inputs that ran past the budget.
    pub dropped: BTreeMap<String, u64>,
    /// What narrows the claim besides the config: see [`Condition::dropped`] and [`Condition::left_out`].
    pub conditions: Vec<Condition>,
    /// Witnesses that were judged but are not in the corpus, and which no later run is held to.
    pub unsaved: BTreeSet<VectorId>,
    /// Relative to the config's folder.
    pub source_root: String,
    pub part: Part,
    pub extras: Extras,
    pub provenance: Provenance,
}

/// Its form is private to the version of pyrity that wrote it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(with = "serde_json::Map<String, serde_json::Value>")]
pub struct Evidence {
    pub(crate) modules: BTreeMap<String, ModuleEvidence>,
    pub(crate) imports: BTreeMap<String, Vec<String>>,
    pub(crate) terms: Terms,
    pub(crate) waivers: Vec<Waiver>,
    pub(crate) critical: Vec<CriticalReport>,
    pub(crate) extras: Extras,
    #[serde(default)]
    pub(crate) conditions: Vec<Condition>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModuleEvidence {
    pub path: String,
    pub fault: Option<String>,
    pub import_error: Option<String>,
    pub dropped: u64,
    /// The waivers that cover all that is not run in it, by index.
    pub waivers: Vec<usize>,
    pub functions: BTreeMap<String, FunctionEvidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FunctionEvidence {
    pub at: Location,
    pub binding: Binding,
    /// The waivers that cover all that is not run in it, by index.
    pub waivers: Vec<usize>,
    pub reach: Option<Reach>,
    pub seen: FunctionTotals,
    /// The names of the parameters that a call may leave out, and of the parts of the world that it reads.
    #[serde(default)]
    pub optional: Vec<String>,
    /// Those that an extension does not take by name.
    #[serde(default)]
    pub lost_names: Vec<String>,
    /// What is known to be there and was not tried, in words.
    #[serde(default)]
    pub doubts: Vec<String>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub subject: Subject,
    /// Whether it is a command, for which it counts that something is written there.
    #[serde(default)]
    pub uses_stderr: bool,
}

/// What a row of a report stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Subject {
    #[default]
    Function,
    Command,
    /// A command with subcommands, or a service with routes, which by itself mostly refuses.
    Group,
}

impl Evidence {
    pub(crate) fn gather(mut tally: Tally, run: &RunFacts<'_>) -> Self {
        let in_scope = run
            .api
            .functions
            .values()
            .filter(|signature| signature.in_scope && run.part.has_module(&signature.module));
        let broken = run
            .api
            .modules
            .iter()
            .filter(|(_, module)| module.fault.is_some())
            .map(|(name, _)| name);
        let broken =
            broken.chain(run.import_errors.keys()).filter(|name| run.part.has_module(name));
        let mut modules: BTreeMap<_, _> =
            broken.map(|name| (name.clone(), run.module(name))).collect();
        let (mut unported, mut programs) = (Vec::new(), Vec::new());
        for signature in in_scope {
            programs.extend(Condition::programs(signature));
            let binding = run.port.binding(&signature.name);
            let is_constant = signature.kind == Kind::Constant;
            if (is_constant || signature.if_ported)
                && matches!(binding, Binding::NotRun { reason: Reason::Unbound, .. })
            {
                let kind = match () {
                    () if is_constant => LeftOutKind::Constant,
                    () if run.api.programs.is_empty() => LeftOutKind::SpecialMethod,
                    () => LeftOutKind::Function,
                };
                unported.push(LeftOut {
                    kind,
                    name: signature.name.clone(),
                    why: "the port has none".into(),
                });
                continue;
            }
            let function = run.function(
                signature,
                binding,
                tally.functions.remove(&signature.name).unwrap_or_default(),
            );
            let module = modules
                .entry(signature.module.clone())
                .or_insert_with(|| run.module(&signature.module));
            module.functions.insert(signature.name.clone(), function);
        }
        Self {
            modules,
            imports: run
                .api
                .modules
                .iter()
                .map(|(name, module)| (name.clone(), module.imports.clone()))
                .collect(),
            terms: run.rules.terms.clone(),
            waivers: run
                .rules
                .waivers
                .iter()
                .map(|waiver| Waiver { args: None, ..waiver.clone() })
                .collect(),
            critical: run.critical(&tally.critical),
            extras: run.extras.clone(),
            conditions: [run.conditions.clone(), Condition::left_out(&unported), programs].concat(),
        }
    }

    /// Adds another shard of the same run.
    pub(crate) fn merge(&mut self, other: Self) {
        for (name, added) in other.modules {
            let sum = &mut self.modules.entry(name).or_default().functions;
            for (name, function) in added.functions {
                match sum.get_mut(&name) {
                    Some(known) => known.merge(function),
                    None => _ = sum.insert(name, function),
                }
            }
        }
        for (sum, added) in self.critical.iter_mut().zip(other.critical) {
            sum.matched = sum.matched.into_iter().chain(added.matched).min();
        }
        crate::merge::extras(&mut self.extras, other.extras);
    }
}

impl FunctionEvidence {
    fn merge(&mut self, other: Self) {
        self.seen.merge(other.seen);
        self.seen.ledger.sort();
        if let Some((sum, added)) = self.reach.as_mut().zip(other.reach) {
            sum.merge(&added);
        }
    }
}

impl RunFacts<'_> {
    /// A path under the source root, as seen from the config's folder.
    fn path(&self, path: &str) -> String {
        match self.source_root.trim_end_matches('/') {
            "" | "." => path.to_owned(),
            root => format!("{root}/{path}"),
        }
    }

    fn waivers(&self, names: impl Fn(&Waiver) -> bool) -> Vec<usize> {
        let whole = self
            .rules
            .waivers
            .iter()
            .enumerate()
            .filter(|(_, waiver)| names(waiver) && !waiver.is_selective());
        whole.map(|(index, _)| index).collect()
    }

    fn module(&self, name: &str) -> ModuleEvidence {
        let module = self.api.modules.get(name);
        ModuleEvidence {
            path: module.map(|module| self.path(&module.path)).unwrap_or_default(),
            fault: module.and_then(|module| module.fault.clone()),
            import_error: self.import_errors.get(name).cloned(),
            dropped: self.dropped.get(name).copied().unwrap_or(0),
            waivers: self.waivers(|waiver| waiver.name == name),
            functions: BTreeMap::new(),
        }
    }

    fn function(
        &self,
        signature: &Signature,
        binding: Binding,
        tally: FunctionTally,
    ) -> FunctionEvidence {
        let FunctionTally { mut seen, sequences, witnesses } = tally;
        for (column, id, call) in witnesses {
            if self.unsaved.contains(&id) {
                seen.ledger.unsaved += u64::from(column == Column::Matched);
            } else {
                seen.ledger.add(column, id, call);
            }
        }
        seen.ledger.sort();
        seen.groups.write_tests(self.port);
        if !signature.hidden_state.is_empty() {
            seen.variety
                .unseen
                .insert("changes a global that no function of its module shows".into());
        }
        let has_matched = |id: &VectorId| {
            sequences.get(id).copied().unwrap_or_else(|| seen.ledger.matched.contains(*id, 0))
        };
        let coverage =
            self.coverage.get(&signature.name).filter(|coverage| !coverage.points.is_empty());
        let has_routes = || {
            let service = self.api.service_of(&signature.name);
            service.is_none_or(|(_, service)| service.routes.iter().flatten().next().is_some())
        };
        FunctionEvidence {
            at: Location { path: self.path(&signature.path), line: signature.line },
            binding,
            waivers: self.waivers(|waiver| waiver.names(signature)),
            reach: coverage
                .map(|coverage| Reach::new(coverage, has_matched, |path| self.path(path))),
            seen,
            optional: optional_params(
                self.api,
                signature,
                self.rules.terms.of(&signature.name).domain.generate,
            ),
            lost_names: self.port.lost_names(&signature.name),
            doubts: self.port.unbuilt_casts(&signature.name),
            limits: self.limits(&signature.name).unwrap_or_default(),
            uses_stderr: signature.is_of_a_program()
                && signature.world.stderr != pyrity_corpora::Stderr::Ignore,
            subject: match self.api.commands_of(&signature.name).as_deref() {
                None if signature.is_of_a_program()
                    && signature.name == signature.module
                    && has_routes() =>
                {
                    Subject::Group
                }
                None if signature.is_of_a_program() => Subject::Command,
                None => Subject::Function,
                Some([.., last]) if !last.commands.is_empty() => Subject::Group,
                Some(_) => Subject::Command,
            },
        }
    }

    fn limits(&self, row: &str) -> Option<Limits> {
        let shown = |limits: &[Limit]| {
            limits.iter().map(|it| Limit { path: self.path(&it.path), ..*it }).collect()
        };
        let shared = shown(&self.api.service_of(row)?.1.limits);
        Some(Limits { own: self.api.route(row).map_or(Vec::new(), |it| shown(&it.limits)), shared })
    }

    fn critical(&self, matched: &BTreeMap<usize, bool>) -> Vec<CriticalReport> {
        let report = |(index, input): (usize, &pyrity_corpora::Input)| {
            let (last, Call { function, .. }) = input.calls.iter().enumerate().next_back()?;
            let in_part = self
                .api
                .functions
                .get(function)
                .is_none_or(|signature| self.part.has_module(&signature.module));
            in_part.then(|| CriticalReport {
                function: function.clone(),
                call: Redaction::new(self.rules, self.api, input, last).call(self.api),
                matched: matched.get(&index).copied(),
            })
        };
        self.rules.critical.iter().enumerate().filter_map(report).collect()
    }
}
