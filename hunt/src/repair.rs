//! Mends the check digits of a text that has been changed, from the comparison that refused it.

use std::collections::BTreeSet;

use num_traits::ToPrimitive;
use pyrity_corpora::{Input, Outcome, Value};

use crate::leaves::{leaves, with_part};

const MOST_TEXTS: usize = 4;
/// The check is among the last things that a refused call has compared.
const MOST_PAIRS: usize = 24;
const MODULI: [i64; 3] = [10, 11, 97];

/// Code refuses an input by raising, or by returning `False`, `None` or -1.
pub fn is_acceptance(outcome: &Outcome) -> bool {
    let is_no =
        |it: &Value| matches!(it, Value::Bool(false) | Value::None) || *it == Value::int(-1);
    outcome.end.is_success() && !outcome.value().is_some_and(is_no)
}

/// Variants of `input` in which what seems to be a checksum is what the code has worked out.
pub fn repairs(input: &Input, operands: &[(Value, Value)]) -> Vec<Input> {
    let pairs = operands.iter().flat_map(|(left, right)| [(left, right), (right, left)]);
    let pairs = Vec::from_iter(pairs.filter(|(seen, wanted)| seen != wanted));
    let ints = |(seen, wanted): &(&Value, &Value)| match (seen, wanted) {
        (Value::Int(seen), Value::Int(wanted)) => seen.to_i64().zip(wanted.to_i64()),
        _ => None,
    };
    let is_text = |(_, leaf): &(usize, &Value)| matches!(leaf, Value::Str(_) | Value::Bytes(_));
    let mut inputs = Vec::new();
    for (index, leaf) in leaves(input).into_iter().filter(is_text).take(MOST_TEXTS) {
        let (text, mut mended) = (leaf.as_bytes(), BTreeSet::new());
        for (seen, wanted) in pairs.iter().filter_map(ints).take(2 * MOST_PAIRS) {
            let forms = spellings(seen, leaf).into_iter().zip(spellings(wanted, leaf));
            mended.extend(forms.filter_map(|(seen, wanted)| with_last(text, &seen?, &wanted?)));
            mended.extend(shifted(text, wanted.wrapping_sub(seen)));
        }
        let texts = pairs.iter().filter(|pair| matches!(pair.0, Value::Str(_) | Value::Bytes(_)));
        let texts = texts.map(|(seen, wanted)| (seen.as_bytes(), wanted.as_bytes()));
        mended.extend(texts.filter_map(|(seen, wanted)| with_last(text, seen, wanted)));
        let values = mended.into_iter().filter_map(|bytes| match leaf {
            Value::Str(_) => String::from_utf8(bytes).ok().map(Value::Str),
            _ => Some(Value::Bytes(bytes)),
        });
        inputs.extend(values.filter(|it| it != leaf).map(|it| with_part(input, index, it)));
    }
    inputs
}

/// The ways in which a sum of one, two or four bytes is written; `None` where it does not fit.
fn spellings(number: i64, within: &Value) -> Vec<Option<Vec<u8>>> {
    let of_width = |width: usize| {
        let (bytes, digits) = (number.to_be_bytes()[8 - width..].to_vec(), 2 * width);
        let mut forms = [
            format!("{number:0digits$x}"),
            format!("{number:0digits$X}"),
            format!("{number:0width$}"),
        ]
        .map(String::into_bytes)
        .to_vec();
        if matches!(within, Value::Bytes(_)) {
            forms.extend([bytes.iter().rev().copied().collect(), bytes]);
        }
        let fits = (0..1 << (8 * width)).contains(&number);
        forms.into_iter().map(move |form| fits.then_some(form))
    };
    [1, 2, 4].into_iter().flat_map(of_width).collect()
}

/// `wanted` in place of the last `seen`, if that is as long.
fn with_last(text: &[u8], seen: &[u8], wanted: &[u8]) -> Option<Vec<u8>> {
    let at = text.windows(seen.len().max(1)).rposition(|window| window == seen)?;
    (seen.len() == wanted.len()).then(|| [&text[..at], wanted, &text[at + seen.len()..]].concat())
}

/// For a sum that takes in its own check digits, as Luhn's and an IBAN's do: the first or the last
/// digits move by what the remainder lacks.
fn shifted(text: &[u8], lacking: i64) -> Vec<Vec<u8>> {
    let mut mended = Vec::new();
    let ends =
        text.iter().position(u8::is_ascii_digit).zip(text.iter().rposition(u8::is_ascii_digit));
    let Some((first, last)) = ends else { return mended };
    for modulus in MODULI.into_iter().filter(|&it| lacking.unsigned_abs() < it as u64) {
        let width = if modulus > 11 { 2 } else { 1 };
        for at in [first, (last + 1).saturating_sub(width)] {
            let digits = text.get(at..at + width).and_then(|it| str::from_utf8(it).ok());
            let Some(Ok(digits)) = digits.map(str::parse::<i64>) else { continue };
            let check = format!("{:0width$}", (digits + lacking).rem_euclid(modulus));
            mended.extend(
                (check.len() == width)
                    .then(|| [&text[..at], check.as_bytes(), &text[at + width..]].concat()),
            );
        }
    }
    mended
}

/// Decides how many refused variants are looked at for a checksum. Most code has none.
#[derive(Default)]
pub struct Repairing {
    pub waiting: Vec<Input>,
    /// The hashes of the repairs that are yet to be run.
    pub made: std::collections::HashSet<u64>,
    pub looked_at: u64,
    /// The repairs that the Python accepted.
    pub successes: u64,
}

impl Repairing {
    /// Each success pays for a few more looks.
    pub fn has_room(&self) -> bool {
        self.looked_at < 48 + 3 * self.successes && self.waiting.len() < 24
    }

    pub fn offer(&mut self, refused: &Input) {
        self.looked_at += 1;
        self.waiting.push(refused.clone());
    }
}
