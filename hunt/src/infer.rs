//! Types for parameters that have no hint: from the calls that worked, else by trying.

use std::collections::BTreeMap;

use pyrity_corpora::Prober;
use pyrity_corpora::{
    Api, ArrayType, Call, Detail, Dtype, End, Input, Kind, Outcome, Param, Scalar, Signature,
    Touch, Type, Value, short_name,
};

use crate::dictionary::Dictionary;
use crate::maker::Maker;
use crate::{Error, Search};

const MOST_EXAMPLES: usize = 200;
const MOST_GUESSES: usize = 160;
const SAMPLES: usize = 10;

/// The functions of an entry, itself and its methods, whose types are now better known.
pub fn infer(
    search: Search,
    prober: &mut dyn Prober,
    entry: &Signature,
) -> Result<Vec<Signature>, Error> {
    let methods = entry
        .class
        .iter()
        .filter(|_| entry.makes_instance())
        .flat_map(|class| search.api.members(class));
    let mut functions = vec![entry];
    functions.extend(
        methods.filter(|method| {
            (method.kind == Kind::Method || method.has_setter()) && method.in_scope
        }),
    );
    if !functions.iter().any(|function| {
        is_arithmetic(function) || function.params.iter().any(|param| param.ty.is_vague())
    }) {
        return Ok(Vec::new());
    }

    let known = search.known.get(&entry.name).into_iter().flatten();
    let (generated, written): (Vec<_>, Vec<_>) =
        known.partition(|found| found.origin.is_generated());
    let stride = written.len().div_ceil(MOST_EXAMPLES).max(1);
    let examples: Vec<Input> =
        written.iter().step_by(stride).map(|found| found.input.clone()).collect();
    let working = working_calls(search.api, prober, &examples)?;
    let others: Vec<Input> =
        generated.iter().take(MOST_EXAMPLES).map(|found| found.input.clone()).collect();
    let mut starts = working.iter().cloned().chain(working_calls(search.api, prober, &others)?);
    let mut start = starts.find(|call| call.function == entry.name);

    let mut learned = Vec::new();
    // What one method of a class takes, such as a key, the others are likely to take too.
    let mut usual = None;
    for function in functions {
        let mut typed = function.clone();
        let own_calls = || working.iter().filter(|call| call.function == function.name);
        for param in
            typed.params.iter_mut().filter(|param| param.ty.is_vague() || is_arithmetic(function))
        {
            learn_from(param, own_calls());
        }
        let before: Vec<Call> =
            start.iter().filter(|_| function.needs_instance()).cloned().collect();
        if (!function.needs_instance() || start.is_some())
            && let Some((guessed, call)) = guess(search, prober, &typed, &before, usual.as_ref())?
        {
            typed = guessed;
            start = start.or(call);
        }
        if !function.needs_instance() || start.is_some() {
            guess_each(search, prober, &mut typed, &before)?;
            guess_arrays(search, prober, &mut typed, &before)?;
        }
        if typed != *function {
            let mut pairs = typed.params.iter().zip(&function.params);
            let first = pairs.find(|(now, before)| before.ty.is_any() && !now.ty.is_any());
            usual =
                usual.or(first.filter(|_| typed.needs_instance()).map(|(now, _)| now.ty.clone()));
            learned.push(typed);
        }
    }
    Ok(learned)
}

/// Whether it is an operator whose operand is taken to be of its own class, which may be a guess.
fn is_arithmetic(function: &Signature) -> bool {
    const WORDS: [&str; 8] = ["add", "sub", "mul", "truediv", "floordiv", "mod", "iadd", "imul"];
    let class_type = function.class.clone().map(Type::Class);
    WORDS.contains(&short_name(&function.name).trim_matches('_'))
        && function.name.ends_with("__")
        && matches!(&function.params[..], [only] if Some(&only.ty) == class_type.as_ref())
}

/// Tries types, one parameter at a time, for the optional ones that nothing says anything of, and
/// for an operand on whose supposed class the operator never returns.
fn guess_each(
    search: Search,
    prober: &mut dyn Prober,
    function: &mut Signature,
    before: &[Call],
) -> Result<(), Error> {
    let mut maker = Maker::new(search.api, search.settings, Dictionary::default(), 0);
    maker.boldness = 0.0;
    for at in 0..function.params.len() {
        let param = function.params[at].clone();
        // A default that cannot be stored, such as a function, says that no value here would do.
        let is_unknown = param.ty.is_any() && param.default.as_ref().is_some_and(Value::is_none);
        if !is_unknown && !is_arithmetic(function) {
            continue;
        }
        let mut takes = |ty: &Type| {
            let mut typed = function.clone();
            (typed.params[at].ty, typed.params[at].default) = (ty.clone(), None);
            let calls = (0..2 * SAMPLES).filter_map(|_| maker.call(&typed));
            let inputs: Vec<_> = calls.map(|call| Input::new([before, &[call]].concat())).collect();
            let outcomes = prober
                .probe(search.api, &inputs, Detail::Features)?
                .into_iter()
                .filter_map(|probe| probe.outcomes?.into_iter().nth(before.len()));
            let ends: Vec<End> = outcomes.map(|outcome| outcome.end).collect();
            Ok::<_, Error>(
                ends.iter().any(|end| matches!(end, End::Returned(_)))
                    && !ends.iter().any(is_type_error),
            )
        };
        if !is_unknown && takes(&param.ty)? {
            continue;
        }
        // What takes an int and a text alike only asks whether it is set, and says nothing of its type.
        if is_unknown && takes(&Type::Int)? && takes(&Type::Str)? {
            continue;
        }
        let siblings = function
            .params
            .iter()
            .map(|other| other.ty.clone())
            .filter(|ty| is_unknown && !is_open(ty));
        let mut found = None;
        for candidate in siblings.chain(candidates(function, false)) {
            if takes(&candidate)? {
                found = Some(candidate);
                break;
            }
        }
        if let Some(ty) = found {
            function.params[at].ty = if is_unknown { Type::union([ty, Type::None]) } else { ty };
        }
    }
    Ok(())
}

/// Settles what hints and calls leave open of arrays: the first dtype, and the fewest dimensions, on
/// which the function returns. Dimensions stay open if it takes both vectors and matrices.
fn guess_arrays(
    search: Search,
    prober: &mut dyn Prober,
    function: &mut Signature,
    before: &[Call],
) -> Result<(), Error> {
    let vague = function.params.iter().enumerate().filter_map(|(at, param)| match param.ty {
        Type::Array(array) if array.is_vague() => Some((at, array)),
        _ => None,
    });
    let vague: Vec<_> = vague.collect();
    if vague.is_empty() {
        return Ok(());
    }
    let mut maker = Maker::new(search.api, search.settings, Dictionary::default(), 0);
    maker.boldness = 0.0;
    let mut returns = |typed: &Signature| {
        let calls = (0..2 * SAMPLES).filter_map(|_| maker.unrelated_call(typed));
        let inputs: Vec<_> = calls.map(|call| Input::new([before, &[call]].concat())).collect();
        let probes = prober.probe(search.api, &inputs, Detail::Features)?.into_iter();
        let outcomes = probes.filter_map(|probe| probe.outcomes?.into_iter().nth(before.len()));
        // Loops over an empty array return whatever its type, so one return says little.
        let returned = outcomes.filter(|outcome| matches!(outcome.end, End::Returned(_)));
        Ok::<_, Error>(returned.count() > SAMPLES / 2)
    };
    let guesses = [
        (Dtype::Float64, 1),
        (Dtype::Float64, 2),
        (Dtype::Int64, 1),
        (Dtype::Int64, 2),
        (Dtype::Float64, 3),
        (Dtype::Bool, 1),
        (Dtype::Int64, 3),
    ];
    let mut tried = Vec::new();
    for choice in choices(vague.len(), guesses.len()) {
        let with = |more: usize| {
            let mut typed = function.clone();
            for (&(at, known), &guess) in vague.iter().zip(&choice) {
                let (dtype, dimensions) = guesses[guess];
                let dimensions = known.dimensions.unwrap_or(dimensions + more);
                typed.params[at].ty =
                    Type::Array(ArrayType::new(known.dtype.unwrap_or(dtype), dimensions));
            }
            typed
        };
        let mut typed = with(0);
        if tried.contains(&typed) {
            continue;
        }
        if returns(&typed)? {
            let takes_more = returns(&with(1))?;
            for &(at, known) in vague.iter().filter(|_| takes_more) {
                if let Type::Array(array @ ArrayType { dimensions: Some(1), .. }) =
                    &mut typed.params[at].ty
                {
                    array.dimensions = known.dimensions;
                }
            }
            *function = typed;
            break;
        }
        tried.push(typed);
    }
    Ok(())
}

fn is_open(ty: &Type) -> bool {
    ty.is_any() || ty.parts().into_iter().any(is_open)
}

/// The calls on which the Python returns; the others may be tests of its type checks.
fn working_calls(api: &Api, prober: &mut dyn Prober, inputs: &[Input]) -> Result<Vec<Call>, Error> {
    let probes = prober.probe(api, inputs, Detail::Features)?;
    let calls = inputs
        .iter()
        .zip(probes)
        .flat_map(|(input, probe)| input.calls.iter().zip(probe.outcomes.unwrap_or_default()));
    Ok(calls
        .filter(|(_, outcome)| matches!(end_of(outcome.clone()), End::Returned(_)))
        .map(|(call, _)| call.clone())
        .collect())
}

fn learn_from<'a>(param: &mut Param, calls: impl Iterator<Item = &'a Call>) {
    let is_gathered = param.argument_type() != param.ty;
    let values =
        calls.filter_map(|call| call.args.get(&param.name)).flat_map(|value| match value {
            Value::Dict(pairs) if is_gathered => pairs.iter().map(|(_, value)| value).collect(),
            _ if is_gathered => value.children(),
            _ => vec![value],
        });
    let seen = Type::union(values.map(Type::of));
    if !seen.is_any() && seen != Type::None {
        param.ty = param.ty.with_seen(&seen);
    }
}

/// The first types, in order of likelihood, that the function takes without a type error; failing
/// that, those on which it returns most often, with a call that returned. A function that returns
/// on none may need a state or a format, and gets the first that it refuses for another reason.
fn guess(
    search: Search,
    prober: &mut dyn Prober,
    function: &Signature,
    before: &[Call],
    usual: Option<&Type>,
) -> Result<Option<(Signature, Option<Call>)>, Error> {
    let open: Vec<usize> = (0..function.params.len())
        .filter(|&at| {
            let param = &function.params[at];
            is_open(&param.ty)
                && !(param.ty.is_any()
                    && (param.default.is_some()
                        || param.kind == pyrity_corpora::ParamKind::Keywords))
        })
        .collect();
    if open.is_empty() {
        return Ok(None);
    }
    let hints = prober.hints(search.api, std::slice::from_ref(&function.name))?;
    let mut dictionary = Dictionary::default();
    dictionary.patterns = hints.patterns;
    hints.constants.iter().for_each(|value| dictionary.add(value));
    let is_message = |word: &&String| word.split_whitespace().count() > 2;
    let words = dictionary.words.iter().filter(|word| !is_message(word)).count();
    let mut candidates =
        candidates(function, dictionary.ints.len() + dictionary.floats.len() < words);
    if hints.has_numpy {
        let arrays = [(Dtype::Float64, 1), (Dtype::Float64, 2), (Dtype::Int64, 1)];
        // After the list of ints, since a function that takes a list needs no array.
        candidates
            .splice(3..3, arrays.map(|(dtype, count)| Type::Array(ArrayType::new(dtype, count))));
    }
    candidates.splice(..0, usual.cloned());
    let mut maker = Maker::new(search.api, search.settings, dictionary, 0);
    maker.boldness = 0.0;

    let mut best: Option<(usize, Signature, Option<Call>)> = None;
    for choice in choices(open.len(), candidates.len()) {
        let mut typed = function.clone();
        for (&at, &candidate) in open.iter().zip(&choice) {
            typed.params[at].ty = filled(&function.params[at].ty, &candidates[candidate]);
        }
        let calls: Vec<Call> = (0..SAMPLES).filter_map(|_| maker.unrelated_call(&typed)).collect();
        let inputs: Vec<Input> = calls
            .iter()
            .map(|call| Input::new([before, std::slice::from_ref(call)].concat()))
            .collect();
        let ends = prober
            .probe(search.api, &inputs, Detail::Features)?
            .into_iter()
            .map(|probe| probe.outcomes?.into_iter().nth(before.len()).map(end_of));
        let ends: Vec<Option<End>> = ends.collect();
        let returned: Vec<&Call> = calls
            .iter()
            .zip(&ends)
            .filter(|(_, end)| matches!(end, Some(End::Returned(_))))
            .map(|(call, _)| call)
            .collect();
        let call = returned.first().map(|&call| call.clone());
        let is_accepted = !ends.iter().flatten().any(is_type_error);
        if is_accepted && call.is_some() {
            return Ok(Some((typed, call)));
        }
        let is_better = best.as_ref().is_none_or(|(most, ..)| returned.len() > *most);
        if is_better && (is_accepted || call.is_some()) {
            best = Some((returned.len(), typed, call));
        }
    }
    Ok(best.map(|(_, typed, call)| (typed, call)))
}

/// A call that got as far as a file or a request has taken its arguments, whatever it then found.
fn end_of(outcome: Outcome) -> End {
    let has_got_far = outcome
        .effects
        .touches
        .iter()
        .any(|touch| matches!(touch, Touch::File(_) | Touch::Request(_)));
    if has_got_far && !is_type_error(&outcome.end) {
        End::Returned(Value::None)
    } else {
        outcome.end
    }
}

fn is_type_error(end: &End) -> bool {
    matches!(end, End::Raised(classes) if classes.iter().any(|class| class == "TypeError" || class == "AttributeError"))
}

/// Likeliest first. Much code takes an int or a `str` alike; its constants say which it is about.
fn candidates(function: &Signature, is_about_text: bool) -> Vec<Type> {
    let list = |item: Type| Type::List(item.into());
    let mut types =
        if is_about_text { vec![Type::Str, Type::Int] } else { vec![Type::Int, Type::Str] };
    types.extend([list(Type::Int), list(Type::Str), Type::Float]);
    types.extend(
        function.class.iter().filter(|_| function.needs_instance()).cloned().map(Type::Class),
    );
    types.extend([
        Type::Dict(Type::Str.into(), Type::Int.into()),
        Type::Dict(Type::Str.into(), Type::Str.into()),
        Type::Bytes,
    ]);
    types.extend([
        list(list(Type::Int)),
        list(Type::Tuple(vec![Type::Int; 2])),
        Type::Tuple(vec![Type::Int; 2]),
        Type::Set(Type::Int.into()),
    ]);
    types.extend(
        [Scalar::DateTime, Scalar::TimeDelta, Scalar::Decimal, Scalar::Path].map(Type::Scalar),
    );
    types
}

/// Ways to give each of `params` one of `types`: by the sum of their ranks, all alike counting once.
fn choices(params: usize, types: usize) -> Vec<Vec<usize>> {
    let mut ranked: Vec<Vec<usize>> = vec![Vec::new()];
    for _ in 0..params {
        ranked = ranked
            .iter()
            .flat_map(|head| (0..types).map(move |ty| [&head[..], &[ty]].concat()))
            .collect();
        ranked.sort_by_key(|choice| {
            if choice.iter().all(|&ty| ty == choice[0]) {
                2 * choice[0]
            } else {
                2 * choice.iter().sum::<usize>() + 1
            }
        });
        ranked.truncate(MOST_GUESSES);
    }
    ranked
}

/// The type with `candidate` wherever nothing is known. Keys and members must be hashable.
fn filled(ty: &Type, candidate: &Type) -> Type {
    let inner = |item: &Type| Box::new(filled(item, candidate));
    let key = |item: &Type| {
        Box::new(filled(item, if candidate.parts().is_empty() { candidate } else { &Type::Str }))
    };
    match ty {
        Type::Any => candidate.clone(),
        Type::List(item) => Type::List(inner(item)),
        Type::TupleOf(item) => Type::TupleOf(inner(item)),
        Type::Iter(item) => Type::Iter(inner(item)),
        Type::Built(class, plain) => Type::Built(class.clone(), inner(plain)),
        Type::Set(item) => Type::Set(key(item)),
        Type::Dict(keys, values) => Type::Dict(filled(keys, &Type::Str).into(), inner(values)),
        Type::Tuple(parts) => {
            Type::Tuple(parts.iter().map(|part| filled(part, candidate)).collect())
        }
        Type::Union(parts) => Type::union(parts.iter().map(|part| filled(part, candidate))),
        _ => ty.clone(),
    }
}

/// Several entries of a class can each learn a method's types; the first by name stands.
pub fn by_name(learned: impl IntoIterator<Item = Signature>) -> BTreeMap<String, Signature> {
    let mut functions = BTreeMap::new();
    for function in learned {
        functions.entry(function.name.clone()).or_insert(function);
    }
    functions
}
