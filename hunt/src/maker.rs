//! Makes inputs: new ones from the signatures, and variants of known ones.

mod bursts;
mod callers;
mod dtypes;
mod endings;
mod fields;
mod lifetimes;
mod links;
mod numbers;
mod patterns;
mod request_traps;
mod requests;
mod run_traps;
mod runs;
mod scalars;
mod schemas;
mod sequences;
mod start_values;
mod stories;
mod text;
mod together;
mod tours;
mod values;
mod visits;
mod wide;
mod worlds;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use num_bigint::BigInt;
use pyrity_corpora::{
    Api, Call, Casts, Domain, Fields, Input, Kind, Param, Signature, Value, World,
};

pub use self::bursts::{USUAL_LIMIT, has_a_long_burst};
pub use self::endings::up_to_other_cookies;
pub use self::lifetimes::{keeps_clear_of_ends, with_other_waits, with_safe_waits};
use self::links::Experience;
use self::runs::Vocabulary;
pub use self::runs::argument_for;
pub use self::schemas::odd_types;
pub use self::worlds::{replies_to, varied_name};
use crate::Settings;
use crate::dictionary::Dictionary;
use crate::leaves::leaves;

pub struct Maker<'a> {
    pub rng: Rng,
    pub dictionary: Dictionary,
    /// The world beneath that of each input.
    pub base: World,
    /// The methods that sequences are extended with.
    pub methods: Vec<&'a Signature>,
    /// The chance that a number may be huge. It falls when huge numbers make the Python run long.
    pub boldness: f32,
    /// By function and parameter, the least and the greatest int of a port's type that is wider than `i64`.
    pub wide_ints: BTreeMap<(String, String), (BigInt, BigInt)>,
    /// Those of each function that is generic in the port.
    pub casts: BTreeMap<String, Casts>,
    /// The functions that an extension module stands in for.
    pub extended: BTreeSet<String>,
    /// By name, what a call has written to a file. That shows what such a file looks like.
    pub written: BTreeMap<String, Value>,
    vocabulary: Vocabulary,
    experience: Experience,
    api: &'a Api,
    settings: &'a Settings,
    /// Of the function whose arguments are being made.
    domain: Domain,
    /// The other values of the input, so that arguments repeat each other and fit each other's lengths.
    siblings: Vec<Value>,
    /// Whether this input draws on very few values, which makes ties and repeats likely.
    narrow: bool,
    depth: usize,
}

impl<'a> Maker<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, dictionary: Dictionary, seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            dictionary,
            base: World::default(),
            methods: Vec::new(),
            boldness: 1.0,
            wide_ints: BTreeMap::new(),
            casts: BTreeMap::new(),
            extended: BTreeSet::new(),
            written: BTreeMap::new(),
            vocabulary: Vocabulary::default(),
            experience: Experience::default(),
            api,
            settings,
            domain: settings.default,
            siblings: Vec::new(),
            narrow: false,
            depth: 0,
        }
    }

    /// A new input, unless some parameter has a type of which no value can be made.
    pub fn fresh(&mut self, entry: &Signature) -> Option<Input> {
        self.siblings.clear();
        self.narrow = self.one_in(4);
        let mut input = Input::from(self.call(entry)?);
        if self.api.service_of(&entry.name).is_some() {
            return self.vary_requests(&input);
        }
        if !self.methods.is_empty() {
            let later = if entry.kind == Kind::Start { 1..4 } else { 0..7 };
            for _ in 0..self.rng.usize(later) {
                let call = self.later_call(&input.calls);
                input.calls.extend(call);
            }
        }
        self.perhaps_follow_up(&mut input);
        self.perhaps_widen(&mut input);
        self.perhaps_call_as_python(&mut input);
        self.perhaps_instantiate(&mut input);
        Some(input)
    }

    /// The parent with a few changes; `other` lends it arguments and calls.
    pub fn vary(&mut self, parent: &Input, other: &Input) -> Input {
        let mut input = parent.clone();
        self.narrow = self.one_in(6);
        self.siblings = leaves(parent).into_iter().take(24).map(|(_, leaf)| leaf.clone()).collect();
        if self.api.service_of(parent.entry()).is_some() {
            self.siblings
                .retain(|leaf| !matches!(leaf, Value::Str(text) if text.contains(['/', '$'])));
            return self.vary_requests(parent).unwrap_or(input);
        }
        if self.api.program_of(parent.entry()).is_some() {
            let lines =
                Vec::from_iter(parent.calls.iter().filter_map(|call| self.api.line_of(call)));
            let values = lines.iter().flat_map(|line| line.given()).flat_map(|given| &given.values);
            self.siblings = values.chain(parent.world.files.keys()).map(Value::str).collect();
        }
        if self.api.program_of(parent.entry()).is_none()
            && let Some(varied) = self.vary_together(parent).filter(|it| self.conforms(it))
        {
            return varied;
        }
        let changes = [1, 1, 1, 1, 2, 2, 3, 5][self.rng.usize(..8)];
        for _ in 0..changes {
            if !self.methods.is_empty() && self.one_in(2) {
                self.vary_sequence(&mut input.calls, &other.calls);
            } else {
                let is_started =
                    self.api.program_of(input.entry()).is_some() && input.calls.len() > 1;
                let at = self.rng.usize(usize::from(is_started)..input.calls.len());
                let lender =
                    other.calls.iter().find(|call| call.function == input.calls[at].function);
                self.vary_call(&mut input.calls[at], lender);
            }
        }
        self.perhaps_follow_up(&mut input);
        self.perhaps_widen(&mut input);
        self.perhaps_call_as_python(&mut input);
        self.perhaps_instantiate(&mut input);
        input
    }

    /// The input with new arguments in place of those that break their type or domain, as a test of
    /// error handling does. Their variants would all be calls that no port is meant to take.
    pub fn conformed(&mut self, mut input: Input) -> Input {
        if self.api.service_of(input.entry()).is_some() {
            let canonical =
                input.calls.iter().take_while(|call| self.api.is_canonical(call)).count();
            return input.up_to(canonical.saturating_sub(1));
        }
        if self.api.program_of(input.entry()).is_some() {
            input.calls.retain(|call| {
                self.api
                    .line_of(call)
                    .is_none_or(|line| line.is_canonical() && !line.asks_for_help())
            });
            return input;
        }
        for call in &mut input.calls {
            let Some(signature) = self.api.functions.get(&call.function) else {
                continue;
            };
            self.domain = *self.settings.domain(&signature.name);
            for (name, value) in &mut call.args.0 {
                let Some(param) = signature.params.iter().find(|param| param.name == *name) else {
                    continue;
                };
                let ty = param.argument_type();
                if !(self.api.has_type(value, &ty) && self.domain.admits(value))
                    && let Some(fitting) = self.value(&ty)
                {
                    *value = fitting;
                }
            }
        }
        input
    }

    pub fn conforms(&self, input: &Input) -> bool {
        input.calls.iter().all(|call| {
            self.api
                .functions
                .get(&call.function)
                .is_some_and(|function| self.api.arguments_fit(&call.args, function))
                && self.api.is_canonical(call)
        })
    }

    pub fn call(&mut self, signature: &Signature) -> Option<Call> {
        self.domain = *self.settings.domain(&signature.name);
        if signature.kind == Kind::Run {
            return self.run(signature);
        }
        Some(Call::new(&signature.name, self.arguments(signature)?))
    }

    fn arguments(&mut self, signature: &Signature) -> Option<Fields> {
        let with_options = self.one_in(3);
        let mut args = Vec::new();
        for param in &signature.params {
            let wanted = param.default.is_none() || (with_options && self.one_in(2));
            match wanted.then(|| self.argument(param)).flatten() {
                Some(value) => args.push((param.name.clone(), value)),
                None if param.is_optional() => {}
                None => return None,
            }
        }
        Some(self.callable(signature, Fields(args)))
    }

    fn argument(&mut self, param: &Param) -> Option<Value> {
        use pyrity_corpora::ParamKind::Keywords;
        // Nothing says what an optional parameter without a type, or made-up keywords, would mean.
        let unknown = (param.is_optional() && param.ty.is_any())
            || (param.kind == Keywords && !self.one_in(4));
        if unknown { None } else { self.value(&param.argument_type()) }
    }

    /// Puts the arguments in order, and gives the omitted ones that must precede `*args` or a
    /// positional-only argument their defaults.
    fn callable(&self, signature: &Signature, mut args: Fields) -> Fields {
        use pyrity_corpora::ParamKind::{Keywords, PositionalOnly, Rest};
        let is_empty_rest = |param: &Param, value: &Value| {
            matches!(param.kind, Rest | Keywords) && value.children().is_empty()
        };
        let by_position = |param: &Param| {
            matches!(param.kind, PositionalOnly | Rest)
                && args.get(&param.name).is_some_and(|value| !is_empty_rest(param, value))
        };
        let last = signature.params.iter().rposition(by_position).unwrap_or(0);
        let mut take = |name: &str| {
            args.0.iter().position(|(key, _)| key == name).map(|at| args.0.swap_remove(at).1)
        };
        let bound = signature.params.iter().enumerate().filter_map(|(at, param)| {
            let value =
                take(&param.name).or_else(|| param.default.clone().filter(|_| at < last))?;
            (!is_empty_rest(param, &value)).then(|| (param.name.clone(), value))
        });
        bound.collect()
    }

    fn vary_call(&mut self, call: &mut Call, lender: Option<&Call>) {
        let Some(signature) = self.api.functions.get(&call.function) else {
            return;
        };
        self.domain = *self.settings.domain(&signature.name);
        if signature.kind == Kind::Run {
            self.vary_run(call);
        } else if let Some(lender) = lender.filter(|_| self.one_in(10))
            && let Some((name, lent)) = self.rng.choice(&lender.args.0)
            && let Some((_, value)) = call.args.0.iter_mut().find(|(key, _)| key == name)
        {
            value.clone_from(lent);
        } else {
            self.vary_arguments(signature, &mut call.args);
        }
    }

    fn vary_arguments(&mut self, signature: &Signature, args: &mut Fields) {
        let change_presence = args.is_empty() || self.one_in(6);
        let optional: Vec<&Param> = signature
            .params
            .iter()
            .filter(|param| change_presence && param.is_optional())
            .collect();
        if let Some(param) = self.rng.choice(optional) {
            match args.0.iter().position(|(name, _)| *name == param.name) {
                Some(at) => drop(args.0.remove(at)),
                None => {
                    args.0.extend(self.argument(param).map(|value| (param.name.clone(), value)))
                }
            }
        } else if let Some((name, value)) = self.rng.choice(&mut args.0)
            && let Some(param) = signature.params.iter().find(|param| param.name == *name)
        {
            self.vary_value(value, &param.argument_type());
        }
        *args = self.callable(signature, std::mem::take(args));
    }

    fn one_in(&mut self, cases: u32) -> bool {
        self.rng.u32(..cases) == 0
    }

    /// One of the input's other values, as `view` sees it.
    fn sibling<T>(&mut self, view: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let start = self.rng.usize(..=self.siblings.len());
        let (before, after) = self.siblings.split_at(start);
        after.iter().chain(before).find_map(view)
    }

    /// Mostly short; now and then past the sizes at which sorts, buffers and counters change.
    fn length(&mut self) -> usize {
        match self.rng.u8(..100) {
            _ if self.depth > 3 => self.rng.usize(..2),
            0..85 => self.rng.usize(..5),
            _ if self.depth > 1 => self.rng.usize(..7),
            85..97 => self.rng.usize(5..12),
            _ => self.rng.usize(20..40),
        }
    }
}

/// One of `items`, which is never empty.
fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}
