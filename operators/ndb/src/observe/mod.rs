//! Gathers what exists into one plain value, from the caches or from the API server.

mod claim;
mod contact;
mod pod;

use quorate_backup_controller::cluster as backups;
use std::{collections::BTreeMap, sync::Arc, time::Duration};

use jiff::Timestamp;
use k8s_openapi::api::{
    core::v1::{ConfigMap, PersistentVolumeClaim, Secret, ServiceAccount},
    networking::v1::NetworkPolicy,
};
use kube::{ResourceExt, runtime::watcher};
use quorate_common::{
    Cache, Controller, Error, Key, ReadFrom, References, Writer,
    child::{ChildCaches, Children, Kind},
    health::{Surroundings, SurroundingsWatch},
    machines::{MachineSettings, Volumes},
    replacement::Replacement,
    workload,
};
use quorate_core::Password;

pub(crate) use claim::{Claim, NodeGroups};
pub(crate) use pod::{Pod, Program};

use crate::{
    backups::NdbClusters,
    crd::{Ndb, NdbCluster, Spec, Unshared},
    engine::{NodeType, Server, data_id},
    keys,
    management::NodeState,
    names::Names,
    polls::{PollResult, Survey},
    snapshot::Snapshot,
    tasks::Task,
};

const ACCOUNT: Kind = Kind::of::<ServiceAccount>();
pub(crate) use quorate_common::child::kinds::{BUDGET, CLAIM, CONFIG_MAP, SECRET, SERVICE, STATEFUL_SET};
const NETWORK_POLICY: Kind = Kind::of::<NetworkPolicy>();

pub(crate) type Workload = workload::Workload<Pod>;

/// Everything that concerns one resource, at one time.
#[derive(Default)]
pub(crate) struct Observed {
    pub now: Timestamp,
    /// The objects that have its children's names, other than Secrets. Only a live read finds foreign objects.
    pub children: Children,
    /// The stored snapshot, or why this version cannot read it.
    pub snapshot: Option<Result<Snapshot, String>>,
    pub management: Workload,
    pub data: Workload,
    pub servers: Workload,
    /// The PVCs, sorted by name. They outlive the resource, so some may be from an earlier one of the same name.
    pub claims: Vec<Claim>,
    /// The CA certificate that signs the servers' certificate, as PEM. It is empty while there is none.
    pub authority: String,
    /// The password of the operator's account, once it has been generated.
    pub operator_password: Option<Password>,
    /// The pods of StatefulSets that are gone.
    pub leftovers: Vec<Pod>,
    pub around: Surroundings,
    /// The stored record of a replacement.
    pub replacement: Option<Replacement>,
    /// The PVCs that matter to a replacement.
    pub volumes: Volumes,
    /// Its Backups and Restores.
    pub backups: backups::Observed,
    /// The accounts of `spec.users`.
    pub accounts: quorate_accounts::Observed,
    /// Of the Secrets that the spec and the snapshot use, those that exist.
    pub secrets: BTreeMap<String, Arc<Secret>>,
    /// Of the ConfigMaps of init scripts, those that exist.
    pub config_maps: BTreeMap<String, Arc<ConfigMap>>,
    /// The Secrets that other clusters in the namespace name. They are read only live, and only during a deletion.
    pub secrets_of_others: Vec<String>,
    pub polled: PollResult,
    pub survey: Survey,
    /// The views, routines and triggers that only some servers have, if all have answered.
    pub unshared: Option<Vec<Unshared>>,
    /// What the servers have made of an edit of `myCnf`.
    pub options: Option<quorate_options::Answer>,
    /// How long the StatefulSets and their pods have been unchanged.
    pub unchanged_for: Duration,
    pub task: Option<Task>,
}

impl Observed {
    pub(crate) fn workload(&self, node_type: NodeType) -> &Workload {
        match node_type {
            NodeType::Management => &self.management,
            NodeType::Data => &self.data,
            NodeType::Server => &self.servers,
        }
    }

    pub(crate) fn pods(&self) -> impl Iterator<Item = &Pod> {
        NodeType::ALL.into_iter().flat_map(|node_type| &self.workload(node_type).pods)
    }

    pub(crate) fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()?.as_ref().ok()
    }

    /// Returns the value of `key` in a Secret, or `None` if it is missing, empty or not UTF-8.
    pub(crate) fn secret_text(&self, secret: &str, key: &str) -> Option<&str> {
        str::from_utf8(&self.secrets.get(secret)?.data.as_ref()?.get(key)?.0).ok().filter(|text| !text.is_empty())
    }

    /// As [`Self::secret_text`], for a password.
    pub(crate) fn password(&self, secret: &str, key: &str) -> Option<Password> {
        self.secret_text(secret, key).map(Password::new)
    }

    /// Returns the PVCs of one node type that are not being deleted.
    pub(crate) fn claims_of(&self, node_type: NodeType) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(move |claim| claim.node_type == node_type && !claim.is_terminating)
    }

    /// Returns how to reach a server. TLS depends on the pod's volumes, as an outdated pod may have no certificate.
    pub(crate) fn server(&self, pod: &Pod) -> Option<Server> {
        Some(Server::new(pod.address?, pod.mounts_certificate.then(|| self.authority.clone())))
    }

    pub(crate) fn is_beside_data_node(&self, pod: &Pod) -> bool {
        pod.machine.is_some() && self.data.pods.iter().any(|it| it.machine == pod.machine)
    }

    /// The management pod that shares a machine with a data pod, if the other does not.
    pub(crate) fn exposed_management_pod(&self) -> Option<&Pod> {
        let (exposed, apart): (Vec<_>, Vec<_>) = self.management.ready().partition(|pod| self.is_beside_data_node(pod));
        exposed.first().copied().filter(|_| !apart.is_empty())
    }

    /// Whether a data node has started. If no management node sees any started node, the pod's readiness decides,
    /// because data nodes keep serving while the management nodes are down or have not found them yet.
    pub(crate) fn is_data_node_started(&self, redundancy: u8, ordinal: u8) -> bool {
        let mut known = self.management.ready().filter_map(|pod| self.polled.views.get(&pod.uid)).flatten();
        if known.any(|node| node.state == NodeState::Started) {
            return data_id(redundancy, ordinal).is_some_and(|id| self.polled.is_started(id));
        }
        self.data.pod(ordinal).is_some_and(|pod| pod.is_ready())
    }

    /// Returns how far a data pod's node has come, if NDB reports it as starting.
    pub(crate) fn start_phase(&self, pod: &str) -> Option<u32> {
        let id = self.data.pods.iter().find(|it| it.name == pod)?.id?;
        self.polled.views.values().flatten().filter(|node| node.id == id).filter_map(|node| node.start_phase).max()
    }

    /// Starts an observation from the children and the stored snapshot, which says what else to read.
    fn new(ndb: &Ndb, children: Children, now: Timestamp) -> Result<Self, Error> {
        let replacement = ndb.stored_status()?.replacement.clone();
        let mut observed = Self { now, children, replacement, ..Self::default() };
        let copy = || {
            let config_map = observed.children.own(CONFIG_MAP, &Names::of(ndb).config_map(), &ndb.uid()?)?;
            config_map.decode::<ConfigMap>().ok()?.data?.remove(keys::SNAPSHOT)
        };
        let text = ndb.stored_status()?.snapshot.clone().or_else(copy);
        observed.snapshot = text.map(|text| serde_json::from_str(&text).map_err(|error| error.to_string()));
        Ok(observed)
    }

    fn with_pods(mut self, ndb: &Ndb, pods: Vec<Pod>) -> Result<Self, Error> {
        let (names, uid) = (Names::of(ndb), ndb.uid().unwrap_or_default());
        let workload = |node_type| {
            let set = self.children.own(STATEFUL_SET, &names.stateful_set(node_type), &uid);
            Workload::new(set, pods.iter().filter(|pod| pod.node_type == node_type).cloned())
        };
        let [management, data, servers] = NodeType::ALL.map(workload);
        (self.management, self.data, self.servers) = (management?, data?, servers?);
        self.leftovers = pods.into_iter().filter(|pod| self.pods().all(|it| it.uid != pod.uid)).collect();
        Ok(self)
    }
}

/// Builds an [`Observed`] from the caches or from the API server.
pub(crate) struct Observer {
    children: ChildCaches,
    claims: Cache<Claim>,
    pods: Cache<Pod>,
    secrets: References<Secret>,
    config_maps: References<ConfigMap>,
    surroundings: SurroundingsWatch,
    backups: backups::Observer,
}

impl Observer {
    pub(crate) fn new(controller: &mut Controller<NdbCluster>, settings: &MachineSettings) -> Self {
        let labelled = watcher::Config::default().labels(keys::CLUSTER);
        let kinds = [ACCOUNT, BUDGET, CONFIG_MAP, NETWORK_POLICY, SERVICE, STATEFUL_SET];
        Self {
            children: ChildCaches(kinds.map(|kind| controller.children(kind, labelled.clone())).into()),
            claims: controller.cache(labelled.clone(), |claim| Claim::of(&claim)),
            pods: controller.cache(labelled, |pod: pod::Listed| Pod::of(&pod)),
            secrets: controller.references(),
            config_maps: controller.references(),
            surroundings: SurroundingsWatch::new(controller, settings),
            backups: backups::Observer::new::<NdbClusters>(controller),
        }
    }

    /// Observes from the caches, which may lag. It sends a request only for a Secret or ConfigMap that has changed.
    pub(crate) async fn cached(&self, writer: &Writer, ndb: &Ndb, now: Timestamp) -> Result<Observed, Error> {
        let key = &Key::of(ndb);
        let mut observed = Observed::new(ndb, self.children.cached(key), now)?;
        self.add_references(writer, ndb, &mut observed, ReadFrom::Cache).await?;
        observed.claims = self.claims.of(key);
        observed.backups = self.backups.cached(key);
        Ok(self.with_surroundings(key, observed.with_pods(ndb, self.pods.of(key))?))
    }

    /// Reads everything from the API server. The pods come last, so that they are as recent as their StatefulSets.
    pub(crate) async fn live(&self, writer: &Writer, ndb: &Ndb, now: Timestamp) -> Result<Observed, Error> {
        let names = Names::of(ndb);
        let children = self.children.live(writer, &Key::of(ndb), child_names(&names)).await?;
        let mut observed = Observed::new(ndb, children, now)?;
        if ndb.is_terminating() {
            let named = |other: &Ndb| {
                let spec = other.spec.as_ref().ok().filter(|_| other.uid() != ndb.uid())?;
                Some([spec.tde_secret_name.clone(), spec.servers().root_password_secret_name.clone()])
            };
            observed.secrets_of_others = writer.list(named).await?.into_iter().flatten().flatten().flatten().collect();
        }
        self.add_references(writer, ndb, &mut observed, ReadFrom::ApiServer).await?;
        let is_in_use =
            ndb.spec.as_ref().is_ok_and(|it| it.backup.is_some()) || !ndb.stored_status()?.backup.is_empty();
        observed.backups = self.backups.live::<NdbClusters>(writer, &Key::of(ndb), &names.resource, is_in_use).await?;
        let labels = [(keys::CLUSTER, names.resource.as_str())];
        let claims = writer.labelled::<PersistentVolumeClaim>(&labels).await?;
        observed.claims = claims.iter().filter_map(Claim::of).map(|(_, claim)| claim).collect();
        let pods = writer.labelled::<pod::Listed>(&labels).await?;
        let observed = observed.with_pods(ndb, pods.iter().filter_map(Pod::of).map(|(_, pod)| pod).collect())?;
        Ok(self.with_surroundings(&Key::of(ndb), observed))
    }

    fn with_surroundings(&self, key: &Key, observed: Observed) -> Observed {
        let sets = NodeType::ALL.iter().filter_map(|it| Some(observed.workload(*it).set.as_ref()?.live.uid()));
        let around = self.surroundings.of(key, observed.pods().map(|pod| &pod.info), sets);
        Observed { around, ..observed }
    }

    async fn add_references(
        &self,
        writer: &Writer,
        ndb: &Ndb,
        to: &mut Observed,
        source: ReadFrom,
    ) -> Result<(), Error> {
        let (key, names) = (Key::of(ndb), Names::of(ndb));
        let specs: Vec<&Spec> = ndb.spec.iter().chain(to.snapshot().map(|snapshot| &snapshot.spec)).collect();
        let named =
            specs.iter().flat_map(|it| [&it.tde_secret_name, &it.servers().root_password_secret_name]).flatten();
        let doomed = ndb.is_terminating().then(|| quorate_accounts::passwords_secret(&names.resource));
        let secrets: Vec<_> = named.cloned().chain(names.generated_secrets()).chain(doomed).collect();
        let config_maps: Vec<_> = specs.iter().flat_map(|spec| spec.servers().init_scripts.keys()).cloned().collect();
        (to.secrets, to.config_maps) = futures::try_join!(
            self.secrets.by_name(writer, &key, secrets, source),
            self.config_maps.by_name(writer, &key, config_maps, source),
        )?;
        to.authority = to.secret_text(&names.tls_secret(), keys::AUTHORITY).unwrap_or_default().to_owned();
        to.operator_password = to.password(&names.operator_secret(), keys::PASSWORD);
        Ok(())
    }
}

fn child_names(names: &Names) -> Vec<(Kind, String)> {
    let sets =
        NodeType::ALL.into_iter().flat_map(|it| [STATEFUL_SET, SERVICE].map(|kind| (kind, names.stateful_set(it))));
    let others = [
        (SERVICE, names.headless_service(NodeType::Management)),
        (SERVICE, names.headless_service(NodeType::Server)),
        (SERVICE, names.ready_servers()),
        (CONFIG_MAP, names.config_map()),
        (ACCOUNT, names.service_account()),
        (NETWORK_POLICY, names.network_policy()),
    ];
    sets.chain(NodeType::ALL.map(|it| (BUDGET, names.budget(it)))).chain(others).collect()
}
