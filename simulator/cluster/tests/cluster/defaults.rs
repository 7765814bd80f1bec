//! Server defaults. The expected objects are what Kubernetes 1.34 answers.

use quorate_simulator::Cluster;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn of_a_stateful_set() {
    let container = json!({
        "env": [{ "name": "A", "value": "" }, { "name": "B", "valueFrom": { "fieldRef": { "fieldPath": "metadata.name" } } }],
        "ports": [{ "containerPort": 1 }],
        "readinessProbe": { "httpGet": { "port": 1 }, "initialDelaySeconds": 0 },
        "resources": { "limits": { "cpu": 0.5, "memory": "1024Mi" } },
    });
    let volumes = json!([{ "name": "v" }, { "name": "w", "configMap": { "name": "q" } }]);
    let pod = with(pod_spec(container), json!({ "hostNetwork": false, "serviceAccountName": "a", "volumes": volumes }));
    let set = stateful_set(json!({ "template": { "spec": pod }, "volumeClaimTemplates": claim_templates() }));

    let container = json!({
        "name": "main",
        "image": "db:1",
        "imagePullPolicy": "IfNotPresent",
        "env": [{ "name": "A" }, { "name": "B", "valueFrom": { "fieldRef": { "apiVersion": "v1", "fieldPath": "metadata.name" } } }],
        "ports": [{ "containerPort": 1, "protocol": "TCP" }],
        "readinessProbe": {
            "httpGet": { "path": "/", "port": 1, "scheme": "HTTP" },
            "failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1,
        },
        "resources": { "limits": { "cpu": "500m", "memory": "1Gi" } },
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    let pod = json!({
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "serviceAccount": "a",
        "serviceAccountName": "a",
        "terminationGracePeriodSeconds": 30,
        "volumes": [{ "name": "v", "emptyDir": {} }, { "name": "w", "configMap": { "name": "q", "defaultMode": 420 } }],
    });
    let expected = stateful_set(json!({
        "persistentVolumeClaimRetentionPolicy": { "whenDeleted": "Retain", "whenScaled": "Retain" },
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "template": { "spec": pod },
        "updateStrategy": { "type": "RollingUpdate", "rollingUpdate": { "partition": 0 } },
        "volumeClaimTemplates": [{
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": { "name": "data" },
            "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1536Mi" } }, "volumeMode": "Filesystem" },
            "status": { "phase": "Pending" },
        }],
    }));
    let created = create(&Cluster::api_only(), set).await;
    assert_eq!(created["spec"], expected["spec"]);
    assert_eq!(created["status"], json!({ "availableReplicas": 0, "replicas": 0 }));
}

#[tokio::test(start_paused = true)]
async fn of_a_headless_service() {
    let created = create(&Cluster::api_only(), service(json!({ "clusterIP": "None" }))).await;
    let expected = service(json!({
        "clusterIP": "None",
        "clusterIPs": ["None"],
        "internalTrafficPolicy": "Cluster",
        "ipFamilies": ["IPv4"],
        "ipFamilyPolicy": "SingleStack",
        "ports": [{ "port": 80, "protocol": "TCP", "targetPort": 80 }],
        "sessionAffinity": "None",
        "type": "ClusterIP",
    }));
    assert_eq!(created["spec"], expected["spec"]);
    assert_eq!(created["status"], json!({ "loadBalancer": {} }));
}

#[tokio::test(start_paused = true)]
async fn of_a_job() {
    let created = create(&Cluster::api_only(), job("Never", json!({}))).await;
    let uid = &created["metadata"]["uid"];
    let labels = json!({
        "batch.kubernetes.io/controller-uid": uid,
        "batch.kubernetes.io/job-name": "work",
        "controller-uid": uid,
        "job-name": "work",
    });
    assert_eq!([&created["metadata"]["labels"], &created["spec"]["template"]["metadata"]["labels"]], [&labels; 2]);
    let expected = json!({
        "backoffLimit": 6,
        "completionMode": "NonIndexed",
        "completions": 1,
        "manualSelector": false,
        "parallelism": 1,
        "podReplacementPolicy": "TerminatingOrFailed",
        "selector": { "matchLabels": { "batch.kubernetes.io/controller-uid": uid } },
        "suspend": false,
    });
    assert_eq!(with(created["spec"].clone(), json!({ "template": null })), expected);
}
