//! Runs the port against the corpus, and concludes the report.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pyrity_corpora::store::{Index, Unrepeated, UnstableSide};
use pyrity_corpora::{Answer, End, Hash, Input, Port, Reply, Response, Vector};
use pyrity_verdict::{
    Condition, Extras, LaneName, Mutants, Part, Provenance, Report, Rules, Run, Tally, conclude,
};

use super::port::show;
use super::{BuiltPort, Corpus, Pipeline};
use crate::config::no_match;
use crate::project::relative;

#[derive(Debug, Default)]
pub struct VerifyOptions {
    pub part: Part,
    /// Run the Python again too.
    pub replay: bool,
    /// Time an optimised build of the port.
    pub release: bool,
}

/// Runs a few inputs on one worker of a port.
pub fn run(port: &dyn Port, inputs: &[&Input]) -> Result<Vec<Reply>> {
    let replies = port.runner().and_then(|mut runner| runner.run(inputs, false));
    replies.map_err(|error| anyhow!(error))
}

/// Runs a few vectors on one worker of a port.
pub fn replay(port: &dyn Port, vectors: &[Vector]) -> Result<Vec<Reply>> {
    let mut runner = port.runner().map_err(|error| anyhow!(error))?;
    Ok(pyrity_differ::once(&mut *runner, vectors.iter())?)
}

impl Corpus {
    /// Counts a vector, as unstable if a hunt saw it diverge with this very port.
    fn count(
        &self,
        tally: &mut Tally,
        rules: &Rules,
        port: Hash,
        vector: &Vector,
        mut answers: Vec<Answer>,
    ) {
        let mut vector = Cow::Borrowed(vector);
        match self.unrepeated.get(&vector.id) {
            Some(&Unrepeated { call, side: UnstableSide::Legacy })
                if call < vector.outcomes.len() =>
            {
                vector.to_mut().outcomes[call] = End::Unstable.into()
            }
            Some(&Unrepeated { call, side })
                if side == UnstableSide::Port(port) && call < answers.len() =>
            {
                answers.truncate(call);
                answers.push(Response::Unstable.into());
            }
            _ => {}
        }
        tally.add(rules, &self.index.api, &vector, &answers);
    }

    /// Refuses a module that the verdict would not list.
    pub fn require_module(&self, module: &str) -> Result<()> {
        if !self.index.modules.contains_key(module) {
            bail!(no_match(module, "module of the corpus", self.index.modules.keys()));
        }
        Ok(())
    }
}

impl Pipeline<'_> {
    /// The verdict. Nothing is written or printed but progress.
    pub fn verify(
        &self,
        corpus: &Corpus,
        port: &BuiltPort,
        options: &VerifyOptions,
    ) -> Result<Report> {
        let (index, part) = (corpus.judged(), &options.part);
        let rules = self.rules(&index.api)?;
        let tally = self.tally(corpus, &index, port, &rules, part)?;
        let mut extras = Extras {
            approval: crate::commands::plan::approval(&self.project, &self.survey)?,
            notes: corpus.notes.clone(),
            ..Extras::default()
        };
        if port.built().is_some_and(|built| built.place() == "host") {
            extras.notes.push("The port was built on the host, with `[sandbox] build = false`: its build scripts and macros ran with the caller's rights and variables.".into());
        }
        if options.replay {
            self.replay(&index, port, &rules, options, &mut extras)?;
        }
        if part.module.is_none() && part.shard.is_none_or(|shard| shard.index == 1) {
            self.run_lanes(corpus, port, &mut extras)?;
        }
        let mut conditions = Condition::left_out(&self.survey.inspection.left_out);
        let (mut coverage, mut dropped) = (BTreeMap::new(), BTreeMap::new());
        for (module, entry) in index.modules.iter().filter(|(module, _)| part.has_module(module)) {
            coverage.extend(self.store.coverage(entry)?);
            dropped.insert(module.clone(), entry.capture.dropped.values().sum());
            let condition = |(name, &count): (&String, &u64)| {
                Condition::dropped(
                    &rules,
                    &index.api,
                    name,
                    count,
                    entry.capture.smallest_dropped.get(name),
                )
            };
            conditions.extend(entry.capture.dropped.iter().map(condition));
        }
        let run = Run {
            rules: &rules,
            api: &index.api,
            port: port.port(),
            coverage: &coverage,
            import_errors: corpus.import_errors(),
            dropped,
            conditions,
            unsaved: corpus.unsaved.iter().map(|vector| vector.id).collect(),
            source_root: relative(&self.project.root(), &self.project.folder).into(),
            part: part.clone(),
            extras,
            provenance: self.provenance(corpus, port, options)?,
        };
        Ok(conclude(tally, run))
    }

    fn tally(
        &self,
        corpus: &Corpus,
        index: &Index,
        port: &BuiltPort,
        rules: &Rules,
        part: &Part,
    ) -> Result<Tally> {
        let modules = index.modules.iter().filter(|(module, _)| part.has_module(module));
        let vectors: u64 = modules.map(|(_, entry)| entry.vectors).sum();
        let share = vectors / part.shard.map_or(1, |shard| shard.of.into());
        let step = self.console.step("Verifying", Some(share));
        let progress = |event| show(&step, event);
        let hash = port.hash;
        let count = |tally: &mut Tally, vector: &Vector, answers| {
            corpus.count(tally, rules, hash, vector, answers)
        };
        let mut tally =
            pyrity_differ::replay(port.port(), rules, &self.store, index, part, &count, &progress)?;
        if !corpus.unsaved.is_empty() {
            for (vector, reply) in corpus.unsaved.iter().zip(replay(port.port(), &corpus.unsaved)?)
            {
                count(&mut tally, vector, reply.answers);
            }
        }
        Ok(tally)
    }

    fn run_lanes(&self, corpus: &Corpus, port: &BuiltPort, extras: &mut Extras) -> Result<()> {
        let gate = &self.project.config.gate;
        if gate.lanes.contains(&LaneName::CargoTest) {
            let step = self.console.step("Testing", None);
            let settings = self.crate_settings("the lane `cargo-test`")?;
            let lane =
                pyrity_differ::cargo_test(&settings, self.sandbox()?, &|event| show(&step, event))?;
            extras.lanes.push(lane);
        }
        if gate.wants_mutants() && port.compiles() {
            extras.mutants = Some(self.mutants(corpus)?);
        }
        Ok(())
    }

    /// Plants faults in the port, and counts those that the corpus catches.
    pub fn mutants(&self, corpus: &Corpus) -> Result<Mutants> {
        let (index, settings) = (corpus.judged(), self.crate_settings("a mutation score")?);
        let rules = self.rules(&index.api)?;
        let step = self.console.step("Mutating", Some(0));
        let progress = |event| {
            if matches!(event, pyrity_differ::Event::Mutants { .. }) {
                show(&step, event);
            }
        };
        Ok(pyrity_differ::mutants(
            &settings,
            self.sandbox()?,
            &rules,
            &self.store,
            &index,
            &progress,
        )?)
    }

    fn crate_settings(&self, purpose: &str) -> Result<pyrity_differ::Settings> {
        let settings = self.port_settings()?.filter(|_| self.project.config.port.krate.is_some());
        settings.with_context(|| {
            format!("{purpose} needs the port's source; name it as `crate` under [port]")
        })
    }

    fn provenance(
        &self,
        corpus: &Corpus,
        port: &BuiltPort,
        options: &VerifyOptions,
    ) -> Result<Provenance> {
        let built = port.built();
        Ok(Provenance {
            corpus: corpus.hash(),
            source: self.source_hash(&corpus.index),
            port: port.hash,
            config: self.project.config_hash(),
            sandbox: self.sandbox()?.name().into(),
            build: built.map_or("none", |built| built.place()).into(),
            version: env!("CARGO_PKG_VERSION").into(),
            python: corpus.index.environment.clone(),
            rustc: built.and_then(|built| built.toolchain()).map(String::from),
            date: Timestamp::now().to_zoned(TimeZone::UTC).date(),
            command: command(corpus, options),
        })
    }
}

/// What gives this verdict again.
fn command(corpus: &Corpus, options: &VerifyOptions) -> String {
    if !corpus.unsaved.is_empty() {
        return "pyrity check --locked".into();
    }
    if !corpus.lost.is_empty() {
        return "pyrity check".into();
    }
    let mut words = vec!["pyrity verify".to_owned()];
    words.extend(options.part.module.clone());
    words.extend(options.part.shard.map(|shard| format!("--shard {shard}")));
    words.extend(options.replay.then(|| "--replay".into()));
    words.extend(options.release.then(|| "--release".into()));
    words.join(" ")
}
