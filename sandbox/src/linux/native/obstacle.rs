//! Why a machine refuses the native backend, and the remedy.

use std::fs;
use std::path::Path;

use crate::Error;

/// Before it, the limit on processes counts all of a user's, in every namespace.
const OLDEST_KERNEL: (u32, u32) = (5, 14);

/// A kernel setting, the value at which it forbids the backend, and the remedy.
const SETTINGS: &[(&str, &str, &str)] = &[
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts user namespaces, as on Ubuntu 24.04: run `sudo sysctl -w \
         kernel.apparmor_restrict_unprivileged_userns=0`, or give pyrity a profile with `userns,`",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "user namespaces are switched off: run `sudo sysctl -w kernel.unprivileged_userns_clone=1`",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "user namespaces are switched off: run `sudo sysctl -w user.max_user_namespaces=10000`",
    ),
];

const IN_CONTAINER: &str = "pyrity is inside a container, whose profile forbids namespaces: start it \
    with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined \
    --security-opt systempaths=unconfined`";

pub fn explain(failure: &str) -> Error {
    Error::Unavailable {
        cause: format!("the native sandbox failed {failure}"),
        remedy: format!("{}, or use `--sandbox docker`", remedy(Path::new("/"))),
    }
}

pub fn check_kernel(release: &str) -> Result<(), Error> {
    let mut numbers = release.split(['.', '-']).map(|part| part.parse().unwrap_or(0));
    if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= OLDEST_KERNEL {
        return Ok(());
    }
    Err(Error::Unavailable {
        cause: format!("the native sandbox needs Linux 5.14 or later, and this is {release}"),
        remedy: "use `--sandbox docker`".into(),
    })
}

pub fn in_container(root: &Path) -> bool {
    [".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io"]
        .iter()
        .any(|marker| root.join(marker).exists())
}

fn remedy(root: &Path) -> String {
    let is_set = |name: &str, value: &str| {
        fs::read_to_string(root.join("proc/sys").join(name)).is_ok_and(|text| text.trim() == value)
    };
    let settings = SETTINGS.iter().filter(|(name, value, _)| is_set(name, value));
    let container = in_container(root).then_some(IN_CONTAINER);
    let remedies: Vec<_> = container.into_iter().chain(settings.map(|setting| setting.2)).collect();
    if remedies.is_empty() {
        return "allow this user to make user, mount, PID and network namespaces".into();
    }
    remedies.join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_obstacle_gets_its_own_remedy() {
        let apparmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns";
        for (file, text, expected) in [
            (apparmor, "1\n", "apparmor_restrict_unprivileged_userns=0"),
            (apparmor, "0\n", "allow this user"),
            ("proc/sys/kernel/unprivileged_userns_clone", "0\n", "unprivileged_userns_clone=1"),
            ("proc/sys/user/max_user_namespaces", "0\n", "max_user_namespaces=10000"),
            (".dockerenv", "", "seccomp=unconfined"),
            ("run/.containerenv", "", "seccomp=unconfined"),
        ] {
            let root = tempfile::tempdir().unwrap();
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
            assert!(remedy(root.path()).contains(expected), "{file}: {}", remedy(root.path()));
        }
    }

    #[test]
    fn an_old_kernel_is_refused() {
        for (release, fits) in [
            ("4.18.0-553.el8_10.x86_64", false),
            ("5.4.0-200-generic", false),
            ("5.14.0-503.el9.x86_64", true),
            ("6.1-rc2", true),
        ] {
            assert_eq!(check_kernel(release).is_ok(), fits, "{release}");
        }
    }
}
