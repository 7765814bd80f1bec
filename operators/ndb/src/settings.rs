//! The operator's own flags.

use clap::{ArgAction, builder::NonEmptyStringValueParser};
use quorate_accounts::exporter;
use quorate_common::{
    hosting::{self, HostingSettings},
    machines::MachineSettings,
};
use smart_default::SmartDefault;

use crate::snapshot::{Hardening, Identity, Platform};

const AGENT_IMAGE: &str = concat!("quorate.invalid/ndb-operator:", env!("CARGO_PKG_VERSION"));
const NAMESPACE: &str = "quorate-system";
/// The user and the group `mysql` of Oracle's image.
const MYSQL: u32 = 27;

/// Settings that apply to every NdbCluster.
#[derive(Clone, Debug, SmartDefault, clap::Args)]
#[command(mut_arg("pull_secrets", |flag| flag.env("NDB_PULL_SECRETS")))]
#[non_exhaustive]
pub struct Settings {
    /// The image that brings ndb-agent into pods: this operator's own
    #[arg(long, env = "NDB_AGENT_IMAGE", default_value = AGENT_IMAGE, value_parser = NonEmptyStringValueParser::new())]
    #[default(AGENT_IMAGE.to_owned())]
    pub(crate) agent_image: String,
    /// The image of `mysqld_exporter`, for resources that name none
    #[arg(long, env = "QUORATE_EXPORTER_IMAGE", default_value = exporter::IMAGE, value_parser = NonEmptyStringValueParser::new())]
    #[default(exporter::IMAGE.to_owned())]
    pub(crate) exporter_image: String,
    /// The namespace of this operator's pods, which each cluster's NetworkPolicy lets in
    #[arg(long, env = "NDB_OPERATOR_NAMESPACE", default_value = NAMESPACE, value_parser = NonEmptyStringValueParser::new())]
    #[default(NAMESPACE.to_owned())]
    pub(crate) operator_namespace: String,
    /// The DNS domain of the Kubernetes cluster [default: as this pod's resolv.conf shows]
    #[arg(long, env = "NDB_CLUSTER_DOMAIN", default_value = "", hide_default_value = true)]
    #[arg(value_parser = hosting::cluster_domain)]
    #[default(hosting::USUAL_DOMAIN.to_owned())]
    cluster_domain: String,
    /// Run pods without root, capabilities or, but for servers, a writable root file system
    #[arg(long, env = "NDB_HARDEN_PODS", action = ArgAction::SetTrue)]
    harden_pods: bool,
    /// Leave the user, group and fsGroup of hardened pods to the platform, as is always done on OpenShift
    #[arg(long, env = "NDB_PLATFORM_ASSIGNS_IDS", action = ArgAction::SetTrue)]
    platform_assigns_ids: bool,
    /// The user of hardened pods
    #[arg(long, env = "NDB_RUN_AS_USER", default_value_t = MYSQL, value_parser = clap::value_parser!(u32).range(1..1 << 31))]
    #[default(MYSQL)]
    run_as_user: u32,
    /// The group of hardened pods
    #[arg(long, env = "NDB_RUN_AS_GROUP", default_value_t = MYSQL, value_parser = clap::value_parser!(u32).range(..1 << 31))]
    #[default(MYSQL)]
    run_as_group: u32,
    /// The group that owns the volumes of hardened pods
    #[arg(long, env = "NDB_FS_GROUP", default_value_t = MYSQL, value_parser = clap::value_parser!(u32).range(..1 << 31))]
    #[default(MYSQL)]
    fs_group: u32,
    /// Make the nodes and servers log much more
    #[arg(long, env = "NDB_DEBUG_NODES", action = ArgAction::SetTrue)]
    debug_nodes: bool,
    #[command(flatten)]
    pub(crate) hosting: HostingSettings,
    #[command(flatten)]
    pub(crate) machines: MachineSettings,
}

impl Settings {
    pub(crate) fn platform(&self) -> Platform {
        let identity = Identity { user: self.run_as_user, group: self.run_as_group, fs_group: self.fs_group };
        let hardening = match (self.harden_pods, self.platform_assigns_ids) {
            _ if self.hosting.platform() == hosting::Platform::OpenShift => Hardening::AsAssigned,
            (false, _) => Hardening::Off,
            (true, false) => Hardening::As(identity),
            (true, true) => Hardening::AsAssigned,
        };
        let pull_secrets = self.hosting.pull_secrets().cloned().collect();
        Platform { domain: self.cluster_domain.clone(), pull_secrets, hardening, debug: self.debug_nodes }
    }
}
