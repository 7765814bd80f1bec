//! Quorate's own resources, under the operators inside the server and under their binaries outside it.

use serde_json::json;

use crate::session::Session;

const ETCD: &str = "operators/rsm/examples/etcd.yaml";
const APPS: &str = "operators/svc-merger/examples/apps.yaml";
const MERGE: &str = "operators/svc-merger/examples/merge.yaml";

/// It has no role probe, since an operator outside the server would dial the pods' addresses for their roles.
const PLAIN_RSM: &str = "
apiVersion: workloads.kubeblocks.io/v1alpha1
kind: ReplicatedStateMachine
metadata: { name: plain }
spec:
  replicas: 2
  serviceName: plain-headless
  selector: { matchLabels: { app: plain } }
  template:
    metadata: { labels: { app: plain } }
    spec: { containers: [{ name: plain, image: 'plain:1' }] }
";

#[test]
fn etcd_elects_a_leader_and_grows() {
    let kubectl = Session::start(&[]);
    kubectl.shows(&format!("apply --dry-run=server -f {ETCD}"), &["etcd created (server dry run)"]);
    kubectl.run(&format!("apply -f {ETCD}"));
    kubectl.server.until("reports etcd Ready");
    kubectl.wait("rsm/etcd --for=condition=Ready");
    kubectl.shows(&format!("apply -f {ETCD}"), &["etcd unchanged"]);
    kubectl.shows(&format!("apply --server-side -f {ETCD}"), &["etcd serverside-applied"]);
    kubectl.shows("get rsm", &["NAME LEADER READY REPLICAS SERVING AGE etcd etcd-0 3 3 3/3"]);
    kubectl.shows("get all", &["statefulset.apps/etcd 3/3", "replicatedstatemachine.workloads.kubeblocks.io/etcd"]);
    kubectl.shows("get pods -L kubeblocks.io/role", &["leader", "follower"]);
    kubectl.shows("get events", &["LAST SEEN TYPE REASON OBJECT MESSAGE", "pod/etcd-0"]);
    kubectl.shows("describe rsm etcd", &["Members Status:", "Pod Name: etcd-0"]);
    kubectl.shows("explain rsm.spec", &["replicas <integer>"]);

    let watch = kubectl.watch("get rsm -w");
    watch.until(" 3 3 ");
    kubectl.run("label rsm etcd team=storage");
    kubectl.run(r#"patch rsm etcd --type=merge -p {"spec":{"replicas":4}}"#);
    watch.until(" 4 4 ");
    kubectl.run("scale rsm/etcd --replicas 5");
    watch.until(" 5 5 ");
    kubectl.refuses(r#"patch rsm etcd --type=merge -p {"spec":{"replicas":-1}}"#, "spec.replicas");

    kubectl.run("delete rsm etcd --timeout=120s");
    kubectl.wait("pod/etcd-0 --for=delete");
}

fn services_are_merged_and_restored(kubectl: &Session) {
    kubectl.run(&format!("apply -f {APPS}"));
    kubectl.run(&format!("apply -f {MERGE}"));
    kubectl.wait("svcmergerobj/web --for=condition=Merged");
    kubectl.shows("get svcmergerobjs", &["NAME SERVICE READY MERGED ENDPOINTS AGE web web True True"]);
    assert_eq!(kubectl.run("get services -o name"), "service/green\nservice/web\n");
    kubectl.shows("describe svcmergerobj web", &["Service Name: web", "Events: Type Reason"]);

    kubectl.run(&format!("delete -f {MERGE} --timeout=120s"));
    kubectl.wait("service/web --for=delete");
    assert_eq!(kubectl.run("get services -o name"), "service/blue\nservice/green\n");
}

#[test]
fn svc_merger_runs_inside() {
    services_are_merged_and_restored(&Session::start(&["--operators", "svc-merger"]));
}

#[test]
fn svc_merger_runs_outside() {
    let kubectl = Session::without_operators();
    let _operator = kubectl.operator("svc-merger-operator");
    services_are_merged_and_restored(&kubectl);
}

#[test]
fn rsm_runs_outside_and_holds_its_lease() {
    let kubectl = Session::without_operators();
    kubectl.run("apply -f deploy/chart/quorate/crds");
    kubectl.apply(PLAIN_RSM);
    kubectl.refuses("get statefulset plain", "NotFound");

    let _operator = kubectl.operator("rsm-operator");
    kubectl.wait("rsm/plain --for=condition=Ready");
    kubectl.shows("get statefulset plain", &["plain 2/2"]);
    assert!(kubectl.object("leases")["items"][0]["spec"]["holderIdentity"].is_string());
}

#[test]
fn every_failure_of_a_model_is_printed_and_the_server_goes_on() {
    let kubectl = Session::without_operators();
    kubectl.run(&format!("apply -f {ETCD}"));
    // Pods made by hand, which disagree on how many found the group.
    let found = |ordinal: u8, founders: u8| {
        let env = [("KB_RSM_ROLE_UPDATE_MECHANISM", "None".to_owned()), ("KB_RSM_INIT_REPLICAS", founders.to_string())];
        let env = env.map(|(name, value)| json!({ "name": name, "value": value }));
        let spec = json!({ "containers": [{ "name": "etcd", "image": "etcd:1", "env": env }] });
        let metadata = json!({ "name": format!("etcd-{ordinal}") });
        kubectl.apply(&json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec }).to_string());
    };
    found(0, 3);
    kubectl.wait("pod/etcd-0 --for=condition=Ready");
    found(1, 4);
    kubectl.server.until("etcd-1 founds a second group of 4");
    found(2, 5);
    kubectl.server.until("etcd-2 founds a second group of 5");
    kubectl.wait("pod/etcd-2 --for=condition=Ready");
}
