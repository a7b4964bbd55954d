//! A finding as the page shows it: both sides, with what differs marked.

use crate::findings::{self, Shown};
use crate::text::{shared_start, short};

const WIDTH: usize = 1200;

pub(super) struct Card<'a> {
    pub shown: Shown<'a>,
    pub waived: bool,
    pub call: String,
    pub outcomes: [Marked; 2],
    /// Where large values first differ, and what each side has there.
    pub place: Option<(&'a str, [Marked; 2])>,
}

/// A text, split around the stretch in which it differs from the other side's.
pub(super) struct Marked {
    pub before: String,
    pub differing: String,
    pub after: String,
}

/// Marks whole words, numbers and escapes, since half of one is hard to read.
fn marked(legacy: &str, port: &str) -> [Marked; 2] {
    let texts = findings::sides(legacy, port, WIDTH);
    let [one, other] = texts.each_ref().map(|text| text.chars().collect::<Vec<_>>());
    let in_word = |char: &&char| char.is_alphanumeric() || "\\.-_".contains(**char);
    let start = shared_start(&texts[0], &texts[1]);
    let start = start - one[..start].iter().rev().take_while(in_word).take(12).count();
    let ends = one[start..].iter().rev().zip(other[start..].iter().rev());
    let end = ends.take_while(|(one, other)| one == other).count();
    let end = end - one[one.len() - end..].iter().take_while(in_word).take(12).count();
    [one, other].map(|chars| Marked {
        before: chars[..start].iter().collect(),
        differing: chars[start..chars.len() - end].iter().collect(),
        after: chars[chars.len() - end..].iter().collect(),
    })
}

impl<'a> Card<'a> {
    pub fn new(shown: Shown<'a>, waived: bool) -> Self {
        let finding = shown.finding;
        Self {
            shown,
            waived,
            call: short(&finding.call, 4 * WIDTH),
            outcomes: marked(&finding.legacy, &finding.port),
            place: finding
                .place
                .as_ref()
                .map(|place| (place.path.as_str(), marked(&place.legacy, &place.port))),
        }
    }

    pub fn is_folded(&self) -> bool {
        self.shown.finding.edge && !self.waived
    }
}
