//! Runs inputs of one entry to the end, going on in a new process after each crash or hang.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pyrity_corpora::program::Run;
use pyrity_corpora::{
    Access, Api, End, Fields, Hash, Input, Order, Origin, Outcome, Signature, Stderr, Value,
    limit_after_hangs,
};
use pyrity_world::Base;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::channel::{Address, Ending, Lane, ProgramAddress, Suspicion};
use crate::{Error, Session, Settings};

const BATCH_INPUTS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;
const MAX_INPUT_BYTES: usize = 16 << 20;

/// The last resort against a generated input whose work no counted step shows.
const GENERATED_LIMIT: Duration = Duration::from_millis(250);
/// A run of a program may take this many times the steps, and the time, of a generated call.
const PROGRAM_FACTOR: u32 = 10;
/// Besides witnesses and the config's own, one in so many inputs of a program gets a real start.
const REAL_STARTS: u64 = 32;
/// After this many confirmed hangs of one entry, the rest are taken at their word.
const CONFIRMED_HANGS: u32 = 2;

/// What the worker does besides calling.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mode {
    Capture,
    Time,
    Port,
    /// [`Mode::Port`], with iterators followed to their end.
    LongPort,
    /// [`Mode::Port`], with the edges that a library reaches.
    PortEdges,
    /// And with what it compares.
    PortOperands,
    /// Or with the known edges too.
    PortPath,
    Screen,
    /// The code as it is, within the limits of time and memory for a generated input.
    Skim,
    Probe,
    Operands,
    Path,
    Coverage,
}

impl Mode {
    fn is_instrumented(self) -> bool {
        !self.is_port() && !matches!(self, Self::Capture | Self::Time | Self::Skim)
    }

    fn is_probing(self) -> bool {
        matches!(self, Self::Probe | Self::Operands | Self::Path)
    }

    fn is_port(self) -> bool {
        matches!(
            self,
            Self::Port | Self::LongPort | Self::PortEdges | Self::PortOperands | Self::PortPath
        )
    }
}

/// Inputs as the worker reads them.
pub(crate) struct Batch<'a> {
    module: &'a str,
    pub program: Option<ProgramAddress<'a>>,
    task: serde_json::Value,
    lines: Vec<String>,
    /// For a program, the hash of all that each input's record rests on.
    pub keys: Vec<Hash>,
}

/// One call as the worker reads it: its function's index in the task, its arguments and its flags.
#[derive(Serialize)]
#[serde(untagged)]
enum Line<'a> {
    Call(usize, &'a Fields, u8),
    /// Also the call and the parameter whose object it is made on.
    FollowUp(usize, &'a Fields, u8, usize, Option<&'a str>),
    /// The words of a run take the place of arguments, and the file of its stdin follows.
    Run(usize, Vec<String>, u8, Option<String>),
}

/// What came back for one input.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Record {
    /// One field for each call that ended, and then what the mode adds, each followed by a tab.
    pub text: String,
    /// Why the next call did not end.
    pub stop: Option<Stop>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stop {
    Timeout,
    Died(String),
    /// The call was not made.
    Refused(String),
}

#[derive(Default)]
pub(crate) struct Pass {
    pub records: Vec<Record>,
    pub accessed: BTreeSet<Access>,
    pub suspect: Suspicion,
}

impl Record {
    fn stopped(text: &str, stop: Stop) -> Self {
        Self { text: text.into(), stop: Some(stop) }
    }

    pub fn calls(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\t').filter(|field| field.starts_with('{'))
    }

    /// What the mode adds.
    pub fn extra<T: DeserializeOwned + Default>(&self) -> T {
        let last = self.text.split_terminator('\t').next_back();
        last.and_then(|it| serde_json::from_str(it.strip_prefix('#')?).ok()).unwrap_or_default()
    }

    /// Whether it ran past the budget of a generated input.
    pub fn is_dropped(&self) -> bool {
        self.stop == Some(Stop::Timeout) || self.text.ends_with("!\t")
    }

    /// At most one for each of the input's calls, and never none.
    pub fn outcomes(&self, api: &Api, input: &Input) -> Vec<Outcome> {
        let mut outcomes = self.listed_outcomes(api, input);
        apply_order(api, input, &mut outcomes, Order::Open);
        outcomes
    }

    /// [`Record::outcomes`], with each list still in the order in which it came.
    pub fn listed_outcomes(&self, api: &Api, input: &Input) -> Vec<Outcome> {
        let garbled = || Outcome::from(End::Failed("gives an outcome that cannot be read".into()));
        // Most outcomes are an end alone, which is much quicker to read.
        let bare = |field: &str| {
            serde_json::from_str::<End>(field.strip_prefix(r#"{"end":"#)?.strip_suffix('}')?).ok()
        };
        let read = |field| match bare(field) {
            Some(end) => end.into(),
            None => serde_json::from_str(field).unwrap_or_else(|_| garbled()),
        };
        let mut outcomes = Vec::with_capacity(input.calls.len());
        outcomes.extend(self.calls().map(read));
        outcomes.extend(self.stop.as_ref().map(|stop| {
            Outcome::from(End::Failed(match stop {
                Stop::Timeout => "does not return within the time limit".into(),
                Stop::Died(how) => format!("ends its process: {how}"),
                Stop::Refused(why) => why.clone(),
            }))
        }));
        outcomes.truncate(input.calls.len());
        if outcomes.is_empty() {
            outcomes.push(garbled());
        }
        apply_order(api, input, &mut outcomes, Order::Chosen);
        for (call, Outcome { end, effects, .. }) in input
            .calls
            .iter()
            .zip(&mut outcomes)
            .filter(|(_, outcome)| !outcome.effects.world.is_empty())
        {
            let result = if let End::Returned(value) = end { Some(&*value) } else { None };
            api.functions
                .get(&call.function)
                .inspect(|signature| effects.tidy(&signature.world, result));
        }
        outcomes
    }
}

/// Applies the rules of one kind that each function has for the order of its result.
pub(crate) fn apply_order(api: &Api, input: &Input, outcomes: &mut [Outcome], order: Order) {
    for (call, outcome) in input.calls.iter().zip(outcomes) {
        if let End::Returned(
            result @ (Value::List(_)
            | Value::Tuple(_)
            | Value::Iter(_)
            | Value::Dict(_)
            | Value::OrderedDict(_)),
        ) = &mut outcome.end
            && let Some(signature) = api.functions.get(&call.function)
        {
            signature
                .order
                .iter()
                .filter(|rule| rule.order == order)
                .for_each(|rule| rule.apply(result));
        }
    }
}

impl<'a> Batch<'a> {
    pub fn new(
        api: &'a Api,
        settings: &Settings,
        inputs: impl IntoIterator<Item = &'a Input>,
    ) -> Result<Self, Error> {
        Self::with_origins(api, settings, inputs.into_iter().map(|input| (input, None)))
    }

    /// With each input, its origin if it is to be captured. If a person gave it, its iterators are
    /// followed much further.
    pub fn with_origins(
        api: &'a Api,
        settings: &Settings,
        inputs: impl IntoIterator<Item = (&'a Input, Option<Origin>)>,
    ) -> Result<Self, Error> {
        let mut functions: Vec<&Signature> = Vec::new();
        let mut constructors = BTreeMap::new();
        let (mut lines, mut base, mut keys, mut program) = (Vec::new(), None, Vec::new(), None);
        for (input, origin) in inputs {
            program = program.or_else(|| {
                lines.is_empty().then(|| ProgramAddress::of(api, input.entry())).flatten()
            });
            let starts_anew = program.is_some()
                && origin.is_some_and(|origin| {
                    matches!(origin, Origin::Witness | Origin::Config)
                        || input.id().0 % REAL_STARTS == 0
                });
            let is_given = origin.is_some_and(|origin| !origin.is_generated())
                || (input.world.is_empty() && input.values().next().is_none());
            let mut calls = Vec::with_capacity(input.calls.len());
            for call in &input.calls {
                let known = functions.iter().position(|known| known.name == call.function);
                if known.is_none() {
                    let unknown = || Error::UnknownFunction(call.function.clone());
                    functions.push(api.functions.get(&call.function).ok_or_else(unknown)?);
                }
                let can_change = call.args.values().any(can_change);
                let (index, flags) = (
                    known.unwrap_or(functions.len() - 1),
                    u8::from(can_change) | u8::from(is_given) << 1,
                );
                calls.push(match &call.on {
                    _ if let Some(Run { words, stdin }) = program.and_then(|_| Run::of(call)) => {
                        let asks_for_help =
                            api.line_of(call).is_some_and(|line| line.asks_for_help());
                        Line::Run(
                            index,
                            words,
                            flags | u8::from(starts_anew) << 2 | u8::from(asks_for_help) << 3,
                            stdin,
                        )
                    }
                    None => Line::Call(index, &call.args, flags),
                    Some(on) => {
                        Line::FollowUp(index, &call.args, flags, on.call, on.param.as_deref())
                    }
                });
            }
            for value in input.values().filter(|value| can_change(value)) {
                value.any(&mut |value| {
                    if let Value::New(new) = value {
                        constructors.extend(api.constructor(&new.class).map(|it| (&it.name, it)));
                    }
                    false
                });
            }
            let base = base.get_or_insert_with(|| {
                Base::new(&functions.first().map(|entry| api.base_world(entry)).unwrap_or_default())
            });
            keys.extend(program.map(|_| Hash::of_json(&(input, is_given, starts_anew, &*base))));
            let line = serde_json::to_string(&calls).expect("a value's keys are strings");
            lines.push(if input.world.is_empty() {
                line
            } else {
                format!("{line}\t{}", json!(base.under(&input.world)))
            });
        }
        let expressions: Vec<_> =
            functions.iter().map(|function| settings.functions.get(&function.name)).collect();
        let stderr = functions.iter().any(|function| function.world.stderr != Stderr::Ignore);
        // The worker has no use for a function's world, which may be large.
        let bare = functions
            .iter()
            .map(|&function| Signature { world: Default::default(), ..function.clone() });
        let mut task = json!({ "op": "run",
            "world": base,
            "stderr": stderr,
            "functions": bare.collect::<Vec<_>>(),
            "expressions": expressions,
            "constructors": constructors,
            "domains": BTreeMap::from_iter(constructors.keys().filter_map(|name| {
                Some((name, settings.functions.get(*name)?.requires.as_ref()?))
            })),
            "steps": settings.steps,
        });
        if let Some((name, known)) = functions.first().and_then(|entry| api.program_of(&entry.name))
        {
            let file = known.launch.to_string();
            task["usage_names"] =
                json!([name, &known.root().name, file.rsplit(['/', ' ']).next().unwrap_or(name)]);
            task["steps"] = json!(settings.steps * PROGRAM_FACTOR);
            if let Some(service) = &known.service {
                task["service"] = json!({ "headers": service.headers, "strict": service.strict });
                task["background"] = json!(pyrity_world::BACKGROUND.as_secs());
                task["grace"] = json!(pyrity_world::GRACE.as_secs());
            }
        }
        Ok(Self {
            module: functions.first().map_or("", |entry| &entry.module),
            program,
            task,
            lines,
            keys,
        })
    }

    pub fn all(&self) -> Vec<usize> {
        (0..self.lines.len()).collect()
    }

    pub fn module(&self) -> &'a str {
        self.module
    }

    /// Has the worker import another module than the entry's.
    pub fn import(&mut self, module: &'a str) {
        self.module = module;
    }

    /// The first of these inputs that fit in one request, and how many they are.
    fn request(&self, order: &[usize]) -> (String, usize) {
        let (mut text, mut count) = (String::new(), 0);
        for line in order.iter().take(BATCH_INPUTS).map(|&index| &self.lines[index]) {
            if text.len() > BATCH_BYTES || line.len() > MAX_INPUT_BYTES {
                break;
            }
            text.push_str(line);
            text.push('\n');
            count += 1;
        }
        (text, count)
    }
}

fn can_change(value: &Value) -> bool {
    match value {
        Value::List(_) | Value::Set(_) | Value::Dict(_) | Value::Iter(_) | Value::New(_) => true,
        Value::Array(_) | Value::Built(_) => true,
        Value::Tuple(items) => items.iter().any(can_change),
        _ => false,
    }
}

/// How long the next call may take. It shrinks as hangs add up, so that many of them stay cheap.
struct Patience {
    full: Duration,
    confirms: bool,
    hangs: u32,
    is_slow: bool,
}

impl Patience {
    fn limit(&self) -> Duration {
        match (self.confirms, self.is_slow) {
            (true, true) if self.hangs < CONFIRMED_HANGS => self.full,
            (true, true) => self.full / 2,
            (true, false) => limit_after_hangs(self.full / 5, self.hangs / 2, self.full / 100),
            (false, _) => limit_after_hangs(self.full, self.hangs / 4, self.full / 10),
        }
    }
}

impl Session {
    /// One record for each index in `order`.
    pub(crate) fn run_each(
        &mut self,
        batch: &Batch,
        order: &[usize],
        mode: Mode,
        variant: u32,
        fresh: bool,
    ) -> Result<Pass, Error> {
        let confirms = !mode.is_instrumented() && mode != Mode::Skim;
        let full = match batch.program {
            _ if confirms || mode == Mode::Coverage => self.shared.settings.time_limit,
            Some(_) => GENERATED_LIMIT * PROGRAM_FACTOR,
            None => GENERATED_LIMIT,
        };
        let mut patience = Patience { full, confirms, hangs: 0, is_slow: false };
        let mut address = Address {
            variant,
            instrumented: mode.is_instrumented(),
            lane: if mode.is_port() || mode.is_probing() { Lane::Probing } else { Lane::Common },
            fresh,
            program: batch.program,
            ..Address::new(batch.module, full)
        };
        let mut task = batch.task.clone();
        task["mode"] = json!(mode);
        task["follows_libraries"] = json!(self.follows_libraries && batch.program.is_none());
        let mut pass = Pass::default();
        while let rest @ [_, ..] = &order[pass.records.len()..] {
            address.limit = patience.limit().as_secs_f64();
            self.advance(batch, rest, address, &task, &mut pass)?;
            address.fresh = false;
            let hangs = |pass: &Pass| pass.records.last().is_some_and(Record::is_dropped);
            if confirms && hangs(&pass) && patience.hangs < CONFIRMED_HANGS {
                pass.records.pop();
                let alone = Address { fresh: true, limit: full.as_secs_f64(), ..address };
                self.advance(batch, &order[pass.records.len()..][..1], alone, &task, &mut pass)?;
                patience.is_slow |= !hangs(&pass);
            }
            patience.hangs += u32::from(hangs(&pass));
        }
        Ok(pass)
    }

    /// Makes one request, which adds at least one record.
    fn advance(
        &mut self,
        batch: &Batch,
        rest: &[usize],
        address: Address,
        task: &serde_json::Value,
        pass: &mut Pass,
    ) -> Result<(), Error> {
        let (inputs, count) = batch.request(rest);
        if count == 0 {
            let why = format!("its arguments are larger than {} MiB", MAX_INPUT_BYTES >> 20);
            pass.records.push(Record::stopped("", Stop::Refused(why)));
            return Ok(());
        }
        let reply = self.with_channel(|channel| channel.ask(address, task, &inputs))?;
        pass.accessed.extend(reply.accessed());
        pass.suspect.add(reply.suspect);
        let before = pass.records.len();
        let mut texts = reply.body.split('\x1e');
        let partial = texts.next_back().unwrap_or_default();
        pass.records.extend(texts.take(count).map(|text| Record { text: text.into(), stop: None }));
        let (stop, times) = match reply.end {
            _ if pass.records.len() == before + count => return Ok(()),
            Ending::Done if pass.records.len() > before => return Ok(()),
            Ending::Import => {
                let why = format!("its module does not import: {}", reply.detail);
                (Stop::Refused(why), before + rest.len() - pass.records.len())
            }
            Ending::Timeout => (Stop::Timeout, 1),
            _ => (Stop::Died(reply.detail), 1),
        };
        pass.records.extend(std::iter::repeat_n(Record::stopped(partial, stop), times));
        Ok(())
    }
}
