//! A folder of Python behind an oracle, and the rows in its comments that say what must come out.
//!
//! `#> function {arguments} ; method {arguments} => outcome ; outcome` is an input that a person
//! wrote, and `#~` starts a generated one. `#: function key expression` sets an expression.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{
    Api, Call, Class, End, Input, Kind, Module, Origin, Outcome, Signature, SourcedInput,
};
use pyrity_oracle::{Interpreter, Oracle, Settings, find_interpreter};
use pyrity_sandbox::Backend;

pub struct Legacy {
    pub oracle: Oracle,
    pub api: Api,
    sources: BTreeMap<String, String>,
    _work: Folder,
}

pub struct Folder {
    pub path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let path = Utf8PathBuf::try_from(guard.path().canonicalize().unwrap()).unwrap();
        for (name, text) in files {
            fs::create_dir_all(path.join(name).parent().unwrap()).unwrap();
            fs::write(path.join(name), text).unwrap();
        }
        Self { path, _guard: guard }
    }
}

pub fn fixture(name: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn default_python() -> Interpreter {
    find_interpreter(Some("python3".into()), &fixture("")).unwrap()
}

pub fn backend(backend: Backend) -> pyrity_sandbox::Settings {
    // Small limits are quick to reach.
    let (tmp, processes) = (16.try_into().unwrap(), 48.try_into().unwrap());
    pyrity_sandbox::Settings { backend, tmp, processes, ..Default::default() }
}

impl Legacy {
    pub fn at(root: &Utf8Path) -> Self {
        Self::new(root, default_python(), &backend(Backend::Native), |_| {})
    }

    pub fn new(
        root: &Utf8Path,
        python: Interpreter,
        sandbox: &pyrity_sandbox::Settings,
        adjust: impl FnOnce(&mut Settings),
    ) -> Self {
        let work = Folder::with(&[]);
        let mut settings = Settings::new(root, &work.path);
        settings.time_limit = Duration::from_millis(500);
        let (mut api, mut sources) = (Api::default(), BTreeMap::new());
        for path in python_files(root) {
            let source = fs::read_to_string(&path).unwrap();
            let path = path.strip_prefix(root).unwrap().as_str();
            let name = path.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', ".");
            read_definitions(&mut api, &name, path, &source);
            read_expressions(&mut settings, &name, &source);
            sources.insert(name, source);
        }
        adjust(&mut settings);
        let sandbox = pyrity_sandbox::open(sandbox, None).unwrap();
        Self { oracle: Oracle::new(sandbox, python, settings).unwrap(), api, sources, _work: work }
    }

    /// Lets the running code fill in the parameters.
    pub fn described(mut self, module: &str) -> Self {
        let description = self.oracle.session().unwrap().describe(&self.api, module).unwrap();
        assert_eq!(description.import, Ok(()));
        description.apply(module, &mut self.api);
        self
    }

    /// `function {arguments} ; method {arguments}`.
    pub fn input(&self, module: &str, text: &str) -> Input {
        let mut prefix = module.to_owned();
        let calls = text.split(" ; ").map(|call| {
            let (name, args) = call.split_once(' ').unwrap_or((call, "{}"));
            let mut name = format!("{prefix}.{name}");
            if self.api.classes.contains_key(&name) {
                name.push_str(".__init__");
            }
            prefix = name.rsplit_once('.').unwrap().0.into();
            Call::new(name, serde_json::from_str(args).unwrap())
        });
        Input::new(calls.collect())
    }

    /// Captures a module's rows, those of one entry together, and fails with every one that is wrong.
    pub fn check_rows(self, module: &str) -> Self {
        let legacy = self.described(module);
        let rows: Vec<(SourcedInput, &str)> = (legacy.sources[module].lines())
            .filter_map(|line| {
                let written = line.strip_prefix("#> ").map(|row| (Origin::Test, row));
                let (origin, row) =
                    written.or(line.strip_prefix("#~ ").map(|row| (Origin::Edge, row)))?;
                let (input, expected) = row.split_once(" => ").unwrap();
                Some((SourcedInput { origin, input: legacy.input(module, input) }, expected))
            })
            .collect();
        assert!(!rows.is_empty(), "{module} has no rows");
        let mut session = legacy.oracle.session().unwrap();
        let mut wrong = String::new();
        for group in rows.chunk_by(|a, b| a.0.input.entry() == b.0.input.entry()) {
            let inputs: Vec<_> = group.iter().map(|(found, _)| found.clone()).collect();
            let captured = session.capture(&legacy.api, &inputs).unwrap();
            assert_eq!(captured.dropped as usize + captured.vectors.len(), inputs.len());
            for (found, expected) in group {
                let vector = captured.vectors.iter().find(|vector| vector.input == found.input);
                let got = vector.map_or("dropped".into(), |vector| show_all(&vector.outcomes));
                let is_right = match expected.strip_suffix("...") {
                    Some(start) => got.starts_with(start),
                    None => got == *expected,
                };
                if !is_right {
                    let input = serde_json::to_string(&found.input).unwrap();
                    wrong +=
                        &format!("\n{input:.300}\n  expected {expected}\n  got      {got:.600}");
                }
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
        drop(session);
        legacy
    }
}

fn python_files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let paths = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
    let files = paths.flat_map(|path| if path.is_dir() { python_files(&path) } else { vec![path] });
    files.filter(|path| path.extension() == Some("py")).collect()
}

/// The names alone, as a reader would find them that sees through nothing.
fn read_definitions(api: &mut Api, module: &str, path: &str, source: &str) {
    api.modules.insert(module.into(), Module { path: path.into(), ..Module::default() });
    let mut class = None;
    for (line, text) in (1..).zip(source.lines()) {
        let text = text.replace("async def", "def");
        let word = |start: &str| text.strip_prefix(start)?.split(['(', ':', ' ']).next();
        let (name, kind) = if let Some(name) = word("class ") {
            let name = format!("{module}.{name}");
            let defined =
                Class { name: name.clone(), module: module.into(), line, ..Class::default() };
            api.classes.insert(name.clone(), defined);
            class = Some(name);
            ("__init__", Kind::Constructor)
        } else if let Some(name) = word("def ").or(word("#= ")) {
            class = None;
            (name, Kind::Function)
        } else if let Some(name) = word("    def ").filter(|_| class.is_some()) {
            (name, if name == "__init__" { Kind::Constructor } else { Kind::Method })
        } else {
            continue;
        };
        if !name.starts_with('_') || name.ends_with("__") {
            let name = format!("{}.{name}", class.as_deref().unwrap_or(module));
            let (module, class, path) = (module.into(), class.clone(), path.into());
            let found = Signature {
                name,
                module,
                class,
                kind,
                path,
                line,
                in_scope: true,
                ..Signature::default()
            };
            api.functions.insert(found.name.clone(), found);
        }
    }
}

fn read_expressions(settings: &mut Settings, module: &str, source: &str) {
    for row in source.lines().filter_map(|line| line.strip_prefix("#: ")) {
        let [name, key, expression] = row.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let function = settings.functions.entry(format!("{module}.{name}")).or_default();
        match key {
            "requires" => function.requires = Some(expression.into()),
            "observe" => function.observe = Some(expression.into()),
            _ => function.when.push(expression.into()),
        }
    }
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap()
}

pub fn show_all(outcomes: &[Outcome]) -> String {
    outcomes.iter().map(show).collect::<Vec<_>>().join(" ; ")
}

fn show(outcome: &Outcome) -> String {
    let mut text = match &outcome.end {
        End::Returned(value) => json(value),
        End::Raised(classes) => format!("raises {}", classes.join(" ")),
        End::Unstable => "unstable".into(),
        End::Outside => "outside".into(),
        End::Failed(why) => format!("failed: {why}"),
        other => format!("{other:?}"),
    };
    let serde_json::Value::Object(parts) = serde_json::to_value(outcome).unwrap() else { panic!() };
    for (key, value) in parts.iter().filter(|(key, _)| *key != "end") {
        text += &format!(" {key}={value}");
    }
    text
}
