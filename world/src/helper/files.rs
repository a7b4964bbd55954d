//! The files of a world: laying them out, and telling what has become of them.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pyrity_corpora::{Hash, Node, Value, World};

use super::tables::{self, Tables};
use super::{Problem, sqlite};

const MOST_ENTRIES: usize = 20_000;
const MOST_BYTES: u64 = 128 << 20;
/// A larger file is compared by its hash.
const LARGEST_SHOWN: usize = 512 << 10;
/// The most that a snapshot of a test's folder or of the project's data may hold.
const MOST_GIVEN_BYTES: u64 = 8 << 20;
const USUAL_MODE: u32 = 0o644;
/// What is given was last changed about this long before the usual instant, or before the world's clock if
/// that is earlier. So a later clock meets older files. The half second keeps an age clear of rounding.
const AGE: Duration = Duration::from_millis(3_600_500);
/// No two files need be equally old: they differ by up to so many seconds.
const SPREAD_OF_AGES: u64 = 600;

/// By name, what has changed.
pub type Changed = Vec<(String, Value)>;
/// By name, what is there as a change would show it, and the tables of a database.
type Snapshot = BTreeMap<String, (Value, Tables)>;

pub struct Files {
    /// What the sandbox shows under `/tmp` at the host's paths, which is no part of the world.
    mounts: Vec<PathBuf>,
    /// Whether this kernel lists a folder in the order in which it was filled, or backwards.
    lists_forwards: bool,
    snapshot: Snapshot,
    databases: sqlite::Databases,
}

fn mode_of(metadata: &Metadata) -> u32 {
    metadata.permissions().mode() & 0o7777
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Does something with a path whose owner may have locked itself out.
fn unlocked<T>(path: &Path, mode: u32, needed: u32, work: impl FnOnce() -> T) -> T {
    let is_unlocked = mode & needed != needed && set_mode(path, mode | needed).is_ok();
    let result = work();
    if is_unlocked {
        let _ = set_mode(path, mode);
    }
    result
}

/// A name that is not UTF-8 is shown with escapes.
fn text_of(path: &Path) -> String {
    path.to_str().map_or_else(
        || path.as_os_str().as_encoded_bytes().escape_ascii().to_string(),
        String::from,
    )
}

impl Files {
    pub fn new() -> io::Result<Self> {
        let table = fs::read_to_string("/proc/self/mountinfo")?;
        let mounts = table
            .lines()
            .filter_map(|line| line.split(' ').nth(4))
            .filter(|path| path.starts_with("/tmp/"));
        let trial = tempfile::tempdir_in("/dev/shm")?;
        ["a", "b"].iter().try_for_each(|name| fs::write(trial.path().join(name), ""))?;
        Ok(Self {
            mounts: mounts.map(|path| path.replace("\\040", " ").into()).collect(),
            lists_forwards: fs::read_dir(trial.path())?
                .flatten()
                .next()
                .is_some_and(|first| first.file_name() == "a"),
            snapshot: Snapshot::new(),
            databases: sqlite::Databases::default(),
        })
    }

    fn is_foreign(&self, path: &Path) -> bool {
        self.mounts.iter().any(|mount| mount == path)
            || path.as_os_str().as_encoded_bytes().starts_with(b"/tmp/pyrity-")
    }

    /// Whether it is a folder that is there in every world.
    fn is_fixed(&self, path: &Path) -> bool {
        [World::WORKING_FOLDER, World::HOME].map(Path::new).contains(&path)
            || self.mounts.iter().any(|mount| mount.starts_with(path))
    }

    fn empty(&self, folder: &Path) -> io::Result<()> {
        for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
            let path = entry.path();
            if self.is_foreign(&path) {
                continue;
            }
            if !entry.file_type()?.is_dir() {
                fs::remove_file(&path)?;
                continue;
            }
            let _ = set_mode(&path, 0o755);
            if self.is_fixed(&path) {
                self.empty(&path)?;
            } else if fs::remove_dir_all(&path).is_err() {
                self.empty(&path).and(fs::remove_dir(&path))?;
            }
        }
        Ok(())
    }

    /// Each folder lists in an order that no sorting gives, and that is the same on every machine.
    pub fn lay_out(
        &mut self,
        files: &BTreeMap<String, Node>,
        now: SystemTime,
    ) -> Result<(), Problem> {
        self.empty(World::TOP.as_ref())?;
        [World::WORKING_FOLDER, World::HOME].iter().try_for_each(fs::create_dir_all)?;
        let mut nodes = BTreeMap::new();
        for (name, node) in files.iter().filter(|(_, node)| **node != Node::Absent) {
            let path = PathBuf::from(
                World::path_of(name).ok_or_else(|| format!("{name:?} is no path of a world"))?,
            );
            for above in path
                .ancestors()
                .skip(1)
                .filter(|above| above.parent().is_some_and(|parent| parent.parent().is_some()))
            {
                nodes.entry(above.to_owned()).or_insert(&Node::Folder);
            }
            nodes.insert(path, node);
        }
        let mut nodes = Vec::from_iter(nodes.into_iter().filter(|(path, _)| !self.is_fixed(path)));
        let rank = |path: &Path| Hash::of(path.as_os_str().as_encoded_bytes()).seed();
        nodes.sort_by_cached_key(|(path, _)| {
            (path.components().count(), if self.lists_forwards { rank(path) } else { !rank(path) })
        });
        let latest = now.min(World::NOW.into()) - AGE;
        let modified = |path: &Path| latest - Duration::from_secs(rank(path) % SPREAD_OF_AGES);
        for (path, node) in &nodes {
            write(path, node, Some(modified(path)), &mut self.databases)
                .map_err(|problem| format!("{}: {problem}", path.display()))?;
        }
        // Filling a folder has changed its time.
        let folders =
            nodes.iter().filter(|(_, node)| **node == Node::Folder).map(|(path, _)| path.as_path());
        for folder in folders.chain([World::WORKING_FOLDER, World::HOME].map(Path::new)) {
            // One that only holds a mount may be another user's.
            let _ = File::open(folder).and_then(|open| open.set_modified(modified(folder)));
        }
        self.snapshot = self.look()?;
        Ok(())
    }

    /// Gives the names of those that had changed.
    pub fn restore_in_place(
        &mut self,
        files: &BTreeMap<String, Node>,
    ) -> Result<Vec<String>, Problem> {
        let now = self.look()?;
        let changed = Vec::from_iter(
            files.iter().filter(|(name, _)| now.get(*name) != self.snapshot.get(*name)),
        );
        for (name, node) in &changed {
            if let (Some(path), Node::File { .. } | Node::Sqlite { .. }) =
                (World::path_of(name), node)
            {
                write(path.as_ref(), node, None, &mut self.databases)?;
            }
        }
        Ok(changed.into_iter().map(|(name, _)| name.clone()).collect())
    }

    /// The files and the tables that differ from when this was last asked.
    pub fn take_changes(&mut self) -> Result<(Changed, Changed), Problem> {
        let now = self.look()?;
        let before = std::mem::replace(&mut self.snapshot, now);
        let (mut files, mut changed_tables, nothing) = (Vec::new(), Vec::new(), Default::default());
        for name in tables::all_keys(&before, &self.snapshot) {
            let [then, now] =
                [&before, &self.snapshot].map(|snapshot| snapshot.get(name).unwrap_or(&nothing));
            if then.0 != now.0 {
                files.push((name.clone(), now.0.clone()));
            }
            let prefix = if name == World::DATABASE { String::new() } else { format!("{name}:") };
            changed_tables.extend(
                tables::changes(&then.1, &now.1)
                    .into_iter()
                    .map(|(table, change)| (format!("{prefix}{table}"), change)),
            );
        }
        Ok((files, changed_tables))
    }

    /// Links are not followed, and special files are not opened.
    fn walk(
        &self,
        path: &Path,
        left: &mut (usize, u64),
        visit: &mut impl FnMut(&Path, &Metadata, Vec<u8>) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        // Another process may remove it at any time.
        let Some(metadata) = fs::symlink_metadata(path)
            .ok()
            .filter(|_| !self.is_foreign(path) && !sqlite::is_journal(path))
        else {
            return Ok(());
        };
        let (mode, size) =
            (mode_of(&metadata), if metadata.is_file() { metadata.len() } else { 0 });
        *left = left
            .0
            .checked_sub(1)
            .zip(left.1.checked_sub(size))
            .ok_or("its files are past the limits of number and size")?;
        visit(
            path,
            &metadata,
            if size == 0 { Vec::new() } else { unlocked(path, mode, 0o400, || fs::read(path))? },
        )?;
        if !metadata.is_dir() {
            return Ok(());
        }
        unlocked(path, mode, 0o500, || {
            fs::read_dir(path)?.try_for_each(|entry| self.walk(&entry?.path(), left, visit))
        })
    }

    fn look(&mut self) -> Result<Snapshot, Problem> {
        let (mut snapshot, mut databases) = (Snapshot::new(), std::mem::take(&mut self.databases));
        self.walk(
            World::TOP.as_ref(),
            &mut (MOST_ENTRIES, MOST_BYTES),
            &mut |path, metadata, bytes| {
                if metadata.is_dir() && (self.is_fixed(path) || path == Path::new(World::TOP)) {
                    return Ok(());
                }
                let mode = Value::str(format!("{:03o}", mode_of(metadata)));
                let tables = databases.dump(path, &bytes)?;
                let content = match &tables {
                    Some(tables) if tables.is_empty() => Value::str(""),
                    Some(_) => Value::dict([("database", Value::str("sqlite"))]),
                    None if bytes.len() > LARGEST_SHOWN => Value::dict([
                        ("bytes", Value::int(bytes.len())),
                        ("hash", Value::str(Hash::of(&bytes).to_string())),
                    ]),
                    None => Value::content(bytes),
                };
                let shown = match () {
                    () if metadata.is_dir() => Value::dict([("folder", mode)]),
                    () if metadata.is_symlink() => {
                        Value::dict([("link", Value::Str(text_of(&fs::read_link(path)?)))])
                    }
                    () if !metadata.is_file() => Value::dict([("special", mode)]),
                    () if mode_of(metadata) == USUAL_MODE => content,
                    () => Value::dict([("content", content), ("mode", mode)]),
                };
                snapshot.extend(
                    World::name_of(&text_of(path))
                        .map(|name| (name, (shown, tables.unwrap_or_default()))),
                );
                Ok(())
            },
        )?;
        self.databases = databases;
        Ok(snapshot)
    }

    pub fn as_given(&self, top: &str) -> Result<BTreeMap<String, Node>, Problem> {
        let mut files = BTreeMap::new();
        self.walk(
            top.as_ref(),
            &mut (MOST_ENTRIES, MOST_GIVEN_BYTES),
            &mut |path, metadata, bytes| {
                let node = match sqlite::as_given(path, &bytes) {
                    Some(database) => database,
                    None if metadata.is_dir() && !self.is_fixed(path) => Node::Folder,
                    None if metadata.is_symlink() => Node::Link(text_of(&fs::read_link(path)?)),
                    None if metadata.is_file() => Node::File {
                        content: Value::content(bytes),
                        mode: Some(mode_of(metadata)).filter(|mode| *mode != USUAL_MODE),
                    },
                    None => return Ok(()),
                };
                files.extend(path.strip_prefix(top)?.to_str().map(|name| (name.to_owned(), node)));
                Ok(())
            },
        )?;
        Ok(files)
    }
}

fn write(
    path: &Path,
    node: &Node,
    modified: Option<SystemTime>,
    databases: &mut sqlite::Databases,
) -> Result<(), Problem> {
    let file = |bytes: &[u8], mode: Option<u32>| {
        let mut file = File::create(path)?;
        file.write_all(bytes)?;
        modified.into_iter().try_for_each(|time| file.set_modified(time))?;
        mode.into_iter().try_for_each(|mode| set_mode(path, mode))
    };
    Ok(match node {
        Node::Absent => Ok(()),
        Node::Folder => fs::create_dir(path),
        Node::Link(target) => symlink(target, path),
        Node::File { content, mode } => file(content.as_bytes(), *mode),
        Node::Sqlite { .. } => file(databases.bytes(node)?, None),
    }?)
}
