//! DSSE envelopes, signed with an SSH key in the form that `ssh-keygen -Y sign` gives.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use crate::Error;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
/// Keeps a signature that the same key made for git or for files from passing as one of these.
const NAMESPACE: &str = "pyrity";

/// A private key to sign with.
pub struct Key(PrivateKey);

/// The public keys whose signatures an auditor accepts.
pub struct Trusted(Vec<PublicKey>);

fn bad_key(path: &Utf8Path, detail: impl ToString) -> Error {
    Error::Key { path: path.into(), detail: detail.to_string() }
}

impl Key {
    pub fn read(path: &Utf8Path) -> Result<Self, Error> {
        let text = crate::files::read(path)?;
        let key = PrivateKey::from_openssh(text.trim()).map_err(|error| {
            bad_key(path, format!("it is not an OpenSSH private key ({error})"))
        })?;
        match key.algorithm() {
            _ if key.is_encrypted() => Err(bad_key(path, "it has a passphrase")),
            Algorithm::Ed25519 => Ok(Self(key)),
            other => Err(bad_key(path, format!("its type is {other}"))),
        }
    }
}

impl Trusted {
    /// Reads files of public keys, one to a line as in `id_ed25519.pub`.
    pub fn read(paths: &[impl AsRef<Utf8Path>]) -> Result<Self, Error> {
        let mut keys = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let text = crate::files::read(path)?;
            let lines = text.lines().map(str::trim);
            let found: Result<Vec<_>, _> = lines
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .map(PublicKey::from_openssh)
                .collect();
            let found = found.ok().filter(|found| !found.is_empty());
            keys.extend(found.ok_or_else(|| Error::PublicKey { path: path.into() })?);
        }
        Ok(Self(keys))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The comment that the auditor's own copy of this key has, which usually names its holder.
    pub(crate) fn holder(&self, signer: &PublicKey) -> Option<&str> {
        let key = self.0.iter().find(|key| key.key_data() == signer.key_data());
        key.map(PublicKey::comment)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    #[serde(default)]
    keyid: String,
    sig: String,
}

/// What DSSE signs: the payload behind its type and both lengths.
fn message(payload: &[u8]) -> Vec<u8> {
    let head = format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len());
    [head.as_bytes(), payload].concat()
}

pub(crate) fn fingerprint(key: &PublicKey) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

impl Envelope {
    pub(crate) fn sign(payload: &[u8], Key(key): &Key) -> Result<Self, Error> {
        let signature = key.sign(NAMESPACE, HashAlg::Sha512, &message(payload));
        let armored = signature.and_then(|signature| signature.to_pem(LineEnding::LF));
        Ok(Self {
            payload_type: PAYLOAD_TYPE.into(),
            payload: BASE64_STANDARD.encode(payload),
            signatures: vec![Signature {
                keyid: fingerprint(key.public_key()),
                sig: BASE64_STANDARD.encode(armored.map_err(Error::Sign)?),
            }],
        })
    }

    pub(crate) fn payload(&self) -> Option<Vec<u8>> {
        let payload = BASE64_STANDARD.decode(&self.payload).ok();
        payload.filter(|_| self.payload_type == PAYLOAD_TYPE)
    }

    /// The keys that signed, or `None` if a signature does not fit the payload.
    pub(crate) fn signers(&self) -> Option<Vec<PublicKey>> {
        let message = message(&self.payload()?);
        let signer = |Signature { sig, .. }: &Signature| {
            let signature = SshSig::from_pem(BASE64_STANDARD.decode(sig).ok()?).ok()?;
            let key = PublicKey::from(signature.public_key().clone());
            key.verify(NAMESPACE, &message, &signature).ok()?;
            Some(key)
        };
        self.signatures.iter().map(signer).collect()
    }
}
