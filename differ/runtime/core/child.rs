//! The process in which the code under test runs.

use std::any::Any;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::bytes::{Reader, Writer, flag, receiver, record};
use super::shared::Shared;
use super::value::{FOLLOWS_LONG, maybe};
use super::world::{Base, World};
use super::{Binding, Call, Instance, Stop, Value, coverage, shim, stand_ins, system};

/// After so many bytes of answers, the supervisor gets its turn.
const TURN: usize = 4 << 20;
/// Borrowed arguments are leaked, so that they may be `'static`; a new process gives them back.
const LIFETIME_INPUT: usize = 16 << 20;

static PANICKED_AT: Mutex<Option<(String, u32)>> = Mutex::new(None);

fn swap_location(location: Option<(String, u32)>) -> Option<(String, u32)> {
    std::mem::replace(&mut PANICKED_AT.lock().unwrap_or_else(PoisonError::into_inner), location)
}

/// The place of a call in its input, and the index of a parameter unless its result is meant.
type KeptObject = (usize, Option<usize>);

#[derive(Clone, Copy)]
enum On {
    Sequence,
    Nothing,
    Kept(KeptObject),
}

/// One call of an input.
struct Planned {
    place: usize,
    on: On,
    binding: usize,
    args: Vec<Value>,
}

impl Planned {
    fn read(input: &mut Reader) -> Option<Self> {
        let place = input.count()?;
        let on = match input.byte()? {
            receiver::SEQUENCE => On::Sequence,
            receiver::RESULT => On::Kept((input.count()?, None)),
            receiver::ARGUMENT => On::Kept((input.count()?, Some(input.count()?))),
            _ => On::Nothing,
        };
        Some(Self { place, on, binding: input.count()?, args: input.many(Value::read)? })
    }
}

pub struct Worker<'a> {
    pub shared: &'a Shared,
    pub bindings: &'static [Option<Binding>],
    /// The file behind stdout.
    pub printed: &'a File,
    /// The file behind stderr, if that is compared.
    pub complaints: &'a File,
    pub base: &'a Base,
    pub process: u32,
    /// Where the kernel offers it, this spares asking for the process after each call.
    pub mark: Option<&'static AtomicBool>,
}

impl Worker<'_> {
    pub fn work(&self) -> ! {
        panic::set_hook(Box::new(|panic| {
            swap_location(panic.location().map(|at| (at.file().into(), at.line())));
        }));
        let (mut taken, mut entered) = (0, None);
        let mut out = Writer::default();
        loop {
            let flags = self.shared.flags.load(SeqCst);
            coverage::configure(flags);
            system::IS_HASTY.store(self.shared.is_hasty.load(SeqCst), SeqCst);
            FOLLOWS_LONG.store(flags & flag::LONG != 0, SeqCst);
            let is_isolated = flags & flag::ISOLATED != 0;
            let mut inputs = Reader(self.shared.inputs());
            while let Some(input) = inputs.bytes() {
                let mut calls = Reader(input);
                let own = calls.bytes().unwrap_or_default();
                // A port may remember what it has read of a world, so each has a process of its own.
                if entered.is_some() && !own.is_empty() {
                    self.shared.spent.store(true, SeqCst);
                    break;
                }
                let world = entered.get_or_insert_with(|| {
                    let world = World::enter(self.shared, self.base, own);
                    forget_events();
                    world.unwrap_or_else(|| system::quit())
                });
                self.answer_input(&mut calls, world, &mut out);
                taken += input.len();
                self.shared
                    .spent
                    .fetch_or(is_isolated || world.is_spent || taken > LIFETIME_INPUT, SeqCst);
                if self.shared.written() > TURN || self.shared.spent.load(SeqCst) {
                    break;
                }
            }
            // A stdout that was closed or replaced ends the haste too.
            self.shared.is_hasty.fetch_and(system::stdout_position() == Some(0), SeqCst);
            self.shared.resting.store(true, SeqCst);
            while self.shared.resting.load(SeqCst) {
                system::suspend();
            }
        }
    }

    fn answer_input(&self, calls: &mut Reader, world: &mut World, out: &mut Writer) {
        stand_ins::reset();
        let (mut instance, mut kept) = (Instance::default(), Vec::<(KeptObject, Instance)>::new());
        let (mut spent, mut last) = (Duration::ZERO, 0);
        while let Some(Planned { place, on, binding, args }) = Planned::read(calls) {
            let call = Call::new(&args, self.bindings);
            let (mut temporary, had_instance) = (Instance::default(), instance.exists());
            let receiver = match on {
                On::Sequence => &mut instance,
                On::Kept(object) => kept
                    .iter_mut()
                    .find(|(known, _)| *known == object)
                    .map_or(&mut temporary, |(_, kept)| kept),
                On::Nothing => &mut temporary,
            };
            world.reach(place, std::mem::replace(&mut last, place));
            self.answer_call(&call, binding, receiver, world, out);
            spent += call.spent.get();
            self.send(out);
            if had_instance && !instance.exists() {
                kept.clear();
            }
            if place == 0 && matches!(on, On::Sequence) && !instance.exists() {
                break;
            }
            let made =
                call.kept.take().into_iter().chain(temporary.exists().then_some((None, temporary)));
            kept.extend(made.map(|(param, object)| ((place, param), object)));
        }
        if instance.exists() || !kept.is_empty() {
            // No call of the Python stands against a `Drop`, so what it does is not an answer.
            let _ = catch_unwind(AssertUnwindSafe(|| drop((kept, instance))));
            self.leave_if_forked();
            self.take_printed();
            forget_events();
            world.is_spent |= shim::is_dirty();
        }
        coverage::report(out.byte(record::END).number(spent.as_nanos() as u64));
        self.send(out);
        self.shared.finish_input();
    }

    fn answer_call(
        &self,
        call: &Call,
        binding: usize,
        instance: &mut Instance,
        world: &mut World,
        out: &mut Writer,
    ) {
        let ended = catch_unwind(AssertUnwindSafe(|| call.make(binding, instance)));
        self.leave_if_forked();
        call.end();
        // A call that fails on a disk or a table of processes which it has filled must not make the
        // next one fail too.
        if !matches!(ended, Ok(Ok(_) | Err(Stop::Refused(..))))
            && (system::is_short_of_room() || system::has_children())
        {
            self.shared.spent.store(true, SeqCst);
        }
        match ended {
            Ok(Ok(value)) => value.write(out.byte(record::RETURNED)),
            Ok(Err(stop)) => write_stop(stop, call, out),
            Err(payload) => match stand_ins::take_refusal() {
                Some((param, refusal)) => write_stop(Stop::Refused(param, refusal), call, out),
                None => {
                    let (file, line) = swap_location(None).unwrap_or_default();
                    out.byte(record::PANIC).text(message(&*payload)).text(&file).number(line.into())
                }
            },
        };
        let changed = catch_unwind(AssertUnwindSafe(|| call.changed())).unwrap_or_default();
        out.count(changed.len());
        for (param, value) in changed {
            value.write(out.count(param));
        }
        out.bytes(&self.take_printed());
        let is_compared = self.shared.flags.load(SeqCst) & flag::STDERR != 0;
        let said = is_compared
            .then(|| take_all(self.complaints).ok())
            .flatten()
            .filter(|said| !said.is_empty());
        world.write_changes(
            Vec::from_iter(said.map(|said| ("stderr", stand_ins::content(said)))),
            out,
        );
    }

    /// A copy that the port has forked must not come back to write answers.
    fn leave_if_forked(&self) {
        if !self.mark.map_or_else(|| std::process::id() == self.process, |mark| mark.load(SeqCst)) {
            system::quit();
        }
    }

    /// One system call, unless something was printed or the turn is a hasty one.
    fn take_printed(&self) -> Vec<u8> {
        let _ = io::stdout().flush();
        if self.shared.is_hasty.load(SeqCst) {
            return Vec::new();
        }
        let position = system::stdout_position();
        if position == Some(0) {
            return Vec::new();
        }
        let taken = take_all(self.printed);
        // With stdout closed or replaced, later inputs would lose what they print.
        let is_intact = taken.is_ok() && system::stdout_position() == Some(0);
        self.shared.spent.fetch_or(!is_intact, SeqCst);
        taken.unwrap_or_default()
    }

    fn send(&self, out: &mut Writer) {
        if !self.shared.append(&out.0) {
            let _ = writeln!(io::stderr(), "{TOO_LARGE}");
            system::quit();
        }
        out.0.clear();
    }
}

/// Empties a file in memory.
fn take_all(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    if !bytes.is_empty() {
        file.read_exact_at(&mut bytes, 0)?;
        file.set_len(0).and(file.rewind())?;
    }
    Ok(bytes)
}

fn forget_events() {
    shim::take_events();
    shim::take_looks();
}

pub const TOO_LARGE: &str = "a result past the limit of size";

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

fn write_stop<'w>(stop: Stop, call: &Call, out: &'w mut Writer) -> &'w mut Writer {
    match stop {
        Stop::Absent => out.byte(record::ABSENT),
        Stop::Skipped(detail) => out.byte(record::SKIPPED).text(detail),
        Stop::Refused(param, refusal) => out
            .byte(record::REFUSED)
            .count(param)
            .text(refusal.ty)
            .text(&refusal.cause)
            .byte(refusal.range.into()),
        Stop::Error { ty, value, debug, text } => {
            let debug: String = debug.unwrap_or_default().chars().take(200).collect();
            let out = value
                .write(out.byte(record::ERROR).text(ty).text(&debug))
                .maybe_text(text.as_deref());
            maybe(call.yielded.take().as_ref(), out)
        }
    }
}
