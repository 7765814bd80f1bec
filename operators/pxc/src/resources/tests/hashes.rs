//! Which changes restart which pods.

use rstest::rstest;

use super::*;
use crate::{fixtures, keys};

const NOTHING: [&str; 2] = ["", ""];

fn annotations(spec: &str, component: Component, inputs: &Inputs) -> Value {
    set_with(spec, component, inputs)["spec"]["template"]["metadata"]["annotations"].take()
}

/// The annotations that differ, for the database and for the proxy.
fn changed(before: (&str, &Inputs), after: (&str, &Inputs)) -> [String; 2] {
    Component::ALL.map(|component| {
        let [old, new] = [before, after].map(|(spec, inputs)| annotations(spec, component, inputs));
        let keys = new.as_object().unwrap().keys().filter(|key| old[key] != new[key]);
        keys.cloned().collect::<Vec<_>>().join(" ")
    })
}

#[rstest]
#[case::database_options("pxc: {configuration: a}", [keys::CONFIGURATION_HASH, ""])]
#[case::database_hook("pxc: {hookScript: a}", [keys::CONFIGURATION_HASH, ""])]
#[case::database_memory("pxc: {resources: {limits: {memory: 1G}}}", [keys::CONFIGURATION_HASH, ""])]
#[case::proxy_configuration("haproxy: {configuration: a}", ["", keys::CONFIGURATION_HASH])]
#[case::size("pxc: {size: 5}", NOTHING)]
#[case::forged("pxc: {annotations: {percona.com/configuration-hash: a}}", NOTHING)]
fn an_edit_restarts_those_who_read_it(#[case] spec: &str, #[case] expected: [&str; 2]) {
    assert_eq!(changed(("", &inputs()), (spec, &inputs())), expected);
}

#[test]
fn the_hash_follows_whichever_configuration_is_mounted() {
    let both = [keys::CONFIGURATION_HASH; 2];
    let map = |text: &str| Inputs { foreign_config_map: Some([("a".to_owned(), text.to_owned())].into()), ..inputs() };
    let secret = |text, rest| Inputs { config_secret: Some(secret_data(&[("a", text)])), ..rest };
    assert_eq!(changed(("", &map("1")), ("", &map("2"))), both);
    assert_eq!(changed(("", &secret("1", inputs())), ("", &secret("2", inputs()))), both);
    let edited = "pxc: {configuration: a}, haproxy: {configuration: a}";
    assert_eq!(changed(("", &secret("1", map("1"))), (edited, &secret("1", map("2")))), NOTHING);
}

#[test]
fn moving_a_letter_from_a_value_to_its_key_is_a_change() {
    let env = |key, value| Inputs { env_secret: Some(secret_data(&[(key, value)])), ..inputs() };
    assert_eq!(changed(("", &env("a", "bc")), ("", &env("ab", "c"))), [keys::ENV_SECRET_HASH; 2]);
}

#[test]
fn certificates_restart_only_the_database() {
    let tls = Inputs { tls: Some(TlsHashes { ssl: "a".into(), ssl_internal: Some("b".into()) }), ..inputs() };
    let expected = [format!("{} {}", keys::SSL_HASH, keys::SSL_INTERNAL_HASH), String::new()];
    assert_eq!(changed(("", &inputs()), ("", &tls)), expected);
}

#[rstest]
#[case::only_mounted("", "monitor", NOTHING)]
#[case::pmms_account(PMM, "monitor", [keys::PASSWORDS_HASH; 2])]
#[case::pmms_login(PMM, "pmmserver", [keys::PASSWORDS_HASH; 2])]
#[case::not_pmms(PMM, "root", NOTHING)]
#[case::old_proxy("crVersion: 1.6.0", "monitor", ["", keys::PASSWORDS_HASH])]
#[case::sidecar(
    "pxc: {sidecars: [{name: a, image: a, envFrom: [{secretRef: {name: internal-db}}]}]}",
    "root",
    [keys::PASSWORDS_HASH, ""]
)]
fn a_password_restarts_those_who_hold_it_in_a_variable(
    #[case] spec: &str,
    #[case] key: &str,
    #[case] expected: [&str; 2],
) {
    let mut rotated = inputs();
    rotated.users.extend(secret_data(&[(key, "new")]));
    assert_eq!(changed((spec, &inputs()), (spec, &rotated)), expected);
}

#[test]
fn a_plain_pod_has_only_the_configuration_hash() {
    for component in Component::ALL {
        let annotations = annotations("", component, &inputs());
        let hashes = annotations.as_object().unwrap().keys().filter(|key| *key != keys::AGENT_PROTOCOL);
        assert_eq!(hashes.collect::<Vec<_>>(), [keys::CONFIGURATION_HASH]);
    }
}

#[test]
fn the_uid_decides_the_server_ids_and_no_annotation() {
    let [first, second] = ["a", "b"].map(|uid| {
        let resource = fixtures::resource(&format!("{{metadata: {{uid: {uid}}}, spec: {{{PMM}}}}}"));
        json!(stateful_set(&fixtures::checked(&resource).unwrap(), Database, &inputs(), 3))["spec"]["template"].take()
    });
    assert_eq!(first["metadata"], second["metadata"]);
    let [first, second] = [first, second].map(|pod| variable(named(&pod["spec"]["containers"], "pxc"), "CLUSTER_HASH"));
    assert!(first != second && first.len() == 7 && format!("{first}99").parse::<u32>().is_ok(), "{first}");
}
