//! A port and the signatures of its Python, laid out from one text of files.

use std::fs;
use std::sync::{Arc, LazyLock};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Api, Detail, Input, Port};
use pyrity_differ::{Built, PortSource, Settings};
use pyrity_sandbox::{Backend, Sandbox};
use pyrity_verdict::show_answer;

pub static SANDBOX: LazyLock<Arc<dyn Sandbox>> = LazyLock::new(|| open(Backend::Native));

pub fn open(backend: Backend) -> Arc<dyn Sandbox> {
    let (memory, tmp) = (512.try_into().unwrap(), 8.try_into().unwrap());
    pyrity_sandbox::open(
        &pyrity_sandbox::Settings { backend, memory, tmp, ..Default::default() },
        None,
    )
    .unwrap()
}

pub fn port(name: &str) -> String {
    fs::read_to_string(format!("{}/tests/ports/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub struct Fixture {
    pub folder: Utf8PathBuf,
    pub settings: Settings,
    pub api: Api,
}

impl Fixture {
    /// Each file of `text` starts with a line `--- path`. The folder lies inside pyrity's own
    /// workspace, which must not capture the harness.
    pub fn new(name: &str, text: &str) -> Self {
        let folder = Utf8Path::new(env!("CARGO_TARGET_TMPDIR")).join("differ").join(name);
        for file in format!("\n{text}").split("\n--- ").skip(1) {
            let (path, content) = file.split_once('\n').unwrap();
            let (path, content) = (folder.join(path), format!("{content}\n"));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            if fs::read_to_string(&path).ok().as_ref() != Some(&content) {
                fs::write(path, content).unwrap();
            }
        }
        let mut settings =
            Settings::new(PortSource::Crate("port".into()), &folder, folder.join(".pyrity"));
        settings.cache = Some(env!("CARGO_TARGET_TMPDIR").into());
        let config: toml::Table =
            fs::read_to_string(folder.join("config.toml")).unwrap_or_default().parse().unwrap();
        let table = |key: &str| config.get(key).cloned().unwrap_or(toml::Table::new().into());
        settings.functions = table("functions").try_into().unwrap();
        settings.modules = table("modules").try_into().unwrap();
        settings.classes = table("classes").try_into().unwrap();
        let source = pyrity_planner::Settings {
            root: folder.join("legacy"),
            tests: Some(Vec::new()),
            ..Default::default()
        };
        Self { api: pyrity_planner::inspect(&source).unwrap().api, folder, settings }
    }

    pub fn build(&self) -> Built {
        let built =
            pyrity_differ::build(&self.settings, &self.api, Arc::clone(&SANDBOX), &|_| {}).unwrap();
        assert_eq!(built.failure(), None);
        built
    }

    pub fn input(&self, python: &str) -> Input {
        pyrity_planner::parse_input(&self.api, python).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The answers to each input, as a person reads them.
    pub fn answers(&self, port: &dyn Port, inputs: &[&str]) -> Vec<String> {
        let inputs: Vec<_> = inputs.iter().map(|python| self.input(python)).collect();
        self.show(port, &inputs)
    }

    pub fn show(&self, port: &dyn Port, inputs: &[Input]) -> Vec<String> {
        let replies = port
            .runner()
            .unwrap()
            .run(&inputs.iter().collect::<Vec<_>>(), Detail::Outcomes)
            .unwrap();
        replies
            .iter()
            .map(|reply| reply.answers.iter().map(show_answer).collect::<Vec<_>>().join(" | "))
            .collect()
    }

    /// Checks the rows `input => answers` of the file `rows`.
    pub fn check_rows(&self, port: &dyn Port) {
        let text = fs::read_to_string(self.folder.join("rows")).unwrap();
        let rows: Vec<_> = text.lines().filter_map(|row| row.split_once(" => ")).collect();
        assert!(!rows.is_empty());
        let inputs: Vec<_> = rows.iter().map(|row| self.input(row.0)).collect();
        let wrong = rows.iter().zip(self.show(port, &inputs)).filter(|(row, shown)| row.1 != shown);
        let wrong: Vec<_> = wrong
            .map(|(row, shown)| format!("{}\n  expected {}\n  got      {shown}", row.0, row.1))
            .collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
