//! Running cargo, and reading what rustc objects to.

use std::collections::BTreeMap;
use std::env;
use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::Metadata;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use pyrity_corpora::{Hash, cache};
use serde::{Deserialize, Serialize};

use super::{Confined, Project, config};
use crate::kept::hash_of;
use crate::{Error, Event, Progress, Settings};

pub struct Cargo {
    /// Where it starts, which decides its toolchain and configuration.
    from: Utf8PathBuf,
    /// The crate's folder, from which its configuration is found.
    pub home: Utf8PathBuf,
    /// Where it does not start there: the toolchain that the crate pins, and for each of the crate's
    /// configurations, where packages come from.
    channel: Option<String>,
    pub package_sources: Vec<String>,
    pub toolchain: String,
    pub host: String,
    profile: &'static str,
}

/// An error of rustc's.
pub struct Fault {
    pub message: String,
    pub rendered: String,
    pub code: Option<String>,
    pub in_harness: bool,
    /// The files and lines that it points at, through macros too.
    pub spans: Vec<(String, usize)>,
}

#[derive(Default)]
pub struct Ran {
    pub executables: Vec<Executable>,
    pub faults: Vec<Fault>,
    pub stderr: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Executable {
    pub name: String,
    pub path: Utf8PathBuf,
    /// The file that holds its `main`.
    pub source: Utf8PathBuf,
}

/// What to build in a workspace of pyrity's.
pub struct Goal<'a> {
    /// The workspace.
    pub folder: &'a Utf8Path,
    /// The porter's own packages, which are instrumented.
    pub own: Vec<&'a str>,
    /// From [`super::Graph::computing`]. All are optimised, and the first of each list is instrumented.
    pub libraries: Vec<Vec<&'a str>>,
    /// In place of the harness: a package, all of whose binaries are built, and the shim that they link.
    pub binaries: Option<(&'a str, &'a Utf8Path)>,
    /// Or in its place, the library for Python.
    pub is_extension: bool,
    /// Whether the workspace has a [`Goal::PYTHON_CONFIG`].
    pub has_python: bool,
    /// The folder of the copy that is built in place of the port.
    pub copy: Option<&'a Utf8Path>,
}

impl<'a> Goal<'a> {
    /// The file that describes the interpreter to PyO3.
    pub const PYTHON_CONFIG: &'static str = "python.txt";

    /// The harness.
    pub fn new(folder: &'a Utf8Path, own: Vec<&'a str>) -> Self {
        Self {
            folder,
            own,
            libraries: Vec::new(),
            binaries: None,
            is_extension: false,
            has_python: false,
            copy: None,
        }
    }
}

#[derive(Deserialize)]
struct Message {
    package_id: String,
    message: Option<Diagnostic>,
    executable: Option<Utf8PathBuf>,
    #[serde(default)]
    filenames: Vec<Utf8PathBuf>,
    fresh: Option<bool>,
    target: Option<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    src_path: Utf8PathBuf,
}

fn failed(program: &'static str, cause: impl ToString) -> Error {
    let remedy = "a Rust toolchain must be on the PATH; `pyrity doctor` checks it";
    Error::Tool { program, cause: cause.to_string(), remedy }
}

impl Cargo {
    pub fn new(settings: &Settings, project: &Project) -> Result<Self, Error> {
        let home = project.local.as_ref().map_or(&settings.base, |local| &local.folder).clone();
        let (mut from, mut channel, mut package_sources) = (home.clone(), None, Vec::new());
        if settings.sandboxed_build {
            from = "/".into();
            channel = config::toolchain_file(&home)
                .map(|file| config::channel(&file))
                .transpose()?
                .flatten();
            let files = config::config_files(&home);
            package_sources = files
                .iter()
                .rev()
                .flat_map(|file| dotted("", &config::package_sources(file).0))
                .collect();
        }
        let profile = if settings.release { "timing" } else { "parity" };
        let mut cargo = Self {
            from,
            home,
            channel,
            package_sources,
            toolchain: String::new(),
            host: String::new(),
            profile,
        };
        let version = cargo.ask_rustc("-vV")?;
        cargo.toolchain = version.lines().next().unwrap_or_default().into();
        cargo.host =
            version.lines().find_map(|line| line.strip_prefix("host: ")).unwrap_or_default().into();
        Ok(cargo)
    }

    pub fn ask_rustc(&self, question: &str) -> Result<String, Error> {
        self.ask_tool("rustc", question)
    }

    /// A toolchain is asked each question once, since it takes long to start.
    pub fn ask_tool(&self, tool: &'static str, question: &str) -> Result<String, Error> {
        static ANSWERS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        let key = format!("{:?} {question}", self.command(tool));
        if let Some(answer) = answers().get(&key) {
            return Ok(answer.clone());
        }
        let answer = self.run_tool(tool, &[question])?;
        answers().insert(key, answer.clone());
        Ok(answer)
    }

    /// What it prints.
    pub fn run_tool(&self, tool: &'static str, words: &[&str]) -> Result<String, Error> {
        let output =
            self.command(tool).args(words).output().map_err(|cause| failed(tool, cause))?;
        if !output.status.success() {
            return Err(failed(tool, String::from_utf8_lossy(&output.stderr).trim()));
        }
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }

    /// Without the variables that the caller has set for its own builds.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let prefixes = [
            "RUSTFLAGS",
            "CARGO_ENCODED_",
            "CARGO_BUILD_TARGET",
            "CARGO_BUILD_RUSTFLAGS",
            "CARGO_PROFILE_",
            "CARGO_INCREMENTAL",
            "RUSTC_WORKSPACE_WRAPPER",
        ];
        for (name, _) in env::vars_os() {
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.envs(
            self.channel
                .iter()
                .filter(|_| env::var_os("RUSTUP_TOOLCHAIN").is_none())
                .map(|channel| ("RUSTUP_TOOLCHAIN", channel)),
        );
        command.current_dir(&self.from).env("CARGO_TERM_COLOR", "never").stdin(Stdio::null());
        command
    }

    /// The configurations that bear on a build.
    pub fn configs(&self) -> Vec<Utf8PathBuf> {
        [config::config_files(&self.home), vec![config::cargo_home().join("config.toml")]].concat()
    }

    /// What a cargo command that compiles nothing prints, or else its complaint.
    pub fn ask(&self, words: &[&str], folder: &Utf8Path) -> Result<Result<Vec<u8>, String>, Error> {
        let mut command = self.command("cargo");
        command.args(self.package_sources.iter().flat_map(|setting| ["--config", setting]));
        command.args(words).arg("--manifest-path").arg(folder.join("Cargo.toml"));
        let output = command.output().map_err(|cause| failed("cargo", cause))?;
        let complaint = || complaint(&String::from_utf8_lossy(&output.stderr));
        Ok(if output.status.success() { Ok(output.stdout) } else { Err(complaint()) })
    }

    /// Also fetches and unpacks the dependencies.
    pub fn metadata(&self, folder: &Utf8Path) -> Result<Result<Metadata, String>, Error> {
        let words = ["metadata", "--format-version=1", "--filter-platform", &self.host];
        Ok(self
            .ask(&words, folder)?
            .and_then(|json| serde_json::from_slice(&json).map_err(|error| error.to_string())))
    }

    /// Makes cargo compile the porter's own packages again. It goes by times, which a checkout or an
    /// archive can set back; what rustc keeps for an incremental build goes by content, and stays.
    pub fn forget_builds(&self, goal: &Goal, confined: Option<&Confined>) {
        let target = target_folder(goal.folder, confined);
        let notes = [target.join(&self.host), target.clone()]
            .map(|part| part.join(self.profile).join(".fingerprint"));
        // A sandboxed build could have made one a link to a folder of the host.
        let notes = notes
            .into_iter()
            .filter(|notes| notes.canonicalize_utf8().is_ok_and(|real| real == *notes));
        for entry in notes.flat_map(|notes| notes.read_dir_utf8().into_iter().flatten().flatten()) {
            let package = entry.file_name().rsplit_once('-').map(|(package, _)| package);
            if package.is_some_and(|package| goal.own.contains(&package)) {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
    }

    pub fn build(
        &self,
        goal: &Goal,
        confined: Option<&Confined>,
        progress: Progress,
    ) -> Result<Ran, Error> {
        let Goal { folder, own, libraries, binaries, is_extension, has_python, copy } = goal;
        let target = target_folder(folder, confined);
        let manifest = folder.join("Cargo.toml");
        let mut words = vec![
            "build",
            "--message-format=json",
            "--profile",
            self.profile,
            "--target",
            &self.host,
            "--target-dir",
            target.as_str(),
            "--manifest-path",
            manifest.as_str(),
        ];
        words.extend(binaries.iter().flat_map(|(package, _)| ["--bins", "--package", package]));
        words.extend(is_extension.then_some("--examples"));
        // The harness is instrumented too, since the port's generic functions are compiled there.
        let guiding = own.iter().chain(libraries.iter().flat_map(|names| names.first()));
        let [instrumented, optimised] = match self.profile {
            "timing" => Default::default(),
            _ => [guiding.chain(&["pyrity-harness"]).copied().collect(), libraries.concat()],
        }
        .map(|names: Vec<&str>| names.join(" "));
        let wrapper = folder.join("rustc.sh");
        let python = folder.join(Goal::PYTHON_CONFIG);
        let mut variables = vec![
            ("RUSTC_WRAPPER", wrapper.as_str()),
            ("PYRITY_PROFILE", self.profile),
            ("PYRITY_INSTRUMENTED", &instrumented),
            ("PYRITY_OPTIMISED", &optimised),
            ("PYRITY_SHIM", binaries.map_or("", |(_, shim)| shim.as_str())),
            ("PYRITY_COPY", copy.map_or("", Utf8Path::as_str)),
        ];
        variables.extend(has_python.then_some(("PYO3_CONFIG_FILE", python.as_str())));
        let mut ran = Ran::default();
        if let Some(confined) = confined {
            // The lock file is brought up to date here, since the sandbox may not write it.
            let (note, inputs) =
                (folder.join("locked.json"), ["Cargo.toml", "Cargo.lock", "graph.json"]);
            let key = || Hash::of_json(&inputs.map(|name| hash_of(&folder.join(name))));
            if binaries.is_some() || cache::recall::<()>(&note, key()).is_none() {
                if let Err(complaint) = self.metadata(folder)? {
                    return Ok(Ran { stderr: complaint, ..ran });
                }
                cache::remember(&note, key(), &());
            }
            let output = confined.cargo(&words, &variables)?;
            output.stdout.split(|&byte| byte == b'\n').for_each(|line| ran.read(line, progress));
            // The sandbox chose that path, and could have made it a link to a file of the host.
            let inside = target.canonicalize_utf8().map_err(Error::file("read", &target))?;
            ran.executables.retain_mut(|built| {
                built.path = built.path.canonicalize_utf8().unwrap_or_default();
                built.path.starts_with(&inside)
            });
            return Ok(Ran { stderr: output.stderr, ..ran });
        }
        let run = || -> std::io::Result<()> {
            let mut stderr = tempfile::tempfile_in(folder)?;
            let mut command = self.command("cargo");
            let mut child = command
                .args(words)
                .envs(variables)
                .stdout(Stdio::piped())
                .stderr(stderr.try_clone()?)
                .spawn()?;
            let lines = child
                .stdout
                .take()
                .into_iter()
                .flat_map(|stdout| BufReader::new(stdout).split(b'\n'));
            lines.map_while(Result::ok).for_each(|line| ran.read(&line, progress));
            child.wait()?;
            let mut bytes = Vec::new();
            stderr.rewind().and(stderr.read_to_end(&mut bytes))?;
            ran.stderr = String::from_utf8_lossy(&bytes).into();
            Ok(())
        };
        run().map_err(|cause| failed("cargo", cause))?;
        Ok(ran)
    }
}

fn target_folder(harness: &Utf8Path, confined: Option<&Confined>) -> Utf8PathBuf {
    confined.map_or_else(|| harness.join("target"), Confined::target)
}

/// A configuration as the settings that `--config` takes.
fn dotted(prefix: &str, table: &toml::Table) -> Vec<String> {
    let settings = table.iter().flat_map(|(key, value)| {
        let key = format!("{prefix}{}", toml::Value::from(key.as_str()));
        match value {
            toml::Value::Table(inner) => dotted(&format!("{key}."), inner),
            value => vec![format!("{key}={value}")],
        }
    });
    settings.collect()
}

/// Cargo's stderr from its first error on.
fn complaint(stderr: &str) -> String {
    let from_error: Vec<_> = stderr.lines().skip_while(|line| !line.starts_with("error")).collect();
    if from_error.is_empty() { stderr.trim().into() } else { from_error.join("\n") }
}

impl Ran {
    fn read(&mut self, line: &[u8], progress: Progress) {
        let Ok(message) = serde_json::from_slice::<Message>(line) else { return };
        let in_harness = message.package_id.contains("#pyrity-harness@");
        if let Some(Target { name, src_path }) = message.target {
            if message.fresh == Some(false) {
                progress(Event::Compiled { package: name.clone() });
            }
            let is_library = |file: &Utf8PathBuf| in_harness && file.extension() == Some("so");
            let built = message.executable.or(message.filenames.into_iter().find(is_library));
            self.executables.extend(built.map(|path| Executable { name, path, source: src_path }));
        }
        if let Some(error) =
            message.message.filter(|message| message.level == DiagnosticLevel::Error)
        {
            let primary = error.spans.iter().filter(|span| span.is_primary);
            let notes = error
                .children
                .iter()
                .flat_map(|child| &child.spans)
                .filter(|_| error.code.is_none());
            let spans = primary
                .chain(notes)
                .flat_map(|span| std::iter::successors(Some(span), expanded_from));
            let label = error
                .spans
                .iter()
                .find(|span| span.is_primary)
                .and_then(|span| span.label.as_ref());
            self.faults.push(Fault {
                spans: spans.map(|span| (span.file_name.clone(), span.line_start)).collect(),
                message: match label {
                    Some(label) if error.message == "mismatched types" => {
                        format!("{}: {label}", error.message)
                    }
                    _ => error.message,
                },
                rendered: error.rendered.unwrap_or_default(),
                code: error.code.map(|code| code.code),
                in_harness,
            });
        }
    }

    /// Why there is no executable, in the words of rustc or else of cargo.
    pub fn complaint(&self) -> String {
        let rendered: String =
            self.faults.iter().take(3).map(|fault| fault.rendered.as_str()).collect();
        if rendered.is_empty() { complaint(&self.stderr) } else { rendered.trim().into() }
    }
}

fn expanded_from<'s>(span: &&'s DiagnosticSpan) -> Option<&'s DiagnosticSpan> {
    Some(&span.expansion.as_ref()?.span)
}
