//! The nodes' certificate, and how two CAs are compared.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use parking_lot::Mutex;
use quorate_core::text::digest;
use x509_parser::{certificate::X509Certificate, error::X509Error, pem::Pem};

use crate::{
    layout::{AUTHORITY, CERTIFICATE, KEY},
    plan::users::value,
};

/// For how many certificates it is remembered whether their CA has signed them.
const MOST_VERDICTS: usize = 2048;

/// The three files of a TLS Secret, each as PEM. It holds a private key, so it is not `Debug`.
#[derive(Clone, PartialEq)]
pub(in crate::plan) struct NodeCertificate {
    pub authority: ByteString,
    certificate: ByteString,
    key: ByteString,
}

impl NodeCertificate {
    /// Reads the three files from `secret`. Returns `None` if one is missing.
    pub(in crate::plan) fn read(secret: &Secret) -> Option<Self> {
        let file = |key| value(secret, key).cloned();
        Some(Self { authority: file(AUTHORITY)?, certificate: file(CERTIFICATE)?, key: file(KEY)? })
    }

    /// Returns when the certificate expires, if it can be read.
    pub(super) fn expiry(&self) -> Option<Timestamp> {
        quorate_common::certificates::expiry(&self.certificate.0)
    }

    /// Whether it is certain that no certificate in `ca.crt` signed one in `tls.crt`, which may hold intermediates too.
    /// Files and algorithms that we cannot read are left to the server.
    pub(super) fn is_untrusted(&self) -> bool {
        // Every pass asks, and checking a signature costs more than the rest of a plan.
        static VERDICTS: Mutex<BTreeMap<[String; 2], bool>> = Mutex::new(BTreeMap::new());
        let (files, mut verdicts) = ([&self.certificate, &self.authority].map(|it| digest(&it.0, 64)), VERDICTS.lock());
        if verdicts.len() >= MOST_VERDICTS {
            verdicts.clear();
        }
        *verdicts.entry(files).or_insert_with(|| self.lacks_signature())
    }

    fn lacks_signature(&self) -> bool {
        let [chain, roots] =
            [&self.certificate, &self.authority].map(|file| Vec::from_iter(Pem::iter_from_buffer(&file.0).flatten()));
        let [chain, roots] =
            [&chain, &roots].map(|pems| Vec::from_iter(pems.iter().filter_map(|pem| pem.parse_x509().ok())));
        let has_signed = |root: &X509Certificate, it: &X509Certificate| {
            matches!(
                it.verify_signature(Some(root.public_key())),
                Ok(()) | Err(X509Error::SignatureUnsupportedAlgorithm)
            )
        };
        !chain.is_empty() && !roots.is_empty() && !chain.iter().any(|it| roots.iter().any(|root| has_signed(root, it)))
    }

    pub(in crate::plan) fn entries(&self) -> [(&'static str, &ByteString); 3] {
        [(AUTHORITY, &self.authority), (CERTIFICATE, &self.certificate), (KEY, &self.key)]
    }
}

/// Whether two `ca.crt` files trust the same signers. A CA that is renewed with its name and key counts as the same.
pub(super) fn is_same_authority(one: &ByteString, other: &ByteString) -> bool {
    one == other || signers(one).is_some_and(|signers_of_one| Some(signers_of_one) == signers(other))
}

/// The name and the public key of each certificate in a file. `None` if it has none, or one that cannot be read.
fn signers(file: &ByteString) -> Option<BTreeSet<Vec<u8>>> {
    let signer = |pem: Pem| pem.parse_x509().ok().map(|it| [it.subject().as_raw(), it.public_key().raw].concat());
    let signers: Option<BTreeSet<_>> = Pem::iter_from_buffer(&file.0).map(|pem| signer(pem.ok()?)).collect();
    signers.filter(|signers| !signers.is_empty())
}
