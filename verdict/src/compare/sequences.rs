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
            (Set(ours), Set(theirs))
            | (
                Unordered(ours),
                List(theirs) | Tuple(theirs) | Iter(theirs) | Set(theirs) | Unordered(theirs),
            ) => self.any_order(at, ours, theirs),
            (List(ours) | Tuple(ours) | Iter(ours) | Set(ours), Unordered(theirs)) => {
                self.any_order(at, ours, theirs)
            }
            (
                List(ours) | Tuple(ours) | Iter(ours) | Set(ours),
                List(theirs) | Tuple(theirs) | Iter(theirs) | Set(theirs),
            ) if self.is_unordered(at) => self.any_order(at, ours, theirs),
            (
                List(ours) | Tuple(ours) | Iter(ours),
                List(theirs) | Tuple(theirs) | Iter(theirs),
            ) => self.in_order(at, ours, theirs),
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
            (Cut(ours), Cut(theirs)) if at.is_result() => self.items(at, ours, theirs),
            (Cut(ours), Cut(theirs)) => {
                self.items(at, ours, theirs)?;
                self.unseen(
                    at,
                    format_args!("is an iterator of over 1,000 items inside another value"),
                )
            }
            (Cut(ours), List(theirs) | Tuple(theirs) | Iter(theirs)) => {
                self.cut(at, ours, theirs, theirs.len() > ours.len(), [legacy, port])
            }
            (List(ours) | Tuple(ours) | Iter(ours), Cut(theirs)) => {
                self.cut(at, ours, theirs, ours.len() > theirs.len(), [legacy, port])
            }
            (List(ours) | Tuple(ours) | Iter(ours), Bytes(bytes)) if same_bytes(ours, bytes) => {
                Ok(())
            }
            (_, Bytes(bytes)) => {
                self.collections(at, legacy, &List(bytes.iter().copied().map(Value::int).collect()))
            }
            _ => self.require(false, at, legacy, port),
        }
    }

    /// Compares as many items as both sides have.
    fn items(&mut self, at: &Trail<'_>, ours: &[Value], theirs: &[Value]) -> Compared {
        let mut pairs = ours.iter().zip(theirs).enumerate();
        pairs.try_for_each(|(index, (legacy, port))| {
            self.values(&at.then(Step::Index(index)), legacy, port)
        })
    }

    fn in_order(&mut self, at: &Trail<'_>, ours: &[Value], theirs: &[Value]) -> Compared {
        if let Err(Unequal(mut spot)) = self.items(at, ours, theirs) {
            if let Some(spot) = spot
                .as_mut()
                .filter(|spot| !spot.reordered && ours.len() > 1 && ours.len() == theirs.len())
            {
                spot.reordered =
                    self.partners(at, ours.iter().collect(), theirs.iter().collect()).is_ok();
            }
            return Err(Unequal(spot));
        }
        if ours.len() == theirs.len() {
            return Ok(());
        }
        let end = ours.len().min(theirs.len());
        self.differ(&at.then(Step::Index(end)), ours.get(end), theirs.get(end))
    }

    /// One side is cut. If the other goes on past the cut too, nothing shows that they differ.
    fn cut(
        &mut self,
        at: &Trail<'_>,
        ours: &[Value],
        theirs: &[Value],
        goes_on: bool,
        [legacy, port]: [&Value; 2],
    ) -> Compared {
        self.items(at, ours, theirs)?;
        self.require(goes_on, at, legacy, port)?;
        self.unseen(at, format_args!("is cut at its bound on one side only"))
    }

    fn any_order(&mut self, at: &Trail<'_>, ours: &[Value], theirs: &[Value]) -> Compared {
        let member = at.then(Step::Member);
        let aligned = ours.len() == theirs.len()
            && (ours.len() == 1
                || ours.iter().zip(theirs).all(|(legacy, port)| {
                    legacy == port || self.probe(&member, legacy, port, true)
                }));
        if aligned {
            return ours
                .iter()
                .zip(theirs)
                .try_for_each(|(legacy, port)| self.values(&member, legacy, port));
        }
        match self.partners(at, ours.iter().collect(), theirs.iter().collect()) {
            Ok(_) if self.probing => Ok(()),
            Ok(partners) => ours
                .iter()
                .zip(partners)
                .try_for_each(|(legacy, other)| self.values(&member, legacy, &theirs[other])),
            Err(Unpaired { legacy, port }) => {
                self.differ(&member, legacy.map(|at| &ours[at]), port.map(|at| &theirs[at]))
            }
        }
    }

    fn partners(
        &mut self,
        at: &Trail<'_>,
        ours: Vec<&Value>,
        theirs: Vec<&Value>,
    ) -> Result<Vec<usize>, Unpaired> {
        let member = at.then(Step::Member);
        let outer = std::mem::take(&mut self.passed_over);
        let mut paired =
            pair(&ours, &theirs, |legacy, port| self.probe(&member, legacy, port, true));
        if paired.is_err() && self.passed_over && !self.strict {
            paired = pair(&ours, &theirs, |legacy, port| self.probe(&member, legacy, port, false));
        }
        self.passed_over |= outer;
        paired
    }

    /// A dict of the Python's, against anything but a struct.
    pub(super) fn mapping(&mut self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        let ours = legacy.pairs().unwrap_or_default();
        let order_counts = self.rules.dict_order.unwrap_or(matches!(legacy, Value::OrderedDict(_)));
        let theirs = match port {
            Value::Dict(theirs) | Value::OrderedDict(theirs) => theirs,
            // A list of pairs is how Rust keeps an order without another crate.
            Value::List(items) | Value::Iter(items) if order_counts => {
                let pair =
                    |(key, value): &(Value, Value)| Value::Tuple(vec![key.clone(), value.clone()]);
                return self.in_order(at, &ours.iter().map(pair).collect::<Vec<_>>(), items);
            }
            _ => return self.require(false, at, legacy, port),
        };
        self.dicts(at, ours, theirs)?;
        if !order_counts || ours.len() < 2 {
            return Ok(());
        }
        // A `HashMap` has no order, whichever its keys happen to come in.
        let mut keys = ours.iter().zip(theirs).map(|((ours, _), (theirs, _))| (ours, theirs));
        let is_in_order = matches!(port, Value::OrderedDict(_))
            && keys.all(|(ours, theirs)| self.probe(&at.then(Step::Member), ours, theirs, false));
        self.require(is_in_order, at, legacy, port).map_err(|Unequal(mut spot)| {
            spot.iter_mut().for_each(|spot| spot.reordered = true);
            Unequal(spot)
        })
    }

    fn dicts(
        &mut self,
        at: &Trail<'_>,
        ours: &[(Value, Value)],
        theirs: &[(Value, Value)],
    ) -> Compared {
        if ours.iter().map(|(key, _)| key).eq(theirs.iter().map(|(key, _)| key)) {
            return self.entries(at, ours.iter().zip(theirs));
        }
        if let Some(partners) = small_partners(ours, theirs) {
            return self.entries(
                at,
                ours.iter().zip(partners).map(|(entry, other)| (entry, &theirs[other])),
            );
        }
        match self.partners(
            at,
            ours.iter().map(|(key, _)| key).collect(),
            theirs.iter().map(|(key, _)| key).collect(),
        ) {
            Ok(partners) => self.entries(
                at,
                ours.iter().zip(partners).map(|(entry, other)| (entry, &theirs[other])),
            ),
            Err(Unpaired { legacy: Some(index), .. }) => {
                self.differ(&at.then(Step::Key(&ours[index].0)), Some(&ours[index].1), None)
            }
            Err(Unpaired { port, .. }) => {
                let extra = port.map(|index| &theirs[index]);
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
fn small_partners(ours: &[(Value, Value)], theirs: &[(Value, Value)]) -> Option<[usize; SMALL]> {
    if ours.len() != theirs.len() || ours.len() > SMALL {
        return None;
    }
    let mut partners = [0; SMALL];
    for (index, (key, _)) in ours.iter().enumerate() {
        partners[index] = (0..theirs.len())
            .find(|other| theirs[*other].0 == *key && !partners[..index].contains(other))?;
    }
    Some(partners)
}
