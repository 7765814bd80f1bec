//! Helm, the official clients for Python and JavaScript, and what kubectl sends in protobuf or as another user.

use std::env;

use crate::{apply::WEB, session::Session};

fn libraries() -> String {
    env::var("QUORATE_CLIENTS").expect("QUORATE_CLIENTS must name the directory that e2e/client-libraries prints")
}

#[test]
fn helm_installs_upgrades_rolls_back_and_uninstalls_our_chart() {
    let kubectl = Session::without_operators();
    let helm = |line: &str| kubectl.client("helm", &format!("{line} -n quorate-system --wait --timeout 2m"));
    let replicas = || kubectl.run("get deployments -n quorate-system -o jsonpath={.items[*].status.readyReplicas}");
    let said = helm("install quorate deploy/chart/quorate --create-namespace");
    assert!(said.contains("enforces no admission policy"), "{said}");
    assert_eq!(replicas(), "2 2 2 2");
    helm("upgrade quorate deploy/chart/quorate --set rsm.replicas=3,ndb.enabled=false");
    assert_eq!(replicas(), "2 3 2");
    helm("rollback quorate 1");
    assert_eq!(replicas(), "2 2 2 2");
    helm("uninstall quorate");
    assert_eq!(kubectl.run("get deployments,secrets -n quorate-system -o name"), "");
}

fn with_running_pods() -> Session {
    let kubectl = Session::without_operators();
    kubectl.apply(WEB);
    kubectl.run("apply -f e2e/tests/kubectl/assorted.yaml");
    kubectl.run("rollout status deployment/web --timeout=120s");
    kubectl.wait("job/once --for=condition=Complete");
    kubectl
}

const STORY: &str = "2 running pods\nADDED note\nDELETED note\n";

#[test]
fn the_python_client_lists_watches_creates_and_deletes() {
    assert_eq!(with_running_pods().client("python3", &format!("e2e/tests/kubectl/client.py {}", libraries())), STORY);
}

#[test]
fn the_javascript_client_lists_watches_creates_and_deletes() {
    assert_eq!(with_running_pods().client("node", &format!("e2e/tests/kubectl/client.mjs {}", libraries())), STORY);
}

#[test]
fn typed_commands_send_protobuf() {
    let kubectl = Session::without_operators();
    for (command, fields, expected) in [
        ("deployment a --image=web:1 --port=80 --replicas=2", "{.spec.replicas},{..containerPort}", "2,80"),
        ("service clusterip a --tcp=80:http", "{..port},{..targetPort}", "80,http"),
        ("secret generic a --from-literal=key=välue", "{.data.key}", "dsOkbHVl"),
        ("configmap a --from-literal=empty=", "{.data}", r#"{"empty":""}"#),
        ("job a --image=web:1", "{..restartPolicy}", "Never"),
        ("cronjob a --image=web:1 --schedule=@daily", "{.spec.schedule}", "@daily"),
        ("ingress a --rule=a.example/=a:80", "{.spec.rules[0].http.paths[0].backend.service.port}", r#"{"number":80}"#),
        ("quota a --hard=requests.storage=1024Mi", "{.spec.hard.*}", "1Gi"),
        ("role a --verb=get --resource=pods", "{.rules[0].apiGroups}", r#"[""]"#),
        ("poddisruptionbudget a --selector=a=b --min-available=50%", "{.spec.minAvailable}", "50%"),
        ("priorityclass a --value=7", "{.value}", "7"),
        ("namespace a", "{.status.phase}", "Active"),
    ] {
        assert_eq!(kubectl.run(&format!("create {command} -o jsonpath={fields}")), expected, "{command}");
    }
}

#[test]
fn another_user_has_only_its_own_rights() {
    let kubectl = Session::without_operators();
    let robot = "--as=system:serviceaccount:default:robot";
    kubectl.apply(WEB);
    kubectl.refuses(&format!("delete service web {robot}"), "cannot delete");
    kubectl.run("create rolebinding robot --clusterrole=edit --serviceaccount=default:robot");
    kubectl.shows(&format!("auth can-i delete services {robot}"), &["yes"]);
    kubectl.shows(&format!("auth can-i --list {robot}"), &["deployments.apps"]);
    kubectl.shows(&format!("auth whoami {robot}"), &["system:serviceaccounts:default"]);
    kubectl.run(&format!("delete service web {robot}"));
}

#[test]
fn with_only_an_api_server_a_status_stays_as_it_was_set() {
    let kubectl = Session::start(&["--api-only"]);
    kubectl.apply(WEB);
    kubectl.run(r#"patch deployment web --subresource=status --type=merge -p {"status":{"replicas":7}}"#);
    assert_eq!(kubectl.run("get nodes,pods,replicasets,crds -o name"), "");
    assert_eq!(kubectl.object("deployment web")["status"]["replicas"], 7);
}
