//! What a customer owes, in cents. A negative amount is a credit.

use crate::Error;
use crate::dates::{days_in_month, parse_date};

const MOST_INSTALMENTS: i64 = 36;
const GRACE_DAYS: i64 = 14;
const LEAST_LATE_FEE: i64 = 500;

/// The sum of an invoice's lines, with tax at `rate`.
pub fn total(amounts: &[i64], rate: f64) -> i64 {
    let net: i64 = amounts.iter().sum();
    net + (net as f64 * rate).round_ties_even() as i64
}

/// The part of a monthly price that falls on `start` and the rest of its month.
pub fn prorate(monthly: i64, start: &str) -> Result<i64, Error> {
    let (year, month, day) = parse_date(start)?;
    let days = days_in_month(year, month)?;
    Ok((monthly * i64::from(days - day + 1)).div_euclid(days.into()))
}

/// Two percent for each 30 days begun after the grace period, up to a quarter of the debt.
pub fn late_fee(owed: i64, days_late: i64) -> i64 {
    if owed <= 0 || days_late <= GRACE_DAYS {
        return 0;
    }
    let periods = (days_late - GRACE_DAYS + 29) / 30;
    LEAST_LATE_FEE.max(owed * (2 * periods).min(25) / 100)
}

/// Instalments that add up to `amount`; the first ones take the odd cents.
pub fn split_evenly(amount: i64, parts: i64) -> Result<Vec<i64>, Error> {
    if !(1..=MOST_INSTALMENTS).contains(&parts) {
        return Err(Error::Instalments);
    }
    let (share, odd) = (amount / parts, amount % parts);
    Ok((0..parts)
        .map(|index| share + i64::from(index < odd))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instalments_add_up() {
        assert_eq!(split_evenly(100, 3), Ok(vec![34, 33, 33]));
    }

    #[test]
    fn tax_is_charged_on_the_sum() {
        assert_eq!(total(&[100, 250], 0.2), 420);
    }
}
