//! A throwaway PostgreSQL server, from the machine's own programs.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use postgres::error::ErrorPosition;
use postgres::{Client, NoTls};
use pyrity_corpora::Value;

use super::Problem;
use super::files::Changed;
use super::tables::{self, MOST_ROWS, Table, Tables, place_in};
use crate::watch::GUEST_SHIM;
use crate::{DATABASE_URL, GUEST_RECORD, postgres_programs, record};

const FOLDER: &str = "/tmp/pyrity-postgres";
const SETTINGS: [&str; 10] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "fsync=off",
    "full_page_writes=off",
    "autovacuum=off",
    "shared_buffers=8MB",
    "max_connections=40",
    "max_wal_size=16MB",
    "dynamic_shared_memory_type=mmap",
    "timezone=UTC",
];
const TRIES: u32 = 6000;

const CLEAR: &str = r"
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid();
    DO $$ DECLARE name text; BEGIN
        FOR name IN SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)' LOOP
            EXECUTE format('DROP SCHEMA %I CASCADE', name);
        END LOOP;
    END $$;
    CREATE SCHEMA public";
/// The server itself writes types, defaults and constraints in one way, whatever made them.
const SCHEMAS: &str = r"
    SELECT CASE nspname WHEN 'public' THEN relname ELSE nspname || '.' || relname END::text, format('%I.%I', nspname, relname),
        json_build_object(
            'columns', (SELECT json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'not_null', attnotnull,
                'default', CASE WHEN attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE 'nextval(%' THEN 'a sequence' ELSE pg_get_expr(adbin, adrelid) END) ORDER BY attnum)
                FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped),
            'constraints', ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = class.oid AND contype IN ('p', 'f', 'x') ORDER BY 1),
            'unique', ARRAY(SELECT substring(pg_get_indexdef(indexrelid) FROM ' USING (.*)') FROM pg_index WHERE indrelid = class.oid AND indisunique ORDER BY 1),
            'rules', ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = class.oid AND contype = 'c'
                UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = class.oid AND NOT tgisinternal ORDER BY 1))::text
    FROM pg_class AS class JOIN pg_namespace AS space ON space.oid = relnamespace
    WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema)'";
/// A number that a float could not hold is kept as text.
const ROW: &str = "(SELECT coalesce(jsonb_object_agg(key, CASE WHEN jsonb_typeof(value) = 'number' AND length(value::text) > 15
    THEN to_jsonb(value::text) ELSE value END), '{}') FROM jsonb_each(to_jsonb(whole_row)))::text";

pub struct Postgres {
    server: Child,
    client: Client,
    /// The scripts of the last reset, if it went through.
    scripts: Option<Vec<String>>,
    tables: Tables,
}

impl Postgres {
    pub fn start() -> Result<Self, Problem> {
        let programs = postgres_programs()
            .ok_or("PostgreSQL's server is not installed under /usr; `pyrity doctor` says more")?;
        let _ = fs::remove_dir_all(FOLDER);
        let options = [
            "--username=pyrity",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
            "--wal-segsize=1",
            FOLDER,
        ];
        let made = Command::new(programs.join("initdb")).env_clear().args(options).output()?;
        if !made.status.success() {
            return Err(
                format!("initdb fails: {}", String::from_utf8_lossy(&made.stderr).trim()).into()
            );
        }
        let mut server = Command::new(programs.join("postgres"))
            .env_clear()
            .envs([
                ("LD_PRELOAD", GUEST_SHIM),
                (record::FILE_VARIABLE, GUEST_RECORD),
                (record::SERVER_VARIABLE, "1"),
            ])
            .args(["-D", FOLDER])
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        for _ in 0..TRIES {
            if let Ok(client) = Client::connect(
                &format!("{DATABASE_URL}?options=-c%20lock_timeout%3D3s%20-c%20jit%3Doff"),
                NoTls,
            ) {
                return Ok(Self { server, client, scripts: None, tables: Tables::new() });
            }
            if server.try_wait()?.is_some() {
                break;
            }
            sleep(Duration::from_millis(10));
        }
        let _ = (server.kill(), server.wait());
        Err("the PostgreSQL server does not start".into())
    }

    pub fn is_running(&self) -> bool {
        !self.client.is_closed()
    }

    /// Brings the database to what the scripts make, its sequences too, and ends every connection to it.
    pub fn reset(&mut self, scripts: &[String], is_used: bool) -> Result<(), Problem> {
        if !is_used && self.scripts.as_deref() == Some(scripts) {
            return Ok(());
        }
        self.scripts = None;
        self.client
            .batch_execute("ROLLBACK")
            .and_then(|()| self.client.batch_execute(CLEAR))
            .map_err(|error| explain("", &error))?;
        for script in scripts {
            self.client.batch_execute(script).map_err(|error| explain(script, &error))?;
        }
        self.client.batch_execute("RESET ALL")?;
        self.tables = self.dump()?;
        self.scripts = Some(scripts.into());
        Ok(())
    }

    pub fn take_changes(&mut self) -> Result<Changed, Problem> {
        let now = self.dump()?;
        Ok(tables::changes(&std::mem::replace(&mut self.tables, now), &self.tables))
    }

    fn dump(&mut self) -> Result<Tables, Problem> {
        let value = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::str(text));
        let mut tables = Tables::new();
        for table in self.client.query_typed(SCHEMAS, &[]).map_err(|error| explain("", &error))? {
            let query = format!(
                "SELECT {ROW} FROM ONLY {} AS whole_row LIMIT {}",
                table.get::<_, &str>(1),
                MOST_ROWS + 1
            );
            let rows = self.client.query_typed(&query, &[]).map_err(|error| explain("", &error))?;
            if rows.len() > MOST_ROWS {
                return Err("a table has more than 200,000 rows".into());
            }
            tables.insert(
                table.get(0),
                Table {
                    schema: value(table.get(2)),
                    rows: rows.iter().map(|row| value(row.get(0))).collect(),
                },
            );
        }
        Ok(tables)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}

fn explain(script: &str, error: &postgres::Error) -> String {
    let Some(error) = error.as_db_error() else { return format!("PostgreSQL: {error}") };
    let place = match error.position() {
        Some(ErrorPosition::Original(position)) => {
            place_in(script, script.chars().take(*position as usize).map(char::len_utf8).sum())
        }
        _ => script
            .lines()
            .next()
            .and_then(|first| first.strip_prefix("-- "))
            .map_or("PostgreSQL: ".into(), |name| format!("{name}: ")),
    };
    format!("{place}{}", error.message())
}
