//! The operator's own certificate authority, one for each cluster.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, SerialNumber,
};
use x509_parser::extensions::GeneralName;

use crate::engine::wire::{NoEntropy, random_text};

/// Marks a certificate as one that the operator may renew. It is stored in users' clusters, so it may not change.
const ORGANISATION: &str = "Quorate pxc-operator";
const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
/// Nodes' clocks differ.
const BACKDATING: SignedDuration = SignedDuration::from_hours(1);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Signing(#[from] rcgen::Error),
    #[error(transparent)]
    Entropy(#[from] NoEntropy),
    #[error(transparent)]
    Time(#[from] time::error::ComponentRange),
}

/// A certificate and its key, as PEM.
#[derive(Clone, PartialEq)]
pub(crate) struct Pair {
    pub certificate: String,
    pub key: String,
}

/// What is read of a certificate that the operator made.
#[derive(Debug, PartialEq)]
pub(crate) struct Issued {
    pub names: BTreeSet<String>,
    pub expires: Timestamp,
    /// After two thirds of its life, which leaves months for a stalled rollout to be noticed.
    pub renew_at: Timestamp,
}

impl Issued {
    /// None unless the authority of `cluster` signed it. Another cluster may share the Secret.
    pub(crate) fn read(cluster: &str, pem: &[u8]) -> Option<Self> {
        let (_, pem) = x509_parser::pem::parse_x509_pem(pem).ok()?;
        let certificate = pem.parse_x509().ok()?;
        certificate.issuer().iter_organization().find(|it| it.as_str() == Ok(ORGANISATION))?;
        certificate.issuer().iter_common_name().find(|it| it.as_str() == Ok(&authority_name(cluster)))?;
        let (from, to) = (certificate.validity().not_before.timestamp(), certificate.validity().not_after.timestamp());
        let names = certificate.subject_alternative_name().ok()?.map(|names| &names.value.general_names);
        Some(Self {
            names: names.into_iter().flatten().filter_map(text_of).collect(),
            expires: Timestamp::from_second(to).ok()?,
            renew_at: Timestamp::from_second(to - (to - from) / 3).ok()?,
        })
    }
}

fn text_of(name: &GeneralName<'_>) -> Option<String> {
    match name {
        GeneralName::DNSName(name) => Some((*name).to_owned()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(*bytes).map(std::net::IpAddr::from);
            Some(v4.or_else(|_| <[u8; 16]>::try_from(*bytes).map(Into::into)).ok()?.to_string())
        }
        _ => None,
    }
}

fn authority_name(cluster: &str) -> String {
    format!("{cluster} CA")
}

/// A new authority; or, given its `key`, the old one with a longer life, under which all that it signed stays valid.
pub(crate) fn authority(cluster: &str, key: Option<&str>, now: Timestamp) -> Result<Pair, Error> {
    let key = key.map_or_else(KeyPair::generate, KeyPair::from_pem)?;
    let mut params = parameters(&authority_name(cluster), Vec::new(), now, YEAR * 10)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(Pair { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
}

/// A certificate for servers and clients alike, since every node is both.
pub(crate) fn leaf(subject: &str, names: &BTreeSet<String>, authority: &Pair, now: Timestamp) -> Result<Pair, Error> {
    let issuer = Issuer::from_ca_cert_pem(&authority.certificate, KeyPair::from_pem(&authority.key)?)?;
    let key = KeyPair::generate()?;
    let mut params = parameters(subject, names.iter().cloned().collect(), now, YEAR)?;
    params.is_ca = IsCa::ExplicitNoCa;
    params.use_authority_key_identifier_extension = true;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    Ok(Pair { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
}

fn parameters(
    subject: &str,
    names: Vec<String>,
    now: Timestamp,
    life: SignedDuration,
) -> Result<CertificateParams, Error> {
    let at = |offset: SignedDuration| time::OffsetDateTime::from_unix_timestamp(now.as_second() + offset.as_secs());
    let mut params = CertificateParams::new(names)?;
    (params.not_before, params.not_after) = (at(-BACKDATING)?, at(life)?);
    params.serial_number = Some(SerialNumber::from_slice(random_text(20)?.as_bytes()));
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::OrganizationName, ORGANISATION);
    params.distinguished_name.push(DnType::CommonName, subject);
    Ok(params)
}

#[cfg(test)]
mod tests {
    use x509_parser::pem::parse_x509_pem;

    use super::*;

    fn at(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    fn is_signed_by(leaf: &Pair, authority: &Pair) -> bool {
        let [leaf, authority] = [leaf, authority].map(|it| parse_x509_pem(it.certificate.as_bytes()).unwrap().1);
        let (leaf, authority) = (leaf.parse_x509().unwrap(), authority.parse_x509().unwrap());
        leaf.issuer() == authority.subject() && leaf.verify_signature(Some(authority.public_key())).is_ok()
    }

    #[test]
    fn a_year_counts_from_the_issue_and_names_read_back() {
        let names = ["*.db-pxc", "10.0.0.1", "::1"].map(String::from).into();
        let authority = authority("db", None, at("2027-01-01T00:00:00Z")).unwrap();
        let leaf = leaf("db-pxc", &names, &authority, at("2029-01-01T00:00:00Z")).unwrap();
        let expected = Issued { names, expires: at("2030-01-01T00:00:00Z"), renew_at: at("2029-09-01T07:40:00Z") };
        assert_eq!(Issued::read("db", leaf.certificate.as_bytes()), Some(expected));
    }

    #[test]
    fn a_renewed_authority_and_the_old_one_trust_each_others_certificates() {
        let old = authority("db", None, at("2027-01-01T00:00:00Z")).unwrap();
        let now = at("2034-01-01T00:00:00Z");
        let renewed = authority("db", Some(&old.key), now).unwrap();
        let [by_old, by_renewed] = [&old, &renewed].map(|it| leaf("db-pxc", &BTreeSet::new(), it, now).unwrap());
        assert!(is_signed_by(&by_old, &renewed) && is_signed_by(&by_renewed, &old));
        assert!(!is_signed_by(&by_old, &authority("db", None, now).unwrap()));
    }

    #[test]
    fn other_peoples_certificates_are_not_ours_to_renew() {
        let theirs = rcgen::generate_simple_self_signed(["db-pxc".to_owned()]).unwrap().cert.pem();
        assert_eq!(Issued::read("db", theirs.as_bytes()), None);
        assert_eq!(Issued::read("db", b"no certificate"), None);
        let neighbours = authority("other", None, at("2027-01-01T00:00:00Z")).unwrap();
        assert_eq!(Issued::read("db", neighbours.certificate.as_bytes()), None);
    }
}
