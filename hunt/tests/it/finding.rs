//! How well the hunt finds and shrinks.

use num_traits::ToPrimitive;
use pyrity_corpora::{ArrayType, Dtype, Fields, Probe, Type, Value};

use crate::fake::{REFUSED, Side, witnesses, witnesses_from};

fn x(args: &Fields) -> &Value {
    args.get("x").unwrap()
}

fn int(value: &Value) -> i64 {
    let Value::Int(number) = value else { panic!("{value} is no int") };
    number.to_i64().unwrap()
}

fn text(value: &Value) -> &str {
    let Value::Str(text) = value else { panic!("{value} is no text") };
    text
}

const FALSE: Side = Side(|_, _| Value::Bool(false));

#[test]
fn equal_sides_give_no_witness() {
    assert_eq!(witnesses(Type::Str, FALSE, FALSE, 1), [""; 0]);
}

#[test]
fn a_number_shrinks_to_the_first_that_differs() {
    let legacy = Side(|args, _| Value::Bool((700..1_000_000).contains(&int(x(args)))));
    assert_eq!(witnesses(Type::Int, legacy, FALSE, 1), ["f(700)"]);
}

#[test]
fn a_list_shrinks_to_the_items_that_matter() {
    let legacy = Side(|args, _| {
        Value::Bool(x(args).children().iter().filter(|it| int(it) == 3).count() > 1)
    });
    assert!(
        witnesses(Type::List(Type::Int.into()), legacy, FALSE, 1).contains(&"f([3, 3])".into())
    );
}

#[test]
fn an_array_shrinks_to_few_and_plain_elements() {
    let grid = |dtype| Type::Array(ArrayType::new(dtype, 2));
    let items = Side(|args, _| Value::List(x(args).children().into_iter().cloned().collect()));
    let by_columns = Side(|args, _| {
        let Value::Array(array) = x(args) else { panic!("it is no array") };
        Value::List(array.transposed().items().into())
    });
    for call in witnesses(grid(Dtype::Float32), items, by_columns, 1) {
        assert!(
            call.len() <= "f(np.array([[0.0, 0.0], [1.0, 0.0]], dtype=np.float32))".len(),
            "{call}"
        );
    }
    let large = Side(|args, _| {
        let items = x(args).children();
        Value::Bool(items.len() >= 24 && items.windows(3).any(|it| it[0] > it[1] && it[1] > it[2]))
    });
    let found = witnesses(grid(Dtype::Int64), large, FALSE, 1);
    let digits = |call: &String| call.matches(|digit| ('1'..='9').contains(&digit)).count();
    assert!(!found.is_empty() && found.iter().all(|call| digits(call) <= 2), "{found:?}");
}

#[test]
fn counting_bytes_for_characters_is_found_on_one_character() {
    let legacy = Side(|args, _| Value::int(text(x(args)).chars().count()));
    let found = witnesses(Type::Str, legacy, Side(|args, _| Value::int(text(x(args)).len())), 1);
    assert!(found.iter().any(|call| call.chars().count() == "f('é')".chars().count()), "{found:?}");
}

#[test]
fn a_sign_is_tried_in_a_field_of_fixed_width() {
    fn week(args: &Fields) -> i64 {
        let field = text(x(args)).strip_prefix("2011-W").filter(|it| it.len() == 2);
        field.and_then(|it| it.parse().ok()).unwrap_or(0)
    }
    let signed = Side(|args, _| Value::int(week(args)));
    let found = witnesses_from(&["2011-W08"], signed, Side(|args, _| Value::int(week(args).abs())));
    assert!(found.iter().any(|call| call.contains("2011-W-")), "{found:?}");
}

#[test]
fn a_word_is_found_only_through_the_comparison_that_holds_it() {
    let blind = Side(|args, _| Value::Bool(text(x(args)) == "open sesame"));
    let telling = Side(|args, probe| {
        probe.operands.push((x(args).clone(), Value::str("open sesame")));
        Value::Bool(text(x(args)) == "open sesame")
    });
    assert_eq!(witnesses(Type::Str, blind, FALSE, 1), [""; 0]);
    assert_eq!(witnesses(Type::Str, telling, FALSE, 1), ["f('open sesame')"]);
}

#[test]
fn a_seed_repeats_a_hunt() {
    let legacy = Side(|args, _| Value::Bool(int(x(args)) % 1009 == 1008));
    let found = witnesses(Type::Int, legacy, FALSE, 7);
    assert!(!found.is_empty());
    assert_eq!(witnesses(Type::Int, legacy, FALSE, 7), found);
}

#[test]
fn a_character_across_the_end_of_a_buffer_is_found() {
    let in_pieces = Side(|args, _| {
        Value::Bool(text(x(args)).as_bytes().chunks(4096).any(|it| str::from_utf8(it).is_err()))
    });
    assert_eq!(witnesses(Type::Str, FALSE, in_pieces, 1).len(), 1);
}

#[test]
fn a_limit_on_one_word_is_reached() {
    let legacy = Side(|args, probe| {
        let length = text(x(args)).split_once(' ').map_or(0, |(word, _)| word.chars().count());
        probe.features.push(u32::from(length > 0));
        probe.operands.push((Value::int(length), Value::int(3000)));
        Value::Bool(length == 3001)
    });
    assert!(!witnesses(Type::Str, legacy, FALSE, 1).is_empty());
}

#[test]
fn deep_nesting_is_found() {
    let legacy = Side(|args, _| {
        let text = text(x(args));
        Value::Bool(text.starts_with(&"[".repeat(129)) && text.ends_with(&"]".repeat(129)))
    });
    assert_eq!(witnesses_from(&["[1]"], legacy, FALSE).len(), 1);
}

#[test]
fn a_fault_behind_a_checksum_is_found() {
    /// A body, a colon, and the body's hash. It gives whether the body has a capital.
    fn checked(text: &str, probe: &mut Probe) -> Value {
        let Some((body, sum)) = text.split_once(':') else { return REFUSED };
        let Ok(sum) = u32::from_str_radix(sum, 16) else { return REFUSED };
        probe.operands.push((Value::int(hash(body)), Value::int(sum)));
        if hash(body) == sum { Value::Bool(body.contains(char::is_uppercase)) } else { REFUSED }
    }
    fn hash(body: &str) -> u32 {
        body.bytes().fold(7, |sum: u32, byte| sum.wrapping_mul(0x0100_0193) ^ u32::from(byte))
    }
    let legacy = Side(|args, probe| checked(text(x(args)), probe));
    let port = Side(|args, probe| match checked(text(x(args)), probe) {
        Value::Bool(_) => Value::Bool(false),
        refused => refused,
    });
    let given = format!("hello there:{:08x}", hash("hello there"));
    assert!(!witnesses_from(&[&given], legacy, port).is_empty());
}
