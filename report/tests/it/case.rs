//! Builds a corpus and the port's answers from a list of fates, and has them judged.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::store::{Capture, Index, Store};
use pyrity_corpora::{
    Answer, Api, Binding, Call, End, Fields, Hash, Location, Module, Origin, Param, Port, PortEnd,
    PortError, PythonVersions, Reason, Runner, Signature, SourcedInput, Value, Vector,
};
use pyrity_report::{Options, terminal, write_all};
use pyrity_verdict::{Extras, Part, Provenance, Report, Rules, RunFacts, Tally, Waiver, conclude};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Matches,
    Diverges,
    Overflows,
    Unstable,
    Narrowed,
    Outside,
    /// Of a whole function.
    Unbound,
}

#[derive(Default)]
pub struct Case {
    pub api: Api,
    pub rules: Rules,
    pub part: Part,
    pub extras: Extras,
    /// Turns up in values and in messages from the code under test.
    pub text: String,
    judged: Vec<(Vector, Fate)>,
}

impl Case {
    pub fn with(mut self, name: &str, fates: &[(Fate, u32)]) -> Self {
        let module = name.rsplit_once('.').unwrap().0;
        let path = format!("{}.py", module.replace('.', "/"));
        self.api
            .modules
            .entry(module.into())
            .or_insert_with(|| Module { path: path.clone(), ..Module::default() });
        let params = vec![Param { name: "x".into(), ..Param::default() }];
        let signature = Signature {
            name: name.into(),
            module: module.into(),
            params,
            path,
            line: 41,
            in_scope: true,
            ..Signature::default()
        };
        self.api.functions.insert(name.into(), signature);
        let fates = fates.iter().flat_map(|&(fate, count)| (0..count).map(move |_| fate));
        for (fate, x) in fates.zip(0_i64..) {
            let x = if fate == Fate::Overflows { i64::MAX - x } else { x };
            let input = Call::new(name, Fields(vec![("x".into(), Value::int(x))])).into();
            let end = match fate {
                Fate::Unstable => End::Unstable,
                Fate::Outside => End::Outside,
                _ => End::Returned(self.value("left")),
            };
            self.judged.push((
                Vector::new(SourcedInput { origin: Origin::Test, input }, vec![end.into()]),
                fate,
            ));
        }
        self
    }

    pub fn imports(mut self, module: &str, import: &str) -> Self {
        self.api.modules.entry(module.into()).or_default().imports.push(import.into());
        self
    }

    pub fn waiving(mut self, name: &str, diverged: bool) -> Self {
        let reason = format!("Stays as it is.{}", self.text);
        self.rules.waivers.push(Waiver {
            name: name.into(),
            reason,
            diverged,
            ..Waiver::default()
        });
        self
    }

    pub fn saying(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A module that matches, one with two findings and two gaps, and one that is not ported.
    pub fn billing() -> Self {
        Self::default()
            .with("billing.dates.days", &[(Fate::Matches, 880)])
            .with(
                "billing.fees.total",
                &[(Fate::Matches, 1100), (Fate::Overflows, 3), (Fate::Narrowed, 4)],
            )
            .with(
                "billing.fees.split",
                &[
                    (Fate::Matches, 104),
                    (Fate::Diverges, 56),
                    (Fate::Unstable, 2),
                    (Fate::Outside, 12),
                ],
            )
            .with("billing.export.to_csv", &[(Fate::Unbound, 166)])
            .imports("billing.fees", "billing.dates")
            .imports("billing.export", "billing._rows")
            .imports("billing._rows", "billing.fees")
    }

    /// 900 modules in 30 packages, with every status.
    pub fn large() -> Self {
        let name = |module: usize| format!("app.p{}.m{module}", module / 30);
        (0..900).fold(Self::default(), |case, module| {
            let fate =
                [Fate::Matches, Fate::Matches, Fate::Diverges, Fate::Unbound, Fate::Narrowed]
                    [module / 30 % 5];
            let first = if fate == Fate::Unbound { fate } else { Fate::Matches };
            let with = |case: Self, function| {
                case.with(&format!("{}.f{function}", name(module)), &[(first, 1), (fate, 1)])
            };
            (0..4)
                .fold(case, with)
                .imports(&name(module), &name(module / 2))
                .imports(&name(module), &name(module * 2 / 3))
        })
    }

    fn value(&self, word: &str) -> Value {
        Value::List(vec![Value::str(format!("{word}{}", self.text)), Value::int(7)])
    }

    fn answer(&self, fate: Fate) -> Answer {
        Answer::from(match fate {
            Fate::Diverges => PortEnd::Returned(self.value("right")),
            Fate::Overflows => PortEnd::Panic {
                message: format!("attempt to add with overflow{}", self.text),
                location: None,
            },
            Fate::Narrowed => PortEnd::Inexpressible {
                param: "x".into(),
                detail: format!("u32 cannot hold it{}", self.text),
                range: true,
            },
            Fate::Unbound => PortEnd::Skipped {
                reason: Reason::Unbound,
                detail: format!("no Rust function has its name{}", self.text),
            },
            _ => PortEnd::Returned(self.value("left")),
        })
    }

    /// Stores the vectors as a corpus, and judges them.
    pub fn report_with_corpus(&self, store: &Store) -> Report {
        let writer = store.writer(|| ()).unwrap();
        let mut index = Index::new(self.api.clone(), PythonVersions::default(), BTreeMap::new());
        for module in self.api.modules.keys() {
            let vectors = self.judged.iter().map(|(vector, _)| vector);
            let mut vectors: Vec<_> = vectors
                .filter(|vector| self.api.functions[vector.input.entry()].module == *module)
                .collect();
            vectors.sort_by_key(|vector| vector.order());
            let capture = Capture::new(Hash::of(b""), Hash::of(b""));
            index.modules.insert(
                module.clone(),
                writer.write_module(module, vectors, &BTreeMap::new(), capture).unwrap(),
            );
        }
        writer.commit(&index).unwrap();
        let mut report = self.report();
        report.provenance.corpus = index.hash();
        report
    }

    pub fn report(&self) -> Report {
        let mut tally = Tally::default();
        for (vector, fate) in self.judged.iter().filter(|(vector, _)| self.part.has_vector(vector))
        {
            tally.add(&self.rules, &self.api, vector, &[self.answer(*fate)]);
        }
        let provenance = Provenance {
            corpus: Hash::of(b"corpus"),
            source: Hash::of(b"source"),
            port: Hash::of(b"port"),
            config: Hash::of(b"config"),
            sandbox: "native".into(),
            build: "host".into(),
            version: "0.2.3".into(),
            python: PythonVersions {
                interpreter: format!("CPython 3.12.1{}", self.text),
                packages: BTreeMap::new(),
            },
            rustc: Some("rustc 1.95.0".into()),
            date: "2027-01-15".parse().unwrap(),
            command: "pyrity verify".into(),
            has_unsaved: false,
        };
        let run = RunFacts {
            rules: &self.rules,
            api: &self.api,
            port: self,
            coverage: &BTreeMap::new(),
            import_errors: BTreeMap::new(),
            dropped: BTreeMap::new(),
            conditions: Vec::new(),
            unsaved: Default::default(),
            source_root: "legacy".into(),
            part: self.part.clone(),
            extras: self.extras.clone(),
            provenance,
        };
        conclude(tally, run)
    }
}

impl Port for Case {
    fn binding(&self, function: &str) -> Binding {
        if self
            .judged
            .iter()
            .any(|(vector, fate)| *fate == Fate::Unbound && vector.input.entry() == function)
        {
            let detail = format!("no Rust function has its name{}", self.text);
            return Binding::NotRun {
                reason: Reason::Unbound,
                detail,
                candidates: vec!["billing::csv".into()],
            };
        }
        let location = Location { path: "../my port/src/lib.rs".into(), line: 18 };
        Binding::Bound { target: function.replace('.', "::"), location: Some(location) }
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        Err("its answers are given".into())
    }

    fn test(&self, it: &pyrity_corpora::Divergence) -> Option<String> {
        Some(format!("#[test]\nfn parity() {{\n    {};{}\n}}", self.api.show(it.input), self.text))
    }
}

/// A folder with a report in every format.
pub struct Written {
    pub folder: Utf8PathBuf,
    pub terminal: String,
    _guard: tempfile::TempDir,
}

impl Written {
    pub fn new(report: &Report) -> Self {
        Self::with(report, &Options::default())
    }

    pub fn with(report: &Report, options: &Options<'_>) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let folder = Utf8Path::from_path(guard.path()).unwrap().join("out");
        write_all(report, &folder, options).unwrap();
        Self { folder, terminal: terminal(report, false), _guard: guard }
    }

    pub fn text(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn json(&self, file: &str) -> serde_json::Value {
        serde_json::from_str(&self.text(file)).unwrap()
    }

    /// The formats that people read, by name.
    pub fn views(&self) -> Vec<(&'static str, String)> {
        let files = ["report.html", "report.md", "junit.xml", "report.sarif"]
            .map(|file| (file, self.text(file)));
        [("terminal", self.terminal.clone())].into_iter().chain(files).collect()
    }
}

/// Markup of every format, escape sequences, log commands and characters that reorder text.
pub const HOSTILE: &str = "</pre></title><script>window.pwned=1</script><img src=x onerror=\"window.pwned=1\">\"'&amp;]]>\
    \x1b[2J\x1b]0;title\x07\0\r\u{9b}\u{202e}\u{2028}\u{fffe}\n::error::forged\n  ::stop-commands::x\n##[error]forged\n\
    ```\n# Heading\n| a | b |\n[link](x) @someone {0}\n";

pub fn hostile() -> Report {
    let name = |last: &str| format!("::error::{}.{last}", HOSTILE.replace('.', ""));
    let mut case = Case::saying(HOSTILE)
        .with(
            &name("f"),
            &[(Fate::Matches, 2), (Fate::Diverges, 1), (Fate::Overflows, 1), (Fate::Narrowed, 1)],
        )
        .with(&name("g"), &[(Fate::Unbound, 1)])
        .with(&name("h"), &[(Fate::Diverges, 1)])
        .waiving(&name("h"), true);
    case.extras.notes.push(HOSTILE.into());
    case.rules.terms.exclude.push(HOSTILE.into());
    case.report()
}
