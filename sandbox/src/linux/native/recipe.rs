//! Turns a job's view into the list of steps that build it.

use std::ffi::{CStr, CString};
use std::io;

use camino::Utf8Path;
use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use rustix::process::Resource;
use rustix::thread::CapabilitySet;

use super::ids::Ids;
use super::seccomp;
use super::step::{HOST, Step};
use crate::Job;
use crate::linux::view::{self, Layer, RootEntry, View};

const DEVICES: &[&str] =
    &["/dev/full", "/dev/null", "/dev/random", "/dev/tty", "/dev/urandom", "/dev/zero"];

const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/stderr", "/proc/self/fd/2"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
];

pub fn steps(job: &Job, view: &View, ids: &Ids) -> io::Result<Vec<Step>> {
    let mut recipe = StepList(vec![Step::Pivot]);
    recipe.skeleton(view)?;
    recipe.devices()?;
    recipe.layers(view)?;
    recipe.seal(view)?;
    recipe.confine(job, view, ids)?;
    recipe.execute(job, view)?;
    Ok(recipe.0)
}

struct StepList(Vec<Step>);

impl StepList {
    fn skeleton(&mut self, view: &View) -> io::Result<()> {
        for (path, entry) in view::skeleton(view.user) {
            self.0.push(match entry {
                RootEntry::Folder => Step::Folder(c(path)?),
                RootEntry::File(text) => Step::File(c(path)?, text),
                RootEntry::Link(target) => Step::Link { path: c(path)?, target: c(target)? },
            });
        }
        self.mount(c"proc", "/proc", "")?;
        self.mount(c"tmpfs", "/tmp", &view.tmp_options())
    }

    fn devices(&mut self) -> io::Result<()> {
        for device in DEVICES.iter().map(Utf8Path::new).filter(|device| device.exists()) {
            self.bind(device, device, MOUNT_ATTR_RDONLY)?;
        }
        for (path, target) in DEVICE_LINKS {
            self.0.push(Step::Link { path: c(path)?, target: c(target)? });
        }
        self.0.push(Step::Folder(c("/dev/mqueue")?));
        self.mount(c"devpts", "/dev/pts", "newinstance,ptmxmode=0666,mode=0620,max=64")?;
        let shm = format!("mode=1777,size={},nr_inodes=16384", view::SHM_BYTES);
        self.mount(c"tmpfs", "/dev/shm", &shm)
    }

    fn layers(&mut self, view: &View) -> io::Result<()> {
        for (guest, layer) in &view.layers {
            match layer {
                Layer::Blank => self.mount(c"tmpfs", guest.as_str(), "mode=755")?,
                Layer::Bind(mount) => {
                    let access = if mount.writable { 0 } else { MOUNT_ATTR_RDONLY };
                    self.bind(&mount.host, guest, access | MOUNT_ATTR_NODEV)?;
                }
            }
        }
        Ok(())
    }

    fn seal(&mut self, view: &View) -> io::Result<()> {
        self.0.push(Step::LeaveHost);
        for path in view::MASKED {
            self.0.push(Step::Mask(c(path)?));
        }
        for path in view::READ_ONLY {
            self.0.push(Step::Protect(c(path)?));
        }
        let blanks = view.layers.iter().filter(|(_, layer)| matches!(layer, Layer::Blank));
        for path in blanks.map(|(path, _)| path.as_str()).chain(["/"]) {
            let (attributes, recursive) = (MOUNT_ATTR_RDONLY, false);
            self.0.push(Step::Restrict { path: c(path)?, attributes, recursive });
        }
        Ok(())
    }

    fn confine(&mut self, job: &Job, view: &View, ids: &Ids) -> io::Result<()> {
        let keep = match ids.stands_in_for_root() {
            true => CapabilitySet::DAC_OVERRIDE,
            false => CapabilitySet::empty(),
        };
        let processes = view::at_most_ours(Resource::Nproc, view.limits.processes);
        self.0.extend([
            Step::Identify,
            Step::Become { user: ids.inside, clear_groups: ids.privileged, keep },
            Step::Enter(c(&job.workdir)?),
            Step::Limit(Resource::Nproc, processes),
        ]);
        self.0.extend(view.rlimits().map(|(resource, _, most)| Step::Limit(resource, most)));
        let filters = seccomp::filters(view.limits.memory).map_err(io::Error::other)?;
        self.0.extend(filters.into_iter().map(Step::Filter));
        Ok(())
    }

    fn execute(&mut self, job: &Job, view: &View) -> io::Result<()> {
        let program = job.program.as_str();
        let candidates = if program.contains('/') {
            vec![c(program)?]
        } else {
            let path = job.env.get("PATH").map_or(view::DEFAULT_PATH, String::as_str);
            all(path.split(':').map(|folder| format!("{folder}/{program}")))?
        };
        let args = all([program].into_iter().chain(job.args.iter().map(String::as_str)))?.into();
        self.0.push(Step::Execute { candidates, args, env: all(view.env.iter())?.into() });
        Ok(())
    }

    fn mount(&mut self, kind: &'static CStr, path: &str, options: &str) -> io::Result<()> {
        let mount = Step::Mount { kind, path: c(path)?, options: c(options)? };
        self.0.extend([Step::Folder(c(path)?), mount]);
        Ok(())
    }

    fn bind(&mut self, host: &Utf8Path, guest: &Utf8Path, attributes: u64) -> io::Result<()> {
        let above = all(guest.ancestors().skip(1))?;
        self.0.extend(above.into_iter().rev().map(Step::Folder));
        let (path, attributes) = (c(guest)?, attributes | MOUNT_ATTR_NOSUID);
        self.0.extend([
            match host.is_dir() {
                true => Step::Folder(path.clone()),
                false => Step::File(path.clone(), String::new()),
            },
            Step::Bind {
                source: c(format!("{}{host}", HOST.to_string_lossy()))?,
                path: path.clone(),
            },
            Step::Restrict { path, attributes, recursive: true },
        ]);
        Ok(())
    }
}

fn c(text: impl AsRef<str>) -> io::Result<CString> {
    Ok(CString::new(text.as_ref())?)
}

fn all(texts: impl Iterator<Item = impl AsRef<str>>) -> io::Result<Vec<CString>> {
    texts.map(c).collect()
}
