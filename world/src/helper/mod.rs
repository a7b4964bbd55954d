//! The helper: it runs in the sandbox, so that nothing which a side leaves behind can harm the host.
//!
//! A request is one connection: a letter, and then what follows it here. The answer is JSON.
//!
//! | Letter | Then | The helper |
//! |---|---|---|
//! | `e` | A base world and an input's own, on a line each | Enters that world |
//! | `k` | | Undoes what an import did to the world's files, in place, as it may hold them open |
//! | `c`, `u` | | Tells the [`Changes`] since it last did; with `u`, the requests have no order |
//! | `b` | A [`Script`] | Begins a conversation with a service, and gives its first request |
//! | `r` | The reply to the last request | Gives what of it is compared, and the next request |
//! | `s` | A path | Gives what lies there as the files of a world, by their paths beneath it |

mod files;
mod postgres;

mod requests;
mod sqlite;
mod stand_in;
mod tables;

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use pyrity_corpora::{Touch, Value, World};
use serde_json::json;

use self::files::Files;
use self::postgres::Postgres;
use self::stand_in::StandIn;
use crate::conversation::{Conversation, Script};
use crate::process::Record;
use crate::{Changes, record};

const LARGEST_REQUEST: u64 = 256 << 20;
/// A side makes this file its stdin.
pub const STDIN: &str = "/dev/shm/pyrity-stdin";

/// Why a world cannot be laid out or read, in words that a report shows.
type Problem = Box<dyn std::error::Error>;

struct Helper {
    record: Record,
    /// The last base, as it came and as it was read.
    base: (String, World),
    world: World,
    files: Files,
    stand_in: Arc<StandIn>,
    postgres: Option<Postgres>,
    conversation: Conversation,
}

pub fn serve() -> io::Result<()> {
    let record = Record::map()?;
    record.word(record::POSTGRES).store(0, SeqCst);
    let stand_in = StandIn::start(record)?;
    let mut helper = Helper {
        record,
        base: Default::default(),
        world: World::default(),
        files: Files::new()?,
        stand_in,
        postgres: None,
        conversation: Conversation::default(),
    };
    let _ = fs::remove_file(record::HELPER_SOCKET);
    let listener = UnixListener::bind(record::HELPER_SOCKET)?;
    record.word(record::READY).store(1, SeqCst);
    for mut side in listener.incoming().flatten() {
        let mut request = String::new();
        if (&side).take(LARGEST_REQUEST).read_to_string(&mut request).is_ok() {
            let failed = |problem: Problem| {
                serde_json::to_vec(&Changes {
                    problem: Some(problem.to_string()),
                    ..Changes::default()
                })
            };
            // A side that has been killed meanwhile takes no answer.
            let _ = side.write_all(&helper.answer(&request).or_else(failed)?);
        }
    }
    Ok(())
}

impl Helper {
    fn answer(&mut self, request: &str) -> Result<Vec<u8>, Problem> {
        let changes = match request.split_at_checked(1).ok_or("an empty request")? {
            ("s", path) => {
                return Ok(serde_json::to_vec(&World {
                    files: self.files.as_given(path)?,
                    ..World::default()
                })?);
            }
            ("b", script) => {
                self.conversation =
                    Conversation::new(serde_json::from_str::<Script>(script)?, self.record.clock());
                return Ok(serde_json::to_vec(&json!({ "next": self.conversation.request() }))?);
            }
            ("r", reply) => {
                let parts = self.conversation.hear(&serde_json::from_str(reply)?);
                return Ok(serde_json::to_vec(
                    &json!({ "parts": parts, "next": self.conversation.request() }),
                )?);
            }
            ("e", worlds) => self.enter(worlds).map(|()| Changes::default()),
            ("k", _) => {
                let restored = self.files.restore_in_place(&self.world.files)?;
                self.changes(false)?;
                return Ok(serde_json::to_vec(&json!({ "restored": restored }))?);
            }
            (letter, _) => self.changes(letter == "u"),
        };
        Ok(serde_json::to_vec(&changes?)?)
    }

    fn enter(&mut self, worlds: &str) -> Result<(), Problem> {
        let read = |text: &str| {
            if text.is_empty() { Ok(World::default()) } else { serde_json::from_str(text) }
        };
        let (base, own) = worlds.split_once('\n').unwrap_or((worlds, ""));
        self.record.word(record::DIRTY).store(1, SeqCst);
        if self.base.0 != base {
            self.base = (base.into(), read(base)?);
        }
        self.world = self.base.1.clone();
        self.world.overlay(&read(own)?);
        self.stand_in.reset(&self.world.replies);
        self.files.lay_out(&self.world.files, self.record.clock())?;
        if !self.world.stdin.is_none() {
            fs::write(STDIN, self.world.stdin.as_bytes())?;
        }
        if let Some(scripts) = &self.world.postgres {
            let server = self
                .postgres
                .take()
                .filter(Postgres::is_running)
                .map_or_else(Postgres::start, Ok)?;
            let is_used = self.record.word(record::POSTGRES).swap(1, SeqCst) == 2;
            self.postgres.insert(server).reset(scripts, is_used)?;
        }
        self.record.word(record::DIRTY).store(0, SeqCst);
        Ok(())
    }

    fn changes(&mut self, is_unordered: bool) -> Result<Changes, Problem> {
        let mut changes = self.stand_in.take(is_unordered);
        let (files, mut tables) = self.files.take_changes()?;
        if let Some(server) =
            self.postgres.as_mut().filter(|_| self.record.word(record::POSTGRES).load(SeqCst) == 2)
        {
            tables.extend(server.take_changes()?);
            changes.touches.push(Touch::Postgres);
        }
        let parts = [("files", files), ("tables", tables)]
            .into_iter()
            .filter(|(_, changed)| !changed.is_empty());
        changes.world.0.extend(parts.map(|(name, changed)| (name.into(), Value::dict(changed))));
        Ok(changes)
    }
}
