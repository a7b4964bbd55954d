//! A port that is a program.

use std::time::Duration;

use pyrity_differ::PortSource;

use crate::fixture::Fixture;

const PORT: &str = r#"
--- rows
t.act('echo') => {'function': 't.act', 'args': {'what': 'echo', 'times': 2}, 'first': True}
t.act('fail') => Err(Error::Empty)
t.act('print') => None; times afterwards (3,); stdout 'a'
t.act('narrow') => not called (`what`: the command cannot take it)
t.act('unknown') => not called (the command has no such function)
t.act('babble') => crash: a line on stdout that is no answer
t.act('exit') => crash: exit status 3
t.act('fail') => Err(Error::Empty)
--- legacy/t.py
def act(what: str, times: int = 2): ...
--- port.sh
while read -r call; do
    case $call in
    *echo*) echo "{\"value\": $call}" ;;
    *fail*) echo '{"error": "Error::Empty"}' ;;
    *print*) echo '{"value": null, "after": {"times": {"$tuple": [3]}}, "stdout": "a"}' ;;
    *narrow*) echo '{"inexpressible": "what"}' ;;
    *babble*) echo hello ;;
    *exit*) exit 3 ;;
    *hang*) sleep 100 ;;
    *) echo '{"unbound": true}' ;;
    esac
done"#;

#[test]
fn a_program_answers_a_line_for_each_call() {
    let mut fixture = Fixture::new("command", PORT);
    fixture.settings.source = PortSource::Command(vec!["sh".into(), "port.sh".into()]);
    fixture.check_rows(&fixture.build());
    fixture.settings.time_limit = Duration::from_millis(50);
    assert_eq!(fixture.answers(&fixture.build(), &["t.act('hang')"]), ["timeout"]);
}

#[test]
fn a_program_that_is_missing_is_an_error_and_no_divergence() {
    use pyrity_corpora::{Detail, Port};
    let mut fixture = Fixture::new("missing command", PORT);
    fixture.settings.source = PortSource::Command(vec!["no-such-program".into()]);
    let error = fixture
        .build()
        .runner()
        .unwrap()
        .run(&[&fixture.input("t.act('a')")], Detail::Outcomes)
        .unwrap_err();
    assert!(error.to_string().contains("`no-such-program` does not start"), "{error}");
}
