//! The thread of process 1 that is told of every watched system call in the sandbox.
//!
//! It only observes: each call goes on as it was made. It also starts the helper, which so escapes
//! the filter. As a thread of process 1 it outlives whatever
//! the supervisor kills, and may read the memory of every other process. The C library does not know
//! of it, so it uses no lock, no heap and no thread-local storage.

use core::ffi::{c_int, c_void};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::SeqCst;

use crate::calls::{self, Instruction, Meaning};
use crate::kernel::{call, number};
use crate::path::{Path, is_within};
use crate::record::{self, event, look};
use crate::{Record, helper, variable};

const STACK_BYTES: usize = 256 << 10;
/// Folders of the system, in which a look says nothing about the code's own world.
const SYSTEM: &[u8] = b"/usr:/lib:/lib32:/lib64:/bin:/sbin:/proc:/sys:/dev:/etc/ld.so.cache:\
    /etc/ld.so.preload:/etc/alternatives:/etc/localtime:/etc/timezone:/etc/hosts:/etc/host.conf:\
    /etc/resolv.conf:/etc/gai.conf:/etc/nsswitch.conf:/etc/passwd:/etc/group:/etc/ssl:/etc/pki:\
    /etc/gnutls:/etc/gss:/etc/krb5.conf:/etc/postgresql-common:/etc/locale.alias:/etc/selinux:\
/etc/terminfo:/etc/gitconfig";

/// The listener's descriptor plus one, once the filter is in place; [`FAILED`] if it cannot be.
static DESCRIPTOR: AtomicU32 = AtomicU32::new(0);
const FAILED: u32 = u32::MAX;

unsafe extern "C" {
    fn clone(
        run: extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        argument: *mut c_void,
        ...
    ) -> c_int;
}

/// `struct seccomp_notif`.
#[derive(Default)]
#[repr(C)]
struct Notification {
    id: u64,
    process: u32,
    flags: u32,
    call: u32,
    architecture: u32,
    instruction: u64,
    args: [u64; 6],
}

/// Starts the thread, and then filters this one and all that descends from it.
pub fn start(record: Record) {
    if spawn().is_none() {
        return;
    }
    let descriptor = install_filter();
    record.word(record::LISTENING).store(descriptor.is_some().into(), SeqCst);
    DESCRIPTOR.store(descriptor.map_or(FAILED, |number| number as u32 + 1), SeqCst);
    const WAKE: usize = 129;
    // SAFETY: the address is that of a static word.
    unsafe { call(number::FUTEX, &[DESCRIPTOR.as_ptr() as usize, WAKE, 1]) };
}

fn spawn() -> Option<()> {
    const PRIVATE_ANONYMOUS: usize = 0x22;
    const SET_MASK: usize = 2;
    // It shares the memory, the file system, the descriptors and the handlers, as any thread does.
    const THREAD: c_int = 0x1_0f00;
    let (all, mut before) = (u64::MAX, 0_u64);
    // SAFETY: the stack is new memory of that size, and the masks are words of this frame. The thread
    // starts with every signal blocked, so that it takes none that is meant for the supervisor.
    unsafe {
        let stack = call(number::MMAP, &[0, STACK_BYTES, 3, PRIVATE_ANONYMOUS, usize::MAX])?;
        call(
            number::SIGPROCMASK,
            &[SET_MASK, &raw const all as usize, &raw mut before as usize, 8],
        );
        let top = (stack + STACK_BYTES) as *mut c_void;
        let thread = clone(listen, top, THREAD, core::ptr::null_mut());
        call(number::SIGPROCMASK, &[SET_MASK, &raw const before as usize, 0, 8]);
        (thread > 0).then_some(())
    }
}

fn install_filter() -> Option<usize> {
    #[repr(C)]
    struct FilterProgram(u16, *const Instruction);
    const NO_NEW_PRIVILEGES: usize = 38;
    const SET_FILTER: usize = 1;
    // Leaving speculation as it is keeps a filtered process at its speed. `NO_THREADS` changes
    // nothing here, but only a kernel that can also let a call go on accepts it.
    const SPECULATE: usize = 4;
    const NEW_LISTENER: usize = 8;
    const NO_THREADS: usize = 16;
    // Since Linux 5.19: a signal does not interrupt a call that the listener has taken up.
    const UNINTERRUPTED: usize = 32;
    let (instructions, length) = calls::filter();
    let program = FilterProgram(length as u16, instructions.as_ptr());
    let flags = SPECULATE | NEW_LISTENER | NO_THREADS;
    // SAFETY: the program and its instructions outlive the calls.
    unsafe {
        call(number::PRCTL, &[NO_NEW_PRIVILEGES, 1])?;
        let install =
            |flags| call(number::SECCOMP, &[SET_FILTER, flags, &raw const program as usize]);
        install(flags | UNINTERRUPTED).or_else(|| install(flags))
    }
}

extern "C" fn listen(_: *mut c_void) -> c_int {
    const WAIT: usize = 128;
    const RECEIVE: usize = 0xc050_2100;
    const SEND: usize = 0xc018_2101;
    const SET_FLAGS: usize = 0x4008_2104;
    // Since Linux 6.6: the caller and the listener take turns on one core, which is much faster.
    const SAME_CORE: usize = 1;
    // In the high half of the reply's last word.
    const GO_ON: u64 = 1 << 32;
    // Read before the main thread goes on, and may change the variables.
    let mut listener = Listener {
        quiet: variable(record::QUIET_VARIABLE.as_bytes()).unwrap_or_default(),
        record_file: variable(record::FILE_VARIABLE.as_bytes()).unwrap_or_default(),
        is_starting: variable(record::START_VARIABLE.as_bytes()).is_some(),
    };
    while DESCRIPTOR.load(SeqCst) == 0 {
        // SAFETY: the address is that of a static word.
        unsafe { call(number::FUTEX, &[DESCRIPTOR.as_ptr() as usize, WAIT, 0]) };
    }
    let descriptor = DESCRIPTOR.load(SeqCst);
    let Some(record) = Record::get().filter(|_| descriptor != FAILED) else {
        return 0;
    };
    let descriptor = descriptor as usize - 1;
    // SAFETY: it takes a number.
    unsafe { call(number::IOCTL, &[descriptor, SET_FLAGS, SAME_CORE]) };
    loop {
        let mut notification = Notification::default();
        let address = &raw mut notification as usize;
        // SAFETY: the struct has the kernel's layout. It fails if the caller was killed meanwhile.
        if unsafe { call(number::IOCTL, &[descriptor, RECEIVE, address]) }.is_none() {
            continue;
        }
        // Process 1 is pyrity's own supervisor.
        if notification.process != 1 {
            listener.note(record, &notification);
        }
        let reply = [notification.id, 0, GO_ON];
        // SAFETY: these three words are a `struct seccomp_notif_resp`.
        unsafe { call(number::IOCTL, &[descriptor, SEND, reply.as_ptr() as usize]) };
    }
}

struct Listener {
    quiet: &'static [u8],
    record_file: &'static [u8],
    is_starting: bool,
}

impl Listener {
    fn note(&mut self, record: Record, notification: &Notification) -> Option<()> {
        /// `O_WRONLY`, `O_RDWR`, `O_CREAT` and `O_TRUNC`.
        const WRITING: u64 = 0o1103;
        let Notification { process, args, .. } = *notification;
        let path = |has_folder: bool| {
            let folder = has_folder.then_some(args[0] as i32);
            Path::in_memory(process, folder, args[usize::from(has_folder)] as usize)
        };
        match calls::meaning(notification.call)? {
            Meaning::Is(event::STDIN) if self.is_starting => {
                self.is_starting = false;
                record.word(record::EVENTS).store(0, SeqCst);
            }
            Meaning::Is(event::SIGNAL) if args[0] as u32 == record::START_HELPER => {
                helper::start(record)
            }
            // The C library asks there first for a user's name.
            Meaning::Is(event::SOCKET)
                if notification.call == number::CONNECT
                    && Path::in_memory(process, None, args[1] as usize + 2)
                        .is_some_and(|path| path.as_bytes() == b"/var/run/nscd/socket") => {}
            Meaning::Is(event) => {
                record.stir();
                record.raise(event)
            }
            Meaning::Executes(has_folder) => {
                record.raise(event::PROCESS);
                record.add_look(look::EXECUTED, path(has_folder)?.as_bytes());
            }
            Meaning::WritesTo(0) if args[0] as i32 == 2 => record.raise(event::STDERR),
            Meaning::WritesTo(argument) => {
                changed(record, &Path::of_descriptor(process, *args.get(argument)? as i32)?);
            }
            Meaning::Changes(has_folder) => changed(record, &path(has_folder)?),
            Meaning::Opens(has_folder) => {
                let path = path(has_folder)?;
                // The shim of each new program maps the record.
                if path.as_bytes() == self.record_file {
                    return None;
                }
                if args[1 + usize::from(has_folder)] & WRITING != 0 {
                    changed(record, &path);
                }
                self.looked(record, look::READ, &path);
            }
            Meaning::Looks(kind, has_folder) => self.looked(record, kind, &path(has_folder)?),
            Meaning::Lists => {
                self.looked(record, look::LISTED, &Path::of_descriptor(process, args[0] as i32)?);
            }
        }
        Some(())
    }

    /// Resolving a quiet path asks about each folder above it, which is quiet too.
    fn looked(&self, record: Record, kind: u8, path: &Path) {
        let path = path.as_bytes();
        // A task that waits looks into /proc, to see whether all others do.
        if !is_within(path, b"/proc") {
            record.stir();
        }
        let folders =
            [SYSTEM, self.quiet].into_iter().flat_map(|list| list.split(|&it| it == b':'));
        let is_quiet = folders.filter(|folder| !folder.is_empty()).any(|folder| {
            is_within(path, folder) || (kind == look::PROBED && is_within(folder, path))
        });
        if !is_quiet {
            record.add_look(kind, path);
        }
    }
}

/// Pipes, sockets, files in memory, `/dev/null` and Python's cached bytecode are not files that last.
fn changed(record: Record, path: &Path) {
    let path = path.as_bytes();
    let lasts = path.starts_with(b"/")
        && !path.starts_with(b"/memfd:")
        && !matches!(path, b"/dev/null" | b"/dev/stderr")
        && !path.split(|&byte| byte == b'/').any(|part| part == b"__pycache__");
    record.stir();
    if path == b"/dev/tty" {
        record.raise(event::TERMINAL);
    } else if lasts && is_within(path, b"/tmp") {
        record.raise(event::WROTE);
        record.add_look(look::WRITTEN, path);
    } else if lasts {
        record.raise(event::ESCAPED);
    }
}
