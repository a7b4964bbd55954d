//! The files beside a crate that steer its build: Cargo's configuration and the toolchain file.
//!
//! Both can name programs. So when the build is sandboxed, the host's cargo, which only fetches, is
//! told no more of them than where packages come from and which toolchain to take.

use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use toml::{Table, Value};

use crate::Error;

/// The keys of a configuration whose values are paths from the folder that holds `.cargo`.
const PATH_KEYS: [&str; 3] = ["directory", "local-registry", "path"];

pub fn cargo_home() -> Utf8PathBuf {
    let default = || Some(format!("{}/.cargo", env::var("HOME").ok()?));
    env::var("CARGO_HOME").ok().or_else(default).unwrap_or_else(|| "/cargo".into()).into()
}

/// The configurations that cargo would find from a folder, nearest first, without the user's own.
pub fn config_files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let (home, names) = (cargo_home(), [".cargo/config", ".cargo/config.toml"]);
    let of = |above: &Utf8Path| names.iter().map(|name| above.join(name)).find(|it| it.is_file());
    folder.ancestors().filter_map(of).filter(|file| !file.starts_with(&home)).collect()
}

pub fn toolchain_file(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let names = ["rust-toolchain", "rust-toolchain.toml"];
    folder.ancestors().flat_map(|above| names.map(|name| above.join(name))).find(|it| it.is_file())
}

/// The toolchain that a file pins, such as `1.85.0` or `nightly`.
pub fn channel(file: &Utf8Path) -> Result<Option<String>, Error> {
    let text = fs::read_to_string(file).map_err(Error::file("read", file))?;
    let table = text.parse::<Table>().ok();
    let key = |key| table.as_ref()?.get("toolchain")?.get(key)?.as_str();
    let channel = if table.is_some() { key("path").or(key("channel")) } else { Some(text.trim()) };
    if channel.is_some_and(|channel| channel.contains('/')) {
        let advice = "name a channel there, or set it to false to run that toolchain on the host";
        return Err(Error::setting(
            "[sandbox] build",
            format!("{file} names a toolchain by its path; {advice}"),
        ));
    }
    Ok(channel.map(String::from))
}

/// A configuration without its credentials. One that does not parse is empty.
pub fn without_tokens(file: &Utf8Path) -> Table {
    let mut config: Table =
        fs::read_to_string(file).unwrap_or_default().parse().unwrap_or_default();
    config.retain(|key, _| !matches!(key, "registry" | "http" | "credential-alias"));
    let registries = config.get_mut("registries").and_then(Value::as_table_mut);
    for (_, registry) in registries.into_iter().flatten() {
        registry.as_table_mut().into_iter().for_each(|it| it.retain(|key, _| key == "index"));
    }
    config
}

/// The toolchain file and the configurations that bear on a crate, each with a text that means the
/// same in any folder.
pub fn portable_files(folder: &Utf8Path) -> Vec<(Utf8PathBuf, String)> {
    let configs = config_files(folder).into_iter().map(|file| {
        let mut config = without_tokens(&file);
        config.extend(package_sources(&file).0);
        (file, config.to_string())
    });
    let pin = toolchain_file(folder)
        .and_then(|file| Some((file.clone(), fs::read_to_string(file).ok()?)));
    configs.chain(pin).collect()
}

/// Of a configuration, only where packages come from, and the folders that this names.
pub fn package_sources(file: &Utf8Path) -> (Table, Vec<Utf8PathBuf>) {
    let mut config = without_tokens(file);
    config.retain(|key, _| matches!(key, "source" | "registries" | "patch" | "resolver"));
    let mut folders = Vec::new();
    super::project::anchor(
        &mut config,
        &PATH_KEYS,
        file.ancestors().nth(2).unwrap_or(file),
        &mut folders,
    );
    (config, folders)
}
