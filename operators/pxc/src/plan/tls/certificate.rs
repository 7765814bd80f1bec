//! The certificate that the nodes show, and how two authorities are compared.

use std::collections::BTreeSet;

use k8s_openapi::{ByteString, api::core::v1::Secret};
use x509_parser::pem::Pem;

use crate::{
    layout::{AUTHORITY, CERTIFICATE, KEY},
    plan::users::value,
};

/// The three files of a TLS Secret, each as PEM. It holds a private key, so it is not `Debug`.
#[derive(Clone, PartialEq)]
pub(in crate::plan) struct NodeCertificate {
    pub authority: ByteString,
    certificate: ByteString,
    key: ByteString,
}

impl NodeCertificate {
    /// `None` unless `secret` has all three.
    pub(in crate::plan) fn read(secret: &Secret) -> Option<Self> {
        let file = |key| value(secret, key).cloned();
        Some(Self { authority: file(AUTHORITY)?, certificate: file(CERTIFICATE)?, key: file(KEY)? })
    }

    pub(in crate::plan) fn entries(&self) -> [(&'static str, &ByteString); 3] {
        [(AUTHORITY, &self.authority), (CERTIFICATE, &self.certificate), (KEY, &self.key)]
    }
}

/// Whether two `ca.crt` files trust the same signers. An authority that is renewed with its name and key stays the same.
pub(super) fn is_same_authority(one: &ByteString, other: &ByteString) -> bool {
    one == other || signers(one).is_some_and(|signers_of_one| Some(signers_of_one) == signers(other))
}

/// The name and the public key of each certificate in a file. `None` if it has none, or one that cannot be read.
fn signers(file: &ByteString) -> Option<BTreeSet<Vec<u8>>> {
    let signer = |pem: Pem| pem.parse_x509().ok().map(|it| [it.subject().as_raw(), it.public_key().raw].concat());
    let signers: Option<BTreeSet<_>> = Pem::iter_from_buffer(&file.0).map(|pem| signer(pem.ok()?)).collect();
    signers.filter(|signers| !signers.is_empty())
}
