//! Makes a request again and again, until the Python refuses it as one too many.

use std::collections::BTreeMap;

use pyrity_corpora::service::{Limit, LimitKind, Request, TOO_MANY};
use pyrity_corpora::{Detail, Input, Probe, Prober, Value};

use super::Maker;
use super::stories::REPEATS;
use crate::Error;

/// Up to this, both sides get a burst past any number that may be a limit. Longer ones are dear, so the
/// Python is asked first.
pub const USUAL_LIMIT: usize = 100;
const LARGEST_LIMIT: usize = 1000;
/// What is held against one number with this many values in a burst is taken for a count.
const LEAST_COUNTS: usize = 7;

/// Whether it has a burst past the usual ones.
pub fn has_a_long_burst(input: &Input) -> bool {
    input.calls.chunk_by(PartialEq::eq).any(|run| run.len() > USUAL_LIMIT + 2)
}

/// With its last request that many times in a row, if that is more often.
fn lengthened(burst: &Input, count: usize) -> Option<Input> {
    let run = burst.calls.chunk_by(PartialEq::eq).next_back()?;
    let more = vec![run[0].clone(); count.checked_sub(run.len())?];
    Some(burst.with_calls([&burst.calls[..], &more].concat()))
}

/// The place of the first request that is refused as one too many.
fn refusal(input: &Input, probe: &Probe) -> Option<usize> {
    let outcomes = probe.outcomes.as_ref()?;
    (1..outcomes.len()).find(|&at| outcomes[at].end.ends_a_burst(input, &outcomes[..at]))
}

/// How many requests take each count that a burst moves past what the Python holds that against.
fn counted_limit(probe: &Probe) -> Option<usize> {
    let number = |value: &Value| value.to_string().parse::<f64>().ok();
    let mut counts = BTreeMap::<(&Value, bool), Vec<f64>>::new();
    let operands = probe.operands.iter().chain(&probe.library_operands);
    for (count, limit) in operands.flat_map(|(left, right)| [(left, right), (right, left)]) {
        counts.entry((limit, matches!(count, Value::Int(_)))).or_default().extend(number(count));
    }
    let needed = |((limit, _), counts): (_, Vec<f64>)| {
        let [.., before, last] = counts[..] else { return None };
        let is_count = counts.len() >= LEAST_COUNTS && (last - before).abs() >= 0.5;
        let more = (number(limit)? - last) / (last - before);
        let is_in_reach = more > 0.0 && more <= LARGEST_LIMIT as f64;
        (is_count && is_in_reach).then(|| counts.len() + more as usize)
    };
    counts.into_iter().filter_map(needed).max()
}

impl Maker<'_> {
    /// The greatest number up to `most` of sources that name the refusal.
    fn named_limit(&self, most: usize) -> Option<usize> {
        let has_a_limit = self.dictionary.ints.contains(&TOO_MANY.into());
        self.greatest_bound(most).filter(|_| has_a_limit)
    }

    fn greatest_bound(&self, most: usize) -> Option<usize> {
        self.bounds(most as i64).into_iter().map(|it| it as usize).max()
    }

    /// The greatest count within reach, of the rates that may bear on the route of a burst.
    fn written_rate(&self, burst: &Input) -> Option<usize> {
        let row = &burst.calls.last()?.function;
        let limits = self.api.route(row)?.limits.iter().chain(&self.api.service_of(row)?.1.limits);
        let count = |limit: &Limit| match limit.kind {
            LimitKind::Rate(rate) if !rate.outruns_a_burst() => Some(rate.count as usize),
            LimitKind::Unknown => self.greatest_bound(LARGEST_LIMIT),
            _ => None,
        };
        limits.filter_map(count).filter(|&it| it <= LARGEST_LIMIT).max()
    }

    pub(super) fn in_a_burst(&self, requests: &[Request]) -> Vec<Request> {
        let count = self.named_limit(USUAL_LIMIT).unwrap_or(0).max(REPEATS);
        let again = requests.last().into_iter().cycle().take(count);
        requests.iter().chain(again).cloned().collect()
    }

    /// Asks the Python which of the bursts so far were too short, and gives them at their full length.
    pub fn longer_bursts(&mut self, prober: &mut dyn Prober) -> Result<Vec<Input>, Error> {
        let (bursts, mut stories) = (std::mem::take(&mut self.experience.bursts), Vec::new());
        let named = self.named_limit(LARGEST_LIMIT);
        for (burst, probe) in
            bursts.iter().zip(prober.probe(self.api, &bursts, Detail::Operands)?)
        {
            let counted = counted_limit(&probe);
            let written = self.written_rate(burst).max(named);
            let past = |limit: Option<usize>| lengthened(burst, limit? + 3);
            if let Some(longest) =
                past(counted.max(written)).filter(|_| refusal(burst, &probe).is_none())
            {
                let answer =
                    prober.probe(self.api, std::slice::from_ref(&longest), Detail::Outcomes)?;
                let refused =
                    answer.first().and_then(|it| refusal(&longest, it)).map(|at| longest.up_to(at));
                stories.extend(refused.or_else(|| past(counted)));
            }
        }
        Ok(stories)
    }
}
