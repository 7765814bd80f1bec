//! Gathers what exists into one plain value, from the caches or from the API server.

mod claim;
mod pod;
mod workload;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{ConfigMap, PersistentVolumeClaim, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{ResourceExt, runtime::watcher};
use quorate_common::{
    Cache, Controller, Error, Key, ReadFrom, References, Stored, Watchable, Writer,
    child::{self, Kind, Live},
};

pub(crate) use claim::{Claim, DATA_VOLUME, request_of};
pub(crate) use pod::Pod;
pub(crate) use workload::{Set, Workload};

use crate::{
    cluster::{Component, Names},
    crd::PerconaXtraDBCluster,
    keys,
};

pub(crate) type Pxc = Stored<PerconaXtraDBCluster>;

pub(crate) const BUDGET: Kind = Kind::of::<PodDisruptionBudget>();
pub(crate) const CLAIM: Kind = Kind::of::<PersistentVolumeClaim>();
pub(crate) const CONFIG_MAP: Kind = Kind::of::<ConfigMap>();
pub(crate) const POD: Kind = Kind::of::<k8s_openapi::api::core::v1::Pod>();
pub(crate) const SECRET: Kind = Kind::of::<Secret>();
pub(crate) const SERVICE: Kind = Kind::of::<Service>();
pub(crate) const STATEFUL_SET: Kind = Kind::of::<StatefulSet>();

/// Everything that concerns one resource, at one time.
#[derive(Default)]
pub(crate) struct Observed {
    pub now: Timestamp,
    /// Its Services, ConfigMaps, StatefulSets and budgets, and whatever else holds a name that it wants.
    pub children: Vec<Arc<Live>>,
    pub database: Workload,
    pub proxy: Workload,
    pub claims: Vec<Claim>,
    /// One more than the highest ordinal whose claim is older than the resource, and so may hold a former one's data.
    pub retained: u32,
    /// Of the Secrets that it may refer to, those that exist.
    pub secrets: BTreeMap<String, Arc<Secret>>,
    /// Likewise the ConfigMaps, its own included.
    pub config_maps: BTreeMap<String, Arc<ConfigMap>>,
    /// The Secrets that other clusters in the namespace name. They are read only live, and only during a deletion.
    pub secrets_of_others: BTreeSet<String>,
}

impl Observed {
    pub(crate) fn workload(&self, component: Component) -> &Workload {
        match component {
            Component::Database => &self.database,
            Component::Proxy => &self.proxy,
        }
    }

    pub(crate) fn child(&self, kind: Kind, name: &str) -> Option<&Arc<Live>> {
        self.children.iter().find(|child| child.kind() == kind && child.name() == name)
    }

    pub(crate) fn secret(&self, name: &str) -> Option<&Secret> {
        self.secrets.get(name).map(Arc::as_ref)
    }

    fn with_pods(mut self, pxc: &Pxc, names: &Names, mut pods: Vec<Pod>) -> Result<Self, Error> {
        let uid = pxc.uid().unwrap_or_default();
        let born = pxc.creation_timestamp().map(|time| time.0).unwrap_or_default();
        let retained = self.claims.iter().filter(|it| it.created < born && it.capacity.is_some() && !it.is_terminating);
        self.retained = retained.map(|claim| claim.ordinal.saturating_add(1)).max().unwrap_or(0);
        pods.sort_by_key(|pod| pod.ordinal);
        let workload = |component| {
            let live = self.child(STATEFUL_SET, &names.stateful_set(component));
            let live = live.filter(|live| live.is_controlled_by(&uid) && live.is_ours());
            // A deleted resource of the same name may still have pods, and their history is not this one's.
            let belongs = |pod: &Pod| pod.owner_uid.as_ref().is_none_or(|it| live.is_some_and(|set| set.uid() == it));
            let pods = pods.iter().filter(|pod| pod.component == component && belongs(pod)).cloned().collect();
            Ok::<_, Error>(Workload { set: live.map(Set::of).transpose()?, pods })
        };
        (self.database, self.proxy) = (workload(Component::Database)?, workload(Component::Proxy)?);
        Ok(self)
    }
}

/// The two ways to an [`Observed`].
pub(crate) struct Observer {
    children: [Cache<Arc<Live>>; 4],
    pods: Cache<Pod>,
    claims: Cache<Claim>,
    secrets: References<Secret>,
    config_maps: References<ConfigMap>,
}

impl Observer {
    pub(crate) fn new(controller: &mut Controller<PerconaXtraDBCluster>) -> Self {
        let all = watcher::Config::default();
        let labelled = all.clone().labels(&format!("{}={}", keys::MANAGED_BY, keys::MANAGED_BY_VALUE));
        Self {
            children: [
                controller.children(SERVICE, labelled.clone()),
                controller.children(CONFIG_MAP, labelled.clone()),
                // As in the original, these two have no labels.
                controller.children(STATEFUL_SET, all.clone()),
                controller.descendants(BUDGET, all, |metadata| {
                    let set = &child::controller(metadata).filter(|owner| owner.kind == "StatefulSet")?.name;
                    Component::ALL
                        .iter()
                        .find_map(|it| Some(set.strip_suffix(it.name())?.strip_suffix('-')?.to_owned()))
                }),
            ],
            pods: controller.cache(labelled.clone(), |pod: pod::Listed| Pod::of(&pod)),
            claims: controller.cache(labelled, |claim: PersistentVolumeClaim| Claim::of(&claim)),
            secrets: controller.references(),
            config_maps: controller.references(),
        }
    }

    /// Costs a request only for a Secret or ConfigMap that has changed, and may be out of date.
    pub(crate) async fn cached(&self, writer: &Writer, pxc: &Pxc, now: Timestamp) -> Result<Observed, Error> {
        let (key, names) = (&Key::of(pxc), Names::of(pxc));
        let (secrets, config_maps) = futures::try_join!(
            self.secrets.by_name(writer, key, names.secrets(), ReadFrom::Cache),
            self.config_maps.by_name(writer, key, names.configurations(), ReadFrom::Cache),
        )?;
        let children = self.children.iter().flat_map(|cache| cache.of(key)).collect();
        let observed =
            Observed { now, children, claims: self.claims.of(key), secrets, config_maps, ..Observed::default() };
        observed.with_pods(pxc, &names, self.pods.of(key))
    }

    /// Reads everything from the API server: the children that are `wanted` or cached, and after them the pods, so
    /// that these are at least as recent as their StatefulSet's status.
    pub(crate) async fn live(
        &self,
        writer: &Writer,
        pxc: &Pxc,
        wanted: &[(Kind, String)],
        now: Timestamp,
    ) -> Result<Observed, Error> {
        let (key, names) = (&Key::of(pxc), Names::of(pxc));
        let cached = self.children.iter().flat_map(|cache| cache.of(key)).map(|it| (it.kind(), it.name().to_owned()));
        let sets = Component::ALL.map(|component| (STATEFUL_SET, names.stateful_set(component)));
        let children: BTreeSet<_> = cached.chain(sets).chain(wanted.iter().cloned()).collect();
        let (children, secrets, config_maps, claims) = futures::try_join!(
            writer.read_all(children),
            self.secrets.by_name(writer, key, names.secrets(), ReadFrom::ApiServer),
            self.config_maps.by_name(writer, key, names.configurations(), ReadFrom::ApiServer),
            list(writer, &names, Claim::of),
        )?;
        let mut observed = Observed { now, children, claims, secrets, config_maps, ..Observed::default() };
        if pxc.is_terminating() {
            let named = |other: &Pxc| if other.is_terminating() { Vec::new() } else { Names::of(other).secrets() };
            observed.secrets_of_others = writer.list(named).await?.into_iter().flatten().collect();
        }
        observed.with_pods(pxc, &names, list(writer, &names, Pod::of).await?)
    }
}

async fn list<W: Watchable, T>(
    writer: &Writer,
    names: &Names,
    read: fn(&W) -> Option<(String, T)>,
) -> Result<Vec<T>, Error> {
    let listed =
        writer.labelled(&[(keys::MANAGED_BY, keys::MANAGED_BY_VALUE), (keys::INSTANCE, &names.resource)]).await?;
    Ok(listed.iter().filter_map(read).map(|(_, item)| item).collect())
}
