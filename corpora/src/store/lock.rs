//! Keeps runs apart. The lock is on the folder itself, so it leaves no file and dies with its process.

use std::fs::{File, TryLockError};
use std::io;

use super::{Error, Store, Writer, disk};

/// Holds until dropped.
#[derive(Debug)]
#[must_use]
pub struct Lock {
    _folder: Option<File>,
}

impl Store {
    /// Keeps writers out, without writing anything. `waiting` is called if one must finish first.
    /// A process that holds a [`Writer`] needs no such lock, and would wait for itself.
    pub fn lock_shared(&self, waiting: impl FnOnce()) -> Result<Lock, Error> {
        self.lock(File::try_lock_shared, File::lock_shared, waiting)
    }

    /// Keeps all other runs out. `waiting` is called if one must finish first.
    pub fn writer(&self, waiting: impl FnOnce()) -> Result<Writer, Error> {
        disk::make_folder(&self.folder)?;
        let lock = self.lock(File::try_lock, File::lock, waiting)?;
        Ok(Writer::new(self.clone(), lock))
    }

    fn lock(
        &self,
        attempt: fn(&File) -> Result<(), TryLockError>,
        wait: fn(&File) -> io::Result<()>,
        waiting: impl FnOnce(),
    ) -> Result<Lock, Error> {
        let locked = File::open(&self.folder).and_then(|folder| {
            match attempt(&folder) {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    waiting();
                    wait(&folder)?;
                }
                Err(TryLockError::Error(cause)) => return Err(cause),
            }
            Ok(folder)
        });
        match locked {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::Lock { path: self.folder.clone(), cause })
            }
            _ => Ok(Lock { _folder: locked.ok() }),
        }
    }
}
