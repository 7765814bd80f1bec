//! Installs the real operators in a simulated cluster, each with the role that the chart gives it, and keeps them
//! running as a Deployment would.

use std::{
    fmt,
    str::FromStr,
    sync::{Arc, LazyLock},
    time::Duration,
};

use anyhow::{Context, bail};
use futures::future::BoxFuture;
use jiff::Timestamp;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{Resource, ResourceExt, api::PostParams, core::Request};
use parking_lot::Mutex;
use quorate_common::{Clock, Runtime, manifest};
use quorate_simulator::{Actor, Cluster, Connection};
use tokio::sync::watch;

use crate::{
    backups::Engine,
    consensus::Consensus,
    galera::{self, Galera},
    models::Models,
    ndb::{self, Ndb},
    scenario::{Scenario, Settings},
};

/// The machine that the operators run on. It is no node.
pub(crate) const MACHINE: &str = "operator";
const NAMESPACE: &str = "quorate-system";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const RESTART_DELAY: Duration = Duration::from_millis(200);
/// Longer than several of the operators' own steps, so that they meet caches without their own writes.
const WATCH_LAG: Duration = Duration::from_secs(5);

/// How the operators' processes are being mistreated.
#[derive(Clone, Default)]
pub(crate) struct Treatment {
    pub down: bool,
    /// Each dies just after its first write, and never sees the reply.
    pub crash_loop: bool,
    pub slow_watches: bool,
    /// How far their clocks are ahead of the cluster's. A change restarts them.
    pub clock_lead: Duration,
    /// What they get in place of flags. A change restarts them too.
    pub settings: Arc<Settings>,
}

#[derive(Clone)]
pub(crate) struct Operators {
    /// The names of those that are installed.
    names: Vec<&'static str>,
    treatment: watch::Sender<Treatment>,
    /// One for each time that an operator was started.
    connections: Arc<Mutex<Vec<Connection>>>,
}

#[derive(Clone, Copy)]
struct Operator {
    name: &'static str,
    /// Making a CRD takes as long as a short scenario, and an exploration plays thousands.
    crds: &'static LazyLock<Vec<CustomResourceDefinition>>,
    /// The kinds for which a scenario needs it: its main one, and then those of backups and restores.
    kinds: &'static [&'static str],
    rules: &'static str,
    run: fn(Runtime, &Settings, &Models) -> BoxFuture<'static, ()>,
}

static RSM_CRDS: LazyLock<Vec<CustomResourceDefinition>> = LazyLock::new(quorate_rsm::crds);
static PXC_CRDS: LazyLock<Vec<CustomResourceDefinition>> = LazyLock::new(quorate_pxc::crds);
static NDB_CRDS: LazyLock<Vec<CustomResourceDefinition>> = LazyLock::new(quorate_ndb::crds);
static SVC_MERGER_CRDS: LazyLock<Vec<CustomResourceDefinition>> = LazyLock::new(|| vec![quorate_svc_merger::crd()]);

static ALL: &[Operator] = &[
    Operator {
        name: "rsm",
        crds: &RSM_CRDS,
        kinds: &["ReplicatedStateMachine", Consensus::BACKUP_KIND, Consensus::RESTORE_KIND],
        rules: include_str!("../../../deploy/chart/quorate/roles/rsm.yaml"),
        run: |runtime, settings, models| {
            Box::pin(quorate_rsm::run(runtime, settings.rsm.clone(), Arc::new(models.consensus.clone())))
        },
    },
    Operator {
        name: "svc-merger",
        crds: &SVC_MERGER_CRDS,
        kinds: &["SvcMergerObj"],
        rules: include_str!("../../../deploy/chart/quorate/roles/svc-merger.yaml"),
        run: |runtime, _, _| Box::pin(quorate_svc_merger::run(runtime)),
    },
    Operator {
        name: "pxc",
        crds: &PXC_CRDS,
        kinds: &[galera::KIND, Galera::BACKUP_KIND, Galera::RESTORE_KIND],
        rules: include_str!("../../../deploy/chart/quorate/roles/pxc.yaml"),
        run: |runtime, settings, models| {
            Box::pin(quorate_pxc::run(runtime, settings.pxc.clone(), Arc::new(models.galera.clone())))
        },
    },
    Operator {
        name: "ndb",
        crds: &NDB_CRDS,
        kinds: &[ndb::KIND, Ndb::BACKUP_KIND, Ndb::RESTORE_KIND],
        rules: include_str!("../../../deploy/chart/quorate/roles/ndb.yaml"),
        run: |runtime, settings, models| {
            Box::pin(quorate_ndb::run(runtime, settings.ndb.clone(), Arc::new(models.ndb.clone())))
        },
    },
];

/// The kinds of the resources that the operators keep running, each with its operator's name.
pub(crate) fn main_kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    ALL.iter().filter_map(|operator| Some((*operator.kinds.first()?, operator.name)))
}

/// Whether objects of a kind ask for a backup or a restore.
pub(crate) fn is_request(kind: &str) -> bool {
    ALL.iter().any(|operator| operator.kinds.iter().skip(1).any(|request| *request == kind))
}

/// Some of the operators, by name. The default is all of them.
#[derive(Clone)]
pub(crate) struct Selection(Vec<&'static str>);

impl Default for Selection {
    fn default() -> Self {
        Self(ALL.iter().map(|operator| operator.name).collect())
    }
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (Self(mut known), wanted) = (Self::default(), text.split(',').map(str::trim));
        if let Some(unknown) = wanted.clone().find(|name| text != "none" && !known.contains(name)) {
            return Err(format!("{unknown:?} is not an operator; name some of {}, or just none", known.join(", ")));
        }
        known.retain(|name| wanted.clone().any(|wanted| wanted == *name));
        Ok(Self(known))
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { formatter.write_str("none") } else { formatter.write_str(&self.0.join(",")) }
    }
}

/// The name of the operator that `actor` is.
pub(crate) fn operator_name(actor: &Actor) -> Option<&str> {
    match actor {
        Actor::ServiceAccount { namespace, name } if namespace == NAMESPACE => Some(name),
        _ => None,
    }
}

impl Operators {
    pub(crate) async fn install(cluster: &Cluster, scenario: &Scenario, models: &Models) -> anyhow::Result<Self> {
        // An operator with nothing to do would only slow the run down.
        let wanted: Vec<_> =
            ALL.iter().filter(|operator| operator.kinds.iter().any(|kind| scenario.applies(kind))).collect();
        for crd in wanted.iter().flat_map(|operator| operator.crds.iter()) {
            define(cluster, crd).await?;
        }
        Self::start(cluster, wanted, scenario.settings.clone(), models).await
    }

    /// Also installs the CRDs of the other operators, so that each can be run from outside.
    pub(crate) async fn install_selected(
        cluster: &Cluster,
        selection: &Selection,
        models: &Models,
    ) -> anyhow::Result<Self> {
        for crd in ALL.iter().flat_map(|operator| operator.crds.iter()) {
            let mut crd = CustomResourceDefinition::clone(crd);
            // Without this, `kubectl apply` of the same CRD would warn that something else had made it.
            let applied = serde_json::to_string(&crd)?;
            crd.annotations_mut().insert(LAST_APPLIED.to_owned(), applied);
            define(cluster, &crd).await?;
        }
        let wanted = ALL.iter().filter(|operator| selection.0.contains(&operator.name)).collect();
        Self::start(cluster, wanted, Arc::default(), models).await
    }

    async fn start(
        cluster: &Cluster,
        wanted: Vec<&Operator>,
        settings: Arc<Settings>,
        models: &Models,
    ) -> anyhow::Result<Self> {
        let treatment = watch::Sender::new(Treatment { settings, ..Treatment::default() });
        let names = wanted.iter().map(|operator| operator.name).collect();
        let operators = Self { names, treatment, connections: Arc::default() };
        for operator in wanted {
            let rules = manifest::documents::<Vec<_>>(operator.rules)?.concat();
            cluster.grant(NAMESPACE, operator.name, rules).await.context("could not install an operator")?;
            let (treatment, connections) = (operators.treatment.subscribe(), operators.connections.clone());
            tokio::spawn(supervise(cluster.clone(), *operator, models.clone(), treatment, connections));
        }
        Ok(operators)
    }

    pub(crate) fn names(&self) -> &[&'static str] {
        &self.names
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.treatment.borrow().settings.clone()
    }

    pub(crate) fn treat(&self, change: impl FnOnce(&mut Treatment)) {
        self.treatment.send_modify(change);
    }

    /// How many writes they have sent, those that changed nothing included.
    pub(crate) fn writes(&self) -> usize {
        self.connections.lock().iter().map(Connection::writes).sum()
    }

    /// How many reads they have sent.
    pub(crate) fn reads(&self) -> usize {
        self.connections.lock().iter().map(Connection::reads).sum()
    }

    /// Fails with the first request that an operator's role did not allow.
    pub(crate) fn check_permissions(&self) -> anyhow::Result<()> {
        match self.connections.lock().iter().flat_map(Connection::forbidden).next() {
            Some(request) => bail!("the chart's role lacks a permission: {request}"),
            None => Ok(()),
        }
    }
}

async fn define(cluster: &Cluster, crd: &CustomResourceDefinition) -> anyhow::Result<()> {
    let request = Request::new(CustomResourceDefinition::url_path(&(), None));
    let request = request.create(&PostParams::default(), serde_json::to_vec(crd)?)?;
    // As text, since decoding the reply would cost as much as the request.
    cluster.client().request_text(request).await.context("could not install a CRD").map(drop)
}

async fn supervise(
    cluster: Cluster,
    operator: Operator,
    models: Models,
    mut treatment: watch::Receiver<Treatment>,
    connections: Arc<Mutex<Vec<Connection>>>,
) {
    while treatment.wait_for(|treatment| !treatment.down).await.is_ok() {
        let connection = cluster.connect(NAMESPACE, operator.name);
        connection.run_on(MACHINE);
        connections.lock().push(connection.clone());
        let Treatment { clock_lead: lead, settings: flags, .. } = treatment.borrow().clone();
        let clock = Clock::starting_at(cluster.now().saturating_add(lead).unwrap_or(Timestamp::MAX));
        let process = (operator.run)(Runtime::new(connection.client(), clock), &flags, &models);
        cluster.run_controller(&connection, operator.name, process);
        loop {
            let Treatment { down, crash_loop, slow_watches, clock_lead, settings } =
                treatment.borrow_and_update().clone();
            if down || clock_lead != lead || !Arc::ptr_eq(&settings, &flags) {
                connection.revoke();
                break;
            }
            if crash_loop {
                connection.revoke_after_writes(1);
            }
            connection.delay_watches(if slow_watches { WATCH_LAG } else { Duration::ZERO });
            tokio::select! {
                biased;
                () = connection.vacated() => break,
                changed = treatment.changed() => if changed.is_err() { return connection.revoke() },
            }
        }
        tokio::time::sleep(RESTART_DELAY).await;
    }
}
