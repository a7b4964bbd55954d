//! Runs and requests, as people write them and as parsers read them.

use proptest::prelude::*;
use pyrity_corpora::Value;
use pyrity_corpora::program::{Command, Leniency, Run};
use pyrity_corpora::service::{Body, Reference, Request, Service, rearranged, substitute};

fn words(text: &str) -> Vec<String> {
    Run::parse_all(text).unwrap().remove(0).words
}

#[test]
fn runs_are_shell_words_without_expansion() {
    let runs = Run::parse_all("add 'a b' \"$HOME\" \\*; count < items.csv;").unwrap();
    assert_eq!(runs[0].words, ["add", "a b", "$HOME", "*"]);
    assert_eq!((runs.len(), runs[1].stdin.as_deref()), (2, Some("items.csv")));
    for (text, cause) in
        [("add 'a", "never closed"), ("a | b", "`|`"), ("count <", "name of a file")]
    {
        assert!(Run::parse_all(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}

#[test]
fn a_line_is_canonical_lenient_or_mistaken() {
    let command: Command = serde_json::from_str(
        r#"{"abbreviates": true, "arguments": [
            {"name": "count", "flags": ["-c", "--count"], "least": 1, "most": 1, "kind": "int"},
            {"name": "file", "least": 1, "most": 1, "required": true}]}"#,
    )
    .unwrap();
    let read = |text| command.read(&words(text));
    for text in ["a", "-c 1 a", "a --count=-1", "-c1 a"] {
        assert!(read(text).is_canonical(), "{text}");
    }
    let lenient = [
        ("--cou 1 a", Leniency::Abbreviation),
        ("-c 1 -c 2 a", Leniency::Repetition),
        ("-c 1_0 a", Leniency::Number),
    ];
    for (text, leniency) in lenient {
        assert_eq!(
            (read(text).has_mistake, Vec::from_iter(read(text).leniencies)),
            (false, vec![leniency])
        );
    }
    for text in ["-c 1", "a b", "-c x a", "--other a"] {
        assert!(read(text).has_mistake, "{text}");
    }
}

#[test]
fn requests_read_as_they_are_shown() {
    let text = r#"POST /orders?dry=a%20b [Key: k1] [no Authorization] {"n": [1, 2.5], "to": "a; $$1"}; PUT /orders/$1 [after 90 s] a=%26&b=$1.token; POST /a [after 0.5 s] raw "{"; POST /b [1, 2]"#;
    let requests = Request::parse_all(text).unwrap();
    assert_eq!(Vec::from_iter(requests.iter().map(ToString::to_string)).join("; "), text);
    assert_eq!(requests[2].body, Body::Raw(Value::str("{")));
    for request in &requests {
        assert_eq!(Request::of(&request.arguments()).as_ref(), Some(request));
    }
    let faults = [
        ("/a", "method"),
        ("GET a", "starts with `/`"),
        ("GET /a/$1", "no earlier request"),
        ("POST /a {", "not JSON"),
        ("GET /a [after 2 h]", "in seconds"),
        ("GET /a [after 99999999 s]", "up to a year"),
        ("GET /a [after -1 s]", "up to a year"),
        ("GET /a {} x", "`;`"),
    ];
    for (text, cause) in faults {
        assert!(Request::parse_all(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn references_follow_their_requests() {
    let requests = Request::parse_all("GET /a; POST /b; GET /b/$2.key").unwrap();
    let last_path = |order: &[usize]| rearranged(&requests, order).pop().unwrap().path;
    assert_eq!(
        [last_path(&[1, 2]), last_path(&[1, 0, 1, 2]), last_path(&[0, 2])],
        ["/b/$1.key", "/b/$3.key", "/b/$0.key"]
    );
}

#[test]
fn a_request_belongs_to_the_first_route_whose_parameters_parse() {
    let service: Service = serde_json::from_str(
        r#"{"routes": [
            {"method": "GET", "path": "/a/{n}", "parameters": [{"name": "n", "place": "path", "schema": {"kind": "int"}}]},
            {"method": "GET", "path": "/a/new"},
            {"method": "GET", "path": "/f/{rest}", "parameters": [{"name": "rest", "place": "path", "schema": {"format": "path"}}]}]}"#,
    )
    .unwrap();
    let row = |path| service.call("s", &Request::new("GET", path)).function;
    let rows = ["s GET /a/{n}", "s GET /a/new", "s GET /a/{n}", "s", "s GET /f/{rest}"];
    assert_eq!(["/a/1", "/a/new", "/a/x", "/a/1/2", "/f/x/y"].map(row), rows);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_words_come_back_from_their_quotes(words in prop::collection::vec("[^\\x00]{0,6}|[ '\"$;<\\\\\n]{0,4}", 1..4)) {
        let run = Run::new(words);
        prop_assert_eq!(Run::parse_all(&run.to_string()).unwrap(), [run]);
    }

    #[test]
    fn an_escaped_text_holds_no_reference(text in "[$1a.]{0,6}") {
        prop_assert_eq!(substitute(&Reference::escape(&text), "$", |_| "?".into()), text);
    }
}
