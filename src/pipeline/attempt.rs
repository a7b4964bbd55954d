//! Makes one input's calls on both sides, and stores nothing.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use pyrity_corpora::{Answer, Api, Found, Origin, Vector};
use pyrity_planner::parse_input;
use pyrity_verdict::{Judgement, Rules, Status, Tally, judge};

use super::Pipeline;
use super::earlier::Earlier;
use super::study::Study;
use super::verify::replay;

pub struct Attempt {
    pub status: Status,
    pub rules: Rules,
    pub api: Api,
    pub vector: Vector,
    pub answers: Vec<Answer>,
    /// One for each outcome.
    pub judgements: Vec<Judgement>,
}

impl Pipeline<'_> {
    /// `text` is a call, or a sequence of them, as Python.
    pub fn attempt(&self, text: &str) -> Result<Attempt> {
        let api = match self.corpus() {
            // With the corpus's own API, the port need not be built again.
            Ok(corpus) => corpus.index.api,
            Err(_) => self.api_for(text)?,
        };
        let input = parse_input(&api, text)?;
        let module = api.functions.get(input.entry()).map(|entry| &entry.module);
        if let Some(module) = module.filter(|&module| self.survey.retired.contains(module)) {
            bail!("{module} is retired, so there is no Python to call");
        }
        let port = self.port(&api)?;
        let found = Found { origin: Origin::Config, input };
        let captured = self.oracle()?.session()?.capture(&api, &[found])?;
        let vector = captured.vectors.into_iter().next().context("the Python gave no outcome")?;
        let replies = replay(port.port(), std::slice::from_ref(&vector))?;
        let answers: Vec<Answer> = replies.into_iter().flat_map(|reply| reply.answers).collect();
        let rules = self.bare_rules();
        let judgements = judge(&rules, &api, &vector.input, false, &vector.outcomes, &answers);
        let mut tally = Tally::default();
        tally.add(&rules, &api, &vector, &answers);
        Ok(Attempt { status: tally.counts().status(), rules, api, vector, answers, judgements })
    }

    fn api_for(&self, text: &str) -> Result<Api> {
        let read = &self.survey.manifest.api;
        let entry = read.functions.get(parse_input(read, text)?.entry());
        let modules: BTreeSet<String> =
            entry.map(|entry| entry.module.clone()).into_iter().collect();
        let mut study =
            Study { earlier: Earlier::read(&self.store)?.index, descriptions: Default::default() };
        self.describe(&mut study, &modules)?;
        Ok(self.api_of(&study))
    }
}
