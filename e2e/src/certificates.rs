//! Certificates as most companies and cert-manager issue them.

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// Returns the three files of a TLS Secret for these names. `ca.crt` holds only the root, and `tls.crt` holds the leaf and
/// then the intermediate authority that signed it.
pub fn chain_with_intermediate(names: &[&str]) -> Result<[(&'static str, String); 3]> {
    let parameters = |subject: &str, names: &[&str]| {
        let mut parameters = CertificateParams::new(Vec::from_iter(names.iter().map(ToString::to_string)))?;
        parameters.distinguished_name.push(DnType::CommonName, subject);
        parameters.is_ca = if names.is_empty() { IsCa::Ca(BasicConstraints::Unconstrained) } else { IsCa::NoCa };
        anyhow::Ok(parameters)
    };
    let root = CertifiedIssuer::self_signed(parameters("Root", &[])?, KeyPair::generate()?)?;
    let intermediate = CertifiedIssuer::signed_by(parameters("Intermediate", &[])?, KeyPair::generate()?, &root)?;
    let key = KeyPair::generate()?;
    let leaf = parameters("Database", names)?.signed_by(&key, &intermediate)?;
    Ok([("ca.crt", root.pem()), ("tls.crt", leaf.pem() + &intermediate.pem()), ("tls.key", key.serialize_pem())])
}
