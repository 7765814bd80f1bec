//! The everyday commands, on built-in kinds.

use crate::{apply::WEB, session::Session};

#[test]
fn the_server_describes_itself() {
    let kubectl = Session::without_operators();
    kubectl.shows("version", &["Server Version: v1.34"]);
    kubectl.shows("api-versions", &["apps/v1", "workloads.kubeblocks.io/v1alpha1"]);
    kubectl.shows("api-resources", &["deployments deploy apps/v1 true Deployment", "nodes no v1 false Node"]);
    kubectl
        .shows("explain deployment.spec", &["replicas <integer> Number of desired pods", "template <PodTemplateSpec>"]);
    kubectl.shows("explain crd.spec.names", &["shortNames <[]string>"]);
}

#[test]
fn a_deployment_from_start_to_end() {
    let kubectl = Session::without_operators();
    assert_eq!(kubectl.apply(WEB), "deployment.apps/web created\nservice/web created\n");
    kubectl.shows("rollout status deployment/web --timeout=120s", &["successfully rolled out"]);
    kubectl.shows("get deploy -o wide", &["READY UP-TO-DATE AVAILABLE AGE CONTAINERS", "web 2/2 2 2", "web:1 app=web"]);
    kubectl.shows("get po -l app=web -o wide --sort-by=.spec.nodeName", &["1/1 Running 0", "239.244.0.", "node-1"]);
    kubectl.shows(
        "get all",
        &["pod/web-", "service/web ClusterIP", "80/TCP", "deployment.apps/web", "replicaset.apps/web-"],
    );
    kubectl.shows("describe deployment web", &["2 desired | 2 updated | 2 total | 2 available", "NewReplicaSet: web-"]);
    kubectl.shows("describe service web", &["Endpoints: 239.244.0."]);
    kubectl.shows("describe pods", &["State: Running", "Controlled By: ReplicaSet/web-"]);

    let watch = kubectl.watch("get deployment web -w");
    watch.until("web 2/2");
    kubectl.shows("scale deployment web --replicas=3", &["deployment.apps/web scaled"]);
    watch.until("web 3/3");
    kubectl.refuses("scale deployment web --current-replicas=2 --replicas=0", "Expected replicas to be 2, was 3");
    kubectl.run("scale deployment web --current-replicas=3 --replicas=1");
    watch.until("web 1/1");

    kubectl.run("label deployment web colour=red tier-");
    kubectl.shows("get deployments -A --show-labels", &["default web", "app=web,colour=red"]);
    kubectl.run(
        r#"patch deployment web -p {"spec":{"template":{"spec":{"containers":[{"name":"web","image":"web:2"}]}}}}"#,
    );
    kubectl.run(r#"patch deployment web --type=merge -p {"spec":{"revisionHistoryLimit":4}}"#);
    kubectl.run(
        r#"patch deployment web --type=json -p [{"op":"remove","path":"/spec/template/spec/containers/0/env/1"}]"#,
    );
    kubectl.shows("get deployment web -o yaml", &["revisionHistoryLimit: 4", "name: KEPT value: a image: web:2"]);
    kubectl.shows("rollout status deployment/web --timeout=120s", &["successfully rolled out"]);
    kubectl.run("rollout undo deployment/web --to-revision=1");
    kubectl.shows("get deployment web -o wide", &["web:1"]);

    kubectl.shows("delete --cascade=foreground --timeout=120s -f e2e/tests/kubectl/web.yaml", &[r#""web" deleted"#]);
    assert_eq!(kubectl.run("get pods,replicasets -o name"), "");
}

#[test]
fn every_kind_has_a_table_and_a_description() {
    let kubectl = Session::without_operators();
    kubectl.apply(WEB);
    kubectl.run("apply -f e2e/tests/kubectl/assorted.yaml");
    kubectl.shows("rollout status statefulset/db --timeout=120s", &["complete"]);
    kubectl.shows("rollout status daemonset/logs --timeout=120s", &["successfully rolled out"]);
    kubectl.wait("job/once --for=condition=Complete");
    let rows = [
        ("ns", "other Active"),
        ("no", "node-1 Ready <none>"),
        ("cm", "settings 2"),
        ("secrets", "password Opaque 1"),
        ("sa", "robot 0"),
        ("leases", "lock me"),
        ("pdb", "db 1 N/A 0"),
        ("roles", "reader 20"),
        ("rolebindings", "reader Role/reader"),
        ("sts", "db 1/1"),
        ("ds", "logs 3 3 3 3 3 <none>"),
        ("rs", "2 2 2"),
        ("jobs", "once Complete 1/1"),
        ("pods", "0/1 Completed 0"),
        ("pvc", "1Gi RWO"),
        ("controllerrevisions", "statefulset.apps/db 1"),
        ("endpointslices", "IPv4 80 239.244.0."),
        ("crds", "replicatedstatemachines.workloads.kubeblocks.io 20"),
    ];
    for (kind, row) in rows {
        kubectl.shows(&format!("get {kind} -o wide"), &[row]);
        kubectl.shows(&format!("describe {kind}"), &["Name:"]);
    }

    kubectl.run("scale statefulset db --replicas=2");
    kubectl.wait("statefulset/db --for=jsonpath={.status.readyReplicas}=2");
    kubectl.run("delete statefulset db");
    kubectl.wait("pod/db-0 --for=delete");
    kubectl.run("delete namespace other --timeout=120s");
    kubectl.refuses("get namespace other", "NotFound");
}
