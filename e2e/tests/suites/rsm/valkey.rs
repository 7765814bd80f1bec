//! The example Valkey, whose Sentinels elect and whose replication is asynchronous: an engine that is not like etcd.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use quorate_e2e::{Writer, eventually, in_namespace, kill_container, refused, served_by};

use super::resource::Rsm;

const EXAMPLE: &str = include_str!("../../../../operators/rsm/examples/valkey.yaml");
const IMAGE: &str = "quorate.invalid/valkey:8";
const PODS: [&str; 3] = ["valkey-0", "valkey-1", "valkey-2"];
/// Loose, since other tests run meanwhile.
const SWITCHOVER_GAP: Duration = Duration::from_secs(15);

#[tokio::test]
async fn valkey_keeps_its_data_through_a_switchover_a_crash_and_a_full_restart() -> Result<()> {
    in_namespace("rsm-valkey", async |namespace| {
        let profile = "pod-security.kubernetes.io/enforce=restricted";
        namespace.kubectl(&["label", "namespace", namespace.name(), profile]).await?;
        let valkey = Valkey(Rsm::apply(namespace, &serde_saphyr::from_str(EXAMPLE)?).await?);
        let rsm = &valkey.0;
        valkey.is_led_by("valkey-0").await?;

        let writer = Writer::start(namespace, IMAGE, r#"timeout 1 valkey-cli -e -h valkey sadd written "$n""#).await?;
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
        namespace.kubectl(&["delete", "pods", "-l", "app=valkey"]).await?;
        for pod in &pods {
            rsm.has_replaced(pod).await?;
        }
        // The pods stop one by one, which may leave time for a failover.
        valkey.is_led_by(&rsm.successor_of("no pod").await?).await?;
        valkey.holds(&written).await
    })
    .await
}

struct Valkey<'a>(Rsm<'a>);

impl Valkey<'_> {
    /// Waits until the operator, both Services, each server and each Sentinel agree.
    async fn is_led_by(&self, primary: &str) -> Result<()> {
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
    async fn holds(&self, written: &[u64]) -> Result<()> {
        for host in PODS.map(|pod| format!("{pod}.valkey-headless")).into_iter().chain(["valkey-read".to_owned()]) {
            let listing = self.cli("valkey-0", &["-h", &host, "smembers", "written"]).await?;
            let stored = listing.split_whitespace().map(str::parse).collect::<Result<BTreeSet<u64>, _>>();
            let stored = stored.with_context(|| format!("{host} answered {listing}"))?;
            let lost: Vec<_> = written.iter().filter(|n| !stored.contains(n)).collect();
            ensure!(lost.is_empty(), "{host} lacks the acknowledged writes {lost:?}");
        }
        Ok(())
    }

    async fn cli(&self, pod: &str, args: &[&str]) -> Result<String> {
        self.0.namespace.exec(pod, &[&["timeout", "5", "valkey-cli", "-e"], args].concat()).await
    }
}
