//! Whom a job runs as: never root if it can be helped, yet able to read its mounts.

use std::collections::VecDeque;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::Path;

use rustix::process::{getegid, geteuid};

use crate::{Error, Mount};

/// How far into a mount to look for folders that only their owner can read. It reaches the packages
/// in `lib/python3.x/site-packages`.
const DEPTH: usize = 4;
const MOST_FOLDERS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
}

impl User {
    pub const ROOT: Self = Self { uid: 0, gid: 0 };
    pub const NOBODY: Self = Self { uid: 65534, gid: 65534 };

    pub fn caller() -> Self {
        Self { uid: geteuid().as_raw(), gid: getegid().as_raw() }
    }

    /// The caller; for root it is `nobody`, or the owner of a mount that `nobody` could not read.
    pub fn for_mounts(mounts: &[Mount]) -> Self {
        let caller = Self::caller();
        if caller.uid != 0 {
            return caller;
        }
        let mut read_only = mounts.iter().filter(|mount| !mount.writable);
        read_only.find_map(|mount| sole_reader(mount.host.as_ref())).unwrap_or(Self::NOBODY)
    }

    /// Makes the writable mounts this user's. Only root needs to, and only root can.
    pub fn take<'a>(self, mounts: impl Iterator<Item = &'a Mount>) -> Result<(), Error> {
        mounts.filter(|mount| mount.writable && Self::caller().uid == 0).try_for_each(|mount| {
            self.own(mount.host.as_ref()).map_err(Error::file("hand over", &mount.host))
        })
    }

    fn own(self, path: &Path) -> io::Result<()> {
        let metadata = fs::symlink_metadata(path)?;
        if metadata.uid() != self.uid {
            lchown(path, Some(self.uid), Some(self.gid))?;
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(path)? {
                match self.own(&entry?.path()) {
                    // Another job may be at work in the same folder.
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    other => other?,
                }
            }
        }
        Ok(())
    }
}

/// The owner of the first thing in `top` that others cannot read. A strict umask shows in folders,
/// so files are looked at only at the top.
fn sole_reader(top: &Path) -> Option<User> {
    if let Some(owner) = owner_if_private(&fs::metadata(top).ok()?) {
        return Some(owner);
    }
    let mut queue = VecDeque::from([(top.to_path_buf(), 1)]);
    for _ in 0..MOST_FOLDERS {
        let (folder, depth) = queue.pop_front()?;
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if (is_folder || depth == 1)
                && let Some(owner) = entry.metadata().ok().as_ref().and_then(owner_if_private)
            {
                return Some(owner);
            }
            if is_folder && depth < DEPTH {
                queue.push_back((entry.path(), depth + 1));
            }
        }
    }
    None
}

fn owner_if_private(metadata: &Metadata) -> Option<User> {
    let needed = metadata.mode() >> 6 & 0o5;
    (metadata.mode() & needed != needed).then(|| User { uid: metadata.uid(), gid: metadata.gid() })
}
