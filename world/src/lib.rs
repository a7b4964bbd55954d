//! Sees what the code in a sandbox does to the world around it, on either side alike.
//!
//! A [`Watch`] preloads a small library, the shim, into a job. In process 1 the shim starts a thread
//! that the kernel tells of each system call which touches a file, a socket or another process. That
//! thread writes to a file in memory, laid out as [`record`] says, which whoever makes the calls
//! reads after each. So a call that touches nothing costs one read of memory.

#[path = "../shim/record.rs"]
pub mod record;

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Job, Mount};
use tempfile::{NamedTempFile, TempDir};

use record::event;

const SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim.so"));
const GUEST_SHIM: &str = "/pyrity-shim.so";
/// Where a job's own processes find the record.
pub const GUEST_RECORD: &str = "/dev/shm/pyrity-watch";
const GUEST_SHARED_FOLDER: &str = "/pyrity-watch";

/// The events that outlast a call, as opposed to those in which it only learns of its world.
pub const LASTING: u32 = event::WROTE | event::PROCESS | event::SOCKET | event::SIGNAL;

/// Each event that keeps a call from being compared, in words that follow `the port`.
pub const EFFECTS: [(u32, &str); 10] = [
    (event::WROTE, "writes a file"),
    (event::PROCESS, "starts a process"),
    (event::SOCKET, "opens a socket"),
    (event::SIGNAL, "sends a signal"),
    (event::SETTINGS, "changes its process's environment"),
    (event::STDIN, "reads stdin"),
    (event::VARIABLE, "reads an environment variable"),
    (event::LOOKED, "looks for a file outside its project"),
    (event::OVERFLOW, "looks at more files than can be followed"),
    (event::UNWATCHED, "cannot be watched, which takes Linux 5.7 and a program that uses glibc"),
];

/// The effects that a word of events stands for.
pub fn effects(events: u32) -> Vec<String> {
    let seen = EFFECTS.iter().filter(|(event, _)| events & event != 0);
    seen.map(|(_, effect)| (*effect).to_owned()).collect()
}

/// The shim on disk, ready to be put into jobs.
#[derive(Debug, Clone)]
pub struct Watch {
    folder: Utf8PathBuf,
}

impl Watch {
    /// Writes the shim into a folder of pyrity's own, unless it is there.
    pub fn install(folder: &Utf8Path) -> io::Result<Self> {
        let watch = Self { folder: folder.into() };
        if fs::read(watch.shim()).ok().as_deref() != Some(SHIM) {
            fs::create_dir_all(folder)?;
            let mut draft = NamedTempFile::new_in(folder)?;
            draft.write_all(SHIM)?;
            open_to_all(draft.path(), 0o755)?;
            draft.persist(watch.shim())?;
        }
        Ok(watch)
    }

    fn shim(&self) -> Utf8PathBuf {
        self.folder.join("shim.so")
    }

    /// The job, watched by its own processes. Their looks into the `quiet` folders, and into the
    /// system's, are not recorded.
    pub fn job<'a>(&self, job: Job, quiet: impl IntoIterator<Item = &'a Utf8Path>) -> Job {
        let quiet: Vec<_> = quiet.into_iter().map(Utf8Path::as_str).chain([GUEST_SHIM]).collect();
        job.mount(Mount::read_only(self.shim(), GUEST_SHIM))
            .env("LD_PRELOAD", GUEST_SHIM)
            .env(record::FILE_VARIABLE, GUEST_RECORD)
            .env(record::QUIET_VARIABLE, quiet.join(":"))
    }

    /// The job of a program that knows nothing of pyrity, watched from outside once it reads stdin.
    pub fn foreign_job(&self, job: Job) -> io::Result<(Job, Outside)> {
        let folder = tempfile::Builder::new().prefix("watch").tempdir_in(&self.folder)?;
        open_to_all(folder.path(), 0o755)?;
        let path = folder.path().join("record");
        let file = File::options().read(true).write(true).create_new(true).open(&path)?;
        let host = Utf8PathBuf::try_from(folder.path().to_owned()).map_err(io::Error::other)?;
        let job = (self.job(job, []))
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
