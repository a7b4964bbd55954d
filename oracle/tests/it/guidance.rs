//! What the instrumented code and the imported module tell a hunt.

use pyrity_corpora::{Detail, Input, Origin, Probe, SourcedInput, Value};
use pyrity_oracle::{Oracle, Session};

use crate::legacy::{Folder, Legacy, fixture, json, show_all};

fn guided() -> Legacy {
    Legacy::at(&fixture("guided")).described("guided")
}

fn inputs(legacy: &Legacy, calls: &[&str]) -> Vec<Input> {
    calls.iter().map(|call| legacy.input("guided", call)).collect()
}

fn probe(legacy: &Legacy, session: &mut Session, calls: &[&str]) -> Vec<Probe> {
    session.probe(&legacy.api, &inputs(legacy, calls), Detail::Operands).unwrap()
}

#[test]
fn a_feature_is_reported_once_and_is_the_same_in_any_process() {
    let legacy = guided();
    let mut session = legacy.oracle.session().unwrap();
    let calls = [5, 6, 999, 1000, 5].map(|score| format!(r#"grade {{"score": {score}}}"#));
    let calls = calls.each_ref().map(String::as_str);
    let first = probe(&legacy, &mut session, &calls);
    let is_new: Vec<_> = first.iter().map(|probe| !probe.features.is_empty()).collect();
    assert_eq!(is_new, [true, false, true, true, false]);
    assert!(probe(&legacy, &mut session, &calls).iter().all(|probe| probe.features.is_empty()));
    assert_eq!(probe(&legacy, &mut legacy.oracle.session().unwrap(), &calls), first);
    session.forget();
    assert_eq!(probe(&legacy, &mut session, &calls), first);
}

#[test]
fn a_probe_shows_operands_and_steps_and_drops_what_is_past_the_budget() {
    let legacy = guided();
    let mut session = legacy.oracle.session().unwrap();
    let graded = probe(&legacy, &mut session, &[r#"grade {"score": 4000, "service": "x"}"#]);
    let expected = r#"[[4000,1000],["x","pre-"],["x","express"],["x","freight"]]"#;
    assert_eq!(json(&graded[0].operands), expected);

    let calls = [r#"walk {"n": 2}"#, r#"walk {"n": 9000000000}"#, r#"walk {"n": 20}"#];
    let walked = probe(&legacy, &mut session, &calls);
    assert_eq!(walked[1].outcomes, None);
    assert_eq!(show_all(walked[2].outcomes.as_ref().unwrap()), "0");
    assert!(0 < walked[0].steps && 5 * walked[0].steps < walked[2].steps);
}

#[test]
fn a_hunt_is_told_what_a_library_reaches_and_compares() {
    let source = "from ipaddress import ip_address\ndef read(text): return int(ip_address(text))";
    let folder = Folder::with(&[("net.py", source)]);
    let legacy = Legacy::at(&folder.path).described("net");
    let probes = |oracle: Oracle| {
        let mut session = oracle.session().unwrap();
        let details = [Detail::Features, Detail::Features, Detail::Features, Detail::Operands];
        let texts = ["1.2.3.4", "1.2.3.4", "::1", "1.2.3.7"].into_iter().zip(details);
        Vec::from_iter(texts.map(|(text, detail)| {
            let input = legacy.input("net", &format!(r#"read {{"text": "{text}"}}"#));
            session.probe(&legacy.api, &[input], detail).unwrap().remove(0)
        }))
    };
    let (plain, hunting) =
        (probes(legacy.oracle.clone()), probes(legacy.oracle.clone().for_hunt()));
    assert!(plain[2].features.is_empty() && !hunting[2].features.is_empty());
    assert!(hunting[3].library_operands.contains(&(Value::int(7), Value::int(255))));
    for (plain, hunting) in plain.iter().zip(&hunting) {
        assert_eq!((&plain.outcomes, plain.steps), (&hunting.outcomes, hunting.steps));
    }
}

pub fn check_instrumented_code_means_the_same(legacy: &Legacy) {
    let mut session = legacy.oracle.session().unwrap();
    let found = SourcedInput { origin: Origin::Test, input: legacy.input("guided", "order") };
    let plain = session.capture(&legacy.api, &[found]).unwrap().vectors.remove(0).outcomes;
    assert!(plain[0].value().is_some());
    assert_eq!(probe(legacy, &mut session, &["order"]).remove(0).outcomes, Some(plain));
}

#[test]
fn instrumented_code_means_the_same() {
    check_instrumented_code_means_the_same(&guided());
}

pub fn check_hints(legacy: &Legacy) {
    let mut session = legacy.oracle.session().unwrap();
    let hints = session.hints(&legacy.api, &["guided.grade".into()]).unwrap();
    for constant in [Value::int(1000), Value::str("pre-"), Value::str("freight"), Value::int(350)] {
        assert!(hints.constants.contains(&constant), "{constant:?} in {:?}", hints.constants);
    }
    assert!(!hints.constants.contains(&Value::str("Nor is this.")));
    let letters = r#"{"set":{"negated":true,"ranges":[[95,95]],"classes":"d"}}"#;
    let start = r#"{"either":[{"text":"AB"},{"text":"C"}]}"#;
    let rest = format!(r#"{{"repeat":{{"min":2,"max":null,"item":{letters}}}}}"#);
    assert_eq!(json(&hints.patterns), format!(r#"[{{"sequence":[{start},{rest},"end"]}}]"#));
}

#[test]
fn hints_reach_through_helpers_and_globals() {
    check_hints(&guided());
}

#[test]
fn a_domain_of_named_zones_brings_times_in_them() {
    let source = "#: hour requires type(at.tzinfo).__name__ == 'ZoneInfo'
def hour(at): return at.hour
def minute(at): return at.minute";
    let folder = Folder::with(&[("when.py", source)]);
    let legacy = Legacy::at(&folder.path).described("when");
    let has_zones = |name: &str| {
        let hints = legacy.oracle.session().unwrap().hints(&legacy.api, &[name.into()]).unwrap();
        json(&hints.constants).contains("[Europe/Paris]")
    };
    assert_eq!(["when.hour", "when.minute"].map(has_zones), [true, false]);
}

#[test]
fn coverage_holds_a_function_and_its_private_helpers() {
    let legacy = guided();
    let mut session = legacy.oracle.session().unwrap();
    let mut missed = |name: &str, calls: &[&str]| {
        let coverage = &session.coverage(&legacy.api, &inputs(&legacy, calls)).unwrap()[name];
        assert_eq!(coverage.routes.iter().flat_map(|route| &route.vectors).count(), calls.len());
        let is_reached = |at: u32| coverage.routes.iter().any(|route| route.points.contains(&at));
        let points = (0..).zip(&coverage.points).filter(|(at, _)| !is_reached(*at));
        points.map(|(_, point)| (point.line, point.branch)).collect::<Vec<_>>()
    };
    let calls = [r#"grade {"score": 1}"#, r#"grade {"score": 2}"#, r#"grade {"score": 1000}"#];
    assert_eq!(
        missed("guided.grade", &calls),
        [(16, Some(0)), (17, None), (22, Some(0)), (23, None)]
    );
    assert_eq!(missed("guided.walk", &[r#"walk {"n": 1}"#]), []);
    assert_eq!(missed("guided.walk", &[r#"walk {"n": 0}"#]), [(29, Some(0)), (30, None)]);
}

#[test]
fn a_plain_attribute_has_no_code_to_cover() {
    let legacy = guided();
    let inputs = inputs(&legacy, &[r#"Till {"cents": 1} ; cents"#]);
    let coverage = legacy.oracle.session().unwrap().coverage(&legacy.api, &inputs).unwrap();
    assert_eq!(coverage["guided.Till.__init__"].points.len(), 1);
    assert_eq!(coverage["guided.Till.cents"].points, []);
}

#[test]
fn a_replay_times_each_function() {
    let legacy = guided();
    let inputs = inputs(&legacy, &[r#"walk {"n": 1}"#, r#"walk {"n": 2}"#]);
    let timings = legacy.oracle.session().unwrap().time(&legacy.api, &inputs).unwrap();
    assert_eq!(timings["guided.walk"].calls, 2);
    assert!(!timings["guided.walk"].time.is_zero());
}
