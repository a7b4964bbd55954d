//! What the tests share: an open backend, scratch folders, and the machine's Python as a job.

use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Backend, Exit, Job, Mount, Sandbox, Settings};
use tempfile::TempDir;

/// Reached only when something is broken.
pub const LONG: Duration = Duration::from_secs(120);

/// Runs each named `fn(Backend)` as a test of each backend.
macro_rules! on_both_backends {
    ($($test:ident),* $(,)?) => {
        mod native {
            $(#[test] fn $test() { super::$test(pyrity_sandbox::Backend::Native) })*
        }
        mod docker {
            $(#[test] #[ignore = "needs a Docker daemon"]
            fn $test() { super::$test(pyrity_sandbox::Backend::Docker) })*
        }
    };
}
pub(crate) use on_both_backends;

pub fn settings(backend: Backend) -> Settings {
    Settings { backend, ..Settings::default() }
}

pub fn open(backend: Backend) -> Arc<dyn Sandbox> {
    pyrity_sandbox::open(&settings(backend), None).unwrap()
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Utf8Path {
        self.0.path().try_into().unwrap()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }
}

pub fn shell(script: &str) -> Job {
    Job::new("sh").args(["-c", script])
}

pub fn python(code: &str) -> Job {
    static FOUND: LazyLock<String> = LazyLock::new(|| {
        let ask = "import os, sys; print(os.path.realpath(sys.executable)); print(sys.base_prefix)";
        String::from_utf8(Command::new("python3").args(["-c", ask]).output().unwrap().stdout)
            .unwrap()
    });
    let (program, prefix) = FOUND.trim().split_once('\n').unwrap();
    Job::new(program).args(["-ISuc", code]).mount(Mount::read_only(prefix, prefix))
}

/// The stdout of a job that must succeed.
pub fn stdout(sandbox: &dyn Sandbox, job: &Job) -> String {
    let output = pyrity_sandbox::run(sandbox, job, LONG).unwrap();
    assert_eq!(output.exit, Exit::Code(0), "{}", output.stderr);
    String::from_utf8(output.stdout).unwrap()
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < LONG, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
