//! Keeps the facts of each file between runs, under the hash of its content.

use std::collections::HashMap;
use std::io::Write;
use std::sync::LazyLock;

use camino::Utf8Path;
use pyrity_corpora::Hash;

const FILE: &str = "python-facts";

/// A file's content, and whether the bodies of its functions are kept.
pub type Key = ([u8; 32], bool);

/// Changes whenever the code that finds the facts does, so that no other build's facts are used.
static VERSION: LazyLock<Hash> = LazyLock::new(|| {
    macro_rules! sources {
        ($($name:literal)*) => { [$(include_str!(concat!("../", $name, ".rs"))),*] };
    }
    let sources = sources!(
        "inspection" "syntax/brackets" "syntax/class_calls" "syntax/damage" "syntax/docstring" "syntax/expressions" "syntax/hazards" "syntax/mod"
        "syntax/scan" "syntax/statements" "syntax/strings" "syntax/text" "syntax/tree" "syntax/uses"
    );
    Hash::of((sources.concat() + env!("CARGO_PKG_VERSION")).as_bytes())
});

fn seal(content: &[u8]) -> [u8; 32] {
    *blake3::keyed_hash(&VERSION.0, content).as_bytes()
}

pub fn read(folder: Option<&Utf8Path>) -> Vec<u8> {
    folder.and_then(|folder| std::fs::read(folder.join(FILE)).ok()).unwrap_or_default()
}

/// The encoded facts in what [`read`] gave. A damaged cache is an empty one.
pub fn entries(bytes: &[u8]) -> HashMap<Key, &[u8]> {
    let whole = bytes.split_first_chunk().filter(|(found, content)| **found == seal(content));
    let entries =
        whole.and_then(|(_, content)| postcard::from_bytes::<Vec<(Key, &[u8])>>(content).ok());
    entries.unwrap_or_default().into_iter().collect()
}

pub fn write(folder: &Utf8Path, entries: &[(Key, Bytes<'_>)]) -> std::io::Result<()> {
    let content =
        postcard::to_allocvec(entries).map_err(|error| std::io::Error::other(error.to_string()))?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&seal(&content))?;
    file.write_all(&content)?;
    file.persist(folder.join(FILE))?;
    Ok(())
}

/// Written in one piece, where serde would go byte by byte.
pub struct Bytes<'a>(pub std::borrow::Cow<'a, [u8]>);

impl serde::Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&self.0)
    }
}
