//! The commit that a working tree is at, read from git's files where they are text: most commands of
//! git run programs that the repository's config names.

use camino::{Utf8Path, Utf8PathBuf};

use super::git::ask_head;
use super::tree::read_plain;

#[derive(Debug, Default)]
pub(super) struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

pub(super) fn head(folder: &Utf8Path) -> Head {
    let Some(git) = folder.ancestors().find_map(git_folder) else {
        return Head::default();
    };
    let text = read_plain(&git, "HEAD").unwrap_or_default();
    let Some(reference) = text.trim().strip_prefix("ref: ") else {
        return Head { branch: None, commit: commit_id(&text) };
    };
    // A linked working tree keeps its own HEAD, and shares the branches.
    let shared = read_plain(&git, "commondir").map_or(git.clone(), |path| git.join(path.trim()));
    if shared.join("reftable").is_dir() {
        let answer = ask_head(&git).unwrap_or_default();
        let (commit, name) = answer.trim().split_once('\n').unwrap_or_default();
        let branch = name.strip_prefix("refs/heads/").map(str::to_owned);
        return Head { branch, commit: commit_id(commit) };
    }
    let loose = read_plain(&shared, reference).and_then(|text| commit_id(&text));
    let commit = loose.or_else(|| {
        let packed = read_plain(&shared, "packed-refs")?;
        let mut lines = packed.lines().filter_map(|line| line.split_once(' '));
        commit_id(lines.find(|(_, name)| *name == reference)?.0)
    });
    let branch = reference.strip_prefix("refs/heads/");
    Head { branch: branch.filter(|_| commit.is_some()).map(str::to_owned), commit }
}

fn git_folder(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let git = folder.join(".git");
    if git.symlink_metadata().ok()?.is_dir() {
        return Some(git);
    }
    let pointer = read_plain(folder, ".git")?;
    Some(folder.join(pointer.strip_prefix("gitdir:")?.trim()))
}

fn commit_id(text: &str) -> Option<String> {
    let id = text.trim();
    (matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| id.to_owned())
}
