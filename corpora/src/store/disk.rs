//! Every change that the store makes to the disk, in steps that a test can fail one by one.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};

use super::Error;

fn step<T>(path: &Utf8Path, action: impl FnOnce() -> io::Result<T>) -> Result<T, Error> {
    #[cfg(test)]
    let action = || super::faults::permit().and_then(|()| action());
    action().map_err(|cause| Error::Write { path: path.into(), cause })
}

/// The text of a file without its BOM, or `None` if there is no such file.
pub(super) fn read_text(path: &Utf8Path) -> Result<Option<String>, Error> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').into())),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
            Err(Error::damaged(path, "it is not UTF-8"))
        }
        Err(cause) => Err(Error::read(path)(cause)),
    }
}

/// The names in a folder, sorted; none if there is no such folder.
pub(super) fn names(folder: &Utf8Path) -> Result<Vec<String>, Error> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(Error::read(folder))?,
    };
    let mut names = Vec::new();
    for entry in entries {
        names.extend(entry.map_err(Error::read(folder))?.file_name().into_string());
    }
    names.sort();
    Ok(names)
}

pub(super) fn make_folder(path: &Utf8Path) -> Result<(), Error> {
    step(path, || fs::create_dir_all(path))
}

/// Makes the renames into a folder outlast a power cut.
pub(super) fn sync_folder(path: &Utf8Path) -> Result<(), Error> {
    step(path, || File::open(path)?.sync_all())
}

/// Removes what nothing refers to. A failure costs only space, and the next run tries again.
pub(super) fn discard(path: &Utf8Path) {
    let _ = step(path, || fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)));
}

/// A file that appears under its final name whole or not at all.
#[derive(Debug)]
pub(super) struct Staged {
    file: File,
    path: Utf8PathBuf,
}

impl Staged {
    pub(super) fn create(path: Utf8PathBuf) -> Result<Self, Error> {
        discard(&path);
        let file = step(&path, || File::create_new(&path))?;
        Ok(Self { file, path })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        step(&self.path, || self.file.write_all(bytes))
    }

    /// Writes at the end, and tells where that was.
    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>, Error> {
        let start = step(&self.path, || self.file.seek(SeekFrom::End(0)))?;
        self.write(bytes)?;
        Ok(start..start + bytes.len() as u64)
    }

    pub(super) fn read(&mut self, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let (file, mut bytes) = (&mut self.file, vec![0; (range.end - range.start) as usize]);
        (file.seek(SeekFrom::Start(range.start)).and_then(|_| file.read_exact(&mut bytes)))
            .map_err(Error::read(&self.path))?;
        Ok(bytes)
    }

    pub(super) fn place(self, destination: &Utf8Path) -> Result<(), Error> {
        step(destination, || self.file.sync_data())?;
        destination.parent().map(make_folder).transpose()?;
        step(destination, || fs::rename(&self.path, destination))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        discard(&self.path);
    }
}
