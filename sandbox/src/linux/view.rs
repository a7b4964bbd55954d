//! What a job sees. Both backends build from this one description, so outcomes cannot tell them apart.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{Resource, getrlimit};

use super::user::User;
use crate::{Error, Job, Limits, Mount, Settings};

pub const HOSTNAME: &str = "sandbox";
pub const SHM_BYTES: u64 = 64 << 20;
pub const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Shown from the host where they exist; a link among them is copied as a link.
const SYSTEM: &[&str] = &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"];
const LINKER: &[&str] = &["/etc/ld.so.cache", "/etc/alternatives"];
/// Where container images keep their application.
const SOURCES: &[&str] = &["/usr/src", "/usr/local/src"];

/// Covered with something empty.
pub const MASKED: &[&str] = &[
    "/etc/resolv.conf",
    "/proc/acpi",
    "/proc/asound",
    "/proc/cmdline",
    "/proc/interrupts",
    "/proc/kcore",
    "/proc/keys",
    "/proc/latency_stats",
    "/proc/sched_debug",
    "/proc/scsi",
    "/proc/timer_list",
    "/sys",
];
pub const READ_ONLY: &[&str] =
    &["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"];

/// What Docker writes for a container without a network.
pub const HOSTS: &str = "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n\
    fe00::0\tip6-localnet\nff00::0\tip6-mcastprefix\nff02::1\tip6-allnodes\nff02::2\tip6-allrouters\n";

/// One entry of the root file system beneath the mounts.
#[derive(Debug, Hash)]
pub enum RootEntry {
    Folder,
    File(String),
    Link(Utf8PathBuf),
}

/// What lies at a path of the job.
#[derive(Debug)]
pub enum Layer {
    Bind(Mount),
    /// An empty folder over something of the host.
    Blank,
}

#[derive(Debug)]
pub struct View {
    pub user: User,
    /// Sorted, which puts a folder before what is mounted inside it.
    pub layers: BTreeMap<Utf8PathBuf, Layer>,
    /// `NAME=value`, with `PATH` first, where Docker puts it.
    pub env: Vec<String>,
    pub limits: Limits,
    /// Whether its programs are the host's, and not an image's.
    pub is_on_host: bool,
}

impl View {
    pub fn new(job: &Job, settings: &Settings) -> Result<Self, Error> {
        let on_host = !(job.use_image && settings.image.is_some());
        let mut layers = if on_host { system_layers(&settings.hidden) } else { BTreeMap::new() };
        let mut mounts = Vec::new();
        for mount in &job.mounts {
            if !mount.guest.is_absolute() || mount.guest.parent().is_none() {
                return Err(Error::start(
                    job,
                    format!("nothing can be mounted at {}", mount.guest),
                ));
            }
            let host = mount.host.canonicalize_utf8().map_err(Error::file("mount", &mount.host))?;
            let mount = Mount { host, ..mount.clone() };
            if !(on_host && is_shown_already(&mount, &layers)) {
                mounts.push(mount);
            }
        }
        let user = User::for_mounts(&mounts);
        layers.extend(mounts.into_iter().map(|mount| (mount.guest.clone(), Layer::Bind(mount))));
        let limits = job.limits.unwrap_or_else(|| settings.limits());
        Ok(Self { user, layers, env: environment(job, on_host), limits, is_on_host: on_host })
    }

    pub fn mounts(&self) -> impl Iterator<Item = &Mount> {
        self.layers.values().filter_map(|layer| match layer {
            Layer::Bind(mount) => Some(mount),
            Layer::Blank => None,
        })
    }

    /// Each with its name in Docker. None is above the caller's own, which the native backend could
    /// not raise.
    pub fn rlimits(&self) -> [(Resource, &'static str, u64); 4] {
        [
            (Resource::Core, "core", 0),
            (Resource::Data, "data", self.limits.memory),
            (Resource::Nofile, "nofile", 4096),
            (Resource::Stack, "stack", 8 << 20),
        ]
        .map(|(resource, name, wanted)| (resource, name, at_most_ours(resource, wanted)))
    }

    /// Empty files take no space, so their number has a limit of its own. The folder is the job's
    /// own, because Docker takes its mode from the image.
    pub fn tmp_options(&self) -> String {
        let (User { uid, gid }, size) = (self.user, self.limits.tmp);
        format!("mode=1777,uid={uid},gid={gid},size={size},nr_inodes={}", size / 4096 + 1024)
    }
}

pub fn at_most_ours(resource: Resource, wanted: u64) -> u64 {
    wanted.min(getrlimit(resource).maximum.unwrap_or(u64::MAX))
}

/// The root file system, parents first. It holds what Docker adds to every container.
pub fn skeleton(user: User) -> Vec<(&'static str, RootEntry)> {
    let User { uid, gid } = user;
    let mut entries =
        Vec::from(["/dev", "/etc", "/proc", "/sys", "/tmp"].map(|p| (p, RootEntry::Folder)));
    entries.extend([
        ("/.dockerenv", RootEntry::File(String::new())),
        ("/etc/group", RootEntry::File(format!("sandbox:x:{gid}:\n"))),
        ("/etc/hostname", RootEntry::File(format!("{HOSTNAME}\n"))),
        ("/etc/hosts", RootEntry::File(HOSTS.into())),
        ("/etc/mtab", RootEntry::Link("/proc/mounts".into())),
        ("/etc/passwd", RootEntry::File(format!("sandbox:x:{uid}:{gid}::/tmp:/bin/sh\n"))),
        ("/etc/resolv.conf", RootEntry::File(String::new())),
    ]);
    let link = |path| Some((path, RootEntry::Link(Utf8Path::new(path).read_link_utf8().ok()?)));
    entries.extend(SYSTEM.iter().copied().filter_map(link));
    entries
}

fn system_layers(hidden: &[Utf8PathBuf]) -> BTreeMap<Utf8PathBuf, Layer> {
    let folders = SYSTEM.iter().map(Utf8Path::new).filter(|path| !path.is_symlink());
    let mut layers = BTreeMap::new();
    for guest in folders.chain(LINKER.iter().map(Utf8Path::new)) {
        if let Ok(host) = guest.canonicalize_utf8() {
            layers.insert(guest.into(), Layer::Bind(Mount::read_only(host, guest)));
        }
    }
    let hidden = SOURCES.iter().map(Utf8Path::new).chain(hidden.iter().map(Utf8PathBuf::as_path));
    let mut hidden: Vec<_> = hidden.filter_map(|path| path.canonicalize_utf8().ok()).collect();
    hidden.sort();
    for path in hidden {
        if path.is_dir() && !layers.contains_key(&path) && is_visible(&path, &layers) {
            layers.insert(path, Layer::Blank);
        }
    }
    layers
}

fn is_visible(path: &Utf8Path, layers: &BTreeMap<Utf8PathBuf, Layer>) -> bool {
    matches!(path.ancestors().find_map(|above| layers.get(above)), Some(Layer::Bind(_)))
}

/// Mounting a system folder again would uncover what is hidden inside it.
fn is_shown_already(mount: &Mount, layers: &BTreeMap<Utf8PathBuf, Layer>) -> bool {
    let is_system = SYSTEM.iter().any(|folder| mount.guest.starts_with(folder));
    let in_place = mount.guest.canonicalize_utf8().is_ok_and(|guest| guest == mount.host);
    !mount.writable && is_system && in_place && is_visible(&mount.host, layers)
}

fn environment(job: &Job, on_host: bool) -> Vec<String> {
    let mut env = job.env.clone();
    env.entry("HOME".into()).or_insert_with(|| "/tmp".into());
    let path = env.remove("PATH").or_else(|| on_host.then(|| DEFAULT_PATH.into()));
    let all = path.map(|path| ("PATH".into(), path)).into_iter().chain(env);
    all.map(|(name, value)| format!("{name}={value}")).collect()
}
