//! Ints beyond `i64`, for the parameters whose type in the port holds them.

use num_bigint::BigInt;
use pyrity_corpora::{Input, Value};

use super::{Maker, pick};

impl Maker<'_> {
    /// Now and then puts such an int in place of one of the input's.
    pub(super) fn perhaps_widen(&mut self, input: &mut Input) {
        if self.wide_ints.is_empty() || !self.one_in(12) || self.rng.f32() > self.boldness {
            return;
        }
        let edge = BigInt::from(1) << pick(&mut self.rng, &[63_u32, 63, 64, 64, 65, 100, 127, 128]);
        let offset = pick(&mut self.rng, &[0, 0, -1, -1, 1, -2, 1000]);
        let (number, is_negative): (BigInt, _) = (edge + offset, self.one_in(4));
        let mut places = Vec::new();
        self.each_wide_place(input, |value, range| places.push((value, range.clone())));
        if let Some((value, (least, greatest))) = self.rng.choice(places) {
            let number = if is_negative && least < BigInt::ZERO { -number } else { number };
            *value = Value::Int(BigInt::clamp(number, least, greatest));
        }
    }

    /// The input with a zero for each int that only the port's wide types admit.
    pub fn without_wide_ints(&self, input: &Input) -> Input {
        let mut input = input.clone();
        self.each_wide_place(&mut input, |value, (least, greatest)| {
            if matches!(value, Value::Int(number) if *least <= *number && *number <= *greatest) {
                *value = Value::int(0);
            }
        });
        input
    }

    /// The ints of wide parameters, alone or in a list.
    fn each_wide_place<'v>(
        &self,
        input: &'v mut Input,
        mut visit: impl FnMut(&'v mut Value, &(BigInt, BigInt)),
    ) {
        for call in &mut input.calls {
            for (name, value) in &mut call.args.0 {
                let Some(range) = self.wide_ints.get(&(call.function.clone(), name.clone())) else {
                    continue;
                };
                let values = match value {
                    Value::List(items) => items.iter_mut().collect(),
                    other => vec![other],
                };
                let ints = values.into_iter().filter(|value| matches!(value, Value::Int(_)));
                ints.for_each(|value| visit(value, range));
            }
        }
    }
}
