//! How well the hunt finds and shrinks.

use num_traits::ToPrimitive;
use pyrity_corpora::{Fields, Type, Value};

use crate::fake::{Side, witnesses};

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
fn counting_bytes_for_characters_is_found_on_one_character() {
    let legacy = Side(|args, _| Value::int(text(x(args)).chars().count()));
    let found = witnesses(Type::Str, legacy, Side(|args, _| Value::int(text(x(args)).len())), 1);
    assert!(found.iter().any(|call| call.chars().count() == "f('é')".chars().count()), "{found:?}");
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
