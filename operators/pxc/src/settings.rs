//! The operator's own flags.

use quorate_accounts::exporter;
use quorate_common::{
    hosting::{self, HostingSettings},
    machines::MachineSettings,
};

const INIT_IMAGE: &str = concat!("quorate.invalid/pxc-operator:", env!("CARGO_PKG_VERSION"));

/// Settings that apply to every PerconaXtraDBCluster.
#[derive(Clone, Debug, clap::Args, smart_default::SmartDefault)]
#[non_exhaustive]
pub struct Settings {
    /// The image that brings pxc-agent into pods, unless a resource names another: this operator's own
    #[arg(long, env = "PXC_INIT_IMAGE", default_value = INIT_IMAGE)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[default(INIT_IMAGE.to_owned())]
    pub(crate) init_image: String,

    /// The image of `mysqld_exporter`, for resources that name none
    #[arg(long, env = "QUORATE_EXPORTER_IMAGE", default_value = exporter::IMAGE)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[default(exporter::IMAGE.to_owned())]
    pub(crate) exporter_image: String,

    /// The DNS domain of the Kubernetes cluster [default: as this pod's resolv.conf shows]
    #[arg(long, env = "PXC_CLUSTER_DOMAIN", default_value = "", hide_default_value = true)]
    #[arg(value_parser = hosting::cluster_domain)]
    #[default(hosting::USUAL_DOMAIN.to_owned())]
    pub(crate) cluster_domain: String,

    #[command(flatten)]
    pub(crate) hosting: HostingSettings,

    #[command(flatten)]
    pub(crate) machines: MachineSettings,
}
