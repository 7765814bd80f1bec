use std::time::Duration;

use jiff::civil::date;
use quorate_common::certificates::Pair;
use rstest::rstest;

use super::{secrets::issued_in, *};
use crate::{
    actions::issue,
    crd::status::Record,
    fixtures::cluster,
    keys::{self, SIGNER},
    layout::{AUTHORITY, CERTIFICATE, KEY},
    plan::testing::{NOW, database, observed, put_secret},
};

const DAY: Duration = Duration::from_secs(86_400);

fn nothing() -> Observed {
    Observed { now: NOW, ..Observed::default() }
}

/// Issues until nothing more is asked for. Gives the names of the Secrets written, and the last plan.
fn converge(spec: &str, observed: &mut Observed) -> (Vec<String>, Option<Option<TlsHashes>>, Vec<Problem>) {
    let mut written = Vec::new();
    loop {
        let mut plan = Plan::new(Record { members: 3, ..Record::default() }.into());
        let hashes = settle(&mut plan, &cluster(spec), observed).map(|tls| tls.hashes);
        if plan.steps.is_empty() {
            return (written, hashes, plan.problems);
        }
        assert!(written.len() < 4, "it keeps issuing: {written:?}");
        for step in plan.steps.iter() {
            let Step::Custom(Action::Issue { secret, subject, certificate }) = step else { panic!("not an issue") };
            let data = issue(subject, certificate, observed.now).unwrap();
            put_secret(observed, &secret.name, data.into_iter().map(|(key, value)| (key, value.0)));
            written.push(secret.name.clone());
        }
    }
}

fn supply(observed: &mut Observed) {
    put_secret(observed, "db-ssl", [AUTHORITY, CERTIFICATE, KEY].map(|key| (key, "theirs")));
}

#[rstest]
#[case::young(240, &[])]
#[case::old(250, &["db-ssl", "db-ssl-internal"])]
#[case::the_authority_too(2500, &["db-ca-cert", "db-ssl", "db-ssl-internal"])]
fn ageing_certificates_are_renewed_under_the_same_key(#[case] days: u32, #[case] expected: &[&str]) {
    let mut observed = nothing();
    let (written, before, _) = converge("", &mut observed);
    assert_eq!(written, ["db-ca-cert", "db-ssl", "db-ssl-internal"]);
    let key = |observed: &Observed| value(observed.secret("db-ca-cert").unwrap(), KEY).cloned();
    let first_key = key(&observed);

    observed.now += DAY * days;
    let (written, after, problems) = converge("", &mut observed);
    assert_eq!(
        (written, problems, key(&observed)),
        (expected.iter().map(ToString::to_string).collect(), vec![], first_key)
    );
    assert_eq!(before == after, expected.is_empty(), "pods restart exactly when there is a new certificate");
}

#[test]
fn only_the_internal_certificate_names_the_proxies() {
    let mut observed = nothing();
    converge("", &mut observed);
    assert_eq!(converge("tls: {SANs: [db.example.com]}", &mut observed).0, ["db-ssl", "db-ssl-internal"]);
    let names = |secret| Vec::from_iter(issued_in(&cluster(""), observed.secret(secret).unwrap()).unwrap().names);
    let forms = ["db-pxc", "db-pxc.ns", "db-pxc.ns.svc", "db-pxc.ns.svc.cluster.local", "db.example.com"];
    assert!(forms.iter().all(|form| names("db-ssl").contains(&form.to_string())), "{:?}", names("db-ssl"));
    assert_eq!([names("db-ssl").len(), names("db-ssl-internal").len()], [13, 21]);
    assert!(names("db-ssl-internal").contains(&"db-haproxy-replicas.ns.svc.cluster.local".to_owned()));
}

#[rstest]
#[case::signed("")]
#[case::unsafe_mode("allowUnsafeConfigurations: true")]
#[case::from_cert_manager("tls: {issuerConf: {name: ca}}")]
fn a_supplied_secret_is_used_as_it_is(#[case] spec: &str) {
    let mut observed = nothing();
    supply(&mut observed);
    let (written, hashes, problems) = converge(spec, &mut observed);
    assert_eq!((written, hashes.unwrap().unwrap().ssl_internal, problems), (vec![], None, vec![]));
}

#[rstest]
#[case::turned_off("tls: {enabled: false}", Some(None), vec![])]
#[case::cert_manager("tls: {issuerConf: {name: ca}}", None, vec![Problem::CertManager("db-ssl".into())])]
fn nothing_is_signed(#[case] spec: &str, #[case] hashes: Option<Option<TlsHashes>>, #[case] problems: Vec<Problem>) {
    assert_eq!(converge(spec, &mut nothing()), (vec![], hashes, problems));
}

#[test]
fn a_lost_authority_is_not_replaced_under_certificates_in_use() {
    let mut observed = nothing();
    let (_, hashes, _) = converge("", &mut observed);
    observed.secrets.remove("db-ca-cert");
    observed.now += DAY * 300;
    assert_eq!(converge("", &mut observed), (vec![], hashes, vec![Problem::AuthorityLost("db-ca-cert".into())]));
}

#[test]
fn tls_is_not_turned_on_under_running_nodes() {
    let (_, hashes, problems) = converge("", &mut observed("P P P"));
    assert_eq!((hashes, problems), (Some(None), vec![Problem::TlsStaysOff]));
    assert!(converge("", &mut Observed { database: database(0, ""), ..nothing() }).1.unwrap().is_some());
}

#[test]
fn an_authority_is_known_by_its_name_and_key() {
    let first = SIGNER.authority("db", None, NOW).unwrap();
    let renewed = SIGNER.authority("db", Some(&first.key), NOW + DAY).unwrap();
    let other = SIGNER.authority("db", None, NOW).unwrap();
    let file = |pems: &[&String]| ByteString(pems.iter().flat_map(|pem| pem.bytes()).collect());
    let [first, renewed, other] = [first, renewed, other].map(|pair| pair.certificate);
    let candidates = [file(&[&renewed]), file(&[&other]), file(&[&first, &other]), ByteString(b"text".into())];
    assert_eq!(candidates.map(|it| is_same_authority(&file(&[&first]), &it)), [true, false, false, false]);
}

#[test]
fn nodes_that_have_no_copy_yet_get_one_with_no_change_to_their_template() {
    let mut running = observed("P P P");
    let (_, hashes, _) = converge("", &mut running);
    assert_eq!(hashes, Some(None));
    let offer = secrets::provide(&mut Plan::default(), &cluster(""), &running, false).unwrap();
    let annotations =
        [(keys::SSL_HASH, Some(&offer.hashes.ssl)), (keys::SSL_INTERNAL_HASH, offer.hashes.ssl_internal.as_ref())];
    running.database.set.as_mut().unwrap().pod_annotations =
        annotations.map(|(key, hash)| (key.to_owned(), hash.unwrap().clone())).into();

    let mut plan = Plan::new(Record { members: 3, ..Record::default() }.into());
    let tls = settle(&mut plan, &cluster(""), &running).unwrap();
    assert!(tls.certificate == Some(offer.certificate) && plan.steps.is_empty());
    assert_eq!((tls.hashes, plan.problems), (Some(offer.hashes), vec![]));
}

/// Supplies `db-ssl` with `authority` as its `ca.crt`, and a certificate that `signer` has signed.
fn supply_signed(observed: &mut Observed, authority: &Pair, signer: &Pair) {
    let leaf = SIGNER.leaf("theirs", &["db".to_owned()].into(), signer, NOW).unwrap();
    put_secret(
        observed,
        "db-ssl",
        [(AUTHORITY, authority.certificate.clone()), (CERTIFICATE, leaf.certificate), (KEY, leaf.key)],
    );
}

#[test]
fn a_certificate_that_its_own_ca_has_not_signed_is_refused() {
    let ([authority, other], mut observed) =
        ([(); 2].map(|()| SIGNER.authority("theirs", None, NOW).unwrap()), nothing());
    supply_signed(&mut observed, &authority, &other);
    assert_eq!(converge("", &mut observed), (vec![], None, vec![Problem::UntrustedCertificate("db-ssl".into())]));
}

#[rstest]
#[case::far_off(300, None)]
#[case::soon(360, Some(Problem::CertificateExpiring(date(2028, 1, 15))))]
#[case::past(366, Some(Problem::CertificateExpired(date(2028, 1, 15))))]
fn the_expiry_of_a_supplied_certificate_is_reported(#[case] days: u32, #[case] expected: Option<Problem>) {
    let (authority, mut observed) = (SIGNER.authority("theirs", None, NOW).unwrap(), nothing());
    supply_signed(&mut observed, &authority, &authority);
    observed.now += DAY * days;
    assert_eq!(converge("", &mut observed).2, Vec::from_iter(expected));
}

#[test]
fn a_supplied_certificate_that_the_nodes_do_not_use_is_reported() {
    let mut observed = nothing();
    converge("", &mut observed);
    supply(&mut observed);
    let problem = Problem::CertificateNotUsed { supplied: "db-ssl".into(), signed: "db-ssl-internal".into() };
    assert_eq!(converge("", &mut observed).2, [problem]);
}

#[test]
fn longer_forms_of_a_name_wait_for_the_next_renewal() {
    let mut observed = nothing();
    converge("", &mut observed);
    let text = |key| String::from_utf8(value(observed.secret("db-ca-cert").unwrap(), key).unwrap().0.clone()).unwrap();
    let authority = Pair { certificate: text(CERTIFICATE), key: text(KEY) };
    let names = ["*.db-pxc", "db-pxc", "db-pxc.ns.svc.other.test"].map(String::from).into();
    let short = issue("db-pxc", &crate::plan::Certificate::Leaf { names, authority }, NOW).unwrap();
    put_secret(&mut observed, "db-ssl", short.into_iter().map(|(key, value)| (key, value.0)));
    assert_eq!(converge("", &mut observed).0, [""; 0]);
}

#[test]
fn a_certificate_has_the_operators_domain() {
    let settings = crate::Settings { cluster_domain: "k8s.test".to_owned(), ..crate::Settings::default() };
    let (cluster, mut observed) = (Cluster { settings: &settings, ..cluster("") }, nothing());
    converge("", &mut observed);
    observed.secrets.remove("db-ssl");
    let mut plan = Plan::default();
    settle(&mut plan, &cluster, &observed);
    let Some(Step::Custom(Action::Issue { certificate: crate::plan::Certificate::Leaf { names, .. }, .. })) =
        plan.steps.iter().next()
    else {
        panic!("no certificate is issued")
    };
    assert!(names.contains("db-pxc.ns.svc.k8s.test"), "{names:?}");
}
