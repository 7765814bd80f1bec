//! What the operators know about the Kubernetes nodes. The code calls them machines, because Galera and NDB have nodes
//! of their own.
//!
//! A machine is *silent* when its Node is not Ready. It may still be running. It is *gone* only when a person has said
//! so, by deleting the Node or by tainting it as out of service.

mod settings;
mod volumes;

use k8s_openapi::api::core::v1::{Node, NodeSpec};
use kube::ResourceExt;
use serde::Deserialize;

pub use settings::MachineSettings;
pub use volumes::{Volume, VolumeReader, Volumes};

use crate::{Cache, Controller, CustomResource, Partial};

/// The taint with which a person declares that a machine is switched off.
pub const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service";

type PartialNode = Partial<Node, NodeStatus, NodeSpec>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct NodeStatus {
    conditions: Vec<NodeCondition>,
}

#[derive(Clone, Debug, Deserialize)]
struct NodeCondition {
    #[serde(rename = "type")]
    type_: String,
    status: String,
}

/// One Kubernetes node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Machine {
    /// The Node's name.
    pub name: String,
    /// Whether the Node is Ready.
    pub is_ready: bool,
    /// Whether it is cordoned, which is the first step of a drain.
    pub is_cordoned: bool,
    /// Whether it has the taint [`OUT_OF_SERVICE`].
    pub is_out_of_service: bool,
    /// Whether any taint keeps ordinary pods off it.
    pub is_tainted: bool,
}

impl Machine {
    fn of(node: &PartialNode) -> Self {
        let taints = || node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
        let mut conditions = node.status.iter().flat_map(|status| &status.conditions);
        Self {
            name: node.name_any(),
            is_ready: conditions.any(|it| it.type_ == "Ready" && it.status == "True"),
            is_cordoned: node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true)),
            is_out_of_service: taints().any(|taint| taint.key == OUT_OF_SERVICE),
            is_tainted: taints().any(|taint| taint.effect != "PreferNoSchedule"),
        }
    }

    fn takes_pods(&self) -> bool {
        self.is_ready && !self.is_cordoned && !self.is_tainted
    }
}

/// The machines of one resource's pods. It is empty if the operator has no right to see Nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Machines {
    /// The machines that run the pods.
    pub used: Vec<Machine>,
    /// Whether some other machine takes pods.
    pub has_spare: bool,
}

impl Machines {
    /// Returns the machine with this name, if it is known.
    pub fn get(&self, name: Option<&str>) -> Option<&Machine> {
        self.used.iter().find(|machine| Some(&*machine.name) == name)
    }

    /// Whether this machine is known to be cordoned.
    pub fn is_cordoned(&self, name: Option<&str>) -> bool {
        self.get(name).is_some_and(|machine| machine.is_cordoned)
    }

    /// Whether this machine is known to be not Ready.
    pub fn is_silent(&self, name: Option<&str>) -> bool {
        self.get(name).is_some_and(|machine| !machine.is_ready)
    }

    /// Whether the scheduler has more than one machine to choose from.
    pub(crate) fn offer_a_choice(&self) -> bool {
        self.used.len() + usize::from(self.has_spare) > 1
    }
}

/// A watch on the Nodes. It is only advice, so reconciles do not wait for it and nothing irreversible depends on it.
pub(crate) struct MachineWatch(Option<Cache<Machine>>);

impl MachineWatch {
    /// Starts to watch the Nodes, if `settings` allow it.
    pub(crate) fn new<K: CustomResource>(controller: &mut Controller<'_, K>, settings: &MachineSettings) -> Self {
        Self(settings.sees_nodes(controller).then(|| controller.cluster_wide(|node| Machine::of(&node))))
    }

    /// Returns the machines with these names. A name may be repeated.
    pub(crate) fn of<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Machines {
        let Some(cache) = &self.0 else { return Machines::default() };
        let names: std::collections::BTreeSet<_> = names.into_iter().collect();
        Machines {
            used: names.iter().filter_map(|name| cache.get(&crate::Key::everyone(), name)).collect(),
            has_spare: cache.any(|machine| machine.takes_pods() && !names.contains(&*machine.name)),
        }
    }
}
