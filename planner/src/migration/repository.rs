//! A repository that has been listed, or that could not be reached.

use camino::{Utf8Path, Utf8PathBuf};

use super::baseline::{Baseline, Fact};
use super::git::Checkout;
use super::head::head;
use super::remote::Remote;
use super::tree::Tree;

#[derive(Debug, Default)]
pub struct Repository {
    pub(super) home: Utf8PathBuf,
    pub(super) tree: Tree,
    pub(super) baseline: Baseline,
}

impl Repository {
    /// `home` is the project's folder, to which the plan's paths are relative. `within` is the part
    /// of it to read: a folder or a file, or nothing for all of it.
    pub fn read(home: &Utf8Path, within: &str) -> Self {
        let tree = Tree::list(home, within);
        let head = head(home);
        let baseline = Baseline {
            base_ref: head.branch,
            commit: head.commit,
            ..Baseline::read(&tree, within)
        };
        Self { home: home.to_owned(), tree, baseline }
    }

    /// Says that what was read is a clone. `url` is absent for a clone of a local folder.
    pub fn cloned(
        mut self,
        url: Option<&Remote>,
        reference: Option<&str>,
        checkout: &Checkout,
    ) -> Self {
        self.baseline.repository = url.map(|remote| remote.url().to_owned());
        self.baseline.base_ref = Some(reference.unwrap_or("HEAD").to_owned());
        let skipped = checkout.skipped.iter().map(|path| Fact::skipped(path));
        self.baseline.not_read.extend(skipped);
        self.baseline.not_read.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }

    pub fn unreachable(url: Option<&Remote>, reference: Option<&str>, reason: String) -> Self {
        let baseline = Baseline {
            reason: Some(reason),
            repository: url.map(|remote| remote.url().to_owned()),
            base_ref: reference.map(str::to_owned),
            ..Baseline::default()
        };
        Self { baseline, ..Self::default() }
    }

    /// `path` as seen from the project's folder; both are absolute. The folder itself is `.`.
    pub(super) fn relative(&self, path: &Utf8Path) -> String {
        let pairs = self.home.components().zip(path.components());
        let shared = pairs.take_while(|(a, b)| a == b).count();
        let up = self.home.components().skip(shared).map(|_| "..");
        let parts: Vec<&str> = up.chain(path.iter().skip(shared)).collect();
        if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
    }
}
