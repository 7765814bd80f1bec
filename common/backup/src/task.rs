//! What an operator tells a Job to do, and what the Job reports.

use std::{net::IpAddr, time::Duration};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Failure, Place, Summary, logs::Target};

/// The work of one Job, or of a collector.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task {
    /// Takes a backup.
    Take {
        /// The Backup's UID.
        uid: String,
        /// The cluster's namespace and name, as in `default/db`.
        cluster: String,
        /// What to copy.
        source: Source,
        /// Where to store it.
        backup: Place,
    },
    /// Sends a member's files to the Job that takes a backup, until its own Job is deleted.
    Send,
    /// Rebuilds a backup's data on the scratch volume.
    Stage {
        /// Identifies the result, so that a second Job with this task finds it.
        uid: String,
        /// The backup.
        backup: Place,
        /// The logs to apply to it.
        replay: Option<Box<Replay>>,
        /// Whether to read all the data back, as a verification does.
        checks: bool,
    },
    /// Rebuilds the data of one member on the scratch volume.
    StageMember {
        /// Identifies the result, so that a second Job with this task finds it.
        uid: String,
        /// The member's pod.
        pod: String,
        /// The claim that holds its files.
        volume: Place,
        /// A claim to which those files are copied first, because the restore will delete their own.
        keep: Option<Place>,
    },
    /// Sends the scratch volume to whichever member asks, until the Job is deleted.
    Serve {
        /// The `uid` of the staging.
        uid: String,
    },
    /// Empties the first member's volume, and receives a staged copy into it.
    Pull {
        /// The `uid` of the staging.
        uid: String,
        /// The pod that serves the copy.
        from: IpAddr,
    },
    /// Loads the staged copy into the running cluster. That is begun only once, however often the task runs.
    Load {
        /// The `uid` of the staging.
        uid: String,
    },
    /// Removes a backup, and the logs that only it could use.
    Delete {
        /// The backup, unless it goes with its claim.
        backup: Option<Place>,
        /// The logs.
        logs: Option<Box<Prune>>,
    },
    /// Archives a cluster's logs, until the pod is deleted.
    Collect(Collection),
}

impl Task {
    /// The environment variable that holds a task as JSON.
    pub const VARIABLE: &str = "QUORATE_TASK";

    /// Returns the storage that it reads or writes.
    pub fn places(&self) -> Vec<&Place> {
        match self {
            Self::Take { backup, .. } => vec![backup],
            Self::Stage { backup, replay, .. } => {
                [backup].into_iter().chain(replay.iter().filter_map(|it| it.storage.as_ref())).collect()
            }
            Self::StageMember { volume, keep, .. } => [volume].into_iter().chain(keep).collect(),
            Self::Send | Self::Serve { .. } | Self::Pull { .. } | Self::Load { .. } => Vec::new(),
            Self::Delete { backup, logs } => backup.iter().chain(logs.iter().map(|it| &it.cluster)).collect(),
            Self::Collect(collection) => vec![&collection.logs],
        }
    }
}

/// The cluster that a backup is taken of.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Source {
    /// The history of its data, as its status has it.
    pub history: String,
    /// For each member by ordinal, its host name or the address of the pod that sends its files.
    pub members: Vec<String>,
}

/// Which logs to apply to a backup.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// The storage that holds them, unless it is the backup's own.
    pub storage: Option<Place>,
    /// Where to stop.
    pub target: Target,
    /// Whether to go on after a gap.
    pub crosses_gaps: bool,
    /// A history that is known to take writes now. Its logs are awaited, however far behind they are.
    pub live_history: Option<String>,
}

impl Replay {
    /// Returns the folder of the logs that follow a backup.
    pub fn folder(&self, backup: &Place, cluster: &str, history: &str) -> Place {
        self.storage.as_ref().map_or_else(|| backup.parent().parent(), |storage| storage.join(cluster)).logs(history)
    }
}

/// Which logs to remove.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prune {
    /// The cluster's folder in the storage that holds the logs.
    pub cluster: Place,
    /// The history.
    pub history: String,
    /// The transactions after this one are still needed. `None` means that the operator knows of no such need.
    pub keep_after: Option<u64>,
}

/// The settings of a collector.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Collection {
    /// The folder of the history's logs.
    pub logs: Place,
    /// The cluster's namespace and name, as in `default/db`.
    pub cluster: String,
    /// The history.
    pub history: String,
    /// The host name of each member, by ordinal.
    pub members: Vec<String>,
    /// The time between rounds.
    pub interval: Duration,
    /// How long a member may send nothing.
    pub timeout: Duration,
}

/// The point that restored data has reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct RestoredTo {
    /// The last transaction that the data holds, if that is known.
    pub position: String,
    /// The time of that transaction, or else that of the backup.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

impl std::fmt::Display for RestoredTo {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.position.is_empty() {
            write!(formatter, "{:.0}", self.time)
        } else {
            formatter.write_str(&self.position)
        }
    }
}

/// How a Job ended. It is the termination message of its container.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    /// The backup is stored.
    Taken(Summary),
    /// The data is on the scratch volume.
    Staged(RestoredTo),
    /// The staged copy is on the first member's volume, or in the cluster.
    Installed {
        /// What the copy has and the cluster could not be given.
        omission: Option<String>,
    },
    /// The objects are gone.
    Deleted,
    /// The work is not done.
    Failed {
        /// Why.
        failure: Failure,
        /// Whether it is certain that the Job has left nothing in the storage.
        is_clean: bool,
    },
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self::Failed { failure, is_clean: false }
    }
}
