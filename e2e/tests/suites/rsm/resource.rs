//! A ReplicatedStateMachine as its user sees it, whatever the engine.

use std::ops::Deref;

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, api::ListParams};
use quorate_e2e::{Custom, Namespace, eventually, served_by};
use serde_json::Value;

const ROLE_LABEL: &str = "kubeblocks.io/role";

pub(super) struct Rsm<'a>(Custom<'a>);

impl<'a> Deref for Rsm<'a> {
    type Target = Custom<'a>;

    fn deref(&self) -> &Custom<'a> {
        &self.0
    }
}

impl<'a> Rsm<'a> {
    pub(super) async fn apply(namespace: &'a Namespace, manifest: &Value) -> Result<Self> {
        Custom::apply(namespace, manifest).await.map(Self)
    }

    pub(super) async fn ready(&self) -> Result<()> {
        self.condition("Ready").await.map(drop)
    }

    /// The members' pods, by name. The tests' manifests all label them `app=<name>`.
    pub(super) async fn pods(&self) -> Result<Vec<Pod>> {
        Ok(self.namespace.api().list(&ListParams::default().labels(&format!("app={}", self.name))).await?.items)
    }

    /// Waits until `leader` alone has the role `leading`, the rest have `following`, and status and Service agree.
    pub(super) async fn follows(&self, leader: &str, [leading, following]: [&str; 2]) -> Result<()> {
        eventually(&format!("labels, status and Service to follow {leader}"), async || {
            for pod in self.pods().await? {
                let expected = if pod.name_any() == leader { leading } else { following };
                let role = pod.labels().get(ROLE_LABEL).map(String::as_str);
                ensure!(role == Some(expected), "{} has role {role:?}, not {expected}", pod.name_any());
            }
            let first = &self.status().await?["membersStatus"][0];
            ensure!(first["podName"] == leader && first["role"]["isLeader"] == true, "status lists {first} first");
            let served = served_by(self.namespace, &self.name).await?;
            ensure!(served == [leader], "the Service leads to {served:?}");
            Ok(())
        })
        .await
    }
}
