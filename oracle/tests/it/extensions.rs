//! A module that stands in for the legacy as the port.

use pyrity_corpora::{Binding, Detail, Origin, Port, Reason, SourcedInput};
use pyrity_oracle::Extension;
use pyrity_sandbox::Backend;

use crate::legacy::{Folder, Legacy, backend, default_python, json, show_all};

const LEGACY: &str = r#"
def pad(text, width=3, fill=" "): return "legacy"
def swapped(low, high): ...
def no_default(n=1): ...
def keyword(*, gain=1): ...
def to_upper(text): ...
def toUpper(text): ...
def delegates(): ...
def reads(): ...
def aborts(): ...
def absent(): ...
def unfit(a): ...
class Tally:
    def __init__(self, start): ...
    def add(self, n): ...
    def gone(self): ...
    def __bool__(self): ...
try:
    from ._fast import pad
except ImportError:
    pass
"#;

const PORT: &str = r#"
import os
def swapped(high, low): return low
def no_default(n): return n
def keyword(*, factor=1): return factor
def pad(s, width=3): return s.ljust(width)
def to_upper(text): raise KeyError
def delegates():
    from ._py import pad
    return pad("a")
def reads(): return sorted(os.listdir(os.path.dirname(__file__)))
def aborts(): os.abort()
def unfit(a, b): ...
class Tally:
    def __init__(self, start): self.n = start
    def add(self, n): return self.n + n
"#;

pub fn answers(legacy: &Legacy, port: &Extension, module: &str, input: &str) -> String {
    let replies =
        port.runner().unwrap().run(&[&legacy.input(module, input)], Detail::Outcomes).unwrap();
    replies[0].answers.iter().map(|answer| json(&answer.end)).collect::<Vec<_>>().join(" ; ")
}

#[test]
fn neither_side_can_reach_the_other() {
    let package = "from . import _py\nfrom ._fast import *";
    let files = [("kit/__init__.py", package), ("kit/_py.py", LEGACY), ("kit/_fast.py", PORT)];
    let folder = Folder::with(&files);
    let legacy = Legacy::new(&folder.path, default_python(), &backend(Backend::Native), |it| {
        it.extensions.insert("kit._py".into(), "kit._fast".into());
    });
    let legacy = legacy.described("kit._py");
    let found = SourcedInput {
        origin: Origin::Test,
        input: legacy.input("kit._py", r#"pad {"text": ""}"#),
    };
    let captured = legacy.oracle.session().unwrap().capture(&legacy.api, &[found]).unwrap();
    assert_eq!(show_all(&captured.vectors[0].outcomes), r#""legacy""#);

    let port = Extension::new(&legacy.oracle, &legacy.api).unwrap();
    for (name, expected) in
        [("absent", Reason::Unbound), ("toUpper", Reason::Unbound), ("unfit", Reason::Signature)]
    {
        let binding = port.binding(&format!("kit._py.{name}"));
        assert!(
            matches!(binding, Binding::NotRun { reason, .. } if reason == expected),
            "{binding:?}"
        );
    }
    assert_eq!(port.lost_names("kit._py.pad"), ["text"]);
    assert_eq!(port.lost_names("kit._py.swapped"), ["low", "high"]);
    let refused = r#"{"error":{"names":["TypeError","Exception"],"shown":"raises TypeError"}}"#;
    let rows = [
        (r#"swapped {"low": 1, "high": 2}"#, r#"{"returned":2}"#),
        ("no_default", refused),
        (r#"Tally {"start": 0} ; __bool__"#, r#"{"returned":null} ; {"returned":true}"#),
        (r#"keyword {"gain": 2}"#, refused),
        (r#"pad {"text": "a"}"#, r#"{"returned":"a  "}"#),
        (r#"pad {"text": "a", "fill": " "}"#, r#"{"returned":"a  "}"#),
        (
            r#"pad {"text": "a", "fill": "."}"#,
            r#"{"inexpressible":{"param":"fill","detail":"the port has no such parameter","range":false}}"#,
        ),
        (
            r#"to_upper {"text": "a"}"#,
            r#"{"error":{"names":["KeyError","LookupError","Exception"],"shown":"raises KeyError"}}"#,
        ),
        ("delegates", r#"{"crash":"it calls the legacy module that it replaces"}"#),
        ("reads", r#"{"returned":["__init__.py","_fast.py"]}"#),
        ("aborts", r#"{"crash":"signal 6"}"#),
        (
            r#"Tally {"start": 1} ; gone ; add {"n": 2}"#,
            r#"{"returned":null} ; {"skipped":{"reason":"unbound","detail":"the extension has no `gone`"}} ; {"returned":3}"#,
        ),
    ];
    for (input, expected) in rows {
        assert_eq!(answers(&legacy, &port, "kit._py", input), expected, "{input}");
    }
}
