//! The steps that turn a fork into a job. Each is prepared beforehand and only makes system calls.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};
use std::{fmt, io, mem, ptr};

use rustix::fs::{self, FileType, Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process::{self, Gid, Resource, Rlimit, Uid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use seccompiler::BpfProgram;

use crate::linux::user::User;
use crate::linux::view::HOSTNAME;

/// Where the host's root stays until the mounts are made.
pub const HOST: &CStr = c"/.host";

pub enum Step {
    /// Makes an empty tmpfs the root, with the host's at [`HOST`].
    Pivot,
    LeaveHost,
    /// Like `File`, it leaves alone whatever is there.
    Folder(CString),
    File(CString, String),
    Link {
        path: CString,
        target: CString,
    },
    Mount {
        kind: &'static CStr,
        path: CString,
        options: CString,
    },
    Bind {
        source: CString,
        path: CString,
    },
    Restrict {
        path: CString,
        attributes: u64,
        recursive: bool,
    },
    /// Like `Protect`, it skips a path that does not exist.
    Mask(CString),
    Protect(CString),
    Identify,
    Limit(Resource, u64),
    Become {
        user: User,
        clear_groups: bool,
        keep: CapabilitySet,
    },
    Enter(CString),
    Filter(BpfProgram),
    Execute {
        candidates: Vec<CString>,
        args: Strings,
        env: Strings,
    },
}

/// A list of strings as `execve` wants it.
pub struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl From<Vec<CString>> for Strings {
    fn from(owned: Vec<CString>) -> Self {
        let pointers = owned.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect();
        Self { pointers, _owned: owned }
    }
}

impl Step {
    pub fn take(&self) -> Result<(), Errno> {
        match self {
            Self::Pivot => pivot(),
            Self::LeaveHost => {
                mount::unmount(HOST, UnmountFlags::DETACH).and_then(|()| fs::rmdir(HOST))
            }
            Self::Folder(path) | Self::File(path, _) if fs::stat(&**path).is_ok() => Ok(()),
            Self::Folder(path) => fs::mkdir(&**path, Mode::from(0o755)),
            Self::File(path, text) => write(path, OFlags::CREATE, text.as_bytes()),
            Self::Link { path, target } => fs::symlink(&**target, &**path),
            Self::Mount { kind, path, options } => mount_new(kind, path, options),
            Self::Bind { source, path } => mount::mount_bind_recursive(&**source, &**path),
            Self::Restrict { path, attributes, recursive } => {
                restrict(path, *attributes, *recursive)
            }
            Self::Mask(path) | Self::Protect(path) if fs::stat(&**path).is_err() => Ok(()),
            Self::Mask(path) => mask(path),
            Self::Protect(path) => mount::mount_bind_recursive(&**path, &**path)
                .and_then(|()| restrict(path, libc::MOUNT_ATTR_RDONLY, true)),
            Self::Identify => identify(),
            Self::Limit(resource, most) => {
                process::setrlimit(*resource, Rlimit { current: Some(*most), maximum: Some(*most) })
            }
            Self::Become { user, clear_groups, keep } => become_user(*user, *clear_groups, *keep),
            Self::Enter(path) => process::chdir(&**path),
            Self::Filter(program) => seccompiler::apply_filter(program).map_err(|_| last_error()),
            Self::Execute { candidates, args, env } => Err(execute(candidates, args, env)),
        }
    }

    /// Whether a failure lies with the job, and not with the machine.
    pub fn is_the_jobs(&self) -> bool {
        matches!(self, Self::Execute { .. } | Self::Enter(_) | Self::Folder(_) | Self::File(..))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pivot | Self::LeaveHost => f.write_str("making a new root"),
            Self::Folder(path) | Self::File(path, _) | Self::Link { path, .. } => {
                write!(f, "creating {}", path.to_string_lossy())
            }
            Self::Mount { path, .. }
            | Self::Bind { path, .. }
            | Self::Restrict { path, .. }
            | Self::Mask(path)
            | Self::Protect(path) => write!(f, "mounting {}", path.to_string_lossy()),
            Self::Identify => f.write_str("setting up the host name and loopback"),
            Self::Limit(resource, _) => write!(f, "setting the limit {resource:?}"),
            Self::Become { .. } => f.write_str("dropping privileges"),
            Self::Enter(path) => write!(f, "entering {}", path.to_string_lossy()),
            Self::Filter(_) => f.write_str("installing the seccomp filter"),
            Self::Execute { .. } => f.write_str("executing it"),
        }
    }
}

fn pivot() -> Result<(), Errno> {
    process::umask(Mode::from(0o022));
    // When memory runs out, the kernel should kill the job before anything else.
    let _ = write(c"/proc/self/oom_score_adj", OFlags::empty(), b"1000");
    mount::mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    // Any folder will do: after the pivot, what it covered shows again.
    mount_new(c"tmpfs", c"/dev", c"mode=755")?;
    fs::mkdir(c"/dev/.host", Mode::from(0o755))?;
    process::pivot_root(c"/dev", c"/dev/.host")?;
    process::chdir(c"/")
}

fn write(path: &CStr, flags: OFlags, bytes: &[u8]) -> Result<(), Errno> {
    let file = fs::open(path, OFlags::WRONLY | flags, Mode::from(0o644))?;
    rustix::io::write(file, bytes).map(drop)
}

fn mount_new(kind: &CStr, path: &CStr, options: &CStr) -> Result<(), Errno> {
    let flags = match kind.to_bytes() {
        b"tmpfs" => MountFlags::NODEV,
        b"devpts" => MountFlags::NOEXEC,
        _ => MountFlags::NODEV | MountFlags::NOEXEC,
    };
    mount::mount(kind, path, kind, flags | MountFlags::NOSUID, options)
}

fn mask(path: &CStr) -> Result<(), Errno> {
    if FileType::from_raw_mode(fs::stat(path)?.st_mode).is_dir() {
        mount_new(c"tmpfs", path, c"")?;
        restrict(path, libc::MOUNT_ATTR_RDONLY, false)
    } else {
        mount::mount_bind(c"/dev/null", path)
    }
}

fn restrict(path: &CStr, attributes: u64, recursive: bool) -> Result<(), Errno> {
    let change =
        libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = if recursive { libc::AT_RECURSIVE } else { 0 };
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&change));
    // SAFETY: both pointers are to live values, and `size` is that of the second.
    check(unsafe { libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), flags, &change, size) })
}

fn identify() -> Result<(), Errno> {
    rustix::system::sethostname(HOSTNAME.as_bytes())?;
    process::setsid()?;
    // SAFETY: an `ifreq` is plain data, valid when zeroed, and it is what this ioctl reads.
    unsafe {
        let mut request: libc::ifreq = mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as c_char, b'o' as c_char]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as i16;
        let socket = libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0);
        check(libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &request).into())
    }
}

// libc's `setuid` and its kin would wait for threads that the fork did not copy.
fn become_user(user: User, clear_groups: bool, keep: CapabilitySet) -> Result<(), Errno> {
    for capability in (0..64).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        if !keep.contains(capability) {
            match thread::remove_capability_from_bounding_set(capability) {
                // Past the last one that this kernel knows.
                Err(Errno::INVAL) => break,
                other => other?,
            }
        }
    }
    if clear_groups {
        thread::set_thread_groups(&[])?;
    }
    let (uid, gid) = (Uid::from_raw_unchecked(user.uid), Gid::from_raw_unchecked(user.gid));
    thread::set_thread_res_gid(gid, gid, gid)?;
    thread::set_thread_res_uid(uid, uid, uid)?;
    let sets =
        CapabilitySets { effective: keep, permitted: keep, inheritable: CapabilitySet::empty() };
    thread::set_capabilities(None, sets)?;
    thread::set_no_new_privs(true)
}

fn execute(candidates: &[CString], args: &Strings, env: &Strings) -> Errno {
    let mut error = Errno::NOENT;
    // SAFETY: a zeroed action is the default and a zeroed set is empty; both lists end in null and
    // point to strings that they own.
    unsafe {
        // Ignored and blocked signals would otherwise carry over from pyrity. libc's own call
        // refuses the signals that it keeps for itself.
        let default = [0u64; 4];
        for signal in 1..=64 {
            libc::syscall(libc::SYS_rt_sigaction, signal, &default, 0usize, 8usize);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
        for program in candidates {
            libc::execve(program.as_ptr(), args.pointers.as_ptr(), env.pointers.as_ptr());
            if last_error() != Errno::NOENT {
                error = last_error();
            }
        }
    }
    error
}

fn check(result: libc::c_long) -> Result<(), Errno> {
    if result < 0 { Err(last_error()) } else { Ok(()) }
}

fn last_error() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::INVAL)
}
