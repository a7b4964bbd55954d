//! Which names of the standard library and of well-known packages are hazards.

use crate::HazardKind::{self, Clock, Concurrency, Eval, Extension, Io, Randomness, Reflection};

/// The hazard in using an imported name, given in full.
pub fn of_imported(dotted: &str) -> Option<HazardKind> {
    let (package, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
    let first = rest.split('.').next().unwrap_or_default();
    let last = rest.rsplit('.').next().unwrap_or_default();
    Some(match (package, first) {
        ("pickle" | "marshal" | "dill", "load" | "loads") | ("runpy", _) => Eval,
        ("importlib" | "inspect" | "pkgutil", _) | ("sys", "modules" | "_getframe") => Reflection,
        (
            "time",
            "time" | "time_ns" | "monotonic" | "monotonic_ns" | "perf_counter" | "process_time"
            | "sleep" | "localtime",
        ) => Clock,
        ("datetime" | "arrow" | "pendulum", _) if matches!(last, "now" | "utcnow" | "today") => {
            Clock
        }
        ("random" | "secrets", _)
        | ("uuid", "uuid1" | "uuid4")
        | ("os", "urandom")
        | ("numpy", "random") => Randomness,
        ("ctypes" | "cffi" | "cython", _) => Extension,
        ("threading" | "multiprocessing" | "concurrent", _) => Concurrency,
        ("os", "path")
            if matches!(
                last,
                "exists" | "isfile" | "isdir" | "getsize" | "getmtime" | "realpath" | "expanduser"
            ) =>
        {
            Io
        }
        (
            "os",
            "environ" | "getenv" | "system" | "popen" | "open" | "listdir" | "scandir" | "walk"
            | "stat" | "getcwd" | "chdir",
        )
        | (
            "os",
            "remove" | "unlink" | "rename" | "replace" | "mkdir" | "makedirs" | "rmdir" | "chmod"
            | "fork" | "kill",
        )
        | ("io" | "codecs" | "gzip" | "tarfile", "open")
        | ("sys", "stdin")
        | ("urllib", "request")
        | ("http", "client" | "server")
        | (
            "subprocess" | "socket" | "shutil" | "tempfile" | "glob" | "sqlite3" | "smtplib"
            | "ftplib",
            _,
        )
        | (
            "requests" | "httpx" | "aiohttp" | "urllib3" | "boto3" | "redis" | "psycopg"
            | "psycopg2" | "pymongo",
            _,
        ) => Io,
        _ => return None,
    })
}

/// The hazard in calling a built-in.
pub fn of_builtin(name: &str) -> Option<HazardKind> {
    Some(match name {
        "eval" | "exec" | "compile" => Eval,
        "getattr" | "setattr" | "delattr" | "globals" | "locals" | "vars" | "__import__" => {
            Reflection
        }
        "open" | "input" => Io,
        _ => return None,
    })
}

/// The hazard in an attribute, whatever it is read from.
pub fn of_attribute(name: &str) -> Option<HazardKind> {
    Some(match name {
        "__dict__" | "__subclasses__" | "__mro__" | "__code__" => Reflection,
        "read_text" | "read_bytes" | "write_text" | "write_bytes" | "mkdir" | "unlink"
        | "iterdir" | "rglob" => Io,
        _ => return None,
    })
}

/// Whether a method of a built-in container changes it.
pub fn mutates(method: &str) -> bool {
    matches!(
        method,
        "append"
            | "appendleft"
            | "extend"
            | "insert"
            | "remove"
            | "pop"
            | "popleft"
            | "popitem"
            | "clear"
            | "add"
            | "discard"
            | "update"
            | "setdefault"
            | "sort"
            | "reverse"
            | "move_to_end"
            | "rotate"
    )
}
