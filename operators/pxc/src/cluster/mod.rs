//! A validated resource with its defaults applied. Only `validate` creates one.

pub(crate) mod memory;
mod names;
mod version;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::Resource;
use quorate_backup_controller::crd::Settings as BackupSettings;

pub(crate) use names::Names;
pub(crate) use quorate_common::hosting::Platform;
pub(crate) use version::Version;

use crate::{
    Settings,
    crd::{PerconaXtraDBCluster, Section, Spec},
};

/// One of the two StatefulSets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::EnumString, strum::IntoStaticStr)]
pub(crate) enum Component {
    #[strum(serialize = "pxc")]
    Database,
    #[strum(serialize = "haproxy")]
    Proxy,
}

impl Component {
    pub(crate) const ALL: [Self; 2] = [Self::Database, Self::Proxy];

    /// Returns the name of the component's spec section and main container, and the value of its `component` label.
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub(crate) enum UpdateStrategy {
    RollingUpdate,
    OnDelete,
    SmartUpdate,
}

/// Where certificates come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TlsPolicy {
    /// No certificates are used, even if they exist.
    Off,
    /// The operator signs any certificate that is missing.
    SelfSigned,
    /// The user names a cert-manager issuer, so the operator does not sign certificates itself.
    CertManager,
}

/// An enabled component and its settings.
#[derive(Clone, Debug)]
pub(crate) struct Part<'a> {
    pub component: Component,
    pub section: &'a Section,
    /// The number of pods after adjustment to a safe size. Pausing the cluster does not change it.
    pub size: u32,
    pub update_strategy: UpdateStrategy,
    /// The section's `configuration` with the memory limit filled in. The database's is also normalised so that the
    /// server can read it.
    pub configuration: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Cluster<'a> {
    pub names: Names,
    pub namespace: &'a str,
    pub uid: &'a str,
    pub spec: &'a Spec,
    pub settings: &'a Settings,
    pub version: Version,
    pub platform: Platform,
    pub paused: bool,
    pub init_image: &'a str,
    pub database: Part<'a>,
    pub proxy: Option<Part<'a>>,
    /// The option file that sizes the database to its memory limit, if it has one.
    pub auto_config: Option<String>,
    /// Whether the database expects a PROXY header.
    pub proxy_protocol: bool,
    pub tls: TlsPolicy,
    /// Whether a database pod's data is lost when the pod is deleted.
    pub has_ephemeral_data: bool,
    /// Whether an annotation allows the operator to stop the last pod that holds ephemeral data.
    pub may_discard_data: bool,
    /// Messages for the status that say which parts of the spec are adjusted or ignored.
    pub notes: Vec<String>,
}

impl<'a> Cluster<'a> {
    /// Returns a component's settings, or `None` for a disabled proxy.
    pub(crate) fn part(&self, component: Component) -> Option<&Part<'a>> {
        match component {
            Component::Database => Some(&self.database),
            Component::Proxy => self.proxy.as_ref(),
        }
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part<'a>> {
        Component::ALL.into_iter().filter_map(|component| self.part(component))
    }

    /// Returns a component's [`Part::size`], or `None` for a disabled proxy.
    pub(crate) fn size(&self, component: Component) -> Option<u32> {
        self.part(component).map(|part| part.size)
    }

    pub(crate) fn backups(&self) -> &'a BackupSettings {
        BackupSettings::of(self.spec.backup.as_ref())
    }

    /// Whether the spec names an init image, instead of using the operator's default.
    pub(crate) fn names_init_image(&self) -> bool {
        !or(&self.spec.init_container.image, &self.spec.init_image).is_empty()
    }

    /// Whether a component's containers run the agent that the init container delivers. Below `crVersion` 1.15 the
    /// proxies run the programs of their own image, as they do under Percona's operator.
    pub(crate) fn runs_delivered_agent(&self, component: Component) -> bool {
        component == Component::Database || self.since(1, 15)
    }

    /// Whether `crVersion` is at least `major.minor`.
    pub(crate) fn since(&self, major: u32, minor: u32) -> bool {
        self.version >= Version { major, minor }
    }

    pub(crate) fn owner(&self) -> OwnerReference {
        controlled_by::<PerconaXtraDBCluster>(&self.names.resource, self.uid)
    }
}

/// Returns the reference that makes an object of the kind `K` the controller of a child.
pub(crate) fn controlled_by<K: Resource<DynamicType = ()>>(name: &str, uid: &str) -> OwnerReference {
    OwnerReference {
        api_version: K::api_version(&()).into_owned(),
        kind: K::kind(&()).into_owned(),
        name: name.to_owned(),
        uid: uid.to_owned(),
        controller: Some(true),
        block_owner_deletion: None,
    }
}

/// Returns `text`, or `default` if `text` is empty.
pub(crate) fn or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}
