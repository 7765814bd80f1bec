//! Valkey under rsm. Its replication is asynchronous, so only the writes that `WAIT` confirms count as acknowledged.

use std::time::Duration;

use anyhow::{Context, Result};
use quorate_e2e::{Machine, Outage, Writer, alone_in_namespace};

use crate::rsm::valkey::{IMAGE, Valkey};

const LONGEST_GAP: Duration = Duration::from_secs(40);

#[tokio::test]
async fn a_primary_whose_machine_is_cut_off_loses_no_confirmed_write() -> Result<()> {
    alone_in_namespace("machines-valkey", async |namespace| {
        let valkey = Valkey::start(namespace).await?;
        let password = valkey.0.password().await?.context("the example has no password")?;
        let send = format!("REDISCLI_AUTH={password} timeout 2 valkey-cli -h valkey");
        let write = format!(r#"printf 'sadd written %s\nwait 1 500\n' "$n" | {send} | tr -d '\n' | grep -qx '1[12]'"#);
        let writer = Writer::start(namespace, IMAGE, &write).await?;

        let machine = Machine::of(namespace, "valkey-0").await?;
        let failover = machine.during(Outage::CutOff, async {
            let primary = valkey.0.successor_of("valkey-0").await?;
            writer.writes(5).await?;
            Ok(primary)
        });
        let primary = writer.throughout("the primary's machine cut off", LONGEST_GAP, failover).await?;
        machine.is_back().await?;
        valkey.is_led_by(&primary).await?;
        valkey.holds(&writer.acknowledged().await?).await
    })
    .await
}
