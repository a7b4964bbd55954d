//! How the users of a job's namespace map to those of the host.

use std::{fs, io};

use rustix::process::Pid;

use crate::linux::user::User;

/// RLIMIT_NPROC does not bind the host's root, so the job is never root outside, whatever it is inside.
pub struct Ids {
    pub inside: User,
    pub outside: User,
    /// Whether the caller could map more users than itself.
    pub privileged: bool,
    uid_map: String,
    gid_map: String,
}

impl Ids {
    pub fn new(inside: User) -> io::Result<Self> {
        let caller = User::caller();
        let uids = ranges(&fs::read_to_string("/proc/self/uid_map")?);
        let gids = ranges(&fs::read_to_string("/proc/self/gid_map")?);
        let nobody = User::NOBODY.uid;
        let has_nobody = |ranges: &[(u64, u64)]| {
            ranges.iter().any(|&(first, count)| (first..first + count).contains(&nobody.into()))
        };
        let privileged = caller.uid == 0 && has_nobody(&uids) && has_nobody(&gids);
        let (outside, uid_map) = match inside.uid {
            _ if !privileged => (caller, format!("{} {} 1", inside.uid, caller.uid)),
            // Root and nobody change places.
            0 => (
                User { uid: nobody, ..inside },
                format!("0 {nobody} 1\n1 1 {}\n{nobody} 0 1", nobody - 1),
            ),
            _ => (inside, identity(&uids)),
        };
        let gid_map =
            if privileged { identity(&gids) } else { format!("{} {} 1", inside.gid, caller.gid) };
        Ok(Self { inside, outside, privileged, uid_map, gid_map })
    }

    /// Whether the job must read files that only root can, although it is `nobody` outside.
    pub fn stands_in_for_root(&self) -> bool {
        self.privileged && self.inside.uid == 0
    }

    pub fn write(&self, pid: Pid) -> io::Result<()> {
        let write = |file, text| fs::write(format!("/proc/{}/{file}", pid.as_raw_nonzero()), text);
        if !self.privileged {
            write("setgroups", "deny")?;
        }
        write("uid_map", &self.uid_map)?;
        write("gid_map", &self.gid_map)
    }
}

/// The first id and the count of each line of a map.
fn ranges(map: &str) -> Vec<(u64, u64)> {
    let range = |line: &str| {
        let mut numbers = line.split_whitespace().map(str::parse);
        Some((numbers.next()?.ok()?, numbers.nth(1)?.ok()?))
    };
    map.lines().filter_map(range).collect()
}

fn identity(ranges: &[(u64, u64)]) -> String {
    ranges.iter().map(|(first, count)| format!("{first} {first} {count}\n")).collect()
}
