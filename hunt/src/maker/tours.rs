//! The stories of what a server reads as it starts: its variables and its files.
//!
//! Any route may rest on them, and a start in another world is dear. So each other value gets one *tour*,
//! a sequence in which as many routes succeed as can.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::service::{Request, Route, Service};
use pyrity_corpora::{Answer, Domain, End, Input, Outcome, Touch, Value, World};

use super::Maker;
use super::endings::has_other_cookies;
use super::lifetimes::is_safe;
use super::requests::LONGEST;
use super::worlds::INSTANTS;
use crate::pool::HEAVY;

const LONGEST_TOUR: usize = 64;
const MOST_SETTINGS: usize = 48;
/// One in so many other inputs starts in the world of a tour.
const ODDS: u32 = 64;

/// What a tour is to pass: a route, whether it refuses for too many requests, and whether it lists several
/// items. A setting may show in only one of those.
type Stop = (String, bool, bool);

#[derive(Default)]
pub struct Tours {
    /// What either side reads as it starts, each with the stops that it has been varied for.
    settings: Vec<(Touch, BTreeSet<Stop>)>,
    /// For each stop, the input that passes it and the most others.
    best: BTreeMap<Stop, Tour>,
    /// How many stops were known when their inputs were last joined.
    joined: usize,
    /// Made-up variables and files with which the Python starts, and then fails.
    broken: BTreeSet<World>,
    /// Those with which it gets to the end of a tour.
    sound: BTreeSet<World>,
    /// Those in which a refusal cuts a tour short, each with whether its routes have been asked anew.
    cut: BTreeMap<World, bool>,
    /// The sound ones in which the routes that no tour passes have been asked.
    searched: BTreeSet<World>,
}

#[derive(Clone)]
struct Tour {
    input: Input,
    stops: BTreeSet<Stop>,
}

impl Tours {
    pub fn are_due(&self) -> bool {
        self.settings.iter().any(|(_, done)| done.len() < self.best.len())
            || self.cut.values().any(|is_done| !is_done)
            || self.searched.len() < self.sound.len()
    }

    /// Those that the Python reads, each with its usual value.
    pub(super) fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().filter_map(|(touch, _)| match touch {
            Touch::Setting { name, usual } => Some((name.as_str(), usual.as_deref()?)),
            _ => None,
        })
    }

    /// Few inputs that pass all stops but these.
    fn covering(&self, mut passed: BTreeSet<Stop>) -> Vec<Input> {
        let mut tours = Vec::from_iter(&self.best);
        tours.sort_by_key(|(_, tour)| std::cmp::Reverse(tour.stops.len()));
        let needed = |(stop, tour): (&Stop, &Tour)| {
            (!passed.contains(stop)).then(|| {
                passed.extend(tour.stops.iter().cloned());
                tour.input.clone()
            })
        };
        tours.into_iter().filter_map(needed).collect()
    }
}

impl Maker<'_> {
    /// Whether it is long and needs a start of its own, which makes it too dear to vary.
    pub fn is_a_tour(&self, input: &Input) -> bool {
        let is_set = |(touch, _): &(Touch, _)| match touch {
            Touch::Setting { name, .. } => input.world.env.contains_key(name),
            _ => !input.world.files.is_empty(),
        };
        input.calls.len() > LONGEST + 2 && self.experience.tours.settings.iter().any(is_set)
    }

    /// The world for a variant of an input. A port may refuse a broken one as it starts, so other
    /// requests would show nothing there.
    pub(super) fn world_after(&mut self, parent: &World) -> World {
        let is_other = parent.is_empty() && self.one_in(ODDS);
        let tours = &self.experience.tours;
        let world = if is_other { self.rng.choice(&tours.sound) } else { Some(parent) };
        world.filter(|it| !tours.broken.contains(it)).cloned().unwrap_or_default()
    }

    /// Learns what a server reads as it starts, and whether this input would make a better tour.
    pub fn note_tour(&mut self, input: &Input, outcomes: &[Outcome], answers: &[Answer]) {
        let Some((name, service)) = self.api.service_of(input.entry()) else { return };
        let of_python = outcomes.iter().take(1).flat_map(|it| &it.effects.touches);
        for touch in of_python.chain(answers.iter().take(1).flat_map(|it| &it.effects.touches)) {
            let is_known = |(known, _): &(Touch, _)| match (known, touch) {
                (Touch::Setting { name, .. }, Touch::Setting { name: new, .. }) => name == new,
                _ => known == touch,
            };
            let settings = &self.experience.tours.settings;
            if settings.len() < MOST_SETTINGS
                && !settings.iter().any(is_known)
                && self.is_setting(touch)
            {
                self.experience.tours.settings.push((touch.clone(), BTreeSet::new()));
            }
        }
        let tours = &mut self.experience.tours;
        let has_own_start = !(input.world.env.is_empty() && input.world.files.is_empty());
        if has_own_start && outcomes.iter().any(|it| it.end.is_a_servers_failure()) {
            tours.broken.insert(input.world.clone());
        } else if has_own_start
            && tours.sound.len() < MOST_SETTINGS
            && outcomes.last().is_some_and(|it| matches!(it.end, End::Exited(_)))
        {
            tours.sound.insert(input.world.clone());
        }
        let is_cut = outcomes.len() > 2 && outcomes.last().is_some_and(|it| it.end == End::Outside);
        if has_own_start && is_cut && !tours.settings.is_empty() && tours.cut.len() < MOST_SETTINGS
        {
            tours.cut.entry(input.world.clone()).or_default();
        }
        let (mut stops, mut end) = (BTreeSet::new(), 0);
        for (at, (call, outcome)) in input.calls.iter().zip(outcomes).enumerate().take(LONGEST_TOUR)
        {
            if has_other_cookies(call)
                || Request::of(&call.args).is_some_and(|it| !is_safe(it.after))
            {
                break;
            }
            if stop_of(&call.function, outcome).is_some_and(|stop| stops.insert(stop)) {
                end = at;
            }
        }
        // A tour in a world of its own cannot be joined with others, and may hide the value that is tried.
        let rank = |world: &World, stops: usize, calls: usize| (world.is_empty(), stops, !calls);
        let own = rank(&input.world, stops.len(), end + 1);
        let is_better = |stop: &&Stop| {
            let known = tours.best.get(*stop);
            known.is_none_or(|it| rank(&it.input.world, it.stops.len(), it.input.calls.len()) < own)
        };
        let improved = Vec::from_iter(stops.iter().filter(is_better).cloned());
        if improved.is_empty() {
            return;
        }
        let requests = self.linked(service, input.up_to(end).requests(), &outcomes[1..]);
        let input = service.input(name, &requests).in_world(input.world.clone());
        if self.api.may_generate(&input)
            && self.conforms(&input)
            && Domain::admits_input(&input, |function| self.settings.domain(function))
        {
            let tour = Tour { input, stops };
            self.experience.tours.best.extend(improved.into_iter().map(|it| (it, tour.clone())));
        }
    }

    /// First the known inputs are joined, which shows how far they get together. The next call gives the
    /// best ones with each other value, and each ends with a shutdown.
    pub(super) fn tours(&mut self, name: &str, service: &Service) -> Vec<Input> {
        let tours = &mut self.experience.tours;
        if !tours.are_due() {
            return Vec::new();
        }
        if std::mem::replace(&mut tours.joined, tours.best.len()) < tours.best.len() {
            return self.joined(service).iter().map(|it| service.input(name, it)).collect();
        }
        let (all, mut inputs) = (BTreeSet::from_iter(tours.best.keys().cloned()), Vec::new());
        for at in 0..tours.settings.len() {
            let tours = &mut self.experience.tours;
            let done = std::mem::replace(&mut tours.settings[at].1, all.clone());
            let touch = tours.settings[at].0.clone();
            for mut tour in tours.covering(done) {
                tour.calls.push(service.call(name, &Request::shutdown()));
                inputs.extend(self.with_other_settings(&tour, &touch));
            }
        }
        inputs.extend(self.after_cuts(name, service));
        inputs.extend(self.behind_settings(name, service));
        inputs
    }

    /// A route that has never succeeded may be one that only another value registers.
    fn behind_settings(&mut self, name: &str, service: &Service) -> Vec<Input> {
        let tours = &mut self.experience.tours;
        let is_light =
            |it: &&World| it.values().into_iter().map(Value::weight).sum::<u64>() < HEAVY;
        let new = tours.sound.difference(&tours.searched).filter(is_light);
        // No tour takes such a route to another instant.
        let later = |it: &World| World { clock: INSTANTS[0].parse().ok(), ..it.clone() };
        let worlds = Vec::from_iter(new.flat_map(|it| [it.clone(), later(it)]));
        tours.searched.clone_from(&tours.sound);
        let passed = BTreeSet::from_iter(tours.best.keys().map(|stop| &stop.0));
        let closed = self.methods.iter().filter(|row| !passed.contains(&row.name));
        let routes = Vec::from_iter(closed.filter_map(|row| self.api.route(&row.name)));
        self.each_route_in(name, service, routes, worlds)
    }

    /// Where the Python refuses to make what later requests refer to, each route is asked without it.
    fn after_cuts(&mut self, name: &str, service: &Service) -> Vec<Input> {
        let cut = self.experience.tours.cut.iter_mut();
        let due = cut.filter_map(|(world, is_done)| {
            (!std::mem::replace(is_done, true)).then(|| world.clone())
        });
        let (worlds, routes) = (Vec::from_iter(due), self.routes());
        self.each_route_in(name, service, routes, worlds)
    }

    fn each_route_in(
        &mut self,
        name: &str,
        service: &Service,
        routes: Vec<&Route>,
        worlds: Vec<World>,
    ) -> Vec<Input> {
        let alone = routes.into_iter().map(|route| self.usual_request(service, &[], route, 0));
        let mut requests = Vec::from_iter(alone);
        requests.retain(|it| service.may_generate(std::slice::from_ref(it)));
        let worlds = worlds.into_iter().filter(|_| !requests.is_empty());
        worlds.map(|world| service.input(name, &requests).in_world(world)).collect()
    }

    fn joined(&self, service: &Service) -> Vec<Vec<Request>> {
        let parts = self.experience.tours.covering(BTreeSet::new());
        let mut joined = Vec::<Vec<Request>>::new();
        for (number, part) in parts.iter().filter(|it| it.world.is_empty()).enumerate() {
            let mut part = self.experience.free.distinct(service, &part.requests(), number + 2);
            match joined.last_mut().filter(|it| it.len() + part.len() < LONGEST_TOUR) {
                Some(tour) => {
                    part.iter_mut().for_each(|it| it.renumber(|reply| reply + tour.len()));
                    tour.append(&mut part);
                }
                None => joined.push(part),
            }
        }
        joined
    }
}

fn stop_of(function: &str, outcome: &Outcome) -> Option<Stop> {
    let is_several = &mut |it: &Value| matches!(it, Value::List(items) if items.len() > 1);
    let lists = outcome.effects.world.get("body").is_some_and(|body| body.any(is_several));
    let is_refused = outcome.end.is_one_too_many();
    (is_refused || matches!(outcome.end, End::Replied(..400)))
        .then(|| (function.into(), is_refused, lists))
}
