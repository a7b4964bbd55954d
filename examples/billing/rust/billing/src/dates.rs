//! Billing dates, as `YYYY-MM-DD` text.

use crate::Error;

const LONGEST_TERM: u32 = 120;

pub fn is_leap_year(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i32, month: u32) -> Result<u32, Error> {
    match month {
        2 if is_leap_year(year) => Ok(29),
        2 => Ok(28),
        4 | 6 | 9 | 11 => Ok(30),
        1..=12 => Ok(31),
        _ => Err(Error::NoSuchMonth),
    }
}

/// The year, month and day of a date.
pub fn parse_date(text: &str) -> Result<(i32, u32, u32), Error> {
    let [year, month, day] = text.split('-').collect::<Vec<_>>()[..] else {
        return Err(Error::NotADate);
    };
    let (year, month, day) = (digits(year, 4)? as i32, digits(month, 2)?, digits(day, 2)?);
    if !(1..=days_in_month(year, month)?).contains(&day) {
        return Err(Error::NoSuchDay);
    }
    Ok((year, month, day))
}

/// The day on which a term ends. A term that starts on the 31st ends with a shorter month.
pub fn renewal_date(start: &str, months: u32) -> Result<String, Error> {
    if !(1..=LONGEST_TERM).contains(&months) {
        return Err(Error::Term);
    }
    let (year, month, day) = parse_date(start)?;
    let index = month - 1 + months;
    let (year, month) = (year + (index / 12) as i32, index % 12 + 1);
    let day = day.min(days_in_month(year, month)?);
    Ok(format!("{year:04}-{month:02}-{day:02}"))
}

fn digits(text: &str, width: usize) -> Result<u32, Error> {
    if text.len() != width || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Error::NotADate);
    }
    text.parse().map_err(|_| Error::NotADate)
}
