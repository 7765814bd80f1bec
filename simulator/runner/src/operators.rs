//! Installs the real operators in a simulated cluster, each with the role that the chart gives it, and keeps them
//! running as a Deployment would.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use futures::future::BoxFuture;
use k8s_openapi::{
    api::rbac::v1::{ClusterRole, ClusterRoleBinding},
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{Api, api::PostParams};
use parking_lot::Mutex;
use quorate_common::{Clock, Runtime, manifest};
use quorate_simulator::{Actor, Cluster, Connection};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{consensus::Consensus, scenario::Scenario};

const NAMESPACE: &str = "quorate-system";
const RESTART_DELAY: Duration = Duration::from_millis(200);
/// Longer than several of the operators' own steps, so that they meet caches without their own writes.
const WATCH_LAG: Duration = Duration::from_secs(5);

/// How the operators' processes are being mistreated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Treatment {
    pub down: bool,
    /// Each dies just after its first write, and never sees the reply.
    pub crash_loop: bool,
    pub slow_watches: bool,
}

pub(crate) struct Operators {
    treatment: watch::Sender<Treatment>,
    /// One for each time that an operator was started.
    connections: Arc<Mutex<Vec<Connection>>>,
}

struct Operator {
    name: &'static str,
    kind: &'static str,
    crd: fn() -> CustomResourceDefinition,
    rules: &'static str,
    run: Box<dyn Fn(Runtime) -> BoxFuture<'static, ()> + Send>,
}

/// The name of the operator that `actor` is.
pub(crate) fn operator_name(actor: &Actor) -> Option<&str> {
    match actor {
        Actor::ServiceAccount { namespace, name } if namespace == NAMESPACE => Some(name),
        _ => None,
    }
}

impl Operators {
    pub(crate) async fn install(cluster: &Cluster, scenario: &Scenario, consensus: &Consensus) -> anyhow::Result<Self> {
        let (settings, agents) = (scenario.rsm.clone(), Arc::new(consensus.clone()));
        let rsm = Operator {
            name: "rsm",
            kind: "ReplicatedStateMachine",
            crd: quorate_rsm::crd,
            rules: include_str!("../../../deploy/chart/quorate/roles/rsm.yaml"),
            run: Box::new(move |runtime| Box::pin(quorate_rsm::run(runtime, settings.clone(), agents.clone()))),
        };
        let svc_merger = Operator {
            name: "svc-merger",
            kind: "SvcMergerObj",
            crd: quorate_svc_merger::crd,
            rules: include_str!("../../../deploy/chart/quorate/roles/svc-merger.yaml"),
            run: Box::new(|runtime| Box::pin(quorate_svc_merger::run(runtime))),
        };

        let operators = Self { treatment: watch::Sender::default(), connections: Arc::default() };
        // An operator with nothing to do would only slow the run down.
        for operator in [rsm, svc_merger].into_iter().filter(|operator| scenario.applies(operator.kind)) {
            grant(cluster, operator.name, operator.rules, &(operator.crd)())
                .await
                .context("could not install an operator")?;
            tokio::spawn(supervise(
                cluster.clone(),
                operator,
                operators.treatment.subscribe(),
                operators.connections.clone(),
            ));
        }
        Ok(operators)
    }

    pub(crate) fn treat(&self, change: impl FnOnce(&mut Treatment)) {
        self.treatment.send_modify(change);
    }

    /// How many writes they have sent, those that changed nothing included.
    pub(crate) fn writes(&self) -> usize {
        self.connections.lock().iter().map(Connection::writes).sum()
    }

    /// The first request that an operator's role did not allow.
    pub(crate) fn forbidden(&self) -> Option<String> {
        self.connections.lock().iter().flat_map(Connection::forbidden).next()
    }
}

async fn grant(cluster: &Cluster, name: &str, rules: &str, crd: &CustomResourceDefinition) -> anyhow::Result<()> {
    let rules: Vec<Value> = manifest::documents(rules)?;
    let role: ClusterRole = serde_json::from_value(json!({"metadata": {"name": name}, "rules": rules.first()}))?;
    let binding: ClusterRoleBinding = serde_json::from_value(json!({
        "metadata": {"name": name},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "namespace": NAMESPACE, "name": name}],
    }))?;
    Api::all(cluster.client()).create(&PostParams::default(), crd).await?;
    Api::all(cluster.client()).create(&PostParams::default(), &role).await?;
    Api::all(cluster.client()).create(&PostParams::default(), &binding).await?;
    Ok(())
}

async fn supervise(
    cluster: Cluster,
    operator: Operator,
    mut treatment: watch::Receiver<Treatment>,
    connections: Arc<Mutex<Vec<Connection>>>,
) {
    while treatment.wait_for(|treatment| !treatment.down).await.is_ok() {
        let connection = cluster.connect(NAMESPACE, operator.name);
        connections.lock().push(connection.clone());
        let mut process = (operator.run)(Runtime::new(connection.client(), Clock::starting_at(cluster.now())));
        loop {
            let Treatment { down, crash_loop, slow_watches } = *treatment.borrow_and_update();
            if down {
                break;
            }
            if crash_loop {
                connection.revoke_after_writes(1);
            }
            connection.delay_watches(if slow_watches { WATCH_LAG } else { Duration::ZERO });
            tokio::select! {
                biased;
                () = connection.revoked() => break,
                changed = treatment.changed() => if changed.is_err() { return },
                () = &mut process => return cluster.fail(format!("the {} operator stopped by itself", operator.name)),
            }
        }
        connection.revoke();
        drop(process);
        tokio::time::sleep(RESTART_DELAY).await;
    }
}
