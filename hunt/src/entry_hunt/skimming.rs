//! Once the Python's coverage has stopped growing, most batches go to the Python as it is, which is
//! several times as fast. Only an input that shows something there is run again, instrumented.

use pyrity_corpora::{Detail, Input, Probe};
use pyrity_verdict::{Judgement, judgements};

use super::EntryHunt;
use crate::Error;
use crate::sides::{Sides, Trial};

/// Skimming starts after so many instrumented calls in a row that reached nothing new.
const LEAST_QUIET: u64 = 500;
/// The same once the function diverges, since only instrumented calls tell its mistakes apart.
const LEAST_QUIET_FOR_PATHS: u64 = 4000;
/// One batch in so many is still instrumented, and ever fewer as the quiet lasts.
const PERIODS: [u64; 2] = [5, 16];
/// The plain code has no budget of steps, so it is for functions that have never come near one.
const MOST_STEPS: u32 = 20_000;

#[derive(Default)]
pub(super) struct Skimming {
    quiet: u64,
    batches: u64,
    is_ruled_out: bool,
}

impl Skimming {
    pub fn note(&mut self, probe: &Probe) {
        self.quiet = if probe.features.is_empty() { self.quiet + 1 } else { self.quiet * 7 / 8 };
        self.is_ruled_out |= probe.outcomes.is_none() || probe.steps > MOST_STEPS;
    }
}

impl EntryHunt<'_> {
    pub(super) fn should_skim(&mut self) -> bool {
        let Skimming { quiet, batches, is_ruled_out } = self.skimming;
        let least = if self.wants_paths() { LEAST_QUIET_FOR_PATHS } else { LEAST_QUIET };
        self.skimming.batches = (batches + 1) % (quiet / least).clamp(PERIODS[0], PERIODS[1]);
        !is_ruled_out
            && quiet >= least
            && batches > 0
            && self.pool.cost_of_a_call() == 1
            && !self.pool.has_solutions()
    }

    pub(super) fn skim(&mut self, sides: &mut [Sides], batch: &[Input]) -> Result<(), Error> {
        let (mut inputs, mut features) = (Vec::new(), Vec::new());
        for (input, trial) in batch.iter().zip(self.run(sides, batch, Detail::Outcomes)?) {
            self.pool.spent += trial.extra_cost();
            if self.tells_nothing(input, &trial) {
                self.pool.spent += 1;
            } else {
                inputs.push(input.clone());
                features.push(trial.reply.unwrap_or_default().features);
            }
        }
        self.skimming.is_ruled_out |= 2 * inputs.len() > batch.len();
        let mut trials = self.run(sides, &inputs, self.detail())?;
        // The port tells a feature only once.
        for (trial, features) in trials.iter_mut().zip(features) {
            trial.reply.iter_mut().for_each(|reply| reply.features.extend(&features));
        }
        self.learn(&inputs, &trials, false);
        Ok(())
    }

    fn tells_nothing(&self, input: &Input, Trial { probe, reply, .. }: &Trial) -> bool {
        let Some((outcomes, reply)) = probe.outcomes.as_ref().zip(reply.as_ref()) else {
            return probe.outcomes.is_some();
        };
        let mut judged =
            judgements(self.rules, self.search.api, input, true, outcomes, &reply.answers);
        reply.features.is_empty()
            && judged.all(|it| {
                matches!(it, Judgement::Matched | Judgement::Uncounted | Judgement::Outside)
            })
    }
}
