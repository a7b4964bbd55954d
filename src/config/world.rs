//! A `[world]` table, and the world that its files make.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Node, Reply, Value, World};
use pyrity_world::{DATABASE_URL, sessions, traffic};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::project::{Project, shown};

const MOST_FILES: usize = 5000;
const MOST_BYTES: u64 = 16 << 20;

/// What the calls meet. Files, variables and the clock need none of it.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorldTable {
    /// A folder whose content starts each working folder.
    #[schemars(with = "Option<String>")]
    pub files: Option<Utf8PathBuf>,
    /// Variables. `{database}` stands for the path of the SQLite file, or for PostgreSQL's URL.
    pub env: BTreeMap<String, String>,
    /// An empty database, at `$DATABASE_URL`.
    pub database: Option<Database>,
    /// Scripts that are run on it first.
    #[schemars(with = "Vec<String>")]
    pub sql: Vec<Utf8PathBuf>,
    /// Recorded replies: VCR cassettes, HAR files, and folders of them.
    #[schemars(with = "Vec<String>")]
    pub http: Vec<Utf8PathBuf>,
    pub reply: Vec<Reply>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Database {
    Sqlite,
    Postgres,
}

impl WorldTable {
    /// This table with what a more specific one sets.
    pub(super) fn overridden_by(mut self, closer: Self) -> Self {
        self.env.extend(closer.env);
        Self {
            files: closer.files.or(self.files),
            env: self.env,
            database: closer.database.or(self.database),
            sql: [self.sql, closer.sql].concat(),
            http: [closer.http, self.http].concat(),
            reply: [closer.reply, self.reply].concat(),
        }
    }

    /// `outer` is the table beneath it, whose database it may fill further.
    pub fn load(&self, outer: &Self, project: &Project) -> Result<World> {
        let (mut reader, mut world) = (Reader { project, bytes: 0 }, World::default());
        if let Some(folder) = &self.files {
            for path in reader.paths_under(folder)? {
                let node = if path.is_dir() {
                    Node::Folder
                } else {
                    Node::file(Value::content(reader.bytes(folder, &path)?))
                };
                let name = path.strip_prefix(project.path(folder)).ok().filter(|name| *name != "");
                world.files.extend(name.map(|name| (name.to_string(), node)));
            }
        }
        let database = self.database.or(outer.database);
        let (url, place) = match database {
            Some(Database::Postgres) => (DATABASE_URL.to_owned(), DATABASE_URL),
            _ => (format!("sqlite:///{}", World::DATABASE), World::DATABASE),
        };
        if self.database.is_some() || !self.sql.is_empty() {
            let inherited = outer.sql.iter().filter(|_| database == outer.database);
            let script = |file: &Utf8PathBuf| {
                Ok(format!("-- {file}\n{}", reader.text(file, &project.path(file))?))
            };
            let sql = inherited.chain(&self.sql).map(script).collect::<Result<Vec<_>>>()?;
            match database {
                Some(Database::Postgres) => world.postgres = Some(sql),
                Some(Database::Sqlite) => {
                    drop(world.files.insert(
                        World::DATABASE.into(),
                        Node::Sqlite { sql, rows: BTreeMap::new() },
                    ))
                }
                None => {
                    return Err(project
                        .text
                        .error(&["sql"], "`sql` needs a `database`: \"sqlite\" or \"postgres\""));
                }
            }
            world.env.insert("DATABASE_URL".into(), Value::Str(url));
        }
        world.env.extend(
            self.env.iter().map(|(name, value)| {
                (name.clone(), Value::Str(value.replace("{database}", place)))
            }),
        );
        for reply in &self.reply {
            let is_address = reply
                .to
                .split_once(' ')
                .is_some_and(|(_, url)| url.starts_with("http") || url.starts_with('*'));
            if !is_address || !matches!(reply.status, 0 | 200..600) {
                return Err(project.text.error(&[&reply.to], "a reply needs a `to` such as \"GET https://rates.example/v1/*\", and a `status` from 200 to 599"));
            }
            world.replies.push(reply.clone());
        }
        for source in &self.http {
            for path in reader.paths_under(source)?.iter().filter(|path| path.is_file()) {
                let parse = match path.extension() {
                    Some("har") => traffic::from_har,
                    Some("yaml" | "yml" | "json") => traffic::from_cassette,
                    _ if *path == project.path(source) => traffic::from_cassette,
                    _ => continue,
                };
                let refuse = |cause| {
                    project.text.error(
                        &[source.as_str()],
                        format!("{} cannot be read: {cause}", shown(path)),
                    )
                };
                world.replies.extend(parse(&reader.text(source, path)?).map_err(refuse)?);
            }
        }
        if !world.is_sound() {
            return Err(project.text.error(
                &["world"],
                "the name of a variable or a file is one that no world can have",
            ));
        }
        Ok(world)
    }
}

/// The sessions of a HAR file, as `requests` would list them.
pub fn recorded_requests(file: &Utf8Path, project: &Project) -> Result<Vec<String>> {
    let mut reader = Reader { project, bytes: 0 };
    let sessions = sessions::of_har(&reader.text(file, &project.path(file))?);
    let sessions =
        sessions.map_err(|cause| reader.refuse(file, format_args!("cannot be read: {cause}")))?;
    Ok(sessions
        .iter()
        .map(|requests| Vec::from_iter(requests.iter().map(ToString::to_string)).join("; "))
        .collect())
}

struct Reader<'a> {
    project: &'a Project,
    bytes: u64,
}

impl Reader<'_> {
    fn refuse(&self, key: &Utf8Path, cause: impl std::fmt::Display) -> anyhow::Error {
        self.project.text.error(&[key.as_str()], format!("{key} {cause}"))
    }

    /// What git ignores must not reach the corpus.
    fn is_shown(&self, path: &Utf8Path) -> bool {
        let visible = self.project.visible();
        !path.starts_with(&visible.project)
            || visible.filter.shows(visible.project.as_std_path(), path.as_std_path())
    }

    fn paths_under(&self, key: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
        let top = self.project.path(key);
        self.require_shown(key, &top)?;
        let walk = ignore::WalkBuilder::new(&top)
            .standard_filters(false)
            .sort_by_file_name(Ord::cmp)
            .build();
        let paths = walk
            .flatten()
            .filter_map(|entry| entry.into_path().try_into().ok())
            .filter(|path: &Utf8PathBuf| self.is_shown(path));
        let paths: Vec<_> = paths.take(MOST_FILES + 1).collect();
        if paths.len() > MOST_FILES {
            Err(self.refuse(key, "holds more than 5,000 files"))
        } else {
            Ok(paths)
        }
    }

    fn require_shown(&self, key: &Utf8Path, path: &Utf8Path) -> Result<()> {
        match (path.exists(), self.is_shown(path)) {
            (false, _) => Err(self.refuse(key, "does not exist")),
            (_, false) => Err(self.refuse(key, "is kept from the code; if the corpus may hold what is in it, name it under `data` in [source]")),
            _ => Ok(()),
        }
    }

    fn bytes(&mut self, key: &Utf8Path, path: &Utf8Path) -> Result<Vec<u8>> {
        self.require_shown(key, path)?;
        self.bytes += path.metadata().map_or(0, |metadata| metadata.len());
        if self.bytes > MOST_BYTES || !path.is_file() {
            return Err(self.refuse(key, "is no plain file, or brings the world past 16 MiB"));
        }
        fs::read(path).map_err(|error| self.refuse(key, format_args!("cannot be read: {error}")))
    }

    fn text(&mut self, key: &Utf8Path, path: &Utf8Path) -> Result<String> {
        match encoding_rs::UTF_8.decode(&self.bytes(key, path)?) {
            // SQLite would stop at a NUL, and let a comment run on past a lone CR.
            (text, _, false) if !text.contains('\0') => {
                Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
            }
            _ => Err(self.refuse(key, format_args!("is not UTF-8 text: {}", shown(path)))),
        }
    }
}
