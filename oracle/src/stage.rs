//! Lays out what a worker sees: the interpreter, its own code and filtered copies of the sources.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Job, Mount, Sandbox, filtered_copy};
use serde_json::json;

use crate::{Error, Interpreter, Settings, editable, worker};

/// Where the sources are inside the sandbox: the same everywhere, so no host path enters an outcome.
const GUEST_SOURCES: &str = "/source";
const GUEST_WORKER: &str = "/pyrity";

/// Old interpreters must get as far as the message, so this is valid Python 2.
const BOOTSTRAP: &str = "import sys
if sys.version_info < (3, 9): sys.exit('it is Python %d.%d' % sys.version_info[:2])
sys.path[0] = '/pyrity'
from pyrity_worker.supervisor import main
main()";

/// Which files a worker gets.
pub(crate) struct View<'a> {
    /// The name of its copies in the work folder.
    pub name: &'a str,
    /// The folder to copy: the source root, or one above it.
    pub base: &'a Utf8Path,
    pub leave_out: Vec<Utf8PathBuf>,
    /// Whether the extensions stand in for their legacy modules.
    pub is_port: bool,
}

/// All that it takes to start a supervisor.
pub(crate) struct Stage {
    pub sandbox: Arc<dyn Sandbox>,
    pub job: Job,
    pub interpreter: Interpreter,
    pub worker: Utf8PathBuf,
    pub skipped: Vec<(PathBuf, &'static str)>,
}

impl Stage {
    /// `settings.root` is canonical.
    pub fn new(
        sandbox: Arc<dyn Sandbox>,
        interpreter: Interpreter,
        settings: &Settings,
        mut view: View,
    ) -> Result<Self, Error> {
        let worker = worker::install(&settings.work)?;
        view.leave_out.extend(settings.leave_out.iter().chain([&settings.work]).cloned());
        let copy = settings.work.join(view.name);
        let skipped = filtered_copy(view.base, &copy, &view.leave_out)?.skipped;

        let setup = json!({
            "base": GUEST_SOURCES,
            "root": guest_path(view.base, &settings.root),
            "venv": interpreter.venv(),
            "extensions": settings.extensions,
            "is_port": view.is_port,
        });
        let mut job = (interpreter.job())
            .args(["-S", "-B", "-c", BOOTSTRAP, &setup.to_string()])
            .env("PYTHONUTF8", "1")
            .env("LANG", "C.UTF-8")
            .env("TZ", "UTC")
            // A thread for each core would make sums, and the memory they take, vary by machine.
            .env("OMP_NUM_THREADS", "1")
            .env("OPENBLAS_NUM_THREADS", "1")
            .mount(Mount::read_only(&worker, GUEST_WORKER))
            .mount(Mount::read_only(copy, GUEST_SOURCES));
        mount_editables(&mut job, &interpreter, settings, &view)?;
        Ok(Self { sandbox, job, interpreter, worker, skipped })
    }
}

/// Where a path under `base` is inside the sandbox.
pub(crate) fn guest_path(base: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    let relative = path.strip_prefix(base).unwrap_or("".into());
    Utf8Path::new(GUEST_SOURCES).components().chain(relative.components()).collect()
}

/// Other projects that are installed in place enter as the sources do, at the path that is expected.
fn mount_editables(
    job: &mut Job,
    interpreter: &Interpreter,
    settings: &Settings,
    view: &View,
) -> Result<(), Error> {
    let is_source = |dir: &Utf8Path| dir == settings.root || dir.parent() == Some(&settings.root);
    for (index, folder) in editable::folders(interpreter).into_iter().enumerate() {
        let real = folder.canonicalize_utf8().map_err(Error::file("read", &folder))?;
        if is_source(&real) || job.mounts.iter().any(|mount| folder.starts_with(&mount.guest)) {
            continue;
        }
        let copy = settings.work.join(format!("{}-editable-{index}", view.name));
        filtered_copy(&real, &copy, &view.leave_out)?;
        for inner in &job.mounts {
            if let Ok(relative) = inner.guest.strip_prefix(&folder) {
                make_mount_point(&copy.join(relative), inner.host.is_dir())?;
            }
        }
        job.mounts.insert(0, Mount::read_only(copy, folder));
    }
    Ok(())
}

/// An environment inside an editable project is left out of its copy, which is read-only by the
/// time that the environment is mounted.
fn make_mount_point(path: &Utf8Path, is_folder: bool) -> Result<(), Error> {
    let made = match path.parent() {
        Some(parent) if !is_folder => fs::create_dir_all(parent).and_then(|()| fs::write(path, "")),
        _ => fs::create_dir_all(path),
    };
    made.map_err(Error::file("create", path))
}
