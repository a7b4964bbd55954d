//! Numbers of unlike types, and the standard library classes that are stored as text.

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use pyrity_corpora::{Float, Scalar, complex};

use super::Comparison;
use crate::path::Trail;

pub(super) fn is_exactly(int: &BigInt, float: f64) -> bool {
    if float.fract() != 0.0 {
        return false;
    }
    match i64::try_from(int) {
        // The cast saturates far beyond any i64, so it cannot make the two equal.
        Ok(small) => float as i128 == i128::from(small),
        Err(_) => BigInt::from_f64(float).as_ref() == Some(int),
    }
}

/// Whether a decimal or a fraction is an int: `sum([])` is one, whatever it would have summed.
pub(super) fn is_whole(kind: Scalar, text: &str, int: &BigInt) -> bool {
    match kind {
        Scalar::Decimal => same_decimal(text, &int.to_string()),
        Scalar::Fraction => text.strip_suffix("/1") == Some(&int.to_string()),
        _ => false,
    }
}

impl Comparison<'_> {
    pub(super) fn scalars(
        &mut self,
        at: &Trail<'_>,
        kind: Scalar,
        legacy: &str,
        port: &str,
    ) -> bool {
        legacy == port
            || match kind {
                Scalar::Decimal | Scalar::TimeDelta => same_decimal(legacy, port),
                Scalar::Time | Scalar::DateTime => super::times::is_same(legacy, port),
                Scalar::Path => {
                    legacy.starts_with('/') == port.starts_with('/')
                        && components(legacy).eq(components(port))
                }
                Scalar::Complex => complex::parts(legacy).zip(complex::parts(port)).is_some_and(
                    |(python, rust)| {
                        let mut parts = python.into_iter().zip(rust);
                        parts.all(|(a, b)| Float(a) == Float(b) || self.floats(at, a, b))
                    },
                ),
                Scalar::Fraction | Scalar::Date | Scalar::Offset | Scalar::Zone | Scalar::Uuid => {
                    false
                }
            }
    }
}

/// A finite decimal as its sign, its significant digits and the power of ten of the first.
fn decimal(text: &str) -> Option<(bool, &str, i64)> {
    let unsigned = text.strip_prefix('-');
    let rest = unsigned.unwrap_or(text);
    let (digits, exponent) = rest.split_once(['e', 'E']).unwrap_or((rest, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let all = || whole.bytes().chain(fraction.bytes());
    if all().next().is_none() || !all().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let significant = digits.trim_matches(['0', '.']);
    if significant.is_empty() {
        return Some((false, "", 0));
    }
    let zeros = all().take_while(|&byte| byte == b'0').count();
    let power = exponent.parse::<i64>().ok()?.checked_add(whole.len() as i64 - zeros as i64)?;
    Some((unsigned.is_some(), significant, power))
}

fn same_decimal(a: &str, b: &str) -> bool {
    fn digits(text: &str) -> impl Iterator<Item = u8> {
        text.bytes().filter(|&byte| byte != b'.')
    }
    decimal(a)
        .zip(decimal(b))
        .is_some_and(|(a, b)| (a.0, a.2) == (b.0, b.2) && digits(a.1).eq(digits(b.1)))
}

/// `pathlib` drops these when it makes a path, and `PathBuf` when it compares two.
fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}
