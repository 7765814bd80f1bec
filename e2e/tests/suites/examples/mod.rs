//! Every example in a namespace like those that a platform team hands out: with a ResourceQuota, under the restricted
//! Pod Security profile, and with a user id that no image knows. With `IPV6=1` the cluster has no IPv4.
//!
//! kind assigns no user ids, so each test names one where OpenShift would add it.

mod dns;

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Custom, Namespace, alone_in_namespace, eventually};
use serde_json::{Value, json};

use crate::{backup::requests, install::chart, ndb, pxc, rsm, svc_merger};

const USER: i64 = 1_000_770_000;

#[tokio::test]
async fn etcd() -> Result<()> {
    restricted("examples-etcd", async |namespace| {
        let etcd = rsm::etcd::Etcd::start(namespace, |spec| assign_user(&mut spec["template"]["spec"])).await?;
        runs_as_assigned(namespace, "etcd-0").await?;
        // These run all five actions as Jobs.
        etcd.scale(4).await?;
        etcd.rsm.switch_over(&etcd.a_follower().await?, "Succeeded").await?;
        etcd.scale(3).await?;
        answers(namespace, "etcd-0", &["etcdctl", "--endpoints", "etcd:2379", "put", "a", "b"], "OK").await
    })
    .await
}

#[tokio::test]
async fn valkey() -> Result<()> {
    restricted("examples-valkey", async |namespace| {
        let [mut manifest, _] = rsm::resource::read_example(rsm::valkey::EXAMPLE)?;
        assign_user(&mut manifest["spec"]["template"]["spec"]);
        let valkey = rsm::resource::Rsm::apply(namespace, &manifest).await?;
        valkey.ready().await?;
        runs_as_assigned(namespace, "valkey-0").await?;
        valkey.switch_over("valkey-1", "Succeeded").await?;
        answers(namespace, "valkey-0", &["valkey-cli", "-e", "-h", "valkey", "set", "a", "b"], "OK").await
    })
    .await
}

#[tokio::test]
async fn merge() -> Result<()> {
    restricted("examples-merge", async |namespace| {
        svc_merger::apps::start_edited(namespace, |spec| assign_user(&mut spec["template"]["spec"])).await?;
        svc_merger::resource::start(namespace, json!({})).await?;
        runs_as_assigned(namespace, "deployment/green").await?;
        answers(namespace, "deployment/green", &["curl", "-sS", "--max-time", "2", "web"], "blue-").await
    })
    .await
}

#[tokio::test]
async fn galera() -> Result<()> {
    restricted("examples-galera", async |namespace| {
        let mut manifest = pxc::database::example()?;
        for section in ["pxc", "haproxy"] {
            manifest["spec"][section]["podSecurityContext"] = json!({"runAsUser": USER, "fsGroup": USER});
        }
        let claim = manifest["spec"]["pxc"]["volumeSpec"].clone();
        manifest["spec"]["backup"] = json!({"storages": {"claim": {"type": "filesystem", "volume": claim}}});
        pxc::database::reaches(&Custom::apply(namespace, &manifest).await?, "ready").await?;
        runs_as_assigned(namespace, "db-pxc-0").await?;
        requests::succeeds(&requests::PXC.backup(namespace, "first", "claim").await?).await?;
        requests::succeeds(&requests::PXC.restore(namespace, "back", json!({"backupName": "first"})).await?).await?;
        let password = format!("MYSQL_PWD={}", namespace.secret("db-secrets", "root").await?);
        let client = ["env", &password, "mariadb", "--ssl-ca=/etc/mysql/ssl/ca.crt", "-u", "root", "-Ne"];
        let query = "CREATE DATABASE IF NOT EXISTS app; SHOW STATUS LIKE 'wsrep_cluster_size'";
        let host = format!("--host=db-haproxy.{}.svc", namespace.name());
        answers(namespace, "db-pxc-0", &[&client[..], &[query, &host]].concat(), "wsrep_cluster_size\t3").await
    })
    .await
}

#[tokio::test]
async fn ndb_under_a_dns_that_names_pods_only_under_headless_services() -> Result<()> {
    restricted("examples-ndb", async |namespace| {
        let ids = format!("ndb.hardening.runAsUser={USER},ndb.hardening.runAsGroup=0,ndb.hardening.fsGroup={USER}");
        chart::install(namespace.cluster(), &["--set=ndb.hardening.enabled=true", "--set", &ids]).await?;
        let run = async {
            ndb::database::Database::apply(namespace, &ndb::database::example()?).await?.up_to_date().await?;
            runs_as_assigned(namespace, "db-ndbmtd-0").await?;
            let password = format!("MYSQL_PWD={}", namespace.secret("db-mysqld-root-password", "password").await?);
            let query = "CREATE DATABASE IF NOT EXISTS app; CREATE TABLE IF NOT EXISTS app.t (n INT PRIMARY KEY); \
                         SELECT engine FROM information_schema.tables WHERE table_schema = 'app'";
            let client = ["env", &password, "mysql", "-h", "db-mysqld", "-u", "root", "-Ne", query];
            answers(namespace, "db-mysqld-0", &client, "ndbcluster").await
        };
        dns::without_pod_names_under(namespace, &["db-mgmd", "db-mysqld", "db-mysqld-ready"], run).await
    })
    .await
}

async fn restricted(prefix: &str, test: impl AsyncFnOnce(&Namespace) -> Result<()>) -> Result<()> {
    alone_in_namespace(prefix, async |namespace| {
        let profile = "pod-security.kubernetes.io/enforce=restricted";
        namespace.kubectl(&["label", "namespace", namespace.name(), profile]).await?;
        let hard = "--hard=requests.cpu=4,requests.memory=8Gi,limits.cpu=32,limits.memory=16Gi";
        namespace.kubectl(&["create", "quota", "compute", hard]).await?;
        test(namespace).await
    })
    .await
}

fn assign_user(pod_spec: &mut Value) {
    json_patch::merge(pod_spec, &json!({"securityContext": {"runAsUser": USER, "fsGroup": USER}}));
}

async fn runs_as_assigned(namespace: &Namespace, pod: &str) -> Result<()> {
    answers(namespace, pod, &["id", "-u"], &USER.to_string()).await
}

/// Waits until the output of `command` in `pod` starts with `expected`.
async fn answers(namespace: &Namespace, pod: &str, command: &[&str], expected: &str) -> Result<()> {
    eventually(&format!("the answer {expected}"), async || {
        let output = namespace.exec(pod, command).await.with_context(|| format!("in {pod}"))?;
        ensure!(output.starts_with(expected), "the answer is {output}");
        Ok(())
    })
    .await
}
