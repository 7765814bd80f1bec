//! A controller's link to the API server, with the faults that can befall it.

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use crate::{
    Actor, ApiService,
    api::{ApiServer, Session, Standing},
    network::Network,
};

/// A service account's access to the cluster, from [`Cluster::connect`](crate::Cluster::connect).
///
/// It stands for one life of one controller process: [`revoke`](Self::revoke) it to crash the controller, and connect
/// again to restart it. Clones, and all their clients, share one state.
#[derive(Clone)]
pub struct Connection {
    server: Arc<ApiServer>,
    network: Arc<Network>,
    session: Arc<Session>,
    namespace: String,
}

impl Connection {
    pub(crate) fn new(server: Arc<ApiServer>, network: Arc<Network>, namespace: &str, service_account: &str) -> Self {
        let actor = Actor::ServiceAccount { namespace: namespace.to_owned(), name: service_account.to_owned() };
        Self { server, network, session: Session::new(actor), namespace: namespace.to_owned() }
    }

    /// A client that may do what the stored roles and bindings grant the account. Its default namespace is the
    /// account's.
    pub fn client(&self) -> kube::Client {
        kube::Client::new(self.service(), &self.namespace)
    }

    /// What a client of another version of kube needs in order to act as the account.
    pub fn service(&self) -> ApiService {
        ApiService::new(self.server.clone(), self.session.clone())
    }

    /// Puts the controller on a machine. While that machine does not [reach](crate::Cluster::reaches) the control plane,
    /// its requests and watches stall. Until this is called, no cut affects the connection.
    pub fn run_on(&self, machine: &str) {
        self.session.state.update(|state| state.machine = Some((self.network.clone(), machine.into())));
    }

    /// Makes every later request and every open watch fail, for good.
    pub fn revoke(&self) {
        self.session.state.update(|state| state.revoked = true);
    }

    /// Resolves once the connection is revoked.
    pub async fn revoked(&self) {
        self.session.revoked().await;
    }

    /// Resolves when the controller needs a successor: the connection is revoked, or has lost its Lease to
    /// [`Mishap::OldLeader`](crate::Mishap::OldLeader).
    pub async fn vacated(&self) {
        self.session.state.until(|state| state.revoked || state.standing >= Standing::Replaced).await;
    }

    /// Carries out the `n`-th write from now, loses its reply and revokes the connection. Writes count as in
    /// [`writes`](Self::writes); 0 revokes at once.
    pub fn revoke_after_writes(&self, n: usize) {
        self.session.state.update(|state| {
            state.last_write = Some(state.writes.saturating_add(n));
            state.revoked |= n == 0;
        });
    }

    /// How many mutating requests have reached the server, those that were refused or changed nothing included.
    pub fn writes(&self) -> usize {
        self.session.state.read(|state| state.writes)
    }

    /// How many other requests have reached the server. A watch counts once.
    pub fn reads(&self) -> usize {
        self.session.reads.load(Ordering::Relaxed)
    }

    /// The message of each request that RBAC has refused so far.
    pub fn forbidden(&self) -> Vec<String> {
        self.session.state.read(|state| state.forbidden.clone())
    }

    /// Makes watch events arrive this much later, still in order. It applies to open watches too.
    pub fn delay_watches(&self, delay: Duration) {
        self.session.state.update(|state| state.watch_delay = delay);
    }
}

impl std::fmt::Debug for Connection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Connection").field("actor", &self.session.actor).finish_non_exhaustive()
    }
}
