use super::*;
use crate::{
    engine::Member,
    snapshot::{Hardening, Identity},
};

const HOSTS: &str = "db-mgmd-0.db-mgmd.ns.svc:1186,db-mgmd-1.db-mgmd.ns.svc:1186";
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
     --ndb-cluster-connection-pool=1",
    "--ndb-extra-logging=99 --log-error-verbosity=3"
)]
fn the_agent_runs_the_program(#[case] node_type: NodeType, #[case] program: &str, #[case] verbose: &str) {
    let expected = format!("/var/lib/ndb/bin/ndb-agent run -- {}", program.replace("HOSTS", HOSTS));
    let mut snapshot = snapshot("");
    assert_eq!(command(&template(&snapshot, node_type)["spec"]["containers"][0]), expected);
    snapshot.platform.debug = true;
    assert_eq!(command(&template(&snapshot, node_type)["spec"]["containers"][0]), format!("{expected} {verbose}"));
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
#[case(Management, &[2])]
#[case(Data, &[4])]
#[case(Server, &[150, 151])]
fn every_container_can_tell_which_node_it_is(#[case] node_type: NodeType, #[case] ids: &[u8]) {
    for container in containers(&pod("mysqlNode: {connectionPoolSize: 2}", node_type)) {
        let value = |variable: &Value| match variable["valueFrom"]["fieldRef"]["fieldPath"].as_str() {
            Some("metadata.name") => format!("db-{node_type}-1"),
            Some("metadata.namespace") => "ns".to_owned(),
            _ => variable["value"].as_str().unwrap_or_default().to_owned(),
        };
        let variables = items(&container["env"]).map(|it| (it["name"].as_str().unwrap().to_owned(), value(it)));
        let member = Member::from_env(&variables.collect()).unwrap();
        assert_eq!(member.ids().iter().map(|id| id.get()).collect::<Vec<_>>(), ids);
        assert_eq!(member.host(), format!("db-{node_type}-1.db-{node_type}.ns.svc.cluster.local"));
        assert_eq!(named(&container["env"], "NDB_CONNECTSTRING")["value"], format!("nodeid=147,{HOSTS}"));
    }
}

#[rstest]
#[case(Management, (1, 20, 60), "{tcpSocket: {port: 1186}}")]
#[case(Data, (2, 2, 450), "null")]
#[case(Server, (2, 5, 150), "{exec: {command: [/var/lib/ndb/bin/ndb-agent, probe]}, timeoutSeconds: 5}")]
fn probes_never_kill_a_started_node(#[case] node_type: NodeType, #[case] start: (u8, u8, u16), #[case] ready: &str) {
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
#[case::defaults("", 529_518_864)]
#[case::any_letter_case("datamemory: 108M", 529_518_864 + (11 << 20))]
#[case::transactions_given("TransactionMemory: 1G", 529_518_864 - 10_276_044 + (1 << 30))]
#[case::redo_for_each_part("RedoBuffer: 1024k, NoOfFragmentLogParts: 8", 529_518_864 - (120 << 20) + 4)]
#[case::hexadecimal("IndexMemory: '0x10K'", 529_518_864 + (16 << 10))]
#[case::octal("IndexMemory: ' 010'", 529_518_864 + 8)]
#[case::no_number("DataMemory: 10 MB, RedoBuffer: -1, IndexMemory: G", 529_518_864)]
#[case::too_large_for_ndb("DataMemory: 99999999999G", 529_518_864)]
#[case::overflow("RedoBuffer: 9999999999G, DataMemory: 9999999999G", i64::MAX)]
fn a_data_node_requests_its_estimate(#[case] config: &str, #[case] bytes: i64) {
    let pod = pod(&format!("dataNode: {{config: {{{config}}}}}"), Data);
    assert_eq!(pod["containers"][0]["resources"], json!({"requests": {"memory": bytes.to_string()}}));
    assert_eq!(pod["initContainers"][0]["resources"], Value::Null);
}

#[rstest]
#[case::low_limit("limits: {memory: 400Mi}", "{memory: 400Mi}")]
#[case::high_limit("limits: {memory: 1Gi}", "{memory: '529518864'}")]
#[case::own_request("requests: {memory: 100Mi}", "{memory: 100Mi}")]
#[case::another_resource("requests: {cpu: 1}, limits: {cpu: 2}", "{cpu: '1', memory: '529518864'}")]
fn the_estimate_never_exceeds_the_limit_or_replaces_a_request(#[case] resources: &str, #[case] requests: &str) {
    let pod = pod(&format!("dataNode: {{ndbPodSpec: {{resources: {{{resources}}}}}}}"), Data);
    assert_eq!(pod["containers"][0]["resources"]["requests"], yaml::<Value>(requests));
}

#[test]
fn resources_go_to_every_container() {
    let pod = pod("mysqlNode: {ndbPodSpec: {resources: {limits: {cpu: 500m}, claims: [{name: gpu}]}}}", Server);
    let resources: Vec<_> = containers(&pod).map(|container| &container["resources"]).collect();
    assert_eq!(resources, [&json!({"limits": {"cpu": "500m"}}); 3]);
}

#[rstest]
#[case(Management, ["mysqld", "ndbmtd", "mgmd"])]
#[case(Data, ["mgmd", "mysqld", "ndbmtd"])]
#[case(Server, ["mgmd", "ndbmtd", "mysqld"])]
fn pods_prefer_to_be_apart(#[case] node_type: NodeType, #[case] avoided: [&str; 3]) {
    let term = |(other, weight)| {
        let selector = json!({"matchLabels": {keys::NODE_TYPE: other}});
        json!({"weight": weight, "podAffinityTerm": {"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"}})
    };
    let terms: Vec<_> = avoided.into_iter().zip([5, 25, 50]).map(term).collect();
    let expected = json!({"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": terms}});
    assert_eq!(pod("", node_type)["affinity"], expected);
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
#[case(Data, "bin run data tde")]
#[case(Server, "bin run data cnf /docker-entrypoint-initdb.d/")]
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
