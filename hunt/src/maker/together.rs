//! Changes several texts of an input alike, for faults that need arguments with a part in common.

use pyrity_corpora::{Input, Value};

use super::Maker;
use crate::leaves::{leaves, replaced};

impl Maker<'_> {
    /// `None` for an input with fewer than two texts.
    pub(super) fn vary_together(&mut self, input: &Input) -> Option<Input> {
        let texts = leaves(input).into_iter().filter_map(|(_, leaf)| match leaf {
            Value::Str(text) => Some(text),
            _ => None,
        });
        let texts = Vec::from_iter(texts);
        texts.get(1).filter(|_| self.one_in(12))?;
        let known = *self.rng.choice(&texts)?;
        let words = Vec::from_iter(known.split(|char: char| !char.is_alphanumeric()));
        let old = self.rng.choice(words).filter(|word| !word.is_empty()).unwrap_or(known);
        let (new, way) = (self.vary_text(old), self.rng.u8(..4));
        let change = |text: &str| match way {
            0 => format!("{new}{text}"),
            1 => format!("{text}{new}"),
            _ if !old.is_empty() && text.contains(old) => text.replacen(old, &new, 1),
            _ => {
                let word =
                    text.split(|char: char| !char.is_alphanumeric()).find(|it| !it.is_empty());
                text.replacen(word.unwrap_or(""), &new, 1)
            }
        };
        Some(replaced(input, |_, part| match part {
            Value::Str(text) => Some(Value::Str(change(text))),
            _ => None,
        }))
    }
}
