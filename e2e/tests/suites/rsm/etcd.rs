//! The example etcd, and what etcd itself says, to hold the operator's view against.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, api::DeleteParams};
use quorate_e2e::{Namespace, Writer, eventually};
use serde_json::{Value, json};

use super::resource::{Rsm, read_example};

pub(crate) const IMAGE: &str = "quorate.invalid/etcd:3.5";

/// The very file that users copy.
pub(crate) const EXAMPLE: &str = include_str!("../../../../operators/rsm/examples/etcd.yaml");

/// The example's RSM.
pub(crate) fn example() -> Result<Value> {
    read_example(EXAMPLE).map(|[rsm, _]| rsm)
}

/// Edits a spec so that a killed member stays down until its pod is replaced. The kubelet would restart it within
/// moments, and it could win the election that its death has caused.
pub(crate) fn keep_killed_members_down(spec: &mut Value) {
    // /dev/shm lasts as long as the pod.
    const HOLD: &str = "trap 'exit 0' TERM; if [ -e /dev/shm/ran ]; then sleep infinity & wait; fi; touch /dev/shm/ran";
    let script = &mut spec["template"]["spec"]["containers"][0]["command"][2];
    *script = json!(format!("{HOLD}\n{}", script.as_str().unwrap_or_default()));
}

pub(crate) struct Etcd<'a> {
    pub(crate) rsm: Rsm<'a>,
}

impl<'a> Etcd<'a> {
    /// Applies the example with `edit` made to its spec, and waits until it is up.
    pub(crate) async fn start(namespace: &'a Namespace, edit: impl FnOnce(&mut Value)) -> Result<Self> {
        let [mut manifest, policy] = read_example(EXAMPLE)?;
        namespace.apply(&policy).await?;
        edit(&mut manifest["spec"]);
        let etcd = Self { rsm: Rsm::apply(namespace, &manifest).await? };
        etcd.settled().await?;
        Ok(etcd)
    }

    /// A client that writes through the Service. It connects anew each time, so every write tests the routing.
    pub(crate) async fn writer(&self) -> Result<Writer<'a>> {
        let write = r#"etcdctl --endpoints etcd:2379 --command-timeout 1s put "written/$n" "value-$n""#;
        let login = self.rsm.password().await?.map(|password| format!("ETCDCTL_USER=root:{password}"));
        Writer::start(self.rsm.namespace, IMAGE, &format!("{} {write}", login.unwrap_or_default())).await
    }

    pub(crate) async fn scale(&self, replicas: usize) -> Result<()> {
        self.rsm.patch_spec(json!({"replicas": replicas})).await?;
        self.settled().await
    }

    /// Waits for `Ready`, then holds the operator to it: the pods, and they alone, are etcd's voting members.
    pub(crate) async fn settled(&self) -> Result<()> {
        self.rsm.ready().await?;
        let rsm = self.rsm.get().await?.data;
        let replicas = rsm["spec"]["replicas"].as_u64().context("no replicas")?;
        let wanted: BTreeSet<_> = (0..replicas).map(|ordinal| format!("etcd-{ordinal}")).collect();
        let members = self.members().await?;
        ensure!(members.keys().eq(&wanted), "Ready with {replicas} replicas, but the members are {members:?}");
        let recorded = &rsm["status"]["membership"];
        ensure!(recorded["members"] == replicas, "Ready with {replicas} replicas, but status records {recorded}");

        // A removed member's pod may still be terminating.
        eventually("the pods to match the members", async || {
            let pods: BTreeSet<_> = self.rsm.pods().await?.iter().map(ResourceExt::name_any).collect();
            ensure!(pods == wanted, "the pods are {pods:?}");
            Ok(())
        })
        .await?;
        self.rsm.follows(&self.leader().await?, ["leader", "follower"]).await
    }

    /// Member ids by name. Fails if any member is a learner or has never started.
    pub(crate) async fn members(&self) -> Result<BTreeMap<String, String>> {
        let list = eventually("the member list", async || self.etcdctl("etcd-0", &["member", "list"]).await).await?;
        let member = |line: &str| match line.split(", ").collect::<Vec<_>>()[..] {
            [id, "started", name, _, _, "false"] => Ok((name.to_owned(), id.to_owned())),
            _ => Err(anyhow::anyhow!("not a running voter: {line}")),
        };
        list.lines().map(member).collect()
    }

    /// The pod that leads, by etcd's own account.
    pub(crate) async fn leader(&self) -> Result<String> {
        eventually("etcd to have a leader", async || {
            let statuses = self.etcdctl("etcd-0", &["endpoint", "status", "--cluster"]).await?;
            let line = statuses.lines().find(|line| line.split(", ").nth(4) == Some("true"));
            let host = line.and_then(|line| line.strip_prefix("http://")?.split_once('.'));
            Ok(host.with_context(|| format!("none in {statuses}"))?.0.to_owned())
        })
        .await
    }

    pub(crate) async fn a_follower(&self) -> Result<String> {
        let leader = self.leader().await?;
        self.members().await?.into_keys().find(|name| *name != leader).context("there is no follower")
    }

    /// Deletes a member's pod, and waits until the group is whole with its successor.
    pub(crate) async fn replace(&self, pod: &Pod) -> Result<()> {
        self.rsm.namespace.api::<Pod>().delete(&pod.name_any(), &DeleteParams::default()).await?;
        self.rsm.has_replaced(pod).await?;
        self.settled().await
    }

    /// Moves leadership behind the operator's back, and waits for the operator to notice.
    pub(crate) async fn move_leader(&self, to: &str) -> Result<()> {
        let id = self.members().await?.remove(to).with_context(|| format!("{to} is not a member"))?;
        self.etcdctl(&self.leader().await?, &["move-leader", &id]).await?;
        self.rsm.follows(to, ["leader", "follower"]).await
    }

    /// Reads every acknowledged write from every member.
    pub(crate) async fn holds_all_writes(&self, writer: &Writer<'_>) -> Result<()> {
        let acknowledged = writer.acknowledged().await?;
        let pods = self.rsm.pods().await?;
        for pod in pods.iter().map(ResourceExt::name_any) {
            let listing = self.etcdctl(&pod, &["get", "--prefix", "written/"]).await?;
            let stored: BTreeMap<_, _> = listing.lines().step_by(2).zip(listing.lines().skip(1).step_by(2)).collect();
            let is_stored = |n: &u64| stored.get(&*format!("written/{n}")) == Some(&&*format!("value-{n}"));
            let lost: Vec<_> = acknowledged.iter().filter(|n| !is_stored(n)).collect();
            ensure!(lost.is_empty(), "{pod} lacks the acknowledged writes {lost:?}");
        }
        println!("read {} acknowledged writes back from each of {} members", acknowledged.len(), pods.len());
        Ok(())
    }

    pub(crate) async fn etcdctl(&self, pod: &str, args: &[&str]) -> Result<String> {
        self.rsm.namespace.exec(pod, &[&["etcdctl"], args].concat()).await
    }
}
