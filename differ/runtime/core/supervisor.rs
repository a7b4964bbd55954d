//! The process that talks to pyrity. It runs none of the port, and replaces a child that fails.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant, SystemTime};

use super::Binding;
use super::bytes::{Reader, Writer, flag, record, to_line};
use super::child::{TOO_LARGE, Worker};
use super::shared::Shared;
use super::shim;
use super::system::{self, Child, State};
use super::world::{self, Base};

const MOST_OUTPUT: u64 = 16 << 20;
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A crash that takes this long counts as a hang towards a lower limit.
const SLOW_CRASH: Duration = Duration::from_millis(200);

pub fn serve(bindings: &'static [Option<Binding>]) {
    system::become_supervisor();
    if let Err(error) = Supervisor::new(bindings).and_then(Supervisor::serve) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

enum ChildFailure {
    Ended(State),
    Timeout,
}

struct Supervisor {
    bindings: &'static [Option<Binding>],
    shared: &'static Shared,
    nothing: File,
    printed: File,
    /// The stderr of a child that runs one input alone, or whose stderr is compared.
    complaints: File,
    child: Option<Child>,
    flags: u64,
    base: Base,
    /// A slow input has turned out to end. It may be a process's start that is slow, which replacing
    /// the child early would pay for again and again.
    patient: bool,
    has_printed: bool,
    last_sent: Instant,
}

impl Supervisor {
    fn new(bindings: &'static [Option<Binding>]) -> io::Result<Self> {
        Ok(Self {
            bindings,
            shared: Shared::new()?,
            nothing: File::options().read(true).write(true).open("/dev/null")?,
            printed: system::scratch_file()?,
            complaints: system::scratch_file()?,
            child: None,
            flags: 0,
            base: Base::default(),
            patient: false,
            has_printed: false,
            last_sent: Instant::now(),
        })
    }

    fn serve(mut self) -> io::Result<()> {
        // Unlike `io::stdin`, this has no buffer for a child to inherit and read.
        let mut requests = system::stdin();
        let mut length = [0; 4];
        while requests.read_exact(&mut length).is_ok() {
            let mut request = vec![0; u32::from_le_bytes(length) as usize];
            requests.read_exact(&mut request)?;
            let mut request = Reader(&request);
            let mut number = || request.number().ok_or(io::ErrorKind::InvalidData);
            let (flags, limit, hangs) = (number()?, Duration::from_millis(number()?), number()?);
            let mut bytes =
                || request.bytes().map(<[u8]>::to_vec).ok_or(io::ErrorKind::InvalidData);
            let base = Base { text: bytes()?, layout: bytes()? };
            if flags & flag::FRESH != 0 || base != self.base {
                self.dismiss();
            }
            (self.flags, self.base) = (flags, base);
            self.answer(request, limit, hangs)?;
        }
        Ok(())
    }

    fn answer(&mut self, mut inputs: Reader, limit: Duration, mut hangs: u64) -> io::Result<()> {
        while !inputs.0.is_empty() {
            let limit = self.lowered(limit, hangs);
            let failure =
                self.turn(inputs.0, if self.patient { limit } else { limit / 4 }, false)?;
            self.send(self.shared.answers().0)?;
            for _ in 0..self.shared.finished() {
                inputs.bytes();
            }
            if let Some(failure) = failure {
                let rest = inputs.0;
                if inputs.bytes().is_some() {
                    let input = &rest[..rest.len() - inputs.0.len()];
                    hangs += u64::from(self.confirm(input, &failure, limit)?);
                }
            }
        }
        Ok(())
    }

    /// `pyrity_corpora::limit_after_hangs`, which the harness cannot link: it has no dependencies.
    fn lowered(&self, limit: Duration, hangs: u64) -> Duration {
        let least = Duration::from_millis(if self.flags & flag::GUIDED == 0 { 40 } else { 4 });
        (limit / (1 << (2 * hangs.min(8)))).max(least.min(limit))
    }

    /// Runs an input that failed again, alone in a new process, and says whether it hung.
    fn confirm(&mut self, input: &[u8], first: &ChildFailure, limit: Duration) -> io::Result<bool> {
        let started = Instant::now();
        let failure = self.turn(input, limit, true)?;
        self.dismiss();
        let (whole, part) = self.shared.answers();
        let mut out = Writer([whole, part].concat());
        let Some(failure) = failure.filter(|_| whole.is_empty()) else {
            match first {
                ChildFailure::Ended(_) => out.0.insert(0, record::UNSTABLE),
                ChildFailure::Timeout => self.patient = true,
            }
            return self.send(&out.0).map(|()| false);
        };
        let hung = matches!(failure, ChildFailure::Timeout)
            || started.elapsed() > SLOW_CRASH.max(limit / 4);
        match failure {
            ChildFailure::Timeout => out.byte(record::TIMEOUT),
            ChildFailure::Ended(state) => out.byte(record::CRASH).text(&self.cause(&state)),
        };
        if hung {
            out.byte(record::HANG);
        }
        out.byte(record::END).number(0).count(0).count(0).count(0);
        self.send(&out.0).map(|()| hung)
    }

    fn cause(&self, state: &State) -> String {
        let length = self.complaints.metadata().map_or(0, |file| file.len());
        let mut tail = [0; 512];
        let _ = self.complaints.read_at(&mut tail, length.saturating_sub(512));
        let tail = String::from_utf8_lossy(&tail);
        match state {
            State::Killed(system::SIGXFSZ) => "output past the limit of size".into(),
            State::Killed(_) if tail.contains("has overflowed its stack") => {
                "stack overflow".into()
            }
            State::Killed(_) if tail.contains("memory allocation of") => "out of memory".into(),
            State::Killed(signal) => format!("signal {signal}"),
            State::Exited(_) if tail.contains(TOO_LARGE) => TOO_LARGE.into(),
            State::Exited(status) => format!("exit status {status}"),
            State::Running | State::Suspended => "stopped".into(),
        }
    }

    /// Lets a child work until it rests or fails.
    fn turn(
        &mut self,
        inputs: &[u8],
        limit: Duration,
        alone: bool,
    ) -> io::Result<Option<ChildFailure>> {
        // Most ports print nothing, and only the turn of a new child can be repeated exactly.
        let is_hasty =
            !(self.has_printed || alone || self.child.is_some() || self.flags & flag::GUIDED != 0);
        self.shared.offer(inputs, self.flags);
        self.shared.is_hasty.store(is_hasty, SeqCst);
        let mut child = match self.child.take() {
            Some(child) => child,
            None => self.start(alone)?,
        };
        child.resume();
        let failure = self.watch(&mut child, limit)?;
        self.child = Some(child);
        if is_hasty && (!self.shared.is_hasty.load(SeqCst) || self.printed.metadata()?.len() > 0) {
            self.has_printed = true;
            self.dismiss();
            return self.turn(inputs, limit, alone);
        }
        if failure.is_some() || self.shared.spent.load(SeqCst) {
            self.dismiss();
        }
        Ok(failure)
    }

    /// The limit counts time on a core and time asleep, so a loaded machine does not shorten it.
    fn watch(&mut self, child: &mut Child, limit: Duration) -> io::Result<Option<ChildFailure>> {
        let tick = (limit / 4).clamp(Duration::from_micros(500), Duration::from_millis(20));
        let (mut input, mut cpu, mut asleep) = (0, child.cpu_time(), Duration::ZERO);
        let mut looked = Instant::now();
        loop {
            system::pause(tick);
            match child.state() {
                State::Suspended if self.shared.resting.load(SeqCst) => return Ok(None),
                State::Suspended => child.resume(),
                State::Running => {}
                ended => return Ok(Some(ChildFailure::Ended(ended))),
            }
            if looked.elapsed() < tick {
                continue;
            }
            looked = Instant::now();
            if self.shared.finished() != input || self.shared.asking.load(SeqCst) {
                (input, cpu, asleep) = (self.shared.finished(), child.cpu_time(), Duration::ZERO);
            } else if child.is_asleep() {
                asleep += tick;
            }
            if child.cpu_time().saturating_sub(cpu).max(asleep) > limit {
                return Ok(Some(ChildFailure::Timeout));
            }
            if self.last_sent.elapsed() > HEARTBEAT {
                self.send(&[])?;
            }
        }
    }

    fn start(&mut self, alone: bool) -> io::Result<Child> {
        for mut file in [&self.printed, &self.complaints] {
            file.set_len(0).and(file.rewind())?;
        }
        for folder in [world::WORKING_FOLDER, world::HOME] {
            let _ = fs::create_dir(folder);
        }
        // The child sees the clock of its world.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        if let Some(child) = Child::fork()? {
            return Ok(child);
        }
        let stderr =
            if alone || self.flags & flag::STDERR != 0 { &self.complaints } else { &self.nothing };
        system::become_child([&self.nothing, &self.printed, stderr], MOST_OUTPUT);
        system::seed_randomness(if self.flags & flag::GUIDED == 0 { now } else { 0 });
        let process = std::process::id();
        Worker {
            shared: self.shared,
            bindings: self.bindings,
            printed: &self.printed,
            complaints: &self.complaints,
            base: &self.base,
            process,
            mark: system::mark_of_this_process(),
        }
        .work()
    }

    /// Ends the child. The helper clears its world; only what lies beyond that calls for more.
    fn dismiss(&mut self) {
        let had_child = self.child.take().is_some();
        if had_child
            && (shim::take_untidy() || system::is_short_of_room())
            && system::end_all_others()
        {
            let folders =
                system::WRITABLE.iter().flat_map(|folder| folder.to_str()).flat_map(fs::read_dir);
            for entry in
                folders.flatten().flatten().filter(|entry| entry.file_name() != "pyrity-watch")
            {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }

    fn send(&mut self, records: &[u8]) -> io::Result<()> {
        self.last_sent = Instant::now();
        io::stdout().write_all(&to_line(records))
    }
}
