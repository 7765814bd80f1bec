//! A certificate authority (CA) for each database cluster, and the certificates that it signs.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, SerialNumber,
};
use ring::rand::{SystemRandom, generate};
use x509_parser::extensions::GeneralName;

/// 365 days.
pub const YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);
/// How long a CA's own certificate is valid.
pub const AUTHORITY_LIFE: SignedDuration = SignedDuration::from_hours(10 * 365 * 24);
/// A certificate is valid from this long before it was made, because nodes' clocks differ.
const BACKDATING: SignedDuration = SignedDuration::from_hours(1);

/// Why a certificate could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A key, a name or the CA's certificate is invalid.
    #[error(transparent)]
    Signing(#[from] rcgen::Error),
    /// No random serial number could be generated.
    #[error("the system gives no random bytes")]
    Entropy,
    /// The certificate would expire after the year 9999.
    #[error(transparent)]
    Time(#[from] time::error::ComponentRange),
}

/// A certificate and its key.
#[derive(Clone, PartialEq)]
pub struct Pair {
    /// The certificate, in PEM format.
    pub certificate: String,
    /// The private key, in PEM format.
    pub key: String,
}

/// The details of a certificate that an operator issued.
#[derive(Debug, PartialEq)]
pub struct Issued {
    /// The DNS names and IP addresses that the certificate is valid for.
    pub names: BTreeSet<String>,
    /// When the certificate expires.
    pub expires: Timestamp,
    /// When to renew the certificate: after two thirds of its lifetime, which leaves months to notice a stalled
    /// rollout.
    pub renew_at: Timestamp,
}

/// Returns when the first certificate in `pem` expires, whoever has issued it.
pub fn expiry(pem: &[u8]) -> Option<Timestamp> {
    let (_, pem) = x509_parser::pem::parse_x509_pem(pem).ok()?;
    Timestamp::from_second(pem.parse_x509().ok()?.validity().not_after.timestamp()).ok()
}

/// Issues one operator's certificates, and recognises them later.
pub struct Signer {
    /// The organisation name that marks a certificate as one that the operator may renew. It is stored in users'
    /// clusters, so it must not change.
    pub organisation: &'static str,
    /// How long a server's certificate is valid.
    pub leaf_life: SignedDuration,
}

impl Signer {
    /// Parses a certificate. Returns `None` unless its issuer is the CA of `cluster`, because another cluster may share
    /// the Secret.
    pub fn read(&self, cluster: &str, pem: &[u8]) -> Option<Issued> {
        let (_, pem) = x509_parser::pem::parse_x509_pem(pem).ok()?;
        let certificate = pem.parse_x509().ok()?;
        certificate.issuer().iter_organization().find(|it| it.as_str() == Ok(self.organisation))?;
        certificate.issuer().iter_common_name().find(|it| it.as_str() == Ok(&authority_name(cluster)))?;
        let (from, to) = (certificate.validity().not_before.timestamp(), certificate.validity().not_after.timestamp());
        let names = certificate.subject_alternative_name().ok()?.map(|names| &names.value.general_names);
        Some(Issued {
            names: names.into_iter().flatten().filter_map(text_of).collect(),
            expires: Timestamp::from_second(to).ok()?,
            renew_at: Timestamp::from_second(to - (to - from) / 3).ok()?,
        })
    }

    /// Creates a CA. Given the `key` of an existing CA, it renews that one, so the certificates that it signed stay
    /// valid.
    pub fn authority(&self, cluster: &str, key: Option<&str>, now: Timestamp) -> Result<Pair, Error> {
        let key = key.map_or_else(KeyPair::generate, KeyPair::from_pem)?;
        let mut params = self.parameters(&authority_name(cluster), Vec::new(), now, AUTHORITY_LIFE)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Pair { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
    }

    /// Issues a certificate for both server and client authentication, because a Galera node acts as both.
    pub fn leaf(
        &self,
        subject: &str,
        names: &BTreeSet<String>,
        authority: &Pair,
        now: Timestamp,
    ) -> Result<Pair, Error> {
        let issuer = Issuer::from_ca_cert_pem(&authority.certificate, KeyPair::from_pem(&authority.key)?)?;
        let key = KeyPair::generate()?;
        let mut params = self.parameters(subject, names.iter().cloned().collect(), now, self.leaf_life)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        Ok(Pair { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
    }

    fn parameters(
        &self,
        subject: &str,
        names: Vec<String>,
        now: Timestamp,
        life: SignedDuration,
    ) -> Result<CertificateParams, Error> {
        let at = |offset: SignedDuration| time::OffsetDateTime::from_unix_timestamp(now.as_second() + offset.as_secs());
        let serial = generate::<[u8; 16]>(&SystemRandom::new()).map_err(|_| Error::Entropy)?.expose();
        let mut params = CertificateParams::new(names)?;
        (params.not_before, params.not_after) = (at(-BACKDATING)?, at(life)?);
        params.serial_number = Some(SerialNumber::from_slice(&serial));
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::OrganizationName, self.organisation);
        params.distinguished_name.push(DnType::CommonName, subject);
        Ok(params)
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

#[cfg(test)]
mod tests {
    use x509_parser::pem::parse_x509_pem;

    use super::*;

    const SIGNER: Signer = Signer { organisation: "Tests", leaf_life: YEAR };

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
        let authority = SIGNER.authority("db", None, at("2027-01-01T00:00:00Z")).unwrap();
        let leaf = SIGNER.leaf("db-pxc", &names, &authority, at("2029-01-01T00:00:00Z")).unwrap();
        let expected = Issued { names, expires: at("2030-01-01T00:00:00Z"), renew_at: at("2029-09-01T07:40:00Z") };
        assert_eq!(SIGNER.read("db", leaf.certificate.as_bytes()), Some(expected));
    }

    #[test]
    fn a_renewed_authority_and_the_old_one_trust_each_others_certificates() {
        let old = SIGNER.authority("db", None, at("2027-01-01T00:00:00Z")).unwrap();
        let now = at("2034-01-01T00:00:00Z");
        let renewed = SIGNER.authority("db", Some(&old.key), now).unwrap();
        let [by_old, by_renewed] = [&old, &renewed].map(|it| SIGNER.leaf("db-pxc", &BTreeSet::new(), it, now).unwrap());
        assert!(is_signed_by(&by_old, &renewed) && is_signed_by(&by_renewed, &old));
        assert!(!is_signed_by(&by_old, &SIGNER.authority("db", None, now).unwrap()));
    }

    #[test]
    fn other_peoples_certificates_are_not_ours_to_renew() {
        let theirs = rcgen::generate_simple_self_signed(["db-pxc".to_owned()]).unwrap().cert.pem();
        assert_eq!(SIGNER.read("db", theirs.as_bytes()), None);
        assert_eq!(SIGNER.read("db", b"no certificate"), None);
        let neighbours = SIGNER.authority("other", None, at("2027-01-01T00:00:00Z")).unwrap();
        assert_eq!(SIGNER.read("db", neighbours.certificate.as_bytes()), None);
    }
}
