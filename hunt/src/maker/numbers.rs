//! Ints and floats: near constants, near each other, and at the edges of their types.

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use pyrity_corpora::{FloatDomain, Value, traps};

use super::{Maker, pick};

/// A loop of this many turns is still cheap.
const MODEST: i128 = 4096;

impl Maker<'_> {
    pub(super) fn int(&mut self) -> i64 {
        let number = match self.rng.u8(..20) {
            _ if self.narrow => self.rng.i128(-1..4) + i128::from(self.one_in(8)) * 10,
            0..5 => self.rng.i128(-3..13),
            5..7 => self.rng.i128(0..130),
            7..10 => self.constant() + self.nudge(),
            10 => self.constant().saturating_mul(self.rng.i128(-3..13)) + self.nudge(),
            11 => self.constant().saturating_mul(self.constant()).saturating_add(self.nudge()),
            12 | 13 => self.related().unwrap_or(1) + self.nudge(),
            14 => i128::from(pick(&mut self.rng, traps::INTS)) + self.nudge(),
            15 | 16 => self.round_number(),
            17 => self.rng.i128(-10_000..10_000),
            _ => self.of_any_size(),
        };
        self.within_domain(number)
    }

    pub(super) fn vary_int(&mut self, number: &BigInt) -> i64 {
        let number = i128::from(number.to_i64().unwrap_or(0));
        let varied = match self.rng.u8(..16) {
            0..3 => number + pick(&mut self.rng, &[-1, 1]),
            3 => number + self.rng.i128(-16..=16),
            4 => -number,
            5 => number * pick(&mut self.rng, &[2, 3, 10, 100]),
            6 => number / pick(&mut self.rng, &[2, 3, 10, 100]),
            7 => number + self.constant() * pick(&mut self.rng, &[-1, 1]),
            8 => number - number.checked_rem(self.constant()).unwrap_or(0),
            // A large number may be taken apart into bytes, as an address or a colour is.
            9 | 10 if (1 << 16..1 << 48).contains(&number) => {
                let shift = 8 * self.rng.u32(..=number.ilog2() / 8);
                let byte = (self.constant() + self.nudge()) & 0xff;
                number & !(0xff << shift) | byte << shift
            }
            _ => return self.int(),
        };
        self.within_domain(varied)
    }

    /// A number from either source.
    pub(super) fn constant(&mut self) -> i128 {
        self.rng
            .choice(&self.dictionary.ints)
            .map_or_else(|| self.rng.i128(1..11), |&number| number.into())
    }

    pub(super) fn nudge(&mut self) -> i128 {
        pick(&mut self.rng, &[0, 0, 0, 1, -1])
    }

    /// Another argument, or its length in characters or in bytes.
    fn related(&mut self) -> Option<i128> {
        let in_bytes = self.rng.bool();
        self.sibling(|value| match value {
            Value::Int(number) => number.to_i64().map(i128::from),
            Value::Str(text) => {
                Some(if in_bytes { text.len() } else { text.chars().count() } as i128)
            }
            Value::Bytes(bytes) => Some(bytes.len() as i128),
            _ => None,
        })
    }

    /// A few digits and then zeros, as thresholds, centuries and exact halves are.
    pub(super) fn round_number(&mut self) -> i128 {
        let zeros = if self.one_in(4) { self.rng.u32(..17) } else { self.rng.u32(..5) };
        let head = if self.rng.bool() { self.rng.i128(1..26) } else { self.rng.i128(1..200) * 5 };
        (head * 10_i128.pow(zeros) + self.nudge()) * self.sign()
    }

    fn of_any_size(&mut self) -> i128 {
        let bits = self.rng.u32(1..64);
        let size =
            if self.one_in(3) { (1 << bits) + self.nudge() } else { self.rng.i128(0..1 << bits) };
        size * self.sign()
    }

    fn sign(&mut self) -> i128 {
        if self.one_in(4) { -1 } else { 1 }
    }

    fn within_domain(&mut self, mut number: i128) -> i64 {
        if number.unsigned_abs() > MODEST.unsigned_abs() && self.rng.f32() > self.boldness {
            number %= 64;
        }
        let (min, max) = (self.domain.int.min, self.domain.int.max.max(self.domain.int.min));
        match i64::try_from(number) {
            Ok(number) if (min..=max).contains(&number) => number,
            _ if self.rng.bool() => self.rng.i64(min..=max),
            _ => number.clamp(min.into(), max.into()) as i64,
        }
    }

    /// A length that the code may treat differently: one of its constants, or past a power of two.
    pub(super) fn notable_length(&mut self) -> usize {
        let constant = self.constant() + self.nudge();
        match usize::try_from(constant) {
            Ok(length @ ..=1100) if !self.one_in(3) => length,
            _ => pick(&mut self.rng, &[8, 16, 21, 33, 33, 65, 81, 129, 201, 256, 257, 300]),
        }
    }

    pub(super) fn float(&mut self) -> f64 {
        let number = match self.rng.u8(..16) {
            _ if self.narrow => f64::from(self.rng.i8(-2..5)) / 2.0,
            0..3 => pick(&mut self.rng, traps::FLOATS),
            3 | 4 => self.int() as f64,
            5 => f64::from(self.rng.i8(..)) + 0.5,
            6..9 => {
                f64::from(self.rng.i16(-2000..)) / pick(&mut self.rng, &[8.0, 10.0, 100.0, 1000.0])
            }
            9 | 10 => self.float_constant(),
            11 => self.rng.f64(),
            12 => self
                .sibling(
                    |value| {
                        if let Value::Float(number) = value { Some(number.0) } else { None }
                    },
                )
                .unwrap_or(0.0),
            13 | 14 => self.rng.f64() * 10_f64.powi(self.rng.i32(-20..24)) * self.sign() as f64,
            _ => f64::from_bits(self.rng.u64(..)),
        };
        self.finite_if_asked(number)
    }

    pub(super) fn vary_float(&mut self, number: f64) -> f64 {
        let varied = match self.rng.u8(..16) {
            0 => -number,
            1 => number.next_up(),
            2 => number.next_down(),
            3 => number.floor() + pick(&mut self.rng, &[0.0, 0.5, 0.05, 0.005, 0.125]),
            4 => number * pick(&mut self.rng, &[2.0, 0.5, 10.0, 0.1, 1e6, 1e-6]),
            5 => number + pick(&mut self.rng, &[1.0, -1.0, 0.01, -0.01]),
            6 => number + self.float_constant(),
            7 => number * self.float_constant(),
            _ => return self.float(),
        };
        self.finite_if_asked(varied)
    }

    fn float_constant(&mut self) -> f64 {
        let constant =
            self.rng.choice(&self.dictionary.floats).copied().filter(|_| !self.one_in(3));
        constant.unwrap_or_else(|| self.constant() as f64) * self.sign() as f64
    }

    fn finite_if_asked(&self, number: f64) -> f64 {
        if self.domain.float == FloatDomain::Finite && !number.is_finite() { 0.0 } else { number }
    }
}
