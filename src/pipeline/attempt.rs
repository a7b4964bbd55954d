//! Makes one input's calls on both sides, and stores nothing.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use pyrity_corpora::{Answer, Api, Input, Origin, SourcedInput, Vector};
use pyrity_planner::{Sources, parse_input};
use pyrity_verdict::{Judgement, Rules, Status, Tally, judge};

use super::modules::ImportedModules;
use super::previous::PreviousCorpus;
use super::verify::replay;
use super::{BuiltPort, Corpus, Source};

pub struct Attempt {
    pub status: Status,
    pub rules: Rules,
    pub api: Api,
    pub vector: Vector,
    pub answers: Vec<Answer>,
    /// One for each outcome.
    pub judgements: Vec<Judgement>,
}

impl Attempt {
    /// `text` is a call, or a sequence of them, as Python.
    pub fn new(source: &Source, text: &str) -> Result<Attempt> {
        // The files of a retired Python are gone.
        let cache = source.work.private("cache").ok();
        let files = Sources::read(source.project.planner_settings(cache)).ok();
        let parse = |api: &Api| match &files {
            Some(files) => files.parse_input(api, text),
            None => parse_input(api, text),
        };
        let api = match Corpus::read(source) {
            // With the corpus's own API, the port need not be built again.
            Ok(corpus) => corpus.index.api,
            Err(_) => api_for(source, &parse(&source.analysis.manifest.api)?)?,
        };
        let input = parse(&api)?;
        let module = api.functions.get(input.entry()).map(|entry| &entry.module);
        if let Some(module) = module.filter(|&module| source.analysis.retired.contains(module)) {
            bail!("{module} is retired, so there is no Python to call");
        }
        let port = BuiltPort::new(source, &api)?;
        let found = SourcedInput { origin: Origin::Config, input };
        let captured = source.oracle()?.session()?.capture(&api, &[found])?;
        let vector = captured.vectors.into_iter().next().context("the Python gave no outcome")?;
        let replies = replay(port.port(), std::slice::from_ref(&vector))?;
        let answers: Vec<Answer> = replies.into_iter().flat_map(|reply| reply.answers).collect();
        let rules = source.analysis.resolved.rules();
        let judgements = judge(&rules, &api, &vector.input, false, &vector.outcomes, &answers);
        let mut tally = Tally::default();
        tally.add(&rules, &api, &vector, &answers);
        Ok(Attempt { status: tally.counts().status(), rules, api, vector, answers, judgements })
    }
}

/// The API with the module of a call imported.
fn api_for(source: &Source, input: &Input) -> Result<Api> {
    let entry = source.analysis.manifest.api.functions.get(input.entry());
    let mut imported = ImportedModules::new(source, PreviousCorpus::read(&source.store)?.index)?;
    imported.import(source, &BTreeSet::from_iter(entry.map(|entry| entry.module.clone())))?;
    Ok(imported.api(source))
}
