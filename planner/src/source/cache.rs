//! Files that are kept between runs, each sealed with what it follows from.

use std::io::Write;

use camino::Utf8Path;
use pyrity_corpora::Hash;

/// What was written under this key. A damaged file is an absent one.
pub fn read(folder: &Utf8Path, name: &str, key: &Hash) -> Option<Vec<u8>> {
    let mut content = std::fs::read(folder.join(name)).ok()?;
    let seal = content.split_off(content.len().checked_sub(blake3::OUT_LEN)?);
    (blake3::keyed_hash(&key.0, &content) == *seal).then_some(content)
}

pub fn write(folder: &Utf8Path, name: &str, key: &Hash, content: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.write_all(blake3::keyed_hash(&key.0, content).as_bytes())?;
    file.persist(folder.join(name))?;
    Ok(())
}
