//! SQLite databases, by their tables and rows. A side's is only ever opened as a copy.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use pyrity_corpora::{Hash, Node, Value};
use rusqlite::fallible_iterator::FallibleIterator as _;
use rusqlite::types::{Value as Cell, ValueRef};
use rusqlite::{Batch, Connection, params_from_iter};

use super::Problem;
use super::tables::{MOST_ROWS, Table, Tables, place_in};

const MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// A process that dies leaves committed rows in the first, and half a transaction in the second.
const JOURNALS: [&str; 3] = ["-wal", "-journal", "-shm"];
const REMEMBERED: usize = 16;
/// Where a database says how it is written and read: 1 with a journal, and 2 with a write-ahead log.
const FORMAT_VERSIONS: std::ops::Range<usize> = 18..20;
const OBJECTS: &str = "SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'";
/// The declared type counts only by the affinity that it gives.
const COLUMNS: &str = "SELECT lower(name) AS name, CASE WHEN type LIKE '%INT%' THEN 'integer'
    WHEN type LIKE '%CHAR%' OR type LIKE '%CLOB%' OR type LIKE '%TEXT%' THEN 'text'
    WHEN type = '' OR type LIKE '%BLOB%' THEN 'blob'
    WHEN type LIKE '%REAL%' OR type LIKE '%FLOA%' OR type LIKE '%DOUB%' THEN 'real' ELSE 'numeric' END AS type,
    \"notnull\" OR (pk AND type LIKE 'INTEGER') AS not_null, pk AS key,
    CASE WHEN dflt_value LIKE char(39) || '%' THEN dflt_value ELSE lower(dflt_value) END AS \"default\" FROM pragma_table_xinfo(?1)";
const UNIQUE: &str = "SELECT (SELECT group_concat(lower(name), ', ' ORDER BY lower(name)) FROM pragma_index_info(list.name)) AS columns
    FROM pragma_index_list(?1) AS list WHERE \"unique\" AND origin != 'pk'";
const REFERENCES: &str = "SELECT lower(\"from\") AS \"from\", lower(\"table\") AS \"table\", on_update, on_delete FROM pragma_foreign_key_list(?1)";
/// Clauses that no pragma tells of, without their spaces.
const CLAUSES: [&str; 10] = [
    "autoincrement",
    "collatenocase",
    "collatertrim",
    "initiallydeferred",
    "onconflictfail",
    "onconflictignore",
    "onconflictreplace",
    "onconflictrollback",
    ")strict",
    "withoutrowid",
];

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

pub fn is_journal(path: &Path) -> bool {
    let is_database = |path: &str| {
        let mut start = Vec::new();
        let is_read = fs::metadata(path).is_ok_and(|it| it.is_file())
            && File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)).is_ok();
        is_read && (start.is_empty() || start == MAGIC)
    };
    JOURNALS.iter().filter_map(|suffix| path.to_str()?.strip_suffix(suffix)).any(is_database)
}

fn journals(path: &Path) -> Vec<(&'static str, Vec<u8>)> {
    let read = |&suffix: &&'static str| {
        Some((suffix, fs::read(Some(beside(path, suffix)).filter(|path| path.is_file())?).ok()?))
    };
    JOURNALS[..2].iter().filter_map(read).collect()
}

fn with_copy<T>(
    bytes: &[u8],
    journals: &[(&str, Vec<u8>)],
    read: impl FnOnce(&Connection) -> Result<T, Problem>,
) -> Result<T, Problem> {
    if journals.is_empty() && bytes.get(FORMAT_VERSIONS) == Some(&[1, 1]) {
        let mut database = Connection::open_in_memory()?;
        database.deserialize_read_exact(rusqlite::MAIN_DB, bytes, bytes.len(), true)?;
        return read(&database);
    }
    let folder = tempfile::Builder::new().prefix("pyrity-").tempdir_in("/tmp")?;
    let path = folder.path().join("copy");
    fs::write(&path, bytes)?;
    journals.iter().try_for_each(|(suffix, bytes)| fs::write(beside(&path, suffix), bytes))?;
    read(&Connection::open(path)?)
}

/// What is known of the latest databases. Input after input meets the same few.
#[derive(Default)]
pub struct Databases {
    /// By the hash of their bytes.
    dumps: Latest<Hash, Option<Tables>>,
    /// The tables without their rows, by all that the database says of its objects.
    schemas: Latest<Vec<Object>, Vec<Definition>>,
    /// The bytes of those that a world gives.
    built: Latest<Node, Vec<u8>>,
}

/// The kind, the name and the text of a table, an index, a view or a trigger.
type Object = (String, String, String);

struct Definition {
    name: String,
    has_rows: bool,
    schema: Value,
}

/// The entries that were used last, the oldest first.
struct Latest<K, V>(Vec<(K, V)>);

impl<K, V> Default for Latest<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Clone + PartialEq, V> Latest<K, V> {
    fn get(&mut self, key: &K, make: impl FnOnce() -> Result<V, Problem>) -> Result<&V, Problem> {
        let entry = match self.0.iter().rposition(|(known, _)| known == key) {
            Some(at) => self.0.remove(at),
            None => (key.clone(), make()?),
        };
        self.0.drain(..self.0.len().saturating_sub(REMEMBERED - 1));
        self.0.push(entry);
        Ok(&self.0[self.0.len() - 1].1)
    }
}

impl Databases {
    /// Nothing for a node that is no database.
    pub fn bytes(&mut self, node: &Node) -> Result<&[u8], Problem> {
        let Node::Sqlite { sql, rows } = node else { return Ok(&[]) };
        Ok(self.built.get(node, || build(sql, rows))?)
    }

    /// Nothing for a file that is no database, or a damaged one: that is compared by its bytes.
    pub fn dump(&mut self, path: &Path, bytes: &[u8]) -> Result<Option<Tables>, Problem> {
        if !bytes.starts_with(MAGIC) {
            return Ok(None);
        }
        let journals = journals(path);
        let key = Hash::of_json(&Vec::from_iter(
            journals.iter().map(|(_, bytes)| Hash::of(bytes)).chain([Hash::of(bytes)]),
        ));
        let read = |database: &Connection| dump(database, &mut self.schemas);
        let tables = || match with_copy(bytes, &journals, read) {
            Err(problem) if problem.is::<rusqlite::Error>() => Ok(None),
            tables => tables.map(Some),
        };
        self.dumps.get(&key, tables).cloned()
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn select(database: &Connection, query: &str, name: Option<&str>) -> Result<Vec<Value>, Problem> {
    let mut statement = database.prepare(query)?;
    let columns: Vec<String> =
        statement.column_names().into_iter().map(str::to_lowercase).collect();
    let cell = |cell: ValueRef<'_>| match cell {
        ValueRef::Null => Value::None,
        ValueRef::Integer(number) => Value::int(number),
        ValueRef::Real(number) => Value::float(number),
        ValueRef::Text(bytes) => Value::content(bytes.into()),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
    };
    let (mut found, mut rows) = (statement.query(params_from_iter(name))?, Vec::new());
    while let Some(row) = found.next()? {
        let cells = (0..columns.len())
            .map(|index| row.get_ref(index).map(cell))
            .collect::<Result<Vec<_>, _>>()?;
        rows.push(Value::dict(columns.iter().zip(cells)));
        if rows.len() > MOST_ROWS {
            return Err("a table has more than 200,000 rows".into());
        }
    }
    Ok(rows)
}

fn rows_of(database: &Connection, table: &str) -> Result<Vec<Value>, Problem> {
    select(database, &format!("SELECT * FROM {}", quoted(table)), None)
}

fn objects(database: &Connection) -> rusqlite::Result<Vec<Object>> {
    database.prepare(OBJECTS)?.query_map([], |row| row.try_into())?.collect()
}

fn definitions(database: &Connection, objects: &[Object]) -> Result<Vec<Definition>, Problem> {
    let mut definitions = Vec::new();
    for (kind, name, sql) in objects {
        let sql = bare(sql);
        let rules = |rules: Vec<&str>| {
            ("rules", Value::unordered(rules.into_iter().map(Value::str).collect()))
        };
        let schema = match kind.as_str() {
            // A unique one is among its table's constraints, and any other changes no result.
            "index" => continue,
            "table" => {
                let facts = |query| select(database, query, Some(name));
                let clauses = CLAUSES.iter().flat_map(|clause| sql.matches(clause));
                let checks = sql.match_indices("check(").map(|(start, _)| bracketed(&sql[start..]));
                Value::dict([
                    ("columns", Value::List(facts(COLUMNS)?)),
                    ("unique", Value::set(facts(UNIQUE)?)),
                    ("references", Value::set(facts(REFERENCES)?)),
                    ("clauses", rules(clauses.collect()).1),
                    rules(checks.collect()),
                ])
            }
            _ => Value::dict([rules(vec![&sql])]),
        };
        definitions.push(Definition { name: name.clone(), has_rows: kind == "table", schema });
    }
    Ok(definitions)
}

fn dump(
    database: &Connection,
    schemas: &mut Latest<Vec<Object>, Vec<Definition>>,
) -> Result<Tables, Problem> {
    let (mut tables, objects) = (Tables::new(), objects(database)?);
    for Definition { name, has_rows, schema } in
        schemas.get(&objects, || definitions(database, &objects))?
    {
        let rows = if *has_rows { rows_of(database, name)? } else { Vec::new() };
        tables.insert(name.to_lowercase(), Table { schema: schema.clone(), rows });
    }
    if let version @ 1.. =
        database.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))?
    {
        tables
            .insert("user_version".into(), Table { schema: Value::int(version), rows: Vec::new() });
    }
    Ok(tables)
}

/// SQL without its comments, case, spaces and the quotes of its names.
fn bare(sql: &str) -> String {
    let lines = sql.lines().map(|line| line.split("--").next().unwrap_or_default());
    let text = Vec::from_iter(lines).concat();
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part
            .to_lowercase()
            .replace(|char: char| char.is_whitespace() || "\"`[]".contains(char), ""),
        _ => format!("'{part}'"),
    };
    text.split('\'').enumerate().map(part).collect()
}

/// The text up to where its first bracket closes.
fn bracketed(text: &str) -> &str {
    let mut depth = 0;
    let end = text.find(|char| {
        depth += i32::from(char == '(') - i32::from(char == ')');
        char == ')' && depth == 0
    });
    &text[..end.map_or(text.len(), |end| end + 1)]
}

/// A database whose rows a search can vary. One with virtual or computed parts stays a file of bytes.
pub fn as_given(path: &Path, bytes: &[u8]) -> Option<Node> {
    let read = |database: &Connection| {
        let (mut sql, mut rows) = (Vec::new(), BTreeMap::new());
        for (kind, name, text) in objects(database)? {
            if kind == "table" {
                rows.insert(name.clone(), Value::List(rows_of(database, &name)?));
            }
            sql.push(text);
        }
        let version: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
        sql.extend((version != 0).then(|| format!("PRAGMA user_version = {version}")));
        build(&sql, &rows).map(|_| Node::Sqlite { sql, rows })
    };
    bytes.starts_with(MAGIC).then(|| with_copy(bytes, &journals(path), read).ok())?
}

fn build(sql: &[String], rows: &BTreeMap<String, Value>) -> Result<Vec<u8>, Problem> {
    let database = Connection::open_in_memory()?;
    database.execute_batch("PRAGMA foreign_keys = OFF")?;
    let (triggers, scripts): (Vec<_>, Vec<_>) =
        sql.iter().partition(|script| script.starts_with("CREATE TRIGGER"));
    scripts.into_iter().try_for_each(|script| run(&database, script))?;
    for (table, row) in rows
        .iter()
        .flat_map(|(table, rows)| rows.children().into_iter().map(move |row| (table, row)))
    {
        let cell = |(_, value): &(Value, Value)| match value {
            Value::Int(number) => number.try_into().map_or(Cell::Null, Cell::Integer),
            Value::Float(number) => Cell::Real(number.0),
            Value::Str(text) => Cell::Text(text.clone()),
            Value::Bytes(bytes) => Cell::Blob(bytes.clone()),
            _ => Cell::Null,
        };
        let cells = row.pairs().unwrap_or_default();
        let columns: Vec<_> = cells
            .iter()
            .map(|(column, _)| quoted(&String::from_utf8_lossy(column.as_bytes())))
            .collect();
        let insert = format!(
            "INSERT INTO {} ({}) VALUES ({})",
            quoted(table),
            columns.join(","),
            vec!["?"; cells.len()].join(",")
        );
        database.prepare_cached(&insert)?.execute(params_from_iter(cells.iter().map(cell)))?;
    }
    triggers.into_iter().try_for_each(|script| run(&database, script))?;
    Ok(database.serialize(rusqlite::MAIN_DB).map(|bytes| bytes.to_vec()).unwrap_or_default())
}

fn run(database: &Connection, script: &str) -> Result<(), Problem> {
    let (mut statements, mut done) = (Batch::new(database, script), 0);
    let mut all = || {
        while let Some(mut statement) = statements.next()? {
            let text = statement.expanded_sql().unwrap_or_default();
            let start = script[done..].find(text.trim_start()).map_or(done, |start| done + start);
            done = start;
            statement.raw_query().map(|_| Ok(())).count()?;
            done = (start + text.trim_start().len()).min(script.len());
        }
        Ok(())
    };
    let Err(error) = all() else { return Ok(()) };
    let (offset, cause) = match error {
        rusqlite::Error::SqlInputError { msg, sql, offset, .. } => {
            (script.len().saturating_sub(sql.len()) + offset.max(0) as usize, msg)
        }
        other => (script.len() - script[done..].trim_start().len(), other.to_string()),
    };
    Err(format!("{}{cause}", place_in(script, offset)).into())
}
