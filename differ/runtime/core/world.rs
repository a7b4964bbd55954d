//! Enters the world of an input, and tells what a call did to it. The helper lays out all of it but
//! the variables and the clock.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::bytes::{Reader, Writer};
use super::shared::Shared;
use super::{Value, shim, stand_ins, system};

pub const WORKING_FOLDER: &str = "/tmp/work";
pub const HOME: &str = "/tmp/home";
const HELPER: &str = "/dev/shm/pyrity-world";
const STDIN: &str = "/dev/shm/pyrity-stdin";
const PATIENCE: Duration = Duration::from_secs(100);
const SECOND: u64 = 1_000_000_000;

/// The world beneath the inputs of one entry.
#[derive(Default, PartialEq)]
pub struct Base {
    /// The helper's part.
    pub text: Vec<u8>,
    /// For an input that has no world of its own.
    pub layout: Vec<u8>,
}

/// The world of this process, which never enters another.
pub struct World<'a> {
    shared: &'a Shared,
    clock: u64,
    variables: BTreeMap<OsString, OsString>,
    stamp: usize,
    folder: PathBuf,
    /// The helper's answer, if it could not lay out the world.
    problem: Vec<u8>,
    /// Whether a call has used something up or changed it, so that no other input may follow.
    pub is_spent: bool,
}

impl<'a> World<'a> {
    pub fn enter(shared: &'a Shared, base: &Base, own: &[u8]) -> Option<Self> {
        let mut layout = Reader(if own.is_empty() { &base.layout } else { own });
        let variables =
            layout.many(|variable| variable.text().zip(variable.maybe(Reader::text)))?;
        let (clock, text, has_stdin) = (layout.number()?, layout.bytes()?, layout.flag()?);
        shim::set_clock(clock);
        let mut world = Self {
            shared,
            clock,
            variables: BTreeMap::new(),
            stamp: 0,
            folder: WORKING_FOLDER.into(),
            problem: Vec::new(),
            is_spent: has_stdin || !own.is_empty(),
        };
        if !(base.text.is_empty() && text.is_empty()) || shim::is_dirty() || shim::has_helper() {
            let answer = world.ask(&[b"e", &base.text[..], b"\n", text].concat());
            world.problem = if shim::is_dirty() || answer.is_empty() {
                [b"!", &answer[..]].concat()
            } else {
                Vec::new()
            };
        }
        let _ = std::env::set_current_dir(WORKING_FOLDER);
        for (name, value) in variables {
            system::set_variable(&name, value.as_deref());
        }
        if let Some(file) = has_stdin.then(|| File::open(STDIN).ok()).flatten() {
            system::replace_stdin(&file);
        }
        (world.variables, world.stamp) = (std::env::vars_os().collect(), system::variables_stamp());
        Some(world)
    }

    /// Sets the clock for the call at a place of an input: it steps a second for each.
    pub fn reach(&self, place: usize, last: usize) {
        match place {
            0 => shim::set_clock(self.clock),
            _ => shim::step_clocks((place - last) as u64 * SECOND),
        }
    }

    /// Nothing if the helper does not answer. The time that it takes is not the call's.
    fn ask(&self, request: &[u8]) -> Vec<u8> {
        let exchange = || {
            let (mut helper, mut answer) = (UnixStream::connect(HELPER)?, Vec::new());
            helper.set_read_timeout(Some(PATIENCE))?;
            helper.write_all(request).and(helper.shutdown(Shutdown::Write))?;
            helper.read_to_end(&mut answer)?;
            io::Result::Ok(answer)
        };
        self.shared.asking.store(true, SeqCst);
        let answer = exchange().unwrap_or_default();
        self.shared.asking.store(false, SeqCst);
        answer
    }

    /// The listener's events and looks, the helper's answer, and what only this process knows.
    pub fn write_changes(&mut self, mut parts: Vec<(&str, Value)>, out: &mut Writer) {
        let events = shim::take_events();
        let is_astir = events != Some(0);
        events.iter().fold(out.byte(events.is_some().into()), |out, &events| out.number(events));
        out.bytes(&if is_astir { shim::take_looks() } else { Vec::new() });
        let is_dirty = shim::is_dirty();
        let answer = match () {
            () if !self.problem.is_empty() => Some(self.problem[1..].to_vec()),
            () => is_dirty.then(|| self.ask(b"c")),
        };
        answer.iter().fold(out.byte(answer.is_some().into()), |out, answer| out.bytes(answer));
        out.byte((is_astir && system::has_running_children()).into());
        let own = [
            ("env", self.take_variables()),
            ("cwd", is_astir.then(|| self.take_folder()).flatten()),
        ];
        self.is_spent |= is_dirty || own.iter().any(|(_, part)| part.is_some());
        parts.extend(own.into_iter().filter_map(|(name, part)| Some((name, part?))));
        parts.extend(stand_ins::take_changes());
        parts.iter().fold(out.count(parts.len()), |out, (name, part)| part.write(out.text(name)));
    }

    fn take_variables(&mut self) -> Option<Value> {
        let stamp = system::variables_stamp();
        (std::mem::replace(&mut self.stamp, stamp) != stamp).then_some(())?;
        let before = std::mem::replace(&mut self.variables, std::env::vars_os().collect());
        let text = |text: &OsString| stand_ins::content(text.clone().into_vec());
        let removed = before
            .keys()
            .filter(|name| !self.variables.contains_key(*name))
            .map(|name| (text(name), Value::None));
        let set = self.variables.iter().filter(|(name, value)| before.get(*name) != Some(value));
        let changed: Vec<_> =
            removed.chain(set.map(|(name, value)| (text(name), text(value)))).collect();
        (!changed.is_empty()).then_some(Value::Hashed(changed))
    }

    fn take_folder(&mut self) -> Option<Value> {
        let now = std::env::current_dir().ok().filter(|now| *now != self.folder)?;
        self.folder.clone_from(&now);
        Some(stand_ins::content(now.into_os_string().into_vec()))
    }
}
