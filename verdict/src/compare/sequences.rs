//! Lists, tuples, iterators, sets and dicts.

use pyrity_corpora::Value;

use super::pairing::{Unpaired, pair};
use super::{Compared, Comparison, Unequal};
use crate::path::{Step, Trail};

/// Up to this size, a dict's keys are looked up one by one, which needs no memory.
const SMALL: usize = 32;

impl Comparison<'_> {
    pub(super) fn collections(&mut self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        use Value::*;
        match (legacy, port) {
            (Set(legacy_items), Set(port_items))
            | (
                Unordered(legacy_items),
                List(port_items)
                | Tuple(port_items)
                | Iter(port_items)
                | Set(port_items)
                | Unordered(port_items),
            ) => self.any_order(at, legacy_items, port_items),
            (
                List(legacy_items) | Tuple(legacy_items) | Iter(legacy_items) | Set(legacy_items),
                Unordered(port_items),
            ) => self.any_order(at, legacy_items, port_items),
            (
                List(legacy_items) | Tuple(legacy_items) | Iter(legacy_items) | Set(legacy_items),
                List(port_items) | Tuple(port_items) | Iter(port_items) | Set(port_items),
            ) if self.is_unordered(at) => self.any_order(at, legacy_items, port_items),
            (
                List(legacy_items) | Tuple(legacy_items) | Iter(legacy_items),
                List(port_items) | Tuple(port_items) | Iter(port_items),
            ) => self.in_order(at, legacy_items, port_items),
            (Cut(_), Cut(_))
            | (Cut(_), List(_) | Tuple(_) | Iter(_))
            | (List(_) | Tuple(_) | Iter(_), Cut(_))
                if self.is_unordered(at) =>
            {
                self.unseen(
                    at,
                    format_args!(
                        "is cut at its bound, so its items cannot be compared in any order"
                    ),
                )
            }
            (Cut(legacy_items), Cut(port_items)) if at.is_result() => {
                self.items(at, legacy_items, port_items)
            }
            (Cut(legacy_items), Cut(port_items)) => {
                self.items(at, legacy_items, port_items)?;
                self.unseen(
                    at,
                    format_args!("is an iterator of over 1,000 items inside another value"),
                )
            }
            (Cut(legacy_items), List(port_items) | Tuple(port_items) | Iter(port_items)) => self
                .cut(
                    at,
                    legacy_items,
                    port_items,
                    port_items.len() > legacy_items.len(),
                    [legacy, port],
                ),
            (List(legacy_items) | Tuple(legacy_items) | Iter(legacy_items), Cut(port_items)) => {
                self.cut(
                    at,
                    legacy_items,
                    port_items,
                    legacy_items.len() > port_items.len(),
                    [legacy, port],
                )
            }
            (List(legacy_items) | Tuple(legacy_items) | Iter(legacy_items), Bytes(bytes))
                if same_bytes(legacy_items, bytes) =>
            {
                Ok(())
            }
            (_, Bytes(bytes)) => {
                self.collections(at, legacy, &List(bytes.iter().copied().map(Value::int).collect()))
            }
            _ => self.require(false, at, legacy, port),
        }
    }

    /// Compares as many items as both sides have.
    fn items(&mut self, at: &Trail<'_>, legacy_items: &[Value], port_items: &[Value]) -> Compared {
        let mut pairs = legacy_items.iter().zip(port_items).enumerate();
        pairs.try_for_each(|(index, (legacy, port))| {
            self.values(&at.then(Step::Index(index)), legacy, port)
        })
    }

    fn in_order(
        &mut self,
        at: &Trail<'_>,
        legacy_items: &[Value],
        port_items: &[Value],
    ) -> Compared {
        if let Err(Unequal(mut spot)) = self.items(at, legacy_items, port_items) {
            if let Some(spot) = spot.as_mut().filter(|spot| {
                !spot.reordered && legacy_items.len() > 1 && legacy_items.len() == port_items.len()
            }) {
                spot.reordered = self
                    .partners(at, legacy_items.iter().collect(), port_items.iter().collect())
                    .is_ok();
            }
            return Err(Unequal(spot));
        }
        if legacy_items.len() == port_items.len() {
            return Ok(());
        }
        let end = legacy_items.len().min(port_items.len());
        self.differ(&at.then(Step::Index(end)), legacy_items.get(end), port_items.get(end))
    }

    /// One side is cut. If the other goes on past the cut too, nothing shows that they differ.
    fn cut(
        &mut self,
        at: &Trail<'_>,
        legacy_items: &[Value],
        port_items: &[Value],
        goes_on: bool,
        [legacy, port]: [&Value; 2],
    ) -> Compared {
        self.items(at, legacy_items, port_items)?;
        self.require(goes_on, at, legacy, port)?;
        self.unseen(at, format_args!("is cut at its bound on one side only"))
    }

    fn any_order(
        &mut self,
        at: &Trail<'_>,
        legacy_items: &[Value],
        port_items: &[Value],
    ) -> Compared {
        let member = at.then(Step::Member);
        let aligned = legacy_items.len() == port_items.len()
            && (legacy_items.len() == 1
                || legacy_items.iter().zip(port_items).all(|(legacy, port)| {
                    legacy == port || self.probe(&member, legacy, port, true)
                }));
        if aligned {
            return legacy_items
                .iter()
                .zip(port_items)
                .try_for_each(|(legacy, port)| self.values(&member, legacy, port));
        }
        match self.partners(at, legacy_items.iter().collect(), port_items.iter().collect()) {
            Ok(_) if self.probing => Ok(()),
            Ok(partners) => legacy_items
                .iter()
                .zip(partners)
                .try_for_each(|(legacy, other)| self.values(&member, legacy, &port_items[other])),
            Err(Unpaired { legacy, port }) => self.differ(
                &member,
                legacy.map(|at| &legacy_items[at]),
                port.map(|at| &port_items[at]),
            ),
        }
    }

    fn partners(
        &mut self,
        at: &Trail<'_>,
        legacy_items: Vec<&Value>,
        port_items: Vec<&Value>,
    ) -> Result<Vec<usize>, Unpaired> {
        let member = at.then(Step::Member);
        let outer = std::mem::take(&mut self.passed_over);
        let mut paired = pair(&legacy_items, &port_items, |legacy, port| {
            self.probe(&member, legacy, port, true)
        });
        if paired.is_err() && self.passed_over && !self.strict {
            paired = pair(&legacy_items, &port_items, |legacy, port| {
                self.probe(&member, legacy, port, false)
            });
        }
        self.passed_over |= outer;
        paired
    }

    /// A dict of the Python's, against anything but a struct.
    pub(super) fn mapping(&mut self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        let legacy_items = legacy.pairs().unwrap_or_default();
        let order_counts = !self.is_in_world
            && self.rules.dict_order.unwrap_or(matches!(legacy, Value::OrderedDict(_)));
        let port_items = match port {
            Value::Dict(port_items) | Value::OrderedDict(port_items) => port_items,
            // A list of pairs is how Rust keeps an order without another crate.
            Value::List(items) | Value::Iter(items) if order_counts => {
                let pair =
                    |(key, value): &(Value, Value)| Value::Tuple(vec![key.clone(), value.clone()]);
                return self.in_order(
                    at,
                    &legacy_items.iter().map(pair).collect::<Vec<_>>(),
                    items,
                );
            }
            _ => return self.require(false, at, legacy, port),
        };
        self.dicts(at, legacy_items, port_items)?;
        if !order_counts || legacy_items.len() < 2 {
            return Ok(());
        }
        // A `HashMap` has no order, whichever its keys happen to come in.
        let mut keys = legacy_items
            .iter()
            .zip(port_items)
            .map(|((legacy_items, _), (port_items, _))| (legacy_items, port_items));
        let is_in_order = matches!(port, Value::OrderedDict(_))
            && keys.all(|(legacy_items, port_items)| {
                self.probe(&at.then(Step::Member), legacy_items, port_items, false)
            });
        self.require(is_in_order, at, legacy, port).map_err(|Unequal(mut spot)| {
            spot.iter_mut().for_each(|spot| spot.reordered = true);
            Unequal(spot)
        })
    }

    fn dicts(
        &mut self,
        at: &Trail<'_>,
        legacy_items: &[(Value, Value)],
        port_items: &[(Value, Value)],
    ) -> Compared {
        let is_ignored = |(key, _): &(Value, Value)| self.is_ignored(&at.then(Step::Key(key)));
        if !self.rules.ignore.is_empty() && legacy_items.iter().chain(port_items).any(is_ignored) {
            let [legacy, port] = [legacy_items, port_items].map(|items| {
                Vec::from_iter(items.iter().filter(|item| !is_ignored(item)).cloned())
            });
            return self.dicts(at, &legacy, &port);
        }
        if legacy_items.iter().map(|(key, _)| key).eq(port_items.iter().map(|(key, _)| key)) {
            return self.entries(at, legacy_items.iter().zip(port_items));
        }
        if let Some(partners) = small_partners(legacy_items, port_items) {
            return self.entries(
                at,
                legacy_items.iter().zip(partners).map(|(entry, other)| (entry, &port_items[other])),
            );
        }
        match self.partners(
            at,
            legacy_items.iter().map(|(key, _)| key).collect(),
            port_items.iter().map(|(key, _)| key).collect(),
        ) {
            Ok(partners) => self.entries(
                at,
                legacy_items.iter().zip(partners).map(|(entry, other)| (entry, &port_items[other])),
            ),
            Err(Unpaired { legacy: Some(index), .. }) => self.differ(
                &at.then(Step::Key(&legacy_items[index].0)),
                Some(&legacy_items[index].1),
                None,
            ),
            Err(Unpaired { port, .. }) => {
                let extra = port.map(|index| &port_items[index]);
                self.differ(
                    &at.then(extra.map_or(Step::Member, |(key, _)| Step::Key(key))),
                    None,
                    extra.map(|(_, value)| value),
                )
            }
        }
    }

    fn entries<'v>(
        &mut self,
        at: &Trail<'_>,
        mut pairs: impl Iterator<Item = (&'v (Value, Value), &'v (Value, Value))>,
    ) -> Compared {
        pairs.try_for_each(|((key, legacy), (other, port))| {
            self.values(&at.then(Step::Member), key, other)?;
            self.values(&at.then(Step::Key(key)), legacy, port)
        })
    }
}

pub(super) fn same_bytes(items: &[Value], bytes: &[u8]) -> bool {
    let is_byte = |(item, &byte): (&Value, &u8)| matches!(item, Value::Int(int) if u8::try_from(int) == Ok(byte));
    items.len() == bytes.len() && items.iter().zip(bytes).all(is_byte)
}

/// For each of our keys, where the very same key is among theirs.
fn small_partners(
    legacy_items: &[(Value, Value)],
    port_items: &[(Value, Value)],
) -> Option<[usize; SMALL]> {
    if legacy_items.len() != port_items.len() || legacy_items.len() > SMALL {
        return None;
    }
    let mut partners = [0; SMALL];
    for (index, (key, _)) in legacy_items.iter().enumerate() {
        partners[index] = (0..port_items.len())
            .find(|other| port_items[*other].0 == *key && !partners[..index].contains(other))?;
    }
    Some(partners)
}
