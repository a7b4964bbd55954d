//! Runs the port against the corpus, and concludes the report.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pyrity_corpora::store::Index;
use pyrity_corpora::{Answer, Coverage, Detail, Input, Port, PortResult, Vector};
use pyrity_verdict::{
    Approval, Condition, Extras, LaneName, Mutants, Part, Provenance, Report, Rules, RunFacts,
    Tally, conclude,
};

use super::port::{self, show};
use super::{BuiltPort, Corpus, Source, replay, rules};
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
pub fn run(port: &dyn Port, inputs: &[&Input]) -> Result<Vec<PortResult>> {
    let replies = port.runner().and_then(|mut runner| runner.run(inputs, Detail::Outcomes));
    replies.map_err(anyhow::Error::from_boxed)
}

/// Runs a few vectors on one worker of a port.
pub fn replay(port: &dyn Port, vectors: &[Vector]) -> Result<Vec<PortResult>> {
    let mut runner = port.runner().map_err(anyhow::Error::from_boxed)?;
    Ok(pyrity_differ::once(&mut *runner, vectors.iter())?)
}

/// The last stage.
pub struct Verification<'a> {
    source: &'a Source,
    corpus: &'a Corpus<'a>,
    port: &'a BuiltPort,
    options: &'a VerifyOptions,
    watch: Watch<'a>,
}

/// Is shown each vector that is counted, with the port's answers.
pub(super) type Watch<'a> = &'a (dyn Fn(&Vector, &[Answer]) + Sync);

impl Verification<'_> {
    /// The verdict. Nothing is written or printed but progress.
    pub fn run(
        corpus: &Corpus,
        port: &BuiltPort,
        options: &VerifyOptions,
        approval: Approval,
    ) -> Result<Report> {
        Self::watched(corpus, port, options, approval, &|_, _| {})
    }

    pub(super) fn watched(
        corpus: &Corpus,
        port: &BuiltPort,
        options: &VerifyOptions,
        approval: Approval,
        watch: Watch,
    ) -> Result<Report> {
        Verification { source: corpus.source, corpus, port, options, watch }.report(approval)
    }

    fn report(&self, approval: Approval) -> Result<Report> {
        let Self { corpus, port, options, .. } = *self;
        let (index, part) = (corpus.judged(), &options.part);
        let rules =
            Rules { causes: corpus.numbered_causes(), ..rules::rules(self.source, &index.api)? };
        let tally = self.tally(&index, &rules)?;
        let mut extras = Extras { approval, notes: corpus.notes.clone(), ..Extras::default() };
        if port.built().is_some_and(|built| built.place() == "host") {
            let note = "The port was built on the host, with `[sandbox] build = false`: its build scripts \
                        and macros ran with the caller's rights and variables.";
            extras.notes.push(note.into());
        }
        if options.replay {
            replay::replay(self.source, &index, port, &rules, options, &mut extras)?;
        }
        if part.module.is_none()
            && part.only.is_none()
            && part.shard.is_none_or(|shard| shard.index == 1)
        {
            self.run_lanes(&mut extras)?;
        }
        let mut conditions = Condition::left_out(&self.source.analysis.inspection.left_out);
        let judged = index.api.functions.values().filter(|function| {
            function.in_scope
                && part.has_module(&function.module)
                && part.has_function(&function.name)
        });
        conditions.extend(Condition::new_letters(&rules, judged.clone()));
        for function in judged {
            let name = &function.name;
            if rules.terms.of(name).types.is_empty() && !port.port().is_extension(name) {
                let as_read = self.source.analysis.inspection.api.functions.get(name);
                conditions.extend(Condition::dtypes(function, as_read, &port.port().casts(name)));
            }
        }
        let (mut coverage, mut dropped) = (BTreeMap::<String, Coverage>::new(), BTreeMap::new());
        for (module, entry) in index.modules.iter().filter(|(module, _)| part.has_module(module)) {
            for (function, reached) in self.source.store.coverage(entry)? {
                coverage.entry(function).or_default().merge(reached);
            }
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
            let of_part = |(name, _): &(&String, _)| part.has_entry(&index.api, name);
            conditions.extend(entry.capture.dropped.iter().filter(of_part).map(condition));
        }
        let (modules, programs) =
            (&self.source.analysis.inspection.modules, index.api.programs.keys());
        conditions.extend(
            programs.filter(|name| part.only.is_none() || part.has_all_of(name)).filter_map(
                |name| super::programs::condition(&index.api, modules, name, &coverage),
            ),
        );
        let services = index
            .api
            .programs
            .iter()
            .filter_map(|(name, it)| Some((name, &it.service.as_ref()?.sockets)));
        conditions.extend(
            services
                .filter(|(_, paths)| !paths.is_empty())
                .map(|(name, paths)| Condition::sockets(name, paths)),
        );
        let run = RunFacts {
            rules: &rules,
            api: &index.api,
            port: port.port(),
            coverage: &coverage,
            import_errors: corpus.import_errors(),
            dropped,
            conditions,
            unsaved: corpus.unsaved.iter().map(|vector| vector.id).collect(),
            source_root: relative(&self.source.project.root(), &self.source.project.folder).into(),
            part: part.clone(),
            extras,
            provenance: self.provenance()?,
        };
        let mut report = conclude(tally, run);
        report.note_unknown_errors(port.port());
        Ok(report)
    }

    fn tally(&self, index: &Index, rules: &Rules) -> Result<Tally> {
        let (corpus, port, part) = (self.corpus, self.port, &self.options.part);
        let modules = index.modules.iter().filter(|(module, _)| part.has_module(module));
        let vectors: u64 = modules.map(|(_, entry)| entry.vectors).sum();
        let share = vectors / part.shard.map_or(1, |shard| shard.of.into());
        let step = self.source.console.step("Verifying", part.only.is_none().then_some(share));
        let progress = |event| show(&step, event);
        let hash = port.hash;
        let count = |tally: &mut Tally, vector: &Vector, answers| {
            let (vector, answers) = corpus.as_counted(hash, vector, answers);
            (self.watch)(&vector, &answers);
            tally.add(rules, &corpus.index.api, &vector, &answers)
        };
        let mut tally = pyrity_differ::replay(
            port.port(),
            rules,
            &self.source.store,
            index,
            part,
            &count,
            &progress,
        )?;
        if !corpus.unsaved.is_empty() {
            for (vector, reply) in corpus.unsaved.iter().zip(replay(port.port(), &corpus.unsaved)?)
            {
                count(&mut tally, vector, reply.answers);
            }
        }
        Ok(tally)
    }

    fn run_lanes(&self, extras: &mut Extras) -> Result<()> {
        let gate = &self.source.project.config.gate;
        if gate.lanes.contains(&LaneName::CargoTest) {
            let step = self.source.console.step("Testing", None);
            let settings = crate_settings(self.source, "the lane `cargo-test`")?;
            let lane = pyrity_differ::cargo_test(&settings, self.source.sandbox()?, &|event| {
                show(&step, event)
            })?;
            extras.lanes.push(lane);
        }
        if gate.wants_mutants() && self.port.compiles() {
            extras.mutants = Some(mutants(self.corpus)?);
        }
        Ok(())
    }

    fn provenance(&self) -> Result<Provenance> {
        let Self { corpus, port, options, .. } = *self;
        let built = port.built();
        Ok(Provenance {
            corpus: corpus.hash(),
            source: corpus.source_hash(),
            port: port.hash,
            config: self.source.project.config_hash(),
            sandbox: self.source.sandbox()?.name().into(),
            build: built.map_or("none", |built| built.place()).into(),
            version: env!("CARGO_PKG_VERSION").into(),
            python: corpus.index.environment.clone(),
            rustc: built.and_then(|built| built.toolchain()).map(String::from),
            date: Timestamp::now().to_zoned(TimeZone::UTC).date(),
            command: command(corpus, options),
            has_unsaved: !corpus.unsaved.is_empty(),
        })
    }
}

/// What gives this verdict again.
fn command(corpus: &Corpus, options: &VerifyOptions) -> String {
    let names = options.part.only.iter().flat_map(|only| &only.names);
    let only: String =
        names.map(|name| format!(" --only '{}'", name.replace('\'', r"'\''"))).collect();
    if !corpus.unsaved.is_empty() {
        return format!("pyrity check --locked{only}");
    }
    if !corpus.lost.is_empty() {
        return format!("pyrity check{only}");
    }
    let mut words = vec![format!("pyrity verify{only}")];
    words.extend(options.part.module.clone());
    words.extend(options.part.shard.map(|shard| format!("--shard {shard}")));
    words.extend(options.replay.then(|| "--replay".into()));
    words.extend(options.release.then(|| "--release".into()));
    words.join(" ")
}

/// Plants faults in the port, and counts those that the corpus catches.
pub fn mutants(corpus: &Corpus) -> Result<Mutants> {
    let source = corpus.source;
    let (index, settings) = (corpus.judged(), crate_settings(source, "a mutation score")?);
    let settings = super::interpreter::with_interpreter(source, &settings)?;
    let rules = rules::rules(source, &index.api)?;
    let step = source.console.step("Mutating", Some(0));
    let progress = |event| {
        if matches!(event, pyrity_differ::Event::Mutants { .. }) {
            show(&step, event);
        }
    };
    Ok(pyrity_differ::mutants(
        &settings,
        source.sandbox()?,
        &rules,
        &source.store,
        &index,
        &progress,
    )?)
}

fn crate_settings(source: &Source, purpose: &str) -> Result<pyrity_differ::Settings> {
    let settings =
        port::port_settings(source)?.filter(|_| source.project.config.port.krate.is_some());
    settings.with_context(|| {
        format!("{purpose} needs the port's source; name it as `crate` under [port]")
    })
}
