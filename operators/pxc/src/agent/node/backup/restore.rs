//! Replaces the first node's data with a staged copy.

use std::path::Path;

use anyhow::Context;
use quorate_backup::{
    directory,
    transfer::{self, Connection},
};
use tokio::task::spawn_blocking;

use crate::{
    agent::{mounted_token, node::volume::Volume},
    engine::Pull,
    layout,
};

/// Whether the cluster has given up its data for a Restore. Damage to the volume must then not stop the agent.
pub(in crate::agent::node) fn is_under_way() -> bool {
    Path::new(layout::AGENT_SECRET).join(layout::RESTORE).exists()
}

/// Fills the volume with the staged copy. The old data is kept until the sender has answered.
pub(in crate::agent::node) async fn pull(volume: &Volume, Pull { restore, address }: &Pull) -> anyhow::Result<()> {
    let mut connection = Connection::request((*address, transfer::PORT).into(), &mounted_token()?, restore).await?;
    log!("pulling the restored data from {address}");
    let emptied = volume.clone();
    spawn_blocking(move || emptied.begin_pull()).await?.context("could not empty the volume")?;
    directory::receive(&mut connection, Path::new(layout::DATA)).await?;
    Ok(volume.finish_pull()?)
}
