//! Hunts from the corpus's inputs, and brings the witnesses into the corpus.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use anyhow::Result;
use pyrity_corpora::store::{Entry, Unrepeated, UnstableSide, Writer};
use pyrity_corpora::{Api, Binding, Hash, Input, Origin, Signature, SourcedInput, Vector};
use pyrity_hunt::{Budget, Event, Hunted, Known, Search, SeenDivergence};
use pyrity_verdict::{Judgement, Part, Shard, counted, judge};
use rayon::prelude::*;

use super::corpus::{Corpus, Hold};
use super::hunted::{Footings, PastHunts};
use super::outcomes::{self, Outcomes, ran_through};
use super::verify::replay;
use super::{BuiltPort, Source, explore, inputs, rules};

const NOTE: &str = "hunted";

/// One seed serves every `check`. Were it taken from the port, an edit that changes no behaviour
/// could turn up a fault that was there all along, and fail the run of whoever made that edit.
const SEED: u64 = 0;

/// The fourth stage. It is optional, and leaves the corpus larger.
pub struct Hunt<'a> {
    pub source: &'a Source,
    pub port: &'a BuiltPort,
}

impl Hunt<'_> {
    /// The hunt of `check`: short, and only of the entries for which something has changed.
    pub fn briefly(&self, corpus: &mut Corpus, part: &Part) -> Result<()> {
        let key = |corpus: &Corpus| {
            Hash::of_json(&(corpus.hash(), self.port.hash, self.source.project.config_hash()))
        };
        if !self.port.compiles() || self.source.work.recall::<()>(NOTE, key(corpus)).is_some() {
            return Ok(());
        }
        let entries = self.entries(corpus);
        let (all, calls) = (entries.len(), Budget::brief_calls(entries.len()));
        let footings = Footings::new(corpus, self.port, &entries)?;
        let past = PastHunts::recall(corpus, &footings, calls);
        let mut due: Vec<String> = entries.iter().map(|entry| entry.name.clone()).collect();
        due.retain(|entry| !past.has(entry));
        let settled = all - due.len();
        due.retain(|entry| part.has_entry(&corpus.index.api, entry));
        let known = self.known(corpus, &due)?;
        let hunted =
            self.search_from(corpus, &known, Budget::Calls(calls), SEED, &AtomicBool::new(false))?;
        let seen: Vec<_> = hunted.seen.iter().map(|seen| seen.input.clone()).collect();
        self.add_witnesses(corpus, hunted)?;

        // What the corpus does not show must be found again next time.
        let unrepeated = seen.iter().filter(|input| corpus.unrepeated.contains_key(&input.id()));
        let mut done: BTreeSet<&str> = due.iter().map(String::as_str).collect();
        for input in corpus.unsaved.iter().map(|vector| &vector.input).chain(unrepeated) {
            done.remove(input.entry());
        }
        let stored = corpus.index.modules.values().flat_map(|entry| &entry.capture.causes);
        let stored = BTreeMap::from_iter(stored);
        done.retain(|&entry| corpus.causes.get(entry) == stored.get(&entry.to_owned()).copied());
        past.remember(corpus, &footings, &done, calls);
        if settled + done.len() == all && corpus.lost.is_empty() {
            self.source.work.remember(NOTE, key(corpus), &());
        }
        Ok(())
    }

    /// Searches, with live progress. It changes nothing: see [`Hunt::add_witnesses`].
    pub fn search(
        &self,
        corpus: &Corpus,
        part: &Part,
        budget: Budget,
        seed: u64,
        stop: &AtomicBool,
    ) -> Result<Hunted> {
        let mut entries: Vec<_> = self.entries(corpus).iter().map(|it| it.name.clone()).collect();
        entries.retain(|entry| part.has_entry(&corpus.index.api, entry));
        let Shard { index, of } = part.shard.unwrap_or(Shard { index: 1, of: 1 });
        // Where there are more shards than entries, several hunt the same one, each with its own seed.
        let shares = entries.len().clamp(1, of as usize);
        let entries = entries.into_iter().skip((index as usize - 1) % shares).step_by(shares);
        let seed = seed.wrapping_add(u64::from(index - 1) << 48);
        self.search_from(corpus, &self.known(corpus, &Vec::from_iter(entries))?, budget, seed, stop)
    }

    fn search_from(
        &self,
        corpus: &Corpus,
        known: &Known,
        budget: Budget,
        seed: u64,
        stop: &AtomicBool,
    ) -> Result<Hunted> {
        let api = &corpus.index.api;
        if known.is_empty() || !self.port.compiles() {
            return Ok(Hunted::default());
        }
        let step = self.source.console.step("Hunting", None);
        let (calls, found) = (AtomicU64::new(0), AtomicU64::new(0));
        let progress = |event| {
            match event {
                Event::Called { calls: more } => calls.fetch_add(more, Ordering::Relaxed),
                Event::Diverged { .. } => found.fetch_add(1, Ordering::Relaxed),
                Event::Finished { entry } => return step.detail(&entry),
                _ => return,
            };
            let [calls, found] = [&calls, &found].map(|count| count.load(Ordering::Relaxed));
            step.set_message(format!(
                "{}, {}",
                counted(calls, "call"),
                counted(found, "divergence")
            ));
        };
        let search = Search {
            legacy: &self.source.oracle()?.for_hunt(),
            api,
            settings: &explore::hunt_settings(self.source),
            known,
            stop,
            progress: &progress,
        };
        search
            .hunt(self.port.for_hunt(), &rules::rules(self.source, api)?, budget, seed)
            .map_err(anyhow::Error::from_boxed)
    }

    /// Those that both sides can run, and that may get generated inputs.
    fn entries<'c>(&self, corpus: &'c Corpus) -> Vec<&'c Signature> {
        let (analysis, failed) = (&self.source.analysis, corpus.import_errors());
        let entries = corpus.index.api.entries().filter(|entry| {
            analysis.modules.contains(&entry.module)
                && !failed.contains_key(&entry.module)
                && analysis.resolved.domain_of(&entry.name).generate
                && matches!(self.port.port().binding(&entry.name), Binding::Bound { .. })
        });
        entries.collect()
    }

    /// The corpus's inputs for these entries.
    fn known(&self, corpus: &Corpus, entries: &[String]) -> Result<Known> {
        let functions = entries.iter().filter_map(|entry| corpus.index.api.functions.get(entry));
        let modules: BTreeSet<_> = functions.map(|entry| &entry.module).collect();
        let mut known: Known = entries.iter().map(|entry| (entry.clone(), Vec::new())).collect();
        for entry in modules.into_iter().filter_map(|module| corpus.index.modules.get(module)) {
            for vector in self.source.store.vectors(entry)? {
                let vector = vector?;
                if let Some(inputs) = known.get_mut(vector.input.entry())
                    && inputs.len() < inputs::SEEDS_PER_ENTRY
                    && ran_through(&vector)
                {
                    let Vector { origin, input, .. } = vector;
                    inputs.push(SourcedInput { origin, input });
                }
            }
        }
        Ok(known)
    }

    /// Captures witnesses into the corpus. For one that is only read, they stay in memory.
    pub fn add_witnesses(&self, corpus: &mut Corpus, hunted: Hunted) -> Result<()> {
        let Hunted { witnesses, seen, causes, .. } = hunted;
        corpus.causes.extend(causes);
        corpus.causes.retain(|_, causes| !causes.is_empty());
        let unrepeated = self.unrepeated(&corpus.index.api, seen)?;
        corpus.unrepeated.extend(unrepeated.iter().map(|(input, item)| (input.id(), *item)));
        let Hold::Write(writer) = &corpus.hold else {
            corpus.unsaved = self.capture_unsaved(corpus, witnesses)?;
            return Ok(());
        };
        let index = &mut corpus.index;
        let touched: BTreeSet<String> =
            witnesses.iter().map(|found| owner(&index.api, found.input.entry()).into()).collect();
        for module in inputs::store(writer, &index.api, witnesses)? {
            if let Some(entry) = index.modules.get_mut(&module) {
                *entry = self.capture_again(writer, &index.api, &module, entry, &touched)?;
            }
        }
        for (input, item) in unrepeated {
            let module = index
                .api
                .functions
                .get(input.entry())
                .and_then(|entry| index.modules.get_mut(&entry.module));
            module
                .into_iter()
                .for_each(|entry| _ = entry.capture.unrepeated.insert(input.id(), item));
        }
        for (module, entry) in &mut index.modules {
            let functions = &index.api.functions;
            let is_own = |name: &String| functions.get(name).is_some_and(|it| it.module == *module);
            let own = corpus.causes.iter().filter(|(name, _)| is_own(name));
            entry.capture.causes = own.map(|(name, it)| (name.clone(), it.clone())).collect();
        }
        Ok(writer.commit(index)?)
    }

    /// The divergences of a hunt that are matches when both sides run them again, alone.
    fn unrepeated(
        &self,
        api: &Api,
        mut seen: Vec<SeenDivergence>,
    ) -> Result<Vec<(Input, Unrepeated)>> {
        let (rules, mut unrepeated) = (self.source.analysis.resolved.rules(), Vec::new());
        seen.sort_by(|a, b| a.input.cmp(&b.input));
        let groups = seen.chunk_by(|a, b| a.input.entry() == b.input.entry());
        let capture = |group: &[SeenDivergence]| {
            let inputs: Vec<_> = group
                .iter()
                .map(|item| SourcedInput { origin: Origin::Config, input: item.input.clone() })
                .collect();
            Ok(self.source.oracle()?.vectors(api, &inputs)?)
        };
        if !seen.is_empty() {
            self.source.oracle()?;
        }
        let vectors: Vec<Vec<Vector>> =
            groups.collect::<Vec<_>>().into_par_iter().map(capture).collect::<Result<_>>()?;
        let vectors: Vec<Vector> = vectors.into_iter().flatten().collect();
        for ((seen, vector), reply) in
            seen.into_iter().zip(&vectors).zip(replay(self.port.port(), &vectors)?)
        {
            let judgements =
                judge(&rules, api, &vector.input, true, &vector.outcomes, &reply.answers);
            let is_settled = |judgement: &Judgement| {
                matches!(judgement, Judgement::Matched | Judgement::Uncounted | Judgement::Outside)
            };
            if judgements.iter().take(seen.call + 1).all(is_settled)
                && let Some(now) = vector.outcomes.get(seen.call)
            {
                let side = if now.end == seen.outcome.end {
                    UnstableSide::Port(self.port.hash)
                } else {
                    UnstableSide::Legacy
                };
                unrepeated.push((seen.input, Unrepeated { call: seen.call, side }));
            }
        }
        Ok(unrepeated)
    }

    /// Captures the `touched` functions and classes of a module again, and keeps the rest. Each is
    /// captured whole, so that the module is just what a capture from nothing would give.
    fn capture_again(
        &self,
        writer: &Writer,
        api: &Api,
        module: &str,
        old: &Entry,
        touched: &BTreeSet<String>,
    ) -> Result<Entry> {
        let is_kept = |function: &str| !touched.contains(owner(api, function));
        let mut listing = inputs::inputs_of(self.source, api, module)?;
        listing.entries.retain(|entry, _| !is_kept(entry));
        let step = self.source.console.step("Capturing", Some(listing.entries.len() as u64));
        let draft = writer.draft(module)?;
        let mut outcomes = Outcomes::capture(&self.source.oracle()?, api, &listing, &draft, &step)?;
        for batch in self.source.store.batches(old)? {
            let vectors = batch?.vectors()?;
            let entries = vectors.chunk_by(|a, b| a.input.entry() == b.input.entry());
            for kept in entries.filter(|item| is_kept(item[0].input.entry())) {
                outcomes.runs.extend(draft.set_aside(kept)?);
            }
        }
        let coverage = self.source.store.coverage(old)?.into_iter();
        outcomes.coverage.extend(coverage.filter(|(function, _)| is_kept(function)));
        let dropped = old.capture.dropped.clone().into_iter();
        outcomes.dropped.extend(dropped.filter(|(function, _)| is_kept(function)));
        let smallest = old.capture.smallest_dropped.clone().into_iter();
        outcomes.smallest_dropped.extend(smallest.filter(|(function, _)| is_kept(function)));
        let mut entry =
            outcomes::write_module(self.source, draft, module, outcomes, None, Some(&old.capture))?;
        entry.capture.unrepeated.clone_from(&old.capture.unrepeated);
        Ok(entry)
    }

    fn capture_unsaved(
        &self,
        corpus: &Corpus,
        mut witnesses: Vec<SourcedInput>,
    ) -> Result<Vec<Vector>> {
        let api = &corpus.index.api;
        for found in &mut witnesses {
            found.input = api.with_final_reads(found.input.clone());
        }
        let mut new: BTreeSet<_> = witnesses.iter().map(|found| found.input.id()).collect();
        for entry in corpus.index.modules.values().filter(|_| !witnesses.is_empty()) {
            for vector in self.source.store.vectors(entry)? {
                new.remove(&vector?.id);
            }
        }
        witnesses.retain(|found| new.remove(&found.input.id()));
        witnesses.sort_by_cached_key(|found| (found.input.entry().to_owned(), found.input.id()));
        let mut vectors = Vec::new();
        for inputs in witnesses.chunk_by(|a, b| a.input.entry() == b.input.entry()) {
            vectors.extend(self.source.oracle()?.vectors(api, inputs)?);
        }
        Ok(vectors)
    }
}

/// What a function shares its vectors with: its module's state or storage, or its class, or else nothing.
fn owner<'a>(api: &'a Api, function: &'a str) -> &'a str {
    if let Some((program, _)) = api.program_of(function) {
        return program;
    }
    let signature = api.functions.get(function);
    let state_of = |item: &'a Signature| {
        item.shared_state.as_deref().or(item.world.has_storage().then_some(&item.module))
    };
    let class = signature.and_then(|item| item.class.as_deref());
    let state = signature.and_then(state_of).or_else(|| api.members(class?).find_map(state_of));
    state.or(class).unwrap_or(function)
}
