//! One life of a server: it starts, answers the requests of an input, and is ended.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::os::unix::fs::FileExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::thread::sleep;
use std::time::{Duration, Instant};

use pyrity_corpora::service::Request;
use pyrity_corpora::{Effects, Touch, Value};

use super::tasks::Tasks;
use super::{Runner, child, command};
use crate::conversation::{Conversation, Message, Script};
use crate::runs::{MOST_OUTPUT, Ran, RunEnd, RunRequest};
use crate::watch::touches;
use crate::{BACKGROUND, GRACE, record, wire};

/// What `$PORT` says. A server may listen on any other.
pub const PORT: u16 = 8000;
const PAUSE: Duration = Duration::from_micros(150);
/// A start may take this many times as long as a request.
const START_FACTOR: u32 = 4;
const SECOND: u64 = 1_000_000_000;
const LOG_TAIL: u64 = 2000;

struct Server {
    process: Child,
    log: File,
    tasks: RefCell<Tasks>,
}

/// Counts time on a core and time asleep, so that a loaded machine does not shorten a limit.
struct Patience {
    limit: Duration,
    cpu: Duration,
    asleep: Duration,
    last: Instant,
}

impl Patience {
    fn new(server: &Server, limit: Duration) -> Self {
        Self {
            limit,
            cpu: child::cpu_time(&server.process),
            asleep: Duration::ZERO,
            last: Instant::now(),
        }
    }

    fn is_over(&mut self, server: &Server) -> bool {
        let passed = self.last.elapsed();
        if passed >= child::TICK {
            self.last = Instant::now();
            // Whatever it has started may be what never ends, so that counts too, if more slowly.
            self.asleep += passed.min(2 * child::TICK) / if server.is_asleep() { 1 } else { 10 };
        }
        child::cpu_time(&server.process).saturating_sub(self.cpu).max(self.asleep) > self.limit
    }
}

/// A connection on which a read gives up when the patience does.
struct Patient<'a>(TcpStream, &'a Server, Patience);

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.2.is_over(self.1) {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return read,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

impl Server {
    /// With all that it has started, and all that serves it.
    fn is_asleep(&self) -> bool {
        self.tasks.borrow_mut().are_asleep()
    }

    fn log(&self) -> Value {
        let size = child::size(&self.log);
        let mut tail = vec![0; size.min(LOG_TAIL) as usize];
        self.log
            .read_exact_at(&mut tail, size.saturating_sub(LOG_TAIL))
            .map_or(Value::None, |()| Effects::printed(tail))
    }

    fn ending(&mut self) -> Option<String> {
        self.process.try_wait().ok().flatten().map(|status| format!("ends ({status})"))
    }
}

impl Runner {
    pub(super) fn converse(
        &mut self,
        request: &RunRequest,
        script: &Script,
    ) -> io::Result<Vec<Ran>> {
        let (log, mut command) = (child::in_memory()?, command(request)?);
        command
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?);
        self.record.word(record::LOADED).store(0, SeqCst);
        // The last server was ended while some of its threads waited.
        self.record.deadlines().iter().for_each(|slot| slot.store(0, SeqCst));
        self.record.skipped().store(0, SeqCst);
        self.forget_events();
        let mut server = match command.spawn() {
            Ok(process) => Server { process, log, tasks: Tasks::new().into() },
            Err(error) => return Ok(vec![RunEnd::NoExecutable(error.to_string()).into()]),
        };
        let mut all = match self.await_start(&mut server, request.limit * START_FACTOR) {
            Ok(()) => self.requests(&mut server, request, script),
            Err(why) => vec![Ran { stderr: server.log(), ..RunEnd::NoServer(why).into() }],
        };
        child::end_group(&mut server.process, request.wants_features)?;
        if let Some(last) = all.last_mut() {
            self.finish(request, last);
        }
        Ok(all)
    }

    fn await_start(&mut self, server: &mut Server, limit: Duration) -> Result<(), String> {
        let mut patience = Patience::new(server, limit);
        while self.connect().is_err() {
            match server.ending() {
                Some(ending) => return Err(ending),
                None if patience.is_over(server) => return Err("listens on no port".into()),
                // The kernel's table of sockets takes milliseconds to read.
                None if server.is_asleep() && self.connect().is_err() => {
                    self.address = listening().unwrap_or(self.address);
                }
                None => {}
            }
            sleep(PAUSE);
        }
        self.await_idleness(server, limit, Duration::ZERO);
        Ok(())
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let stream = TcpStream::connect_timeout(&self.address, Duration::from_secs(1))?;
        child::reset_on_close(&stream);
        stream
            .set_read_timeout(Some(child::TICK))
            .and(stream.set_write_timeout(Some(Duration::from_secs(10))))?;
        Ok(stream)
    }

    fn requests(&mut self, server: &mut Server, request: &RunRequest, script: &Script) -> Vec<Ran> {
        let setting = |touch| match touch {
            Touch::Variable(name) => Some(Touch::Setting { name, usual: None }),
            _ => None,
        };
        let (used, _) = touches(0, &self.record.take_looks());
        let settings = Vec::from_iter(used.into_iter().filter_map(setting));
        if !script.with_start && self.is_dirty() {
            self.ask("c");
        }
        let (mut conversation, mut all) =
            (Conversation::new(script.clone(), self.record.clock()), Vec::<Ran>::new());
        let (start, mut last) = (self.monotonic(), 0);
        let ticks = self.is_due(start + BACKGROUND.as_nanos() as u64);
        while let Some(next) = conversation.request() {
            let at = next.as_ref().map_or(0, |sent| sent.at * (SECOND / 1000));
            let clock = request.layout.clock + at;
            self.record.set_clock(clock);
            // Timers break if the monotonic clock goes back, so it keeps a lead until a wait uses that up.
            self.record
                .skipped()
                .fetch_max((start + at).saturating_sub(child::monotonic()), SeqCst);
            if at > std::mem::replace(&mut last, at) + SECOND || self.is_due(self.monotonic()) {
                self.await_idleness(server, request.limit, Duration::ZERO);
                self.record.set_clock(clock);
            }
            if next.as_ref().is_ok_and(|sent| sent.method == Request::SHUTDOWN) {
                all.push(self.shut_down(server, request.limit));
                break;
            }
            let replied = next
                .map_err(RunEnd::NoWorld)
                .and_then(|sent| self.exchange(server, &sent, request.limit));
            // Timers that tick for ever would take that clock five seconds on with each request.
            let horizon = match script.lingers.get(all.len()..) {
                Some([false, _, ..]) if ticks => {
                    Duration::from_nanos((start + at + SECOND).saturating_sub(self.monotonic()))
                }
                _ => BACKGROUND,
            };
            let is_idle = replied.is_ok() && self.await_idleness(server, request.limit, horizon);
            let mut ran = self.ran(
                replied.as_ref().map_or_else(RunEnd::clone, |reply| RunEnd::Replied(reply.status)),
            );
            match replied {
                Ok(reply) => {
                    ran.changes.world.0.extend(conversation.hear(&reply).0);
                    ran.changes
                        .effects
                        .extend((!is_idle).then(|| "keeps working long after its reply".into()));
                    all.push(ran);
                }
                Err(_) => {
                    all.push(Ran { stderr: server.log(), ..ran });
                    break;
                }
            }
        }
        if let Some(first) = all.first_mut() {
            first.settings = settings;
        }
        all
    }

    /// The status is the one that a shell would show. A server that stays is about to be killed.
    fn shut_down(&self, server: &mut Server, limit: Duration) -> Ran {
        self.forget_events();
        child::terminate(&mut server.process);
        self.await_idleness(server, limit, GRACE);
        let status = server.process.try_wait().ok().flatten();
        let signal = status.and_then(|it| it.signal()).unwrap_or(libc::SIGKILL);
        self.record.word(record::EVENTS).fetch_and(!record::event::SIGNAL, SeqCst);
        self.ran(RunEnd::Exited(status.and_then(|it| it.code()).unwrap_or(128 + signal) as u8))
    }

    fn exchange(
        &self,
        server: &mut Server,
        sent: &Message,
        limit: Duration,
    ) -> Result<Message, RunEnd> {
        let stream = self.connect();
        self.forget_events();
        self.record.word(record::IN_FLIGHT).store(1, SeqCst);
        let reply = stream.and_then(|mut stream| {
            let headers = String::from_iter(
                sent.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")),
            );
            let head = format!("{} {} HTTP/1.1\r\n{headers}\r\n", sent.method, sent.target);
            // A server may refuse a request before it has read all of it.
            let _ = stream.write_all(&[head.as_bytes(), &sent.body].concat());
            let mut stream = BufReader::new(Patient(stream, server, Patience::new(server, limit)));
            wire::reply(&mut stream, sent.method == "HEAD", MOST_OUTPUT)
        });
        self.record.word(record::IN_FLIGHT).store(0, SeqCst);
        reply.map_err(|error| {
            self.await_idleness(server, limit / 10, Duration::ZERO);
            RunEnd::NoReply(
                error.kind() == ErrorKind::TimedOut,
                server.ending().unwrap_or_else(|| {
                    String::from(match error.kind() {
                        ErrorKind::TimedOut => "does not finish its reply within the time limit",
                        ErrorKind::FileTooLarge => "sends more than 1 MiB",
                        ErrorKind::InvalidData => "speaks broken HTTP",
                        _ => "closes the connection without a reply",
                    })
                }),
            )
        })
    }

    /// What the server's monotonic clock shows.
    fn monotonic(&self) -> u64 {
        child::monotonic() + self.record.skipped().load(SeqCst)
    }

    /// Whether a task's wait ends by then.
    fn is_due(&self, end: u64) -> bool {
        self.record.deadlines().iter().any(|slot| (1..=end).contains(&slot.load(SeqCst)))
    }

    /// Waits until all tasks sleep, and none will wake within `horizon` of the world's time.
    fn await_idleness(&self, server: &mut Server, limit: Duration, horizon: Duration) -> bool {
        let (end, mut patience, mut quiet) =
            (self.monotonic() + horizon.as_nanos() as u64, Patience::new(server, limit), 0);
        let activity = self.record.word(record::ACTIVITY);
        let mut expected = activity.load(SeqCst);
        while quiet < 2 {
            let is_due = self.is_due(end);
            if !is_due {
                // Or a task that waits longer would take this pause for a reason to move the clock on.
                activity.fetch_add(1, SeqCst);
                expected = expected.wrapping_add(1);
            }
            // A task and the listener take turns, so each may be asleep just when it is looked at.
            let is_quiet = !is_due && server.is_asleep();
            let is_still = std::mem::replace(&mut expected, activity.load(SeqCst)) == expected;
            quiet = if is_quiet && is_still { quiet + 1 } else { 0 };
            if quiet == 0 {
                if patience.is_over(server) {
                    return false;
                }
                // The deadlines of a server that has ended are never taken back.
                if is_due && server.ending().is_some() && server.is_asleep() {
                    return true;
                }
                sleep(if is_due { 20 * PAUSE } else { PAUSE });
            }
        }
        true
    }
}

/// The lowest port on which something listens that is no part of the world.
fn listening() -> Option<SocketAddr> {
    const LISTEN: &str = "0A";
    let tables = ["tcp", "tcp6"]
        .map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    let address = |line: &str| {
        let [_, local, _, LISTEN, ..] = Vec::from_iter(line.split_whitespace())[..] else {
            return None;
        };
        let (host, port) = local.split_once(':')?;
        let is_only_v6 =
            host.len() > 8 && host.contains(|digit| digit != '0') && !host.contains("FFFF");
        let host =
            if is_only_v6 { IpAddr::from(Ipv6Addr::LOCALHOST) } else { Ipv4Addr::LOCALHOST.into() };
        Some(SocketAddr::new(host, u16::from_str_radix(port, 16).ok()?))
    };
    let found = tables.iter().flat_map(|table| table.lines()).filter_map(address);
    found
        .filter(|it| ![record::STAND_IN_PORT, record::POSTGRES_PORT].contains(&it.port()))
        .min_by_key(|it| (it.port() != PORT, it.port()))
}
