//! The features that a workspace turns on in the port and its dependencies, beyond their own.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;

use super::{Cargo, Graph};
use crate::Error;

/// By a package's name and version, as `name@version`.
pub type Features = BTreeMap<String, BTreeSet<String>>;

/// The features that a build of the whole workspace has and `graph` lacks, or cargo's complaint.
/// `root` is a copy, since cargo may write a lock file there.
pub fn missing(
    cargo: &Cargo,
    root: &Utf8Path,
    graph: &Graph,
) -> Result<Result<Features, String>, Error> {
    let words = [
        "tree",
        "--workspace",
        "--edges=normal,no-proc-macro",
        "--prefix=none",
        "--format={p}|{f}|",
    ];
    Ok(cargo.ask(&words, root)?.map(|listed| {
        let mut missing = Features::new();
        for line in String::from_utf8_lossy(&listed).lines() {
            let mut parts = line.split('|');
            let (described, features) =
                (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            let is_it = |package: &&super::Package| {
                format!("{described} ")
                    .starts_with(&format!("{} v{} ", package.name, package.version))
            };
            let Some(package) = graph.packages.iter().find(is_it) else { continue };
            for feature in
                features.split(',').filter(|it| !it.is_empty() && !package.features.contains(*it))
            {
                missing.entry(package.id()).or_default().insert(feature.into());
            }
        }
        missing
    }))
}
