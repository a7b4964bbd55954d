//! Compiles the harness until what is left of it compiles, and remembers what that took.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Hash, cache};
use serde::{Deserialize, Serialize};

use super::{Role, Unit, Variant, render};
use crate::cargo::{Executable, Fault, Ran};
use crate::{Error, files};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Decision {
    /// Past the last attempt, the unit is left out.
    pub attempt: usize,
    /// What rustc said of the first attempt that named something real, with the right arity.
    pub complaint: Option<String>,
    /// Whether all that rustc said was that a name does not exist.
    pub missing: bool,
}

/// Why there is no executable, in the words of rustc or cargo.
pub enum Unbuilt {
    Port(String),
    /// The port itself compiles.
    Harness(String),
}

pub struct Rounds<'a> {
    folder: &'a Utf8Path,
    units: &'a [Unit],
    pub decisions: Vec<Decision>,
    /// Of all that decides whether a unit compiles, apart from its own text.
    interface: Hash,
}

type Noted = BTreeMap<String, (Hash, Decision)>;

impl<'a> Rounds<'a> {
    pub fn resume(folder: &'a Utf8Path, units: &'a [Unit], interface: Hash) -> Self {
        let noted: Noted =
            cache::recall(&folder.join("decisions.json"), interface).unwrap_or_default();
        let recalled = |unit: &Unit| {
            noted
                .get(&unit.key)
                .filter(|(text, _)| *text == unit.hash())
                .map(|(_, decision)| decision.clone())
        };
        Self {
            folder,
            units,
            decisions: units.iter().map(|unit| recalled(unit).unwrap_or_default()).collect(),
            interface,
        }
    }

    /// The executable, or why there is none.
    pub fn run(
        &mut self,
        bindings: usize,
        mut build: impl FnMut(usize) -> Result<Ran, Error>,
    ) -> Result<Result<Utf8PathBuf, Unbuilt>, Error> {
        let mut round = 0;
        loop {
            let live = self.units.iter().zip(&self.decisions).enumerate();
            let live = live.filter_map(|(place, (unit, decision))| {
                Some((place, (unit, unit.attempts.get(decision.attempt)?)))
            });
            let (places, chosen): (Vec<_>, Vec<_>) = live.unzip();
            let (text, spans) = render(&chosen, bindings);
            files::write(&self.folder.join("main.rs"), text)?;
            round += 1;
            let ran = build(round)?;
            if let Some(Executable { path: executable, .. }) = ran.executables.first() {
                let decisions = self
                    .units
                    .iter()
                    .zip(&self.decisions)
                    .filter(|(_, decision)| decision.attempt > 0);
                let noted: Noted = decisions
                    .map(|(unit, decision)| (unit.key.clone(), (unit.hash(), decision.clone())))
                    .collect();
                cache::remember(&self.folder.join("decisions.json"), self.interface, &noted);
                return Ok(Ok(executable.clone()));
            }
            let mut blamed: BTreeMap<usize, Vec<&Fault>> = BTreeMap::new();
            for fault in ran.faults.iter().filter(|fault| fault.in_harness) {
                let unit = fault.spans.iter().find_map(|(file, line)| match file.as_str() {
                    "main.rs" => spans.iter().position(|span| span.contains(line)),
                    _ => {
                        chosen.iter().position(|(unit, _)| unit.role == Role::Foreign(file.clone()))
                    }
                });
                unit.into_iter()
                    .for_each(|unit| blamed.entry(places[unit]).or_default().push(fault));
            }
            if blamed.is_empty() {
                return Ok(Err(match ran.faults.first() {
                    Some(fault) if ran.faults.iter().all(|fault| fault.in_harness) => {
                        // What a linker says comes only in the notes.
                        let mut lines = fault.rendered.lines().skip(1).map(str::trim);
                        let cause = lines.find_map(|line| line.split_once("error: "));
                        Unbuilt::Harness(cause.map_or(&*fault.message, |(_, it)| it).into())
                    }
                    _ => Unbuilt::Port(ran.complaint()),
                }));
            }
            self.advance(blamed);
        }
    }

    fn advance(&mut self, blamed: BTreeMap<usize, Vec<&Fault>>) {
        let is_binding = |place: usize| matches!(self.units[place].role, Role::Binding(_));
        let conversions_failed = blamed.keys().any(|&place| !is_binding(place));
        for (place, faults) in blamed {
            let (unit, fault) = (&self.units[place], faults[0]);
            let is_missing =
                matches!(fault.code.as_deref(), Some("E0425" | "E0433" | "E0423" | "E0603"));
            // A binding may fail only for want of a conversion that is about to be mended.
            if is_binding(place) && conversions_failed && !is_missing {
                continue;
            }
            let arity = faults
                .iter()
                .find(|fault| fault.code.as_deref() == Some("E0061"))
                .and_then(|fault| fault.message.split(' ').find_map(|word| word.parse().ok()));
            let decision = &mut self.decisions[place];
            let failed = &unit.attempts[decision.attempt];
            let may_work = |next: &Variant| {
                next.target != failed.target
                    || !is_missing && next.arity == arity.unwrap_or(failed.arity)
            };
            let rest = unit.attempts.iter().enumerate().skip(decision.attempt + 1);
            let next = rest.into_iter().find(|(_, next)| !is_binding(place) || may_work(next));
            if decision.complaint.is_none() || decision.missing {
                decision.missing = is_missing;
                decision.complaint =
                    Some(fault.message.clone()).filter(|_| next.is_none() || arity.is_none());
            }
            decision.attempt = next.map_or(unit.attempts.len(), |(next, _)| next);
        }
    }
}

impl Unit {
    fn hash(&self) -> Hash {
        Hash::of_json(&self.attempts.iter().map(|variant| &variant.text).collect::<Vec<_>>())
    }
}
