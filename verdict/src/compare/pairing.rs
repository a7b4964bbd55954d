//! Gives each item of one side a partner on the other, whatever their order.
//!
//! Both sides are sorted by a key that equal values nearly always share, so a partner is usually the
//! first one tried. The key only guides the search: `fits` alone decides.

use std::collections::{BTreeSet, VecDeque};

use num_traits::ToPrimitive;
use pyrity_corpora::{Fields, Scalar, Value, fold_name};

/// The first item that is left over, on either side or both.
pub(super) struct Unpaired {
    pub legacy: Option<usize>,
    pub port: Option<usize>,
}

/// For each of our items, the index of its partner.
pub(super) fn pair(
    python: &[&Value],
    rust: &[&Value],
    fits: impl FnMut(&Value, &Value) -> bool,
) -> Result<Vec<usize>, Unpaired> {
    let names = &field_names(python) & &field_names(rust);
    let order = sorted(rust, &names);
    let mut search = Matching {
        python,
        rust: order.iter().map(|&index| rust[index]).collect(),
        fits,
        free: (0..rust.len()).collect(),
        owner: vec![0; rust.len()],
        partner: vec![0; python.len()],
    };
    let mut near = 0;
    for item in sorted(python, &names) {
        if let Some(place) = search.free_partner(item, near) {
            search.join(item, place);
            near = place;
        } else if !search.make_room(item) {
            let after = search.free.range(near..).next().or(search.free.first());
            let last_one = after.filter(|_| search.free.len() == 1 && python.len() == rust.len());
            return Err(Unpaired { legacy: Some(item), port: last_one.map(|&place| order[place]) });
        }
    }
    match search.free.first() {
        Some(&place) => Err(Unpaired { legacy: None, port: Some(order[place]) }),
        None => Ok(search.partner.iter().map(|&place| order[place]).collect()),
    }
}

/// A matching under way. A place is an index into `theirs`, which is sorted.
struct Matching<'v, F> {
    python: &'v [&'v Value],
    rust: Vec<&'v Value>,
    fits: F,
    free: BTreeSet<usize>,
    owner: Vec<usize>,
    partner: Vec<usize>,
}

impl<F: FnMut(&Value, &Value) -> bool> Matching<'_, F> {
    fn join(&mut self, item: usize, place: usize) {
        self.free.remove(&place);
        self.owner[place] = item;
        self.partner[item] = place;
    }

    /// Looks outwards from `near`.
    fn free_partner(&mut self, item: usize, near: usize) -> Option<usize> {
        let (mut after, mut before) = (self.free.range(near..), self.free.range(..near).rev());
        let steps = std::iter::repeat_with(|| [after.next(), before.next()])
            .take_while(|step| *step != [None, None]);
        steps
            .flatten()
            .flatten()
            .copied()
            .find(|&place| (self.fits)(self.python[item], self.rust[place]))
    }

    /// Closeness is not transitive, so an item may need a partner that another has taken and can
    /// spare. This searches breadth first for a chain of such moves.
    fn make_room(&mut self, start: usize) -> bool {
        let mut unvisited: Vec<usize> = (0..self.rust.len()).collect();
        let mut wanted_by = vec![start; self.rust.len()];
        let mut tried = BTreeSet::new();
        let mut queue = VecDeque::from([start]);
        while let Some(item) = queue.pop_front() {
            if !tried.insert(self.python[item]) {
                continue;
            }
            let fitting: Vec<usize> = unvisited
                .extract_if(.., |place| (self.fits)(self.python[item], self.rust[*place]))
                .collect();
            for place in fitting {
                wanted_by[place] = item;
                if self.free.contains(&place) {
                    self.shift(start, place, &wanted_by);
                    return true;
                }
                queue.push_back(self.owner[place]);
            }
        }
        false
    }

    fn shift(&mut self, start: usize, mut place: usize, wanted_by: &[usize]) {
        loop {
            let item = wanted_by[place];
            let given_up = self.partner[item];
            self.join(item, place);
            if item == start {
                return;
            }
            place = given_up;
        }
    }
}

/// The names of fields and keys on one side. Only those of both sides go into a sort key.
fn field_names(values: &[&Value]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for value in values {
        value.any(&mut |part| {
            match part {
                Value::Object(object) => {
                    names.extend(object.fields.iter().map(|(name, _)| fold_name(name)))
                }
                Value::Dict(pairs) | Value::OrderedDict(pairs) => {
                    names.extend(pairs.iter().map(|(key, _)| key_name(key)))
                }
                _ => {}
            }
            false
        });
    }
    names
}

fn key_name(key: &Value) -> String {
    match key {
        Value::Str(name) => fold_name(name),
        _ => key.to_string(),
    }
}

fn sorted(values: &[&Value], names: &BTreeSet<String>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by_cached_key(|&index| {
        let mut key = SortKey { names, exact: Vec::new(), rough: Vec::new() };
        key.add(values[index]);
        (key.exact, key.rough, values[index])
    });
    order
}

/// A value flattened to its leaves. Numbers are kept apart and sort last, since a tolerance lets
/// them stray.
struct SortKey<'n> {
    names: &'n BTreeSet<String>,
    exact: Vec<Value>,
    rough: Vec<Value>,
}

impl SortKey<'_> {
    fn add(&mut self, value: &Value) {
        match value {
            Value::Int(int) => self.rough.push(Value::float(int.to_f64().unwrap_or(0.0))),
            Value::Float(_) => self.rough.push(value.clone()),
            Value::Scalar(Scalar::Decimal | Scalar::TimeDelta, text) => {
                self.rough.push(Value::float(text.parse().unwrap_or(0.0)))
            }
            Value::Bytes(bytes) => {
                self.rough.extend(bytes.iter().map(|&byte| Value::float(byte.into())))
            }
            Value::Array(array) => array.items().iter().for_each(|item| self.add(item)),
            Value::Built(built) => self.add(&built.value),
            Value::Scalar(Scalar::DateTime, text) => {
                self.exact.push(Value::str(pyrity_corpora::Moment::of(text).local))
            }
            Value::Member(member) => self.exact.push(Value::Str(fold_name(&member.name))),
            Value::Dict(pairs) | Value::OrderedDict(pairs) => {
                self.add_named(pairs.iter().map(|(key, value)| (key_name(key), value)))
            }
            Value::Object(object) if self.shares(&object.fields) => {
                self.add_named(object.fields.iter().map(|(name, value)| (fold_name(name), value)));
            }
            Value::Object(object) => match &object.plain {
                Some(plain) => self.add(plain),
                None => self.exact.extend(object.text.clone().map(Value::Str)),
            },
            Value::List(items)
            | Value::Tuple(items)
            | Value::Set(items)
            | Value::Iter(items)
            | Value::Cut(items) => {
                items.iter().for_each(|item| self.add(item));
            }
            _ => self.exact.push(value.clone()),
        }
    }

    fn shares(&self, fields: &Fields) -> bool {
        fields.iter().any(|(name, _)| self.names.contains(&fold_name(name)))
    }

    fn add_named<'v>(&mut self, fields: impl Iterator<Item = (String, &'v Value)>) {
        let mut shared: Vec<_> = fields.filter(|(name, _)| self.names.contains(name)).collect();
        shared.sort();
        for (name, value) in shared {
            self.exact.push(Value::Str(name));
            self.add(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each row gives two forms of one value. A side holds them in turn, so only a key that is the
    /// same for both sorts the sides alike.
    #[test]
    #[rustfmt::skip]
    fn equal_values_of_unlike_forms_are_paired_at_the_first_try() {
        fn object(class: &str, fields: serde_json::Value) -> serde_json::Value {
            json!({ "$object": { "class": class, "fields": fields } })
        }
        let rows: [fn(u8, bool) -> [serde_json::Value; 2]; 10] = [
            |n, _| [json!(n), json!(f64::from(n))],
            |n, _| [json!(n), json!({ "$decimal": format!("{n}.0") })],
            |n, _| [json!([n]), json!({ "$bytes": hex::encode([n]) })],
            |n, _| [json!([n]), json!({ "$tuple": [n] })],
            |n, _| ["A_", "a"].map(|stem| json!({ "$enum": { "class": "K", "name": format!("{stem}{n}") } })),
            |n, _| [json!(n), json!({ "$object": { "class": "N", "plain": n } })],
            |n, _| [json!(n.to_string()), json!({ "$object": { "class": "N", "text": n.to_string() } })],
            |n, _| [json!({ "k": n }), json!({ "k": f64::from(n) })],
            |n, _| [json!({ "aB": n }), object("P", json!({ "a_b": n }))],
            |n, port| ["P", "Q"].map(|class| object(class, if port { json!({ "a": !n, "x": n }) } else { json!({ "x": n }) })),
        ];
        for forms in rows {
            let [python, rust] = [false, true].map(|port| {
                let form = |n| forms(n, port)[usize::from((n % 2 == 0) == port)].take();
                (0..20).map(|n| serde_json::from_value(form(n)).unwrap()).collect::<Vec<Value>>()
            });
            let mut tries = 0;
            let paired = pair(&Vec::from_iter(&python), &Vec::from_iter(&rust), |legacy, port| {
                tries += 1;
                python.iter().zip(&rust).any(|partners| partners == (legacy, port))
            });
            assert_eq!((paired.ok(), tries), (Some((0..20).collect()), 20), "{}", python[0]);
        }
    }
}
