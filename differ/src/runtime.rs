//! The files that every harness is made of, embedded from `runtime/`.

use camino::Utf8Path;
use pyrity_corpora::{Hash, cache};

use crate::cargo::Cargo;
use crate::{Error, files};

#[path = "../runtime/core/bytes.rs"]
pub mod bytes;

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../runtime/", $name)))),*] };
}

pub const FILES: &[(&str, &str)] = embed![
    "core/bytes.rs",
    "core/call.rs",
    "core/child.rs",
    "core/civil.rs",
    "core/coverage.rs",
    "core/executor.rs",
    "core/mod.rs",
    "core/shared.rs",
    "core/shim.rs",
    "core/stand_ins.rs",
    "core/supervisor.rs",
    "core/system.rs",
    "core/value.rs",
    "core/world.rs",
    "decode.rs",
    "encode.rs",
    "level.rs",
];

/// The conversions for the types of other libraries, each in a file of its library's name.
pub const FOREIGN: &[(&str, &str)] = embed![
    "foreign/bigdecimal.rs",
    "foreign/chrono.rs",
    "foreign/chrono_tz.rs",
    "foreign/indexmap.rs",
    "foreign/jiff.rs",
    "foreign/ndarray.rs",
    "foreign/ndarray_refs.rs",
    "foreign/num_bigint.rs",
    "foreign/num_complex.rs",
    "foreign/num_rational.rs",
    "foreign/rusqlite.rs",
    "foreign/rust_decimal.rs",
    "foreign/serde.rs",
    "foreign/serde_json.rs",
    "foreign/time.rs",
    "foreign/tokio.rs",
    "foreign/uuid.rs",
];

pub const WRAPPER: &str = include_str!("../runtime/rustc.sh");

pub fn has_conversions(library: &str) -> bool {
    FOREIGN.iter().any(|(name, _)| Utf8Path::new(name).file_stem() == Some(library))
}

/// The files of conversions that serve a library at a version, without their extension.
pub fn conversions<'a>(library: &'a str, version: &str) -> Vec<&'a str> {
    let minor = version.strip_prefix("0.").and_then(|rest| rest.split('.').next()?.parse().ok());
    match library {
        "ndarray" if minor.is_none_or(|minor: u32| minor >= 17) => vec![library, "ndarray_refs"],
        _ if has_conversions(library) => vec![library],
        _ => Vec::new(),
    }
}

pub fn write(folder: &Utf8Path) -> Result<(), Error> {
    for (name, text) in FILES.iter().chain(FOREIGN) {
        files::write(&folder.join(name), text)?;
    }
    files::write(&folder.join("roots.rs"), pyrity_world::roots_source())?;
    files::write_program(&folder.join("rustc.sh"), WRAPPER)
}

/// Changes whenever the runtime does.
pub fn hash() -> Hash {
    Hash::of_json(&FILES)
}

/// Puts the compiled `core/` beside the files that [`write`] has left in a folder. It is the same for
/// all ports, so the user's `cache` keeps it for each toolchain. It is compiled on the host: no code
/// of a port has a part in it, and none may reach what other projects will link.
pub fn provide_core(
    folder: &Utf8Path,
    cargo: &Cargo,
    cache: Option<&Utf8Path>,
) -> Result<(), Error> {
    let key = Hash::of_json(&(hash(), &cargo.toolchain, &cargo.host));
    let kept = cache.unwrap_or(folder).join(format!("runtime-{}", key.short()));
    let library = folder.join("libpyrity_runtime.rlib");
    if let Some(content) = cache::read(&kept, key) {
        return files::write(&library, content);
    }
    let (source, paths) = (folder.join("core/mod.rs"), format!("--remap-path-prefix={folder}/="));
    let flags = "--crate-name=pyrity_runtime --crate-type=rlib --edition=2021 --cap-lints=allow \
                 -Copt-level=2 -Cembed-bitcode=no -Cpanic=unwind";
    let files = [source.as_str(), &paths, "-o", library.as_str()];
    cargo.run_tool("rustc", &Vec::from_iter(flags.split(' ').chain(files)))?;
    cache::write(&kept, key, &std::fs::read(&library).map_err(Error::file("read", &library))?);
    Ok(())
}
