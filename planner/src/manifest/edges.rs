//! Argument lists that take one parameter at a time to its edges, around a plausible base.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, PoisonError, RwLock};

use pyrity_corpora::{Fields, Param, ParamKind, Signature, Type, Value};
use rustc_hash::FxHashMap;

use super::Context;
use super::samples::{Sampler, interleaved};

/// About how many argument lists a function gets.
pub const BUDGET: usize = 60;
/// How many values an optional parameter takes beside required ones.
const OPTIONAL_VALUES: usize = 6;

/// The argument lists made so far for functions without examples, by their parameters, the budget
/// and the address of the domain.
pub type Lists<'a> = RwLock<FxHashMap<(Shape<'a>, usize, usize), Arc<[Fields]>>>;

#[derive(PartialEq)]
pub struct Shape<'a>(&'a [Param]);

impl Eq for Shape<'_> {}

impl Hash for Shape<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|param| (&param.name, &param.ty, &param.default).hash(state));
    }
}

/// The argument lists of a function. They are shared, since every heir of a class has its methods.
pub fn lists<'a>(context: &Context<'a>, signature: &'a Signature, budget: usize) -> Arc<[Fields]> {
    let sampler = Sampler { context, domain: context.domain(&signature.name), depth: 0 };
    if !sampler.domain.generate {
        let is_bare = signature.params.iter().all(Param::is_optional);
        return is_bare.then(Fields::default).into_iter().collect();
    }
    if !context.examples(&signature.name).is_empty() {
        return argument_lists(sampler, signature, budget).into();
    }
    let key = (Shape(&signature.params), budget, std::ptr::from_ref(sampler.domain).addr());
    if let Some(lists) = context.lists.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
        return lists.clone();
    }
    let lists: Arc<[Fields]> = argument_lists(sampler, signature, budget).into();
    context.lists.write().unwrap_or_else(PoisonError::into_inner).insert(key, lists.clone());
    lists
}

/// One argument, or none, for each parameter.
type Choices<'v> = Vec<Option<&'v Value>>;

/// The bases come first. There are none if a required parameter has no known value.
pub fn argument_lists(
    sampler: Sampler<'_, '_>,
    signature: &Signature,
    budget: usize,
) -> Vec<Fields> {
    let params = &signature.params;
    let examples = sampler.context.examples(&signature.name);
    if examples.is_empty() && params.iter().any(|param| !param.is_optional() && param.ty.is_any()) {
        return Vec::new();
    }
    let is_main = |param: &Param| !param.is_optional() || param.kind == ParamKind::Rest;
    let main_count = params.iter().filter(|param| is_main(param) && !param.ty.is_any()).count();
    let share = |param: &Param| match is_main(param) || main_count == 0 {
        _ if budget == 1 => usize::from(is_main(param)),
        true => (budget / if main_count == 0 { params.len() } else { main_count }).max(3),
        false => OPTIONAL_VALUES.min(budget / (2 * (params.len() - main_count))).max(2),
    };
    let columns: Vec<Vec<Value>> =
        params.iter().map(|param| column(sampler, param, share(param))).collect();
    let is_admitted = |args: &&Fields| args.values().all(|value| sampler.domain.admits(value));
    let shown = examples.iter().filter(is_admitted).take(3).map(|args| {
        params.iter().map(|param| args.get(&param.name).filter(|_| is_main(param))).collect()
    });
    let ordinary = (0..3).map(|turn| {
        let pick = |(place, (param, column)): (usize, (&Param, _))| {
            ordinary(Vec::as_slice(column), param, turn + place).filter(|_| is_main(param))
        };
        params.iter().zip(&columns).enumerate().map(pick).collect()
    });
    let is_whole = |row: &Choices<'_>| {
        row.iter().zip(params).all(|(value, param)| value.is_some() || param.is_optional())
    };
    let mut rows: Vec<Choices<'_>> = shown.chain(ordinary).filter(is_whole).collect();
    let Some(base) = rows.first().cloned() else { return Vec::new() };
    rows.dedup();
    rows.truncate(3.min(budget));
    let in_texts = embedded(&base, &columns, if examples.is_empty() { 0 } else { budget / 5 });
    if budget > 1 {
        rows.extend(varied(&base, &columns));
        rows.extend(in_texts.iter().map(|(place, text)| with(&base, *place, text)));
        rows.extend(combined(&base, &columns, params, budget / 6));
    }
    let mut lists = Vec::from_iter(rows.iter().filter_map(|row| fields(params, row)));
    if let Some(base) = lists.first().filter(|_| budget > 1) {
        let changes = super::zones::at_changes(params, base);
        lists.extend(changes.into_iter().filter(|args| is_admitted(&args)));
    }
    lists
}

fn column(sampler: Sampler<'_, '_>, param: &Param, count: usize) -> Vec<Value> {
    if count == 0 || matches!(param.ty, Type::Any | Type::Unsupported(_)) {
        return Vec::new();
    }
    let mut values =
        sampler.values(&param.argument_type(), count + usize::from(param.default.is_some()));
    let is_keyword = |key: &Value| matches!(key, Value::Str(key) if !key.is_empty() && key.chars().all(|char| char.is_ascii_alphabetic()));
    values.retain(|value| match value {
        Value::Dict(pairs) if param.kind == ParamKind::Keywords => {
            pairs.iter().all(|(key, _)| is_keyword(key))
        }
        _ => Some(value) != param.default.as_ref(),
    });
    values
}

/// Numbers and texts start with three ordinary values, so neighbouring parameters can differ.
fn ordinary<'v>(column: &'v [Value], param: &Param, turn: usize) -> Option<&'v Value> {
    let choices = if matches!(param.ty, Type::Int | Type::Float | Type::Str | Type::Class(_))
        && param.kind != ParamKind::Rest
    {
        3
    } else {
        1
    };
    column.get(turn % choices.min(column.len()).max(1))
}

fn with<'v>(base: &Choices<'v>, place: usize, value: &'v Value) -> Choices<'v> {
    let mut row = base.clone();
    row[place] = Some(value);
    row
}

fn varied<'v>(base: &Choices<'v>, columns: &'v [Vec<Value>]) -> Vec<Choices<'v>> {
    let of_place = |(place, column): (usize, &'v Vec<Value>)| {
        column.iter().map(|value| with(base, place, value)).collect()
    };
    interleaved(columns.iter().enumerate().map(of_place).collect())
}

/// The text of an example with an edge put before, inside or after it, since an edge alone is often
/// refused at once.
fn embedded(base: &Choices<'_>, columns: &[Vec<Value>], count: usize) -> Vec<(usize, Value)> {
    const EDGES: [&str; 12] =
        ["\n", " ", "é", "0", "\r\n", "\u{663}", "\t", "\x1c", "ß", "\u{a0}", "-", "e\u{301}"];
    let texts = base.iter().enumerate().filter_map(|(place, value)| match value {
        Some(Value::Str(text)) if columns[place].contains(&Value::str("")) => Some((place, text)),
        _ => None,
    });
    let of_text = |(place, text): (usize, &String)| {
        let cuts = [text.len(), 0, text.floor_char_boundary(text.len() / 2)];
        let edited = EDGES
            .iter()
            .zip(cuts.iter().cycle())
            .map(|(edge, &cut)| format!("{}{edge}{}", &text[..cut], &text[cut..]));
        edited.map(|text| (place, Value::Str(text))).collect()
    };
    interleaved(texts.map(of_text).collect()).into_iter().take(count).collect()
}

/// Rows in which the required parameters reach their edges together, and one that sets every parameter.
fn combined<'v>(
    base: &Choices<'v>,
    columns: &'v [Vec<Value>],
    params: &[Param],
    count: usize,
) -> Vec<Choices<'v>> {
    let row = |pick: &dyn Fn(usize, &'v [Value]) -> Option<&'v Value>| {
        (0..base.len())
            .map(|place| pick(place, &columns[place]).or(base[place]))
            .collect::<Choices<'v>>()
    };
    let together = |turn: usize| {
        row(&|place, column| {
            // Even turns take equal values, and odd ones values far apart; the last are the extremes.
            let index = if turn + 2 >= count {
                column.len().wrapping_sub(count - turn)
            } else {
                (3 + turn / 2 + (turn % 2) * place * 5) % column.len().max(1)
            };
            column.get(index).filter(|_| !params[place].is_optional())
        })
    };
    let required = params.iter().filter(|param| !param.is_optional()).count();
    let mut rows: Vec<_> = (0..if required > 1 { count } else { 0 }).map(together).collect();
    rows.push(row(&|place, column| column.first().filter(|_| base[place].is_none())));
    rows
}

/// Python can give `*args`, or a positional-only argument, only after all those before it.
fn fields(params: &[Param], row: &Choices<'_>) -> Option<Fields> {
    let is_empty = |param: &Param, value: &Value| {
        matches!(param.kind, ParamKind::Rest | ParamKind::Keywords) && value.children().is_empty()
    };
    let given = |place: usize| row[place].filter(|value| !is_empty(&params[place], value));
    let by_position = (0..params.len()).rfind(|&place| {
        matches!(params[place].kind, ParamKind::PositionalOnly | ParamKind::Rest)
            && given(place).is_some()
    });
    let mut args = Vec::with_capacity(params.len());
    for (place, param) in params.iter().enumerate() {
        let value = match given(place) {
            None if by_position.is_some_and(|last| place < last) => Some(
                param.default.as_ref().filter(|default| !matches!(default, Value::Opaque(_)))?,
            ),
            value => value,
        };
        args.extend(value.map(|value| (param.name.clone(), value.clone())));
    }
    Some(Fields(args))
}
