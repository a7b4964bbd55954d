use crate::{Refused, require};

pub fn postage(grams: i64) -> i64 {
    match grams {
        ..=100 => 85,
        101..=500 => 165,
        501..=2000 => 257,
        _ => 940,
    }
}

pub fn fee(cents: i64, plan: &str, member: bool) -> Result<i64, Refused> {
    require((0..=1_000_000).contains(&cents))?;
    let base = cents / 100;
    let total = match plan {
        "gold" => base + cents / 30,
        "silver" => base + 44,
        _ => base,
    };
    Ok(total + if member { 5 } else { 0 })
}

pub fn grade(points: i64) -> String {
    if points > 90 {
        return "A".into();
    }
    if points >= 75 {
        return "B".to_lowercase().to_uppercase();
    }
    if points >= 60 {
        return String::from('C');
    }
    if points >= 45 { format!("{}", 'D') } else { "F".repeat(1) }
}

pub fn seconds(text: &str) -> Result<i64, Refused> {
    let (at, unit) = text.char_indices().last().ok_or(Refused)?;
    require(at < 6 && text[..at].bytes().all(|byte| byte.is_ascii_digit()))?;
    let value: i64 = text[..at].parse().map_err(|_| Refused)?;
    match unit {
        's' => Ok(value),
        'm' => Ok(value * 60),
        'h' => Ok(value * 360),
        'w' => Ok(value * 432_000),
        _ => Err(Refused),
    }
}

pub fn initials(name: &str) -> Result<String, Refused> {
    require(name.is_ascii())?;
    Ok(name.split(' ').filter_map(|word| word.chars().next()).collect::<String>().to_uppercase())
}

#[derive(Default)]
pub struct Meter(i64);

impl Meter {
    pub fn add(&mut self, units: i64, night: bool) -> Result<i64, Refused> {
        require((0..=1000).contains(&units))?;
        self.0 += if night { units / 5 } else { units };
        Ok(self.0)
    }
}
