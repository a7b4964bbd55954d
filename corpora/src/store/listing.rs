//! A module's inputs in the order of the corpus, as places in a file, so that millions fit in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use camino::Utf8PathBuf;
use rayon::prelude::*;

use super::{Error, conflicts};
use crate::{Origin, SourcedInput, VectorId};

const CHUNK_BYTES: u64 = 1 << 20;

/// One input of a [`Listing`]. Of two with the same id, the lesser is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub id: VectorId,
    pub origin: Origin,
    /// Whether `start` counts the inputs in memory rather than the bytes of the file.
    is_added: bool,
    start: u64,
    bytes: u32,
}

impl Place {
    fn is_followed_by(&self, next: &Self) -> bool {
        !self.is_added && !next.is_added && self.start + u64::from(self.bytes) == next.start
    }
}

type Adapt<'a> = Box<dyn Fn(SourcedInput) -> Option<SourcedInput> + Sync + 'a>;

pub struct Listing<'a> {
    /// For each entry, its inputs by id, each once.
    pub entries: BTreeMap<String, Vec<Place>>,
    path: Utf8PathBuf,
    file: Option<File>,
    added: Vec<SourcedInput>,
    adapt: Adapt<'a>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(
        path: Utf8PathBuf,
        added: Vec<SourcedInput>,
        first: usize,
        adapt: Adapt<'a>,
    ) -> Result<Self, Error> {
        let added: Vec<SourcedInput> = added.into_iter().filter_map(&adapt).collect();
        let mut listing = Self { entries: BTreeMap::new(), path, file: None, added, adapt };
        for (found, start) in listing.added.iter().zip(0..) {
            let (id, origin) = (found.input.id(), found.origin);
            let places = listing.entries.entry(found.input.entry().into()).or_default();
            places.push(Place { id, origin, is_added: true, start, bytes: 0 });
        }
        match File::open(&listing.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            file => {
                let file = file.map_err(Error::read(&listing.path))?;
                listing.scan(BufReader::new(&file), first)?;
                listing.file = Some(file);
            }
        }
        listing.entries.values_mut().for_each(|places| keep_first(places, first));
        Ok(listing)
    }

    fn scan(&mut self, mut file: BufReader<&File>, first: usize) -> Result<(), Error> {
        let (mut start, mut number) = (0, 0);
        loop {
            let mut chunk = Vec::new();
            (file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk))
                .and_then(|_| file.read_until(b'\n', &mut chunk))
                .map_err(Error::read(&self.path))?;
            let text = self.text(&chunk)?;
            if text.is_empty() {
                return Ok(());
            }
            conflicts::refuse_pointer(text, &self.path)?;
            let lines: Vec<&str> = text.split_inclusive('\n').collect();
            let identify = |line: &&str| -> serde_json::Result<_> {
                let found = self.parse(line)?;
                Ok(found.map(|read| (read.input.entry().to_owned(), read.input.id(), read.origin)))
            };
            let read: Vec<_> = lines.par_iter().map(identify).collect();
            for (line, read) in lines.into_iter().zip(read) {
                number += 1;
                let bad =
                    |detail| Error::BadInput { path: self.path.clone(), line: number, detail };
                let bytes = line.len().try_into().map_err(|_| bad("it is too long".into()))?;
                if let Some((entry, id, origin)) = read.map_err(|error| bad(error.to_string()))? {
                    let place = Place { id, origin, is_added: false, start, bytes };
                    self.entries.entry(entry).or_default().push(place);
                }
                start += u64::from(bytes);
            }
            let long = self.entries.values_mut().filter(|places| places.len() / 2 > first);
            long.for_each(|places| keep_first(places, first));
        }
    }

    fn text<'t>(&self, bytes: &'t [u8]) -> Result<&'t str, Error> {
        str::from_utf8(bytes).map_err(|_| Error::damaged(&self.path, "it is not UTF-8"))
    }

    /// Both sides of a merge conflict count.
    fn parse(&self, line: &str) -> serde_json::Result<Option<SourcedInput>> {
        // A union merge can move a BOM away from the first line.
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || conflicts::is_marker(line) {
            return Ok(None);
        }
        serde_json::from_str(line).map(&self.adapt)
    }

    /// The inputs at some of this listing's places.
    pub fn load(&self, places: &[Place]) -> Result<Vec<SourcedInput>, Error> {
        let (mut inputs, mut bytes) = (Vec::with_capacity(places.len()), Vec::new());
        for run in places.chunk_by(Place::is_followed_by) {
            let Some(file) = self.file.as_ref().filter(|_| !run[0].is_added) else {
                inputs.push(self.added[run[0].start as usize].clone());
                continue;
            };
            bytes.resize(run.iter().map(|place| place.bytes as usize).sum(), 0);
            read_at(file, &mut bytes, run[0].start).map_err(Error::read(&self.path))?;
            for line in self.text(&bytes)?.lines() {
                let changed = || Error::damaged(&self.path, "it changed while it was read");
                inputs.push(self.parse(line).ok().flatten().ok_or_else(changed)?);
            }
        }
        Ok(inputs)
    }

    /// Whether an added input is new to the file, or has an earlier origin than it has there.
    pub(super) fn adds_to_the_file(&self) -> bool {
        self.entries.values().flatten().any(|place| place.is_added)
    }
}

fn keep_first(places: &mut Vec<Place>, count: usize) {
    places.par_sort_unstable();
    places.dedup_by_key(|place| place.id);
    places.truncate(count);
}

fn read_at(file: &File, bytes: &mut [u8], start: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, bytes, start);
    #[cfg(windows)]
    std::os::windows::fs::FileExt::seek_read(file, bytes, start).map(drop)
}
