//! Lays out what a worker sees: the interpreter, its own code and filtered copies of the sources.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::World;
use pyrity_sandbox::{Filter, Job, Mount, Sandbox, copy_through};
use pyrity_world::record::{self, event};
use pyrity_world::{Base, EFFECTS, GUEST_RECORD, Watch};
use serde_json::json;

use crate::{Error, Interpreter, Oracle, Settings, editable, worker};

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
pub(crate) struct ShownFiles<'a> {
    /// The name of its copies in the work folder.
    pub name: &'a str,
    /// The source root, or a folder above it. The whole project is copied if it holds this.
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
    /// The project first, then the editables.
    pub trees: Vec<Tree>,
}

/// A folder of the host that the Python sees as a filtered copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tree {
    pub original: Utf8PathBuf,
    pub copy: Utf8PathBuf,
    /// Where the copy is inside the sandbox.
    pub guest: Utf8PathBuf,
    /// What the copy lacks although the code may want it, relative to the folder.
    pub hidden: Vec<PathBuf>,
}

impl Oracle {
    /// The copy of the project, and then those of the projects that are installed as editable.
    pub fn trees(&self) -> &[Tree] {
        &self.shared.stage.trees
    }
}

impl Stage {
    /// `settings.root` is canonical.
    pub fn new(
        sandbox: Arc<dyn Sandbox>,
        interpreter: Interpreter,
        settings: &Settings,
        view: ShownFiles,
    ) -> Result<Self, Error> {
        let worker = worker::install(&settings.work)?;
        let project = settings.project.as_deref().filter(|project| view.base.starts_with(project));
        let base = project.unwrap_or(view.base);
        let mut filter = settings.filter.clone();
        filter.leave_out.extend(view.leave_out.iter().chain([&settings.work]).cloned());
        let copy = settings.work.join(view.name);
        let copied = copy_through(&filter, base, &copy)?;
        let hidden = || copied.withheld.iter().chain(&copied.skipped);
        let explain = |(path, why): &(PathBuf, &str)| {
            let path = path.to_string_lossy();
            let remedy = "if the corpus may hold what is in it, name it under `data` in [source]";
            let is_remedied = copied.withheld.iter().any(|(withheld, _)| withheld == &*path);
            let remedy = if is_remedied { remedy } else { "move it into the project" };
            let why = format!("needs {path}, which it is not shown, as {why}; {remedy}");
            (format!("{GUEST_SOURCES}/{path}"), why, is_remedied)
        };

        let explained: Vec<_> = hidden().map(explain).collect();
        let mut job = (interpreter.job())
            .env("PYTHONUTF8", "1")
            // A thread for each core would make sums, and the memory they take, vary by machine.
            .env("OMP_NUM_THREADS", "1")
            .env("OPENBLAS_NUM_THREADS", "1")
            .mount(Mount::read_only(&worker, GUEST_WORKER))
            .mount(Mount::read_only(&copy, GUEST_SOURCES));
        let hidden = hidden().map(|(path, _)| path.clone()).collect();
        let mut trees =
            vec![Tree { original: base.into(), copy, guest: GUEST_SOURCES.into(), hidden }];
        let installed = Filter { leave_out: filter.leave_out, ..Filter::default() };
        let elsewhere = relocate_editables(&mut job, &interpreter, &trees[0], &worker, view.name)?;
        trees.extend(mount_editables(&mut job, elsewhere, settings, view.name, &installed)?);
        let world = format!("world-{}.json", view.name);
        worker::write_shared(
            &worker,
            &world,
            json!(Base::new(&settings.world)).to_string().as_bytes(),
        )?;
        let setup = json!({
            "world": format!("{GUEST_WORKER}/{world}"),
            "now": World::NOW.as_nanosecond() as u64, "base": GUEST_SOURCES, "root": guest_path(base, &settings.root), "trees": trees.iter().map(|tree| &tree.guest).collect::<Vec<_>>(), "hidden": explained, "watch": watch_layout(), "venv": interpreter.venv(), "extensions": settings.extensions, "types": settings.types, "port_module": settings.port_module, "library": settings.library, "is_port": view.is_port, });
        let watch = Watch::install(&worker).map_err(Error::file("write", &worker))?;
        let mut quiet: Vec<_> =
            interpreter.job().mounts.into_iter().map(|mount| mount.guest).collect();
        quiet.extend(settings.library.iter().flat_map(|library| library.mount(&mut job)));
        let quiet = quiet.iter().map(Utf8PathBuf::as_path).chain([GUEST_WORKER.into()]);
        let job = watch.job(job, quiet).args(["-S", "-B", "-c", BOOTSTRAP, &setup.to_string()]);
        let in_root = |(path, why): (PathBuf, &'static str)| {
            Some((base.as_std_path().join(path).strip_prefix(&settings.root).ok()?.to_owned(), why))
        };
        let skipped = copied.skipped.into_iter().filter_map(in_root).collect();
        Ok(Self { sandbox, job, interpreter, worker, skipped, trees })
    }
}

/// What the worker must know to read the listener's record.
fn watch_layout() -> serde_json::Value {
    json!({
        "path": GUEST_RECORD, "socket": record::HELPER_SOCKET, "ring": record::RING,
        "events": record::EVENTS, "listening": record::LISTENING, "written": record::WRITTEN,
        "taken": record::TAKEN, "helper": record::HELPER, "dirty": record::DIRTY,
        "readings": record::READINGS, "stopwatch": record::STOPWATCH, "caller": record::CALLER,
        "clock": record::CLOCK, "skipped": record::SKIPPED, "turns": record::CLOCK_TURNS, "effects": EFFECTS, "wrote": event::WROTE, "looked": event::LOOKED,
        "deadlines": [record::DEADLINES.start, record::DEADLINES.end],
        "stderr": event::STDERR, "unwatched": event::UNWATCHED, "noted": event::NOTED,
        "moved": event::SETTINGS, "time": event::CLOCK | event::ZONE,
        "touches": [(event::CLOCK, "clock"), (event::ZONE, "zone"), (event::STDIN, "stdin")],
    })
}

/// Where a path under `base` is inside the sandbox.
pub(crate) fn guest_path(base: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    let relative = path.strip_prefix(base).unwrap_or("".into());
    Utf8Path::new(GUEST_SOURCES).components().chain(relative.components()).collect()
}

/// Makes the editable installs that lead into the project lead into its copy, by covering the files
/// that name their paths. Gives the folders of all others.
fn relocate_editables(
    job: &mut Job,
    interpreter: &Interpreter,
    project: &Tree,
    worker: &Utf8Path,
    view: &str,
) -> Result<Vec<Utf8PathBuf>, Error> {
    let in_the_copy = |folder: &Utf8Path| {
        let real = folder.canonicalize_utf8().ok()?;
        let is_copied = project.copy.join(real.strip_prefix(&project.original).ok()?).is_dir();
        is_copied.then(|| guest_path(&project.original, &real))
    };
    let mut elsewhere = Vec::new();
    for (index, install) in editable::installs(interpreter).into_iter().enumerate() {
        let (text, left) = install.relocated(in_the_copy);
        elsewhere.extend(left);
        if let Some(text) = text {
            let name = format!("editable-{view}-{index}");
            worker::write_shared(worker, &name, text.as_bytes())?;
            job.mounts.push(Mount::read_only(worker.join(name), install.file));
        }
    }
    Ok(editable::outermost(elsewhere))
}

/// Other projects that are installed in place enter as the sources do, at the path that is expected.
fn mount_editables(
    job: &mut Job,
    folders: Vec<Utf8PathBuf>,
    settings: &Settings,
    view: &str,
    filter: &Filter,
) -> Result<Vec<Tree>, Error> {
    let mut trees = Vec::new();
    for (index, folder) in folders.into_iter().enumerate() {
        let real = folder.canonicalize_utf8().map_err(Error::file("read", &folder))?;
        // A link in `site-packages` to a package of the source root, which is found there first.
        let is_source = real.parent() == Some(&settings.root) && real.join("__init__.py").exists();
        if is_source || job.mounts.iter().any(|mount| folder.starts_with(&mount.guest)) {
            continue;
        }
        let copy = settings.work.join(format!("{view}-editable-{index}"));
        copy_through(filter, &real, &copy)?;
        for inner in &job.mounts {
            if let Ok(relative) = inner.guest.strip_prefix(&folder) {
                make_mount_point(&copy.join(relative), inner.host.is_dir())?;
            }
        }
        job.mounts.insert(0, Mount::read_only(&copy, &folder));
        trees.push(Tree { original: real, copy, guest: folder, hidden: Vec::new() });
    }
    Ok(trees)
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
