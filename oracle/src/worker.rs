//! The worker's Python source, embedded, and its place on disk.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;

use crate::Error;

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../worker/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "pyrity_worker/__init__.py",
    "pyrity_worker/adapters.py",
    "pyrity_worker/aftermath.py",
    "pyrity_worker/annotations.py",
    "pyrity_worker/arguments.py",
    "pyrity_worker/arrays.py",
    "pyrity_worker/calls.py",
    "pyrity_worker/changes.py",
    "pyrity_worker/connections.py",
    "pyrity_worker/containers.py",
    "pyrity_worker/decode.py",
    "pyrity_worker/describe.py",
    "pyrity_worker/django_tests.py",
    "pyrity_worker/effects.py",
    "pyrity_worker/encode.py",
    "pyrity_worker/extension.py",
    "pyrity_worker/failures.py",
    "pyrity_worker/function.py",
    "pyrity_worker/guesses.py",
    "pyrity_worker/hints.py",
    "pyrity_worker/hosting.py",
    "pyrity_worker/imports.py",
    "pyrity_worker/instrument.py",
    "pyrity_worker/kernel.py",
    "pyrity_worker/launch.py",
    "pyrity_worker/library.py",
    "pyrity_worker/library_trace.py",
    "pyrity_worker/library_words.py",
    "pyrity_worker/limits.py",
    "pyrity_worker/modes.py",
    "pyrity_worker/module_state.py",
    "pyrity_worker/observed.py",
    "pyrity_worker/openapi.py",
    "pyrity_worker/order.py",
    "pyrity_worker/packages.py",
    "pyrity_worker/parsers.py",
    "pyrity_worker/patches.py",
    "pyrity_worker/patterns.py",
    "pyrity_worker/pool.py",
    "pyrity_worker/process.py",
    "pyrity_worker/programs.py",
    "pyrity_worker/pytest_run.py",
    "pyrity_worker/quick.py",
    "pyrity_worker/record.py",
    "pyrity_worker/recorder.py",
    "pyrity_worker/refusals.py",
    "pyrity_worker/refusing.py",
    "pyrity_worker/request_recorder.py",
    "pyrity_worker/results.py",
    "pyrity_worker/routes.py",
    "pyrity_worker/run_recorder.py",
    "pyrity_worker/scene.py",
    "pyrity_worker/scratch.py",
    "pyrity_worker/services.py",
    "pyrity_worker/shared_memory.py",
    "pyrity_worker/signatures.py",
    "pyrity_worker/spy.py",
    "pyrity_worker/stand_ins.py",
    "pyrity_worker/start_variables.py",
    "pyrity_worker/startup.py",
    "pyrity_worker/state.py",
    "pyrity_worker/subclasses.py",
    "pyrity_worker/subject.py",
    "pyrity_worker/suite.py",
    "pyrity_worker/supervisor.py",
    "pyrity_worker/switches.py",
    "pyrity_worker/tally.py",
    "pyrity_worker/trace.py",
    "pyrity_worker/traced_modes.py",
    "pyrity_worker/usage.py",
    "pyrity_worker/variant.py",
    "pyrity_worker/warmth.py",
    "pyrity_worker/watch.py",
    "pyrity_worker/world.py",
    "pyrity_worker/zones.py",
    "startup/sitecustomize.py",
];

/// Writes the worker under `work`, mending what is damaged, and returns its folder.
pub(crate) fn install(work: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    let folder = work.join(format!("worker-{}", Hash::of_json(&FILES).short()));
    for (name, source) in FILES {
        let path = folder.join(name);
        if fs::read(&path).ok().as_deref() != Some(source.as_bytes()) {
            write_shared(&folder, name, source.as_bytes())?;
        }
    }
    Ok(folder)
}

/// Keeps bytecode that a supervisor compiled before it ran any other code. It only saves time, so a
/// failure to write it is no error.
pub(crate) fn keep_bytecode(folder: &Utf8Path, name: &str, hex_digits: &str) {
    if let Ok(bytes) = hex::decode(hex_digits)
        && !name.contains('/')
    {
        let _ = write_shared(folder, &format!("pyrity_worker/__pycache__/{name}"), &bytes);
    }
}

/// Replaces a file in one step, readable by the sandbox's user whatever the umask.
pub(crate) fn write_shared(folder: &Utf8Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
    let path = folder.join(name);
    let parent = path.parent().unwrap_or(folder);
    let write = || {
        fs::create_dir_all(parent)?;
        let draft = tempfile::NamedTempFile::new_in(parent)?;
        fs::write(draft.path(), bytes)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(draft.path(), fs::Permissions::from_mode(0o644))?;
            for made in parent.ancestors().take_while(|made| made.starts_with(folder)) {
                fs::set_permissions(made, fs::Permissions::from_mode(0o755))?;
            }
        }
        draft.persist(&path).map(drop).map_err(|error| error.error)
    };
    write().map_err(Error::file("write", &path))
}
