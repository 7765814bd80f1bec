//! The Services at the newest `crVersion`.

use rstest::rstest;

use super::*;
use crate::keys;

const SETTINGS: &str =
    "loadBalancerIP: 192.0.2.1, loadBalancerSourceRanges: [10.0.0.0/8], internalTrafficPolicy: Local,
                        annotations: {percona.com/headless-service: 'true'}";

/// A Service's spec without what the user has no say in.
fn settings(spec: &str, name: &str) -> Value {
    let mut settings = service(spec, name)["spec"].take();
    settings.as_object_mut().unwrap().retain(|field, _| field != "ports" && field != "selector");
    settings
}

#[rstest]
#[case("ClusterIP", "clusterIP: None")]
#[case("NodePort", "externalTrafficPolicy: Cluster")]
#[case(
    "LoadBalancer",
    "externalTrafficPolicy: Cluster, loadBalancerIP: 192.0.2.1, loadBalancerSourceRanges: [10.0.0.0/8]"
)]
fn each_type_takes_only_its_own_settings(#[case] type_: &str, #[case] expected: &str) {
    let found = settings(&format!("haproxy: {{exposePrimary: {{type: {type_}, {SETTINGS}}}}}"), "db-haproxy");
    assert_eq!(found, yaml::<Value>(&format!("{{type: {type_}, internalTrafficPolicy: Local, {expected}}}")));
}

#[test]
fn the_type_and_traffic_policy_fall_back_to_the_older_fields() {
    let spec = "haproxy: {serviceType: LoadBalancer, externalTrafficPolicy: Local, loadBalancerIP: 192.0.2.1,
                          replicasServiceType: LoadBalancer, exposeReplicas: {enabled: true, type: NodePort}}";
    assert_eq!(settings(spec, "db-haproxy"), json!({"type": "LoadBalancer", "externalTrafficPolicy": "Local"}));
    assert_eq!(settings(spec, "db-haproxy-replicas"), json!({"type": "NodePort", "externalTrafficPolicy": "Cluster"}));
}

#[rstest]
#[case::only_the_older("", "10.0.0.0/8", "old")]
#[case::the_newer_wins("loadBalancerSourceRanges: [10.1.0.0/16], annotations: {a: new}", "10.1.0.0/16", "new")]
fn ranges_and_annotations_apply_from_either_set_of_fields(
    #[values("1.13.0", "1.14.0")] version: &str,
    #[values("db-haproxy", "db-haproxy-replicas")] name: &str,
    #[case] newer: &str,
    #[case] range: &str,
    #[case] annotation: &str,
) {
    let spec = format!(
        "crVersion: {version}, haproxy: {{
           serviceType: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8], serviceAnnotations: {{a: old, b: old}},
           replicasServiceType: LoadBalancer, replicasServiceAnnotations: {{a: old, b: old}},
           exposePrimary: {{{newer}}}, exposeReplicas: {{enabled: true, {newer}}}}}"
    );
    let service = service(&spec, name);
    assert_eq!(service["spec"]["loadBalancerSourceRanges"], json!([range]));
    assert_eq!(service["metadata"]["annotations"], json!({"a": annotation, "b": "old"}));
}

#[test]
fn a_service_that_the_older_fields_switch_off_is_not_exposed_by_them() {
    let spec = "haproxy: {replicasServiceEnabled: false, replicasServiceType: LoadBalancer}";
    assert_eq!(settings(spec, "db-haproxy-replicas"), json!({"type": "ClusterIP"}));
}

#[rstest]
#[case("[]", "10.0.0.0/8")]
#[case("[10.1.0.0/16]", "10.1.0.0/16")]
fn the_replicas_admit_the_primarys_networks_by_default(#[case] own: &str, #[case] expected: &str) {
    let replicas = format!("{{enabled: true, type: LoadBalancer, loadBalancerSourceRanges: {own}}}");
    let spec = format!("haproxy: {{exposePrimary: {{{SETTINGS}}}, exposeReplicas: {replicas}}}");
    assert_eq!(settings(&spec, "db-haproxy-replicas")["loadBalancerSourceRanges"], json!([expected]));
}

#[rstest]
#[case("exposePrimary: {enabled: false}", true)]
#[case("replicasServiceEnabled: false", true)]
#[case("exposeReplicas: {enabled: true}", true)]
#[case("exposeReplicas: {type: NodePort}", false)]
fn only_the_replicas_service_can_be_left_out(#[case] fields: &str, #[case] has_replicas: bool) {
    let exists = |name| service(&format!("haproxy: {{{fields}}}"), name).is_object();
    assert_eq!([exists("db-haproxy"), exists("db-haproxy-replicas")], [true, has_replicas]);
}

#[rstest]
#[case("db-pxc", Value::Null)]
#[case("db-pxc-unready", json!(true))]
fn the_databases_services_stay_headless(#[case] name: &str, #[case] publishes_unready: Value) {
    let service = service("pxc: {expose: {type: NodePort, labels: {a: b, app.kubernetes.io/instance: c}}}", name);
    let (spec, labels) = (&service["spec"], &service["metadata"]["labels"]);
    assert_eq!(
        [&spec["type"], &spec["clusterIP"], &labels["a"], &labels[keys::INSTANCE]],
        ["ClusterIP", "None", "b", "db"]
    );
    assert_eq!(spec["publishNotReadyAddresses"], publishes_unready);
    assert_eq!(names(&spec["ports"]), "mysql mysql-admin mysqlx");
}

#[test]
fn each_exposed_pod_has_a_service() {
    let spec = "pxc: {expose: {enabled: true, type: LoadBalancer, loadBalancerIP: 192.0.2.1}}";
    assert!(service("", "db-pxc-0").is_null() && service(spec, "db-pxc-3").is_null());
    let last = service(spec, "db-pxc-2");
    assert_eq!(last["metadata"]["labels"][keys::COMPONENT], "external-service");
    let expected = "{type: LoadBalancer, externalTrafficPolicy: Cluster,
                     ports: [{name: mysql, port: 3306, targetPort: 3306, appProtocol: tcp}],
                     selector: {statefulset.kubernetes.io/pod-name: db-pxc-2}}";
    assert_eq!(last["spec"], yaml::<Value>(expected));
}
