//! The operator's own flags.

use quorate_common::machines::MachineSettings;
use smart_default::SmartDefault;

const AGENT_IMAGE: &str = concat!("quorate.invalid/rsm-agent:", env!("CARGO_PKG_VERSION"));
const PROBE_PORT: u16 = 7373;
const CHECK_PORT: u16 = 50101;
const ACTION_DEADLINE_SECONDS: u32 = 600;

/// Settings that apply to every ReplicatedStateMachine.
#[derive(Clone, Debug, clap::Args, SmartDefault)]
#[command(mut_arg("watch_nodes", |flag| flag.env("RSM_WATCH_NODES")))]
#[non_exhaustive]
pub struct Settings {
    /// The image of rsm-agent, which is added to pods that have a role probe
    #[arg(long, env = "RSM_AGENT_IMAGE", default_value = AGENT_IMAGE)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[default(AGENT_IMAGE.to_owned())]
    pub(crate) agent_image: String,

    /// Label children and select pods the way a KubeBlocks Cluster expects
    #[arg(long, env = "RSM_COMPATIBILITY_MODE", default_value_t = false, value_name = "BOOL")]
    #[arg(action = clap::ArgAction::Set, num_args = 0..=1, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    pub(crate) compatibility_mode: bool,

    #[command(flatten)]
    pub(crate) machines: MachineSettings,

    /// How long a join, log-sync, promote or leave Job may run
    #[arg(long, env = "RSM_ACTION_DEADLINE_SECONDS", default_value_t = ACTION_DEADLINE_SECONDS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    #[default(ACTION_DEADLINE_SECONDS)]
    pub(crate) action_deadline_seconds: u32,

    /// The agent's HTTP port; 0 means the default
    #[arg(long, env = "ROLE_PROBE_SERVICE_PORT", default_value_t = PROBE_PORT)]
    #[default(PROBE_PORT)]
    pub(crate) probe_port: u16,

    /// The loopback port that the agent's exec check dials; 0 means the default
    #[arg(long, env = "ROLE_PROBE_GRPC_PORT", default_value_t = CHECK_PORT)]
    #[default(CHECK_PORT)]
    pub(crate) check_port: u16,
}

impl Settings {
    pub(crate) fn probe_port(&self) -> i32 {
        if self.probe_port == 0 { PROBE_PORT } else { self.probe_port }.into()
    }

    pub(crate) fn check_port(&self) -> i32 {
        if self.check_port == 0 { CHECK_PORT } else { self.check_port }.into()
    }
}
