//! The operator's own flags.

use std::collections::BTreeMap;

use itertools::Itertools;
use k8s_openapi::{api::core::v1::ResourceRequirements, apimachinery::pkg::api::resource::Quantity};
use quorate_common::{FieldErrors, hosting::HostingSettings, machines::MachineSettings, manifest};
use smart_default::SmartDefault;

const AGENT_IMAGE: &str = concat!("quorate.invalid/rsm-agent:", env!("CARGO_PKG_VERSION"));
const PROBE_PORT: u16 = 7373;
const CHECK_PORT: u16 = 50101;
const ACTION_DEADLINE_SECONDS: u32 = 600;
// A ResourceQuota refuses a pod in which any container lacks a request or a limit.
const AGENT_RESOURCES: &str = "{requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}";
const ACTION_RESOURCES: &str = "{requests: {cpu: 10m, memory: 32Mi}, limits: {cpu: '1', memory: 512Mi}}";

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

    /// The requests and limits of rsm-agent's containers, as YAML or JSON
    #[arg(long, env = "RSM_AGENT_RESOURCES", default_value = AGENT_RESOURCES, value_parser = resources)]
    #[default(resources(AGENT_RESOURCES).unwrap_or_default())]
    pub(crate) agent_resources: ResourceRequirements,

    /// The requests and limits of each container that runs a probe's command or a membership action
    #[arg(long, env = "RSM_ACTION_RESOURCES", default_value = ACTION_RESOURCES, value_parser = resources)]
    #[default(resources(ACTION_RESOURCES).unwrap_or_default())]
    pub(crate) action_resources: ResourceRequirements,

    #[command(flatten)]
    pub(crate) hosting: HostingSettings,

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

fn resources(text: &str) -> Result<ResourceRequirements, String> {
    #[derive(Default, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Written {
        requests: Option<BTreeMap<String, Quantity>>,
        limits: Option<BTreeMap<String, Quantity>>,
    }
    let written = manifest::documents(text).map_err(|error| error.to_string())?.pop().unwrap_or_default();
    let Written { requests, limits } = written;
    let resources = ResourceRequirements { requests, limits, claims: None };
    let mut errors = FieldErrors::default();
    errors.resources(&resources, "resources");
    errors.or(resources).map_err(|errors| errors.iter().join("; "))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::from_the_chart(r#"{"limits": {"cpu": 1}}"#, Ok(r#"{"limits":{"cpu":"1"}}"#))]
    #[case::none("{}", Ok("{}"))]
    #[case::misspelt("{limit: {cpu: 1}}", Err("limit"))]
    #[case::no_quantity("{limits: {memory: 1GB}}", Err("resources.limits.memory"))]
    fn resources_are_checked(#[case] text: &str, #[case] expected: Result<&str, &str>) {
        match (resources(text), expected) {
            (Err(error), Err(field)) => assert!(error.contains(field), "{error}"),
            (found, _) => assert_eq!(serde_json::json!(found.unwrap()).to_string(), expected.unwrap()),
        }
    }
}
