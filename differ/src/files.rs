//! The files under the work folder, none of which is precious.

use std::fs;

use camino::Utf8Path;

use crate::Error;

/// Leaves a file that is already right untouched, so that cargo does not take it for new.
pub fn write(path: &Utf8Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    make_folder(path.parent().unwrap_or(path))?;
    fs::write(path, content).map_err(Error::file("write", path))
}

pub fn write_program(path: &Utf8Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    write(path, content)?;
    #[cfg(unix)]
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .map_err(Error::file("set the mode of", path))?;
    Ok(())
}

pub fn make_folder(path: &Utf8Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(Error::file("create", path))
}

/// Waits until no other run works in the folder, and keeps them out while the file is open.
pub fn lock(folder: &Utf8Path) -> Result<fs::File, Error> {
    make_folder(folder)?;
    let path = folder.join("lock");
    let file = fs::File::create(&path).map_err(Error::file("create", &path))?;
    file.lock().map_err(Error::file("lock", &path))?;
    Ok(file)
}
