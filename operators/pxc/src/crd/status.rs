//! The status: the original operator's fields, and the record that crash recovery depends on.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use quorate_common::conditions::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator last saw, and what it must remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    /// The state of the whole cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<State>,
    /// Where clients connect. Empty while a load balancer has no address.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    /// How many database and HAProxy pods there should be.
    pub size: i32,
    /// How many of them are ready.
    pub ready: i32,
    /// What is wrong, what is being waited for, and what in the spec is not acted on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub message: Vec<String>,
    /// The generation of the spec that this describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// One condition for each state: initializing, Ready, stopping, paused and error. Only the current one is true.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The database.
    pub pxc: ComponentStatus,
    /// The proxies.
    pub haproxy: ComponentStatus,
    /// What recovery from a full crash depends on.
    pub galera: Record,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Initializing,
    Ready,
    Stopping,
    Paused,
    Error,
    // Only the original operator writes this state. It is here so that its resources can still be read.
    Unknown,
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One StatefulSet's part of the status.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ComponentStatus {
    /// How many pods there should be.
    pub size: i32,
    /// How many of them are ready.
    pub ready: i32,
    /// The component's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<State>,
    /// Why pods do not start.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The pods' label selector.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label_selector_path: String,
    /// The database server's version.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    /// The image that has that version.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub image: String,
}

/// What is stored before it is acted on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Record {
    /// The UUID of the cluster's history. Only a volume that holds this history is bootstrapped from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uuid: Option<String>,
    /// How many ordinals, from 0, may hold the newest write. Recovery waits for all of them.
    pub members: u32,
    /// Whether the cluster has not run since it was made or paused, so that it starts whatever `autoRecovery` says.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resuming: bool,
    /// Since when a primary component has been awaited, or the outstanding order.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub waiting_since: Option<Timestamp>,
    /// The order to bootstrap that is outstanding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Bootstrap>,
    /// By component, the init image that its pods keep, and their template's digest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub agent_images: BTreeMap<String, String>,
}

/// An order to bootstrap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Bootstrap {
    /// The pod's name.
    pub pod: String,
    /// The pod's UID.
    pub pod_uid: String,
    /// The one start of its node that may obey.
    pub incarnation: String,
    /// What its volume held: a UUID and a transaction number, `empty` or `unknown`.
    pub position: String,
    /// Whether a person chose the pod.
    pub forced: bool,
    /// Whether the cluster takes a new UUID, because other volumes may be ahead.
    pub new_history: bool,
}
