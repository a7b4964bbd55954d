//! The arguments that pyrity makes itself: file objects and callables.

use std::fmt;
use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Refusal, Value};

type Mirror = Arc<Mutex<Cursor<Vec<u8>>>>;

/// Those of the present input.
struct Made {
    /// Each with its label, and what it held when that was last told.
    files: Vec<(String, Vec<u8>, Mirror)>,
    /// The calls of callables, each with whether its callable returns nothing.
    calls: Vec<(bool, Value)>,
    /// The parameter of a callable whose result the port's type could not hold.
    refused: Option<(usize, Refusal)>,
}

static MADE: Mutex<Made> = Mutex::new(Made { files: Vec::new(), calls: Vec::new(), refused: None });
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn made() -> MutexGuard<'static, Made> {
    IS_IN_USE.store(true, Relaxed);
    lock(&MADE)
}

pub(super) fn reset() {
    if IS_IN_USE.load(Relaxed) {
        *made() = Made { files: Vec::new(), calls: Vec::new(), refused: None };
        IS_IN_USE.store(false, Relaxed);
    }
}

pub(super) fn take_refusal() -> Option<(usize, Refusal)> {
    made().refused.take()
}

/// Text, where the bytes are UTF-8.
pub(super) fn content(bytes: Vec<u8>) -> Value {
    String::from_utf8(bytes).map_or_else(|error| Value::Bytes(error.into_bytes()), Value::Str)
}

/// What the files now hold, where that has changed, and the calls of the callables.
pub(super) fn take_changes() -> Vec<(&'static str, Value)> {
    if !IS_IN_USE.load(Relaxed) {
        return Vec::new();
    }
    let (mut made, mut written) = (made(), Vec::new());
    made.files.sort_by(|a, b| a.0.cmp(&b.0));
    for (label, reported, mirror) in &mut made.files {
        let held = lock(mirror).get_ref().clone();
        if held != *reported {
            reported.clone_from(&held);
            written.push(Value::Tuple(vec![Value::Str(label.clone()), content(held)]));
        }
    }
    let calls = |silent: bool| {
        made.calls.iter().filter(|call| call.0 == silent).map(|call| call.1.clone()).collect()
    };
    let parts: [(_, Vec<Value>); 3] =
        [("written", written), ("calls", calls(true)), ("queries", calls(false))];
    made.calls.clear();
    parts
        .into_iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(name, items)| (name, Value::List(items)))
        .collect()
}

/// A stand-in comes as its class, its label and its arguments.
pub fn arguments<'v>(value: &'v Value, classes: &[&str]) -> Option<(&'v str, &'v [Value])> {
    match value {
        Value::StandIn(class, label, args) if classes.contains(&class.as_str()) => {
            Some((label, args))
        }
        _ => None,
    }
}

/// A file object. What is written goes to a mirror too, which outlives it.
#[derive(Debug)]
pub struct Stream {
    cursor: Cursor<Vec<u8>>,
    mirror: Mirror,
}

impl Stream {
    pub fn new(value: &Value) -> Result<Self, Refusal> {
        let (label, bytes) = match arguments(value, &["io.StringIO", "io.BytesIO"]) {
            Some((label, [Value::Str(text)])) => (label, text.as_bytes()),
            Some((label, [Value::Bytes(bytes)])) => (label, &bytes[..]),
            _ => return Err(Refusal::kind::<dyn Read>(value)),
        };
        let cursor = Cursor::new(bytes.to_vec());
        let mirror = Arc::new(Mutex::new(cursor.clone()));
        made().files.push((label.into(), bytes.into(), Arc::clone(&mirror)));
        Ok(Self { cursor, mirror })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cursor.read(buffer)
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.cursor.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.cursor.consume(amount);
    }
}

impl Seek for Stream {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(to)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut mirror = lock(&self.mirror);
        mirror.set_position(self.cursor.position());
        mirror.write_all(bytes).and(self.cursor.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Write for Stream {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.write_all(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

/// A pure function, as `pyrity_corpora::stand_ins::FUNCTION` describes it.
#[derive(Clone, Copy)]
pub struct Callback {
    param: usize,
    label: &'static str,
    results: &'static [Value],
    table: &'static [(Value, Value)],
}

impl Callback {
    pub fn new(value: &Value, param: usize) -> Result<Self, Refusal> {
        let (label, results, table) =
            match arguments(Box::leak(Box::new(value.clone())), &["pyrity.function"]) {
                Some((label, [Value::List(results)])) if !results.is_empty() => {
                    (label, results, &[][..])
                }
                Some((label, [Value::List(results), Value::Dict(table)]))
                    if !results.is_empty() =>
                {
                    (label, results, &table[..])
                }
                _ => return Err(Refusal::kind::<dyn Fn()>(value)),
            };
        Ok(Self { param, label, results, table })
    }

    /// Notes a call, and gives its result.
    pub fn answer(self, args: Vec<Value>) -> &'static Value {
        let key = key_of(&Value::List(args.clone()));
        let is_silent = self.results.iter().all(|result| *result == Value::None);
        made()
            .calls
            .push((is_silent, Value::Tuple([vec![Value::Str(self.label.into())], args].concat())));
        // FNV-1a, as in the Python's worker.
        let hash = key.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let known = self
            .table
            .iter()
            .find(|(known, _)| matches!(known, Value::Str(known) if *known == key));
        known
            .map_or(&self.results[(hash >> 32) as usize % self.results.len()], |(_, result)| result)
    }

    /// Ends the call: the port's callable cannot return what the Python's does.
    pub fn refuse(self, refusal: Refusal) -> ! {
        made().refused = Some((self.param, refusal));
        panic!("the result of a callable does not fit its type")
    }
}

fn key_of(value: &Value) -> String {
    match value {
        Value::None => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 2_f64.powi(53) => {
            (*number as i64).to_string()
        }
        Value::Float(number) => format!("{:016x}", number.to_bits()),
        Value::Str(text) | Value::Digits(text) => text.clone(),
        Value::Bytes(bytes) => bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(", "),
        Value::Object(object) => object.plain.as_ref().map(key_of).unwrap_or_default(),
        _ => value.items().unwrap_or_default().iter().map(key_of).collect::<Vec<_>>().join(", "),
    }
}
