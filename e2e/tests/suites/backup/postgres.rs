//! The PostgreSQL example under a writing client, with an arbitrary user ID and the restricted Pod Security profile. It
//! goes through a switchover, a killed primary and its return, an update, a restore, and a recovery from one member.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use quorate_e2e::{Namespace, Writer, eventually, in_namespace, kill_container, refused};
use serde_json::{Value, json};

use super::{
    requests::{POSTGRES, from_bucket, succeeds},
    rsm::{is_prefix, lose_all_but, restrict, stop},
    storage::Storage,
};
use crate::rsm::resource::Rsm;

const EXAMPLE: &str = include_str!("../../../../operators/rsm/examples/postgres.yaml");
const IMAGE: &str = "quorate.invalid/postgres:17";
const PODS: [&str; 3] = ["postgres-0", "postgres-1", "postgres-2"];
const PLANNED: Duration = Duration::from_secs(20);
/// Patroni's leader lock lasts for 20 s.
const FAILOVER: Duration = Duration::from_secs(45);
/// Put before the start script, this keeps a killed member down while its volume has the file.
const STAY_DOWN: &str = "while [ -e /data/stay-down ]; do sleep 1; done\n";

struct Postgres<'a>(Rsm<'a>);

impl<'a> Postgres<'a> {
    async fn start(namespace: &'a Namespace, storage: &Storage<'_>) -> Result<Self> {
        restrict(namespace).await?;
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(EXAMPLE)?;
        let mut manifest = objects.remove(0);
        namespace.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects})).await?;
        manifest["spec"]["backup"]["storages"] = storage.give_to(namespace).await?;
        let pod = &mut manifest["spec"]["template"]["spec"];
        pod["securityContext"]["runAsUser"] = 1_000_770_000.into();
        let script = &mut pod["containers"][0]["command"][2];
        *script = [STAY_DOWN, script.as_str().context("it has no start script")?].concat().into();
        let postgres = Self(Rsm::apply(namespace, &manifest).await?);
        postgres.0.ready().await?;
        Ok(postgres)
    }

    async fn sql(&self, pod: &str, statement: &str) -> Result<String> {
        self.0.namespace.exec(pod, &["psql", "--no-align", "--tuples-only", "--command", statement]).await
    }

    async fn writer(&self) -> Result<Writer<'a>> {
        let table = "DROP TABLE IF EXISTS written; CREATE TABLE written (n INT PRIMARY KEY)";
        self.sql(&self.primary().await?, table).await?;
        let password = self.0.password().await?.context("the example has no password")?;
        let write = format!(
            r#"PGPASSWORD={password} timeout 2 psql -h postgres -U postgres -c "INSERT INTO written VALUES ($n)""#
        );
        Writer::start(self.0.namespace, IMAGE, &write).await
    }

    /// Waits until the group is whole.
    async fn primary(&self) -> Result<String> {
        self.0.ready().await?;
        let primary = self.0.successor_of("no pod").await?;
        self.0.follows(&primary, ["primary", "standby"]).await.map(|()| primary)
    }

    async fn rows(&self, pod: &str) -> Result<BTreeSet<u64>> {
        Ok(self.sql(pod, "SELECT n FROM written").await?.lines().map(str::parse).collect::<Result<_, _>>()?)
    }

    async fn holds(&self, written: &[u64]) -> Result<()> {
        eventually("every member to have the writes", async || {
            for pod in PODS {
                let stored = self.rows(pod).await?;
                let lost = Vec::from_iter(written.iter().filter(|n| !stored.contains(n)));
                ensure!(lost.is_empty(), "{pod} lacks the acknowledged writes {lost:?}");
            }
            Ok(())
        })
        .await
    }

    async fn switch_over(&self) -> Result<()> {
        let target = if self.primary().await? == PODS[2] { PODS[1] } else { PODS[2] };
        self.0.switch_over(target, "Succeeded").await?;
        ensure!(self.primary().await? == target, "{target} is not the primary");
        Ok(())
    }

    async fn kill_the_primary(&self, writer: &Writer<'_>) -> Result<()> {
        let (namespace, old) = (self.0.namespace, self.primary().await?);
        namespace.exec(&old, &["touch", "/data/stay-down"]).await?;
        kill_container(&namespace.api::<Pod>().get(&old).await?, "postgres").await?;
        let new = self.0.successor_of(&old).await?;
        writer.writes(10).await?;
        namespace.exec(&old, &["rm", "/data/stay-down"]).await?;
        ensure!(self.primary().await? == new, "{new} did not stay the primary");
        Ok(())
    }

    async fn update(&self) -> Result<()> {
        let pods = self.0.pods().await?;
        self.0.patch_spec(json!({"template": {"metadata": {"annotations": {"example.com/restart": "1"}}}})).await?;
        for pod in &pods {
            self.0.has_replaced(pod).await?;
        }
        self.primary().await.map(drop)
    }
}

#[tokio::test]
async fn postgres_loses_no_write_and_is_restored() -> Result<()> {
    in_namespace("backup-storage", async |namespace| {
        let (storage, mut first) = (Storage::start(namespace).await?, None);
        in_namespace("backup-postgres", async |namespace| {
            let postgres = Postgres::start(namespace, &storage).await?;
            refused(namespace.exec(PODS[0], &["psql", "--host=postgres", "--no-password"]).await, "password")?;
            let writer = postgres.writer().await?;
            writer.throughout("switchover", PLANNED, postgres.switch_over()).await?;
            writer.throughout("a killed primary", FAILOVER, postgres.kill_the_primary(&writer)).await?;
            writer.throughout("update", PLANNED, postgres.update()).await?;
            postgres.0.hides_its_password().await?;
            let earlier = writer.acknowledged().await?;
            postgres.holds(&earlier).await?;
            let backup = writer.throughout("backup", PLANNED, POSTGRES.sound_backup(namespace)).await?;
            let all = stop(writer, namespace).await?;
            postgres.holds(&all).await?;
            first = Some((backup, earlier, all));
            namespace.vanish().await
        })
        .await?;
        let (backup, earlier, all) = first.context("the first group has left nothing")?;
        in_namespace("backup-postgres-again", async |namespace| {
            let postgres = Postgres::start(namespace, &storage).await?;
            succeeds(&POSTGRES.restore(namespace, "back", from_bucket(&backup)).await?).await?;
            let written = postgres.rows(&postgres.primary().await?).await?;
            is_prefix(&written, &earlier, &all)?;
            postgres.holds(&Vec::from_iter(written)).await?;

            // The survivor is the primary, and so has every write that was acknowledged.
            let writer = postgres.writer().await?;
            writer.writes(20).await?;
            let acknowledged = stop(writer, namespace).await?;
            namespace.exec(PODS[0], &["touch", "/data/stay-down"]).await?;
            let survivor = namespace.api::<Pod>().get(PODS[0]).await?;
            kill_container(&survivor, "postgres").await?;
            lose_all_but(&postgres.0, 0).await?;
            succeeds(&POSTGRES.restore(namespace, "recover", json!({"fromPod": PODS[0]})).await?).await?;
            postgres.primary().await?;
            println!("reading back {} writes from the recovered group", acknowledged.len());
            postgres.holds(&acknowledged).await
        })
        .await
    })
    .await
}
