//! Single passes that store nothing: probing for the hunt, and timing for a replay.

use std::collections::BTreeMap;
use std::time::Duration;

use pyrity_corpora::{Api, Input, Outcome, Value};

use crate::batch::{Batch, Mode};
use crate::{Error, Session};

/// What one run of the instrumented code shows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Probe {
    /// `None` past the budget of steps, size or time.
    pub outcomes: Option<Vec<Outcome>>,
    /// Those not yet reported since [`Session::forget`] or a change of entry; after a crash or a
    /// time-out some come again. They are the same in any process. A dropped input has none.
    pub features: Vec<u32>,
    /// What the code had, and what it held that against.
    pub operands: Vec<(Value, Value)>,
    /// The steps that it took; for a dropped input, the whole budget.
    pub steps: u32,
}

/// The time spent inside a function.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Timing {
    pub calls: u64,
    pub time: Duration,
}

impl Session {
    /// Runs inputs that share one entry, once each.
    pub fn probe(
        &mut self,
        api: &Api,
        inputs: &[Input],
        operands: bool,
    ) -> Result<Vec<Probe>, Error> {
        let Some(first) = inputs.first() else { return Ok(Vec::new()) };
        let fresh = self.enter(first.entry());
        let batch = Batch::new(api, &self.shared.settings, inputs)?;
        let mode = if operands { Mode::Operands } else { Mode::Probe };
        let pass = self.run(&batch, &batch.all(), mode, 0, fresh)?;
        let probes = inputs.iter().zip(pass.records).map(|(input, record)| {
            let extra = record.extra().and_then(|extra| serde_json::from_str(extra).ok());
            let (steps, features, operands) = extra.unwrap_or_default();
            let steps = if record.is_dropped() { self.shared.settings.steps } else { steps };
            let outcomes = (!record.is_dropped()).then(|| record.outcomes(input));
            Probe { outcomes, features, operands, steps }
        });
        Ok(probes.collect())
    }

    /// Makes the next probe start from a fresh fork that has seen no features.
    pub fn forget(&mut self) {
        self.probed = None;
    }

    /// Whether the probing process must be forked anew for this entry.
    pub(crate) fn enter(&mut self, entry: &str) -> bool {
        self.probed.replace(entry.into()).as_deref() != Some(entry)
    }

    /// Times the code as it is, by function, on inputs that share one entry.
    pub fn time(&mut self, api: &Api, inputs: &[Input]) -> Result<BTreeMap<String, Timing>, Error> {
        let batch = Batch::new(api, &self.shared.settings, inputs)?;
        let pass = self.run(&batch, &batch.all(), Mode::Time, 0, true)?;
        let mut timings = BTreeMap::<String, Timing>::new();
        for (input, record) in inputs.iter().zip(pass.records) {
            let extra = record.extra().and_then(|extra| serde_json::from_str(extra).ok());
            let nanoseconds: Vec<u64> = extra.unwrap_or_default();
            for (call, nanoseconds) in input.calls.iter().zip(nanoseconds) {
                let timing = timings.entry(call.function.clone()).or_default();
                timing.calls += 1;
                timing.time = timing.time.saturating_add(Duration::from_nanos(nanoseconds));
            }
        }
        Ok(timings)
    }
}
