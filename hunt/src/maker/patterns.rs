//! Text that a regular expression of the legacy matches.

use pyrity_corpora::{CharSet, Pattern};

use super::text::{DIGITS, LETTERS, SPACES};
use super::{Maker, pick};

/// Nested repeats stop growing the text here.
const ENOUGH: usize = 300;

impl Maker<'_> {
    pub(super) fn sample(&mut self) -> Option<String> {
        // Taken out for the while, because drawing needs the rest of the maker.
        let patterns = std::mem::take(&mut self.dictionary.patterns);
        let sample = self.rng.choice(&patterns).map(|pattern| {
            let mut text = String::new();
            let exotic = self.one_in(5);
            self.draw(pattern, exotic, &mut text);
            text
        });
        self.dictionary.patterns = patterns;
        sample
    }

    pub(super) fn matching(&mut self, pattern: &Pattern) -> String {
        let mut text = String::new();
        self.draw(pattern, false, &mut text);
        text
    }

    /// `exotic` allows what Python's `re` matches and a port often does not.
    fn draw(&mut self, pattern: &Pattern, exotic: bool, text: &mut String) {
        match pattern {
            Pattern::Text(literal) => text.push_str(literal),
            Pattern::Set(set) => text.push(self.member(set, exotic)),
            Pattern::Sequence(parts) => parts.iter().for_each(|part| self.draw(part, exotic, text)),
            Pattern::Either(options) => {
                if let Some(option) = self.rng.choice(options) {
                    self.draw(option, exotic, text);
                }
            }
            Pattern::Repeat { min, max, item } => {
                let most = max.unwrap_or(u32::MAX).min(min.saturating_add(24)).max(*min);
                let times = if self.one_in(12) {
                    most
                } else {
                    self.rng.u32(*min..=most.min(min.saturating_add(3)))
                };
                for _ in 0..times.min(ENOUGH as u32) {
                    if text.len() < ENOUGH {
                        self.draw(item, exotic, text);
                    }
                }
            }
            Pattern::End if exotic && self.rng.bool() => text.push('\n'),
            Pattern::End => {}
        }
    }

    fn member(&mut self, set: &CharSet, exotic: bool) -> char {
        let exotic = exotic && self.one_in(3);
        let choice = self.rng.usize(..(set.ranges.len() + set.classes.len()).max(1));
        let class = choice.checked_sub(set.ranges.len()).and_then(|at| set.classes.chars().nth(at));
        match (set.negated, set.ranges.get(choice), class) {
            (false, Some(&(first, last)), _) => {
                // Zeros and ones keep the fields of a date or an address in range.
                let point = if self.one_in(3) {
                    first + self.rng.u32(..2)
                } else {
                    self.rng.u32(first..=last.max(first))
                };
                char::from_u32(point.min(last)).unwrap_or('a')
            }
            (false, _, Some('d')) if exotic => pick(&mut self.rng, &DIGITS[..4]),
            (false, _, Some('d')) => self.member(
                &CharSet { ranges: vec![('0'.into(), '9'.into())], ..CharSet::default() },
                false,
            ),
            (false, _, Some('s')) if exotic => pick(&mut self.rng, SPACES),
            (false, _, Some('s')) => ' ',
            (false, _, Some('w')) if exotic => pick(&mut self.rng, LETTERS),
            (false, _, Some('w')) => self.rng.alphanumeric(),
            _ => (0..16).map(|_| self.char()).find(|&char| holds(set, char)).unwrap_or('a'),
        }
    }
}

fn holds(set: &CharSet, char: char) -> bool {
    let in_class = |class: char| {
        let inside = match class.to_ascii_lowercase() {
            'd' => char.is_numeric(),
            's' => char.is_whitespace(),
            _ => char.is_alphanumeric() || char == '_',
        };
        inside == class.is_ascii_lowercase()
    };
    let in_range = |&(first, last): &(u32, u32)| (first..=last).contains(&char.into());
    set.negated != (set.ranges.iter().any(in_range) || set.classes.chars().any(in_class))
}
