//! The plugin as a process, against `quorate-sim serve`. `sql` and `logs` need real pods, and are tested on kind.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use kube::{
    Api, Client, Config,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::{Value, json};
use tempfile::TempDir;

const PLUGIN: &str = env!("CARGO_BIN_EXE_kubectl-quorate");
const ETCD: &str = "operators/rsm/examples/etcd.yaml";

struct Cluster {
    server: Child,
    folder: TempDir,
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

impl Cluster {
    fn start() -> Self {
        let (simulator, folder) = (Path::new(PLUGIN).with_file_name("quorate-sim"), tempfile::tempdir().unwrap());
        assert!(simulator.exists(), "these tests need quorate-sim; run them with make test");
        let mut command = Command::new(simulator);
        command.args(["serve", "--kubeconfig"]).arg(folder.path().join("config")).stdout(Stdio::piped());
        let mut cluster = Self { server: command.spawn().unwrap(), folder };
        BufReader::new(cluster.server.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        cluster
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Applies a file of the repository. `edit` gets its first object.
    fn apply(&self, file: &str, edit: impl FnOnce(&mut Value)) {
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file)).unwrap();
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(&text).unwrap();
        edit(&mut objects[0]);
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let kubeconfig = Kubeconfig::read_from(self.path("config")).unwrap();
            let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
            let client = Client::try_from(config).unwrap();
            for object in objects {
                let DynamicObject { types, metadata, .. } = serde_json::from_value(object.clone()).unwrap();
                let kind = ApiResource::from_gvk(&GroupVersionKind::try_from(types.unwrap()).unwrap());
                let api = Api::<DynamicObject>::namespaced_with(client.clone(), "default", &kind);
                api.patch(&metadata.name.unwrap(), &PatchParams::apply("test").force(), &Patch::Apply(object))
                    .await
                    .unwrap();
            }
        });
    }

    /// Returns the exit code, and standard output followed by standard error.
    fn answering(&self, line: &str, input: &str) -> (i32, String) {
        let mut command = Command::new(PLUGIN);
        command.args(line.split(' ')).env("KUBECONFIG", self.path("config")).current_dir(self.folder.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn run(&self, line: &str) -> String {
        let (code, text) = self.answering(line, "");
        assert_eq!(code, 0, "{line}: {text}");
        text
    }

    fn refuses(&self, line: &str, words: &str) {
        let (code, text) = self.answering(line, "");
        assert!(code == 1 && text.contains(words), "{line} ended with {code}: {text}");
    }

    fn summary(&self, name: &str) -> Value {
        serde_json::from_str(&self.run(&format!("status {name} -o json"))).unwrap()
    }

    fn waits(&self, name: &str, holds: impl Fn(&Value) -> bool) {
        let started = Instant::now();
        while !holds(&self.summary(name)) {
            assert!(started.elapsed() < Duration::from_mins(3), "{}", self.run(&format!("status {name}")));
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    fn is_ready(&self, name: &str) {
        self.waits(name, |summary| summary["state"] == "Ready");
    }
}

fn has_row(screen: &str, cells: &[&str]) -> bool {
    screen.lines().any(|line| Vec::from_iter(line.split_whitespace()).starts_with(cells))
}

#[test]
fn status_shows_all_four_kinds_and_a_report_has_no_password() {
    let cluster = Cluster::start();
    assert_eq!(cluster.run("status"), "No resources found in default namespace.\n");
    cluster.apply("operators/svc-merger/examples/apps.yaml", |_| {});
    cluster.apply("operators/svc-merger/examples/merge.yaml", |_| {});
    cluster.apply("simulator/manifests/ndb.yaml", |_| {});
    cluster.apply("simulator/manifests/pxc.yaml", |pxc| pxc["spec"]["users"] = json!([{"name": "app"}]));
    cluster.apply(ETCD, |rsm| {
        let variables = rsm["spec"]["template"]["spec"]["containers"][0]["env"].as_array_mut().unwrap();
        variables.push(json!({"name": "OTHER_PASSWORD", "value": "in-clear"}));
    });
    ["web", "ndb/db", "pxc/db", "etcd"].into_iter().for_each(|name| cluster.is_ready(name));

    let list = cluster.run("status -A");
    assert!(
        has_row(&list, &["default", "pxc/db", "Ready", "3/3", "db-pxc-0", "never"]) && list.lines().count() == 5,
        "{list}"
    );
    let screen = cluster.run("status pxc/db");
    assert!(
        has_row(&screen, &["db-pxc-0", "writer", "Serving"]) && has_row(&screen, &["app", "Ready", "db-user-app"]),
        "{screen}"
    );
    assert!(screen.contains("1.0Gi") && !screen.contains('\x1b'), "{screen}");
    assert!(has_row(&cluster.run("status web"), &["blue", "Deleted", "2"]));
    assert!(cluster.run("status NdbCluster/db -o yaml").contains("role: arbitrator"));
    cluster.refuses("status db", "give one of pxc/db, ndb/db");
    cluster.refuses("status -n other etcd", "there is no etcd in namespace other");
    cluster.refuses("status pod/etcd-0", "the kinds are");
    cluster.refuses("switchover ndb/db", "no leader or writer");
    cluster.refuses("switchover pxc/db", "no HAProxy pod is ready");
    cluster.refuses("backup web", "no data");
    assert_eq!(cluster.answering("status --colour", "").0, 2);
    assert!(cluster.run("completion bash").contains("switchover"));

    cluster.run("report etcd --file report.tar.gz");
    let mut archive = String::new();
    flate2::read::GzDecoder::new(File::open(cluster.path("report.tar.gz")).unwrap())
        .read_to_string(&mut archive)
        .unwrap();
    assert!(
        ["statefulsets.yaml", "data-etcd-2", "REDACTED"].iter().all(|it| archive.contains(it))
            && !archive.contains("in-clear")
    );
    cluster.refuses("report etcd --file report.tar.gz", "could not create");
}

#[test]
fn the_leader_is_moved_a_member_rebuilt_and_the_group_restarted() {
    let cluster = Cluster::start();
    cluster.apply(ETCD, |_| {});
    cluster.is_ready("etcd");
    cluster.refuses("switchover etcd etcd-7", "give one of etcd-0, etcd-1, etcd-2");
    cluster.run("switchover etcd etcd-2 --timeout 3m");
    assert_eq!(cluster.summary("etcd")["leader"], "etcd-2");

    cluster.refuses("rebuild etcd etcd-1", "nothing is changed");
    let (code, progress) = cluster.answering("rebuild etcd etcd-1 --timeout 3m", "etcd-1\r\n");
    assert!(code == 0 && progress.contains("deletes the volumes of etcd-1"), "{progress}");
    cluster.is_ready("etcd");
    assert!(cluster.run("restart etcd --timeout 3m").contains("has new pods"));

    cluster.apply(ETCD, |rsm| rsm["spec"]["template"]["spec"]["nodeSelector"] = json!({"no": "such"}));
    cluster.waits("etcd", |summary| summary["state"] == "Degraded" && summary["findings"][0]["next"].is_string());
    let screen = cluster.run("status etcd");
    assert!(has_row(&screen, &["next", "kubectl", "-n", "default", "describe", "pod"]), "{screen}");
    cluster.refuses("restart etcd --timeout 1s", "the timeout has passed");
}

#[test]
fn a_backup_is_taken_and_restored() {
    let cluster = Cluster::start();
    cluster.apply(ETCD, |_| {});
    cluster.refuses("backup etcd", "has no storage");
    let storages = json!({"s3": {"type": "s3", "s3": {"bucket": "backups", "credentialsSecret": "s3"}}});
    cluster.apply(ETCD, |rsm| rsm["spec"]["backup"]["storages"] = storages);
    cluster.is_ready("etcd");
    cluster.refuses("backup etcd --timeout 3m", "CredentialsMissing");
    cluster.apply("simulator/manifests/storage-secrets.yaml", |_| {});
    assert!(cluster.run("backup etcd --timeout 3m").contains("Succeeded: s3://backups/default/etcd/"));
    cluster.waits("etcd", |summary| summary["backups"]["lastSuccess"].is_object());

    let backup = cluster.summary("etcd")["backups"]["lastSuccess"]["name"].as_str().unwrap().to_owned();
    cluster.refuses("restore etcd --backup other", &format!("that have are: {backup}"));
    cluster.refuses(&format!("restore etcd --backup {backup}"), "Every write since then is lost");
    cluster.refuses("restore etcd --from-pod etcd-1 --yes --timeout 3m", "QuorumIntact");
    assert!(cluster.run(&format!("restore etcd --backup {backup} --yes --timeout 3m")).contains("Succeeded"));
}
