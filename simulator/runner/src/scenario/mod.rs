//! What a scenario file says, once checked. `docs/simulator.md` is the reference.

mod parse;
mod target;
#[cfg(test)]
mod tests;
mod values;

use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc, time::Duration};

use quorate_simulator::Plan;
use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::values::{duration, read};

pub(crate) const VERBS: [&str; 13] = [
    "say", "apply", "patch", "delete", "evict", "addNode", "drain", "inject", "heal", "mishap", "upgrade", "wait",
    "expect",
];

pub(crate) struct Scenario {
    pub path: PathBuf,
    pub description: String,
    pub settings: Arc<Settings>,
    /// Varies how long everything takes.
    pub seed: Option<u64>,
    /// Whether a step may ask about them. Few do, and they are the larger part of most objects.
    pub names_managed_fields: bool,
    /// Whether a search has made it, and not read it from a file.
    pub is_drawn: bool,
    pub steps: Vec<Step>,
}

/// What each operator's flags say.
#[derive(Default)]
pub(crate) struct Settings {
    pub rsm: quorate_rsm::Settings,
    pub pxc: quorate_pxc::Settings,
    pub ndb: quorate_ndb::Settings,
}

impl Scenario {
    /// Whether any step applies an object of `kind`.
    pub(crate) fn applies(&self, kind: &str) -> bool {
        self.steps.iter().any(|step| {
            matches!(&step.action, Action::Apply { objects, .. } if objects.iter().any(|object| object["kind"] == kind))
        })
    }
}

pub(crate) struct Step {
    pub line: u64,
    /// One of [`VERBS`].
    pub verb: &'static str,
    pub action: Action,
    /// Whether the scenario goes on if the step cannot be taken.
    pub is_optional: bool,
}

pub(crate) enum Action {
    Say(String),
    Apply {
        objects: Vec<Value>,
        namespace: Option<String>,
        refused: Option<String>,
    },
    Patch {
        subject: Subject,
        patch: Value,
        subresource: Option<Subresource>,
        refused: Option<String>,
    },
    Delete {
        subject: Subject,
        cascade: Cascade,
    },
    Evict {
        subject: Subject,
        refused: Option<String>,
    },
    AddNode {
        name: String,
        zone: String,
    },
    Drain {
        machines: Machines,
        within: Duration,
    },
    Inject {
        fault: Fault,
        target: Target,
    },
    Heal(Fault),
    /// Its write counts from this step.
    Mishap(Plan),
    /// `expect: fresh`.
    CompareWithFresh,
    Upgrade(Arc<Settings>),
    Wait(Duration),
    Expect {
        expectation: Expectation,
        timing: Timing,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub within: Duration,
    pub lasting: Duration,
    /// The state passes by itself, so an operator that a mishap holds up may never show it.
    pub is_fleeting: bool,
}

/// The objects that a step is about.
pub(crate) struct Subject {
    pub kind: String,
    pub name: Option<String>,
    pub namespace: String,
    pub labels: BTreeMap<String, String>,
    pub filter: Option<Value>,
}

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.kind)?;
        self.name.iter().try_for_each(|name| write!(formatter, "/{name}"))?;
        self.labels.iter().try_for_each(|(key, value)| write!(formatter, " {key}={value}"))?;
        self.filter.iter().try_for_each(|filter| write!(formatter, " where {filter}"))
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cascade {
    #[default]
    Background,
    Foreground,
    Orphan,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subresource {
    Scale,
}

pub(crate) enum Expectation {
    Objects {
        subject: Subject,
        claims: Box<Claims>,
    },
    /// The changes that fit `of`, since the last such expectation, are these.
    History {
        of: Vec<String>,
        equals: Vec<String>,
    },
    /// No operator sends a write.
    Quiet,
}

/// What must be true of a subject. Without a count, there must be at least one.
pub(crate) struct Claims {
    pub count: Option<usize>,
    /// A condition's type, and whether it should be true.
    pub condition: Option<(String, bool)>,
    /// Text in that condition's reason or message.
    pub because: Option<String>,
    pub has: Option<Value>,
    /// The pods that a Service's ready endpoints are.
    pub routes_to: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Fault {
    Crash,
    Hang,
    Election,
    FalseLeader,
    FailingProbe,
    UnknownRole,
    NodeFailure,
    NodeLoss,
    OutOfService,
    Partition,
    Cordon,
    LocalVolumes,
    ZonalVolumes,
    Unschedulable,
    SlowStart,
    FullVolume,
    FullMemory,
    BrokenImage,
    MissingImage,
    OldAgent,
    FailingAction,
    IdleAction,
    SlowAction,
    ExhaustedQuota,
    FailingWrites,
    ConflictingWrites,
    LostEvents,
    LateReports,
    UnreachableAgents,
    OperatorDown,
    OperatorCrashLoop,
    SlowWatches,
    ClockAhead,
    HangingWrites,
    StorageDown,
    StorageRefuses,
    LostChunk,
    AlteredChunk,
    PurgedLogs,
}

impl Fault {
    /// Whether it is over at once, and so cannot be healed.
    pub(crate) fn is_momentary(self) -> bool {
        matches!(self, Self::Crash | Self::Election | Self::PurgedLogs)
    }

    /// Whether it goes into a pod that need not exist yet.
    pub(crate) fn awaits_its_pod(self) -> bool {
        matches!(self, Self::Unschedulable | Self::SlowStart)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        clap::ValueEnum::to_possible_value(self).iter().try_for_each(|value| formatter.write_str(value.get_name()))
    }
}

/// What a fault is injected into.
pub(crate) enum Target {
    Everything,
    Pods(Subject),
    Machines(Machines),
    /// With nothing in `from`, each machine of `side` is cut from every other.
    Partition {
        side: Machines,
        from: Vec<Machines>,
    },
    /// An image, a type of action, or a kind.
    Named(String),
    Days(u16),
}

/// The machines that a step is about.
pub(crate) enum Machines {
    /// The nodes that these pods are on.
    Of(Subject),
    Node(String),
    /// The control plane, or the operators' machine.
    Other(&'static str),
}
