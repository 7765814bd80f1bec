//! The StatefulSets at the newest `crVersion`.

use rstest::rstest;

use super::*;
use crate::{cluster::Platform, fixtures, layout, settings::Settings, validate};

/// A patch to one component's section.
fn section(component: Component, fields: &str) -> String {
    format!("{}: {{{fields}}}", component.name())
}

#[test]
fn each_container_has_its_own_image() {
    let images = |component| {
        let pod = pod(PMM, component);
        let containers = ["initContainers", "containers"].into_iter().flat_map(|list| pod[list].as_array().unwrap());
        containers.map(|it| it["image"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let own = Settings::default().init_image;
    assert_eq!(images(Database), [&own, "pmm:1", "mysql:1"]);
    assert_eq!(images(Proxy), [&own, "pmm:1", "proxy:1", "proxy:1"]);
}

#[rstest]
#[case::current("{}", "registry.example:5000/pxc-operator:2")]
#[case::older_version("{crVersion: 1.13.0}", "registry.example:5000/pxc-operator:2")]
#[case::older_field("{initImage: a}", "a")]
#[case::both_fields("{initImage: a, initContainer: {image: b}}", "b")]
fn the_init_image_is_used_as_it_is_named(#[case] spec: &str, #[case] expected: &str) {
    let resource = fixtures::resource(&format!("spec: {spec}"));
    let settings = Settings { init_image: "registry.example:5000/pxc-operator:2".to_owned(), ..Settings::default() };
    let cluster = validate::cluster(&resource, &settings, Platform::Kubernetes).unwrap();
    for component in Component::ALL {
        let set = json!(stateful_set(&cluster, component, &inputs(), 1));
        assert_eq!(set["spec"]["template"]["spec"]["initContainers"][0]["image"], expected);
    }
}

#[test]
fn the_proxys_init_container_follows_the_database() {
    let pod = pod("pxc: {imagePullPolicy: Never, containerSecurityContext: {runAsUser: 7}}", Proxy);
    let settings = |container: &Value| json!([container["imagePullPolicy"], container["securityContext"]]);
    assert_eq!(settings(&pod["initContainers"][0]), json!(["Never", {"runAsUser": 7}]));
    assert_eq!(settings(&pod["containers"][0]), json!(["Always", null]));
}

#[rstest]
#[case("nodeSelector", "nodeSelector", "{disk: ssd}")]
#[case("priorityClassName", "priorityClassName", "high")]
#[case("schedulerName", "schedulerName", "mine")]
#[case("runtimeClassName", "runtimeClassName", "runc")]
#[case("gracePeriod", "terminationGracePeriodSeconds", "0")]
#[case("tolerations", "tolerations", "[{operator: Exists}]")]
#[case("imagePullSecrets", "imagePullSecrets", "[{name: registry}]")]
#[case("serviceAccountName", "serviceAccountName", "mine")]
#[case("podSecurityContext", "securityContext", "{runAsUser: 7}")]
fn scheduling_fields_reach_the_pod(
    #[values(Database, Proxy)] component: Component,
    #[case] field: &str,
    #[case] in_pod: &str,
    #[case] value: &str,
) {
    assert_eq!(pod(&section(component, &format!("{field}: {value}")), component)[in_pod], yaml::<Value>(value));
}

#[test]
fn users_labels_add_to_the_pods_and_not_to_the_selector() {
    let set = set("haproxy: {labels: {rack: a, app.kubernetes.io/name: b}, annotations: {note: c}}", Proxy);
    let mut labels = json!(cluster("").names.labels(Proxy));
    assert_eq!(set["spec"]["selector"]["matchLabels"], labels);
    labels["rack"] = json!("a");
    assert_eq!(set["spec"]["template"]["metadata"]["labels"], labels);
    assert_eq!(set["spec"]["template"]["metadata"]["annotations"]["note"], "c");
}

#[rstest]
#[case("''", Some("kubernetes.io/hostname"))]
#[case("rack", Some("kubernetes.io/hostname"))]
#[case("topology.kubernetes.io/zone", Some("topology.kubernetes.io/zone"))]
#[case("failure-domain.beta.kubernetes.io/region", Some("failure-domain.beta.kubernetes.io/region"))]
#[case("none", None)]
fn pods_keep_apart(#[case] key: &str, #[case] expected: Option<&str>) {
    let pod = pod(&format!("pxc: {{affinity: {{antiAffinityTopologyKey: {key}}}}}"), Database);
    let key = pod.pointer("/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/0/topologyKey");
    assert_eq!(key.and_then(Value::as_str), expected);
}

#[test]
fn an_advanced_affinity_replaces_the_rule() {
    let pod = pod("pxc: {affinity: {antiAffinityTopologyKey: none, advanced: {nodeAffinity: {}}}}", Database);
    assert_eq!(pod["affinity"], json!({"nodeAffinity": {}}));
}

#[test]
fn a_spread_constraint_is_completed() {
    let whole = json!({"maxSkew": 2, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {}});
    let completed = json!({
        "maxSkew": 1,
        "topologyKey": "kubernetes.io/hostname",
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": {"matchLabels": cluster("").names.labels(Proxy)},
    });
    let pod = pod(&format!("haproxy: {{topologySpreadConstraints: [{{}}, {whole}]}}"), Proxy);
    assert_eq!(pod["topologySpreadConstraints"], json!([completed, whole]));
}

#[rstest]
#[case("''", ["OnDelete", "RollingUpdate"])]
#[case("RollingUpdate", ["RollingUpdate", "RollingUpdate"])]
#[case("OnDelete", ["OnDelete", "OnDelete"])]
#[case("SmartUpdate", ["OnDelete", "RollingUpdate"])]
fn update_strategies(#[case] strategy: &str, #[case] expected: [&str; 2]) {
    let found =
        Component::ALL.map(|it| set(&format!("updateStrategy: {strategy}"), it)["spec"]["updateStrategy"].take());
    let expected = expected.map(|type_| match type_ {
        "OnDelete" => json!({"type": type_}),
        _ => json!({"type": type_, "rollingUpdate": {"partition": 0}}),
    });
    assert_eq!(found, expected);
}

#[rstest]
#[case::defaults(Database, "", [15, 15, 30, 1, 5], [300, 5, 0, 1, 3])]
#[case::zero_is_the_default(Proxy, "readinessProbes: {timeoutSeconds: 0, periodSeconds: 2}", [15, 1, 2, 1, 3], [60, 5, 30, 1, 4])]
#[case::delays_override(
    Database,
    "readinessDelaySec: 0, readinessProbes: {initialDelaySeconds: 9}, livenessDelaySec: 1",
    [0, 15, 30, 1, 5],
    [1, 5, 0, 1, 3]
)]
fn probe_numbers(
    #[case] component: Component,
    #[case] fields: &str,
    #[case] readiness: [i64; 5],
    #[case] liveness: [i64; 5],
) {
    let container = &pod(&section(component, fields), component)["containers"][0];
    assert_eq!([numbers(&container["readinessProbe"]), numbers(&container["livenessProbe"])], [readiness, liveness]);
}

#[test]
fn a_users_probe_handler_is_dropped() {
    assert_eq!(set("haproxy: {livenessProbes: {tcpSocket: {port: 1}, exec: {command: [a]}}}", Proxy), set("", Proxy));
}

#[rstest]
#[case("{stopSignal: SIGHUP}", "null")]
#[case("{preStop: {exec: {command: [a]}}}", "{preStop: {exec: {command: [a]}}}")]
fn a_lifecycle_needs_a_hook(#[case] given: &str, #[case] expected: &str) {
    let pod = pod(&format!("haproxy: {{lifecycle: {given}}}"), Proxy);
    assert_eq!(pod["containers"][0]["lifecycle"], yaml::<Value>(expected));
}

#[rstest]
#[case(r"[mysqld]\nproxy_protocol_networks=*", "yes")]
#[case(r"[mysqld]\nproxy-protocol-networks", "yes")]
#[case(r"[client]\nproxy_protocol_networks=*", "")]
fn both_proxy_containers_learn_of_the_proxy_protocol(#[case] configuration: &str, #[case] expected: &str) {
    let pod = pod(&format!("pxc: {{configuration: \"{configuration}\"}}"), Proxy);
    assert_eq!([0, 1].map(|i| variable(&pod["containers"][i], "IS_PROXY_PROTOCOL")), [expected; 2]);
}

#[rstest]
#[case(Database, "config", "db-pxc")]
#[case(Proxy, "haproxy-custom", "db-haproxy")]
fn a_secret_takes_the_place_of_the_config_map(#[case] component: Component, #[case] name: &str, #[case] source: &str) {
    let pod = pod_with("", component, &Inputs { config_secret: Some(SecretData::new()), ..inputs() });
    assert_eq!(
        named(&pod["volumes"], name),
        &json!({"name": name, "secret": {"secretName": source, "optional": false}})
    );
}

#[rstest]
fn an_env_secret_whose_name_no_volume_could_have_is_still_mounted(#[values("my.env", "bin")] secret: &str) {
    let pod = pod(&format!("haproxy: {{envVarsSecret: {secret}}}"), Proxy);
    assert_eq!(named(&pod["volumes"], "haproxy-env-secret")["secret"]["secretName"], secret);
    assert!(names(&pod["containers"][1]["volumeMounts"]).ends_with(" haproxy-env-secret"));
}

#[rstest]
#[case::claim("{}", "config", false)]
#[case::claim_wins("{hostPath: {path: /a}, emptyDir: {}}", "config", false)]
#[case::host_path("{persistentVolumeClaim: null, hostPath: {path: /a}, emptyDir: {}}", "datadir", false)]
#[case::empty_dir("{persistentVolumeClaim: null, emptyDir: {}}", "datadir", true)]
fn the_data_has_one_home(#[case] volume_spec: &str, #[case] first_volume: &str, #[case] is_ephemeral: bool) {
    let spec = format!("pxc: {{volumeSpec: {volume_spec}}}");
    let set = &set(&spec, Database)["spec"];
    assert_eq!(set["template"]["spec"]["volumes"][0]["name"], first_volume);
    assert_eq!(set["volumeClaimTemplates"][0]["metadata"]["name"] == "datadir", first_volume != "datadir");
    assert_eq!(cluster(&spec).has_ephemeral_data, is_ephemeral);
}

#[test]
fn a_claim_keeps_its_class_modes_and_size() {
    let claim = "{storageClassName: '', volumeName: one, resources: {requests: {storage: 1G}}}";
    let set = set(&format!("haproxy: {{volumeSpec: {{persistentVolumeClaim: {claim}}}}}"), Proxy);
    let template = &set["spec"]["volumeClaimTemplates"][0];
    assert_eq!(template["metadata"], json!({"name": "haproxydata"}));
    let expected = "{storageClassName: '', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1G}}}";
    assert_eq!(template["spec"], yaml::<Value>(expected));
}

#[test]
fn a_claim_keeps_the_source_of_its_data() {
    let source = "{dataSource: {kind: A, name: a}, dataSourceRef: {kind: A, name: a}, selector: {matchLabels: {b: c}}}";
    let set = set(&format!("pxc: {{volumeSpec: {{persistentVolumeClaim: {source}}}}}"), Database);
    let claim = &set["spec"]["volumeClaimTemplates"][0]["spec"];
    assert!(quorate_common::child::contains(claim, &yaml(source)), "{claim}");
}

#[rstest]
#[case::by_default("", json!(false))]
#[case::an_account("serviceAccountName: mine", Value::Null)]
#[case::a_sidecar("sidecars: [{name: a, image: a}]", Value::Null)]
fn a_token_is_mounted_only_for_the_users_own_purposes(
    #[values(Database, Proxy)] component: Component,
    #[case] fields: &str,
    #[case] expected: Value,
) {
    assert_eq!(pod(&section(component, fields), component)["automountServiceAccountToken"], expected);
}

#[rstest]
fn a_proxy_mounts_only_the_keys_that_it_reads(#[values("1.5.0", "1.14.0")] version: &str) {
    let pod = pod(&format!("crVersion: {version}"), Proxy);
    let items = named(&pod["volumes"], "mysql-users-secret-file")["secret"]["items"].as_array().unwrap();
    assert_eq!(items.iter().map(|item| &item["key"]).collect::<Vec<_>>(), ["monitor", "challenge-key", "ca.crt"]);
    assert!(named(&pod["containers"][0]["volumeMounts"], "mysql-users-secret-file").is_object());
}

#[rstest]
fn pmm_verifies_its_server_and_gets_no_password_as_an_argument(
    #[values(Database, Proxy)] component: Component,
    #[values("1.9.0", "1.14.0")] version: &str,
) {
    let inputs = Inputs { users: secret_data(&[("pmmserverkey", "a"), ("pmmserverca", "pem")]), ..inputs() };
    let pod = pod_with(&format!("crVersion: {version}, {PMM}"), component, &inputs);
    let client = named(&pod["containers"], "pmm-client");
    let found = ["PMM_AGENT_SERVER_INSECURE_TLS", "PMM_AGENT_SIDECAR", "SSL_CERT_FILE"].map(|it| variable(client, it));
    assert_eq!(found, ["0", "true", "/etc/pmm-server-ca/pmmserverca"]);
    assert_eq!(named(&client["volumeMounts"], "pmm-server-ca")["mountPath"], "/etc/pmm-server-ca");
    assert_eq!(named(&pod["volumes"], "pmm-server-ca")["secret"]["items"][0]["path"], "pmmserverca");
    assert!(!variable(client, "PMM_AGENT_PRERUN_SCRIPT").contains("PASSWORD"));
}

#[test]
fn users_additions_go_last_unless_their_names_are_taken() {
    let claim = |name| format!("{{metadata: {{name: {name}}}, spec: {{resources: {{requests: {{storage: 1G}}}}}}}}");
    let spec = format!(
        "{PMM}, pxc: {{
           sidecars: [{{name: pxc}}, {{name: pxc-init}}, {{name: pmm-client}}, {{name: a, image: a}}, {{name: a}}],
           sidecarVolumes: [{{name: datadir}}, {{name: tmp}}, {{name: b}}],
           sidecarPVCs: [{}, {}]}}",
        claim("b"),
        claim("c"),
    );
    let (pod, set) = (pod(&spec, Database), set(&spec, Database));
    assert_eq!(names(&pod["containers"]), "pmm-client pxc a");
    assert_eq!(names(&pod["volumes"]), format!("{} b", names(&super::pod("", Database)["volumes"])));
    let claims = set["spec"]["volumeClaimTemplates"].as_array().unwrap();
    assert_eq!(claims.iter().map(|claim| &claim["metadata"]["name"]).collect::<Vec<_>>(), ["datadir", "c"]);
}

#[test]
fn the_database_runs_the_agent_from_outside_its_data_directory() {
    let pod = pod("pxc: {hookScript: a}", Database);
    let (init, server) = (&pod["initContainers"][0], &pod["containers"][0]);
    assert_eq!(init["volumeMounts"], json!([{"name": "bin", "mountPath": "/var/lib/mysql"}]));
    assert_eq!(server["command"], json!([layout::AGENT, "node"]));
    assert_eq!(server["readinessProbe"]["exec"]["command"], json!([layout::AGENT, "node-ready"]));
    assert_eq!(server["livenessProbe"]["exec"]["command"], json!([layout::AGENT, "node-alive"]));
    assert_eq!(names(&server["ports"]), "mysql sst write-set ist mysql-admin mysqlx");
    let volumes = "config tmp ssl ssl-internal mysql-users-secret-file auto-config hookscript bin agent-secret";
    assert_eq!([names(&pod["volumes"]), names(&server["volumeMounts"])], [volumes, &format!("datadir {volumes}")]);
    assert!(layout::AGENT.starts_with(named(&server["volumeMounts"], "bin")["mountPath"].as_str().unwrap()));
    assert_eq!(variable(server, "PXC_SERVICE"), "db-pxc-unready");
    assert!(!server["env"].to_string().contains("secretKeyRef"));
    assert_eq!(set("", Database)["spec"]["podManagementPolicy"], "Parallel");
}

#[rstest]
#[case(None, "false")]
#[case(Some(TlsHashes::default()), "true")]
fn the_database_is_told_whether_to_use_tls(#[case] tls: Option<TlsHashes>, #[case] expected: &str) {
    let pod = pod_with("sslSecretName: mine", Database, &Inputs { tls, ..inputs() });
    assert_eq!(variable(&pod["containers"][0], layout::TLS), expected);
    assert_eq!(named(&pod["volumes"], "ssl")["secret"], json!({"secretName": "mine", "optional": true}));
}

#[rstest]
#[case("{}", Platform::Kubernetes, Some(1001))]
#[case("{}", Platform::OpenShift, None)]
#[case("{platform: openshift}", Platform::Kubernetes, None)]
#[case("{platform: kubernetes}", Platform::OpenShift, Some(1001))]
fn openshift_chooses_the_volumes_group(#[case] spec: &str, #[case] detected: Platform, #[case] expected: Option<i64>) {
    let (resource, settings) = (fixtures::resource(&format!("spec: {spec}")), Settings::default());
    let set = stateful_set(&validate::cluster(&resource, &settings, detected).unwrap(), Database, &inputs(), 3);
    let security = set.unwrap().spec.unwrap().template.spec.unwrap().security_context.unwrap();
    assert_eq!((security.fs_group, security.supplemental_groups), (expected, Some(vec![1001])));
}

#[rstest]
#[case::no_key(&[], ["", ""])]
#[case::password(&[("pmmserver", "a")], ["admin", "internal-db/pmmserver"])]
#[case::api_key(&[("pmmserver", "a"), ("pmmserverkey", "b")], ["api_key", "internal-db/pmmserverkey"])]
fn pmm_logs_in_with_what_there_is(#[case] users: &[(&str, &str)], #[case] expected: [&str; 2]) {
    let pod = pod_with(PMM, Proxy, &Inputs { users: secret_data(users), ..inputs() });
    let client = named(&pod["containers"], "pmm-client");
    assert_eq!(client.is_null(), users.is_empty());
    assert_eq!(["PMM_USER", "PMM_PASSWORD"].map(|name| variable(client, name)), expected);
    assert_eq!(["USERNAME", "PASSWORD"].map(|name| variable(client, &format!("PMM_AGENT_SERVER_{name}"))), expected);
}

#[test]
fn the_databases_pmm_client_registers_a_mysql_service() {
    let client = &pod("pmm: {enabled: true, image: p, pxcParams: --a}", Database)["containers"][0];
    let found = ["DB_TYPE", "DB_PORT", "DB_ARGS", "PMM_ADMIN_CUSTOM_PARAMS"].map(|name| variable(client, name));
    assert_eq!(found, ["mysql", "33062", "--query-source=perfschema", "--a"]);
    assert!(!names(&client["env"]).contains("MONITOR_") && !names(&client["env"]).contains("PMM_USER"));
    assert_eq!(client["volumeMounts"], json!([{"name": "bin", "mountPath": "/var/lib/mysql"}]));
}
