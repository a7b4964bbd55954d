//! A legacy and a port whose outcomes and answers a test spells out.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::date;
use pyrity_corpora::*;
use pyrity_verdict::*;

#[derive(Debug, Clone, Default)]
pub struct Scene {
    pub rules: Rules,
    pub api: Api,
    pub vectors: Vec<(Vector, Vec<Answer>)>,
    pub unbound: BTreeSet<String>,
    pub coverage: BTreeMap<String, Coverage>,
    pub import_errors: BTreeMap<String, String>,
    pub unsaved: BTreeSet<VectorId>,
    pub extras: Extras,
}

/// A function, its arguments, the outcome and the answer.
pub type Step<'a> = (&'a str, Vec<Value>, Outcome, Answer);

impl Scene {
    /// Declares `module.function` or `module.Class.method`, with the parameters `a` and `b`.
    pub fn declare(&mut self, name: &str) -> &mut Signature {
        let parts: Vec<_> = name.split('.').collect();
        let path = format!("{}.py", parts[0]);
        self.api.modules.entry(parts[0].into()).or_default().path = path.clone();
        self.api.functions.entry(name.into()).or_insert_with(|| Signature {
            name: name.into(),
            module: parts[0].into(),
            class: (parts.len() == 3).then(|| parts[..2].join(".")),
            kind: match parts[..] {
                [_, _] => Kind::Function,
                [.., "__init__"] => Kind::Constructor,
                _ => Kind::Method,
            },
            params: ["a", "b"].map(|name| Param { name: name.into(), ..Param::default() }).into(),
            path,
            line: 3,
            in_scope: true,
            ..Signature::default()
        })
    }

    pub fn sequence(&mut self, origin: Origin, steps: Vec<Step<'_>>) -> VectorId {
        let (mut calls, mut outcomes, mut answers) = (Vec::new(), Vec::new(), Vec::new());
        for (function, values, outcome, answer) in steps {
            self.declare(function);
            calls.push(Call::new(function, args(values)));
            outcomes.push(outcome);
            answers.push(answer);
        }
        let vector = Vector::new(SourcedInput { origin, input: Input::new(calls) }, outcomes);
        let id = vector.id;
        self.vectors.push((vector, answers));
        id
    }

    pub fn call(
        &mut self,
        function: &str,
        values: Vec<Value>,
        outcome: Outcome,
        answer: Answer,
    ) -> VectorId {
        self.sequence(Origin::Explored, vec![(function, values, outcome, answer)])
    }

    /// Adds a matched vector for each of these arguments.
    pub fn matches(&mut self, function: &str, numbers: std::ops::Range<i64>) {
        numbers.for_each(|n| _ = self.call(function, vec![int(n)], returns(int(n)), gives(int(n))));
    }

    pub fn diverges(&mut self, function: &str, n: i64) -> VectorId {
        self.call(function, vec![int(n)], returns(int(n)), gives(text("wrong")))
    }

    pub fn waive(&mut self, name: &str) -> &mut Waiver {
        self.rules.waivers.push(Waiver {
            name: name.into(),
            reason: "Known.".into(),
            ..Waiver::default()
        });
        self.rules.waivers.last_mut().unwrap()
    }

    pub fn waive_call(&mut self, function: &str, n: i64) -> &mut Waiver {
        let waiver = self.waive(function);
        (waiver.call, waiver.args) = (Some(n.to_string()), Some(args(ints(&[n]))));
        waiver
    }

    pub fn critical(&mut self, n: i64) {
        self.rules.critical.push(Call::new("m.f", args(ints(&[n]))).into());
    }

    /// Gives a function two lines, of which its vectors reach the first.
    pub fn half_cover(&mut self, function: &str) {
        let path = self.declare(function).path.clone();
        let points = [1, 2].map(|line| Point { path: path.clone(), line, branch: None }).into();
        let own = self.vectors.iter().filter(|(vector, _)| vector.input.entry() == function);
        let route =
            CoveredPath { points: vec![0], vectors: own.map(|(vector, _)| vector.id).collect() };
        self.coverage.insert(function.into(), Coverage { points, routes: vec![route] });
    }

    pub fn map(&mut self, class: &str, entries: &[&str]) {
        self.rules.terms.default.errors.insert(class.into(), strings(entries));
    }

    /// Of the last vector.
    pub fn judgements(&self) -> Vec<Judgement> {
        let (vector, answers) = self.vectors.last().unwrap();
        let generated = vector.origin.is_generated();
        judge(&self.rules, &self.api, &vector.input, generated, &vector.outcomes, answers)
    }

    /// The same in words.
    pub fn judged(&self) -> String {
        let word = |judgement: &Judgement| match judgement {
            Judgement::Diverged(difference) => format!("{:?}", difference.cause().kind),
            Judgement::NotRun { reason, .. } => format!("{reason:?}"),
            other => format!("{other:?}"),
        };
        self.judgements().iter().map(word).collect::<Vec<_>>().join(" ")
    }

    pub fn report(&self) -> Report {
        self.part(Part::default())
    }

    pub fn shard(&self, index: u32, of: u32) -> Report {
        self.part(Part { shard: Some(Shard { index, of }), ..Part::default() })
    }

    /// The report, after a trip through JSON and a check that it agrees with itself.
    pub fn part(&self, part: Part) -> Report {
        let mut halves = [Tally::default(), Tally::default()];
        for (index, (vector, answers)) in
            self.vectors.iter().enumerate().filter(|(_, (vector, _))| part.has_vector(vector))
        {
            halves[index % 2].add(&self.rules, &self.api, vector, answers);
        }
        let [mut tally, other] = halves;
        tally.merge(other);
        let hash = Hash::of(b"");
        let provenance = Provenance {
            corpus: hash,
            source: hash,
            port: hash,
            config: hash,
            sandbox: "native".into(),
            build: "host".into(),
            version: "1.0.0".into(),
            python: PythonVersions::default(),
            rustc: None,
            date: TODAY,
            command: "pyrity verify".into(),
            has_unsaved: false,
        };
        let run = RunFacts {
            rules: &self.rules,
            api: &self.api,
            port: self,
            coverage: &self.coverage,
            import_errors: self.import_errors.clone(),
            dropped: BTreeMap::new(),
            conditions: Vec::new(),
            unsaved: self.unsaved.clone(),
            source_root: "legacy".into(),
            part,
            extras: self.extras.clone(),
            provenance,
        };
        let report = conclude(tally, run);
        assert_eq!(report.inconsistencies(), [""; 0]);
        let read = Report::from_json(&serde_json::to_string(&report).unwrap()).unwrap();
        assert_eq!(read, report);
        read
    }
}

/// A row's change to a scene.
pub type Change = fn(&mut Scene);

pub const TODAY: jiff::civil::Date = date(2027, 3, 1);

impl Port for Scene {
    fn binding(&self, function: &str) -> Binding {
        if self.unbound.contains(function) {
            return Binding::NotRun {
                reason: Reason::Unbound,
                detail: "no such function".into(),
                candidates: strings(&["port::likely"]),
            };
        }
        Binding::Bound {
            target: function.into(),
            location: Some(Location { path: "lib.rs".into(), line: 7 }),
        }
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        Err("a verdict runs nothing".into())
    }

    fn test(&self, it: &pyrity_corpora::Divergence) -> Option<String> {
        Some(format!("{} == {}", self.api.show(it.input), show_outcome(it.outcome)))
    }
}

pub fn failures(report: &Report) -> Vec<FailureKind> {
    report.gate.failures.iter().map(|failure| failure.kind).collect()
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

pub fn args(values: Vec<Value>) -> Fields {
    strings(&["a", "b"]).into_iter().zip(values).collect()
}

pub fn int(number: i64) -> Value {
    Value::int(number)
}

pub fn float(number: f64) -> Value {
    Value::float(number)
}

pub fn text(text: &str) -> Value {
    Value::str(text)
}

pub fn ints(numbers: &[i64]) -> Vec<Value> {
    numbers.iter().copied().map(int).collect()
}

pub fn list(numbers: &[i64]) -> Value {
    Value::List(ints(numbers))
}

pub fn object(class: &str, fields: &[(&str, Value)]) -> Value {
    let fields = fields.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
    Value::Object(Object { class: class.into(), fields, plain: None, text: None }.into())
}

pub fn returns(value: Value) -> Outcome {
    End::Returned(value).into()
}

pub fn raises(classes: &[&str]) -> Outcome {
    End::Raised(strings(classes)).into()
}

pub fn gives(value: Value) -> Answer {
    PortEnd::Returned(value).into()
}

pub fn err(names: &[&str]) -> Answer {
    PortEnd::Error { names: strings(names), shown: format!("Err({})", names[0]) }.into()
}

pub fn panics(message: &str) -> Answer {
    PortEnd::Panic { message: message.into(), location: None }.into()
}

pub fn cannot(detail: &str, range: bool) -> Answer {
    PortEnd::Inexpressible { param: "a".into(), detail: detail.into(), range }.into()
}

pub fn too_wide() -> Answer {
    cannot("u32 cannot hold it", true)
}

pub fn unbound() -> Answer {
    PortEnd::Skipped { reason: Reason::Unbound, detail: "no such function".into() }.into()
}

pub fn cargo_test(passed: bool) -> Lane {
    Lane { name: LaneName::CargoTest, passed, summary: String::new(), output: String::new() }
}

pub fn matching() -> Scene {
    let mut scene = Scene::default();
    scene.matches("m.f", 0..19);
    scene
}
