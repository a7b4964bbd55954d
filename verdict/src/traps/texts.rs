//! The traps that two differing texts, or the message of a failure, can show.

use pyrity_corpora::Value;

use super::Trap;

pub(super) fn between(legacy: &str, port: &str, operands: &[&Value]) -> Option<Trap> {
    let same: usize = legacy
        .chars()
        .zip(port.chars())
        .take_while(|(a, b)| a == b)
        .map(|(a, _)| a.len_utf8())
        .sum();
    let (python, rust) = (legacy[same..].chars().next(), port[same..].chars().next());
    let kept = |char: char| !char.is_ascii() && texts(operands).any(|text| text.contains(char));
    if legacy != port && legacy.replace("True", "true").replace("False", "false") == port {
        Some(Trap::BoolText)
    } else if is_same_float(number_at(legacy, same), number_at(port, same)) {
        Some(Trap::FloatText)
    } else if port[same..].trim_start_matches([' ', '\t', '\n']).starts_with(is_odd_space)
        && !python.is_some_and(is_odd_space)
        && visible(port).starts_with(&visible(legacy))
    {
        Some(Trap::Whitespace)
    } else if rust.is_some_and(kept)
        && (port.to_lowercase() == legacy || port.to_uppercase() == legacy)
    {
        Some(Trap::AsciiCase)
    } else {
        None
    }
}

pub(super) fn in_failure(message: &str, operands: &[&Value]) -> Option<Trap> {
    let is_negative_index = |value: &&Value| matches!(value, Value::Int(int) if i64::try_from(int).is_ok_and(|int| int < 0 && message.contains(&(int as u64).to_string())));
    let from_parse = ["InvalidDigit", "ParseFloatError"].iter().any(|sign| message.contains(sign));
    if message.contains("is not a char boundary") {
        Some(Trap::BytesForCharacters)
    } else if message.contains("index") && operands.iter().any(is_negative_index) {
        Some(Trap::NegativeIndex)
    } else {
        (from_parse && texts(operands).any(is_python_number_only)).then_some(Trap::NumberSyntax)
    }
}

fn texts<'v>(operands: &[&'v Value]) -> impl Iterator<Item = &'v str> {
    operands.iter().filter_map(|value| match value {
        Value::Str(text) => Some(text.as_str()),
        _ => None,
    })
}

/// White space to Python that `trim`, `lines` or their ASCII forms pass over.
fn is_odd_space(char: char) -> bool {
    matches!(char, '\x1c'..='\x1f') || (char.is_whitespace() && !matches!(char, ' ' | '\t' | '\n'))
}

fn visible(text: &str) -> String {
    text.replace(|char: char| char.is_whitespace() || is_odd_space(char), "")
}

/// The number that stands around a byte offset.
fn number_at(text: &str, offset: usize) -> &str {
    let (before, after) = text.split_at(offset);
    if after.get(..3).is_some_and(|word| word.eq_ignore_ascii_case("nan")) {
        return &after[..3];
    }
    let is_part = |char: char| char.is_ascii_digit() || matches!(char, '.' | 'e' | '+' | '-');
    let around = &text[before.trim_end_matches(is_part).len()
        ..text.len() - after.trim_start_matches(is_part).len()];
    around.trim_matches(|char: char| !char.is_ascii_digit())
}

fn is_same_float(legacy: &str, port: &str) -> bool {
    let is_repr = legacy.ends_with(".0") || legacy.contains('e') || legacy == "nan";
    let in_rust = |float: f64| [format!("{float}"), format!("{float:?}")];
    is_repr
        && legacy != port
        && legacy.parse().is_ok_and(|float| in_rust(float).iter().any(|text| text == port))
}

fn is_python_number_only(text: &str) -> bool {
    let cleaned = text
        .trim()
        .replace('_', "")
        .replace(|char: char| char.is_numeric() && !char.is_ascii(), "0");
    text.parse::<f64>().is_err() && cleaned.parse::<f64>().is_ok()
}
