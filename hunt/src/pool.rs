//! The state of one entry's search: the inputs worth varying, and what to try next.

mod aimed;
mod traps;

use std::collections::{BTreeSet, VecDeque};
use std::hash::BuildHasher;

use pyrity_corpora::{
    Domain, Hash, Input, IntDomain, Kind, Port, PortResult, Probe, Prober, Signature, Touch, Type,
    Value,
};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::dictionary::Dictionary;
use crate::maker::{Maker, has_a_long_burst, odd_types, up_to_other_cookies, with_safe_waits};
use crate::repair::Repairing;
use crate::shapes::{each_shape, kinds_of_words};
use crate::sweep::Sweep;
use crate::trapping::Trapped;
use crate::world::Sightings;
use crate::{Error, Search};

const MOST_SEEDS: usize = 600;
const MOST_REMEMBERED: usize = 250_000;
/// Starting a process on both sides takes about as long as this many calls.
const COST_OF_A_PROCESS: u64 = 30;
/// This many steps of the Python take about as long as a whole cheap call, and are charged as one.
const STEPS_PER_CALL: u32 = 500;
/// Sending this much of an input to both sides does too.
const WEIGHT_PER_CALL: u64 = 800;
/// Longer inputs always pass a loop more often, which looks new. Only a few past this weight are
/// kept, or they would crowd the search and the corpus.
pub const HEAVY: u64 = 1600;
const MOST_HEAVY: usize = 8;

/// A class gets this many times the budget of a function.
const SEQUENCE_FACTOR: u64 = 3;
/// A program gets this many runs, and more for each subcommand up to a limit.
const RUNS: u64 = 800;
const RUNS_PER_COMMAND: u64 = 120;
const MOST_RUNS: u64 = 4000;
/// Of a made-up input. A longer history comes from a world in which its files are there already.
const MOST_RUNS_IN_A_ROW: usize = 6;
/// Traps go in batches too, so that a search can end on time.
const TRAPS_AT_ONCE: usize = 256;

/// What an input showed that none before it had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Novelty {
    None,
    Shape,
    Code,
}

#[derive(PartialEq, Eq, Hash)]
enum Feature {
    Legacy(u32),
    Port(u32),
    Shape(u64),
    /// A function was called in a world that sets this part, or a run had this kind of word.
    Part(String, String),
}

struct Parent {
    input: Input,
    weight: u64,
    returned: bool,
    /// Whether it returned something else than a no.
    is_accepted: bool,
    /// Whether the port is known to differ on it.
    differs: bool,
    picked: u64,
    /// What its calls used of their world, on either side.
    touches: Vec<Touch>,
}

pub struct InputPool<'a> {
    pub entry: &'a Signature,
    /// The budget used, in calls.
    pub spent: u64,
    pub dropped: u64,
    pub sightings: Sightings,
    search: Search<'a>,
    maker: Maker<'a>,
    seeds: VecDeque<(Input, bool)>,
    parents: Vec<Parent>,
    /// [`HEAVY`], or more where even the usual input is large.
    heavy: u64,
    /// The parents before this one have had their comparisons solved.
    solved: usize,
    solutions: VecDeque<Input>,
    repairing: Repairing,
    /// From the first input that suits one, in a hunt.
    sweep: Option<Sweep>,
    trapped: Trapped,
    traps: VecDeque<Input>,
    /// That of the dearest touch so far.
    world_cost: u64,
    /// The hashes of the inputs that a person wrote.
    written: FxHashSet<u64>,
    /// The hashes of the stories that are yet to be run. Each is kept, whatever it reaches.
    stories: FxHashSet<u64>,
    seen: FxHashSet<Feature>,
    tried: FxHashSet<u64>,
}

impl<'a> InputPool<'a> {
    /// `callable` says which methods may extend a sequence; `constants` adds to a function's own.
    pub fn new(
        search: Search<'a>,
        prober: &mut dyn Prober,
        entry: &'a Signature,
        seed: u64,
        callable: impl Fn(&str) -> bool,
        constants: impl Fn(&str) -> Vec<Value>,
    ) -> Result<Self, Error> {
        let wanted = |method: &&Signature| {
            search.settings.domain(&method.name).generate && callable(&method.name)
        };
        let methods: Vec<&Signature> =
            search.api.followers(entry).into_iter().filter(wanted).collect();
        let functions = involved(search, [entry].into_iter().chain(methods.iter().copied()));

        let hints = prober.hints(search.api, &functions)?;
        let mut dictionary = Dictionary::default();
        dictionary.patterns = hints.patterns;
        dictionary.library_words = hints.library_words;
        functions
            .iter()
            .flat_map(|function| constants(function))
            .chain(hints.constants)
            .for_each(|value| dictionary.add(&value));
        dictionary.add_written(search.known, &functions, search.api);

        let mut seeds: Vec<_> = search.known.get(&entry.name).into_iter().flatten().collect();
        seeds.sort_by_cached_key(|found| {
            (
                found.origin,
                odd_types(search.api, &found.input),
                found.input.weight(),
                found.input.id(),
            )
        });
        let heavy = HEAVY + 2 * seeds.get(seeds.len() / 4).map_or(0, |found| found.input.weight());
        let seeds = seeds
            .into_iter()
            .take(MOST_SEEDS)
            .map(|found| (found.input.clone(), !found.origin.is_generated()));

        let mut maker = Maker::new(
            search.api,
            search.settings,
            dictionary,
            seed ^ Hash::of(entry.name.as_bytes()).seed(),
        );
        maker.methods = methods;
        maker.base = search.api.base_world(entry);
        let traps = [maker.first_runs(entry), maker.first_requests(entry)].concat().into();
        Ok(Self {
            entry,
            spent: 0,
            dropped: 0,
            search,
            maker,
            seeds: seeds.collect(),
            parents: Vec::new(),
            heavy,
            solved: 0,
            solutions: VecDeque::new(),
            sightings: Sightings::default(),
            repairing: Repairing::default(),
            sweep: None,
            trapped: Trapped::default(),
            traps,
            world_cost: 0,
            written: FxHashSet::default(),
            stories: FxHashSet::default(),
            seen: FxHashSet::default(),
            tried: FxHashSet::default(),
        })
    }

    /// Lets ints come from the whole range of the port's types, where the config does not bound them,
    /// a generic port get each dtype that it takes, and an extension what only Python can pass.
    pub fn widen_for(&mut self, port: &dyn Port) {
        for function in [self.entry].into_iter().chain(self.maker.methods.clone()) {
            let name = &function.name;
            self.maker.extended.extend(port.is_extension(name).then(|| name.clone()));
            let casts = Some(port.casts(name)).filter(|it| !it.is_empty());
            self.maker.casts.extend(casts.map(|it| (name.clone(), it)));
            if self.search.settings.domain(name).int == IntDomain::default() {
                let ranges = port.wide_ints(name).into_iter();
                self.maker.wide_ints.extend(ranges.map(|(param, it)| ((name.clone(), param), it)));
            }
        }
    }

    /// Lets a sequence make another instance, which must leave the first one as it is.
    pub fn allow_second_instance(&mut self) {
        if self.entry.kind == Kind::Constructor
            && self.entry.shared_state.is_none()
            && self.has_methods()
        {
            self.maker.methods.push(self.entry);
        }
    }

    pub fn is_program(&self) -> bool {
        self.entry.kind == Kind::Start
    }

    fn is_service(&self) -> bool {
        self.search.api.service_of(&self.entry.name).is_some()
    }

    /// An input with shared state takes a new process on both sides, and so does each run.
    pub fn cost_of_a_call(&self) -> u64 {
        let is_process = self.entry.shared_state.is_some() || self.is_program();
        let world_cost = if self.is_service() { self.world_cost.min(40) } else { self.world_cost };
        world_cost + if is_process { COST_OF_A_PROCESS } else { 1 }
    }

    /// How many times the budget of a function this entry is worth.
    pub fn factor(&self) -> u64 {
        match self.has_methods() && (self.is_program() || !self.entry.world.changes) {
            true => SEQUENCE_FACTOR,
            false => 1,
        }
    }

    /// The budget of this entry, given that of a function.
    pub fn budget(&self, calls: u64) -> u64 {
        let runs = (RUNS + RUNS_PER_COMMAND * self.maker.methods.len() as u64).min(MOST_RUNS);
        if self.is_program() { runs * (COST_OF_A_PROCESS + 20) } else { calls * self.factor() }
    }

    /// Whether known traps of the world are yet to be tried. No budget cuts those short.
    pub fn has_traps(&self) -> bool {
        !self.traps.is_empty() || self.maker.has_stories() || self.is_sweeping()
    }

    pub fn is_sweeping(&self) -> bool {
        self.sweep.as_ref().is_some_and(|it| !it.is_over())
    }

    pub fn has_seeds(&self) -> bool {
        !self.seeds.is_empty()
    }

    fn has_methods(&self) -> bool {
        !self.maker.methods.is_empty()
    }

    /// The next known inputs, which come before any new ones. Those that a person wrote are varied
    /// whatever they reach, since they show what real arguments look like.
    pub fn seeds(&mut self) -> Vec<Input> {
        let mut batch = Vec::new();
        while let Some((input, is_written)) = self.seeds.pop_front() {
            let input = self.search.api.with_final_reads(input);
            self.written.extend(is_written.then(|| hash_of(&input)));
            self.is_new(&input);
            batch.push(input);
            if batch.len() == 32 {
                break;
            }
        }
        batch
    }

    /// New inputs; none when there is nothing left to try. Batches grow, because early ones teach most.
    pub fn batch(&mut self) -> Vec<Input> {
        for story in self.maker.stories(&self.entry.name, self.traps.is_empty()) {
            self.add_story(story);
        }
        let mut traps = Vec::new();
        while traps.len() < TRAPS_AT_ONCE
            && let Some(input) = self.traps.pop_front()
        {
            let input = self.search.api.with_final_reads(input);
            if self.admits(&input) && self.is_new(&input) {
                traps.push(input);
            }
        }
        if !traps.is_empty() {
            return traps;
        }
        let size = (self.spent / 8 / self.cost_of_a_call()).clamp(48, 2048) as usize;
        let mut batch = Vec::with_capacity(size);
        for attempt in 0..size * 4 {
            let solution = if attempt % 2 == 0 { self.solutions.pop_front() } else { None };
            let Some(input) = solution.or_else(|| self.make()) else {
                continue;
            };
            let input = self.search.api.with_final_reads(self.tamed(input));
            if self.admits(&input)
                && (!self.is_program() || self.conforms(&input))
                && self.is_new(&input)
            {
                batch.push(input);
            }
            if batch.len() == size {
                break;
            }
        }
        // Where nearly all that can be made has been tried, the making is what takes the time.
        if batch.len() < size / 4 {
            self.spent += size as u64;
        }
        batch
    }

    /// Runs are dear, and one tells the next nothing unless the program changes its world.
    /// A request must not wait until the very end of a limit.
    fn tamed(&self, mut input: Input) -> Input {
        if self.is_service() {
            return with_safe_waits(up_to_other_cookies(input));
        }
        if self.is_program() {
            let has_memory = self.sightings.uses.values().any(|uses| uses.changes);
            let most = if has_memory { MOST_RUNS_IN_A_ROW } else { 1 };
            input.calls.drain(1..input.calls.len().saturating_sub(most).max(1));
        }
        input
    }

    pub fn admits(&self, input: &Input) -> bool {
        let admits = |input: &Input| {
            Domain::admits_input(input, |function| self.search.settings.domain(function))
        };
        self.search.api.may_generate(input)
            && (admits(input)
                || (!self.maker.wide_ints.is_empty()
                    && admits(&self.maker.without_wide_ints(input))))
    }

    /// Whether every argument is of its parameter's type.
    pub fn conforms(&self, input: &Input) -> bool {
        self.maker.conforms(input)
    }

    fn make(&mut self) -> Option<Input> {
        let fresh = self.parents.is_empty() || self.maker.rng.u8(..5) == 0;
        if let Some(input) = fresh.then(|| self.maker.fresh(self.entry)).flatten() {
            return Some(input);
        }
        let (parent, other) = (self.pick()?, self.pick()?);
        self.parents[parent].picked += 1;
        let Parent { input, touches, .. } = &self.parents[parent];
        if let Some(touch) = self.maker.rng.choice(touches).filter(|_| {
            input.calls.iter().all(|call| call.args.is_empty()) || self.maker.rng.bool()
        }) && let Some(varied) = self.maker.vary_world(input, touch)
        {
            return Some(varied);
        }
        Some(self.maker.vary(&self.parents[parent].input, &self.parents[other].input))
    }

    /// The better of two: one that has had few turns for its size, and on which the Python returns
    /// and the port agrees.
    fn pick(&mut self) -> Option<usize> {
        let drawn = [
            self.maker.rng.choice(0..self.parents.len())?,
            self.maker.rng.choice(0..self.parents.len())?,
        ];
        drawn.into_iter().min_by_key(|&at| {
            let parent = &self.parents[at];
            (parent.picked + 4)
                * (parent.weight + 400)
                * if parent.returned && !parent.differs { 1 } else { 4 }
        })
    }

    fn is_new(&mut self, input: &Input) -> bool {
        if self.tried.len() >= MOST_REMEMBERED {
            self.tried.clear();
        }
        self.tried.insert(hash_of(input))
    }

    /// Learns from one run, and keeps the input as a parent if it showed something new.
    pub fn observe(&mut self, input: &Input, probe: &Probe, reply: Option<&PortResult>) -> Novelty {
        let weight = input.weight();
        let processes = match input.calls.len() as u64 {
            calls if self.is_service() => 1 + calls / 4,
            calls if self.is_program() => calls - 1,
            _ => 1,
        };
        self.spent += self.cost_of_a_call() * processes
            + u64::from(probe.steps / STEPS_PER_CALL)
            + weight / WEIGHT_PER_CALL;
        let Some(outcomes) = &probe.outcomes else {
            self.dropped += 1;
            self.maker.boldness = (8.0 / self.dropped as f32).min(1.0);
            return Novelty::None;
        };
        let telling = if self.is_program() { outcomes.last() } else { outcomes.first() };
        let returned = telling.is_some_and(|outcome| outcome.end.is_success());
        let is_accepted = telling.is_some_and(crate::repair::is_acceptance);
        let is_written = !self.written.is_empty() && self.written.remove(&hash_of(input));
        self.sightings.add(input, outcomes, is_written.then_some(&self.maker.base));
        outcomes.iter().for_each(|outcome| self.maker.note_written(outcome));
        let answers = reply.map_or(&[][..], |reply| &reply.answers);
        let touches = self.touches(outcomes, answers);
        if self.is_program() {
            self.set_traps_of_runs(input, outcomes, answers);
        } else {
            touches.iter().for_each(|touch| self.set_traps("", input, touch, returned));
        }
        if !self.is_program() {
            self.follow(input, returned, is_accepted, reply.is_some());
        }
        let is_adopted = is_written && self.parents.len() < 64;
        if is_adopted {
            self.adopt(input, true, is_accepted, touches.clone());
        }
        let is_story = !self.stories.is_empty() && self.stories.remove(&hash_of(input));
        let least = if is_story { Novelty::Code } else { Novelty::None };
        let heavy = |parent: &&Parent| parent.weight > self.heavy;
        if weight > self.heavy && self.parents.iter().filter(heavy).nth(MOST_HEAVY).is_some() {
            return least;
        }
        let mut novelty = Novelty::None;
        each_shape(input, outcomes, |shape| {
            if self.seen.insert(Feature::Shape(shape)) {
                novelty = Novelty::Shape;
            }
        });
        let of_port =
            reply.into_iter().flat_map(|reply| &reply.features).copied().map(Feature::Port);
        let calls = input.calls.iter().zip(outcomes).filter(|(_, outcome)| {
            outcome.end.is_comparable()
                && (self.entry.kind == Kind::Start || !input.world.is_empty())
        });
        let parts = calls.flat_map(|(call, outcome)| {
            let kinds = kinds_of_words(self.search.api, call, &outcome.end);
            let in_world = input.world.parts().filter(|_| !outcome.end.is_generic());
            in_world.chain(kinds).map(|part| Feature::Part(call.function.clone(), part))
        });
        for feature in
            probe.features.iter().copied().map(Feature::Legacy).chain(of_port).chain(parts)
        {
            if self.seen.insert(feature) {
                novelty = Novelty::Code;
            }
        }
        let is_dear =
            || self.maker.is_a_tour(input) || (self.is_service() && has_a_long_burst(input));
        if novelty != Novelty::None && !is_adopted && !is_dear() {
            self.adopt(input, returned, is_accepted, touches);
        }
        novelty.max(least)
    }

    fn adopt(&mut self, input: &Input, returned: bool, is_accepted: bool, touches: Vec<Touch>) {
        let input = self.maker.conformed(self.search.api.without_final_reads(input.clone()));
        self.parents.push(Parent {
            weight: input.weight(),
            input,
            returned,
            is_accepted,
            differs: false,
            picked: 0,
            touches,
        });
    }

    /// Turns the search away from an input that was just observed: its variants would mostly show
    /// the same mistake again.
    pub fn shun(&mut self, input: &Input) {
        let is_it = |parent: &&mut Parent| input.calls.starts_with(&parent.input.calls);
        self.parents.last_mut().filter(is_it).into_iter().for_each(|parent| parent.differs = true);
    }
}

fn hash_of(input: &Input) -> u64 {
    FxBuildHasher.hash_one(input)
}

/// The functions, and the constructors of the classes that they take.
fn involved<'a>(search: Search<'a>, functions: impl Iterator<Item = &'a Signature>) -> Vec<String> {
    let mut pending: VecDeque<&Signature> = functions.collect();
    let (mut names, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some(function) = pending.pop_front() {
        if seen.insert(&function.name) {
            names.push(function.name.clone());
            let classes = function.params.iter().flat_map(|param| classes_in(&param.ty));
            pending.extend(classes.filter_map(|class| search.api.constructor(class)));
        }
    }
    names
}

fn classes_in(ty: &Type) -> Vec<&str> {
    match ty {
        Type::Class(name) => vec![name],
        _ => ty.parts().into_iter().flat_map(classes_in).collect(),
    }
}
