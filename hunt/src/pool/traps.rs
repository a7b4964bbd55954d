//! Queues the known traps of whatever an input used of its world, and the stories of a service.

use std::collections::BTreeSet;

use pyrity_corpora::{Answer, Detail, Input, Outcome, Prober, Touch};

use super::{InputPool, hash_of};
use crate::maker::{USUAL_LIMIT, argument_for, varied_name};
use crate::{Error, world};

impl InputPool<'_> {
    /// A variable that the port reads is its own only if its source names it.
    pub(super) fn touches(&mut self, outcomes: &[Outcome], answers: &[Answer]) -> Vec<Touch> {
        let is_own = |touch: &&Touch| !matches!(touch, Touch::Variable(name) if !self.maker.dictionary.words.contains(name));
        let of_port = answers.iter().flat_map(|answer| &answer.effects.touches).filter(is_own);
        // Made-up content says nothing of how a server reads a file of its own format.
        let at_the_start = outcomes.iter().take(1).flat_map(|outcome| &outcome.effects.touches);
        let is_missing =
            |name| at_the_start.clone().any(|it| matches!(it, Touch::Missing(it) if *it == name));
        let is_varied = |touch: &&Touch| match touch {
            Touch::File(path) if self.is_service() && self.maker.is_database(path) => false,
            Touch::Setting { .. } | Touch::Missing(_) | Touch::Opened(_) | Touch::Background => {
                false
            }
            Touch::File(path) => varied_name(path).is_some_and(|name| !is_missing(name)),
            Touch::Variable(name) => Touch::is_free_variable(name),
            _ => true,
        };
        let all = outcomes.iter().flat_map(|outcome| &outcome.effects.touches).chain(of_port);
        let mut touches = BTreeSet::from_iter(all.clone().filter(is_varied).cloned());
        // TLS reads the clock, and no result rests on that.
        if touches.iter().any(|touch| matches!(touch, Touch::Request(_)))
            && self.trapped.has(&Touch::Clock)
            && !self.is_program()
        {
            touches.remove(&Touch::Clock);
        }
        self.world_cost = all.map(world::cost).fold(self.world_cost, u64::max);
        touches.into_iter().collect()
    }

    pub(super) fn set_traps(&mut self, scope: &str, input: &Input, touch: &Touch, returned: bool) {
        if self.search.settings.domain(&self.entry.name).generate
            && self.trapped.admit(scope, touch, returned)
        {
            let input = self.maker.conformed(self.search.api.without_final_reads(input.clone()));
            self.traps.extend(self.maker.world_traps(&input, touch));
        }
    }

    /// Each subcommand or route is ported by itself, so each gets the traps of what it uses.
    pub(super) fn set_traps_of_runs(
        &mut self,
        input: &Input,
        outcomes: &[Outcome],
        answers: &[Answer],
    ) {
        self.maker.note_tour(input, outcomes, answers);
        self.maker.note_wait(input, outcomes);
        for (at, (call, outcome)) in input.calls.iter().zip(outcomes).enumerate().skip(1) {
            if !self.search.api.is_canonical(call) {
                break;
            }
            if at > USUAL_LIMIT
                && (call, &outcome.end) == (&input.calls[at - 1], &outcomes[at - 1].end)
            {
                continue;
            }
            let touches =
                self.touches(&outcomes[at..=at], answers.get(at..=at).unwrap_or_default());
            let (so_far, line) = (input.up_to(at), self.search.api.line_of(call));
            let traps = match line {
                Some(_) => self.maker.run_traps(&so_far, outcome, &touches),
                None => self.maker.request_traps(&so_far, &outcomes[..=at]),
            };
            self.traps.extend(traps.unwrap_or_default());
            let questions = self.maker.open_stories(&so_far, &outcomes[..=at], &touches);
            questions.into_iter().flatten().for_each(|input| self.traps.push_front(input));
            for touch in touches.iter().filter(|_| {
                !outcome.end.is_generic() && (line.is_some() || outcome.end.is_success())
            }) {
                let label = line
                    .as_ref()
                    .and_then(|line| argument_for(line, touch))
                    .map_or("", |argument| argument.label());
                self.set_traps(
                    &format!("{} {label}", call.function),
                    &so_far,
                    touch,
                    outcome.end.is_success(),
                );
            }
        }
    }

    /// Asks the Python alone where a service's limits and lifetimes end, once no trap could open another story.
    pub fn find_ends(&mut self, prober: &mut dyn Prober) -> Result<(), Error> {
        if self.is_service() && self.traps.is_empty() {
            self.maker.longer_bursts(prober)?.into_iter().for_each(|story| self.add_story(story));
        }
        while self.is_service()
            && self.traps.is_empty()
            && let Some(questions) = self.maker.questions_on_ends()
        {
            if questions.is_empty() || self.search.is_stopped() {
                self.maker.stories_on_ends().into_iter().for_each(|story| self.add_story(story));
                break;
            }
            let probes = prober.probe(self.search.api, &questions, Detail::Outcomes)?;
            for (input, probe) in questions.iter().zip(probes) {
                self.maker.note_wait(input, &probe.outcomes.unwrap_or_default());
            }
        }
        Ok(())
    }

    pub(super) fn add_story(&mut self, story: Input) {
        self.stories.insert(hash_of(&self.search.api.with_final_reads(story.clone())));
        self.traps.push_back(story);
    }
}
