//! A log file for each job: its command, its stderr, and what pyrity notes about it.

use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use camino::Utf8PathBuf;

use crate::{Error, Job, Process, Sandbox};

/// A log grows no further than this, however much a job writes.
const MOST_BYTES: usize = 1 << 20;

static JOBS: AtomicU32 = AtomicU32::new(1);

pub(crate) struct Log {
    pub path: Utf8PathBuf,
    file: File,
    room: usize,
}

impl Log {
    /// A log that cannot be written must not end the run.
    pub fn write(&mut self, bytes: &[u8]) {
        let taken = bytes.len().min(self.room);
        self.room -= taken;
        let _ = self.file.write_all(&bytes[..taken]);
    }
}

/// A sandbox whose jobs each get a log in a folder.
pub(crate) struct Logged {
    pub sandbox: Arc<dyn Sandbox>,
    pub folder: Utf8PathBuf,
}

impl Sandbox for Logged {
    fn name(&self) -> &'static str {
        self.sandbox.name()
    }

    fn image(&self) -> Option<&str> {
        self.sandbox.image()
    }

    fn spawn(&self, job: &Job) -> Result<Process, Error> {
        let process = self.sandbox.spawn(job)?;
        let (number, program) = (JOBS.fetch_add(1, Ordering::Relaxed), job.program.file_name());
        let path = self.folder.join(format!("{number}-{}.log", program.unwrap_or("job")));
        if let Ok(file) = File::create(&path) {
            let mut log = Log { path, file, room: MOST_BYTES };
            log.write(
                format!("{} sandbox: {} {:?}\n", self.name(), job.program, job.args).as_bytes(),
            );
            process.log_to(log);
        }
        Ok(process)
    }
}
