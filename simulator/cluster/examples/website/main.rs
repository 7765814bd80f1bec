//! Testing a controller of your own: once as an ordinary test, and then under every mishap at every write.
//!
//! ```sh
//! cargo run -p quorate-simulator --example website
//! ```

mod controller;

use std::{error::Error, process::ExitCode};

use kube::{
    Api, CustomResourceExt,
    api::{Patch, PatchParams},
    runtime::wait::await_condition,
};
use quorate_simulator::{Cluster, Explorer};

use controller::{Website, WebsiteSpec};

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

/// Installs the controller, and publishes two pages, one after the other.
async fn scenario(cluster: Cluster) -> Outcome {
    Api::all(cluster.client()).create(&Default::default(), &Website::crd()).await?;
    cluster.grant("default", "website", serde_json::from_value(controller::rules())?).await?;
    cluster.supervise("default", "website", controller::run);

    let sites = Api::<Website>::default_namespaced(cluster.client());
    for page in ["Coming soon", "Open today"] {
        let site = Website::new("shop", WebsiteSpec { page: page.to_owned(), replicas: 1 });
        let stored = sites.patch("shop", &PatchParams::apply("test"), &Patch::Apply(site)).await?;
        let live_generation = |site: Option<&Website>| site?.status.as_ref()?.live_generation;
        let is_live = |site: Option<&Website>| live_generation(site) == stored.metadata.generation;
        await_condition(sites.clone(), "shop", is_live).await?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let exploration = Explorer::new().run(scenario);
    if let Some(failure) = exploration.failures.first() {
        println!("{failure}");
    }
    println!("{} plans, {} failed", exploration.plans, exploration.failures.len());
    if exploration.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::{ConfigMap, Pod};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_page_is_served_and_leaves_with_its_website() -> Outcome {
        let cluster = Cluster::start();
        scenario(cluster.clone()).await?;
        let page = cluster.get::<ConfigMap>("default", "shop").and_then(|it| it.data?.remove("page"));
        assert_eq!(page.as_deref(), Some("Open today"));

        Api::<Website>::default_namespaced(cluster.client()).delete("shop", &Default::default()).await?;
        cluster.settle(std::time::Duration::from_secs(30), std::time::Duration::from_secs(600)).await?;
        assert_eq!(cluster.list::<Pod>("default"), []);
        Ok(())
    }

    #[test]
    fn it_survives_every_plan() {
        assert_eq!(main(), ExitCode::SUCCESS);
    }
}
