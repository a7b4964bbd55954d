//! Fetches one commit of a repository, or asks for the current one. This is the only place where planning starts a process.

use std::fs::{self, File};
use std::io;
#[expect(clippy::disallowed_types, reason = "the one module that may run git")]
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use super::remote::Remote;

/// What the transports need of the caller's environment. Nothing else reaches git.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "PATH", "HOME", "SYSTEMROOT", "SSH_AUTH_SOCK", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
];

const FIXED: &[(&str, &str)] = &[
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_ATTR_NOSYSTEM", "1"),
    ("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_SSH_COMMAND", "ssh -o BatchMode=yes"),
    ("LC_ALL", "C"),
];

/// Filters need no entry: only a config can define one, and none but this is read.
const CONFIG: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.attributesFile=/dev/null",
    "core.fsmonitor=false",
    "core.symlinks=false",
    "submodule.recurse=false",
    "fetch.unpackLimit=1",
    "maintenance.auto=false",
    "gc.auto=0",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// Answers git's request for credentials from the environment, so that no argument holds them.
const HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$PYRITY_USER" "$PYRITY_SECRET"; }; f"#;

const HEAD_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
pub struct Caps {
    /// Of the download, and of the files once checked out.
    pub bytes: u64,
    pub files: usize,
    pub time: Duration,
}

impl Default for Caps {
    fn default() -> Self {
        Self { bytes: 1 << 30, files: 200_000, time: Duration::from_secs(300) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CloneError {
    #[error("git could not be run ({0}); install it, or plan a folder")]
    Start(io::Error),
    #[error("the temporary clone could not be written: {0}")]
    Io(#[from] io::Error),
    #[error("git says: {0}")]
    Git(String),
    #[error("it exceeds the cap of {0}; clone it yourself and plan the folder")]
    Cap(String),
    #[error("the clone was interrupted")]
    Stopped,
}

/// A working tree that is deleted when this is dropped.
#[derive(Debug)]
pub struct Checkout {
    pub root: Utf8PathBuf,
    /// The links and submodules of the commit, which the tree leaves out.
    pub skipped: Vec<String>,
    _folder: TempDir,
}

/// Checks out `reference`, a branch, tag or full commit id, or else the remote's `HEAD`. Setting
/// `stop` ends it early, with nothing left behind.
pub fn fetch(
    remote: &Remote,
    reference: Option<&str>,
    caps: Caps,
    stop: &AtomicBool,
) -> Result<Checkout, CloneError> {
    let folder = tempfile::Builder::new().prefix("pyrity-clone-").tempdir()?;
    let scratch = Utf8PathBuf::try_from(folder.path().to_owned()).map_err(io::Error::other)?;
    let root = scratch.join("tree").join(remote.name());
    fs::create_dir_all(&root)?;
    let git = Git {
        remote: Some(remote),
        scratch: &scratch,
        root: &root,
        caps,
        deadline: Instant::now() + caps.time,
        stop,
    };
    let download = |format: &[&str]| {
        git.run(&[&["init", "--quiet", "--template="], format].concat())?;
        let options = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules"];
        git.run(&[&options[..], &["--", remote.url(), reference.unwrap_or("HEAD")]].concat())
    };
    match download(&[]) {
        // Only a repository that names its objects as the remote does can fetch from it.
        Err(CloneError::Git(said)) if is_of_another_format(&said, reference) => {
            fs::remove_dir_all(root.join(".git"))?;
            download(&["--object-format=sha256"])?
        }
        downloaded => downloaded?,
    };
    let listing = git.run(&["ls-tree", "-r", "-l", "-z", "FETCH_HEAD"])?;
    let skipped = weigh(&listing, caps)?;
    git.run(&["checkout", "--quiet", "--detach", "FETCH_HEAD"])?;
    // With core.symlinks off, a link arrives as a file that holds its target and could pass for source.
    for path in skipped.iter().map(|path| root.join(path)) {
        if path.is_file() {
            fs::remove_file(path)?;
        }
    }
    Ok(Checkout { root, skipped, _folder: folder })
}

fn is_of_another_format(complaint: &str, reference: Option<&str>) -> bool {
    let is_long_id = |id: &str| id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    ["mismatched algorithms", "object format"].iter().any(|words| complaint.contains(words))
        || reference.is_some_and(is_long_id)
}

/// The commit of `HEAD` and the full name of its branch, a line each, for a repository that keeps them
/// in binary tables. This command reads no index and no object, so it runs nothing that a config names.
pub(super) fn ask_head(git_folder: &Utf8Path) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    let (scratch, caps) = (Utf8Path::from_path(folder.path())?, Caps::default());
    let deadline = Instant::now() + HEAD_PATIENCE;
    let git = Git { remote: None, scratch, root: scratch, caps, deadline, stop: &false.into() };
    let place = format!("--git-dir={}", camino::absolute_utf8(git_folder).ok()?);
    git.run(&[&place, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).ok()
}

/// Holds the output of `ls-tree` against the caps, and gives the entries that are not plain files.
fn weigh(listing: &str, caps: Caps) -> Result<Vec<String>, CloneError> {
    let entries = || listing.split('\0').filter_map(|line| line.split_once('\t'));
    if entries().count() > caps.files {
        return Err(CloneError::Cap(format!("{} files", caps.files)));
    }
    let sizes = entries().filter_map(|(about, _)| about.rsplit(' ').next()?.parse::<u64>().ok());
    if sizes.fold(0, u64::saturating_add) > caps.bytes {
        return Err(CloneError::Cap(format!("{} bytes", caps.bytes)));
    }
    let special = entries().filter(|(about, _)| !about.starts_with("100"));
    Ok(special.map(|(_, path)| path.to_owned()).collect())
}

struct Git<'a> {
    remote: Option<&'a Remote>,
    scratch: &'a Utf8Path,
    root: &'a Utf8Path,
    caps: Caps,
    deadline: Instant,
    stop: &'a AtomicBool,
}

impl Git<'_> {
    fn run(&self, args: &[&str]) -> Result<String, CloneError> {
        let (out, err) = (self.scratch.join("out"), self.scratch.join("err"));
        let mut command = self.command(args);
        command.stdout(File::create(&out)?);
        command.stderr(File::create(&err)?);
        let mut child = command.spawn().map_err(CloneError::Start)?;
        let status = loop {
            let stopped = self.stop.load(Ordering::SeqCst).then_some(CloneError::Stopped);
            if let Some(error) = stopped.or(self.exceeded(&out).map(CloneError::Cap)) {
                child.kill()?;
                child.wait()?;
                return Err(error);
            }
            match child.try_wait()? {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        };
        let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if status.success() {
            return Ok(read(out)?);
        }
        let said = read(err)?;
        let said = self.remote.map_or(said.clone(), |remote| remote.scrub(&said));
        let first = said.lines().find(|line| !line.trim().is_empty());
        let first = first.unwrap_or("nothing").trim_start_matches("fatal: ");
        Err(CloneError::Git(first.to_owned()))
    }

    fn exceeded(&self, out: &Utf8Path) -> Option<String> {
        let packs = fs::read_dir(self.root.join(".git/objects/pack"));
        let packs = packs.into_iter().flatten().flatten();
        let written = packs.map(|pack| pack.metadata()).chain([out.metadata()]);
        if written.flatten().map(|file| file.len()).sum::<u64>() > self.caps.bytes {
            return Some(format!("{} bytes", self.caps.bytes));
        }
        (Instant::now() >= self.deadline).then(|| format!("{} seconds", self.caps.time.as_secs()))
    }

    #[expect(clippy::disallowed_types, reason = "the one module that may run git")]
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(inherited);
        command.envs(FIXED.iter().copied());
        command.args(CONFIG.iter().flat_map(|setting| ["-c", setting]));
        if self.remote.is_none() {
            command.env("GIT_ALLOW_PROTOCOL", "");
        }
        if let Some(login) = self.remote.and_then(Remote::login) {
            // Scoped to the origin, so that a redirect to another host gets nothing.
            command.args(["-c", &format!("credential.{}.helper={HELPER}", login.origin)]);
            command.env("PYRITY_USER", &login.user);
            command.env("PYRITY_SECRET", &login.secret);
        }
        command.args(args).current_dir(self.root).stdin(Stdio::null());
        command
    }
}
