//! Gives the same inputs to both sides.

use pyrity_corpora::{
    Api, Detail, End, Input, PortEnd, PortResult, Probe, Prober, Runner, follow_long_iterators,
    fresh,
};

use crate::Error;

/// A hang of the port takes as long as about this many calls; a crash, as this many.
const COST_OF_A_HANG: u64 = 2000;
const COST_OF_A_CRASH: u64 = 50;

/// One thread's workers.
pub struct Sides<'a> {
    pub legacy: Box<dyn Prober + 'a>,
    pub port: Box<dyn Runner + 'a>,
}

/// What both sides made of an input. The port gets none that the legacy dropped.
pub struct Trial {
    pub detail: Detail,
    pub probe: Probe,
    pub reply: Option<PortResult>,
}

impl Sides<'_> {
    pub fn forget(&mut self) {
        self.legacy.forget();
        self.port.forget();
    }

    pub fn trials(
        &mut self,
        api: &Api,
        inputs: &[Input],
        detail: Detail,
    ) -> Result<Vec<Trial>, Error> {
        let probes = self.legacy.probe(api, inputs, detail)?;
        let is_comparable = |probe: &Probe| {
            probe.outcomes.iter().flatten().next().is_some_and(|first| first.end != End::Outside)
        };
        let comparable: Vec<&Input> = inputs
            .iter()
            .zip(&probes)
            .filter(|(_, probe)| is_comparable(probe))
            .map(|(input, _)| input)
            .collect();
        let mut replies = self.port.run(&comparable, detail)?;
        let outcomes = probes
            .iter()
            .filter(|probe| is_comparable(probe))
            .filter_map(|probe| probe.outcomes.as_ref());
        for ((input, outcomes), reply) in comparable.iter().zip(outcomes).zip(&mut replies) {
            follow_long_iterators(&mut *self.port, input, outcomes, reply)?;
            fresh::adopt(outcomes, &mut reply.answers);
        }
        let mut replies = replies.into_iter();
        Ok(probes
            .into_iter()
            .map(|probe| Trial {
                reply: is_comparable(&probe).then(|| replies.next()).flatten(),
                probe,
                detail,
            })
            .collect())
    }
}

impl Trial {
    pub fn extra_cost(&self) -> u64 {
        let answers = self.reply.iter().flat_map(|reply| &reply.answers);
        let cost = |end: &PortEnd| match end {
            PortEnd::Timeout => COST_OF_A_HANG,
            PortEnd::Crash(_) => COST_OF_A_CRASH,
            _ => 0,
        };
        answers.map(|answer| cost(&answer.end)).sum()
    }
}
