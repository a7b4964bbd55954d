//! The image of a container: the user's own, or an empty one that is imported on first use.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use bollard::errors::Error as ApiError;
use bollard::query_parameters::CreateImageOptions;
use futures_util::TryStreamExt;
use tar::{EntryType, Header};

use super::daemon::Daemon;
use crate::Error;
use crate::linux::user::User;
use crate::linux::view::{RootEntry, skeleton};

const REPOSITORY: &str = "pyrity-empty";

pub struct Image {
    pub name: String,
    /// Folders for which Docker would make a writable volume.
    pub volumes: Vec<String>,
}

pub fn configured(daemon: &Daemon, name: &str) -> Result<Image, Error> {
    find(daemon, name)?.ok_or_else(|| Error::Unavailable {
        cause: format!("the image `{name}` is not on this machine, and pyrity pulls nothing"),
        remedy: format!("run `docker pull {name}`, or build it"),
    })
}

pub fn empty(daemon: &Daemon, user: User) -> Result<Image, Error> {
    let entries = skeleton(user);
    let mut hasher = DefaultHasher::new();
    entries.hash(&mut hasher);
    let tag = format!("{:016x}", hasher.finish());
    let name = format!("{REPOSITORY}:{tag}");
    if find(daemon, &name)?.is_none() {
        let archive = archive(&entries).map_err(Error::file("pack the image", &name))?;
        let options = CreateImageOptions {
            from_src: Some("-".into()),
            repo: Some(REPOSITORY.into()),
            tag: Some(tag),
            ..Default::default()
        };
        let body = Some(bollard::body_full(archive.into()));
        daemon.ask(daemon.api.create_image(Some(options), body, None).try_collect::<Vec<_>>())?;
    }
    Ok(Image { name, volumes: Vec::new() })
}

fn find(daemon: &Daemon, name: &str) -> Result<Option<Image>, Error> {
    match daemon.in_time(daemon.api.inspect_image(name))? {
        Ok(found) => {
            let volumes = found.config.and_then(|config| config.volumes).unwrap_or_default();
            Ok(Some(Image { name: name.into(), volumes }))
        }
        Err(ApiError::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        Err(error) => Err(daemon.explain(&error)),
    }
}

fn archive(entries: &[(&str, RootEntry)]) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, entry) in entries {
        let mut header = Header::new_gnu();
        let (kind, mode, text) = match entry {
            RootEntry::Folder if *path == "/tmp" => (EntryType::Directory, 0o1777, ""),
            RootEntry::Folder => (EntryType::Directory, 0o755, ""),
            RootEntry::File(text) => (EntryType::Regular, 0o644, text.as_str()),
            RootEntry::Link(target) => {
                header.set_link_name(target)?;
                (EntryType::Symlink, 0o777, "")
            }
        };
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, path.trim_start_matches('/'), text.as_bytes())?;
    }
    archive.into_inner()
}
