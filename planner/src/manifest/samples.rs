//! The edge values of each type.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use pyrity_corpora::{Class, ClassKind, Domain, New, Type, Value, traps};

use super::{Context, edges};
use crate::api::concrete_classes;

/// Deeper than this, only one value of a type is made, and a little deeper none.
const VARIED_DEPTH: usize = 3;
const MAX_DEPTH: usize = 6;
/// Keeps objects that are made of objects small enough to read.
const MAX_WEIGHT: u64 = 10_000;

/// The instances made so far, by class, depth, count and the address of the domain.
pub type Instances = Mutex<HashMap<(String, usize, usize, usize), Vec<Value>>>;

#[derive(Clone, Copy)]
pub struct Sampler<'c, 'a> {
    pub context: &'c Context<'a>,
    pub domain: &'a Domain,
    pub depth: usize,
}

impl Sampler<'_, '_> {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    /// About `count` values within the domain: a few ordinary ones first, then the edges.
    pub fn values(self, ty: &Type, count: usize) -> Vec<Value> {
        let count = if self.depth > VARIED_DEPTH { 1 } else { count };
        let mut values = match ty {
            _ if self.depth > MAX_DEPTH && !ty.options().contains(&Type::None) => Vec::new(),
            _ if self.depth > MAX_DEPTH => vec![Value::None],
            Type::Any | Type::Unsupported(_) | Type::Callable(_) => Vec::new(),
            Type::None => vec![Value::None],
            Type::Bool => vec![Value::Bool(true), Value::Bool(false)],
            Type::Int => self.ints(),
            Type::Float => {
                [1.25, 3.5, 12.75].iter().chain(traps::FLOATS).copied().map(Value::float).collect()
            }
            Type::Str if count <= 3 => ORDINARY_TEXTS.into_iter().map(Value::str).collect(),
            Type::Str => ORDINARY_TEXTS
                .iter()
                .chain(traps::TEXTS)
                .copied()
                .map(Value::str)
                .chain([Value::Str("ab ".repeat(90))])
                .collect(),
            Type::Bytes => [&b"hello"[..]]
                .iter()
                .chain(traps::BYTES)
                .map(|bytes| Value::Bytes(bytes.to_vec()))
                .collect(),
            Type::Scalar(kind) => traps::scalars(*kind)
                .iter()
                .map(|text| Value::Scalar(*kind, (*text).to_owned()))
                .collect(),
            Type::Literal(values) => values.clone(),
            Type::List(item) => {
                self.collections(item, count).into_iter().map(Value::List).collect()
            }
            Type::TupleOf(item) => {
                self.collections(item, count).into_iter().map(Value::Tuple).collect()
            }
            Type::Set(item) => self
                .collections(item, count)
                .into_iter()
                .filter(|items| items.iter().all(is_hashable))
                .map(Value::set)
                .collect(),
            Type::Iter(item) => {
                self.collections(item, count).into_iter().map(Value::Iter).collect()
            }
            Type::Built(class, plain) => {
                self.values(plain, count).into_iter().map(|it| Value::built(class, it)).collect()
            }
            Type::Array(array) => self.arrays(*array, count),
            Type::Dict(key, value) => self.dicts(key, value, count),
            Type::Tuple(items) => {
                self.rows(items.iter(), count).into_iter().map(Value::Tuple).collect()
            }
            Type::Union(options) => self.either(options, count),
            Type::Class(name) => self
                .context
                .api
                .classes
                .get(name)
                .map(|class| self.instances(class, count))
                .unwrap_or_default(),
        };
        values.retain(|value| self.domain.admits(value));
        spread(values, count)
    }

    fn ints(self) -> Vec<Value> {
        let (min, max) = (self.domain.int.min, self.domain.int.max);
        let ordinary = [3, 5, 12].map(|number: i64| number.max(min).min(max));
        let ends = [min, max].into_iter().filter(|end| !traps::INTS.contains(end));
        ordinary
            .into_iter()
            .chain(traps::INTS.iter().copied())
            .chain(ends)
            .map(Value::int)
            .collect()
    }

    /// Takes from each option in turn; `None` comes last, so that it is never the base.
    fn either(self, options: &[Type], count: usize) -> Vec<Value> {
        let others = options.iter().filter(|option| **option != Type::None);
        let share = count.div_ceil(others.clone().count().max(1));
        let mut values = interleaved(others.map(|option| self.values(option, share)).collect());
        if options.contains(&Type::None) {
            values.insert(values.len().min(1), Value::None);
        }
        values
    }

    /// Lists that are short, empty, unsorted, repetitive and long, and that hold each edge of an item.
    fn collections(self, item: &Type, count: usize) -> Vec<Vec<Value>> {
        let items = match item {
            Type::Any => interleaved(
                [Type::Int, Type::Str].map(|guess| self.deeper().values(&guess, 3)).into(),
            )
            .into_iter()
            .step_by(2)
            .collect(),
            _ => self.deeper().values(item, count.max(3)),
        };
        if items.is_empty() {
            return vec![Vec::new()];
        }
        let pick = |places: &[usize]| {
            places.iter().map(|place| items[place % items.len()].clone()).collect::<Vec<_>>()
        };
        let shapes: [&[usize]; 7] =
            [&[1, 0, 2], &[], &[0], &[0, 1], &[0, 0], &[0, 1, 0], &[2, 1, 1, 0]];
        let mut lists: Vec<_> = shapes.iter().take(count).map(|shape| pick(shape)).collect();
        if count > shapes.len() {
            let patterns =
                |place: usize| [vec![place], vec![0, place], vec![place, place], vec![place, 1, 0]];
            lists.extend((3..items.len()).map(|place| pick(&patterns(place)[place % 4])));
            lists.push(pick(&(0..items.len().min(24)).collect::<Vec<_>>()));
        }
        lists
    }

    fn dicts(self, key: &Type, value: &Type, count: usize) -> Vec<Value> {
        let or = |ty: &Type, guess: Type| if ty.is_any() { guess } else { ty.clone() };
        let pair = Type::Tuple(vec![or(key, Type::Str), or(value, Type::Int)]);
        let dict = |pairs: Vec<Value>| {
            let pairs = crate::eval::pairs(Value::List(pairs))?;
            pairs.iter().all(|(key, _)| is_hashable(key)).then(|| crate::eval::dict(pairs))
        };
        // The pair is no level of its own.
        Self { depth: self.depth.saturating_sub(1), ..self }
            .collections(&pair, count)
            .into_iter()
            .filter_map(dict)
            .collect()
    }

    /// Rows with a value of each type: ordinary ones, then one place varied at a time.
    fn rows<'t>(
        self,
        types: impl ExactSizeIterator<Item = &'t Type>,
        count: usize,
    ) -> Vec<Vec<Value>> {
        let share = if count == 1 { 1 } else { count.div_ceil(types.len().max(1)).max(3) };
        let columns: Vec<_> = types.map(|ty| self.deeper().values(ty, share)).collect();
        if columns.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        let ordinary = |turn: usize| {
            columns
                .iter()
                .enumerate()
                .map(|(place, column)| column[(turn + place) % column.len().min(3)].clone())
                .collect::<Vec<_>>()
        };
        let varied = columns.iter().enumerate().map(|(place, column)| {
            let with = |value: &Value| {
                let mut row = ordinary(0);
                row[place] = value.clone();
                row
            };
            column.iter().map(with).collect()
        });
        (0..3).map(ordinary).chain(interleaved(varied.collect())).collect()
    }

    /// Remembered, since classes that take one another would else cost exponential time.
    fn instances(self, class: &Class, count: usize) -> Vec<Value> {
        let count = if self.depth > VARIED_DEPTH { 1 } else { count };
        let key = (class.name.clone(), self.depth, count, std::ptr::from_ref(self.domain).addr());
        let known = || self.context.instances.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(values) = known().get(&key) {
            return values.clone();
        }
        let mut values = self.new_instances(class, count);
        values.retain(|value| value.weight() <= MAX_WEIGHT);
        let values = spread(values, count);
        known().insert(key, values.clone());
        values
    }

    fn new_instances(self, class: &Class, count: usize) -> Vec<Value> {
        let api = self.context.api;
        match class.kind {
            ClassKind::Enum => class.members.clone(),
            ClassKind::Exception => Vec::new(),
            _ if self.depth > MAX_DEPTH => Vec::new(),
            ClassKind::Abstract => interleaved(
                concrete_classes(api, &class.name)
                    .into_iter()
                    .take(8)
                    .map(|heir| self.deeper().instances(heir, count.div_ceil(2)))
                    .collect(),
            ),
            ClassKind::TypedDict => {
                let rows = self.rows(class.fields.iter().map(|field| &field.ty), count).into_iter();
                rows.map(|row| {
                    Value::Dict(
                        class.fields.iter().map(|field| Value::str(&field.name)).zip(row).collect(),
                    )
                })
                .collect()
            }
            ClassKind::Plain | ClassKind::Record => {
                let lists = api
                    .constructor(&class.name)
                    .map(|constructor| edges::argument_lists(self.deeper(), constructor, count))
                    .unwrap_or_default();
                lists
                    .into_iter()
                    .map(|args| Value::New(New { class: class.name.clone(), args }.into()))
                    .collect()
            }
        }
    }
}

const ORDINARY_TEXTS: [&str; 3] = ["hello world", "abc", "Foo"];

fn is_hashable(value: &Value) -> bool {
    !value.any(&mut |part| {
        matches!(part, Value::List(_) | Value::Dict(_) | Value::Set(_) | Value::Array(_))
    })
}

/// The first of each list, then the second of each, and so on.
pub fn interleaved<T>(lists: Vec<Vec<T>>) -> Vec<T> {
    let mut ranked: Vec<_> =
        lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

/// At most `count` items: the first ones, and others at even steps up to the last.
pub fn spread<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let first = if count <= 6 { count } else { (count / 3).max(6) };
    let (others, wanted) = (items.len().saturating_sub(first), count - first);
    let is_kept = |index: usize| {
        index < first || (index - first + 1) * wanted / others > (index - first) * wanted / others
    };
    items
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_kept(*index))
        .map(|(_, item)| item)
        .collect()
}
