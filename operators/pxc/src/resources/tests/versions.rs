//! What each release of the original changed, seen from both sides of it.

use rstest::rstest;

use super::*;
use crate::keys;

/// `spec` at the release before `1.minor`, and at that release.
fn around(minor: u32, spec: &str) -> [String; 2] {
    [minor - 1, minor].map(|minor| format!("crVersion: 1.{minor}.0, {spec}"))
}

fn proxy_pods(minor: u32, spec: &str) -> [Value; 2] {
    around(minor, spec).map(|spec| pod(&spec, Proxy))
}

fn containers(minor: u32, spec: &str, name: &str) -> [Value; 2] {
    proxy_pods(minor, spec).map(|pod| named(&pod["containers"], name).clone())
}

#[rstest]
#[case::a_later_release("1.20.1", "1.15.0")]
#[case::none("''", "1.14.0")]
#[case::one_that_changed_nothing("1.8.0", "1.7.0")]
fn renders_alike(#[values(Database, Proxy)] component: Component, #[case] version: &str, #[case] other: &str) {
    let [one, other] = [version, other].map(|version| set(&format!("crVersion: {version}, {PMM}"), component));
    assert_eq!(one, other);
}

#[test]
fn from_1_14_pmm_has_a_temporary_directory_the_env_secret_and_a_prefix() {
    let inputs = Inputs { env_secret: Some(secret_data(&[("PMM_PREFIX", "a-")])), ..inputs() };
    let [old, new] = around(14, PMM).map(|spec| pod_with(&spec, Proxy, &inputs)["containers"][0].take());
    assert_eq!([&old, &new].map(|it| variable(it, "PMM_AGENT_PATHS_TEMPDIR")), ["", "/tmp"]);
    assert_eq!([&old, &new].map(|it| it["envFrom"].is_array()), [false, true]);
    let node_names = ["$(POD_NAMESPASE)-$(POD_NAME)", "$(PMM_PREFIX)$(POD_NAMESPASE)-$(POD_NAME)"];
    assert_eq!([&old, &new].map(|it| variable(it, "PMM_AGENT_SETUP_NODE_NAME")), node_names);
}

#[test]
fn from_1_14_the_init_container_has_limits_of_its_own() {
    let pods = proxy_pods(14, "pxc: {resources: {requests: {cpu: 2}}}");
    let expected = [json!({"requests": {"cpu": "2"}}), json!({"limits": {"cpu": "50m", "memory": "50M"}})];
    assert_eq!(pods.map(|mut pod| pod["initContainers"][0]["resources"].take()), expected);
}

#[test]
fn from_1_14_services_read_the_expose_sections() {
    let spec = "haproxy: {serviceType: LoadBalancer, loadBalancerIP: 192.0.2.1, serviceLabels: {a: old},
                          replicasServiceEnabled: false, exposePrimary: {type: NodePort, labels: {a: new}}}";
    let found = around(14, spec).map(|spec| {
        let (primary, replicas) = (service(&spec, "db-haproxy"), service(&spec, "db-haproxy-replicas"));
        let settings = &primary["spec"];
        json!([settings["type"], settings["loadBalancerIP"], primary["metadata"]["labels"]["a"], replicas.is_object()])
    });
    assert_eq!(found, [json!(["LoadBalancer", "192.0.2.1", "old", false]), json!(["NodePort", null, "new", true])]);
}

#[test]
fn from_1_14_the_databases_probes_take_more_than_a_delay() {
    let specs = around(14, "pxc: {readinessProbes: {initialDelaySeconds: 1, periodSeconds: 2}}");
    let found = specs.map(|spec| numbers(&pod(&spec, Database)["containers"][0]["readinessProbe"]));
    assert_eq!(found, [[1, 15, 30, 1, 5], [1, 15, 2, 1, 5]]);
}

#[test]
fn from_1_13_the_proxy_has_an_init_container() {
    let pods = proxy_pods(13, PMM);
    assert_eq!(pods.each_ref().map(|pod| names(&pod["initContainers"])), ["", "pxc-init"]);
    assert_eq!(pods.each_ref().map(|pod| named(&pod["volumes"], "bin").is_object()), [false, true]);
    assert_eq!(pods.map(|pod| names(&pod["containers"][0]["volumeMounts"])), ["", "bin"]);
}

#[test]
fn the_database_has_its_init_container_at_every_version() {
    assert_eq!(names(&pod("crVersion: 1.0.0", Database)["initContainers"]), "pxc-init");
}

#[test]
fn from_1_13_pmm_runs_a_delivered_script_and_unregisters() {
    let clients = containers(13, PMM, "pmm-client");
    let [inline, path] = clients.each_ref().map(|client| variable(client, "PMM_AGENT_PRERUN_SCRIPT"));
    let commands: Vec<_> = inline.split("&&").map(|command| command.split_whitespace().nth(1).unwrap()).collect();
    assert_eq!(commands, ["status", "add", "annotate"]);
    assert!(inline.contains(r#"--cluster="$CLUSTER_NAME" "$PMM_AGENT_SETUP_NODE_NAME" &&"#), "{inline}");
    assert_eq!(path, "/var/lib/mysql/pmm-prerun.sh");
    let [old, new] = clients.map(|mut client| client["lifecycle"]["preStop"]["exec"]["command"][2].take());
    assert!(old.as_str().unwrap().starts_with("pmm-admin inventory remove node --force "));
    assert_eq!(new, "pmm-admin unregister --force");
}

#[test]
fn from_1_12_the_replicas_service_has_its_own_labels() {
    let spec = "haproxy: {serviceLabels: {a: primary}, serviceAnnotations: {a: primary},
                          replicasServiceLabels: {a: own}, replicasServiceAnnotations: {a: own}}";
    let found = around(12, spec).map(|spec| service(&spec, "db-haproxy-replicas")["metadata"].take());
    assert_eq!(
        found.each_ref().map(|it| [&it["labels"]["a"], &it["annotations"]["a"]]),
        [["primary", "own"], ["own"; 2]]
    );
}

#[test]
fn from_1_11_the_hook_script_is_mounted() {
    let spec = "haproxy: {hookScript: a}";
    assert_eq!(around(11, spec).map(|spec| config_maps(&cluster(&spec)).len()), [0, 1]);
    let volumes = proxy_pods(11, spec).map(|pod| named(&pod["volumes"], "hookscript")["configMap"].clone());
    assert_eq!(volumes, [Value::Null, json!({"name": "db-haproxy-hookscript", "optional": true})]);
    let paths =
        |name| containers(11, spec, name).map(|it| named(&it["volumeMounts"], "hookscript")["mountPath"].clone());
    assert_eq!(paths("haproxy"), [Value::Null, json!("/opt/percona/hookscript")]);
    assert_eq!(paths("pxc-monit"), [Value::Null, Value::Null]);
}

#[test]
fn from_1_10_pmm_has_resources_of_its_own() {
    let clients = containers(10, &format!("{PMM}, pxc: {{resources: {{requests: {{cpu: 2}}}}}}"), "pmm-client");
    assert_eq!(clients.each_ref().map(|it| &it["resources"]), [&json!({"requests": {"cpu": "2"}}), &Value::Null]);
}

#[test]
fn from_1_9_there_is_pmm_and_the_x_protocol() {
    assert_eq!(proxy_pods(9, PMM).map(|pod| named(&pod["containers"], "pmm-client").is_object()), [false, true]);
    assert_eq!(containers(9, "", "haproxy").map(|it| named(&it["ports"], "mysqlx").is_object()), [false, true]);
    let ports = around(9, "").map(|spec| names(&service(&spec, "db-haproxy")["spec"]["ports"]));
    assert_eq!(ports, ["mysql proxy-protocol mysql-admin", "mysql proxy-protocol mysql-admin mysqlx"]);
}

#[test]
fn from_1_9_there_is_an_env_secret() {
    let inputs = Inputs { env_secret: Some(SecretData::new()), ..inputs() };
    let [old, new] = around(9, "").map(|spec| set_with(&spec, Proxy, &inputs).to_string());
    for trace in ["envFrom", "db-env-vars-haproxy", "/etc/mysql/haproxy-env-secret", keys::ENV_SECRET_HASH] {
        assert_eq!([old.contains(trace), new.contains(trace)], [false, true], "{trace}");
    }
}

#[test]
fn from_1_9_the_proxys_probes_can_be_tuned() {
    let spec = "haproxy: {readinessProbes: {initialDelaySeconds: 1, timeoutSeconds: 2}, livenessDelaySec: 3}";
    let containers = containers(9, spec, "haproxy");
    let of = |probe: &str| containers.each_ref().map(|it| numbers(&it[probe]));
    assert_eq!(of("readinessProbe"), [[15, 1, 5, 0, 3], [1, 2, 5, 1, 3]]);
    assert_eq!(of("livenessProbe"), [[3, 5, 30, 0, 4], [3, 5, 30, 1, 4]]);
    assert_eq!(containers.each_ref().map(|it| variable(it, "READINESS_CHECK_TIMEOUT")), ["", "2"]);
    let commands = containers.each_ref().map(|it| &it["livenessProbe"]["exec"]["command"][0]);
    assert_eq!(commands, ["/usr/local/bin/readiness-check.sh", "/usr/local/bin/liveness-check.sh"]);
}

#[test]
fn from_1_7_the_proxy_has_a_liveness_probe_and_no_password_in_a_variable() {
    let pods = proxy_pods(7, r#"pxc: {configuration: "[mysqld]\nproxy_protocol_networks=*"}"#);
    let of = |pointer| pods.each_ref().map(|pod| names(pod.pointer(pointer).unwrap()));
    assert_eq!(
        of("/containers/0/env"),
        ["PXC_SERVICE MONITOR_PASSWORD IS_PROXY_PROTOCOL", "PXC_SERVICE IS_PROXY_PROTOCOL"]
    );
    assert_eq!(
        of("/containers/1/env"),
        ["PXC_SERVICE IS_PROXY_PROTOCOL MONITOR_PASSWORD", "PXC_SERVICE IS_PROXY_PROTOCOL"]
    );
    assert_eq!(pods.each_ref().map(|pod| pod["containers"][0]["livenessProbe"].is_object()), [false, true]);
    assert_eq!(pods.map(|pod| pod["shareProcessNamespace"].as_bool()), [Some(true), None]);
}

#[test]
fn from_1_6_there_is_a_readiness_probe_an_admin_port_and_an_internal_secret() {
    let containers = containers(6, "", "haproxy");
    assert_eq!(containers.each_ref().map(|it| it["readinessProbe"].is_object()), [false, true]);
    assert_eq!(containers.each_ref().map(|it| named(&it["ports"], "mysql-admin").is_object()), [false, true]);
    assert_eq!(containers.map(|it| variable(&it, "MONITOR_PASSWORD")), ["db-secrets/monitor", "internal-db/monitor"]);
    let accounts = proxy_pods(6, "").map(|mut pod| pod["serviceAccountName"].take());
    assert_eq!(accounts, ["percona-xtradb-cluster-operator-workload", "default"]);
}
