//! Values survive their JSON form.

use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pyrity_corpora::{
    Array, Call, Dtype, End, Fields, Layout, MAX_DEPTH, Member, New, Object, Origin, Outcome,
    Scalar, SourcedInput, Value, Vector,
};

/// Any text, with a lean towards what could pass for a tag.
fn text() -> impl Strategy<Value = String> {
    let tags = vec!["$int", "$dict", "$set", "$", "", "a", "\r\n", "\u{feff}"];
    prop_oneof![any::<String>(), prop::sample::select(tags).prop_map(String::from)]
}

fn scalar() -> impl Strategy<Value = Scalar> {
    use Scalar::*;
    prop::sample::select(vec![
        Decimal, Fraction, Complex, Date, Time, DateTime, TimeDelta, Uuid, Path,
    ])
}

fn array() -> impl Strategy<Value = Value> {
    let layouts = prop::sample::select(vec![
        Layout::Rows,
        Layout::Columns,
        Layout::Strided,
        Layout::Reversed,
    ]);
    let dtypes = prop::sample::select(Dtype::ALL.to_vec());
    let parts = (dtypes, layouts, vec(0..7_usize, 0..4), vec(any::<i64>(), 1..5), 0..64);
    parts.prop_map(|(dtype, layout, shape, numbers, shift)| {
        let item = |number: i64| match dtype.item() {
            pyrity_corpora::Type::Float if shift < 32 => {
                Value::float(f64::from_bits(number as u64))
            }
            _ => Value::int(number >> shift),
        };
        let items = numbers.into_iter().map(item).cycle().take(shape.iter().product());
        Array::new(dtype, shape, &Vec::from_iter(items)).unwrap().laid_out(layout).into()
    })
}

#[test]
fn a_large_array_is_packed_in_the_smallest_type_that_holds_it() {
    let length = |dtype, item: Value| {
        let array = Array::new(dtype, vec![3000], &vec![item; 3000]).unwrap();
        serde_json::to_string(&Value::from(array)).unwrap().len() / 4000
    };
    assert_eq!(length(Dtype::Int64, Value::int(-100)), 1);
    assert_eq!(length(Dtype::Float64, Value::float(0.5)), 4);
    assert_eq!(length(Dtype::Float64, Value::float(0.1)), 8);
}

#[test]
fn an_array_whose_elements_do_not_fill_its_shape_is_refused() {
    for shape in ["[2]", "[0]", "[4294967296, 4294967296]"] {
        let json = format!(r#"{{"$array":{{"dtype":"int8","shape":{shape},"items":[1]}}}}"#);
        assert!(serde_json::from_str::<Value>(&json).is_err(), "{shape}");
    }
}

fn leaf() -> impl Strategy<Value = Value> {
    let floats = vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1.0, 1e22, 5e-324];
    prop_oneof![
        Just(Value::None),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::int),
        any::<u64>().prop_map(Value::int),
        vec(any::<u8>(), 0..40).prop_map(|bytes| Value::int(BigInt::from_signed_bytes_le(&bytes))),
        any::<u64>().prop_map(|bits| Value::float(f64::from_bits(bits))),
        prop::sample::select(floats).prop_map(Value::float),
        text().prop_map(Value::Str),
        vec(0xd800_u32..0xe000, 1..4).prop_map(Value::Surrogates),
        vec(any::<u8>(), 0..8).prop_map(Value::Bytes),
        (scalar(), text()).prop_map(|(kind, text)| Value::Scalar(kind, text)),
        text().prop_map(Value::Opaque),
        array(),
    ]
}

fn value() -> impl Strategy<Value = Value> {
    leaf().prop_recursive(4, 32, 4, |inner| {
        let items = || vec(inner.clone(), 0..4);
        let fields = || vec((text(), inner.clone()), 0..3).prop_map(Fields);
        let maybe = || prop::option::of(inner.clone());
        prop_oneof![
            items().prop_map(Value::List),
            items().prop_map(Value::Tuple),
            items().prop_map(Value::set),
            items().prop_map(Value::Iter),
            items().prop_map(Value::Cut),
            vec((inner.clone(), inner.clone()), 0..4).prop_map(Value::Dict),
            vec((text().prop_map(Value::Str), inner.clone()), 0..4).prop_map(Value::Dict),
            (text(), text(), maybe()).prop_map(|(class, name, value)| {
                Value::Member(Member { class, name, value, text: None }.into())
            }),
            (text(), fields(), maybe(), prop::option::of(text())).prop_map(
                |(class, fields, plain, text)| {
                    Value::Object(Object { class, fields, plain, text }.into())
                }
            ),
            (text(), fields()).prop_map(|(class, args)| Value::New(New { class, args }.into())),
        ]
    })
}

fn vector_of(argument: Value, result: Value) -> Vector {
    let args = Fields(vec![("x".into(), argument)]);
    let outcome = Outcome {
        observed: Some(result.clone()),
        effects: pyrity_corpora::Effects { after: args.clone(), ..Default::default() },
        ..End::Returned(result).into()
    };
    let found = SourcedInput { origin: Origin::Test, input: Call::new("m.f", args).into() };
    Vector::new(found, vec![outcome])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_vector_comes_back_from_one_line_of_json(argument in value(), result in value()) {
        let vector = vector_of(argument, result);
        let line = serde_json::to_string(&vector).unwrap();
        prop_assert!(!line.contains(['\n', '\r']));
        let back: Vector = serde_json::from_str(&line).unwrap();
        prop_assert_eq!(back.input.id(), vector.id);
        prop_assert_eq!(back, vector);
    }

    #[test]
    fn a_damaged_line_is_refused_or_reads_as_a_value_that_can_be_stored(
        value in value(), at in any::<prop::sample::Index>(), byte in any::<u8>()
    ) {
        let mut json = serde_json::to_vec(&value).unwrap();
        *at.get_mut(&mut json) = byte;
        if let Ok(read) = serde_json::from_slice::<Value>(&json) {
            let again = serde_json::to_vec(&read).unwrap();
            prop_assert_eq!(serde_json::from_slice::<Value>(&again).unwrap(), read);
        }
    }
}

#[test]
fn the_deepest_value_of_each_shape_can_be_read_back() {
    let shapes: [fn(Value) -> Value; 3] = [
        |inner| Value::Dict(vec![(Value::int(1), inner)]),
        |inner| Value::Tuple(vec![inner]),
        |inner| {
            let args = Fields(vec![("x".into(), inner)]);
            Value::New(New { class: "C".into(), args }.into())
        },
    ];
    for wrap in shapes {
        let deep = (0..MAX_DEPTH).fold(Value::float(f64::NAN), |inner, _| wrap(inner));
        let vector = vector_of(deep.clone(), deep);
        let line = serde_json::to_string(&vector).unwrap();
        assert_eq!(serde_json::from_str::<Vector>(&line).unwrap(), vector);
    }
}

#[test]
fn a_malformed_tag_is_refused() {
    for json in [
        r#"{"$int": "1.5"}"#,
        r#"{"$bytes": "f"}"#,
        r#"{"$nothing": "1"}"#,
        r#"{"$tuple": [], "a": 1}"#,
        r#"{"a": 1, "$tuple": []}"#,
    ] {
        assert!(serde_json::from_str::<Value>(json).is_err(), "{json}");
    }
}

#[test]
fn a_long_repetition_is_shown_as_a_product() {
    let list = |item: Value, times| Value::List(vec![item; times]);
    let halves = "a".repeat(50) + &"b".repeat(50);
    let rows = [
        (Value::Bytes(vec![b'0'; 256]), "b'0' * 256".into()),
        (Value::str("é\n".repeat(30)), r"'é\n' * 30".into()),
        (Value::str(format!("1.{}'", "0".repeat(41))), r#"'1.' + '0' * 41 + "'""#.into()),
        (Value::str("ab".repeat(30) + "a"), "'ab' * 30 + 'a'".into()),
        (list(Value::int(-1), 100), "[-1] * 100".into()),
        (Value::str("a".repeat(40)), format!("'{}'", "a".repeat(40))),
        (Value::str(&halves), format!("'{halves}'")),
        // A product would hold one list many times.
        (list(Value::List(vec![]), 50), format!("[{}]", ["[]"; 50].join(", "))),
    ];
    for (value, shown) in rows {
        assert_eq!(value.to_string(), shown);
    }
}

#[test]
fn a_guess_at_another_capture_differs_only_in_the_uuids_that_were_not_given() {
    use pyrity_corpora::{End, Outcome, fresh};

    let given = "6f1c1d0e-52a7-4b53-9d55-0c1f6f3f7a10";
    let text = |made: &str| Value::str(format!("/{given}/{made}"));
    let first = vec![Outcome::from(End::Returned(text("0b9e4c1a-7d2f-4e88-a1c3-5f6d7e8f9a0b")))];
    let mut captures = [first.clone(), fresh::with_other_uuids(&first, given)];
    fresh::settle(&mut captures, false, false).unwrap();
    assert_eq!(captures[0], captures[1]);
    assert_eq!(captures[0][0].value(), Some(&text("00000000-0000-4000-8000-f00000000001")));
}

#[test]
fn a_vector_stores_a_repeated_object_once() {
    let object = |class: &str, parts: Vec<Value>| {
        let fields = parts.into_iter().enumerate().map(|(at, it)| (format!("f{at}"), it)).collect();
        Value::Object(Box::new(Object { class: class.into(), fields, plain: None, text: None }))
    };
    let token =
        |at: i64| object("Token", vec![object("Mark", vec![Value::int(at / 2)]), Value::int(at)]);
    let windows = (0..9).map(|at| object("Window", vec![token(at), token(at + 1)]));
    let vector = vector_of(Value::None, Value::List(windows.collect()));
    let line = serde_json::to_string(&vector).unwrap();
    assert_eq!(["Mark", "Token"].map(|it| line.matches(it).count()), [5, 10]);
    assert_eq!(serde_json::from_str::<Vector>(&line).unwrap(), vector);

    let read = |items: String| {
        let outcomes = format!(r#"[{{"end":{{"returned":[{items}]}}}}]"#);
        let line =
            format!(r#"{{"id":"{}","origin":"test","calls":[],"outcomes":{outcomes}}}"#, vector.id);
        serde_json::from_str::<Vector>(&line).unwrap_err().to_string()
    };
    let doubled = |at| {
        format!(r#",{{"$object":{{"class":"A","plain":[{{"$again":{at}}},{{"$again":{at}}}]}}}}"#)
    };
    let flood =
        r#"{"$object":{"class":"A"}}"#.to_owned() + &String::from_iter((0..60).map(doubled));
    for damaged in [r#"{"$again":0}"#.into(), flood] {
        assert!(read(damaged).contains("names no earlier object, or too much"));
    }
}
