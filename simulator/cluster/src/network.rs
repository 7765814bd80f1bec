//! The machines, and which of them can reach each other. Outages are only recorded here. The node controller, the
//! kubelet, connections and models act on them.

use tokio::time::Instant;

use crate::sync::Signal;

/// The name of the machine that runs the API server and the built-in controllers.
pub const CONTROL_PLANE: &str = "control-plane";

#[derive(Debug, Default)]
pub(crate) struct Network(Signal<State>);

/// A machine that has a kubelet. It outlives its Node object.
#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub(crate) name: String,
    pub(crate) zone: String,
    /// It counts from 1, and gives the machine its address.
    pub(crate) number: u32,
}

#[derive(Debug, Default)]
struct State {
    version: u64,
    machines: Vec<Machine>,
    /// In the order in which they began. Those that have ended stay, because one may have overlapped the next.
    outages: Vec<Outage>,
}

#[derive(Debug)]
struct Outage {
    cause: Cause,
    began: Instant,
    ended: Option<Instant>,
}

#[derive(Debug)]
pub(crate) enum Cause {
    Stopped(String),
    Isolated(String),
    Partition(Vec<String>, Vec<String>),
}

impl Cause {
    fn separates(&self, a: &str, b: &str) -> bool {
        let has = |side: &[String], machine: &str| side.iter().any(|member| member == machine);
        match self {
            Self::Stopped(machine) => machine == a || machine == b,
            Self::Isolated(machine) => a != b && (machine == a || machine == b),
            Self::Partition(left, right) => {
                a != b && ((has(left, a) && has(right, b)) || (has(left, b) && has(right, a)))
            }
        }
    }

    pub(crate) fn stops(&self, node: &str) -> bool {
        matches!(self, Self::Stopped(machine) if machine == node)
    }
}

impl State {
    fn reaches(&self, a: &str, b: &str) -> bool {
        !self.outages.iter().any(|outage| outage.ended.is_none() && outage.cause.separates(a, b))
    }

    fn stops(&self, node: &str) -> usize {
        self.outages.iter().filter(|outage| outage.cause.stops(node)).count()
    }
}

impl Network {
    pub(crate) fn add_machine(&self, machine: Machine) {
        self.0.update(|state| state.machines.push(machine));
    }

    pub(crate) fn machines(&self) -> Vec<Machine> {
        self.0.read(|state| state.machines.clone())
    }

    pub(crate) fn begin(&self, cause: Cause) {
        self.0.update(|state| {
            state.outages.push(Outage { cause, began: Instant::now(), ended: None });
            state.version += 1;
        });
    }

    pub(crate) fn end(&self, is_over: impl Fn(&Cause) -> bool) {
        self.0.update(|state| {
            for outage in state.outages.iter_mut().filter(|outage| outage.ended.is_none() && is_over(&outage.cause)) {
                outage.ended = Some(Instant::now());
                state.version += 1;
            }
        });
    }

    pub(crate) fn version(&self) -> u64 {
        self.0.read(|state| state.version)
    }

    /// Waits for a change later than `version`, and returns the new version.
    pub(crate) async fn changed_since(&self, version: u64) -> u64 {
        self.0.find(|state| (state.version != version).then_some(state.version)).await
    }

    pub(crate) fn reaches(&self, a: &str, b: &str) -> bool {
        self.0.read(|state| state.reaches(a, b))
    }

    pub(crate) fn unreachable_since(&self, a: &str, b: &str) -> Option<Instant> {
        self.0.read(|state| {
            let outages = state.outages.iter().filter(|outage| outage.cause.separates(a, b));
            let mut since = outages.clone().find(|outage| outage.ended.is_none())?.began;
            for outage in outages.rev() {
                if outage.ended.is_some_and(|ended| ended > since) {
                    since = since.min(outage.began);
                }
            }
            Some(since)
        })
    }

    /// Whether the machine reaches the control plane.
    pub(crate) fn is_in_contact(&self, machine: &str) -> bool {
        self.reaches(machine, CONTROL_PLANE)
    }

    pub(crate) async fn contact(&self, machine: &str) {
        self.0.until(|state| state.reaches(machine, CONTROL_PLANE)).await;
    }

    /// Whether the node runs and cannot reach the control plane.
    pub(crate) fn is_cut_off(&self, node: &str) -> bool {
        self.reaches(node, node) && !self.is_in_contact(node)
    }

    /// How many outages between the node and the control plane have ended.
    pub(crate) fn returns(&self, node: &str) -> usize {
        let has_ended = |outage: &&Outage| outage.ended.is_some() && outage.cause.separates(node, CONTROL_PLANE);
        self.0.read(|state| state.outages.iter().filter(has_ended).count())
    }

    /// Runs `work` once the node is up and in contact, and drops it if the node then stops. Stops are counted, so a node
    /// that is stopped and started in one instant still loses its processes.
    pub(crate) async fn on_node<T>(&self, node: &str, work: impl Future<Output = T>) -> Option<T> {
        let before = self.0.find(|state| state.reaches(node, CONTROL_PLANE).then(|| state.stops(node))).await;
        tokio::select! {
            biased;
            () = self.0.until(|state| state.stops(node) != before) => None,
            result = work => Some(result),
        }
    }
}
