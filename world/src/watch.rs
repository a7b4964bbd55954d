//! Puts the shim and the helper into a job, and reads what the listener saw.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Touch, World};
use pyrity_sandbox::{Job, Mount};
use tempfile::{NamedTempFile, TempDir};

use crate::record::{self, event, look};
use crate::trust;

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));
pub(crate) const GUEST_SHIM: &str = "/pyrity-shim.so";
/// Where a job's own processes find the record.
pub const GUEST_RECORD: &str = "/dev/shm/pyrity-watch";
const GUEST_AUTHORITY: &str = "/pyrity-authority.pem";
const GUEST_SHARED_FOLDER: &str = "/pyrity-watch";

/// The events that outlast a call, in words that follow `the port`.
pub const LASTING: [(u32, &str); 5] = [
    (event::WROTE | event::ESCAPED, "writes a file"),
    (event::PROCESS, "starts a process"),
    (event::SOCKET, "opens a socket"),
    (event::SIGNAL, "sends a signal"),
    UNWATCHED,
];

/// The events that reach beyond the world, and so keep a call from being compared.
pub const EFFECTS: [(u32, &str); 7] = [
    (event::TERMINAL, "asks for a terminal"),
    (event::ESCAPED, "writes a file outside its world"),
    (event::SOCKET, "opens a socket"),
    (event::SIGNAL, "sends a signal"),
    (event::LOOKED, "looks for a file outside its world"),
    (event::OVERFLOW, "looks at more files than can be followed"),
    UNWATCHED,
];

const UNWATCHED: (u32, &str) =
    (event::UNWATCHED, "cannot be watched, which takes Linux 5.7 and a program that uses glibc");

/// The words of a table for some events.
pub fn effects(table: &[(u32, &str)], events: u32) -> Vec<String> {
    let seen = table.iter().filter(|(event, _)| events & event != 0);
    seen.map(|(_, effect)| (*effect).to_owned()).collect()
}

/// What a call used of its world, and its effects beyond it, from its events and its part of the ring.
pub fn touches(events: u32, ring: &[u8]) -> (Vec<Touch>, Vec<String>) {
    let (mut touches, mut events) = (Vec::new(), events & !event::LOOKED);
    let looks = || ring.split(|&byte| byte == 0).filter_map(<[u8]>::split_first);
    // A search for a file in each folder above the working folder ends at the root, which is as empty.
    let ends_a_search = |path: &str| {
        looks().any(|(_, other)| other.strip_prefix(World::TOP.as_bytes()) == Some(path.as_bytes()))
    };
    for (&kind, path) in looks() {
        let path = String::from_utf8_lossy(path).into_owned();
        match (kind, path.strip_prefix(record::VARIABLES)) {
            (_, Some("TZ")) => touches.push(Touch::Zone),
            (_, Some(name)) => touches.push(Touch::Variable(name.into())),
            (look::EXECUTED, _) => {}
            // Resolving a path asks about each folder above it.
            (look::PROBED, _) if path.is_empty() => {}
            // SQLite opens the folder of a database, to flush it.
            _ if path == World::TOP && kind != look::LISTED => {}
            _ if World::name_of(&path).is_none() && ends_a_search(&path) => {}
            _ if path == World::TOP || World::name_of(&path).is_none() => events |= event::LOOKED,
            (look::LISTED, _) => touches.push(Touch::Listing(path)),
            _ => touches.push(Touch::File(path)),
        }
    }
    let ambient =
        [(event::CLOCK, Touch::Clock), (event::ZONE, Touch::Zone), (event::STDIN, Touch::Stdin)];
    touches.extend(
        ambient.into_iter().filter(|(event, _)| events & event != 0).map(|(_, touch)| touch),
    );
    (touches, effects(&EFFECTS, events))
}

/// The shim on disk, ready to be put into jobs.
#[derive(Debug, Clone)]
pub struct Watch {
    folder: Utf8PathBuf,
    helper: Utf8PathBuf,
}

impl Watch {
    /// Writes the shim and the stand-in's certificate into a folder of pyrity's own, unless they are there.
    pub fn install(folder: &Utf8Path) -> io::Result<Self> {
        for (name, bytes) in
            [("shim.so", SHIM), ("authority.pem", trust::authority_pem().as_bytes())]
        {
            if fs::read(folder.join(name)).ok().as_deref() != Some(bytes) {
                fs::create_dir_all(folder)?;
                let mut draft = NamedTempFile::new_in(folder)?;
                draft.write_all(bytes)?;
                open_to_all(draft.path(), 0o755)?;
                draft.persist(folder.join(name))?;
            }
        }
        Ok(Self {
            folder: folder.into(),
            helper: std::env::current_exe()?.try_into().map_err(io::Error::other)?,
        })
    }

    fn watched<'a>(&self, job: Job, quiet: impl IntoIterator<Item = &'a Utf8Path>) -> Job {
        let quiet: Vec<_> =
            quiet.into_iter().map(Utf8Path::as_str).chain([GUEST_SHIM, GUEST_AUTHORITY]).collect();
        job.mount(Mount::read_only(self.shim(), GUEST_SHIM))
            .env("LD_PRELOAD", GUEST_SHIM)
            .env(record::FILE_VARIABLE, GUEST_RECORD)
            .env(record::QUIET_VARIABLE, quiet.join(":"))
    }

    /// The job, in a world and watched by its own processes. Their looks into the `quiet` folders, and
    /// into the system's, are not recorded.
    pub fn job<'a>(&self, job: Job, quiet: impl IntoIterator<Item = &'a Utf8Path>) -> Job {
        self.watched(job, quiet)
            .mount(Mount::read_only(&self.helper, record::HELPER_PROGRAM))
            .mount(Mount::read_only(self.folder.join("authority.pem"), GUEST_AUTHORITY))
            .env("HOME", World::HOME)
            .env("LANG", "C.UTF-8")
            .env("TZ", "UTC")
            .env("SSL_CERT_FILE", GUEST_AUTHORITY)
            .env("REQUESTS_CA_BUNDLE", GUEST_AUTHORITY)
    }

    /// The job of the runner, which takes a [`crate::runs::RunRequest`] on each line of its stdin.
    pub fn runner_job<'a>(&self, quiet: impl IntoIterator<Item = &'a Utf8Path>) -> Job {
        let line = format!(
            "LD_PRELOAD= {}=1 {}; exit $?",
            record::RUNNER_VARIABLE,
            record::HELPER_PROGRAM
        );
        self.job(Job::new("/bin/sh").args(["-c", &line]), quiet)
            .env(record::VARIABLES_VARIABLE, "1")
    }

    /// The library that an instrumented executable is linked with.
    pub fn shim(&self) -> Utf8PathBuf {
        self.folder.join("shim.so")
    }

    /// The job of a program that knows nothing of pyrity, watched from outside once it reads stdin.
    pub fn foreign_job(&self, job: Job) -> io::Result<(Job, Outside)> {
        let folder = tempfile::Builder::new().prefix("watch").tempdir_in(&self.folder)?;
        open_to_all(folder.path(), 0o755)?;
        let path = folder.path().join("record");
        let file = File::options().read(true).write(true).create_new(true).open(&path)?;
        let host = Utf8PathBuf::try_from(folder.path().to_owned()).map_err(io::Error::other)?;
        let job = (self.watched(job, []))
            .mount(Mount::writable(host, GUEST_SHARED_FOLDER))
            .env(record::FILE_VARIABLE, format!("{GUEST_SHARED_FOLDER}/record"))
            .env(record::START_VARIABLE, "1");
        Ok((job, Outside { file, _folder: folder }))
    }
}

/// The record of a job, as pyrity itself reads it.
#[derive(Debug)]
pub struct Outside {
    file: File,
    _folder: TempDir,
}

impl Outside {
    /// The events since this was last called.
    pub fn take_events(&mut self) -> u32 {
        let mut take = || {
            let mut head = [0; 8];
            self.file.rewind().and(self.file.read_exact(&mut head))?;
            let word = |index: usize| u32::from_ne_bytes(head.as_chunks().0[index]);
            self.file.rewind().and(self.file.write_all(&[0; 4]))?;
            io::Result::Ok((word(record::LISTENING) == 1).then(|| word(record::EVENTS)))
        };
        take().ok().flatten().unwrap_or(event::UNWATCHED)
    }
}

/// The sandbox's user may be another than the one who runs pyrity.
fn open_to_all(_path: &std::path::Path, _mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(_path, std::os::unix::fs::PermissionsExt::from_mode(_mode))?;
    Ok(())
}
