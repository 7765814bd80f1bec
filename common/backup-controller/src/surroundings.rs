//! Reads the cluster of a Backup or a Restore.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::watcher;
use quorate_common::{
    Controller, CustomResource, Error, Key, ResultExt, SelectorCache, Stored, Watchable, Writer, names,
};

use crate::{ClusterView, Database, Target, crd::Settings};

/// A cluster that exists and is not being deleted.
pub(crate) struct Cluster {
    pub view: ClusterView,
    pub reference: ObjectReference,
    /// It is `None` while the spec is invalid, and for a cluster from the cache.
    pub target: Option<Box<Target>>,
}

impl Cluster {
    pub(crate) fn settings(&self) -> &Settings {
        Settings::of(self.target.as_ref().and_then(|target| target.settings.as_ref()))
    }
}

pub(crate) struct Clusters(SelectorCache<ClusterView>);

impl Clusters {
    pub(crate) fn new<D: Database>(controller: &mut Controller<impl CustomResource>) -> Self {
        Self(controller.selector_cache(watcher::Config::default(), |cluster: Stored<D::Cluster>| view::<D>(&cluster)))
    }

    /// Returns the cached cluster. From then on, a change of it reconciles `asker`.
    pub(crate) fn cached<D: Database>(&self, asker: &Key, namespace: &str, name: &str) -> Option<Cluster> {
        let name = name.to_owned();
        let view = self.0.matching(asker, move |view| view.name == name).pop()?;
        Some(Cluster { reference: view.reference::<D>(namespace), view, target: None })
    }
}

fn view<D: Database>(cluster: &Stored<D::Cluster>) -> Option<ClusterView> {
    D::view(cluster).filter(|_| !cluster.is_terminating())
}

/// Reads a cluster from the API server. Only this gives its [`Target`], which would be too large to cache.
pub(crate) async fn read_cluster<D: Database>(
    database: &D,
    writer: &Writer,
    name: &str,
) -> Result<Option<Cluster>, Error> {
    let Some(cluster) = read::<Stored<D::Cluster>>(writer, name).await? else { return Ok(None) };
    // A cluster whose status cannot be read must not be taken for one that is gone.
    cluster.stored_status()?;
    let namespace = cluster.metadata.namespace.as_deref().unwrap_or_default();
    let target = database.target(&cluster).map(Box::new);
    Ok(view::<D>(&cluster).map(|view| Cluster { reference: view.reference::<D>(namespace), view, target }))
}

/// Reads the object that a spec names. The name may be one that no object can have.
pub(crate) async fn read<W: Watchable>(writer: &Writer, name: &str) -> Result<Option<W>, Error> {
    if !names::is_dns_subdomain(name) {
        return Ok(None);
    }
    writer.api().get_opt(name).await.context(|| format!("read {} {name}", W::kind(&())))
}

/// Returns why a Backup or a Restore that could start does not hold the cluster.
pub(crate) fn queue_message(view: &ClusterView) -> String {
    match &view.status.record.active {
        Some(holder) => format!("{holder} holds the cluster"),
        None if view.is_paused => format!("cluster {} is paused", view.name),
        None => format!("cluster {} is not ready, or a change of it is under way", view.name),
    }
}
