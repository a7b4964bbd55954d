//! A job's view as the description of a container.

use std::collections::HashMap;

use bollard::models::{
    ContainerCreateBody, HealthConfig, HostConfig, HostConfigLogConfig, Mount, MountType,
    ResourcesUlimits,
};

use super::host::DaemonFacts;
use super::image::Image;
use crate::Job;
use crate::linux::view::{self, Layer, View};

pub fn describe(job: &Job, view: &View, image: &Image, facts: &DaemonFacts) -> ContainerCreateBody {
    // A name without a value removes one of Docker's defaults.
    let unset = (!job.env.contains_key("HOSTNAME")).then(|| "HOSTNAME".to_owned());
    ContainerCreateBody {
        image: Some(image.name.clone()),
        entrypoint: Some([job.program.to_string()].into_iter().chain(job.args.clone()).collect()),
        env: Some(view.env.iter().cloned().chain(unset).collect()),
        working_dir: Some(job.workdir.to_string()),
        user: Some(format!("{}:{}", view.user.uid, view.user.gid)),
        hostname: Some(view::HOSTNAME.into()),
        labels: Some([("pyrity".into(), std::process::id().to_string())].into()),
        healthcheck: Some(HealthConfig { test: Some(vec!["NONE".into()]), ..Default::default() }),
        attach_stdin: Some(true),
        attach_stdout: Some(true),
        attach_stderr: Some(true),
        open_stdin: Some(true),
        stdin_once: Some(true),
        host_config: Some(confinement(view, image, facts)),
        ..Default::default()
    }
}

fn confinement(view: &View, image: &Image, facts: &DaemonFacts) -> HostConfig {
    let signed = |amount: u64| Some(i64::try_from(amount).unwrap_or(i64::MAX));
    let strings = |texts: &[&str]| Some(texts.iter().map(|&text| text.into()).collect());
    // With this much room, one greedy process meets its own limit first, as it does natively.
    let memory =
        view.limits.memory.saturating_mul(2).saturating_add(view.limits.tmp + view::SHM_BYTES);
    let ulimits = view.rlimits().map(|(_, name, most)| ResourcesUlimits {
        name: Some(name.into()),
        soft: signed(most),
        hard: signed(most),
    });
    let mounts = view.mounts().map(|mount| Mount {
        typ: Some(MountType::BIND),
        source: Some(mount.host.to_string()),
        target: Some(mount.guest.to_string()),
        read_only: Some(!mount.writable),
        ..Default::default()
    });
    HostConfig {
        auto_remove: Some(true),
        network_mode: Some("none".into()),
        ipc_mode: Some("private".into()),
        userns_mode: facts.remapped.then(|| "host".into()),
        readonly_rootfs: Some(true),
        cap_drop: strings(&["ALL"]),
        // Under SELinux a container may read only files that were relabelled for it, and pyrity must
        // not relabel /usr or the user's files.
        security_opt: strings(&["no-new-privileges", "label=disable"]),
        masked_paths: strings(view::MASKED),
        readonly_paths: strings(view::READ_ONLY),
        init: Some(false),
        log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
        memory: signed(memory),
        memory_swap: signed(memory),
        oom_score_adj: Some(1000),
        nano_cpus: facts.cores.map(|cores| cores.saturating_mul(1_000_000_000)),
        pids_limit: signed(view.limits.processes),
        shm_size: signed(view::SHM_BYTES),
        ulimits: Some(ulimits.into()),
        tmpfs: Some(tmpfs(view, image)),
        mounts: Some(mounts.collect()),
        ..Default::default()
    }
}

fn tmpfs(view: &View, image: &Image) -> HashMap<String, String> {
    let blanks = view.layers.iter().filter(|(_, layer)| matches!(layer, Layer::Blank));
    let volumes =
        image.volumes.iter().filter(|path| view.mounts().all(|mount| mount.guest != **path));
    let covered = blanks.map(|(path, _)| path.to_string()).chain(volumes.cloned());
    let tmp = ("/tmp".into(), format!("rw,exec,nosuid,nodev,{}", view.tmp_options()));
    covered.map(|path| (path, "ro,mode=755".into())).chain([tmp]).collect()
}
