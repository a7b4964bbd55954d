//! Whether all other tasks of the sandbox are asleep.
//!
//! That is asked several times for each request, and the listener is told of each file that is opened or
//! listed. So the tasks' files stay open, and are listed anew only when a task has been started.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;

/// A listing can miss a task that is just being started, but not once all were asleep before it.
const QUIET_LISTINGS: u32 = 2;

pub struct Tasks {
    /// `/proc/loadavg`, which ends with the id of the newest task.
    load: Option<File>,
    newest: Option<u32>,
    /// How many listings since that task was started have found all asleep.
    quiet_listings: u32,
    /// The `stat` file of each task, by its id.
    known: BTreeMap<u32, File>,
}

impl Tasks {
    pub fn new() -> Self {
        let load = File::open("/proc/loadavg").ok();
        Self { load, newest: None, quiet_listings: 0, known: BTreeMap::new() }
    }

    /// The listener counts too, since a task that waits for it only seems to sleep.
    pub fn are_asleep(&mut self) -> bool {
        // Some kernels and containers make that file up.
        let is_true = |id: &u32| self.known.keys().all(|known| known <= id) && *id > 1;
        let newest = self.load.as_ref().and_then(last_number).filter(is_true);
        if newest.is_none() || newest != self.newest {
            (self.newest, self.quiet_listings) = (newest, 0);
        }
        if self.is_one_awake() {
            return false;
        }
        if self.quiet_listings >= QUIET_LISTINGS {
            return true;
        }
        let new = self.list();
        let is_quiet = !new.iter().any(|task| state(&self.known[task]).is_some_and(is_awake));
        self.quiet_listings += u32::from(is_quiet);
        is_quiet
    }

    /// Also forgets those that have ended.
    fn is_one_awake(&mut self) -> bool {
        let mut found = false;
        self.known
            .retain(|_, file| found || state(file).inspect(|&it| found = is_awake(it)).is_some());
        found
    }

    /// Gives the tasks that were not known.
    fn list(&mut self) -> Vec<u32> {
        let mut new = Vec::new();
        for process in numbers("/proc").into_iter().filter(|&it| it != std::process::id()) {
            for task in numbers(&format!("/proc/{process}/task")) {
                if !self.known.contains_key(&task)
                    && let Ok(file) = File::open(format!("/proc/{process}/task/{task}/stat"))
                {
                    self.known.insert(task, file);
                    new.push(task);
                }
            }
        }
        new
    }
}

fn numbers(folder: &str) -> Vec<u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

fn last_number(file: &File) -> Option<u32> {
    let mut line = [0; 128];
    let length = file.read_at(&mut line, 0).ok()?;
    str::from_utf8(&line[..length]).ok()?.split_whitespace().last()?.parse().ok()
}

/// The letter after the task's name; none if it has ended.
fn state(stat: &File) -> Option<u8> {
    let mut line = [0; 64];
    let length = stat.read_at(&mut line, 0).ok()?;
    let end_of_name = line[..length].iter().rposition(|&byte| byte == b')')?;
    line.get(end_of_name + 2).copied()
}

fn is_awake(state: u8) -> bool {
    matches!(state, b'R' | b'D')
}
