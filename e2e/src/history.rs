//! Every version that the objects of one kind go through, for tests of what happened in which order.

use std::{fmt::Debug, time::Instant};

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
    task: JoinHandle<Result<Vec<(Instant, K)>>>,
}

impl<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static> History<K> {
    /// Starts with the objects as they are now.
    pub async fn record(api: Api<K>) -> Result<Self> {
        let list = api.list(&ListParams::default()).await?;
        let from = list.metadata.resource_version.context("a list without a version")?;
        let now = Instant::now();
        let versions = list.items.into_iter().map(|object| (now, object)).collect();
        let (stop, stopped) = oneshot::channel();
        let changes = watch(&api, &from).await?;
        Ok(Self { stop, task: tokio::spawn(collect(api, from, versions, changes, stopped)) })
    }

    /// The versions seen, in order. An object's last version before its removal is among them.
    pub async fn finish(self) -> Result<Vec<K>> {
        Ok(self.finish_timed().await?.into_iter().map(|(_, version)| version).collect())
    }

    /// [`finish`](Self::finish), with the moment at which each version arrived.
    pub async fn finish_timed(self) -> Result<Vec<(Instant, K)>> {
        drop(self.stop);
        self.task.await?
    }
}

type Changes<K> = BoxStream<'static, kube::Result<WatchEvent<K>>>;

/// A plain watch, since one that lists again by itself could skip versions unnoticed.
async fn watch<K: Clone + Debug + DeserializeOwned + Send + 'static>(api: &Api<K>, from: &str) -> Result<Changes<K>> {
    Ok(api.watch(&WatchParams::default(), from).await?.boxed())
}

async fn collect<K: Resource + Clone + Debug + DeserializeOwned + Send + 'static>(
    api: Api<K>,
    mut last: String,
    mut versions: Vec<(Instant, K)>,
    mut changes: Changes<K>,
    mut stopped: oneshot::Receiver<()>,
) -> Result<Vec<(Instant, K)>> {
    loop {
        let change = tokio::select! {
            biased;
            change = changes.try_next() => change?,
            _ = &mut stopped => return Ok(versions),
        };
        match change {
            Some(WatchEvent::Added(object) | WatchEvent::Modified(object) | WatchEvent::Deleted(object)) => {
                last = revision(&object)?.to_string();
                versions.push((Instant::now(), object));
            }
            Some(WatchEvent::Bookmark(bookmark)) => last = bookmark.metadata.resource_version,
            Some(WatchEvent::Error(error)) => bail!("the watch failed: {error:?}"),
            // A watch lasts five minutes. The next goes on where it ended, or fails.
            None => changes = watch(&api, &last).await?,
        }
    }
}

/// When this version was written. kind keeps all kinds in one etcd, so revisions order objects of different kinds too.
pub fn revision(object: &impl ResourceExt) -> Result<u64> {
    Ok(object.resource_version().context("an object without a version")?.parse()?)
}
