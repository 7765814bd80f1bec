//! What no scenario file can say: that failures are caught, and that two runs end alike.

mod machines;
mod ndb;

use std::path::Path;

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ConfigMap, Pod, Secret, Service},
    discovery::v1::EndpointSlice,
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, DynamicObject, ListParams, Patch, PatchParams},
};
use quorate_pxc::engine::{Engines, NodeState, Password};
use rstest::rstest;
use serde_json::{Value, json};

use super::*;

const READY: &str = "{expect: rsm/etcd, is: Ready}";

/// The steps, after the etcd example with the merge patch `with`.
fn scenario(with: &str, steps: &str) -> Scenario {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../operators/rsm/examples/test.yaml");
    Scenario::parse(&path, &format!("steps: [{{apply: etcd.yaml, with: {with}}}, {READY},\n{steps}]")).unwrap()
}

#[rstest]
#[case::unmet(
    "{expect: rsm/etcd, has: {status: {replicas: 4}}, within: 5s}",
    "after 5s, rsm etcd: status.replicas is 3, not 4"
)]
#[case::absent("{expect: pod/nobody, within: 0s}", "there is no pod/nobody")]
#[case::unknown_kind("{expect: pdos, count: 0}", "no kind `pdos`")]
#[case::unknown_kind_in_history("{expect: history, of: [create jbo/*], equals: []}", "no kind `jbo`")]
#[case::unknown_condition("{expect: rsm/etcd, is: not Degarded, within: 0s}", "no condition Degarded")]
#[case::wrong_route("{expect: service/etcd, routesTo: [etcd-1], within: 1s}", "routes to [\"etcd-0\"]")]
#[case::short_lived("{inject: hang, into: pod/etcd-1}, {expect: rsm/etcd, is: Ready, for: 1m}", "held for only")]
#[case::busy(
    "{inject: failing-action, into: promote}, {patch: rsm/etcd, with: {spec: {replicas: 4}}}, {expect: quiet, for: 5m}",
    "not quiet"
)]
#[case::accepted("{patch: rsm/etcd, with: {spec: {replicas: 4}}, refused: replicas}", "expected a refusal")]
#[case::misspelled_field("{patch: rsm/etcd, with: {spec: {replica: 4}}}", "spec.replica")]
#[case::nothing_to_delete("{delete: pods, labels: {a: b}}", "found no pods a=b")]
#[case::a_fault_of_another_engine("{inject: full-memory, into: pod/etcd-0}", "can have no effect on etcd-0")]
#[case::a_fault_of_another_operator("{inject: slow-action, into: bootstrap}", "applies no resource of pxc")]
#[case::a_name_for_an_image("{inject: broken-image, into: etcd}, {delete: pods}, {wait: 1m}", "no main container was")]
#[case::an_image_that_is_not_pulled("{inject: missing-image, into: etcd}, {wait: 1m}", "no pod had to pull")]
#[case::a_pod_that_never_comes("{inject: unschedulable, into: pod/etcd}, {wait: 1m}", "no pod of that name")]
#[case::volumes_that_exist_already("{inject: local-volumes}, {wait: 1m}", "no PersistentVolumeClaim was created")]
#[case::a_storage_that_is_not_used("{inject: storage-down}, {wait: 1m}", "no bucket was used")]
#[case::a_kind_that_is_not_written("{inject: failing-writes, into: ingress}, {wait: 1m}", "no operator wrote")]
#[case::a_fault_that_is_healed_too_soon(
    "{inject: failing-action, into: member-join}, {heal: failing-action}, {patch: rsm/etcd, with: {spec: {replicas: 4}}}, {wait: 1m}",
    "that action did not run while it lasted"
)]
#[case::a_mishap_that_never_comes("{mishap: 'crash:9999'}, {wait: 1m}", "never struck")]
#[case::a_filter_on_a_model("{expect: group/etcd, where: {leader: nobody}, within: 0s}", "there is no group/etcd")]
#[case::a_stuck_pod(
    "{apply: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a, envFrom: [configMapRef: {name: absent}]}]}}}, \
     {expect: pod/a, is: Ready, within: 5s}",
    r#"pod a is waiting (CreateContainerConfigError: configmap "absent" not found)"#
)]
#[case::unlike_a_fresh_cluster(
    "{inject: operator-down}, {wait: 1s}, {delete: service/etcd}, {expect: fresh}",
    "it ends with 0 of Service default/etcd, and a fresh cluster with 1"
)]
#[case::nothing_to_heal("{heal: hang}", "no hang to heal")]
fn a_step_that_does_not_hold_fails_with_its_line(#[case] steps: &str, #[case] expected: &str) {
    let failure = play(&scenario("{}", steps), None).unwrap().failure.unwrap();
    assert!(failure.contains("test.yaml:2: ") && failure.contains(expected), "{failure}");
}

#[rstest]
#[case::one_volume("{delete: pvc/data-etcd-0}", false)]
#[case::every_volume("{delete: pvc}", true)]
fn the_client_of_a_group_notices_when_its_writes_are_gone(#[case] wiping: &str, #[case] is_lost: bool) {
    let steps = format!(
        "{{inject: operator-down}}, {wiping}, {{delete: pods}}, {{wait: 1m}}, {{heal: operator-down}}, {READY}, \
         {{expect: group/etcd, has: {{hasLostWrites: {is_lost}}}, within: 0s}}"
    );
    assert_eq!(play(&scenario("{spec: {membershipReconfiguration: null}}", &steps), None).unwrap().failure, None);
}

/// The steps, after the blue and green applications.
fn merge_scenario(steps: &str) -> Scenario {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../operators/svc-merger/examples/test.yaml");
    Scenario::parse(&path, &format!("steps: [apply: apps.yaml, wait: 5s, {steps}]")).unwrap()
}

/// Plays `steps`, then acts in the operator's name, and returns the model's complaint.
fn complaint(steps: &str, act: impl AsyncFnOnce(kube::Client)) -> Option<String> {
    let scenario = scenario("{}", &format!("{{inject: operator-down}}, {steps}"));
    let run = async {
        let mut stage = Stage::set(Cluster::start(), &scenario).await.unwrap();
        stage.play(&scenario).await.unwrap();
        act(stage.cluster.connect("quorate-system", "rsm").client()).await;
        tokio::time::sleep(Duration::from_secs(30)).await;
        stage.cluster.failure()
    };
    in_virtual_time(run).unwrap()
}

#[test]
fn a_job_of_an_operator_needs_a_model() {
    let complaint = complaint("{wait: 1s}", async |client| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
        let job =
            serde_json::from_value(json!({"metadata": {"name": "new"}, "spec": {"template": {"spec": pod}}})).unwrap();
        Api::<k8s_openapi::api::batch::v1::Job>::namespaced(client, "default")
            .create(&Default::default(), &job)
            .await
            .unwrap();
    });
    assert_eq!(complaint.unwrap(), "the operator created Job new, which no model can run");
}

#[test]
fn a_broken_image_crashes_a_pod_that_has_no_model() {
    let steps = "{inject: broken-image, into: 'web:broken'}, \
        {patch: deployment/blue, with: [{op: replace, path: /spec/template/spec/containers/0/image, value: 'web:broken'}]}, \
        {expect: pods, where: {status: {containerStatuses: [{image: 'web:broken', restartCount: 2}]}}}";
    assert_eq!(play(&merge_scenario(steps), None).unwrap().failure, None);
}

async fn delete_pod_2(client: kube::Client) {
    Api::<Pod>::namespaced(client, "default").delete("etcd-2", &DeleteParams::default()).await.unwrap();
}

#[test]
fn the_model_objects_to_a_deletion_only_if_it_costs_the_quorum() {
    assert_eq!(complaint("{wait: 1s}", delete_pod_2), None);
    let complaint = complaint("{inject: hang, into: pod/etcd-1}", delete_pod_2);
    assert_eq!(complaint.unwrap(), "the operator deleted etcd-2, which cost etcd its quorum");
}

#[test]
fn the_model_objects_to_a_member_removed_with_no_leave() {
    let complaint = complaint("{wait: 1s}", async |client| {
        let patch = Patch::Merge(json!({"spec": {"replicas": 2}}));
        Api::<StatefulSet>::namespaced(client, "default").patch("etcd", &PatchParams::default(), &patch).await.unwrap();
    });
    assert_eq!(complaint.unwrap(), "the operator removed the pod of etcd-2, which is still a member of etcd");
}

#[test]
fn the_model_objects_to_the_deletion_of_the_last_copy() {
    let delete = async |client: kube::Client| {
        let claims = Api::<k8s_openapi::api::core::v1::PersistentVolumeClaim>::namespaced(client, "default");
        claims.delete("data-etcd-2", &DeleteParams::default()).await.unwrap();
    };
    assert_eq!(complaint("{delete: pvc/data-etcd-0}", delete), None);
    let complaint = complaint("{delete: pvc/data-etcd-0}, {inject: node-loss, into: pod/etcd-1}", delete);
    assert_eq!(complaint.unwrap(), "the operator deleted data-etcd-2, though no other member of etcd has the data");
}

#[test]
fn the_model_objects_to_two_leader_labels() {
    let complaint = complaint("{wait: 1s}", async |client| {
        let patch = Patch::Merge(json!({"metadata": {"labels": {"kubeblocks.io/role": "leader"}}}));
        Api::<Pod>::namespaced(client, "default").patch("etcd-1", &PatchParams::default(), &patch).await.unwrap();
    });
    assert_eq!(complaint.unwrap(), "the operator labelled etcd-0 and etcd-1 leader at once");
}

#[rstest]
#[case::a_leave_that_costs_the_quorum(
    "{inject: hang, into: pod/etcd-1}, {apply: {apiVersion: v1, kind: Pod, metadata: {name: job}, spec: {containers: [{
        name: member-leave, image: a,
        env: [{name: KB_RSM_LEADER_HOST, value: etcd-0.a}, {name: KB_RSM_TARGET_HOST, value: etcd-2.a}]}]}}}",
    "member-leave of etcd-2 cost etcd its quorum"
)]
#[case::a_second_group(
    "{inject: operator-down}, {delete: pod/etcd-2},
     {patch: configmap/etcd-rsm-env, with: {data: {KB_RSM_INITIALIZED: 'false', KB_RSM_INIT_REPLICAS: '5'}}}",
    "etcd-2 founds a second group of 5"
)]
#[case::a_missing_permission(
    "{patch: clusterrole/rsm, with: [{op: remove, path: /rules/8}]}, {patch: rsm/etcd, with: {spec: {replicas: 4}}}",
    "the chart's role lacks a permission"
)]
fn a_disaster_fails_the_run(#[case] steps: &str, #[case] expected: &str) {
    let failure = play(&scenario("{}", &format!("{steps}, {{wait: 1m}}")), None).unwrap().failure.unwrap();
    assert!(failure.contains(expected), "{failure}");
}

/// The children at the end of a run, less what tells of their past.
fn children(scenario: &Scenario) -> Value {
    let run = async {
        let mut stage = Stage::set(Cluster::start(), scenario).await.unwrap();
        stage.play(scenario).await.unwrap();
        let cluster = stage.cluster;
        let mut slices = cluster.list::<EndpointSlice>("default");
        slices.retain(|slice| slice.metadata.generate_name.is_none());
        json!([
            cluster.list::<Service>("default"),
            slices,
            cluster.list::<ConfigMap>("default"),
            cluster.list::<StatefulSet>("default"),
            cluster.list::<PodDisruptionBudget>("default")
        ])
    };
    let mut children = in_virtual_time(run).unwrap();
    forget_the_past(&mut children);
    children
}

fn forget_the_past(value: &mut Value) {
    const HISTORY: [&str; 13] = [
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "managedFields",
        "status",
        "clusterIP",
        "clusterIPs",
        "quorate.dev/applied-hash",
        "rsm.workloads.kubeblocks.io/controller-generation",
        "KB_RSM_INIT_REPLICAS",
        "newproj.controller.proj/source-deleted-at-generation",
        "percona.com/last-config-hash",
    ];
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_the_past),
        Value::Object(fields) => {
            fields.retain(|key, _| !HISTORY.contains(&key.as_str()));
            fields.values_mut().for_each(forget_the_past);
        }
        _ => {}
    }
}

#[test]
fn a_spec_reached_by_editing_gives_the_same_objects_as_one_created_afresh() {
    let detour = "{metadata: {annotations: {a: b, c.svc.rsm: d, e.cm.rsm: f, g.headless.rsm: h}, labels: {app.kubernetes.io/component: x}},
        spec: {replicas: 4, memberUpdateStrategy: null, credential: {username: {value: u}},
            roleProbe: {customHandler: [{command: [a]}], roleUpdateMechanism: DirectAPIServerEventUpdate},
            template: {metadata: {labels: {i: j}, annotations: {k: l}}, spec: {priorityClassName: m}},
            service: {metadata: {labels: {o: p}}, spec: {type: NodePort, sessionAffinity: ClientIP, ports: [{name: q, port: 1}]}},
            alternativeServices: [{metadata: {name: other}, spec: {ports: [{port: 2}]}}]}}";
    let same_leader = "{inject: election, into: pod/etcd-1}, {expect: service/etcd, routesTo: [etcd-1]}, {wait: 1m}";
    let edited = children(&scenario(detour, &format!("{{apply: etcd.yaml}}, {READY}, {same_leader}")));
    assert_eq!(edited[0].as_array().unwrap().len(), 2);
    assert_eq!(edited, children(&scenario("{}", same_leader)));
}

#[test]
fn a_merge_reached_by_editing_gives_the_same_objects_as_one_created_afresh() {
    let detour = "{spec: {services: [green], type: LoadBalancer, ports: [{name: a, port: 80, appProtocol: b}, {name: c, port: 1}]}}";
    let direct = "apply: merge.yaml, wait: 10s";
    let edited = children(&merge_scenario(&format!("{{apply: merge.yaml, with: {detour}}}, wait: 10s, {direct}")));
    assert_eq!([edited[0].as_array().unwrap().len(), edited[1].as_array().unwrap().len()], [2, 1]);
    assert_eq!(edited, children(&merge_scenario(direct)));
}

/// The steps, beside the Galera example.
fn galera_scenario(steps: &str) -> Scenario {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../operators/pxc/examples/test.yaml");
    Scenario::parse(&path, &format!("steps: [{steps}]")).unwrap()
}

#[test]
fn a_galera_cluster_reached_by_editing_gives_the_same_objects_as_one_created_afresh() {
    let extras = "labels: {a: b}, annotations: {c: d}, hookScript: e, priorityClassName: f, podDisruptionBudget: {minAvailable: 1}";
    let expose = "{enabled: true, type: NodePort, labels: {g: h}, annotations: {i: j}}";
    let detour = format!(
        "{{spec: {{updateStrategy: RollingUpdate,
            pxc: {{{extras}, size: 5, configuration: '[mysqld]', resources: {{limits: {{memory: 2Gi}}}}, expose: {expose}}},
            haproxy: {{{extras}, size: 3, configuration: global, exposePrimary: {expose}, exposeReplicas: {{enabled: false}}}}}}}}"
    );
    let ready = "{expect: pxc/db, is: ready}";
    let direct = format!("apply: cluster.yaml, {ready}, wait: 10s");
    let edited = children(&galera_scenario(&format!("{{apply: cluster.yaml, with: {detour}}}, {ready}, {direct}")));
    assert_eq!([0, 3, 4].map(|kind| edited[kind].as_array().unwrap().len()), [4, 2, 2]);
    assert_eq!(edited, children(&galera_scenario(&direct)));
}

#[rstest]
#[case::unknown_state("{expect: pxc/db, is: not running, within: 0s}", "running is no state")]
#[case::unsaid("{expect: pxc/db, is: ready, because: a, within: 0s}", "does not say `a`")]
#[case::stale(
    "inject: operator-down, {patch: pxc/db, with: {spec: {pause: true}}}, {expect: pxc/db, is: ready, within: 1s}",
    "about an earlier spec"
)]
#[case::an_outage(
    "{inject: crash, into: pod/db-pxc-0},
     {expect: galera/db, has: {outages: 0}, for: 10s}",
    "outages is 1, not 0"
)]
fn a_claim_about_galera_that_does_not_hold_fails(#[case] steps: &str, #[case] expected: &str) {
    let scenario = galera_scenario(&format!("apply: cluster.yaml, {{expect: pxc/db, is: ready}}, {steps}"));
    let failure = play(&scenario, None).unwrap().failure.unwrap();
    assert!(failure.contains(expected), "{failure}");
}

#[rstest]
#[case::with_the_token(true, Ok(()), Some("db-pxc-0 bootstraps without"))]
#[case::with_another(false, Err("its pod does not have the current token yet".to_owned()), None)]
fn an_order_to_a_node_that_is_behind_fails_the_run(
    #[case] has_token: bool,
    #[case] reply: Result<(), String>,
    #[case] disaster: Option<&str>,
) {
    let scenario = galera_scenario(
        "apply: cluster.yaml, {expect: pxc/db, is: ready}, inject: operator-down, {inject: crash, into: pod/db-pxc-0},
         wait: 8s, {inject: crash, into: pod/db-pxc-1}, {inject: crash, into: pod/db-pxc-2}, wait: 20s",
    );
    let run = async {
        let mut stage = Stage::set(Cluster::start(), &scenario).await.unwrap();
        stage.play(&scenario).await.unwrap();
        let (cluster, galera) = (&stage.cluster, &stage.models.galera);
        let address =
            cluster.get::<Pod>("default", "db-pxc-0").unwrap().status.unwrap().pod_ip.unwrap().parse().unwrap();
        let report = galera.report(address).await.unwrap();
        let NodeState::Waiting { position, .. } = report.state else { panic!("{report:?}") };
        let order = json!({"incarnation": report.incarnation, "position": position.to_string(), "newHistory": false});
        let token = cluster.get::<Secret>("default", "db-agent").unwrap().data.unwrap().remove("token").unwrap();
        let token = Password::new(if has_token { str::from_utf8(&token.0).unwrap() } else { "another" });
        assert_eq!(galera.order(address, &serde_json::from_value(order).unwrap(), &token).await, reply);
        tokio::time::sleep(Duration::from_secs(5)).await;
        cluster.failure()
    };
    let failure = in_virtual_time(run).unwrap();
    assert_eq!(failure.is_some(), disaster.is_some(), "{failure:?}");
    assert!(failure.unwrap_or_default().starts_with(disaster.unwrap_or_default()));
}

#[rstest]
#[case::no_snapshot("services/green", json!(null), "deleted Service green with no snapshot of it")]
#[case::withdrawn("endpointslices", json!(null), "before it restored Service blue")]
#[case::forgotten("svcmergerobjs/web", json!({"status": {"sources": null}}), "dropped the snapshot of blue")]
fn a_merge_that_loses_a_service_fails_the_run(
    #[case] target: &str,
    #[case] status_patch: Value,
    #[case] expected: &str,
) {
    let scenario = merge_scenario("apply: merge.yaml, wait: 10s, inject: operator-down");
    let run = async {
        let mut stage = Stage::set(Cluster::start(), &scenario).await.unwrap();
        stage.play(&scenario).await.unwrap();
        let (kind, name) = target.split_once('/').unwrap_or((target, "web-"));
        let client = stage.cluster.connect("quorate-system", "svc-merger").client();
        let api = Api::<DynamicObject>::namespaced_with(client, "default", &stage.resource(kind).unwrap().0);
        let mut names = api.list(&ListParams::default()).await.unwrap().into_iter().map(|object| object.name_any());
        let name = names.find(|found| found.starts_with(name)).unwrap();
        match status_patch {
            Value::Null => drop(api.delete(&name, &DeleteParams::default()).await.unwrap()),
            patch => drop(api.patch_status(&name, &PatchParams::default(), &Patch::Merge(patch)).await.unwrap()),
        }
        stage.cluster.failure().unwrap()
    };
    let complaint = in_virtual_time(run).unwrap();
    assert!(complaint.contains(expected), "{complaint}");
}

#[rstest]
#[case::a_state_that_never_comes("{expect: pod/nobody, within: 1s}", false)]
#[case::unless_it_is_fleeting("{expect: pod/nobody, within: 1s, fleeting: true}", true)]
#[case::a_lapse_that_is_not_mended(
    "{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a,
    ownerReferences: [{apiVersion: v1, kind: Pod, name: b, uid: gone}]}}}, {expect: cm/a, for: 5m}",
    false
)]
fn a_mishap_excuses_little(#[case] steps: &str, #[case] passes: bool) {
    let scenario = merge_scenario(&format!("apply: merge.yaml, wait: 1s, {steps}"));
    assert!(play(&scenario, None).unwrap().failure.is_some());
    assert_eq!(play(&scenario, "crash:1".parse().ok()).unwrap().failure.is_none(), passes);
}
