//! The steps and faults that act on machines: adding, draining, cutting off, tainting and losing them.

use std::time::Duration;

use anyhow::{Context, ensure};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::{Node, Pod, Taint};
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, EvictParams, Patch, PatchParams},
};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{Stage, objects::explain};
use crate::{
    machine_guard::OUT_OF_SERVICE,
    scenario::{Fault, Machines},
    timeline::{USER, name},
};

/// How long kubectl waits before it asks again for an eviction that was refused.
const EVICTION_RETRY: Duration = Duration::from_secs(5);
const CONFLICT: u16 = 409;
const TOO_MANY_REQUESTS: u16 = 429;

impl Stage {
    /// The machines' names, in order, each once.
    pub(super) fn machines(&self, machines: &Machines) -> anyhow::Result<Vec<String>> {
        let mut names = match machines {
            Machines::Other(name) => vec![(*name).to_owned()],
            Machines::Node(node) => {
                // A machine outlives its Node.
                let has_existed = self.cluster.get::<Node>("", node).is_some()
                    || self.cluster.changes(0).iter().any(|change| change.kind == "Node" && change.name == *node);
                ensure!(has_existed, "there is no node {node}");
                vec![node.clone()]
            }
            Machines::Of(pods) => {
                let mut nodes = Vec::new();
                for pod in self.select_some(pods)? {
                    let node = pod["spec"]["nodeName"].as_str();
                    nodes.push(node.with_context(|| format!("{} is on no node", name(&pod)))?.to_owned());
                }
                nodes
            }
        };
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Cuts `side` from the machines in `from` or, if there are none, from every machine outside it.
    pub(super) fn partition(&self, side: &Machines, from: &[Machines]) -> anyhow::Result<()> {
        let (side, mut others) = (self.machines(side)?, Vec::new());
        for machines in from {
            others.extend(self.machines(machines)?);
        }
        if let Some(both) = side.iter().find(|machine| others.contains(machine)) {
            anyhow::bail!("{both} is on both sides of the partition");
        }
        let far = if others.is_empty() { "everything".to_owned() } else { others.join(", ") };
        self.timeline.fault(format_args!("inject {} into {}, from {far}", Fault::Partition, side.join(", ")));
        if others.is_empty() {
            side.iter().for_each(|machine| self.cluster.isolate(machine));
        } else {
            let [side, others] = [&side, &others].map(|names| names.iter().map(String::as_str).collect::<Vec<_>>());
            self.cluster.partition(&side, &others);
        }
        Ok(())
    }

    pub(super) async fn cordon(&self, node: &str, on: bool) -> anyhow::Result<()> {
        if on || self.cluster.get::<Node>("", node).is_some() {
            let patch = Patch::Merge(json!({"spec": {"unschedulable": on.then_some(true)}}));
            self.nodes().patch(node, &PatchParams::default(), &patch).await.map_err(explain)?;
        }
        Ok(())
    }

    pub(super) async fn set_out_of_service(&self, name: &str, on: bool) -> anyhow::Result<()> {
        // The taints are one list, which the node controller may change at the same moment.
        while let Some(node) = self.cluster.get::<Node>("", name) {
            let mut taints = node.spec.and_then(|spec| spec.taints).unwrap_or_default();
            taints.retain(|taint| taint.key != OUT_OF_SERVICE);
            taints.extend(on.then(|| Taint {
                key: OUT_OF_SERVICE.to_owned(),
                value: Some("nodeshutdown".to_owned()),
                effect: "NoExecute".to_owned(),
                time_added: None,
            }));
            let version = node.metadata.resource_version;
            let patch = Patch::Merge(json!({"metadata": {"resourceVersion": version}, "spec": {"taints": taints}}));
            match self.nodes().patch(name, &PatchParams::default(), &patch).await {
                Err(kube::Error::Api(status)) if status.code == CONFLICT => {}
                outcome => return outcome.map(drop).map_err(explain),
            }
        }
        ensure!(!on, "Node {name} has been deleted");
        Ok(())
    }

    pub(super) async fn delete_node(&self, name: &str) -> anyhow::Result<()> {
        if self.cluster.get::<Node>("", name).is_some() {
            self.nodes().delete(name, &DeleteParams::default()).await.map_err(explain)?;
        }
        Ok(())
    }

    /// Does what `kubectl drain --ignore-daemonsets --force` does. `heal: cordon` makes the nodes schedulable again.
    pub(super) async fn drain(&mut self, machines: &Machines, within: Duration) -> anyhow::Result<()> {
        let nodes = self.machines(machines)?;
        for node in &nodes {
            self.cordon(node, true).await?;
            self.remember(Fault::Cordon, node);
        }
        for node in &nodes {
            self.timeline.note(USER, format_args!("drain Node {node}"));
            let mut pods = self.cluster.list::<Pod>("");
            pods.retain(|pod| {
                pod.spec.as_ref().is_some_and(|spec| spec.node_name.as_ref() == Some(node))
                    && !pod.owner_references().iter().any(|owner| owner.kind == "DaemonSet")
            });
            timeout(within, self.empty(&pods)).await.with_context(|| {
                let left: Vec<_> = pods.iter().filter(|pod| self.exists(pod)).map(Pod::name_any).collect();
                format!("after {within:?}, {node} still has {}", left.join(", "))
            })??;
            self.timeline.note(USER, format_args!("Node {node} is drained"));
        }
        Ok(())
    }

    async fn empty(&self, pods: &[Pod]) -> anyhow::Result<()> {
        try_join_all(pods.iter().map(|pod| self.evict_patiently(pod))).await?;
        let mut mirror = self.mirror.clone();
        while pods.iter().any(|pod| self.exists(pod)) {
            mirror.changed().await?;
        }
        Ok(())
    }

    async fn evict_patiently(&self, pod: &Pod) -> anyhow::Result<()> {
        let api = Api::<Pod>::namespaced(self.cluster.client(), &pod.namespace().unwrap_or_default());
        let (name, mut last_refusal) = (pod.name_any(), String::new());
        while self.exists(pod) {
            match api.evict(&name, &EvictParams::default()).await {
                Err(kube::Error::Api(status)) if status.code == TOO_MANY_REQUESTS => {
                    if status.message != last_refusal {
                        self.timeline.note("kubernetes", format_args!("refuses to evict {name}: {}", status.message));
                        last_refusal = status.message;
                    }
                    sleep(EVICTION_RETRY).await;
                }
                Err(error) if self.exists(pod) => return Err(explain(error)),
                Err(_) => break,
                Ok(_) => {
                    self.timeline.note(USER, format_args!("evict Pod {name}"));
                    break;
                }
            }
        }
        Ok(())
    }

    /// A later pod of the same name does not count.
    fn exists(&self, pod: &Pod) -> bool {
        let stored = self.cluster.get::<Pod>(&pod.namespace().unwrap_or_default(), &pod.name_any());
        stored.is_some_and(|stored| stored.metadata.uid == pod.metadata.uid)
    }

    fn nodes(&self) -> Api<Node> {
        Api::all(self.cluster.client())
    }
}
