use crate::{Refused, require};

pub fn price(cents: i64, plan: &str, member: bool) -> Result<i64, Refused> {
    require((0..=1_000_000).contains(&cents))?;
    let cents = match plan {
        "gold" => cents + 300,
        "silver" => cents + 100,
        _ => cents,
    };
    let cents = if member { cents / 2 } else { cents };
    Ok(cents + cents / 4)
}

pub fn capped(cents: i64) -> Result<i64, Refused> {
    require((0..=1_000_000).contains(&cents))?;
    Ok(cents + if cents > 5000 { 20 } else { 0 } + if cents > 90_000 { 70 } else { 0 })
}

pub fn tier(grams: i64) -> i64 {
    if grams <= 10_000 {
        return std::hint::black_box(1);
    }
    match grams {
        ..=500 => 2,
        501..=2000 => 3,
        _ => 4,
    }
}

pub fn label(text: &str, kind: i64) -> Result<String, Refused> {
    require(text.is_ascii())?;
    let padded = format!("{text:.<6}");
    Ok(match kind {
        1 => format!("<{padded}"),
        2 => format!("{padded}>"),
        _ => text.into(),
    })
}

pub fn kind_of_file(name: &str) -> String {
    match name.split_once('.').map_or(name, |(_, ending)| ending) {
        "py" => "python".into(),
        "rs" => "rust".into(),
        ending if ending.chars().count() > 4 => "long".into(),
        ending => format!("other {ending}"),
    }
}

pub fn tokens(text: &str) -> Vec<String> {
    let (mut found, mut word) = (Vec::new(), String::new());
    for char in text.chars().take_while(|&char| char != '#') {
        match char {
            ' ' => found.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty())),
            '+' | '-' => found.push(char.into()),
            _ => word.push(char),
        }
    }
    found.push(word);
    found
}
