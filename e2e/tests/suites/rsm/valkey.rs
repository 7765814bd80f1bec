//! The example Valkey, whose Sentinels elect and whose replication is asynchronous: an engine that is not like etcd.
//!
//! The tests run under the restricted Pod Security profile, and check that:
//!
//! - `valkey-read` routes to the replicas, which refuse writes.
//! - A switchover loses no acknowledged write, and a killed primary returns as a replica.
//! - The data survives the deletion of every pod at once.
//! - Both ports require the password.
//! - A primary that is cut off stops accepting writes before another is promoted, and no write that `WAIT` confirmed is
//!   lost.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use quorate_e2e::{Namespace, Writer, block_port, eventually, in_namespace, kill_container, refused, served_by};
use serde_json::json;

use super::resource::{Rsm, read_example};

pub(crate) const EXAMPLE: &str = include_str!("../../../../operators/rsm/examples/valkey.yaml");
pub(crate) const IMAGE: &str = "quorate.invalid/valkey:8";
const PODS: [&str; 3] = ["valkey-0", "valkey-1", "valkey-2"];
/// Loose, since other tests run meanwhile.
const SWITCHOVER_GAP: Duration = Duration::from_secs(15);

#[tokio::test]
async fn valkey_keeps_its_data_through_a_switchover_a_crash_and_a_full_restart() -> Result<()> {
    in_namespace("rsm-valkey", async |namespace| {
        let profile = "pod-security.kubernetes.io/enforce=restricted";
        namespace.kubectl(&["label", "namespace", namespace.name(), profile]).await?;
        let valkey = Valkey::start(namespace).await?;
        let rsm = &valkey.0;
        for port in ["6379", "26379"] {
            let anonymous = ["env", "-u", "REDISCLI_AUTH", "valkey-cli", "-e", "-p", port, "info"];
            refused(namespace.exec("valkey-0", &anonymous).await, "NOAUTH")?;
        }
        rsm.hides_its_password().await?;
        assert_eq!(valkey.setting("valkey-0", "maxmemory").await?, (128 * 1024 * 1024).to_string());

        let password = rsm.password().await?.context("the example has no password")?;
        let write = format!(r#"REDISCLI_AUTH={password} timeout 1 valkey-cli -e -h valkey sadd written "$n""#);
        let writer = Writer::start(namespace, IMAGE, &write).await?;
        let switchover = async {
            rsm.switch_over("valkey-2", "Succeeded").await?;
            valkey.is_led_by("valkey-2").await
        };
        writer.throughout("switchover", SWITCHOVER_GAP, switchover).await?;
        let written = writer.acknowledged().await?;
        namespace.kubectl(&["delete", "pod", "writer"]).await?;
        valkey.holds(&written).await?;

        // The kubelet restarts it at once, long before the Sentinels give it up.
        kill_container(&namespace.api::<Pod>().get("valkey-2").await?, "valkey").await?;
        let primary = rsm.successor_of("valkey-2").await?;
        valkey.is_led_by(&primary).await?;
        valkey.holds(&written).await?;

        let pods = rsm.pods().await?;
        // kubectl waits for one pod after another, and can take a new pod of the same name for the old one.
        namespace.kubectl(&["delete", "pods", "-l", "app=valkey", "--wait=false"]).await?;
        for pod in &pods {
            rsm.has_replaced(pod).await?;
        }
        // The pods stop one by one, which may leave time for a failover or a switchover.
        rsm.ready().await?;
        valkey.is_led_by(&rsm.successor_of("no pod").await?).await?;
        valkey.holds(&written).await
    })
    .await
}

#[tokio::test]
async fn a_primary_that_is_cut_off_stops_taking_writes_before_another_is_promoted() -> Result<()> {
    in_namespace("rsm-partition", async |namespace| {
        let valkey = Valkey::start(namespace).await?;
        let old = namespace.api::<Pod>().get("valkey-0").await?;
        let partition = async {
            eventually("the client to begin", async || {
                let count: u32 = valkey.cli("valkey-0", &["scard", "waited"]).await?.trim().parse()?;
                ensure!(count >= 5, "it has made {count} writes");
                Ok(())
            })
            .await?;
            block_port(&old, 6379).await?;
            block_port(&old, 26379).await
        };
        let client = ["sh", "-c", include_str!("valkey-client.sh"), "sh", "40"];
        let (log, ()) = tokio::try_join!(namespace.exec("valkey-0", &client), partition)?;

        let new = valkey.0.successor_of("valkey-0").await?;
        let server_log = namespace.kubectl(&["logs", &new, "--container=valkey", "--timestamps"]).await?;
        let promotion =
            server_log.lines().find(|line| line.contains("MODE enabled")).and_then(|it| it.split(' ').next());
        let promoted: Timestamp = promotion.context("the new primary logged no promotion")?.parse()?;

        for set in ["plain", "waited"] {
            let acknowledged: Vec<_> =
                log.lines().filter_map(|it| it.strip_prefix(set)?.trim().split_once(' ')).collect();
            let last = Timestamp::from_millisecond(acknowledged.last().context("none was acknowledged")?.1.parse()?)?;
            let stored = valkey.cli(&new, &["smembers", set]).await?;
            let lost = acknowledged.iter().filter(|(n, _)| stored.lines().all(|it| it != *n)).count();
            ensure!(acknowledged.len() >= 3, "only {} {set} writes were acknowledged", acknowledged.len());
            let margin = promoted.duration_since(last);
            println!(
                "{set}: {} writes acknowledged, {lost} lost, the last {margin:#} before the promotion",
                acknowledged.len()
            );
            ensure!(margin.is_positive(), "the old primary took a write {:#} after the promotion", margin.abs());
            ensure!(set == "plain" || lost == 0, "{lost} writes that WAIT had confirmed were lost");
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn a_primary_demands_a_replica_only_while_the_group_has_any() -> Result<()> {
    in_namespace("rsm-valkey-size", async |namespace| {
        let [mut manifest, _] = read_example(EXAMPLE)?;
        manifest["spec"]["replicas"] = json!(1);
        let valkey = Valkey(Rsm::apply(namespace, &manifest).await?);
        for (replicas, demanded) in [(1, "0"), (2, "1"), (1, "0")] {
            valkey.0.patch_spec(json!({"replicas": replicas})).await?;
            valkey.0.ready().await?;
            for pod in &PODS[..replicas] {
                assert_eq!(valkey.setting(pod, "min-replicas-to-write").await?, demanded, "{pod} of {replicas}");
            }
            valkey.cli("valkey-0", &["set", "key", "value"]).await?;
        }
        Ok(())
    })
    .await
}

pub(crate) struct Valkey<'a>(pub(crate) Rsm<'a>);

impl<'a> Valkey<'a> {
    pub(crate) async fn start(namespace: &'a Namespace) -> Result<Self> {
        let [manifest, policy] = read_example(EXAMPLE)?;
        namespace.apply(&policy).await?;
        let valkey = Self(Rsm::apply(namespace, &manifest).await?);
        valkey.is_led_by("valkey-0").await?;
        Ok(valkey)
    }

    async fn setting(&self, pod: &str, name: &str) -> Result<String> {
        let reply = self.cli(pod, &["config", "get", name]).await?;
        Ok(reply.lines().nth(1).with_context(|| format!("{pod} has no setting {name}"))?.to_owned())
    }

    /// Waits until the operator, both Services, each server and each Sentinel agree.
    pub(crate) async fn is_led_by(&self, primary: &str) -> Result<()> {
        self.0.follows(primary, ["primary", "secondary"]).await?;
        self.0.ready().await?;
        let host = format!("{primary}.valkey-headless");
        let replicas: Vec<_> = PODS.into_iter().filter(|pod| *pod != primary).collect();
        eventually(&format!("all to agree on {primary}"), async || {
            for pod in PODS {
                let watched = self.cli(pod, &["-p", "26379", "sentinel", "get-master-addr-by-name", "main"]).await?;
                ensure!(watched.starts_with(&host), "the Sentinel of {pod} names {watched}");
                let role = self.cli(pod, &["role"]).await?;
                let expected =
                    if pod == primary { "master".to_owned() } else { format!("slave\n{host}\n6379\nconnected") };
                ensure!(role.starts_with(&expected), "{pod} is {role}");
            }
            let readers = served_by(self.0.namespace, "valkey-read").await?;
            ensure!(readers == replicas, "valkey-read leads to {readers:?}");
            refused(self.cli(primary, &["-h", "valkey-read", "set", "key", "value"]).await, "READONLY")?;
            self.cli(primary, &["-h", "valkey", "set", "key", "value"]).await.map(drop)
        })
        .await
    }

    /// Reads the writes from every member, and through the read-only Service.
    pub(crate) async fn holds(&self, written: &[u64]) -> Result<()> {
        for host in PODS.map(|pod| format!("{pod}.valkey-headless")).into_iter().chain(["valkey-read".to_owned()]) {
            let listing = self.cli("valkey-0", &["-h", &host, "smembers", "written"]).await?;
            let stored = listing.split_whitespace().map(str::parse).collect::<Result<BTreeSet<u64>, _>>();
            let stored = stored.with_context(|| format!("{host} answered {listing}"))?;
            let lost: Vec<_> = written.iter().filter(|n| !stored.contains(n)).collect();
            ensure!(lost.is_empty(), "{host} lacks the acknowledged writes {lost:?}");
        }
        Ok(())
    }

    pub(crate) async fn cli(&self, pod: &str, args: &[&str]) -> Result<String> {
        self.0.namespace.exec(pod, &[&["timeout", "5", "valkey-cli", "-e"], args].concat()).await
    }
}
