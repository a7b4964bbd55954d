//! Results that are kept between runs. Losing one, or failing to keep it, costs only time.

use std::fs;
use std::io::{self, Write};
use std::sync::LazyLock;

use camino::Utf8Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Hash;

/// Tells this build of pyrity from any other, whose code may have given other results.
pub static BUILD: LazyLock<Hash> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(fs::metadata).ok();
    Hash::of_json(&(
        env!("CARGO_PKG_VERSION"),
        program.map(|file| (file.len(), file.modified().ok())),
    ))
});

/// What [`write`] was given for this key. A damaged file is an absent one.
pub fn read(file: &Utf8Path, key: Hash) -> Option<Vec<u8>> {
    let mut content = fs::read(file).ok()?;
    let checksum = content.split_off(content.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::keyed_hash(&key.0, &content) == *checksum).then_some(content)
}

/// `key` is the hash of all that the content follows from.
pub fn write(file: &Utf8Path, key: Hash, content: &[u8]) {
    let write = || {
        let folder = file.parent().unwrap_or(file);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.write_all(blake3::keyed_hash(&key.0, content).as_bytes())?;
        draft.persist(file)?;
        io::Result::Ok(())
    };
    let _ = write();
}

/// What [`remember`] was given for this key, by this build of pyrity.
pub fn recall<T: DeserializeOwned>(file: &Utf8Path, key: Hash) -> Option<T> {
    serde_json::from_slice(&read(file, Hash::of_json(&(key, *BUILD)))?).ok()
}

pub fn remember(file: &Utf8Path, key: Hash, value: &impl Serialize) {
    if let Ok(json) = serde_json::to_vec(value) {
        write(file, Hash::of_json(&(key, *BUILD)), &json);
    }
}
