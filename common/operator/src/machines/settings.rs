//! The flags about machines that the database operators share.

use clap::{ArgAction, builder::BoolishValueParser};
use jiff::SignedDuration;
use smart_default::SmartDefault;

use crate::{Controller, CustomResource};

const REPLACE_AFTER_SECONDS: u32 = 300;

/// What an operator may do about the machines that its pods run on.
#[derive(Clone, Debug, SmartDefault, clap::Args)]
pub struct MachineSettings {
    /// Read Nodes and PersistentVolumes, to notice drains and lost nodes [default: unless --namespace is set]
    #[arg(long, env = "QUORATE_WATCH_NODES", value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    watch_nodes: Option<bool>,

    /// Replace a member whose volume was on a node that has been deleted or is out of service
    #[arg(long, env = "QUORATE_REPLACE_LOST_MEMBERS", default_value_t = true, value_name = "BOOL")]
    #[arg(action = ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new())]
    #[default(true)]
    replace_lost_members: bool,

    /// How long such a node must have been gone first
    #[arg(long, env = "QUORATE_REPLACE_AFTER_SECONDS", default_value_t = REPLACE_AFTER_SECONDS)]
    #[default(REPLACE_AFTER_SECONDS)]
    replace_after_seconds: u32,
}

impl MachineSettings {
    /// Returns these settings for a resource whose members may be replaced only when a person asks.
    #[must_use]
    pub fn on_request_only(&self) -> Self {
        Self { replace_lost_members: false, ..self.clone() }
    }

    pub(super) fn sees_nodes<K: CustomResource>(&self, controller: &Controller<'_, K>) -> bool {
        self.watch_nodes.unwrap_or(!controller.is_namespaced())
    }

    /// How long a machine must have been gone before its member is replaced. `None` means never.
    pub(crate) fn replace_after(&self) -> Option<SignedDuration> {
        self.replace_lost_members.then(|| SignedDuration::from_secs(self.replace_after_seconds.into()))
    }
}
