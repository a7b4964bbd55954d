//! Values on which Python and Rust are known to part ways, plainest first.

use crate::{Scalar, Value};

/// Signs, and the ends of each integer type and of exact floats.
#[rustfmt::skip]
pub const INTS: &[i64] = &[
    0, 1, -1, 2, 3, 7, -7, 10, 100, 255, 256, 1000, -1000, 65_535, 65_536, 1_000_000,
    i32::MAX as i64, 1 << 31, i32::MIN as i64, -(1 << 31) - 1, u32::MAX as i64, 1 << 32,
    (1 << 53) + 1, i64::MAX, i64::MIN,
];

/// Halves for rounding, the sizes at which printing changes notation, and the non-numbers.
#[rustfmt::skip]
pub const FLOATS: &[f64] = &[
    0.0, 1.0, -1.0, 0.5, 1.5, 2.5, -0.5, -2.5, 0.1, 2.675, 100.0, -0.0, 1e-5, 1e16, 1e22, -1e19,
    5e-324, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

/// White space and line breaks that only one language knows, digits of other scripts, case pairs
/// that change length, combining marks, and characters of every UTF-8 length.
#[rustfmt::skip]
pub const TEXTS: &[&str] = &[
    "", "a", "abc", "Hello World", " ", " a ", "0", "12", "-1", "+1", "1_0", "1.5", "a,b", "a\nb",
    "\t", "\n", "\r", "\r\n", "\0", "\x0b", "\x0c", "\x1c", "\x1f", "\u{85}", "\u{a0}", "\u{2028}", "\u{3000}", "\u{feff}",
    "'", "\"", "\\", "é", "É", "e\u{301}", "ß", "İ", "ı", "ǅ", "Σ", "ς", "ﬁ", "ª", "\u{212a}",
    "\u{663}", "²", "１", "½", "Ⅷ", "中", "😀", "\u{200d}",
];

pub const BYTES: &[&[u8]] =
    &[b"", b"a", b"abc", b"\0", b"\xff", b"\x80", b"\r\n", b"\xc3\xa9", b"\xff\xff\xff\xff"];

/// The eves of the days on which clocks go forward and back, and an hour that comes twice.
#[rustfmt::skip]
pub const ZONED: &[&str] = &[
    "2024-01-15T12:30:00[Europe/Paris]", "2024-03-30T02:30:00[Europe/Paris]", "2024-03-31T01:30:00[Europe/Paris]",
    "2024-10-26T12:00:00[Europe/Paris]", "2024-10-27T02:30:00+02:00[Europe/Paris]", "2024-10-27T02:30:00+01:00[Europe/Paris]",
    "2024-03-09T23:30:00[America/New_York]", "2024-11-03T00:30:00[America/New_York]", "2024-04-07T01:15:00[Australia/Lord_Howe]",
];

pub fn zoned() -> impl Iterator<Item = Value> {
    ZONED.iter().map(|&text| Value::Scalar(Scalar::DateTime, text.into()))
}

/// Values of a standard library class, in its stored text form.
#[rustfmt::skip]
pub fn scalars(kind: Scalar) -> &'static [&'static str] {
    match kind {
        Scalar::Decimal => &["0", "1", "1.50", "-1", "0.1", "2.5", "-2.5", "0.005", "0.015", "19.99", "100", "1234567.891"],
        Scalar::Fraction => &["0/1", "1/1", "1/2", "-1/2", "1/3", "5/2", "-7/3", "22/7"],
        Scalar::Complex => &["0j", "(1+0j)", "1j", "(1.5-2j)", "(-1+0j)", "(-1-0j)", "(3+4j)", "(1e200+1e200j)"],
        Scalar::Offset => &["+01:00", "+00:00", "-05:00", "+05:45", "-00:30", "+14:00"],
        Scalar::Zone => &["Europe/Paris", "UTC", "America/New_York", "Asia/Kolkata", "Australia/Lord_Howe"],
        Scalar::Date => &[
            "2024-01-15", "2024-02-29", "2023-02-28", "2023-12-31", "2021-01-03", "2024-01-31", "2000-02-29", "1900-03-01",
            "1970-01-01", "1969-12-31", "0001-01-01", "9999-12-31",
        ],
        Scalar::Time => &["12:30:00", "00:00:00", "12:00:00", "23:59:59.999999", "01:02:03.500000"],
        Scalar::DateTime => &[
            "2024-01-15T12:30:00", "2024-02-29T00:00:00", "2023-12-31T23:59:59.999999", "1970-01-01T00:00:00",
            "1969-12-31T23:59:59.500000", "2038-01-19T03:14:08", "2024-01-15T12:30:00+00:00",
        ],
        Scalar::TimeDelta => &["0", "1000000", "60000000", "3600000000", "86400000000", "1", "1500000", "-1500000", "-86400000000", "31536000000000"],
        Scalar::Uuid => &[
            "12345678-1234-4678-9234-567812345678", "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff",
        ],
        Scalar::Path => &["a", "a/b.txt", "/a/b", ".", "..", "/", ".hidden", "a.tar.gz", "a/../b", "a."],
    }
}
