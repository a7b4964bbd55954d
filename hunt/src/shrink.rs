//! The smaller inputs to try in place of a witness.

mod arrays;

use std::collections::BTreeSet;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use pyrity_corpora::{
    Api, ClassKind, Fields, Input, Node, Scalar, Signature, Type, Value, World, traps,
};

use pyrity_corpora::service::{from_json, rearranged, to_json};

use crate::leaves::{arrays, leaves, parts, replaced, with_part};
use crate::maker::{keeps_clear_of_ends, with_other_waits};

/// Of a long input, only this many parts are tried in one round; deleting comes first.
const MOST_PARTS: usize = 60;
const MOST_ELEMENTS: usize = 400;

/// The order in which witnesses are preferred. Ints of equal weight go by their size.
pub fn rank(input: &Input) -> (u64, BigInt) {
    let sizes = parts(input)
        .into_iter()
        .filter_map(|part| if let Value::Int(number) = part { Some(number.abs()) } else { None });
    (input.weight(), sizes.sum())
}

/// Inputs that rank before this one, best first.
pub fn smaller(api: &Api, input: &Input) -> Vec<Input> {
    let mut candidates = fewer_calls(api, input);
    candidates.extend(
        smaller_worlds(&input.world).into_iter().map(|world| input.clone().in_world(world)),
    );
    candidates.extend(arrays::cut_together(input));
    let parts = parts(input);
    // Each try is a copy of the input, so the elements of large arrays wait until those are small.
    let elements: usize = arrays(input).iter().map(|array| array.items().len()).sum();
    let most_parts = if elements > MOST_ELEMENTS { 4 } else { MOST_PARTS };
    let mut keyed = typed_dicts(api, &parts);
    if api.service_of(input.entry()).is_some() {
        let keys = parts.iter().filter_map(|part| part.pairs()).flatten().map(|(key, _)| key);
        keyed.extend(keys.chain(input.calls.iter().filter_map(|call| call.args.get("method"))));
        keyed.extend(input.calls.iter().filter_map(|call| call.args.get("after")));
        candidates.extend(with_other_waits(input));
        candidates.retain(|it| keeps_clear_of_ends(input, it));
    }
    for (index, &part) in
        parts.iter().enumerate().filter(|(_, part)| !keyed.contains(part)).take(most_parts)
    {
        let is_repeated = parts[..index].iter().all(|earlier| *earlier != part)
            && parts[index + 1..].contains(&part);
        for value in simpler(api, part) {
            if is_repeated && part.children().is_empty() {
                candidates.push(replaced(input, |_, other| (other == part).then(|| value.clone())));
            }
            candidates.push(with_part(input, index, value));
        }
    }
    candidates.extend(in_pairs(input));
    let present_rank = rank(input);
    let mut ranked: Vec<_> = candidates
        .into_iter()
        .map(|input| (rank(&input), input))
        .filter(|(rank, _)| *rank < present_rank)
        .collect();
    ranked.sort();
    ranked.dedup();
    if !input.world.is_empty() || api.program_of(input.entry()).is_some() {
        // Such a try is dear. Whole calls, items and lines go first, which spares all the tries within them.
        let texts = parts
            .iter()
            .filter_map(|part| if let Value::Str(text) = part { Some(text) } else { None });
        let structured =
            BTreeSet::from_iter(texts.flat_map(|text| by_structure(text)).map(Value::Str));
        ranked.sort_by_cached_key(|(_, candidate)| {
            let left = crate::leaves::parts(candidate);
            left.len() >= parts.len()
                && !left.iter().any(|part| structured.contains(part) && !parts.contains(part))
        });
    }
    ranked.into_iter().map(|(_, input)| input).collect()
}

/// The `TypedDict`s among the parts and their keys, none of which may go.
fn typed_dicts<'a>(api: &Api, parts: &[&'a Value]) -> Vec<&'a Value> {
    let mut keyed = Vec::new();
    for &part in parts {
        let Value::Dict(pairs) = part else { continue };
        let has = |name: &str| pairs.iter().any(|(key, _)| *key == Value::str(name));
        let mut classes = api.classes.values().filter(|class| class.kind == ClassKind::TypedDict);
        if classes.any(|class| class.fields.iter().all(|field| has(&field.name))) {
            keyed.extend(pairs.iter().map(|(key, _)| key).chain([part]));
        }
    }
    keyed
}

fn fewer_calls(api: &Api, input: &Input) -> Vec<Input> {
    let Some((first, later)) = input.calls.split_first() else {
        return Vec::new();
    };
    let without_some = |kept: Vec<usize>| match api.service_of(&first.function) {
        Some((name, service)) => service.input(name, &rearranged(&input.requests(), &kept)).calls,
        None => [first].into_iter().chain(kept.iter().map(|&at| &later[at])).cloned().collect(),
    };
    let mut inputs: Vec<Input> = shorter(&Vec::from_iter(0..later.len()))
        .into_iter()
        .map(|kept| input.with_calls(without_some(kept)))
        .collect();
    for (at, call) in input.calls.iter().enumerate() {
        for args in fewer_arguments(api.functions.get(&call.function), &call.args) {
            let mut input = input.clone();
            input.calls[at].args = args;
            inputs.push(input);
        }
    }
    inputs
}

/// Without some of its parts. Its values shrink as arguments do.
fn smaller_worlds(world: &World) -> Vec<World> {
    let changed = |change: &dyn Fn(&mut World)| {
        let mut world = world.clone();
        change(&mut world);
        world
    };
    let mut worlds = vec![
        World::default(),
        changed(&|world| world.clock = None),
        changed(&|world| world.stdin = Value::None),
    ];
    worlds.extend(
        shorter(&Vec::from_iter(world.files.clone()))
            .into_iter()
            .map(|files| World { files: files.into_iter().collect(), ..world.clone() }),
    );
    worlds.extend(world.env.keys().map(|name| changed(&|world| drop(world.env.remove(name)))));
    worlds.extend(
        shorter(&world.replies).into_iter().map(|replies| World { replies, ..world.clone() }),
    );
    worlds.push(changed(&|world| world.replies.iter_mut().for_each(|reply| reply.headers.clear())));
    worlds.push(changed(&|world| {
        world.files.values_mut().for_each(|node| {
            if let Node::File { mode, .. } = node {
                *mode = None;
            }
        })
    }));
    worlds
}

fn fewer_arguments(signature: Option<&Signature>, args: &Fields) -> Vec<Fields> {
    let optional = signature
        .into_iter()
        .flat_map(|signature| &signature.params)
        .filter(|param| param.is_optional());
    let given = optional.filter(|param| args.get(&param.name).is_some());
    given
        .map(|param| args.iter().filter(|(name, _)| *name != param.name).cloned().collect())
        .collect()
}

/// The items without one stretch: all of them, each half, each quarter, and so on.
fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let widths = std::iter::successors(Some(items.len()), |&width| {
        (width > 1).then(|| if width <= 4 { width - 1 } else { width / 2 })
    });
    let stretches = widths.filter(|&width| width > 0).flat_map(|width| {
        let step = if items.len() <= 32 && width <= 4 { 1 } else { width.max(items.len() / 16) };
        (0..items.len()).step_by(step).map(move |start| (start, (start + width).min(items.len())))
    });
    stretches.map(|(start, end)| [&items[..start], &items[end..]].concat()).collect()
}

/// Shorter, or with plainer items: all at once, each kind at once, and one by one.
fn plainer<T: Copy + PartialEq>(items: &[T], plain: &[T]) -> Vec<Vec<T>> {
    let mut variants = shorter(items);
    for &by in plain {
        variants.push(vec![by; items.len()]);
        for (at, &item) in
            items.iter().enumerate().filter(|(_, item)| !plain[..2].contains(item)).take(16)
        {
            variants
                .push(items.iter().map(|&other| if other == item { by } else { other }).collect());
            variants.push([&items[..at], &[by], &items[at + 1..]].concat());
        }
    }
    variants
}

/// A longer text with fewer lines, or as JSON with one of its lists or texts shorter.
fn by_structure(text: &str) -> Vec<String> {
    fn smaller_json(value: &Value) -> Vec<Value> {
        let own = match value {
            Value::List(items) => shorter(items).into_iter().map(Value::List).collect(),
            Value::Str(text) if text.len() > 1 => vec![Value::str("a")],
            _ => Vec::new(),
        };
        let inner =
            value.children().into_iter().enumerate().take(MOST_PARTS).flat_map(|(at, child)| {
                smaller_json(child).into_iter().map(move |smaller| {
                    let mut value = value.clone();
                    *value.children_mut()[at] = smaller;
                    value
                })
            });
        own.into_iter().chain(inner).collect()
    }
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    match serde_json::from_str(text).map(|json| from_json(&json)) {
        Ok(json @ (Value::List(_) | Value::Dict(_))) => {
            smaller_json(&json).iter().chain([&json]).map(to_json).collect()
        }
        _ if lines.len() > 1 => shorter(&lines).into_iter().map(|lines| lines.concat()).collect(),
        _ => Vec::new(),
    }
}

fn simpler(api: &Api, value: &Value) -> Vec<Value> {
    match value {
        Value::Bool(_) => vec![Value::Bool(false)],
        Value::Int(number) => smaller_ints(number).into_iter().map(Value::Int).collect(),
        Value::Float(number) => {
            let rounded =
                (0..8).filter_map(|digits| format!("{:.digits$e}", number.0).parse().ok());
            let near = [
                number.0.abs(),
                number.0.trunc(),
                number.0.fract(),
                number.0 / 10.0,
                number.0 % 10.0,
            ];
            traps::FLOATS.iter().copied().chain(near).chain(rounded).map(Value::float).collect()
        }
        Value::Str(text) => {
            let chars: Vec<char> = text.chars().collect();
            let plain = ['a', '0', '1', 'A', ' ', 'é'];
            let by_chars = plainer(&chars, &plain).into_iter().map(String::from_iter);
            by_chars.chain(by_structure(text)).map(Value::Str).collect()
        }
        Value::Bytes(bytes) => plainer(bytes, b"a0").into_iter().map(Value::Bytes).collect(),
        Value::Scalar(kind, text) => {
            let shortened = (*kind == Scalar::Decimal)
                .then(|| text.trim_end_matches('0').trim_end_matches('.'))
                .filter(|rest| text.contains('.') && !text.contains('E') && !rest.is_empty());
            let is_zoned = *kind == Scalar::DateTime && text.ends_with(']');
            (if is_zoned { traps::ZONED } else { traps::scalars(*kind) })
                .iter()
                .copied()
                .chain(shortened)
                .map(|text| Value::Scalar(*kind, text.to_owned()))
                .collect()
        }
        Value::List(items) => shorter(items).into_iter().map(Value::List).collect(),
        Value::Set(items) => shorter(items).into_iter().map(Value::Set).collect(),
        Value::Iter(items) => shorter(items).into_iter().map(Value::Iter).collect(),
        Value::Tuple(items)
            if items.windows(2).all(|pair| Type::of(&pair[0]) == Type::of(&pair[1])) =>
        {
            shorter(items).into_iter().map(Value::Tuple).collect()
        }
        Value::Array(array) => arrays::simpler(array).into_iter().map(Value::from).collect(),
        Value::Dict(pairs) => shorter(pairs).into_iter().map(Value::Dict).collect(),
        Value::New(new) => {
            let rebuilt =
                |args| Value::New(Box::new(pyrity_corpora::New { class: new.class.clone(), args }));
            fewer_arguments(api.constructor(&new.class), &new.args)
                .into_iter()
                .map(rebuilt)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The small ones, the same last digits, and steps of every size toward zero.
fn smaller_ints(number: &BigInt) -> Vec<BigInt> {
    let mut ints: Vec<BigInt> = (-3..=12).map(BigInt::from).collect();
    ints.extend([number.abs(), number / 10, number % 10, number % 100, number % 1000]);
    for shift in (1..number.bits().min(128)).map(|shift| shift as usize) {
        let step = number / (BigInt::from(1) << shift);
        ints.extend([number - &step, step]);
    }
    ints
}

/// Two values that only matter together: both lowered, or both cut at the same place.
fn in_pairs(input: &Input) -> Vec<Input> {
    let leaves = leaves(input);
    let leaves = &leaves[..leaves.len().min(6)];
    let mut inputs = Vec::new();
    for (at, &(first, left)) in leaves.iter().enumerate() {
        for &(second, right) in &leaves[at + 1..] {
            inputs.extend(
                lowered_together(left, right)
                    .into_iter()
                    .map(|(left, right)| with_part(&with_part(input, first, left), second, right)),
            );
        }
    }
    inputs
}

fn lowered_together(left: &Value, right: &Value) -> Vec<(Value, Value)> {
    let less = |value: &Value, front: bool| match value {
        Value::Str(text) if front => Some(Value::Str(text.chars().skip(1).collect())),
        Value::Str(text) => Some(Value::str(&text[..text.char_indices().last()?.0])),
        Value::Int(number) if front => Some(Value::Int(number - number.signum())),
        Value::Int(number) => Some(Value::Int(number / 2)),
        _ => None,
    };
    let sides = [(true, true), (false, false), (false, true), (true, false)];
    let mut pairs: Vec<_> =
        sides.into_iter().filter_map(|(a, b)| less(left, a).zip(less(right, b))).collect();
    if let (Value::Int(a), Value::Int(b)) = (left, right) {
        let product = (a * b)
            .to_i64()
            .into_iter()
            .flat_map(|product| [(product, 1), (1, product), (product % 1000, 1)]);
        let small = (-2..=3).flat_map(|a| (-2..=3).map(move |b| (a, b)));
        pairs.extend(small.chain(product).map(|(a, b)| (Value::int(a), Value::int(b))));
        pairs.push((Value::Int(a / 10), Value::Int(b / 10)));
    }
    pairs
}
