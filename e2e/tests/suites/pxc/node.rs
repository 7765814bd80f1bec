//! What can be done to one database pod behind the operator's back.

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, api::DeleteParams};
use quorate_e2e::{Namespace, eventually, is_ready, kill_containers};

const CONTAINER: &str = "pxc";
const DATA: &str = "/var/lib/mysql";
/// While this exists, the pod runs but starts no server.
const SLEEP_FOREVER: &str = "/var/lib/mysql/sleep-forever";

pub(crate) struct Node<'a> {
    namespace: &'a Namespace,
    pub(crate) name: String,
}

impl<'a> Node<'a> {
    pub(crate) fn new(namespace: &'a Namespace, ordinal: usize) -> Self {
        Self { namespace, name: format!("db-pxc-{ordinal}") }
    }

    pub(crate) async fn pod(&self) -> Result<Pod> {
        Ok(self.namespace.api().get(&self.name).await?)
    }

    pub(crate) async fn exec(&self, command: &[&str]) -> Result<String> {
        self.namespace.kubectl(&[&["exec", &self.name, "-c", CONTAINER, "--"], command].concat()).await
    }

    pub(crate) async fn log(&self) -> Result<String> {
        self.namespace.kubectl(&["logs", &self.name, "-c", CONTAINER]).await
    }

    /// From its next start on, it stays down until it is released.
    pub(crate) async fn keep_down(&self) -> Result<()> {
        self.exec(&["touch", SLEEP_FOREVER]).await.map(drop)
    }

    pub(crate) async fn release(&self) -> Result<()> {
        self.exec(&["rm", SLEEP_FOREVER]).await.map(drop)
    }

    /// Empties the volume of a node that is kept down. Releasing it then removes the last file.
    pub(crate) async fn wipe(&self) -> Result<()> {
        self.exec(&["find", DATA, "-mindepth", "1", "!", "-path", SLEEP_FOREVER, "-delete"]).await?;
        let left = self.exec(&["find", DATA, "-mindepth", "1"]).await?;
        ensure!(left.trim() == SLEEP_FOREVER, "the volume of {} still holds {left}", self.name);
        Ok(())
    }

    /// SIGKILL. Returns when the kubelet has started the container again.
    pub(crate) async fn kill(&self) -> Result<()> {
        Self::kill_together(&[self]).await
    }

    pub(crate) async fn kill_together(nodes: &[&Self]) -> Result<()> {
        let pods = futures::future::try_join_all(nodes.iter().map(|node| node.pod())).await?;
        kill_containers(&pods, CONTAINER).await?;
        for (node, killed) in nodes.iter().zip(&pods) {
            node.runs_again(killed).await?;
        }
        Ok(())
    }

    /// Deletes the pod gracefully. Returns when the container of its successor has started.
    pub(crate) async fn delete(&self) -> Result<()> {
        let pod = self.pod().await?;
        self.namespace.api::<Pod>().delete(&self.name, &DeleteParams::default()).await?;
        self.runs_again(&pod).await
    }

    /// Fails if the pod claims to be ready, or if a server in it takes connections.
    pub(crate) async fn is_down(&self) -> Result<()> {
        ensure!(!is_ready(&self.pod().await?), "{} is Ready", self.name);
        let listening = self.exec(&["ss", "-Hltn", "sport = :3306"]).await?;
        ensure!(listening.is_empty(), "a server listens in {}", self.name);
        Ok(())
    }

    pub(crate) async fn runs_again(&self, before: &Pod) -> Result<()> {
        eventually(&format!("a new container in {}", before.name_any()), async || {
            let now = running_container(&self.pod().await?);
            ensure!(now.is_some() && now != running_container(before), "it runs {now:?}");
            Ok(())
        })
        .await
    }
}

fn running_container(pod: &Pod) -> Option<String> {
    let status = pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|status| status.name == CONTAINER)?;
    status.state.as_ref()?.running.as_ref().and(status.container_id.clone())
}
