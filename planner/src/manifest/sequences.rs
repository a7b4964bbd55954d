//! Short sequences that construct an instance and call every method on it.

use std::sync::Arc;

use pyrity_corpora::{Call, Fields, Kind, Signature, Value};

use super::inputs::Step;
use super::samples::spread;
use super::{Context, edges};

/// About how many argument lists a method gets.
const METHOD_BUDGET: usize = 24;
const MAX_PAIRS: usize = 24;
/// About how many reads of attributes end the sequences of one maker, all told.
const MAX_READS: usize = 2000;
/// How many methods without arguments follow a call, to show what it changed.
const MAX_OBSERVERS: usize = 4;

/// A call that is likely to give an instance: one that the config or a test makes, if there is any.
pub fn construction<'a>(
    context: &Context<'a>,
    members: impl Iterator<Item = &'a Signature>,
) -> Option<Call> {
    let mut makers: Vec<_> = members.filter(|member| member.makes_instance()).collect();
    makers.sort_by_key(|maker| maker.kind != Kind::Constructor);
    let call =
        |maker: &Signature, lists: &[Fields]| Some(Call::new(&maker.name, lists.first()?.clone()));
    let shown = makers.iter().find_map(|maker| call(maker, context.examples(&maker.name)));
    shown.or_else(|| makers.iter().find_map(|maker| call(maker, &edges::lists(context, maker, 1))))
}

/// The argument lists from which the generated inputs of one entry are put together.
pub struct Parts<'a> {
    entry: &'a str,
    own: Arc<[Fields]>,
    /// Absent unless the entry makes an instance.
    instance: Option<Instance<'a>>,
}

struct Instance<'a> {
    starts: Vec<Fields>,
    /// Each has at least one argument list.
    methods: Vec<(&'a str, Arc<[Fields]>)>,
    attributes: Vec<&'a str>,
    /// The first maker of a class carries most of its sequences.
    is_main: bool,
}

impl<'a> Parts<'a> {
    pub fn of(context: &Context<'a>, entry: &'a Signature) -> Self {
        let class = entry.class.as_deref().filter(|_| entry.makes_instance());
        let budget = if entry.in_scope || class.is_none() { edges::BUDGET } else { METHOD_BUDGET };
        let own = edges::lists(context, entry, budget);
        let instance = class.map(|class| {
            let members: Vec<_> = context.api.members(class).collect();
            let of_kind = |kind| members.iter().filter(move |own| own.kind == kind && own.in_scope);
            let starts = starts(context, entry, &own);
            let is_main = entry.kind == Kind::Constant
                || construction(context, members.iter().copied())
                    .is_none_or(|call| call.function == entry.name);
            let budget = if is_main { METHOD_BUDGET } else { 1 };
            let methods = of_kind(Kind::Method)
                .take_while(|_| !starts.is_empty())
                .map(|method| (&*method.name, edges::lists(context, method, budget)))
                .filter(|(_, lists)| !lists.is_empty())
                .collect();
            let attributes = of_kind(Kind::Attribute).map(|own| &*own.name).collect();
            Instance { starts, methods, attributes, is_main }
        });
        Self { entry: &entry.name, own, instance }
    }

    /// The attributes that are read at the end of each sequence.
    pub fn reads(&self) -> &[&'a str] {
        self.instance.as_ref().map_or(&[], |instance| &instance.attributes)
    }

    /// Without their reads. For a plain function, each is one call.
    pub fn sequences(&self) -> Vec<Vec<Step<'a, '_>>> {
        let own = steps(self.entry, &self.own);
        let Some(instance) = &self.instance else {
            return own.into_iter().map(|step| vec![step]).collect();
        };
        let starts = steps(self.entry, &instance.starts);
        let Some(&start) = starts.first() else { return Vec::new() };
        let calls: Vec<_> =
            instance.methods.iter().map(|(method, lists)| steps(method, lists)).collect();
        let observers: Vec<_> =
            calls.iter().map(|calls| calls[0]).filter(|call| call.args.is_empty()).collect();
        let observers = &observers;
        let observers_from = |turn: usize| {
            let places = turn..turn + observers.len().min(MAX_OBSERVERS);
            places.map(move |place| observers[place % observers.len()])
        };

        let mut sequences: Vec<Vec<_>> = Vec::new();
        sequences.extend(
            own.into_iter()
                .enumerate()
                .map(|(turn, call)| [call].into_iter().chain(observers_from(turn)).collect()),
        );
        for method in &calls {
            sequences.extend(starts.iter().skip(1).map(|&start| vec![start, method[0]]));
            let varied = method.iter().enumerate().filter(|(_, call)| !call.args.is_empty());
            sequences.extend(varied.map(|(turn, &call)| {
                [starts[turn % starts.len()], call]
                    .into_iter()
                    .chain(observers_from(turn).take(2))
                    .collect()
            }));
        }
        if instance.is_main {
            sequences.extend(pairs(&calls).into_iter().enumerate().map(|(turn, pair)| {
                [start].into_iter().chain(pair).chain(observers_from(turn)).collect()
            }));
        }
        // Each method comes first once, where no other call's failure can hide it.
        let firsts = calls.iter().map(|method| vec![start, method[0]]);
        let affordable =
            (MAX_READS / self.reads().len().max(1)).saturating_sub(calls.len()).max(MAX_PAIRS);
        firsts.chain(spread(sequences, affordable)).collect()
    }
}

fn steps<'a, 'v>(function: &'a str, lists: &'v [Fields]) -> Vec<Step<'a, 'v>> {
    lists.iter().map(|args| Step { function, args }).collect()
}

/// Constructions that leave room for methods to succeed: those of the tests, else roomy numbers.
fn starts(context: &Context<'_>, maker: &Signature, own: &[Fields]) -> Vec<Fields> {
    let domain = context.domain(&maker.name);
    let admitted = context
        .examples(&maker.name)
        .iter()
        .filter(|args| args.values().all(|value| domain.admits(value)));
    let mut starts: Vec<_> = admitted.take(2).cloned().collect();
    if let Some(first) = own.first().filter(|_| starts.is_empty()) {
        let roomy = Value::int(100);
        let has_room = |args: &&Fields| args.values().any(|value| *value == roomy);
        starts.extend(
            [first].into_iter().chain(own.iter().find(has_room)).chain(own.last()).cloned(),
        );
    }
    starts.dedup();
    starts
}

/// Each method twice, so that it meets its own traces, and then methods after one another.
fn pairs<'a, 'v>(calls: &[Vec<Step<'a, 'v>>]) -> Vec<[Step<'a, 'v>; 2]> {
    let with_arguments: Vec<_> = calls.iter().filter(|method| !method[0].args.is_empty()).collect();
    let twice = with_arguments
        .iter()
        .flat_map(|method| method.iter().take(4).map(|&call| [method[0], call]));
    let across =
        with_arguments.iter().flat_map(|first| calls.iter().map(|second| [first[0], second[0]]));
    let mut pairs = spread(twice.collect(), 2 * MAX_PAIRS);
    pairs.extend(spread(across.collect(), MAX_PAIRS));
    pairs
}
