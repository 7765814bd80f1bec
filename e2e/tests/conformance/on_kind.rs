//! The conformance suite on a real API server. Run it with `make e2e ONLY=conformance`.

#![allow(clippy::unwrap_used)]

mod suite;

use std::{env, thread};

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, Config};
use quorate_e2e::Cluster;

struct Backend(Config);

impl Backend {
    async fn start() -> Self {
        let mut config = Cluster::config().await.unwrap();
        // The cases are about the server's first answer.
        config.default_retry = false;
        Self(config)
    }

    fn administrator(&self) -> Client {
        self.0.clone().try_into().unwrap()
    }

    /// The server adds the groups of a service account by itself.
    fn service_account(&self, namespace: &str, name: &str) -> Client {
        let mut config = self.0.clone();
        config.auth_info.impersonate = Some(format!("system:serviceaccount:{namespace}:{name}"));
        config.try_into().unwrap()
    }

    /// The server's watch caches start after the first revision, so they never knew it.
    async fn outlive_first_revision(&self) {}

    /// After a failure the namespace stays if `KEEP` is set.
    fn discard(&self, namespace: &str) {
        if thread::panicking() && env::var_os("KEEP").is_some_and(|keep| !keep.is_empty()) {
            return println!("kept the namespace {namespace}");
        }
        // This is called from `drop`, where the case's own runtime cannot be used.
        let delete = async { Api::<Namespace>::all(self.administrator()).delete(namespace, &Default::default()).await };
        let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        if let Ok(Err(error)) = thread::scope(|scope| scope.spawn(|| runtime().block_on(delete)).join()) {
            println!("the namespace {namespace} was not deleted: {error}");
        }
    }
}
