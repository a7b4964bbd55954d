//! The certificates with which the stand-in answers HTTPS for any host.
//!
//! Their keys are no secret: only code in a sandbox is made to trust them, and it has no network.

use std::sync::LazyLock;

use base64::prelude::*;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, IsCa, KeyPair, KeyUsagePurpose, PKCS_ED25519,
};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

/// How a PKCS #8 document for Ed25519 starts. The seed follows.
const KEY_START: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const FIXED: &str = "the authority's parameters are constants";

static AUTHORITY: LazyLock<CertificateDer<'static>> = LazyLock::new(|| {
    let (params, key) = authority();
    params.self_signed(&key).expect(FIXED).into()
});

fn key(seed: &[u8; 32]) -> (PrivatePkcs8KeyDer<'static>, KeyPair) {
    let document = PrivatePkcs8KeyDer::from([KEY_START, seed].concat());
    let pair = KeyPair::from_pkcs8_der_and_sign_algo(&document, &PKCS_ED25519).expect(FIXED);
    (document, pair)
}

/// Its validity, from 1975 to 4096, spans every clock of a world.
fn authority() -> (CertificateParams, KeyPair) {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "pyrity's sandbox");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    (params, key(b"trusted in pyrity's sandbox only").1)
}

pub(crate) fn authority_pem() -> String {
    let text = BASE64_STANDARD.encode(&*AUTHORITY);
    let lines: Vec<_> = text.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}

#[cfg(target_os = "linux")]
pub(crate) fn certificate_for(host: &str) -> Option<rustls::sign::CertifiedKey> {
    let ((authority, signer), (document, pair)) =
        (authority(), key(b"pyrity's stand-in, and no secret"));
    let mut params = CertificateParams::new([host.to_owned()]).ok()?;
    params.distinguished_name.push(DnType::CommonName, "pyrity's stand-in");
    params.use_authority_key_identifier_extension = true;
    params.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
    let certificate = params.signed_by(&pair, &rcgen::Issuer::new(authority, signer)).ok()?;
    Some(rustls::sign::CertifiedKey::new(
        vec![certificate.into()],
        rustls::crypto::ring::sign::any_eddsa_type(&document).ok()?,
    ))
}

/// The source that stands in for that of `webpki-roots` in a harness, which must never be shipped.
pub fn roots_source() -> String {
    let mut store = rustls::RootCertStore::empty();
    store.add(AUTHORITY.clone()).expect(FIXED);
    let (subject, key): (&[u8], &[u8]) =
        (&store.roots[0].subject, &store.roots[0].subject_public_key_info);
    format!(
        "#![no_std]\nuse pki_types::{{Der, TrustAnchor}};\n\
         pub const TLS_SERVER_ROOTS: &[TrustAnchor<'static>] = &[TrustAnchor {{\n\
         subject: Der::from_slice(&{subject:?}),\n\
         subject_public_key_info: Der::from_slice(&{key:?}),\n\
         name_constraints: None,\n}}];\n"
    )
}
