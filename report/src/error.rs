//! Why a report could not be written or read.

use std::io;

use camino::Utf8PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: Utf8PathBuf, cause: io::Error },
    #[error("cannot write {path}: {cause}. Choose another folder with `--out`")]
    Write { path: Utf8PathBuf, cause: io::Error },
    #[error(
        "cannot remove {path}, which is from an earlier run and says nothing of this one: {cause}. \
         Choose another folder with `--out`"
    )]
    Clear { path: Utf8PathBuf, cause: io::Error },
    #[error("cannot read {path}: {cause}")]
    Report { path: Utf8PathBuf, cause: pyrity_verdict::ReadError },
    #[error(
        "cannot sign with {path}: {detail}. Give an Ed25519 key without a passphrase, as made by \
         `ssh-keygen -t ed25519 -N '' -f KEY`"
    )]
    Key { path: Utf8PathBuf, detail: String },
    #[error("{path} is not a list of SSH public keys. Give the signer's `.pub` file")]
    PublicKey { path: Utf8PathBuf },
    #[error("cannot sign the attestation: {0}")]
    Sign(ssh_key::Error),
    #[error("cannot render {file}: {detail}. This is a fault in pyrity; please report it")]
    Render { file: &'static str, detail: String },
}
