//! The conformance suite on the simulator: a fresh cluster for each case, on the paused clock.

mod suite;

use std::{future::pending, sync::Arc, time::Duration};

use kube::Client;
use quorate_simulator::{Cluster, Model, PodContext, Process};
use suite::support::Act;
use tokio::time::sleep;

struct Backend(Cluster);

impl Backend {
    async fn start() -> Self {
        tokio::time::pause();
        let cluster = Cluster::start();
        cluster.add_model(Arc::new(Shell));
        Self(cluster)
    }

    fn administrator(&self) -> Client {
        self.0.client()
    }

    fn service_account(&self, namespace: &str, name: &str) -> Client {
        self.0.connect(namespace, name).client()
    }

    /// Returns when the server no longer remembers its first revision.
    async fn outlive_first_revision(&self) {
        sleep(Duration::from_secs(360)).await;
    }

    /// The namespace goes with the cluster.
    fn discard(&self, _namespace: &str) {}
}

/// Does what each script of an [`Act`] would.
struct Shell;

struct Script(Act, PodContext);

impl Model for Shell {
    fn start(&self, pod: &PodContext) -> Option<Arc<dyn Process>> {
        let script = pod.pod().spec.as_ref()?.containers.first()?.command.as_ref()?.last()?;
        let act =
            [Act::Serve, Act::IgnoreSigterm, Act::Succeed, Act::Fail].into_iter().find(|act| act.script() == script)?;
        Some(Arc::new(Script(act, pod.clone())))
    }
}

#[async_trait::async_trait]
impl Process for Script {
    async fn run(&self) -> i32 {
        match self.0 {
            Act::Serve => self.1.terminating().await,
            Act::IgnoreSigterm => pending().await,
            Act::Succeed | Act::Fail => sleep(Duration::from_secs(1)).await,
        }
        if self.0 == Act::Fail { 3 } else { 0 }
    }

    async fn probe(&self, _: &str) -> Result<(), String> {
        Err("no script listens on a port".to_owned())
    }
}
