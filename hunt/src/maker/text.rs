//! Text and bytes: built from the sources' words and patterns, and salted with known traps.

use std::ops::Range;

use pyrity_corpora::{TextDomain, Value, traps};

use super::{Maker, pick};

const LONGEST: usize = 1200;

pub(super) const DIGITS: &[char] = &['\u{663}', '\u{660}', '\u{967}', '１', '²', '½', '①', 'Ⅷ'];
#[rustfmt::skip]
pub(super) const SPACES: &[char] = &[
    ' ', '\t', '\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\x1f', '\u{85}', '\u{a0}', '\u{2003}', '\u{2028}', '\u{3000}',
];
pub(super) const LETTERS: &[char] =
    &['é', 'É', 'ß', 'İ', 'ı', 'ǅ', 'Σ', 'ς', 'ﬁ', 'ª', 'ſ', '\u{212a}', 'я', '中', '𝐀'];
const SEPARATORS: &[&str] = &[
    " ", " ", " ", "", "", ",", ", ", "\n", "\r\n", "-", "_", ".", "/", ":", "=", ";", "  ", "\t",
];

impl Maker<'_> {
    pub(super) fn text(&mut self) -> String {
        let text = match self.rng.u8(..16) {
            _ if self.narrow => (0..self.rng.usize(..3))
                .map(|_| pick(&mut self.rng, &['a', 'a', 'b', 'A']))
                .collect(),
            0..4 => self.sample().unwrap_or_else(|| self.token()),
            4..8 => self.token(),
            8 | 9 => self.related_text(),
            10..13 => {
                let separator = self.separator();
                (0..=self.length()).map(|_| self.token()).collect::<Vec<_>>().join(&separator)
            }
            13 => (0..=self.length()).map(|_| self.token() + &self.separator()).collect(),
            _ => (0..self.length() * 2).map(|_| self.char()).collect(),
        };
        self.within_text_domain(text.chars())
    }

    pub(super) fn vary_text(&mut self, text: &str) -> String {
        let mut chars: Vec<char> = text.chars().collect();
        let place = self.place(&chars);
        let span = self.span(chars.len());
        let (gone, new) = match self.rng.u8(..40) {
            0..6 => (place..place, self.token()),
            6 if let Some(escaped) = self.escaped_as_in(text) => escaped,
            6..9 => (place..place, self.char().to_string()),
            9..13 => (place..place, pick(&mut self.rng, traps::TEXTS).to_owned()),
            13 | 14 => (place..place, pick(&mut self.rng, SPACES).to_string()),
            15 => (place..place, self.separator()),
            16..20 => self.replace_char(&chars, Self::look_alike),
            20..23 => self.replace_char(&chars, |maker, _| maker.char().to_string()),
            23..28 => match self.run_of(&chars, char::is_ascii_digit) {
                Some(digits) => {
                    (digits.clone(), self.digits_like(&String::from_iter(&chars[digits])))
                }
                None => (span, self.token()),
            },
            28 | 29 => {
                (self.run_of(&chars, |char| char.is_alphanumeric()).unwrap_or(span), self.token())
            }
            30..33 => (span, String::new()),
            33 | 34 => (place..place, chars[span].iter().collect()),
            35 => (span.clone(), self.recased(&String::from_iter(&chars[span]))),
            36 => return self.recased(text),
            37 => (place..place, self.separator() + &self.text()),
            _ => self.resize(&chars, span),
        };
        chars.splice(gone, new.chars());
        self.within_text_domain(chars.into_iter())
    }

    pub(super) fn bytes(&mut self) -> Vec<u8> {
        match self.rng.u8(..4) {
            0 => pick(&mut self.rng, traps::BYTES).to_vec(),
            1 => (0..self.length() * 2).map(|_| self.rng.u8(..)).collect(),
            _ => as_bytes(&self.text()),
        }
    }

    pub(super) fn vary_bytes(&mut self, bytes: &[u8]) -> Vec<u8> {
        if self.rng.bool() || bytes.is_empty() {
            return as_bytes(
                &self.vary_text(&bytes.iter().copied().map(char::from).collect::<String>()),
            );
        }
        let mut bytes = bytes.to_vec();
        let at = self.rng.usize(..bytes.len());
        let choices = [
            self.rng.u8(..),
            self.constant() as u8,
            bytes[at] ^ (1 << self.rng.u8(..8)),
            0,
            0x7f,
            0x80,
            0xff,
        ];
        bytes[at] = pick(&mut self.rng, &choices);
        bytes
    }

    fn within_text_domain(&self, chars: impl Iterator<Item = char>) -> String {
        chars
            .filter(|char| char.is_ascii() || self.domain.text == TextDomain::Unicode)
            .take(LONGEST)
            .collect()
    }

    /// A word, a number or a symbol.
    fn token(&mut self) -> String {
        match self.rng.u8(..16) {
            8 if let Some(word) = self.rng.choice(&self.dictionary.library_words) => word.clone(),
            0..6 => self.rng.choice(&self.dictionary.words).cloned().unwrap_or_else(|| self.word()),
            6 | 7 => self.sample().unwrap_or_else(|| self.word()),
            8..11 => self.word(),
            11 | 12 => self.rng.u16(..130).to_string(),
            13 => self.digits_like("1"),
            14 => pick(&mut self.rng, traps::TEXTS).to_owned(),
            _ => self.char().to_string(),
        }
    }

    fn word(&mut self) -> String {
        let word: String = (0..self.rng.usize(1..7)).map(|_| self.rng.lowercase()).collect();
        if self.one_in(3) { self.recased(&word) } else { word }
    }

    fn separator(&mut self) -> String {
        let from_source =
            self.rng.choice(&self.dictionary.chars).filter(|char| !char.is_alphanumeric());
        from_source.map_or_else(|| pick(&mut self.rng, SEPARATORS).to_owned(), char::to_string)
    }

    pub(super) fn char(&mut self) -> char {
        match self.rng.u8(..16) {
            0..6 => self.rng.choice(&self.dictionary.chars).copied().unwrap_or('a'),
            6..9 => self.rng.alphanumeric(),
            9..12 => self.rng.char(' '..='~'),
            12 => self.rng.char('\0'..='\u{ff}'),
            13 => pick(&mut self.rng, SPACES),
            14 => pick(&mut self.rng, LETTERS),
            // Blocks that every supported Unicode version assigns alike, so that a finding is about
            // the port and not about the age of two tables.
            _ => {
                let (first, last) = pick(
                    &mut self.rng,
                    &[
                        ('Ā', 'ſ'),
                        ('\u{300}', '\u{36f}'),
                        ('α', 'ω'),
                        ('А', 'я'),
                        ('一', '丯'),
                        ('😀', '😏'),
                    ],
                );
                self.rng.char(first..=last)
            }
        }
    }

    /// Another argument, whole or in part.
    fn related_text(&mut self) -> String {
        let other = self
            .sibling(|value| if let Value::Str(text) = value { Some(text.clone()) } else { None });
        match (other, self.rng.u8(..4)) {
            (None, _) => self.token(),
            (Some(other), 0) => self.vary_text(&other),
            (Some(other), 1) => {
                let span = self.span(other.chars().count());
                other.chars().skip(span.start).take(span.len()).collect()
            }
            (Some(other), _) => other,
        }
    }

    /// Some character in a notation of escapes that the text uses, and the place for it beside one.
    fn escaped_as_in(&mut self, text: &str) -> Option<(Range<usize>, String)> {
        let signs = ["\\u", "\\U", "\\x", "%", "&#"].into_iter();
        let used = Vec::from_iter(signs.filter_map(|sign| Some((sign, text.find(sign)?))));
        let (sign, at) = self.rng.choice(used)?;
        let char = if self.one_in(3) { self.rng.char('😀'..='😏') } else { self.char() };
        let escaped = match sign {
            "\\u" => {
                char.encode_utf16(&mut [0; 2]).iter().map(|it| format!("\\u{it:04x}")).collect()
            }
            "\\U" => format!("\\U{:08x}", u32::from(char)),
            "&#" => format!("&#{};", u32::from(char)),
            _ => char.to_string().bytes().map(|byte| format!("{sign}{byte:02x}")).collect(),
        };
        let place = text[..at].chars().count();
        Some((place..place, escaped))
    }

    /// Where to insert: most often at an end, or where one kind of character meets another.
    fn place(&mut self, chars: &[char]) -> usize {
        let anywhere = self.rng.usize(..=chars.len());
        let is_border =
            |&at: &usize| chars[at - 1].is_alphanumeric() != chars[at].is_alphanumeric();
        match self.rng.u8(..5) {
            0 => 0,
            1 => chars.len(),
            2 => (anywhere.max(1)..chars.len()).find(is_border).unwrap_or(anywhere),
            _ => anywhere,
        }
    }

    fn span(&mut self, length: usize) -> Range<usize> {
        let start = self.rng.usize(..length.max(1));
        let longest = if self.one_in(4) { length.max(1) } else { 2 };
        start..(start + self.rng.usize(1..=longest)).min(length)
    }

    fn run_of(&mut self, chars: &[char], belongs: impl Fn(&char) -> bool) -> Option<Range<usize>> {
        let starts = (0..chars.len())
            .filter(|&at| belongs(&chars[at]) && (at == 0 || !belongs(&chars[at - 1])));
        let start = self.rng.choice(starts.collect::<Vec<_>>())?;
        Some(start..start + chars[start..].iter().take_while(|char| belongs(char)).count())
    }

    fn replace_char(
        &mut self,
        chars: &[char],
        by: impl Fn(&mut Self, char) -> String,
    ) -> (Range<usize>, String) {
        match self.rng.choice(chars.iter().enumerate()) {
            Some((at, &char)) => (at..at + 1, by(self, char)),
            None => (0..0, self.token()),
        }
    }

    /// Something of the same kind that only one of the languages may take for it.
    fn look_alike(&mut self, char: char) -> String {
        match self.rng.u8(..4) {
            0 if char.is_ascii_digit() => self.rng.digit(10).to_string(),
            _ if char.is_numeric() => pick(&mut self.rng, DIGITS).to_string(),
            _ if char.is_whitespace() => pick(&mut self.rng, SPACES).to_string(),
            0 => format!("{char}\u{301}"),
            1 => format!("{char}{char}"),
            2 if char.is_alphabetic() => self.recased(&char.to_string()),
            _ => pick(&mut self.rng, LETTERS).to_string(),
        }
    }

    /// Another number in place of `digits`, often as wide, or spelled as only some parsers allow.
    fn digits_like(&mut self, digits: &str) -> String {
        let width = digits.len();
        let number = match self.rng.u8(..18) {
            0..3 => digits.parse::<i64>().map_or(0, i128::from) + pick(&mut self.rng, &[-1, 1]),
            3..6 => self.constant() + self.nudge(),
            6 | 7 => self.round_number(),
            8 => self.constant().saturating_mul(self.rng.i128(1..13)),
            9 | 10 => self.rng.i128(0..13),
            11 => (1 << pick(&mut self.rng, &[7, 8, 15, 16, 31, 32, 53, 63, 64])) + self.nudge(),
            12 => return "9".repeat(pick(&mut self.rng, &[width, width + 1, 10, 19, 20, 40])),
            13 => {
                return format!(
                    "{}{digits}",
                    pick(&mut self.rng, &["0", "00", "+", "-", " ", "1_", "0x", "."])
                );
            }
            // `int()` also takes a sign or a space in a field of fixed width.
            16 | 17 if width > 1 => {
                return format!("{}{}", pick(&mut self.rng, &['-', '-', '+', ' ']), &digits[1..]);
            }
            14 => {
                return format!(
                    "{digits}{}",
                    pick(&mut self.rng, &["0", "_0", ".0", ".5", ".", "e1", " ", "\u{663}"])
                );
            }
            _ => return (0..width).map(|_| self.rng.digit(10)).collect(),
        };
        if self.one_in(3) {
            number.to_string()
        } else {
            format!("{:0width$}", number.unsigned_abs(), width = width.min(LONGEST))
        }
    }

    fn recased(&mut self, text: &str) -> String {
        let first = text.chars().next().map_or(0, char::len_utf8);
        match self.rng.u8(..3) {
            0 => text[..first].to_uppercase() + &text[first..],
            1 if text.chars().any(char::is_uppercase) => text.to_lowercase(),
            _ => text.to_uppercase(),
        }
    }

    /// Cuts the text to a notable length, or repeats `span` until it has one.
    fn resize(&mut self, chars: &[char], span: Range<usize>) -> (Range<usize>, String) {
        let length = self.notable_length();
        let filler = if span.is_empty() { &['a'] } else { &chars[span.clone()] };
        match length.checked_sub(chars.len()) {
            Some(lacking) => (span.end..span.end, filler.iter().cycle().take(lacking).collect()),
            None => (length..chars.len(), String::new()),
        }
    }
}

/// One byte for each character that has one, so that text's variants serve for bytes.
fn as_bytes(text: &str) -> Vec<u8> {
    text.chars()
        .flat_map(|char| {
            u8::try_from(char).map_or_else(|_| char.to_string().into_bytes(), |byte| vec![byte])
        })
        .collect()
}
