//! The part of a cluster's handle that adds machines, stops them, cuts the network between them and ties volumes to them.

use k8s_openapi::api::core::v1::Node;
use tokio::time::Instant;

use crate::{Cluster, FaultError, api::Topology, control, network::Cause};

/// A machine is named by a string: a node's name, [`CONTROL_PLANE`](crate::CONTROL_PLANE), or any other name for a
/// machine that is no node.
impl Cluster {
    /// Adds a working node with the label `topology.kubernetes.io/zone` set to `zone`.
    ///
    /// # Errors
    ///
    /// If a machine has the name already, or the API server refuses the Node.
    pub fn add_node(&self, name: &str, zone: &str) -> Result<(), FaultError> {
        if name == crate::CONTROL_PLANE || self.require_node(name).is_ok() {
            return Err(FaultError::NodeRefused(format!("there is a machine {name} already")));
        }
        control::add_node(self, name, zone).map_err(|error| FaultError::NodeRefused(error.to_string()))
    }

    /// Cuts a node's power. Its processes die at once and their pods' status goes stale. After 40 seconds the node and
    /// its pods are marked not Ready, and five minutes later the pods are evicted. A pod that is deleted stays
    /// terminating until the node returns, is deleted or gets the taint `node.kubernetes.io/out-of-service`.
    ///
    /// # Errors
    ///
    /// If there is no such node.
    pub fn stop_node(&self, name: &str) -> Result<(), FaultError> {
        self.require_node(name)?;
        self.network().begin(Cause::Stopped(name.to_owned()));
        Ok(())
    }

    /// Brings a stopped node back. Once it reaches the control plane, it registers again if its Node was deleted, and
    /// its pods' containers restart. A running node is left alone.
    ///
    /// # Errors
    ///
    /// If there is no such node.
    pub fn start_node(&self, name: &str) -> Result<(), FaultError> {
        self.require_node(name)?;
        self.network().end(|cause| cause.stops(name));
        Ok(())
    }

    /// Cuts each machine of `left` from each machine of `right`, in both directions. Earlier cuts stay.
    ///
    /// A node that is cut from the control plane keeps running and restarting its pods. It publishes no status, starts
    /// no new pod and notices no deletion until the cut heals. The node controller treats it as it does a
    /// [stopped](Self::stop_node) node. A cut between other machines matters only to models that ask
    /// [`reaches`](Self::reaches).
    pub fn partition(&self, left: &[&str], right: &[&str]) {
        let owned = |side: &[&str]| side.iter().map(|machine| (*machine).to_owned()).collect();
        self.network().begin(Cause::Partition(owned(left), owned(right)));
    }

    /// Cuts a machine from every other, as [`partition`](Self::partition) does.
    pub fn isolate(&self, machine: &str) {
        self.network().begin(Cause::Isolated(machine.to_owned()));
    }

    /// Ends every partition and isolation. Stopped nodes stay stopped.
    pub fn heal_partitions(&self) {
        self.network().end(|cause| !matches!(cause, Cause::Stopped(_)));
    }

    /// Whether two machines can talk to each other. A stopped node reaches nothing, and any other machine reaches itself.
    pub fn reaches(&self, a: &str, b: &str) -> bool {
        self.network().reaches(a, b)
    }

    /// Since when two machines have been unable to talk without a break, or `None` if they can.
    pub fn unreachable_since(&self, a: &str, b: &str) -> Option<Instant> {
        self.network().unreachable_since(a, b)
    }

    /// Resolves at the first cut, healing, stop or start after this call.
    pub fn network_changed(&self) -> impl Future<Output = ()> + Send + use<> {
        let (network, version) = (self.network().clone(), self.network().version());
        async move {
            network.changed_since(version).await;
        }
    }

    /// While set, a new claim waits for its first pod, and then gets a `local` PersistentVolume that only that pod's
    /// node can mount. Setting it ends [`use_zonal_volumes`](Self::use_zonal_volumes).
    pub fn use_local_volumes(&self, on: bool) {
        self.use_volumes(Topology::Local, on);
    }

    /// As [`use_local_volumes`](Self::use_local_volumes), with a `csi` PersistentVolume that any node in the zone of
    /// the first pod's node can mount.
    pub fn use_zonal_volumes(&self, on: bool) {
        self.use_volumes(Topology::Zonal, on);
    }

    fn use_volumes(&self, topology: Topology, on: bool) {
        self.server().write(|store| {
            store.new_volumes = if on { Some(topology) } else { store.new_volumes.filter(|used| *used != topology) };
        });
    }

    fn require_node(&self, name: &str) -> Result<(), FaultError> {
        let is_known = self.network().machines().iter().any(|machine| machine.name == name)
            || self.server().object::<Node>("", name).is_some();
        if is_known { Ok(()) } else { Err(FaultError::NoSuchNode(name.to_owned())) }
    }
}
