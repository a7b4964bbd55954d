//! Short sequences that construct an instance and call every method on it.

use pyrity_corpora::{Call, Input, Kind, Signature, Value};

use super::samples::spread;
use super::{Context, edges};

/// About how many argument lists a method gets.
const METHOD_BUDGET: usize = 24;
const MAX_PAIRS: usize = 24;
/// About how many reads of attributes end the sequences of one maker, all told.
const MAX_READS: usize = 2000;
/// How many methods without arguments follow a call, to show what it changed.
const MAX_OBSERVERS: usize = 4;

fn makers<'a>(context: &Context<'a>, class: &'a str) -> Vec<&'a Signature> {
    let mut makers: Vec<_> =
        context.api.members(class).filter(|member| member.makes_instance()).collect();
    makers.sort_by_key(|maker| maker.kind != Kind::Constructor);
    makers
}

/// A call that is likely to give an instance: one that the config or a test makes, if there is any.
pub fn construction<'a>(context: &Context<'a>, class: &'a str) -> Option<Call> {
    let makers = makers(context, class);
    let shown = makers.iter().find_map(|maker| {
        Some(Call::new(&maker.name, (*context.examples(&maker.name).first()?).clone()))
    });
    shown.or_else(|| {
        makers.iter().find_map(|maker| edges::calls(context, maker, 1).into_iter().next())
    })
}

/// The sequences that start with `maker`. The first maker of a class carries most of them.
pub fn of<'a>(context: &Context<'a>, maker: &'a Signature) -> Vec<Input> {
    let class = maker.class.as_deref().unwrap_or_default();
    let own_calls =
        edges::calls(context, maker, if maker.in_scope { edges::BUDGET } else { METHOD_BUDGET });
    let starts = starts(context, maker, &own_calls);
    let Some(start) = starts.first() else { return Vec::new() };
    let is_main = maker.kind == Kind::Constant
        || construction(context, class).is_none_or(|call| call.function == maker.name);
    let methods =
        context.api.members(class).filter(|member| member.kind == Kind::Method && member.in_scope);
    let calls_of = |method| edges::calls(context, method, if is_main { METHOD_BUDGET } else { 1 });
    let calls: Vec<Vec<Call>> = methods.map(calls_of).filter(|calls| !calls.is_empty()).collect();
    let observers: Vec<&Call> =
        calls.iter().map(|calls| &calls[0]).filter(|call| call.args.is_empty()).collect();
    let observers_from = |turn: usize| {
        observers
            .iter()
            .copied()
            .cycle()
            .skip(turn % observers.len().max(1))
            .take(observers.len().min(MAX_OBSERVERS))
    };

    let mut sequences: Vec<Vec<&Call>> = Vec::new();
    sequences.extend(
        own_calls
            .iter()
            .enumerate()
            .map(|(turn, call)| [call].into_iter().chain(observers_from(turn)).collect()),
    );
    for method in &calls {
        sequences.extend(starts.iter().skip(1).map(|start| vec![start, &method[0]]));
        let varied = method.iter().enumerate().filter(|(_, call)| !call.args.is_empty());
        sequences.extend(varied.map(|(turn, call)| {
            [&starts[turn % starts.len()], call]
                .into_iter()
                .chain(observers_from(turn).take(2))
                .collect()
        }));
    }
    if is_main {
        sequences.extend(pairs(&calls).into_iter().enumerate().map(|(turn, pair)| {
            [start].into_iter().chain(pair).chain(observers_from(turn)).collect()
        }));
    }
    let attributes = context.api.with_final_reads(start.clone().into()).calls.split_off(1);
    let input = |calls: Vec<&Call>| Input {
        calls: calls.into_iter().chain(&attributes).cloned().collect(),
    };
    // Each method comes first once, where no other call's failure can hide it.
    let firsts = calls.iter().map(|method| vec![start, &method[0]]);
    let affordable =
        (MAX_READS / attributes.len().max(1)).saturating_sub(calls.len()).max(MAX_PAIRS);
    firsts.chain(spread(sequences, affordable)).map(input).collect()
}

/// Constructions that leave room for methods to succeed: those of the tests, else roomy numbers.
fn starts(context: &Context<'_>, maker: &Signature, own_calls: &[Call]) -> Vec<Call> {
    let domain = context.domain(&maker.name);
    let admitted = context
        .examples(&maker.name)
        .iter()
        .filter(|args| args.values().all(|value| domain.admits(value)));
    let mut starts: Vec<_> =
        admitted.take(2).map(|&args| Call::new(&maker.name, args.clone())).collect();
    if let Some(first) = own_calls.first().filter(|_| starts.is_empty()) {
        let roomy = Value::int(100);
        let has_room = |call: &&Call| call.args.values().any(|value| *value == roomy);
        starts.extend(
            [first]
                .into_iter()
                .chain(own_calls.iter().find(has_room))
                .chain(own_calls.last())
                .cloned(),
        );
    }
    starts.dedup();
    starts
}

/// Each method twice, so that it meets its own traces, and then methods after one another.
fn pairs(calls: &[Vec<Call>]) -> Vec<[&Call; 2]> {
    let with_arguments: Vec<_> = calls.iter().filter(|method| !method[0].args.is_empty()).collect();
    let mut pairs: Vec<_> = with_arguments
        .iter()
        .flat_map(|method| method.iter().take(4).map(|call| [&method[0], call]))
        .collect();
    let across =
        with_arguments.iter().flat_map(|first| calls.iter().map(|second| [&first[0], &second[0]]));
    pairs = spread(pairs, 2 * MAX_PAIRS);
    pairs.extend(spread(across.collect(), MAX_PAIRS));
    pairs
}
