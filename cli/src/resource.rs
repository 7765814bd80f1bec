//! One resource of any of the four kinds, with the parts of its status that the commands read.

use std::fmt;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use kube::{ResourceExt, api::DynamicObject};
use quorate_common::{
    conditions::{self, Condition},
    health::{MemberState, MemberStatus},
    replacement::Replacement,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::kind::Kind;

pub(crate) struct Resource {
    pub kind: Kind,
    pub name: String,
    pub object: DynamicObject,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Status {
    pub conditions: Vec<Condition>,
    pub members: Vec<MemberStatus>,
    pub serving: Option<String>,
    pub replacement: Option<Replacement>,
    pub switchover: Option<Switchover>,
    pub backup: Backups,
    pub users: Vec<User>,
    pub sources: Vec<Source>,
    pub notes: Vec<String>,
    /// In pxc, this has the conditions' messages and the notes.
    pub message: Vec<String>,
    writer: Option<String>,
    members_status: Vec<Value>,
}

#[derive(Deserialize)]
pub(crate) struct Switchover {
    pub phase: SwitchoverPhase,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) enum SwitchoverPhase {
    Pending,
    Running,
    Succeeded,
    Failed,
    Refused,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Backups {
    pub last_success: Option<Dated>,
    pub last_verified: Option<Dated>,
    pub recovery_window: Option<Window>,
    pub active: Option<Holder>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Dated {
    pub name: String,
    pub time: Timestamp,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Window {
    pub from: Timestamp,
    pub to: Timestamp,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Holder {
    pub kind: String,
    pub name: String,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct User {
    pub name: String,
    pub state: String,
    pub secret_name: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    pub name: String,
    pub state: String,
    pub reason: Option<String>,
    #[serde(default)]
    pub ready_endpoints: u32,
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)
    }
}

impl Resource {
    pub(crate) fn new(kind: Kind, object: DynamicObject) -> Result<Self> {
        let (name, status) = (object.name_any(), Option::<Status>::deserialize(&object.data["status"]));
        let status = status
            .with_context(|| format!("the status of {kind}/{name} is from a later release; update this plugin"))?;
        Ok(Self { kind, name, object, status: status.unwrap_or_default() })
    }

    pub(crate) fn spec(&self) -> &Value {
        &self.object.data["spec"]
    }

    pub(crate) fn condition(&self, type_: &str) -> Option<&Condition> {
        conditions::find(&self.status.conditions, type_)
    }

    /// Whether the operator has seen the current spec.
    pub(crate) fn is_observed(&self) -> bool {
        self.object.data["status"]["observedGeneration"].as_i64() == self.object.metadata.generation
    }

    pub(crate) fn is_paused(&self) -> bool {
        let spec = self.spec();
        spec["paused"] == true || spec["pause"] == true || (self.kind == Kind::Rsm && spec["replicas"] == 0)
    }

    /// Returns the leader or the writer. In NDB every server takes writes, so there is none.
    pub(crate) fn leader(&self) -> Option<&str> {
        let leader = self.status.members_status.iter().find(|member| member["role"]["isLeader"] == true);
        self.status.writer.as_deref().or(leader.and_then(|member| member["podName"].as_str()))
    }

    /// Returns a pod that takes writes.
    pub(crate) fn writable_pod(&self) -> Option<&str> {
        let is_server = |it: &&MemberStatus| it.role.as_deref() == Some("sql") && it.state == MemberState::Serving;
        self.leader().or(self.status.members.iter().find(is_server).map(|member| member.name.as_str()))
    }

    pub(crate) fn require_member(&self, pod: &str) -> Result<()> {
        let mut names = self.status.members.iter().map(|member| &member.name);
        ensure!(
            names.clone().any(|name| name == pod),
            "{pod} is not a member of {self}; give one of {}",
            names.join(", ")
        );
        Ok(())
    }
}
