use rstest::rstest;
use serde_json::{Value, json};

use super::{job::Order, stateful_set::Workload, *};
use crate::{
    Settings,
    crd::{JobType, Operation, Purpose},
    fixtures::{NOW, members, rsm, yaml},
    plan::{Record, first_children},
    roster::Roster,
    validate,
};

fn with_group<T>(patch: &str, settings: &Settings, use_group: impl FnOnce(&Group) -> T) -> T {
    use_group(&validate::group(&rsm(patch), settings).unwrap())
}

/// The first children of the patched RSM, by `Kind/name`.
fn children_with(patch: &str, settings: &Settings) -> Value {
    let children = with_group(patch, settings, first_children);
    children.iter().map(|child| (format!("{}/{}", child.kind(), child.name()), child.body().clone())).collect()
}

fn children(patch: &str) -> Value {
    children_with(patch, &Settings::default())
}

fn pod(patch: &str) -> Value {
    children(patch)["StatefulSet/db"]["spec"]["template"]["spec"].take()
}

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

fn env(container: &Value, name: &str) -> Value {
    container["env"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .map_or(Value::Null, |it| it["value"].clone())
}

#[test]
fn children_are_owned_and_labelled_with_no_finalizer_and_the_stateful_set_comes_after_what_it_needs() {
    let patch = "spec: {alternativeServices: [{metadata: {name: ro, finalizers: [a/b]}}]}";
    let children = with_group(patch, &Settings::default(), first_children);
    let names: Vec<_> = children.iter().map(|child| child.name()).collect();
    assert_eq!(names, ["db-headless", "db", "ro", "db-rsm-env", "db", "db"]);
    for metadata in children.iter().map(|child| &child.body()["metadata"]) {
        assert_eq!(metadata["labels"]["workloads.kubeblocks.io/managed-by"], "ReplicatedStateMachine");
        assert_eq!(metadata["labels"]["workloads.kubeblocks.io/instance"], "db");
        assert_eq!(column(&metadata["ownerReferences"], "controller"), json!([true]));
        assert_eq!((&metadata["namespace"], &metadata["finalizers"]), (&json!("ns"), &Value::Null));
    }
}

#[test]
fn annotations_are_routed_by_suffix() {
    let children = children(
        "
metadata:
  annotations:
    {a.headless.rsm: h, a.svc.rsm: s, a.alternative.rsm: x, a.cm.rsm: c, a: plain, a.other.rsm: lost,
     kubectl.kubernetes.io/last-applied-configuration: '{}'}
spec:
  service: {metadata: {annotations: {a: overruled, b: kept}}}
  alternativeServices: [{metadata: {name: ro, annotations: {a: overruled}}}]",
    );
    let annotations = |child: &str| &children[child]["metadata"]["annotations"];
    assert_eq!(annotations("Service/db-headless"), &json!({"a": "h"}));
    assert_eq!(annotations("Service/db"), &json!({"a": "s", "b": "kept"}));
    assert_eq!(annotations("Service/ro"), &json!({"a": "x"}));
    assert_eq!(annotations("ConfigMap/db-rsm-env"), &json!({"a": "c"}));
    let note = &annotations("StatefulSet/db")["quorate.dev/agent-image"];
    assert_eq!(annotations("StatefulSet/db"), &json!({"a": "plain", "quorate.dev/agent-image": note}));
}

#[test]
fn compatibility_mode_uses_the_clusters_labels_and_never_an_empty_selector() {
    let settings = Settings { compatibility_mode: true, ..Settings::default() };
    let patch = "metadata: {labels: {app.kubernetes.io/instance: c1, app.kubernetes.io/name: etcd, team: a}}";
    let children = children_with(patch, &settings);
    let labels = json!({"app.kubernetes.io/instance": "c1", "app.kubernetes.io/name": "etcd"});
    assert_eq!(children["Service/db"]["metadata"]["labels"], labels);
    assert_eq!(children["Service/db-headless"]["spec"]["selector"], json!({"app.kubernetes.io/instance": "c1"}));
    assert_eq!(
        children["ConfigMap/db-rsm-env"]["metadata"]["labels"]["apps.kubeblocks.io/config-type"],
        "kubeblocks-env"
    );
    assert_eq!(children_with("{}", &settings)["Service/db-headless"]["spec"]["selector"], json!({"app": "db"}));
}

#[test]
fn the_headless_service_shows_unready_pods_and_each_port_once() {
    let children = children(
        "spec: {template: {spec: {containers: [
            {name: a, ports: [{name: client, containerPort: 1}, {containerPort: 2}, {containerPort: 2, protocol: UDP}]},
            {name: b, ports: [{name: again, containerPort: 1}, {name: client, containerPort: 3}, {containerPort: 3}]}]}}}",
    );
    let spec = &children["Service/db-headless"]["spec"];
    assert_eq!((&spec["clusterIP"], &spec["publishNotReadyAddresses"]), (&json!("None"), &json!(true)));
    assert_eq!(column(&spec["ports"], "name"), json!(["client", "tcp-2", "udp-2", "tcp-3"]));
    assert_eq!(column(&spec["ports"], "targetPort"), json!(["client", 2, 2, 3]));
}

#[rstest]
#[case::leader_only("{}", "selector", json!({"app": "db", "kubeblocks.io/role": "leader"}))]
#[case::no_roles("spec: {roles: null}", "selector", json!({"app": "db"}))]
#[case::expressions_only(
    "spec: {roles: null, selector: {matchLabels: null, matchExpressions: [{key: app, operator: Exists}]}}",
    "selector",
    json!({"app": "db"})
)]
#[case::affinity_is_kept("spec: {service: {spec: {sessionAffinity: ClientIP}}}", "sessionAffinity", json!("ClientIP"))]
#[case::ranges_are_kept("spec: {service: {spec: {loadBalancerSourceRanges: [a]}}}", "loadBalancerSourceRanges", json!(["a"]))]
#[case::local_by_default("spec: {service: {spec: {type: LoadBalancer}}}", "externalTrafficPolicy", json!("Local"))]
#[case::unless_set(
    "spec: {service: {spec: {type: LoadBalancer, externalTrafficPolicy: Cluster}}}",
    "externalTrafficPolicy",
    json!("Cluster")
)]
fn the_main_service(#[case] patch: &str, #[case] field: &str, #[case] expected: Value) {
    assert_eq!(children(patch)["Service/db"]["spec"][field], expected);
}

#[test]
fn alternative_services_need_no_main_one() {
    let children =
        children("spec: {service: null, alternativeServices: [{metadata: {name: ro}, spec: {selector: {a: b}}}]}");
    assert_eq!(children["Service/ro"]["spec"], json!({"selector": {"a": "b"}}));
    assert_eq!(children["Service/db"], Value::Null);
}

#[rstest]
#[case::by_name("{}", json!("2379"))]
#[case::omitted_target("spec: {service: {spec: {ports: [{port: 80}]}}}", json!("80"))]
#[case::undeclared_number("spec: {service: {spec: {ports: [{port: 80, targetPort: 81}]}}}", json!("81"))]
#[case::unmatched_name("spec: {service: {spec: {ports: [{port: 80, targetPort: web}]}}}", Value::Null)]
#[case::no_service("spec: {service: null}", Value::Null)]
fn the_service_port(#[case] patch: &str, #[case] expected: Value) {
    assert_eq!(env(&pod(patch)["containers"][1], "KB_RSM_SERVICE_PORT"), expected);
}

#[test]
fn a_member_update_strategy_forces_on_delete() {
    let patch =
        "spec: {memberUpdateStrategy: Serial, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}}";
    let stateful_set = &children(patch)["StatefulSet/db"];
    assert_eq!(stateful_set["spec"]["updateStrategy"], json!({"type": "OnDelete"}));
    assert_eq!(stateful_set["spec"]["serviceName"], "db-headless");
    assert_eq!(stateful_set["metadata"]["labels"]["rsm.workloads.kubeblocks.io/controller-generation"], "7");
}

#[rstest]
#[case::none_named("{}", "OnDelete")]
#[case::empty_as_go_writes_it("spec: {updateStrategy: {}}", "OnDelete")]
#[case::named("spec: {updateStrategy: {type: RollingUpdate}}", "RollingUpdate")]
#[case::a_partition("spec: {updateStrategy: {rollingUpdate: {partition: 1}}}", "RollingUpdate")]
#[case::no_roles("spec: {roles: null}", "RollingUpdate")]
fn the_operator_updates_a_group_with_roles_unless_told_otherwise(#[case] patch: &str, #[case] expected: &str) {
    assert_eq!(children(patch)["StatefulSet/db"]["spec"]["updateStrategy"]["type"], expected);
}

#[rstest]
#[case::respelled("volumeClaimTemplates: [{metadata: {name: a}, spec: {resources: {requests: {storage: 1024Mi}}, storageClassName: s}}]", &[])]
#[case::default_spelled_out("podManagementPolicy: OrderedReady", &[])]
#[case::policy("podManagementPolicy: Parallel", &["spec.podManagementPolicy"])]
#[case::class_removed("volumeClaimTemplates: [{metadata: {name: a}, spec: {resources: {requests: {storage: 1Gi}}}}]", &["spec.volumeClaimTemplates"])]
#[case::claims_removed("volumeClaimTemplates: []", &["spec.volumeClaimTemplates"])]
#[case::selector("selector: {matchLabels: {app: x}}, template: {metadata: {labels: {app: x}}}", &["spec.selector"])]
fn immutable_fields_are_never_sent_changed(#[case] change: &str, #[case] refused: &[&str]) {
    let claims = "[{metadata: {name: a}, spec: {resources: {requests: {storage: 1Gi}}, storageClassName: s}}]";
    let mut patch: Value = yaml(&format!("spec: {{volumeClaimTemplates: {claims}}}"));
    let before = children(&patch.to_string())["StatefulSet/db"]["spec"].take();
    json_patch::merge(&mut patch, &yaml(&format!("spec: {{{change}}}")));

    with_group(&patch.to_string(), &Settings::default(), |group| {
        let workload = Workload::new(group, Some(&serde_json::from_value(json!({"spec": before})).unwrap()), true);
        assert_eq!(workload.refused, refused);
        assert_eq!(json!(workload.pod_selector()), json!({"app": "db"}));
        assert!(quorate_common::child::contains(&workload.stateful_set(group, 3).body()["spec"], &before));
    });
}

#[test]
fn the_environment_describes_the_group() {
    let data = with_group("metadata: {labels: {app.kubernetes.io/component: my-db}}", &Settings::default(), |group| {
        let members = members("follower, leader, follower, learner");
        let listed = Roster { spec: group.spec, members: &members, now: NOW }.members_status();
        let record = Record { init_replicas: 3, ready_init_replicas: 3, ..Record::default() };
        env::config_map(group, &record, 4, &listed).body()["data"].clone()
    });
    for prefix in ["KB_RSM_", "KB_", "KB_MY_DB_"] {
        assert_eq!(data[format!("{prefix}LEADER")], "db-1");
        assert_eq!(data[format!("{prefix}FOLLOWERS")], "db-2,db-0");
        assert_eq!(data[format!("{prefix}3_HOSTNAME")], "db-3.db-headless");
    }
    assert_eq!([&data["KB_RSM_N"], &data["KB_REPLICA_COUNT"], &data["KB_MY_DB_N"]], ["4"; 3]);
    let uid = "0a1b2c3d-0000-0000-0000-123456789abc";
    assert_eq!([&data["KB_RSM_OWNER_UID"], &data["KB_CLUSTER_UID"], &data["KB_MY_DB_CLUSTER_UID"]], [uid; 3]);
    assert_eq!(data["KB_RSM_OWNER_UID_SUFFIX8"], "56789abc");
    assert_eq!([&data["KB_RSM_INIT_REPLICAS"], &data["KB_RSM_INITIALIZED"]], ["3", "true"]);
}

#[test]
fn a_new_group_without_a_component_has_no_leader_and_no_third_family() {
    let children = children("spec: {replicas: 1}");
    let keys: Vec<_> = children["ConfigMap/db-rsm-env"]["data"].as_object().unwrap().keys().cloned().collect();
    let expected = "KB_0_HOSTNAME KB_CLUSTER_UID KB_REPLICA_COUNT KB_RSM_0_HOSTNAME KB_RSM_INITIALIZED \
                    KB_RSM_INIT_REPLICAS KB_RSM_N KB_RSM_OWNER_UID KB_RSM_OWNER_UID_SUFFIX8";
    assert_eq!(keys.join(" "), expected);
    assert_eq!(children["ConfigMap/db-rsm-env"]["data"]["KB_RSM_INITIALIZED"], "false");
}

#[test]
fn only_the_users_containers_get_the_environment_and_last() {
    let pod =
        pod("spec: {template: {spec: {initContainers: [{name: i}], containers: [{name: a, envFrom: [{prefix: x}]}]}}}");
    let ours = json!({"configMapRef": {"name": "db-rsm-env", "optional": false}});
    assert_eq!(column(&pod["containers"], "envFrom"), json!([[{"prefix": "x"}, ours], null]));
    assert_eq!(pod["initContainers"], json!([{"name": "i"}]));
}

#[test]
fn the_sidecar_gets_its_variables_in_order() {
    let pod =
        pod("spec: {credential: {username: {value: root}, password: {valueFrom: {secretKeyRef: {name: s, key: k}}}}}");
    let sidecar = &pod["containers"][1];
    let expected = "KB_RSM_USERNAME KB_RSM_PASSWORD KB_RSM_ACTION_SVC_LIST KB_SERVICE_USER KB_SERVICE_PASSWORD \
                    KB_RSM_SERVICE_PORT KB_SERVICE_PORT KB_RSM_ROLE_UPDATE_MECHANISM KB_RSM_ROLE_PROBE_TIMEOUT \
                    KB_POD_NAME KB_NAMESPACE KB_POD_UID KB_NODENAME KB_SERVICE_CHARACTER_TYPE";
    assert_eq!(column(&sidecar["env"], "name"), json!(expected.split(' ').collect::<Vec<_>>()));
    assert_eq!(sidecar["env"][1]["valueFrom"], json!({"secretKeyRef": {"name": "s", "key": "k"}}));
    assert_eq!(env(sidecar, "KB_SERVICE_CHARACTER_TYPE"), "etcd");
    assert_eq!(column(&sidecar["ports"], "name"), json!(["kb-role-probe", "probe-grpc-port"]));
    assert_eq!(sidecar["readinessProbe"]["exec"]["command"], json!(["/rsm-agent", "check", "--port=50101"]));
    assert_eq!(probe::agent_port(&serde_json::from_value(pod).unwrap()), Some(7373));
}

#[test]
fn the_direct_mechanism_checks_by_http_with_the_probes_timing() {
    let pod = pod("spec: {roleProbe: {roleUpdateMechanism: DirectAPIServerEventUpdate, periodSeconds: 9}}");
    let expected: Value = yaml(
        "{httpGet: {path: /v1.0/checkrole, port: 7373}, initialDelaySeconds: 0, timeoutSeconds: 1, periodSeconds: 9, \
          successThreshold: 1, failureThreshold: 3}",
    );
    assert_eq!(pod["containers"][1]["readinessProbe"], expected);
}

#[rstest]
#[case::its_own_port("[{name: lorry-grpc-port, containerPort: 9}]", "[{name: lorry-grpc-port, containerPort: 9}]", 9)]
#[case::out_of_range(
    "[{name: lorry-grpc-port, containerPort: 0}]",
    "[{name: lorry-grpc-port, containerPort: 50101}]",
    50101
)]
#[case::missing("[]", "[{name: probe-grpc-port, containerPort: 50101, protocol: TCP}]", 50101)]
#[case::added_once(
    "[{name: probe-grpc-port, containerPort: 50101}]",
    "[{name: probe-grpc-port, containerPort: 50101}]",
    50101
)]
fn a_prober_in_the_template_is_wired_up_and_never_polled(#[case] ports: &str, #[case] after: &str, #[case] port: i32) {
    let prober =
        format!("{{name: kb-checkrole, image: lorry, env: [{{name: KB_POD_NAME, value: own}}], ports: {ports}}}");
    let pod = pod(&format!("spec: {{template: {{spec: {{containers: [{prober}]}}}}}}"));
    let prober = &pod["containers"][0];
    assert_eq!(column(&pod["containers"], "image"), json!(["lorry"]));
    assert_eq!(prober["ports"], yaml::<Value>(after));
    assert_eq!(
        prober["readinessProbe"]["exec"]["command"],
        json!(["/bin/grpc_health_probe", format!("-addr=:{port}")])
    );
    assert_eq!([env(prober, "KB_POD_NAME"), env(prober, "KB_RSM_ROLE_PROBE_TIMEOUT")], ["own", "1"]);
    assert_eq!(probe::agent_port(&serde_json::from_value(pod).unwrap()), None);
}

#[test]
fn custom_actions_get_containers_free_ports_and_their_commands_verbatim() {
    let pod = pod("
spec:
  roleProbe: {builtinHandlerName: null, customHandler: [{command: [echo, $(id) $$]}, {image: own, command: [b]}]}
  template: {spec: {containers: [{name: a, image: engine, ports: [{containerPort: 36501, hostPort: 36503}]}]}}");
    assert_eq!(column(&pod["containers"], "name"), json!(["a", "kb-role-probe", "action-0", "action-1"]));
    assert_eq!(env(&pod["containers"][1], "KB_RSM_ACTION_SVC_LIST"), "[36502,36504]");
    assert_eq!(env(&pod["containers"][1], "KB_SERVICE_CHARACTER_TYPE"), "custom");
    assert_eq!([&pod["containers"][2]["image"], &pod["containers"][3]["image"]], ["engine", "own"]);
    assert_eq!(pod["containers"][2]["args"], json!(["action", "--port=36502", "--", "echo", "$$(id) $$$$"]));
    assert_eq!(pod["initContainers"][0]["args"], json!(["install", "/role-probe/agent"]));
    assert_eq!(pod["volumes"], json!([{"name": "role-agent", "emptyDir": {}}]));
}

#[rstest]
#[case::borrows_the_next(JobType::Promote, "leave-image")]
#[case::its_own(JobType::MemberLeave, "leave-image")]
#[case::never_an_earlier_one(JobType::MemberJoin, "db:1")]
fn a_job(#[case] job: JobType, #[case] image: &str) {
    let patch = "
spec:
  credential: {username: {value: u}, password: {value: p}}
  template: {spec: {imagePullSecrets: [{name: pull}]}}
  membershipReconfiguration:
    {promoteAction: {command: [a]}, memberLeaveAction: {image: leave-image, command: [a]}, memberJoinAction: {command: [a]}}";
    let built = with_group(patch, &Settings::default(), |group| {
        let action = group.action(job).unwrap();
        job::job(group, Order { name: "j".into(), job, action, purpose: Purpose::Join, leader: 1, target: 3 })
    });
    let (spec, pod) = (&built.body()["spec"], &built.body()["spec"]["template"]["spec"]);
    let container = &pod["containers"][0];
    assert_eq!([&container["name"], &container["image"]], [&job.to_string(), image]);
    assert_eq!(column(&container["env"], "value"), json!(["db-1.db-headless", "2379", "db-3.db-headless", "u", "p"]));
    assert_eq!((&pod["restartPolicy"], &pod["imagePullSecrets"]), (&json!("OnFailure"), &json!([{"name": "pull"}])));
    assert_eq!(spec["activeDeadlineSeconds"], 600);
    assert_eq!(spec["template"]["metadata"]["labels"]["app"], Value::Null);
}

#[rstest]
#[case::the_engines_image("db:1", json!({"runAsUser": 7}), json!({"allowPrivilegeEscalation": false}))]
#[case::another_image("tools:1", Value::Null, Value::Null)]
fn actions_run_under_the_restrictions_of_their_image(#[case] image: &str, #[case] of_pod: Value, #[case] own: Value) {
    let patch = format!(
        "
spec:
  roleProbe: {{customHandler: [{{image: '{image}', command: [a]}}]}}
  membershipReconfiguration: {{promoteAction: {{image: '{image}', command: [a]}}}}
  template:
    spec:
      securityContext: {{runAsUser: 7}}
      containers:
      - {{name: db, image: 'db:1', securityContext: {{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true}}}}"
    );
    let built = with_group(&patch, &Settings::default(), |group| {
        let (job, action) = (JobType::Promote, group.action(JobType::Promote).unwrap());
        job::job(group, Order { name: "j".into(), job, action, purpose: Purpose::Join, leader: 1, target: 3 })
    });
    let job_pod = &built.body()["spec"]["template"]["spec"];
    assert_eq!([&job_pod["securityContext"], &job_pod["containers"][0]["securityContext"]], [&of_pod, &own]);
    assert_eq!(pod(&patch)["containers"][2]["securityContext"], own);
}

#[rstest]
#[case::no_account("{}", Value::Null, json!(false))]
#[case::the_default_account_mounted_for_the_members("{automountServiceAccountToken: true}", Value::Null, json!(false))]
#[case::an_account("{serviceAccountName: ops}", json!("ops"), Value::Null)]
#[case::an_account_not_mounted("{serviceAccountName: ops, automountServiceAccountToken: false}", json!("ops"), json!(false))]
fn a_job_has_a_token_only_of_a_named_account(#[case] pod: &str, #[case] account: Value, #[case] mounted: Value) {
    let patch =
        format!("spec: {{membershipReconfiguration: {{promoteAction: {{command: [a]}}}}, template: {{spec: {pod}}}}}");
    let built = with_group(&patch, &Settings::default(), |group| {
        let (job, action) = (JobType::Promote, group.action(JobType::Promote).unwrap());
        job::job(group, Order { name: "j".into(), job, action, purpose: Purpose::Join, leader: 1, target: 3 })
    });
    let pod = &built.body()["spec"]["template"]["spec"];
    assert_eq!([&pod["serviceAccountName"], &pod["automountServiceAccountToken"]], [&account, &mounted]);
}

#[rstest]
#[case::first(1, &[], "db-4-2-switchover")]
#[case::retry(2, &[], "db-4-2-switchover-r2")]
#[case::used_by_an_earlier_operation(1, &["db-4-2-switchover", "db-4-2-switchover-r2"], "db-4-2-switchover-r3")]
fn job_names(#[case] attempt: i32, #[case] taken: &[&str], #[case] expected: &str) {
    let operation: Operation = yaml(&format!("{{purpose: Leave, ordinal: 2, generation: 4, attempt: {attempt}}}"));
    let name = |group: &Group| job::name(group, &operation, JobType::Switchover, |name| taken.contains(&name));
    assert_eq!(with_group("{}", &Settings::default(), name), expected);
}

#[rstest]
#[case::one("replicas: 1", Value::Null)]
#[case::two("replicas: 2", Value::Null)]
#[case::three("replicas: 3", json!(1))]
#[case::four("replicas: 4", json!(1))]
#[case::five("replicas: 5", json!(2))]
#[case::turned_off("podDisruptionBudget: {enabled: false}", Value::Null)]
#[case::no_roles("roles: null, roleProbe: null", Value::Null)]
fn the_budget_keeps_a_majority(#[case] spec: &str, #[case] expected: Value) {
    assert_eq!(children(&format!("spec: {{{spec}}}"))["PodDisruptionBudget/db"]["spec"]["maxUnavailable"], expected);
}

#[rstest]
#[case::noted("{}", true, "agent:1")]
#[case::scaled("spec: {replicas: 5}", true, "agent:1")]
#[case::edited("spec: {template: {metadata: {annotations: {a: b}}}}", true, "agent:2")]
#[case::not_yet_founded("{}", false, "agent:2")]
fn an_upgrade_keeps_the_agent(#[case] patch: &str, #[case] founded: bool, #[case] image: &str) {
    let settings = |image: &str| Settings { agent_image: image.to_owned(), ..Settings::default() };
    let live = children_with("{}", &settings("agent:1"))["StatefulSet/db"].take();
    let live = serde_json::from_value(live).unwrap();
    let next =
        with_group(patch, &settings("agent:2"), |it| Workload::new(it, Some(&live), founded).stateful_set(it, 3));
    assert_eq!(next.body()["spec"]["template"]["spec"]["containers"][1]["image"], image);
}

#[test]
fn an_agent_of_an_earlier_protocol_is_replaced() {
    let settings = |image: &str| Settings { agent_image: image.to_owned(), ..Settings::default() };
    let mut live = children_with("{}", &settings("agent:1"))["StatefulSet/db"].take();
    let template = &mut live["spec"]["template"];
    template["metadata"].as_object_mut().unwrap().remove("annotations");
    let note =
        quorate_common::agent_image::Choice::new("agent:1", |_| serde_json::from_value(template.clone()).unwrap()).note;
    live["metadata"]["annotations"] = json!({NOTE: note});

    let live = serde_json::from_value(live).unwrap();
    let next = with_group("{}", &settings("agent:2"), |it| Workload::new(it, Some(&live), true).stateful_set(it, 3));
    assert_eq!(next.body()["spec"]["template"]["spec"]["containers"][1]["image"], "agent:2");
}

const SWITCHOVER: &str = "membershipReconfiguration: {switchoverAction: {command: [a]}}";

#[rstest]
#[case::by_default("{}", &["kubernetes.io/hostname", "topology.kubernetes.io/zone"])]
#[case::where_the_template_has_no_rule(
    "{topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]}",
    &["topology.kubernetes.io/zone"]
)]
#[case::and_not_against_one(
    "{affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [topologyKey: topology.kubernetes.io/zone]}}}",
    &["kubernetes.io/hostname"]
)]
fn members_prefer_to_be_apart(#[case] written: &str, #[case] keys: &[&str]) {
    let pod = pod(&format!("spec: {{template: {{spec: {written}}}}}"));
    let preferred = &pod["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"];
    let terms = column(preferred, "podAffinityTerm");
    assert_eq!(column(&terms, "topologyKey"), json!(keys));
    assert_eq!(terms[0]["labelSelector"], json!({"matchLabels": {"app": "db"}}));
}

#[test]
fn every_container_without_a_hook_of_its_own_waits_for_a_handover() {
    let containers = "[{name: db}, {name: own, lifecycle: {preStop: {sleep: {seconds: 1}}}}]";
    let pod = pod(&format!("spec: {{{SWITCHOVER}, template: {{spec: {{containers: {containers}}}}}}}"));
    let ours = json!({"httpGet": {"path": "/v1.0/hold/15/leader", "port": 7373}});
    assert_eq!(
        column(&column(&pod["containers"], "lifecycle"), "preStop"),
        json!([ours, {"sleep": {"seconds": 1}}, ours])
    );
}

#[rstest]
#[case::unchanged("", false)]
#[case::edited("template: {metadata: {annotations: {a: b}}}", true)]
fn the_last_releases_template_gets_the_additions_only_when_it_changes(#[case] edit: &str, #[case] gets_them: bool) {
    let mut live = children("{}")["StatefulSet/db"].take();
    let template = &mut live["spec"]["template"];
    template["spec"].as_object_mut().unwrap().remove("affinity").unwrap();
    for container in template["spec"]["containers"].as_array_mut().unwrap() {
        container.as_object_mut().unwrap().remove("terminationMessagePolicy").unwrap();
    }
    let build = |_: &str| serde_json::from_value(template.clone()).unwrap();
    let note = quorate_common::agent_image::Choice::new(&Settings::default().agent_image, build).note;
    live["metadata"]["annotations"] = json!({NOTE: note});

    let (before, live) = (live["spec"]["template"].clone(), serde_json::from_value(live).unwrap());
    let patch = format!("spec: {{{SWITCHOVER}, {edit}}}");
    let next = with_group(&patch, &Settings::default(), |it| Workload::new(it, Some(&live), true).stateful_set(it, 3));
    let after = &next.body()["spec"]["template"];
    assert_eq!(*after != before, gets_them);
    assert_eq!(after["spec"]["containers"][0]["lifecycle"].is_object(), gets_them);
}

#[test]
fn a_job_follows_the_node_affinity_and_an_action_has_resources() {
    let patch = "
spec:
  roleProbe: {builtinHandlerName: null, customHandler: [{command: [a]}]}
  membershipReconfiguration: {promoteAction: {command: [a]}}
  template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
    {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: Exists}]}]}}}}}";
    let built = with_group(patch, &Settings::default(), |group| {
        let (job, action) = (JobType::Promote, group.action(JobType::Promote).unwrap());
        job::job(group, Order { name: "j".into(), job, action, purpose: Purpose::Join, leader: 1, target: 3 })
    });
    let member = pod(patch);
    let affinity = json!({"nodeAffinity": member["affinity"]["nodeAffinity"]});
    assert_eq!(built.body()["spec"]["template"]["spec"]["affinity"], affinity);
    let action = member["containers"].as_array().unwrap().last().unwrap();
    assert_eq!([&action["name"], &action["resources"]["limits"]["memory"]], ["action-0", "512Mi"]);
}
