//! Every version that the objects of one kind go through, for tests of what happened in which order.

use std::fmt::Debug;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use kube::{
    Api, Resource, ResourceExt,
    api::{ListParams, WatchEvent, WatchParams},
};
use serde::de::DeserializeOwned;
use tokio::{sync::oneshot, task::JoinHandle};

/// A recording in progress.
pub struct History<K> {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<Vec<K>>>,
}

impl<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static> History<K> {
    /// Starts with the objects as they are now.
    pub async fn record(api: Api<K>) -> Result<Self> {
        let list = api.list(&ListParams::default()).await?;
        let from = list.metadata.resource_version.context("a list without a version")?;
        // A plain watch, since one that restarts by itself could skip versions unnoticed.
        let changes = api.watch(&WatchParams::default(), &from).await?.boxed();
        let (stop, stopped) = oneshot::channel();
        Ok(Self { stop, task: tokio::spawn(collect(list.items, changes, stopped)) })
    }

    /// The versions seen, in order. An object's last version before its removal is among them.
    pub async fn finish(self) -> Result<Vec<K>> {
        drop(self.stop);
        self.task.await?
    }
}

async fn collect<K>(
    mut versions: Vec<K>,
    mut changes: BoxStream<'static, kube::Result<WatchEvent<K>>>,
    mut stopped: oneshot::Receiver<()>,
) -> Result<Vec<K>> {
    loop {
        tokio::select! {
            biased;
            change = changes.try_next() => match change?.context("the watch ended before the recording did")? {
                WatchEvent::Added(object) | WatchEvent::Modified(object) | WatchEvent::Deleted(object) => {
                    versions.push(object);
                }
                WatchEvent::Bookmark(_) => {}
                WatchEvent::Error(error) => bail!("the watch failed: {error:?}"),
            },
            _ = &mut stopped => return Ok(versions),
        }
    }
}

/// When this version was written. kind keeps all kinds in one etcd, so revisions order objects of different kinds too.
pub fn revision(object: &impl ResourceExt) -> Result<u64> {
    Ok(object.resource_version().context("an object without a version")?.parse()?)
}
