//! The part of a cluster's handle that runs controllers, and makes things go wrong for them.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures::FutureExt;

use crate::{Cluster, Connection, Plan, sync::panic_text};

const RESTART_DELAY: Duration = Duration::from_millis(200);

impl Cluster {
    /// Keeps a controller running under a service account, as a Deployment would: when its connection is revoked it is
    /// dropped, and started afresh on a new one. One that returns or panics [fails](Self::fail) the run.
    pub fn supervise<F>(
        &self,
        namespace: &str,
        service_account: &str,
        controller: impl Fn(kube::Client) -> F + Send + 'static,
    ) where
        F: Future<Output = ()> + Send + 'static,
    {
        self.supervise_with(namespace, service_account, move |connection| controller(connection.client()));
    }

    /// As [`supervise`](Self::supervise), for a controller that makes its own client from
    /// [`Connection::service`]. It can then use any version of kube.
    pub fn supervise_with<F>(
        &self,
        namespace: &str,
        service_account: &str,
        controller: impl Fn(&Connection) -> F + Send + 'static,
    ) where
        F: Future<Output = ()> + Send + 'static,
    {
        let (cluster, namespace, name) = (self.clone(), namespace.to_owned(), service_account.to_owned());
        tokio::spawn(async move {
            loop {
                let connection = cluster.connect(&namespace, &name);
                cluster.run_controller(&connection, &name, controller(&connection));
                connection.vacated().await;
                tokio::time::sleep(RESTART_DELAY).await;
            }
        });
    }

    /// Runs one life of a controller, until `connection` is revoked. If it returns or panics before, the run
    /// [fails](Self::fail). Use this in place of [`supervise`](Self::supervise) to decide yourself when it restarts.
    pub fn run_controller(
        &self,
        connection: &Connection,
        name: &str,
        process: impl Future<Output = ()> + Send + 'static,
    ) {
        let (cluster, connection, name) = (self.clone(), connection.clone(), name.to_owned());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = connection.revoked() => {}
                end = AssertUnwindSafe(process).catch_unwind() => cluster.fail(match end {
                    Ok(()) => format!("the controller {name} stopped"),
                    Err(panic) => format!("the controller {name} panicked: {}", panic_text(&*panic)),
                }),
            }
        });
    }

    /// Makes `plan` strike at its write. An [`Explorer`](crate::Explorer) calls this; do so yourself to replay a failure.
    /// A cluster can follow several plans, but only one strikes at each write.
    ///
    /// It also seeds this thread's `fastrand`, from which kube's watchers draw the jitter of their back-off.
    pub fn follow(&self, plan: Plan) {
        fastrand::seed(0);
        self.server().countdown.update(|countdown| countdown.plans.push(plan));
    }

    /// Makes requests, watch events, the built-in controllers and the starts of containers take longer than usual, by
    /// times that follow from `seed`. That changes the order in which tasks run. Only the first call counts.
    ///
    /// It also seeds this thread's `fastrand`.
    pub fn vary(&self, seed: u64) {
        fastrand::seed(seed);
        self.server().pace.vary(seed);
    }

    /// How many writes all [connections](Connection) have sent, as a [`Plan`] counts them.
    pub fn writes(&self) -> usize {
        self.server().countdown.read(|countdown| countdown.writes)
    }

    /// Resolves when a plan has struck, with a line that names the request.
    pub async fn struck(&self) -> String {
        self.struck_after(0).await
    }

    /// As [`struck`](Self::struck), for the plan that strikes when `earlier` others have.
    pub async fn struck_after(&self, earlier: usize) -> String {
        self.server().countdown.find(|countdown| Some(countdown.strikes.get(earlier)?.1.clone())).await
    }
}
