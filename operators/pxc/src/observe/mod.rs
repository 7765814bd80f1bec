//! Gathers what exists into one plain value, from the caches or from the API server.

mod claim;
pub(crate) mod contact;
mod pod;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Secret};
use kube::{ResourceExt, runtime::watcher};
use quorate_backup_controller::cluster as backups;
use quorate_common::{
    Cache, Controller, Error, ReadFrom, References, Stored, Watchable, Writer,
    child::{self, ChildCaches, Children, Kind},
    health::{Surroundings, SurroundingsWatch},
    machines::{MachineSettings, Volumes},
    reconcile::Context,
    workload::{self, ClaimMetadata},
};

pub(crate) use claim::{Claim, DATA_VOLUME, request_of};
pub(crate) use pod::Pod;

use crate::{
    backups::Galera,
    cluster::{Component, Names},
    crd::PerconaXtraDBCluster,
    engine::{self, Account, Login},
    keys, layout,
    plan::{secret_password, secret_value},
    polls::Answers,
    reconciler::Clusters,
};

pub(crate) type Pxc = Stored<PerconaXtraDBCluster>;
pub(crate) type Workload = workload::Workload<Pod>;

pub(crate) use quorate_common::child::kinds::{BUDGET, CLAIM, CONFIG_MAP, SECRET, SERVICE, STATEFUL_SET};

/// Everything that concerns one resource, at one time.
#[derive(Default)]
pub(crate) struct Observed {
    pub now: Timestamp,
    /// Its Services, ConfigMaps, StatefulSets and PodDisruptionBudgets, and foreign objects with a child's name.
    pub children: Children,
    /// The names that a live read looked up. It is `None` if this comes from the caches.
    pub looked_up: Option<Vec<(Kind, String)>>,
    /// The round of polls that the pods' reports come from.
    pub answers: Answers,
    pub database: Workload,
    pub proxy: Workload,
    /// The data PVCs.
    pub claims: Vec<Claim>,
    /// The other PVCs, by name.
    pub sidecar_claims: BTreeMap<String, ClaimMetadata>,
    /// The pods' machines, and Kubernetes' Warnings about the pods.
    pub surroundings: Surroundings,
    /// The PVCs that a replacement depends on.
    pub volumes: Volumes,
    /// The ordinals of the database pods that are away, including those of a StatefulSet that has been deleted.
    pub away: BTreeSet<u32>,
    /// One more than the highest ordinal whose PVC is older than the resource, and so may hold an earlier one's data.
    pub retained: u32,
    /// Of the Secrets that it may refer to, those that exist.
    pub secrets: BTreeMap<String, Arc<Secret>>,
    /// Of the ConfigMaps that it may refer to, including its own, those that exist.
    pub config_maps: BTreeMap<String, Arc<ConfigMap>>,
    /// The Secrets that other clusters in the namespace name. They are read only live, and only during a deletion.
    pub secrets_of_others: BTreeSet<String>,
    /// Its Backups, its Restores and its collector of logs.
    pub backups: backups::Observed,
    /// The accounts of `spec.users`.
    pub accounts: quorate_accounts::Observed,
    /// What the servers have made of an edit of their options.
    pub options: Option<quorate_options::Answer>,
}

impl Observed {
    fn new(now: Timestamp, claims: Vec<claim::Listed>) -> Self {
        let mut observed = Self { now, ..Self::default() };
        for listed in claims {
            match listed {
                claim::Listed::Data(claim) => observed.claims.push(claim),
                claim::Listed::Sidecar(name, metadata) => drop(observed.sidecar_claims.insert(name, metadata)),
            }
        }
        observed
    }

    pub(crate) fn workload(&self, component: Component) -> &Workload {
        match component {
            Component::Database => &self.database,
            Component::Proxy => &self.proxy,
        }
    }

    pub(crate) fn secret(&self, name: &str) -> Option<&Secret> {
        self.secrets.get(name).map(Arc::as_ref)
    }

    /// Returns what the operator logs in to the servers with.
    pub(crate) fn login(&self, names: &Names) -> Option<Login> {
        let internal = self.secret(&names.internal_secret)?;
        let authority = secret_value(internal, layout::AUTHORITY).map(|pem| pem.0.clone());
        Some(Login { password: secret_password(internal, Account::Operator.name())?, authority })
    }

    fn with_pods(mut self, pxc: &Pxc, names: &Names, pods: Vec<Pod>) -> Result<Self, Error> {
        let uid = pxc.uid().unwrap_or_default();
        let born = pxc.creation_timestamp().map(|time| time.0).unwrap_or_default();
        let retained =
            self.claims.iter().filter(|it| it.created < born && it.size.capacity.is_some() && !it.is_terminating);
        self.retained = retained.map(|claim| claim.ordinal.saturating_add(1)).max().unwrap_or(0);
        let workload = |component| {
            let set = self.children.own(STATEFUL_SET, &names.stateful_set(component), &uid);
            Workload::new(set, pods.iter().filter(|pod| pod.component == component).cloned())
        };
        (self.database, self.proxy) = (workload(Component::Database)?, workload(Component::Proxy)?);
        Ok(self)
    }
}

/// Returns one more than the highest ordinal that has a pod.
pub(crate) fn extent(workload: &Workload) -> u32 {
    workload.pods.last().map_or(0, |pod| pod.ordinal.saturating_add(1))
}

/// As [`extent`], but passes over the pods that are away.
pub(crate) fn present_extent(workload: &Workload) -> u32 {
    workload.pods.iter().rfind(|pod| !pod.is_away).map_or(0, |pod| pod.ordinal.saturating_add(1))
}

/// Returns the node that the proxies choose, by its agent's word. They know only the nodes whose pods are Ready.
pub(crate) fn writer(database: &Workload) -> Option<&Pod> {
    let health = Vec::from_iter(database.ready().map(|pod| (pod.ordinal, pod.health())));
    let rank_of = |ordinal| database.pod(ordinal).map_or(0, Pod::rank);
    database.pod(engine::writer(&engine::usable(&health, false), rank_of)?)
}

pub(crate) fn has_primary(database: &Workload) -> bool {
    database.pods.iter().any(Pod::is_primary)
}

/// Builds an [`Observed`] from the caches or from the API server.
pub(crate) struct Observer {
    children: ChildCaches,
    pods: Cache<Pod>,
    claims: Cache<claim::Listed>,
    secrets: References<Secret>,
    config_maps: References<ConfigMap>,
    surroundings: SurroundingsWatch,
    backups: backups::Observer,
}

impl Observer {
    pub(crate) fn new(controller: &mut Controller<PerconaXtraDBCluster>, settings: &MachineSettings) -> Self {
        let all = watcher::Config::default();
        let labelled = all.clone().labels(&format!("{}={}", keys::MANAGED_BY, keys::MANAGED_BY_VALUE));
        Self {
            children: ChildCaches(vec![
                controller.children(SERVICE, labelled.clone()),
                controller.children(CONFIG_MAP, labelled.clone()),
                // As under Percona's operator, these two kinds have no labels.
                controller.children(STATEFUL_SET, all.clone()),
                controller.descendants(BUDGET, all, |metadata| {
                    let set = &child::controller(metadata).filter(|owner| owner.kind == "StatefulSet")?.name;
                    let resource = |it: Component| Some(set.strip_suffix(it.name())?.strip_suffix('-')?.to_owned());
                    Component::ALL.into_iter().find_map(resource)
                }),
            ]),
            pods: controller.cache(labelled.clone(), |pod: pod::Listed| Pod::of(&pod)),
            claims: controller.cache(labelled, |claim: PersistentVolumeClaim| claim::Listed::of(&claim)),
            secrets: controller.references(),
            config_maps: controller.references(),
            surroundings: SurroundingsWatch::new(controller, settings),
            backups: backups::Observer::new::<Galera>(controller),
        }
    }

    /// Observes from the caches, which may lag. It sends a request only for a Secret or ConfigMap that has changed.
    pub(crate) async fn cached(&self, cx: &Context<Clusters>) -> Result<Observed, Error> {
        let (Context { key, writer, .. }, names) = (cx, Names::of(&cx.resource));
        let (secrets, config_maps) = futures::try_join!(
            self.secrets.by_name(writer, key, names.secrets(), ReadFrom::Cache),
            self.config_maps.by_name(writer, key, names.configurations(), ReadFrom::Cache),
        )?;
        let (children, claims) = (self.children.cached(key), self.claims.of(key));
        let backups = self.backups.cached(key);
        let observed = Observed { children, secrets, config_maps, backups, ..Observed::new(cx.now(), claims) };
        self.add_pods(observed, cx, &names, self.pods.of(key))
    }

    /// Reads everything from the API server: the children that are `wanted` or cached, and after them the pods, so
    /// that these are at least as recent as their StatefulSet's status.
    pub(crate) async fn live(&self, cx: &Context<Clusters>, wanted: &[(Kind, String)]) -> Result<Observed, Error> {
        let (Context { key, writer, resource: pxc, .. }, names) = (cx, Names::of(&cx.resource));
        let sets = Component::ALL.map(|component| (STATEFUL_SET, names.stateful_set(component)));
        let has_backups =
            pxc.spec.as_ref().is_ok_and(|it| it.backup.is_some()) || !pxc.stored_status()?.backup.is_empty();
        let (children, secrets, config_maps, claims, backups) = futures::try_join!(
            self.children.live(writer, key, wanted.iter().cloned().chain(sets)),
            self.secrets.by_name(writer, key, names.secrets(), ReadFrom::ApiServer),
            self.config_maps.by_name(writer, key, names.configurations(), ReadFrom::ApiServer),
            list(writer, &names, claim::Listed::of),
            self.backups.live::<Galera>(writer, key, &names.resource, has_backups),
        )?;
        let looked_up = Some(wanted.to_vec());
        let mut observed =
            Observed { children, looked_up, secrets, config_maps, backups, ..Observed::new(cx.now(), claims) };
        if pxc.is_terminating() {
            let named = |other: &Pxc| if other.is_terminating() { Vec::new() } else { Names::of(other).secrets() };
            observed.secrets_of_others = writer.list(named).await?.into_iter().flatten().collect();
        }
        self.add_pods(observed, cx, &names, list(writer, &names, Pod::of).await?)
    }

    /// Adds the pods, and what Kubernetes says about them and their machines.
    fn add_pods(
        &self,
        observed: Observed,
        cx: &Context<Clusters>,
        names: &Names,
        mut pods: Vec<Pod>,
    ) -> Result<Observed, Error> {
        let sets = Component::ALL.map(|it| observed.children.get(STATEFUL_SET, &names.stateful_set(it)));
        let sets = sets.into_iter().flatten().map(|set| set.uid());
        let surroundings = self.surroundings.of(&cx.key, pods.iter().map(|pod| &pod.info), sets);
        for pod in &mut pods {
            pod.is_away =
                surroundings.machines.is_silent(pod.machine.as_deref()) || pod.is_stuck_terminating(observed.now);
        }
        let away = pods.iter().filter(|pod| pod.is_away && pod.component == Component::Database);
        let away = away.map(|pod| pod.ordinal).collect();
        Ok(Observed { surroundings, away, ..observed.with_pods(&cx.resource, names, pods)? })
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
