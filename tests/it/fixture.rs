//! A throwaway project, and the binary run inside it.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Output, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

/// The manifest of a port with no dependencies, whose library is named `port`.
pub const CARGO_TOML: &str =
    "[package]\nname = \"port\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";

pub struct Fixture {
    folder: TempDir,
}

impl Fixture {
    /// A project of these paths and contents.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("pyrity-").tempdir();
        let fixture = Self { folder: folder.unwrap() };
        for (path, content) in files {
            fixture.write(path, content);
        }
        fixture
    }

    /// A copy of a folder of this repository, or of any folder by its absolute path. What an
    /// earlier run built there is left out.
    pub fn copy_of(folder: impl AsRef<Utf8Path>) -> Self {
        let fixture = Self::new(&[]);
        for (path, content) in files_in(&Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)) {
            fixture.write(path.as_str(), content);
        }
        fixture
    }

    pub fn root(&self) -> &Utf8Path {
        Utf8Path::from_path(self.folder.path()).unwrap()
    }

    pub fn path(&self, path: &str) -> Utf8PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    /// Replaces the first occurrence of `old`, which must be there.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}:\n{text}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// Every file under a folder, with its content.
    pub fn files(&self, folder: &str) -> BTreeMap<Utf8PathBuf, Vec<u8>> {
        files_in(&self.path(folder))
    }

    /// The binary, ready to run in the project. The sandbox is the native one unless the arguments
    /// or `PYRITY_SANDBOX` name another.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pyrity"));
        let sandbox = std::env::var("PYRITY_SANDBOX").unwrap_or("native".into());
        command
            .args(args)
            .current_dir(self.root())
            .env("PYRITY_SANDBOX", sandbox)
            .env("NO_COLOR", "1")
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }
}

fn files_in(root: &Utf8Path) -> BTreeMap<Utf8PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in root.read_dir_utf8().unwrap().map(Result::unwrap) {
        let name = Utf8Path::new(entry.file_name());
        if !entry.path().is_dir() {
            files.insert(name.to_owned(), fs::read(entry.path()).unwrap());
        } else if !matches!(name.as_str(), ".pyrity" | "target" | "__pycache__") {
            let inner = files_in(entry.path()).into_iter();
            files.extend(inner.map(|(path, content)| (name.join(path), content)));
        }
    }
    files
}

/// What one run of the binary did.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    /// Asserts that stdout or stderr holds the words.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let text = self.text();
        assert!(text.contains(words), "no {words:?} in:\n{text}");
        self
    }

    /// All of stdout, as JSON.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "stdout is not JSON:\n{}", self.text());
        parsed.unwrap()
    }

    /// The status of each function, from a report on stdout.
    #[track_caller]
    pub fn statuses(&self) -> BTreeMap<String, String> {
        let report: pyrity_verdict::Report = serde_json::from_value(self.json()).unwrap();
        report.functions().map(|it| (it.name.clone(), it.status.to_string())).collect()
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }
}
