//! Backups of the etcd and Valkey examples, and their recovery from a lost quorum, under the restricted Pod Security
//! profile.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, Result, ensure};
use quorate_e2e::{Namespace, Writer, in_namespace, refused, sparing};
use serde_json::{Value, json};

use super::{
    requests::{ETCD, VALKEY, fails, from_bucket, succeeds},
    storage::Storage,
};
use crate::rsm::{
    etcd::Etcd,
    resource::Rsm,
    valkey::{self, Valkey},
};

const LONGEST_GAP: Duration = Duration::from_secs(10);

pub(super) async fn restrict(namespace: &Namespace) -> Result<()> {
    let profile = "pod-security.kubernetes.io/enforce=restricted";
    namespace.kubectl(&["label", "namespace", namespace.name(), profile]).await.map(drop)
}

/// Deletes the pods and the volumes of every member but `survivor`.
pub(super) async fn lose_all_but(rsm: &Rsm<'_>, survivor: usize) -> Result<()> {
    let lost = (0..3).filter(|ordinal| *ordinal != survivor).map(|ordinal| format!("{}-{ordinal}", rsm.name));
    let objects = Vec::from_iter(lost.flat_map(|pod| [format!("pvc/data-{pod}"), format!("pod/{pod}")]));
    let delete = ["delete", "--wait=false", "--grace-period=1"].into_iter().chain(objects.iter().map(String::as_str));
    rsm.namespace.kubectl(&Vec::from_iter(delete)).await?;
    rsm.says("Available", false, "no pod is the leader").await
}

/// As [`lose_all_but`], with the members frozen first. A leader that is told to stop would otherwise hand over.
async fn suddenly_lose_all_but(rsm: &Rsm<'_>, container: &str, survivor: usize) -> Result<()> {
    for (_, pod) in rsm.pods().await?.iter().enumerate().filter(|(ordinal, _)| *ordinal != survivor) {
        quorate_e2e::signal(pod, container, "STOP").await?;
    }
    lose_all_but(rsm, survivor).await
}

/// Stops the client, and returns the writes that were acknowledged.
pub(super) async fn stop(writer: Writer<'_>, namespace: &Namespace) -> Result<Vec<u64>> {
    let acknowledged = writer.acknowledged().await?;
    namespace.kubectl(&["delete", "pod", "writer"]).await.map(|_| acknowledged)
}

/// Fails unless `found` has all of `earlier`, and otherwise only the writes of `all` that came next.
pub(super) fn is_prefix(found: &BTreeSet<u64>, earlier: &[u64], all: &[u64]) -> Result<()> {
    let last = found.last().context("it has no writes")?;
    let lost = Vec::from_iter(all.iter().filter(|n| *n <= last).chain(earlier).filter(|n| !found.contains(n)));
    ensure!(lost.is_empty(), "it lacks the writes {lost:?}");
    ensure!(all.last() > Some(last), "it has writes from after the backup, up to {last}");
    Ok(())
}

/// Returns the current revision and the client's writes, which must be the same on every member.
async fn read_etcd(etcd: &Etcd<'_>) -> Result<(i64, BTreeSet<u64>)> {
    etcd.settled().await?;
    let mut listings = BTreeSet::new();
    for pod in ["etcd-0", "etcd-1", "etcd-2"] {
        listings.insert(etcd.etcdctl(pod, &["get", "--prefix", "written/"]).await?);
    }
    let listing = listings.pop_first().filter(|_| listings.is_empty()).context("the members differ")?;
    let number = |(key, value): (&str, &str)| {
        let number = key.strip_prefix("written/").filter(|n| value == format!("value-{n}"));
        anyhow::Ok(number.with_context(|| format!("{key} is {value}"))?.parse()?)
    };
    let written = listing.lines().step_by(2).zip(listing.lines().skip(1).step_by(2)).map(number);
    Ok((revision(etcd).await?, written.collect::<Result<_>>()?))
}

async fn revision(etcd: &Etcd<'_>) -> Result<i64> {
    let reply: Value = serde_json::from_str(&etcd.etcdctl("etcd-0", &["get", "any", "-w", "json"]).await?)?;
    reply["header"]["revision"].as_i64().context("the reply has no revision")
}

#[tokio::test]
async fn etcd_is_restored_from_a_backup_and_from_its_last_member() -> Result<()> {
    in_namespace("backup-storage", async |namespace| {
        let (storage, mut first) = (Storage::start(namespace).await?, None);
        in_namespace("backup-etcd", async |namespace| {
            restrict(namespace).await?;
            let storages = storage.give_to(namespace).await?;
            let etcd = Etcd::start(namespace, |spec| spec["backup"]["storages"] = storages).await?;
            let writer = etcd.writer().await?;
            writer.writes(20).await?;
            let earlier = writer.acknowledged().await?;
            let backup = writer.throughout("backup", LONGEST_GAP, ETCD.sound_backup(namespace)).await?;
            let refusals = async {
                ETCD.refuse_damage(namespace, &storage, "data").await?;
                fails(ETCD.restore(namespace, "needless", json!({"fromPod": "etcd-1"})).await?, "QuorumIntact", "")
                    .await
            };
            writer.throughout("refusals", LONGEST_GAP, sparing(namespace, &["etcd-"], refusals)).await?;
            etcd.holds_all_writes(&writer).await?;
            first = Some((backup, earlier, stop(writer, namespace).await?, revision(&etcd).await?));
            namespace.vanish().await
        })
        .await?;
        let (backup, earlier, all, last_revision) = first.context("the first group has left nothing")?;
        in_namespace("backup-etcd-again", async |namespace| {
            restrict(namespace).await?;
            storage.give_to(namespace).await?;
            let etcd = Etcd::start(namespace, |_| {}).await?;
            etcd.etcdctl("etcd-0", &["put", "written/0", "replaced"]).await?;
            succeeds(&ETCD.restore(namespace, "back", from_bucket(&backup)).await?).await?;
            let (restored_revision, written) = read_etcd(&etcd).await?;
            is_prefix(&written, &earlier, &all)?;
            ensure!(restored_revision > last_revision, "the revision went from {last_revision} to {restored_revision}");
            println!("restored {} keys, with another password, at revision {restored_revision}", written.len());
            recover_etcd(&etcd).await
        })
        .await
    })
    .await
}

/// The survivor is the leader, and so has every write that was acknowledged.
async fn recover_etcd(etcd: &Etcd<'_>) -> Result<()> {
    let namespace = etcd.rsm.namespace;
    etcd.etcdctl("etcd-0", &["del", "--prefix", "written/"]).await?;
    ensure!(etcd.leader().await? == "etcd-0", "the founder no longer leads");
    let writer = etcd.writer().await?;
    writer.writes(20).await?;
    let earlier_revision = revision(etcd).await?;
    suddenly_lose_all_but(&etcd.rsm, "etcd", 0).await?;
    let acknowledged = stop(writer, namespace).await?;
    succeeds(&ETCD.restore(namespace, "recover", json!({"fromPod": "etcd-0"})).await?).await?;
    let (revision, written) = read_etcd(etcd).await?;
    let lost = Vec::from_iter(acknowledged.iter().filter(|n| !written.contains(n)));
    ensure!(lost.is_empty(), "it lacks the writes {lost:?}");
    ensure!(revision > earlier_revision + 1_000_000, "the revision went from {earlier_revision} to {revision}");
    refused(etcd.etcdctl("etcd-0", &["get", "any", &format!("--rev={earlier_revision}")]).await, "compacted")?;
    println!("recovered all {} acknowledged writes, at revision {revision}", acknowledged.len());
    Ok(())
}

async fn valkey_writer<'a>(valkey: &Valkey<'a>) -> Result<Writer<'a>> {
    let password = valkey.0.password().await?.context("the example has no password")?;
    let cli = format!("REDISCLI_AUTH={password} timeout 2 valkey-cli -h valkey");
    let write = format!(r#"[ "$(printf 'sadd written %s\nwait 2 1000\n' "$n" | {cli} | paste -sd,)" = 1,2 ]"#);
    Writer::start(valkey.0.namespace, valkey::IMAGE, &write).await
}

#[tokio::test]
async fn valkey_is_restored_from_a_backup_and_from_its_last_member() -> Result<()> {
    in_namespace("backup-storage", async |namespace| {
        let (storage, mut first) = (Storage::start(namespace).await?, None);
        in_namespace("backup-valkey", async |namespace| {
            restrict(namespace).await?;
            let valkey = Valkey::start(namespace).await?;
            valkey.0.patch_spec(json!({"backup": {"storages": storage.give_to(namespace).await?}})).await?;
            let writer = valkey_writer(&valkey).await?;
            writer.writes(20).await?;
            let earlier = writer.acknowledged().await?;
            let backup = writer.throughout("backup", LONGEST_GAP, VALKEY.sound_backup(namespace)).await?;
            let refusal = sparing(namespace, &["valkey-"], VALKEY.refuse_damage(namespace, &storage, "data"));
            writer.throughout("a damaged backup", LONGEST_GAP, refusal).await?;
            let all = stop(writer, namespace).await?;
            valkey.holds(&all).await?;
            first = Some((backup, earlier, all));
            namespace.vanish().await
        })
        .await?;
        let (backup, earlier, all) = first.context("the first group has left nothing")?;
        in_namespace("backup-valkey-again", async |namespace| {
            restrict(namespace).await?;
            storage.give_to(namespace).await?;
            let valkey = Valkey::start(namespace).await?;
            succeeds(&VALKEY.restore(namespace, "back", from_bucket(&backup)).await?).await?;
            valkey.is_led_by("valkey-0").await?;
            let listing = valkey.cli("valkey-0", &["smembers", "written"]).await?;
            let written = listing.split_whitespace().map(str::parse).collect::<Result<BTreeSet<u64>, _>>()?;
            is_prefix(&written, &earlier, &all)?;
            valkey.holds(&Vec::from_iter(written)).await?;

            valkey.cli("valkey-0", &["del", "written"]).await?;
            let writer = valkey_writer(&valkey).await?;
            writer.writes(20).await?;
            suddenly_lose_all_but(&valkey.0, "valkey", 2).await?;
            let acknowledged = stop(writer, namespace).await?;
            succeeds(&VALKEY.restore(namespace, "recover", json!({"fromPod": "valkey-2"})).await?).await?;
            valkey.is_led_by("valkey-0").await?;
            println!("reading back {} writes from the recovered group", acknowledged.len());
            valkey.holds(&acknowledged).await
        })
        .await
    })
    .await
}
