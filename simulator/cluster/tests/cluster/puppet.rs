//! A model for tests.

use std::sync::Arc;

use parking_lot::Mutex;
use quorate_simulator::{Cluster, Model, PodContext, Process};

/// A model that does as the test says, and remembers what happened to it.
#[derive(Default)]
pub(crate) struct Puppet {
    /// The exit code of each coming start, a second after it. Once they run out, processes keep running.
    pub(crate) exits: Vec<i32>,
    pub(crate) ignores_sigterm: bool,
    pub(crate) probe_failure: Option<String>,
    /// Also its termination message.
    pub(crate) startup_failure: Option<String>,
    pub(crate) starts: Vec<PodContext>,
    pub(crate) alive: usize,
}

#[derive(Clone)]
struct Strings(Arc<Mutex<Puppet>>);

struct Life(Strings, PodContext);

impl Puppet {
    pub(crate) fn install(self, cluster: &Cluster) -> Arc<Mutex<Self>> {
        let puppet = Arc::new(Mutex::new(self));
        cluster.add_model(Arc::new(Strings(puppet.clone())));
        puppet
    }
}

impl Model for Strings {
    fn start(&self, pod: &PodContext) -> Option<Arc<dyn Process>> {
        let mut puppet = self.0.lock();
        puppet.starts.push(pod.clone());
        puppet.alive += 1;
        Some(Arc::new(Life(self.clone(), pod.clone())))
    }
}

#[async_trait::async_trait]
impl Process for Life {
    async fn run(&self) -> i32 {
        let Self(Strings(puppet), pod) = self;
        let (exit, ignores_sigterm) = {
            let mut puppet = puppet.lock();
            ((!puppet.exits.is_empty()).then(|| puppet.exits.remove(0)), puppet.ignores_sigterm)
        };
        match exit {
            Some(_) => crate::support::wait(1).await,
            None if ignores_sigterm => std::future::pending().await,
            None => pod.terminating().await,
        }
        exit.unwrap_or(0)
    }

    async fn probe(&self, _: &str) -> Result<(), String> {
        self.0.0.lock().probe_failure.clone().map_or(Ok(()), Err)
    }

    async fn startup_probe(&self, _: &str) -> Result<(), String> {
        self.termination_message().map_or(Ok(()), Err)
    }

    fn termination_message(&self) -> Option<String> {
        self.0.0.lock().startup_failure.clone()
    }
}

impl Drop for Life {
    fn drop(&mut self) {
        self.0.0.lock().alive -= 1;
    }
}
