//! One resource of each kind, made by the last release, is upgraded to the working tree by the changelog's steps while
//! clients write to it.
//!
//! `e2e/release` builds the last release from git. Clients write to etcd, Galera and NDB. The NDB cluster is encrypted,
//! and one of its servers has an InnoDB table and an account on an `emptyDir`. The test checks that:
//!
//! - No acknowledged write is lost, and no client waits more than 30 s for a write.
//! - Each database pod is replaced once, in role order, and no container restarts.
//! - The server with the table is left alone until the table and the account have been moved as the status says.
//! - The PVCs and the values of the Secrets remain, and no data node discards its files.
//! - The merge restores the Service that the last release deleted.

use std::{collections::BTreeSet, env, fs, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Secret};
use kube::ResourceExt;
use quorate_e2e::{
    Cluster, Custom, History, Namespace, OPERATORS, alone_in_namespace, consistently, eventually, is_ready, restarts,
    within,
};
use serde_json::{Value, json};

use crate::{
    install::chart::{self, CHART},
    ndb::{self, tables::Witness},
    pxc,
    rsm::etcd::Etcd,
    svc_merger::{self, apps},
};

/// `e2e/release` builds the release's images under this name.
const OLD_REGISTRY: &str = "release.invalid";
const OLD_TAG: &str = "0.1.0";
/// Every database restarts at once on one busy host.
const LONGEST_GAP: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(600);
/// The server that holds a table and an account which NDB does not have.
const HOLDER: &str = "db-mysqld-0";

#[tokio::test]
async fn what_the_last_release_made_is_upgraded_under_writing_clients() -> Result<()> {
    alone_in_namespace("upgrade", async |namespace| {
        let cluster = namespace.cluster();
        install_release(cluster).await?;
        // The two large futures are boxed, because a test thread's stack cannot hold them in a debug build.
        let made = Box::pin(Made::start(namespace)).await.context("while the release made the resources")?;
        let witness = Witness::create(&made.ndb).await?;
        made.add_local_objects().await?;
        let etcd_writer = made.etcd.writer().await?;
        let (galera_client, ndb_client) = (made.galera.client().await?, ndb::tables::client(&made.ndb).await?);

        let (before, stored) = (namespace.list::<Pod>().await?, stored(namespace).await?);
        let leader = made.etcd.leader().await?;
        let history = History::record(namespace.api::<Pod>()).await?;
        let (mut galera_saw, mut ndb_saw) = (None, None);
        let under_ndb = async {
            ndb_saw = Some(ndb_client.throughout(Box::pin(made.upgrade())).await?);
            Ok(())
        };
        let under_galera = async {
            galera_saw = Some(galera_client.throughout(under_ndb).await?);
            Ok(())
        };
        etcd_writer.throughout("etcd", LONGEST_GAP, under_galera).await?;
        for (name, seen) in [("Galera", galera_saw), ("NDB", ndb_saw)] {
            let seen = seen.context("the upgrade did not run")?;
            println!("{name}: {seen}");
            seen.has_no_gap_over(LONGEST_GAP).context(name)?;
        }

        made.etcd.holds_all_writes(&etcd_writer).await?;
        made.galera.holds_all_writes(&galera_client).await?;
        ndb::tables::hold_all_writes(&made.ndb, &ndb_client).await?;
        witness.saw_no_outage(&made.ndb).await?;
        made.has_local_objects_everywhere().await?;
        restarted_once_in_order(&before, &history.finish().await?, &leader)?;
        made.opened_what_was_stored(&stored).await?;
        namespace.vanish().await
    })
    .await
}

/// The path of a file of the release.
fn released(path: &str) -> Result<String> {
    let root =
        env::var("QUORATE_E2E_RELEASE").context("set QUORATE_E2E_RELEASE to what `e2e/release source` prints")?;
    Ok(format!("{root}/{path}"))
}

/// One of the release's examples, with its images where its README says to put them.
fn released_example(path: &str) -> Result<Value> {
    let text = fs::read_to_string(released(&format!("operators/{path}"))?)?;
    Ok(serde_saphyr::from_str(&text.replace("quorate/", &format!("{OLD_REGISTRY}/")))?)
}

async fn apply_crds(cluster: &Cluster, chart: &str) -> Result<()> {
    let crds = format!("{chart}/crds");
    cluster.kubectl(OPERATORS, &["apply", "--server-side", "--force-conflicts", "-f", &crds], "").await.map(drop)
}

async fn install_release(cluster: &Cluster) -> Result<()> {
    let chart = released("deploy/chart/quorate")?;
    chart::uninstall(cluster).await?;
    apply_crds(cluster, &chart).await?;
    cluster.helm(&["install", "quorate", &chart, "--wait", &format!("--set=image.registry={OLD_REGISTRY}")]).await?;
    chart::all_lead(cluster).await
}

/// The resources that the release made.
struct Made<'a> {
    namespace: &'a Namespace,
    etcd: Etcd<'a>,
    merge: Custom<'a>,
    /// The Service that the merge has deleted.
    source: Value,
    galera: pxc::database::Database<'a>,
    ndb: ndb::database::Database<'a>,
}

impl<'a> Made<'a> {
    async fn start(namespace: &'a Namespace) -> Result<Self> {
        apps::start_small(namespace).await?;
        let source = apps::definition(namespace, "blue").await?;
        let merge = Custom::apply(namespace, &released_example("svc-merger/examples/merge.yaml")?).await?;
        svc_merger::resource::reports(&merge, &[("blue", "Deleted", 1)]).await?;

        // With encryption, each data volume has a record of its key that the new agent must read.
        let key = json!({"password": "the key"});
        namespace
            .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": key}))
            .await?;
        let mut ndb = released_example("ndb/examples/cluster.yaml")?;
        let image = &ndb::database::example()?["spec"]["image"];
        json_patch::merge(&mut ndb["spec"], &json!({"image": image, "tdeSecretName": "key"}));
        let (etcd, galera) =
            (released_example("rsm/examples/etcd.yaml")?, released_example("pxc/examples/cluster.yaml")?);
        let (etcd, galera, ndb) = tokio::try_join!(
            Etcd::start(namespace, |spec| *spec = etcd["spec"].clone()),
            pxc::database::Database::start_from(namespace, galera),
            ndb::database::Database::start(namespace, &ndb),
        )?;
        Ok(Self { namespace, etcd, merge, source, galera, ndb })
    }

    /// The release's servers have no claims, and make an InnoDB table unless they are told otherwise.
    async fn add_local_objects(&self) -> Result<()> {
        let root = self.ndb.root_on(HOLDER).await?;
        for statement in [
            "CREATE TABLE app.ordinary (n INT PRIMARY KEY)",
            "INSERT INTO app.ordinary VALUES (1), (2), (3)",
            "CREATE USER ordinary IDENTIFIED BY 'ordinary'",
            "GRANT SELECT ON app.ordinary TO ordinary",
        ] {
            root.execute(statement).await?;
        }
        Ok(())
    }

    /// Takes the changelog's steps, and waits until every pod is of the working tree.
    async fn upgrade(&self) -> Result<()> {
        let (cluster, holder) = (self.namespace.cluster(), self.ndb.pod(HOLDER).await?);
        let ours = "-l=app.kubernetes.io/part-of=quorate";
        cluster.kubectl(OPERATORS, &["delete", "deployment", ours, "--cascade=foreground"], "").await?;
        chart::all_gone(cluster).await?;
        apply_crds(cluster, CHART).await?;
        let proxy = &pxc::database::example()?["spec"]["haproxy"]["image"];
        self.galera.patch_spec(json!({"haproxy": {"image": proxy}})).await?;
        let flags = ["--reset-then-reuse-values", "--set=image.registry=quorate.invalid", "--wait"];
        cluster.helm(&[&["upgrade", "quorate", CHART][..], &flags].concat()).await?;

        self.ndb.reports(&[HOLDER, "table app.ordinary", "account ordinary@%"]).await?;
        consistently("the server to be left alone", Duration::from_secs(30), async || {
            let now = self.ndb.pod(HOLDER).await?;
            ensure!(now.uid() == holder.uid() && is_ready(&now), "it was stopped");
            Ok(())
        })
        .await?;
        let root = self.ndb.root_on(HOLDER).await?;
        root.execute("ALTER TABLE app.ordinary ENGINE=NDBCLUSTER").await?;
        root.execute("GRANT NDB_STORED_USER ON *.* TO ordinary").await?;

        within(PATIENCE, "every pod to be of the working tree", async || {
            for pod in self.namespace.list::<Pod>().await? {
                let images = json!(pod.spec).to_string();
                ensure!(!images.contains(&format!(":{OLD_TAG}\"")), "{} has an image of the release", pod.name_any());
            }
            Ok(())
        })
        .await?;
        tokio::try_join!(self.etcd.settled(), self.galera.settled(), self.ndb.settled()).map(drop)
    }

    async fn has_local_objects_everywhere(&self) -> Result<()> {
        for server in self.ndb.names(ndb::database::SERVERS).await? {
            let login = self.ndb.root_on(&server).await?.with_account("ordinary", "ordinary");
            let rows: Vec<u8> = login.rows("SELECT n FROM app.ordinary ORDER BY n").await?;
            ensure!(rows == [1, 2, 3], "{server} reads {rows:?}");
        }
        Ok(())
    }

    async fn opened_what_was_stored(&self, before: &BTreeSet<String>) -> Result<()> {
        let lost: Vec<_> = before.difference(&stored(self.namespace).await?).cloned().collect();
        ensure!(lost.is_empty(), "these claims and values of Secrets have changed or gone: {lost:?}");
        for claim in self.namespace.list::<PersistentVolumeClaim>().await? {
            ensure!(claim.owner_references().is_empty(), "claim {} would be deleted with its owner", claim.name_any());
        }
        for secret in self.namespace.list::<Secret>().await?.iter().filter(|it| it.name_any().ends_with("-password")) {
            ensure!(
                secret.owner_references().is_empty(),
                "Secret {} would be deleted with its owner",
                secret.name_any()
            );
        }
        for pod in self.ndb.names(ndb::database::DATA).await? {
            let log = self.namespace.kubectl(&["logs", &pod]).await?;
            let start =
                log.lines().find(|line| line.contains("starting /usr/sbin/ndbmtd")).context("no start is logged")?;
            ensure!(!start.contains("--initial"), "{pod} discarded its files");
        }
        self.ndb.reports(&["the servers' files are on emptyDir"]).await?;

        svc_merger::resource::reports(&self.merge, &[("blue", "Deleted", 1)]).await?;
        self.namespace.kubectl(&["delete", "svcmergerobj", &self.merge.name]).await?;
        let restored =
            eventually("the source to return", async || apps::definition(self.namespace, "blue").await).await?;
        ensure!(restored == self.source, "the Service came back as {restored}, not as {}", self.source);
        Ok(())
    }
}

/// A line for each claim and for each value of a Secret, which changes if that does.
async fn stored(namespace: &Namespace) -> Result<BTreeSet<String>> {
    let claims = namespace.list::<PersistentVolumeClaim>().await?;
    let mut lines: BTreeSet<_> = claims.iter().map(|claim| format!("{} {:?}", claim.name_any(), claim.uid())).collect();
    for secret in namespace.list::<Secret>().await? {
        let values = secret.data.iter().flatten();
        lines.extend(values.map(|(key, value)| format!("{} {key} {}", secret.name_any(), json!(value))));
    }
    Ok(lines)
}

/// `versions` is all that the pods went through, and `leader` is etcd's before the upgrade.
fn restarted_once_in_order(before: &[Pod], versions: &[Pod], leader: &str) -> Result<()> {
    for pod in versions {
        let earlier = before.iter().find(|old| old.uid() == pod.uid()).map_or(0, restarts);
        ensure!(restarts(pod) == earlier, "a container of {} has restarted", pod.name_any());
    }
    let mut seen = BTreeSet::new();
    let deleted = versions.iter().filter(|pod| pod.metadata.deletion_timestamp.is_some() && seen.insert(pod.uid()));
    let deleted: Vec<_> = deleted.map(ResourceExt::name_any).collect();
    println!("the pods were replaced in this order: {deleted:?}");
    let among = |prefixes: &[&str]| -> Vec<&str> {
        deleted.iter().map(String::as_str).filter(|name| prefixes.iter().any(|it| name.starts_with(it))).collect()
    };
    ensure!(BTreeSet::from_iter(&deleted).len() == deleted.len(), "a pod was replaced twice");
    ensure!(among(&["blue-", "green-"]).is_empty(), "a merged pod was replaced");
    ensure!(
        among(&["etcd-"]).iter().filter(|name| name.len() == leader.len()).nth(2) == Some(&leader),
        "{leader} was not last"
    );
    ensure!(among(&["db-pxc-"]) == ["db-pxc-2", "db-pxc-1", "db-pxc-0"], "Galera's writer was not last");
    let expected = ["db-mgmd-1", "db-mgmd-0", "db-ndbmtd-0", "db-ndbmtd-1", "db-mysqld-1", "db-mysqld-0"];
    ensure!(among(&["db-mgmd-", "db-ndbmtd-", "db-mysqld-"]) == expected, "NDB's pods were out of order");
    Ok(())
}
