//! etcd grows, shrinks, fails and is updated while a client writes to it.
//!
//! The tests cover:
//!
//! - Scaling from 3 to 5 members with `kubectl scale` and back to 3. The operator's pod is deleted on the way up, and
//!   the leader is removed on the way down.
//! - Killing the leader, and a rolling update.
//! - Scaling from 3 to 1 to 3 on retained volumes, and from 3 to 0 to 3.
//! - An initial member that starts late.
//!
//! In the first two tests a client writes through the Service throughout, and no other test runs. The gap between two
//! acknowledged writes may be at most 8 s in a planned change and 15 s after a crash. Every acknowledged write is read
//! back from every member, and after each phase `etcdctl member list` must match the pods.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{PersistentVolumeClaim, Pod},
};
use kube::{ResourceExt, api::DeleteParams};
use quorate_e2e::{
    History, Namespace, alone_in_namespace, eventually, in_namespace, is_ready, kill_container, refused, revision,
};
use serde_json::json;

use super::etcd::{Etcd, IMAGE};

/// The client gives a write a second, and kube-proxy may take another. The rest is room for a host that is also
/// compiling, where starting the client alone can take seconds.
const PLANNED_GAP: Duration = Duration::from_secs(8);
/// A crash adds an election (up to 2 s, or more after a split vote) and the way from its outcome to the Service.
const CRASH_GAP: Duration = Duration::from_secs(15);

#[tokio::test]
async fn a_client_writes_through_scaling_a_crash_and_an_update() -> Result<()> {
    alone_in_namespace("rsm-life", async |namespace| {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        let writer = etcd.writer().await?;

        writer.throughout("3 to 5, operator deleted", PLANNED_GAP, grow_without_the_operator(&etcd)).await?;
        etcd.holds_all_writes(&writer).await?;

        etcd.move_leader("etcd-4").await?;
        writer.throughout("5 to 3, leader removed", PLANNED_GAP, shrink_past_the_leader(&etcd)).await?;
        writer.throughout("leader killed", CRASH_GAP, lose_the_leader(&etcd)).await?;

        // In the middle, so that neither order of ordinals takes it last by chance.
        etcd.move_leader("etcd-1").await?;
        writer.throughout("rolling update", PLANNED_GAP, update(&etcd)).await?;
        etcd.holds_all_writes(&writer).await
    })
    .await
}

#[tokio::test]
async fn members_leave_one_by_one_and_return_on_their_old_volumes() -> Result<()> {
    alone_in_namespace("rsm-return", async |namespace| {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        etcd.move_leader("etcd-0").await?;
        let writer = etcd.writer().await?;
        let (members, claims) = (etcd.members().await?, claim_uids(namespace).await?);

        let steps = writer.throughout("3 to 1", PLANNED_GAP, steps_of(namespace, etcd.scale(1))).await?;
        let expected = [
            "start 2-member-leave",
            "finish 2-member-leave",
            "delete etcd-2",
            "start 1-member-leave",
            "finish 1-member-leave",
            "delete etcd-1",
        ];
        assert_eq!(steps, expected);

        writer.throughout("1 to 3", PLANNED_GAP, etcd.scale(3)).await?;
        assert_eq!(claim_uids(namespace).await?, claims);
        let returned = etcd.members().await?;
        assert_eq!(returned["etcd-0"], members["etcd-0"]);
        for pod in ["etcd-1", "etcd-2"] {
            assert_ne!(returned[pod], members[pod], "{pod} must return as a new member");
            // The volume did hold a removed member's data.
            namespace.exec(pod, &["test", "-d", "/var/lib/etcd/removed/member/wal"]).await?;
        }
        etcd.holds_all_writes(&writer).await
    })
    .await
}

#[tokio::test]
async fn a_group_demands_its_password_and_starts_again_on_its_data() -> Result<()> {
    in_namespace("rsm-stop", async |namespace| {
        let etcd = Etcd::start(namespace, |_| {}).await?;
        let members = etcd.members().await?;
        namespace.exec("etcd-0", &["etcdctl", "put", "key", "kept"]).await?;
        let anonymous = ["env", "-u", "ETCDCTL_USER", "-u", "ETCDCTL_PASSWORD", "etcdctl", "get", "key"];
        refused(namespace.exec("etcd-1", &anonymous).await, "user name is empty")?;
        etcd.rsm.hides_its_password().await?;

        etcd.rsm.patch_spec(json!({"replicas": 0})).await?;
        eventually("the pods to go", async || {
            ensure!(etcd.rsm.pods().await?.is_empty(), "some remain");
            Ok(())
        })
        .await?;
        etcd.scale(3).await?;

        assert_eq!(etcd.members().await?, members);
        assert_eq!(namespace.exec("etcd-2", &["etcdctl", "get", "key"]).await?, "key\nkept\n");
        assert_eq!(namespace.list::<Job>().await?.len(), 0, "stopping is no change of membership");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn a_founder_that_starts_late_joins_the_others() -> Result<()> {
    in_namespace("rsm-late", async |namespace| {
        let hold = "until [ $HOSTNAME != etcd-2 ] || etcdctl --endpoints etcd-0.etcd-headless:2379 member list; do sleep 1; done";
        let held_back = json!([{"name": "hold", "image": IMAGE, "command": ["sh", "-c", hold]}]);
        Etcd::start(namespace, |spec| spec["template"]["spec"]["initContainers"] = held_back).await?;

        assert_eq!(namespace.list::<Job>().await?.len(), 0, "founders need no Job");
        Ok(())
    })
    .await
}

async fn grow_without_the_operator(etcd: &Etcd<'_>) -> Result<()> {
    let namespace = etcd.rsm.namespace;
    let steps = steps_of(namespace, async {
        namespace.kubectl(&["scale", "rsm/etcd", "--replicas", "5"]).await?;
        eventually("the first Job", async || namespace.list::<Job>().await?.pop().context("there is none")).await?;
        namespace.cluster().operator("rsm").delete_pods().await?;
        let membership = &etcd.rsm.status().await?["membership"];
        ensure!(membership["members"] != 5, "scaling was over before the operator went: {membership}");
        etcd.settled().await
    })
    .await?;

    let jobs = [3, 4].map(|ordinal| ["member-join", "log-sync", "promote"].map(|step| format!("{ordinal}-{step}")));
    let expected = jobs.iter().flatten().flat_map(|job| [format!("start {job}"), format!("finish {job}")]);
    assert_eq!(steps, expected.collect::<Vec<_>>());

    let fields = "-o=jsonpath={.spec.replicas} {.status.replicas}";
    assert_eq!(namespace.kubectl(&["get", "rsm/etcd", "--subresource=scale", fields]).await?, "5 5");
    etcd.rsm.allows_evictions(2).await
}

async fn shrink_past_the_leader(etcd: &Etcd<'_>) -> Result<()> {
    let expected = [
        "start 4-switchover",
        "finish 4-switchover",
        "start 4-member-leave",
        "finish 4-member-leave",
        "delete etcd-4",
        "start 3-member-leave",
        "finish 3-member-leave",
        "delete etcd-3",
    ];
    assert_eq!(steps_of(etcd.rsm.namespace, etcd.scale(3)).await?, expected);
    Ok(())
}

async fn lose_the_leader(etcd: &Etcd<'_>) -> Result<()> {
    let pods = etcd.rsm.namespace.api::<Pod>();
    let members = etcd.members().await?;
    let leader = pods.get(&etcd.leader().await?).await?;
    kill_container(&leader, "etcd").await?;
    pods.delete(&leader.name_any(), &DeleteParams::default().grace_period(0)).await?;
    etcd.rsm.has_replaced(&leader).await?;
    etcd.settled().await?;
    assert_eq!(etcd.members().await?, members, "a restart is no change of membership");
    Ok(())
}

async fn update(etcd: &Etcd<'_>) -> Result<()> {
    let namespace = etcd.rsm.namespace;
    let history = History::record(namespace.api::<Pod>()).await?;
    let steps = steps_of(namespace, async {
        etcd.rsm.patch_spec(json!({"template": {"metadata": {"annotations": {"release": "2"}}}})).await?;
        etcd.settled().await
    })
    .await?;
    let expected = ["delete etcd-0", "delete etcd-2", "start 1-switchover", "finish 1-switchover", "delete etcd-1"];
    assert_eq!(steps, expected);

    let mut down = BTreeSet::new();
    for pod in history.finish().await?.iter().filter(|pod| is_member(pod)) {
        if is_ready(pod) {
            down.remove(&pod.name_any());
        } else {
            down.insert(pod.name_any());
        }
        ensure!(down.len() <= 1, "{down:?} were down together");
    }
    for pod in etcd.rsm.pods().await? {
        ensure!(pod.annotations().contains_key("release"), "{} was not updated", pod.name_any());
    }
    Ok(())
}

/// Runs `change` and tells, in order, which Jobs started and finished and which members' pods were deleted meanwhile.
async fn steps_of(namespace: &Namespace, change: impl Future<Output = Result<()>>) -> Result<Vec<String>> {
    let earlier: BTreeSet<_> = namespace.list::<Job>().await?.iter().map(ResourceExt::uid).collect();
    let jobs = History::record(namespace.api::<Job>()).await?;
    let pods = History::record(namespace.api::<Pod>()).await?;
    change.await?;

    // Keyed by UID as well, so that a step which is done twice shows twice.
    let mut first_seen = BTreeMap::new();
    for job in jobs.finish().await?.iter().filter(|job| !earlier.contains(&job.uid())) {
        let name = job.name_any();
        let step = name.splitn(3, '-').last().context("a Job is named etcd-<generation>-<step>")?;
        first_seen.entry((format!("start {step}"), job.uid())).or_insert(revision(job)?);
        if job.status.as_ref().and_then(|status| status.succeeded) > Some(0) {
            first_seen.entry((format!("finish {step}"), job.uid())).or_insert(revision(job)?);
        }
    }
    for pod in pods.finish().await?.iter().filter(|pod| is_member(pod) && pod.metadata.deletion_timestamp.is_some()) {
        first_seen.entry((format!("delete {}", pod.name_any()), pod.uid())).or_insert(revision(pod)?);
    }
    let in_order: BTreeSet<_> = first_seen.into_iter().map(|((step, _), revision)| (revision, step)).collect();
    Ok(in_order.into_iter().map(|(_, step)| step).collect())
}

fn is_member(pod: &Pod) -> bool {
    pod.owner_references().iter().any(|owner| owner.kind == "StatefulSet")
}

async fn claim_uids(namespace: &Namespace) -> Result<Vec<Option<String>>> {
    Ok(namespace.list::<PersistentVolumeClaim>().await?.iter().map(ResourceExt::uid).collect())
}
