use super::*;
use crate::{
    engine::Member,
    snapshot::{Hardening, Identity},
};

const HOSTS: &str = "db-mgmd-0.db-mgmd-headless.ns.svc:1186,db-mgmd-1.db-mgmd-headless.ns.svc:1186";
const EVERYTHING: &str = "tdeSecretName: key, mysqlNode: {myCnf: a, initScripts: {sql: [a]}}";

fn template(snapshot: &Snapshot, node_type: NodeType) -> Value {
    json!(build(snapshot, |cluster| pod_template(cluster, node_type)))
}

fn pod(spec: &str, node_type: NodeType) -> Value {
    template(&snapshot(spec), node_type)["spec"].take()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// In the order in which they run.
fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    items(&pod["initContainers"]).chain(items(&pod["containers"]))
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    items(list).find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
}

fn command(container: &Value) -> String {
    items(&container["command"]).map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[rstest]
#[case(Management, "/usr/sbin/ndb_mgmd -f /var/lib/ndb/config/config.ini --initial --nodaemon --config-cache=0", "-v")]
#[case(Data, "/usr/sbin/ndbmtd -c HOSTS --foreground", "-v")]
#[case(
    Server,
    "mysqld --ndbcluster --ndb-connectstring=HOSTS --user=mysql --datadir=/var/lib/ndb/data \
     --ndb-cluster-connection-pool=1 --ssl-cert=/var/lib/ndb/tls/tls.crt --ssl-key=/var/lib/ndb/tls/tls.key \
     --ssl-ca=/var/lib/ndb/tls/ca.crt --default-storage-engine=NDBCLUSTER",
    "--ndb-extra-logging=99 --log-error-verbosity=3"
)]
fn the_agent_runs_the_program(#[case] node_type: NodeType, #[case] program: &str, #[case] verbose: &str) {
    let expected = format!("/var/lib/ndb/bin/ndb-agent run -- {}", program.replace("HOSTS", HOSTS));
    let mut snapshot = snapshot("");
    assert_eq!(command(&template(&snapshot, node_type)["spec"]["containers"][0]), expected);
    snapshot.platform.debug = true;
    assert_eq!(command(&template(&snapshot, node_type)["spec"]["containers"][0]), format!("{expected} {verbose}"));
}

#[rstest]
#[case("default-storage-engine=InnoDB", "--default-storage-engine")]
#[case("ssl_ca=/clients.pem", "--ssl-ca")]
fn the_command_line_does_not_override_what_my_cnf_chooses(#[case] option: &str, #[case] flag: &str) {
    let pod = pod(&format!("mysqlNode: {{myCnf: '{option}'}}"), Server);
    assert!(!command(&pod["containers"][0]).contains(flag));
}

#[test]
fn no_pod_gets_the_authoritys_key_and_only_a_server_gets_its_own() {
    let keys = |node_type| {
        let pod = pod("", node_type);
        items(&named(&pod["volumes"], layout::TLS_VOLUME)["secret"]["items"])
            .map(|it| it["key"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(json!(NodeType::ALL.map(keys)), json!([[], ["ca.crt"], ["ca.crt", "tls.crt", "tls.key"]]));
}

#[test]
fn a_server_is_initialised_as_it_will_run() {
    let pod = pod(&format!("imagePullPolicy: Never, {EVERYTHING}"), Server);
    let [install, initialise, main] = containers(&pod).collect::<Vec<_>>()[..] else { unreachable!() };
    assert_eq!(command(install), "/ndb-agent install");
    assert_eq!([&install["image"], &install["imagePullPolicy"]], ["agent:1", "IfNotPresent"]);
    assert_eq!([&initialise["image"], &initialise["imagePullPolicy"]], ["ndb:1", "Never"]);
    assert!(command(main).contains("-- mysqld --defaults-file=/var/lib/ndb/cnf/my.cnf --ndbcluster"));
    assert_eq!(command(initialise), command(main).replace(" run ", " initialise "));
    assert_eq!(initialise["volumeMounts"], main["volumeMounts"]);

    let source = |name| &named(&initialise["env"], name)["valueFrom"]["secretKeyRef"];
    assert_eq!(*source("MYSQL_ROOT_PASSWORD"), json!({"name": "db-mysqld-root-password", "key": "password"}));
    assert_eq!(*source("NDB_OPERATOR_PASSWORD"), json!({"name": "db-ndb-operator-password", "key": "password"}));
    assert!(!json!([install, main]).to_string().contains("secretKeyRef"));
}

#[rstest]
#[case(Management, &[2], "db-mgmd-headless")]
#[case(Data, &[4], "db-ndbmtd")]
#[case(Server, &[150, 151], "db-mysqld-headless")]
fn every_container_can_tell_which_node_it_is(#[case] node_type: NodeType, #[case] ids: &[u8], #[case] service: &str) {
    for container in containers(&pod("mysqlNode: {connectionPoolSize: 2}", node_type)) {
        let value = |variable: &Value| match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
            Some("metadata.name") => format!("db-{node_type}-1"),
            Some("metadata.namespace") => "ns".to_owned(),
            _ => variable["value"].as_str().unwrap_or_default().to_owned(),
        };
        let variables = items(&container["env"]).map(|it| (it["name"].as_str().unwrap().to_owned(), value(it)));
        let member = Member::from_env(&variables.collect()).unwrap();
        assert_eq!(member.ids().iter().map(|id| id.get()).collect::<Vec<_>>(), ids);
        assert_eq!(member.host(), format!("db-{node_type}-1.{service}.ns.svc.cluster.local"));
        assert_eq!(named(&container["env"], "NDB_CONNECTSTRING")["value"], format!("nodeid=147,{HOSTS}"));
    }
}

#[rstest]
#[case(Management, (1, 20, 60), "{tcpSocket: {port: 1186}}")]
#[case(Data, (2, 2, i32::MAX), "null")]
#[case(Server, (2, 5, i32::MAX), "{exec: {command: [/var/lib/ndb/bin/ndb-agent, probe]}, timeoutSeconds: 5}")]
fn probes_never_kill_a_started_node(#[case] node_type: NodeType, #[case] start: (u8, u8, i32), #[case] ready: &str) {
    let main = &pod("", node_type)["containers"][0];
    let (exec, (period, timeout, failures)) = (json!({"command": [layout::AGENT, "probe"]}), start);
    let startup =
        json!({"exec": exec, "periodSeconds": period, "timeoutSeconds": timeout, "failureThreshold": failures});
    assert_eq!([&main["startupProbe"], &main["readinessProbe"]], [&startup, &yaml(ready)]);
    assert_eq!(main["livenessProbe"], Value::Null);
}

#[test]
fn a_management_node_knows_which_file_to_expect() {
    let template = template(&Snapshot { config_version: 5, ..snapshot("") }, Management);
    assert_eq!(named(&template["spec"]["containers"][0]["env"], "NDB_CONFIG_VERSION")["value"], "5");
}

#[test]
fn a_data_node_has_time_to_stop_cleanly() {
    let pod = pod("", Data);
    assert_eq!(command(&pod["containers"][0]["lifecycle"]["preStop"]["exec"]), "/var/lib/ndb/bin/ndb-agent stop");
    assert_eq!(pod["terminationGracePeriodSeconds"], 60);
}

#[test]
fn a_deleted_server_serves_until_it_has_left_its_services() {
    assert_eq!(pod("", Server)["containers"][0]["lifecycle"], json!({"preStop": {"sleep": {"seconds": 5}}}));
}

#[test]
fn the_encryption_password_is_a_file_and_no_template_wipes_a_node() {
    let template = template(&snapshot("tdeSecretName: key"), Data);
    let (pod, main) = (&template["spec"], &template["spec"]["containers"][0]);
    let secret = json!({"secretName": "key", "items": [{"key": "password", "path": "password"}]});
    assert_eq!(named(&pod["volumes"], "ndbmtd-tde-vol")["secret"], secret);
    assert_eq!(named(&main["volumeMounts"], "ndbmtd-tde-vol")["mountPath"], layout::ENCRYPTION);
    assert_eq!(template["metadata"]["annotations"][keys::KEY_ID], "0123-abcd");
    assert_eq!(named(&main["env"], "NDB_KEY_ID")["value"], "0123-abcd");
    assert_eq!(command(main), format!("/var/lib/ndb/bin/ndb-agent run -- /usr/sbin/ndbmtd -c {HOSTS} --foreground"));
}

#[rstest]
fn nothing_from_outside_reaches_a_command_or_a_variable(#[values(Management, Data, Server)] node_type: NodeType) {
    let pod = pod("dataNode: {config: {A: $(B)}}, mysqlNode: {myCnf: a=$(B), rootHost: $(B)}", node_type);
    assert!(!pod.to_string().contains('$'));
    assert_eq!(pod["enableServiceLinks"], false);
}

#[rstest]
#[case::generation(|it: &mut Snapshot| it.generation += 1, &[])]
#[case::more_servers(|it: &mut Snapshot| it.spec.mysql_node.as_mut().unwrap().node_count += 1, &[])]
#[case::root_host(|it: &mut Snapshot| it.spec.mysql_node.as_mut().unwrap().root_host.push('a'), &[])]
#[case::config_ini(|it: &mut Snapshot| it.config_version += 1, &NodeType::ALL)]
#[case::my_cnf(|it: &mut Snapshot| it.my_cnf_version += 1, &[Server])]
#[case::key(|it: &mut Snapshot| it.key_id.push('0'), &[Data])]
#[case::one_agent(|it: &mut Snapshot| it.agent_images.extend([(Management, "b".to_owned())]), &[Management])]
fn a_change_restarts_only_the_pods_that_need_it(#[case] edit: fn(&mut Snapshot), #[case] expected: &[NodeType]) {
    let before = snapshot(&format!("managementNode: {{config: {{A: 1}}}}, {EVERYTHING}"));
    let mut after = before.clone();
    edit(&mut after);
    let changed = NodeType::ALL.into_iter().filter(|it| template(&before, *it) != template(&after, *it));
    assert_eq!(changed.collect::<Vec<_>>(), expected);
}

#[rstest]
#[case::defaults("", 921)]
#[case::any_letter_case("datamemory: 108M", 921 + 11)]
#[case::transactions_given("TransactionMemory: 1G", 921 - 9 + 1024)]
#[case::redo_for_each_part("RedoBuffer: 1024k, NoOfFragmentLogParts: 8", 921 - 120 + 64)]
#[case::hexadecimal("IndexMemory: '0x10M'", 921 + 16)]
#[case::octal("IndexMemory: ' 010M'", 921 + 8)]
#[case::no_number("DataMemory: 10 MB, RedoBuffer: -1, IndexMemory: G", 921)]
#[case::too_large_for_ndb("DataMemory: 99999999999G", 921)]
#[case::overflow("RedoBuffer: 9999999999G, DataMemory: 9999999999G", i64::MAX >> 20)]
fn a_data_node_requests_its_estimate(#[case] config: &str, #[case] mebibytes: i64) {
    let pod = pod(&format!("dataNode: {{config: {{{config}}}}}"), Data);
    assert_eq!(pod["containers"][0]["resources"], json!({"requests": {"memory": format!("{mebibytes}Mi")}}));
    assert_eq!(pod["initContainers"][0]["resources"], pod["containers"][0]["resources"]);
}

#[rstest]
#[case::management(Management, "", "64Mi")]
#[case::defaults(Server, "", "678Mi")]
#[case::small(Server, r#"myCnf: "performance-schema=0\ninnodb-buffer-pool-size=16m""#, "316Mi")]
#[case::large(Server, "myCnf: innodb_buffer_pool_size=1G, connectionPoolSize: 3", "1638Mi")]
fn the_other_nodes_request_memory_too(#[case] node_type: NodeType, #[case] servers: &str, #[case] expected: &str) {
    let pod = pod(&format!("mysqlNode: {{{servers}}}"), node_type);
    assert_eq!(pod["containers"][0]["resources"], json!({"requests": {"memory": expected}}));
}

#[rstest]
#[case::a_limit_is_the_request_too("limits: {memory: 400Mi}", "null")]
#[case::own_request("requests: {memory: 100Mi}", "{memory: 100Mi}")]
#[case::another_resource("requests: {cpu: 1}, limits: {cpu: 2}", "{cpu: '1', memory: 921Mi}")]
fn the_estimate_never_exceeds_the_limit_or_replaces_a_request(#[case] resources: &str, #[case] requests: &str) {
    let pod = pod(&format!("dataNode: {{ndbPodSpec: {{resources: {{{resources}}}}}}}"), Data);
    assert_eq!(pod["containers"][0]["resources"]["requests"], yaml::<Value>(requests));
}

#[test]
fn resources_go_to_every_container() {
    let pod = pod("mysqlNode: {ndbPodSpec: {resources: {limits: {memory: 1Gi}, claims: [{name: gpu}]}}}", Server);
    let resources: Vec<_> = containers(&pod).map(|container| &container["resources"]).collect();
    assert_eq!(resources, [&json!({"limits": {"memory": "1Gi"}}); 3]);
}

/// What the scheduler holds against a pod named `other`, of `cluster`, on the machine of a pod of `node_type`.
fn aversion(node_type: NodeType, cluster: &str, other: &str) -> u64 {
    let other_type = NodeType::of_pod(other).unwrap().1.name();
    let labels =
        json!({keys::CLUSTER: cluster, keys::NODE_TYPE: other_type, "statefulset.kubernetes.io/pod-name": other});
    let pod = pod("", node_type);
    let terms = items(&pod["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"]);
    let selects = |term: &&Value| {
        quorate_common::child::contains(&labels, &term["podAffinityTerm"]["labelSelector"]["matchLabels"])
    };
    terms.filter(selects).map(|term| term["weight"].as_u64().unwrap()).sum()
}

#[test]
fn a_data_pod_avoids_its_clusters_data_pods_most_and_the_first_arbitrator_next() {
    // The scheduler also counts what the pod that is there already holds against the newcomer.
    let beside = |other, its_type| aversion(Data, "db", other) + aversion(its_type, "db", "db-ndbmtd-0");
    let (first, second) = (beside("db-mgmd-0", Management), beside("db-mgmd-1", Management));
    let order = [beside("db-mysqld-0", Server), second, first, first + second, beside("db-ndbmtd-1", Data)];
    assert!(order.is_sorted_by(|a, b| a < b), "{order:?}");
    assert_eq!(aversion(Data, "other", "other-ndbmtd-0"), 0);
    assert!(aversion(Management, "db", "db-mgmd-1") < aversion(Management, "db", "db-ndbmtd-0"));
}

#[test]
fn placement_is_copied_and_each_part_of_affinity_is_replaced_alone() {
    let wished = |wishes: &str| pod(&format!("managementNode: {{ndbPodSpec: {wishes}}}"), Management);
    let wishes = "{nodeSelector: {disk: ssd}, schedulerName: ours, tolerations: [{operator: Exists}]}";
    assert!(quorate_common::child::contains(&wished(wishes), &yaml(wishes)));
    assert_eq!(wished("{schedulerName: '', resources: {limits: {}}}"), pod("", Management));

    let default = &pod("", Management)["affinity"]["podAntiAffinity"];
    let affinity = |given: &str| wished(&format!("{{affinity: {given}}}"))["affinity"].take();
    assert_eq!(affinity("{nodeAffinity: {}}"), json!({"nodeAffinity": {}, "podAntiAffinity": default}));
    assert_eq!(affinity("{podAntiAffinity: {}}"), json!({"podAntiAffinity": {}}));
}

#[test]
fn the_users_pull_secret_comes_first_and_none_comes_twice() {
    let mut snapshot = snapshot("imagePullSecretName: b");
    snapshot.platform.pull_secrets = ["a", "b", "a"].map(str::to_owned).into();
    assert_eq!(template(&snapshot, Data)["spec"]["imagePullSecrets"], json!([{"name": "b"}, {"name": "a"}]));
}

#[test]
fn scripts_are_sorted_and_each_has_one_file() {
    let volume = |scripts: &str| {
        let pod = pod(&format!("mysqlNode: {{initScripts: {scripts}}}"), Server);
        named(&pod["volumes"], "mysqld-init-scripts-vol")["projected"].clone()
    };
    let expected = "sources:
        - configMap: {name: a, items: [{key: b_c, path: a_b_c.sql}, {key: z, path: a_z.sql}]}
        - configMap: {name: b, items: [{key: c, path: b_c.sql}]}";
    assert_eq!(volume("{b: [c], a: [z, b_c, z], empty: []}"), yaml::<Value>(expected));
    assert_eq!(volume("{empty: []}"), Value::Null);
}

#[rstest]
#[case(Management, "bin run data config")]
#[case(Data, "bin run tls tde")]
#[case(Server, "bin run tls cnf /docker-entrypoint-initdb.d/")]
fn the_main_container_mounts_each_volume(#[case] node_type: NodeType, #[case] expected: &str) {
    let pod = pod(EVERYTHING, node_type);
    let mounts = &pod["containers"][0]["volumeMounts"];
    let path = |volume: &Value| named(mounts, volume["name"].as_str().unwrap())["mountPath"].as_str().unwrap();
    let paths: Vec<_> = items(&pod["volumes"]).map(path).collect();
    assert_eq!(paths.join(" ").replace("/var/lib/ndb/", ""), expected);
    assert!(!pod.to_string().contains("securityContext"));
}

#[rstest]
#[case(Hardening::As(Identity { user: 1, group: 2, fs_group: 3 }), "runAsUser: 1, runAsGroup: 2, fsGroup: 3")]
#[case(Hardening::AsAssigned, "")]
fn a_hardened_pod_is_restricted_and_a_server_can_still_write(
    #[case] hardening: Hardening,
    #[case] ids: &str,
    #[values(Management, Data, Server)] node_type: NodeType,
) {
    let mut snapshot = snapshot("");
    snapshot.platform.hardening = hardening;
    let pod = &template(&snapshot, node_type)["spec"];
    let expected = format!("{{runAsNonRoot: true, seccompProfile: {{type: RuntimeDefault}}, {ids}}}");
    assert_eq!(pod["securityContext"], yaml::<Value>(&expected));
    for container in containers(pod) {
        let is_server = command(container).contains("-- mysqld");
        let mut expected: Value =
            yaml("{privileged: false, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}");
        expected["readOnlyRootFilesystem"] = (!is_server).into();
        assert_eq!(container["securityContext"], expected);
        assert_eq!(items(&container["volumeMounts"]).any(|it| it["mountPath"] == "/var/run/mysqld"), is_server);
    }
}
