//! Reads files into facts, from the cache where their content is known.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;
use std::sync::LazyLock;

use camino::Utf8Path;
use pyrity_corpora::{Hash, cache};
use rayon::prelude::*;

use super::walk::File;
use super::{Role, Unit};
use crate::syntax::{self, Damage, Facts};

const MAX_FILE_MIB: u64 = 8;

const FILE: &str = "python-facts";

/// A file's content, and whether the bodies of its functions are kept.
type Key = ([u8; 32], bool);

/// Written in one piece, where serde would go byte by byte.
struct Bytes<'a>(Cow<'a, [u8]>);

impl serde::Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&self.0)
    }
}

/// Changes whenever the code that finds the facts does, so that no other build's facts are used.
static VERSION: LazyLock<Hash> = LazyLock::new(|| {
    macro_rules! sources {
        ($($name:literal)*) => { [$(include_str!(concat!("../", $name, ".rs"))),*] };
    }
    let sources = sources!(
        "inspection" "syntax/class_calls" "syntax/damage" "syntax/docstring" "syntax/expressions" "syntax/hazards" "syntax/mend" "syntax/mod"
        "syntax/parser" "syntax/scan" "syntax/skeleton" "syntax/statements" "syntax/strings" "syntax/text" "syntax/tokens" "syntax/tree" "syntax/uses"
    );
    Hash::of((sources.concat() + env!("CARGO_PKG_VERSION")).as_bytes())
});

pub(super) fn read_all(files: Vec<File>, cache: Option<&Utf8Path>) -> Vec<Unit> {
    let stored =
        cache.and_then(|folder| cache::read(&folder.join(FILE), *VERSION)).unwrap_or_default();
    let known = postcard::from_bytes::<Vec<(Key, &[u8])>>(&stored).unwrap_or_default();
    let known = known.into_iter().collect();
    let one_by_one = files.into_par_iter().with_max_len(1);
    let (units, entries): (Vec<_>, Vec<_>) =
        one_by_one.map(|file| read(file, &known, cache.is_some())).unzip();
    let entries: Vec<_> = entries.into_iter().flatten().collect();
    let has_news = entries.iter().any(|(_, bytes)| matches!(bytes.0, Cow::Owned(_)));
    if let Some(folder) = cache.filter(|_| has_news)
        && let Ok(content) = postcard::to_allocvec(&entries)
    {
        // Without a cache the next run is only slower, so a read-only checkout is no error.
        cache::write(&folder.join(FILE), *VERSION, &content);
    }
    units
}

fn read<'a>(
    file: File,
    known: &HashMap<Key, &'a [u8]>,
    is_caching: bool,
) -> (Unit, Option<(Key, Bytes<'a>)>) {
    let content = content(&file);
    let hash = Hash::of_text(content.as_deref().unwrap_or_default());
    let key = (hash.0, matches!(file.role, Role::Test | Role::SourceOrTest));
    let cached = || {
        known.get(&key).and_then(|&bytes| {
            Some((postcard::from_bytes(bytes).ok()?, Some(Cow::Borrowed(bytes))))
        })
    };
    let finished = |facts: Facts| if is_caching { facts.with_skeleton() } else { facts };
    let (facts, encoded) = match content {
        Err(damage) => (finished(damage.into()), None),
        Ok(_) if file.role == Role::Compiled => (Facts::default(), None),
        Ok(bytes) if file.role == Role::Prose => (finished(prose(&bytes)), None),
        Ok(bytes) => cached().unwrap_or_else(|| {
            let facts = finished(Facts::read(&bytes, key.1));
            let encoded = is_caching.then(|| postcard::to_allocvec(&facts).ok()).flatten();
            (facts, encoded.map(Cow::Owned))
        }),
    };
    let unit = Unit {
        name: file.module,
        path: file.path,
        role: file.role,
        hash,
        facts,
        stub: None,
        location: file.location,
    };
    (unit, encoded.map(|bytes| (key, Bytes(bytes))))
}

fn content(file: &File) -> Result<Vec<u8>, Damage> {
    if file.role == Role::Link {
        return Err(Damage::fatal(
            1,
            "it is behind a link to a folder or out of the source root, which is not followed; put the real files here",
        ));
    }
    let unreadable =
        |error| Damage::fatal(1, format!("it cannot be read ({error}); check its permissions"));
    let mut opened = std::fs::File::open(&file.location).map_err(unreadable)?;
    if file.role != Role::Compiled
        && opened.metadata().map_err(unreadable)?.len() > MAX_FILE_MIB << 20
    {
        return Err(Damage::fatal(
            1,
            format!("it is larger than the limit of {MAX_FILE_MIB} MiB; split it, or exclude it"),
        ));
    }
    let mut bytes = Vec::new();
    opened.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

fn prose(bytes: &[u8]) -> Facts {
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    Facts { doctests: vec![syntax::doctests(&text)], ..Facts::default() }
}
