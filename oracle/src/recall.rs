//! Remembers what the inputs of programs gave. Each run has a process of its own, so no input rests on
//! another, and a capture that is made again with a few more inputs only has to run those.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use pyrity_corpora::{Access, Hash};

use crate::batch::{Batch, Mode, Pass, Record};
use crate::channel::Suspicion;
use crate::{Error, Session};

/// By the hash of an input, a mode and a variant: its record, and what the pass that gave it saw.
pub(crate) type Recalled = Mutex<HashMap<Hash, (Record, Arc<BTreeSet<Access>>, Suspicion)>>;

impl Session {
    /// One record for each index in `order`.
    pub(crate) fn run(
        &mut self,
        batch: &Batch,
        order: &[usize],
        mode: Mode,
        variant: u32,
        fresh: bool,
    ) -> Result<Pass, Error> {
        if batch.program.is_none() || !matches!(mode, Mode::Capture | Mode::Coverage) {
            return self.run_each(batch, order, mode, variant, fresh);
        }
        let shared = self.shared.clone();
        let recalled = || shared.recalled.lock().unwrap_or_else(PoisonError::into_inner);
        let key = |index: usize| Hash::of_json(&(batch.keys[index], mode, variant));
        let new = order.iter().copied().filter(|&index| !recalled().contains_key(&key(index)));
        let new = Vec::from_iter(BTreeSet::from_iter(new));
        let Pass { records, accessed, suspect } =
            self.run_each(batch, &new, mode, variant, fresh)?;
        let accessed = Arc::new(accessed);
        let records = records.into_iter().map(|record| (record, accessed.clone(), suspect));
        recalled().extend(new.into_iter().map(key).zip(records));

        let (mut pass, mut added) = (Pass::default(), BTreeSet::new());
        for &index in order {
            let (record, accessed, suspect) = recalled()[&key(index)].clone();
            pass.records.push(record);
            pass.suspect.add(suspect);
            if added.insert(Arc::as_ptr(&accessed)) {
                pass.accessed.extend(accessed.iter().cloned());
            }
        }
        Ok(pass)
    }
}
