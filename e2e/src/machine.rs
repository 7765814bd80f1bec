//! The workers of the cluster that `e2e/several-nodes` makes, and what can befall them.

use std::fmt;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{Api, ResourceExt, api::ListParams};
use tokio::process::Command;

use crate::{Namespace, command, eventually};

const TOOL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/several-nodes");
const CONTROL_PLANE: &str = "quorate-nodes-control-plane";

/// One worker.
#[derive(Clone)]
pub struct Machine<'a> {
    namespace: &'a Namespace,
    name: String,
}

/// A fault that ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// It loses power. It keeps its page cache, which is the host's.
    Killed,
    /// It falls silent, and returns with its memory.
    Frozen,
    /// It keeps running, but reaches no other machine.
    CutOff,
    /// It reaches the other workers, but not the control plane.
    CutFromControlPlane,
    /// `kubectl drain`.
    Drained,
}

impl<'a> Machine<'a> {
    /// The three workers that take pods, and the cordoned spare.
    pub async fn all(namespace: &'a Namespace) -> Result<([Self; 3], Self)> {
        let workers = ListParams::default().labels("!node-role.kubernetes.io/control-plane");
        let nodes = Api::<Node>::all(namespace.cluster().client.clone()).list(&workers).await?;
        let is_cordoned = |node: &Node| node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true));
        let those = |cordoned| {
            let nodes = nodes.iter().filter(|node| is_cordoned(node) == cordoned);
            nodes.map(|node| Self { namespace, name: node.name_any() }).collect::<Vec<_>>()
        };
        let all = those(false).try_into().ok().zip(those(true).pop());
        all.context(
            "this needs three workers and a cordoned spare: run e2e/several-nodes down, and then the test again",
        )
    }

    /// The machine that runs this pod.
    pub async fn of(namespace: &'a Namespace, pod: &str) -> Result<Self> {
        let name = namespace.api::<Pod>().get(pod).await?.spec.and_then(|spec| spec.node_name);
        Ok(Self { namespace, name: name.with_context(|| format!("{pod} is on no machine"))? })
    }

    /// Whether `pod` was scheduled on it.
    pub fn runs(&self, pod: &Pod) -> bool {
        pod.spec.as_ref().is_some_and(|spec| spec.node_name.as_ref() == Some(&self.name))
    }

    /// The names of the test's pods on it.
    pub async fn pods(&self) -> Result<Vec<String>> {
        Ok(self.namespace.list::<Pod>().await?.iter().filter(|pod| self.runs(pod)).map(ResourceExt::name_any).collect())
    }

    /// Runs `phase` during an outage, and ends the outage even if `phase` fails.
    pub async fn during<T>(&self, outage: Outage, phase: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = async {
            match outage {
                Outage::Killed => self.tool(&["kill", &self.name]).await?,
                Outage::Frozen => self.tool(&["freeze", &self.name]).await?,
                Outage::CutOff => self.tool(&["cut", &self.name]).await?,
                Outage::CutFromControlPlane => self.tool(&["cut", &self.name, CONTROL_PLANE]).await?,
                Outage::Drained => {
                    self.kubectl(&["drain", "--ignore-daemonsets", "--delete-emptydir-data", "--timeout=3m"]).await?;
                }
            }
            phase.await
        };
        let outcome = outcome.await.with_context(|| format!("while {self} was {outage:?}"));
        let ended = match outage {
            Outage::Killed => self.tool(&["boot", &self.name]).await,
            Outage::Frozen => self.tool(&["thaw", &self.name]).await,
            Outage::CutOff | Outage::CutFromControlPlane => self.tool(&["heal", &self.name]).await,
            Outage::Drained => self.kubectl(&["uncordon"]).await,
        };
        outcome.and_then(|value| ended.map(|()| value))
    }

    /// Runs `phase` after the machine has lost power, its Node has been deleted, and `spare` has been supplied. The
    /// machine then returns with its old volumes, as the new spare.
    pub async fn after_its_loss<T>(&self, spare: &Self, phase: impl Future<Output = Result<T>>) -> Result<T> {
        self.tool(&["kill", &self.name]).await?;
        self.kubectl(&["delete", "node"]).await?;
        spare.kubectl(&["uncordon"]).await?;
        let outcome = phase.await.with_context(|| format!("after the loss of {self}"));
        let returned = self.tool(&["rejoin", &self.name]).await;
        outcome.and_then(|value| returned.map(|()| value))
    }

    /// Waits until its kubelet answers and its Node is Ready.
    pub async fn is_back(&self) -> Result<()> {
        let health = format!("/api/v1/nodes/{}/proxy/healthz", self.name);
        eventually(&format!("{self} to be back"), async || {
            ensure!(self.namespace.kubectl(&["get", "--raw", &health]).await? == "ok", "its kubelet is not healthy");
            self.kubectl(&["wait", "--for=condition=Ready", "--timeout=0", "node"]).await
        })
        .await
    }

    async fn kubectl(&self, args: &[&str]) -> Result<()> {
        self.namespace.kubectl(&[args, &[&self.name]].concat()).await.map(drop)
    }

    async fn tool(&self, args: &[&str]) -> Result<()> {
        command::output(Command::new(TOOL).args(args), "").await.map(drop)
    }
}

impl fmt::Display for Machine<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}
