//! Hashed files of JSON Lines, read in runs of whole lines and so in constant memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use camino::Utf8Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Error, Stored, conflicts};
use crate::{Hash, Vector};

const BATCH_BYTES: u64 = 256 << 10;
/// Above any line that a capture writes; bounds the memory that a damaged file can take.
const LINE_BYTES: u64 = 256 << 20;

/// Some whole lines of a file.
#[derive(Debug, Clone)]
pub struct Batch {
    path: Arc<Utf8Path>,
    text: String,
}

impl Batch {
    pub fn lines(&self) -> std::str::Lines<'_> {
        self.text.lines()
    }

    pub fn vectors(&self) -> Result<Vec<Vector>, Error> {
        self.parse()
    }

    /// Each line as a `T`, which may be a cheaper view of a [`Vector`].
    pub fn parse<T: DeserializeOwned>(&self) -> Result<Vec<T>, Error> {
        let parsed: Result<_, _> = self.lines().map(serde_json::from_str).collect();
        parsed.map_err(|error| Error::damaged(&self.path, error))
    }
}

#[derive(Debug)]
pub struct Batches {
    lines: Lines,
    hasher: blake3::Hasher,
    expected: Hash,
    ended: bool,
}

impl Batches {
    pub(super) fn open(folder: &Utf8Path, stored: &Stored) -> Result<Self, Error> {
        Ok(Self {
            lines: Lines::open(&folder.join(&stored.file))?,
            hasher: blake3::Hasher::new(),
            expected: stored.hash,
            ended: false,
        })
    }

    fn read(&mut self) -> Result<Option<Batch>, Error> {
        let path = self.lines.path.clone();
        if let Some(text) = self.lines.read()? {
            self.hasher.update(text.as_bytes());
            return Ok(Some(Batch { path, text }));
        }
        if Hash::from(self.hasher.finalize()) == self.expected {
            return Ok(None);
        }
        let mut again = Lines::open(&path)?;
        while let Some(text) = again.read()? {
            conflicts::refuse(&text, &path)?;
        }
        Err(Error::Edited { path: path.to_path_buf() })
    }
}

impl Iterator for Batches {
    type Item = Result<Batch, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let item = self.read().transpose();
        self.ended = !matches!(item, Some(Ok(_)));
        item
    }
}

pub(super) fn json_lines(items: impl IntoIterator<Item: Serialize>) -> Vec<u8> {
    let mut lines = Vec::new();
    for item in items {
        serde_json::to_writer(&mut lines, &item).expect("stored data has string keys");
        lines.push(b'\n');
    }
    lines
}

pub(super) fn hash_of(path: &Utf8Path) -> Result<Hash, Error> {
    let (mut lines, mut hasher) = (Lines::open(path)?, blake3::Hasher::new());
    while let Some(text) = lines.read()? {
        hasher.update(text.as_bytes());
    }
    Ok(hasher.finalize().into())
}

/// A file's text as pyrity wrote it, whatever a checkout or an editor did to its line ends.
#[derive(Debug)]
pub(super) struct Lines {
    path: Arc<Utf8Path>,
    file: BufReader<File>,
    started: bool,
}

impl Lines {
    pub(super) fn open(path: &Utf8Path) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::Missing { path: path.into() },
            _ => Error::read(path)(cause),
        })?;
        Ok(Self { path: path.into(), file: BufReader::new(file), started: false })
    }

    pub(super) fn read(&mut self) -> Result<Option<String>, Error> {
        let mut bytes = Vec::with_capacity(BATCH_BYTES as usize + 4096);
        let file = &mut self.file;
        (file.take(BATCH_BYTES).read_to_end(&mut bytes))
            .and_then(|_| file.take(LINE_BYTES).read_until(b'\n', &mut bytes))
            .map_err(Error::read(&self.path))?;
        let mut text =
            String::from_utf8(bytes).map_err(|_| Error::damaged(&self.path, "it is not UTF-8"))?;
        if !std::mem::replace(&mut self.started, true) && text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
        }
        text.truncate(text.trim_end().len());
        Ok((!text.is_empty()).then(|| text + "\n"))
    }
}
