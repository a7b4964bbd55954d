//! Makes one input's calls on both sides, and stores nothing.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use pyrity_corpora::{Answer, Api, Origin, SourcedInput, Vector};
use pyrity_planner::parse_input;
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
        let api = match Corpus::read(source) {
            // With the corpus's own API, the port need not be built again.
            Ok(corpus) => corpus.index.api,
            Err(_) => api_for(source, text)?,
        };
        let input = parse_input(&api, text)?;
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
fn api_for(source: &Source, text: &str) -> Result<Api> {
    let read = &source.analysis.manifest.api;
    let entry = read.functions.get(parse_input(read, text)?.entry());
    let mut imported = ImportedModules::new(source, PreviousCorpus::read(&source.store)?.index)?;
    imported.import(source, &BTreeSet::from_iter(entry.map(|entry| entry.module.clone())))?;
    Ok(imported.api(source))
}
