//! Helpers that build the small parts of a pod.

use k8s_openapi::api::core::v1::{
    ConfigMapVolumeSource, ContainerPort, EnvVar, ExecAction, SecretVolumeSource, Volume,
};
use quorate_common::parts::item;

use crate::{cluster::Cluster, layout};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Port {
    pub name: &'static str,
    pub number: u16,
}

impl Port {
    pub(super) const MYSQL: Self = Self { name: "mysql", number: layout::MYSQL_PORT };
    pub(super) const REPLICAS: Self = Self { name: "mysql-replicas", number: 3307 };
    pub(super) const PROXY_PROTOCOL: Self = Self { name: "proxy-protocol", number: 3309 };
    pub(super) const ADMIN: Self = Self { name: "mysql-admin", number: layout::ADMIN_PORT };
    pub(super) const MYSQLX: Self = Self { name: "mysqlx", number: layout::MYSQLX_PORT };

    /// Whether the port exists at the cluster's `crVersion`.
    pub(super) fn is_in(self, cluster: &Cluster) -> bool {
        match self {
            Self::ADMIN => cluster.since(1, 6),
            Self::MYSQLX => cluster.since(1, 9),
            _ => true,
        }
    }
}

pub(super) fn container_ports(cluster: &Cluster, ports: &[Port]) -> Vec<ContainerPort> {
    let declare = |port: &Port| ContainerPort {
        name: Some(port.name.to_owned()),
        container_port: port.number.into(),
        ..ContainerPort::default()
    };
    ports.iter().filter(|port| port.is_in(cluster)).map(declare).collect()
}

/// Builds an environment variable. An empty value is omitted, as in the original operator's objects.
pub(super) fn variable(name: &str, value: impl ToString) -> EnvVar {
    EnvVar { name: name.to_owned(), value: super::given(&value.to_string()), value_from: None }
}

pub(super) fn exec(command: &[&str]) -> Option<ExecAction> {
    Some(ExecAction { command: Some(command.iter().map(ToString::to_string).collect()) })
}

pub(super) fn required_secret(name: &str, secret: &str) -> Volume {
    secret_volume(name, secret, false)
}

/// Builds a volume with only these keys of a Secret. The pod does not start until the Secret has them all.
pub(super) fn secret_keys(name: &str, secret: &str, keys: &[&str]) -> Volume {
    let mut volume = required_secret(name, secret);
    volume.secret.get_or_insert_default().items = Some(keys.iter().map(|key| item(key, key)).collect());
    volume
}

pub(super) fn optional_secret(name: &str, secret: &str) -> Volume {
    secret_volume(name, secret, true)
}

fn secret_volume(name: &str, secret: &str, optional: bool) -> Volume {
    let source =
        SecretVolumeSource { secret_name: Some(secret.to_owned()), optional: Some(optional), ..Default::default() };
    Volume { name: name.to_owned(), secret: Some(source), ..Volume::default() }
}

pub(super) fn optional_config_map(name: &str, config_map: &str) -> Volume {
    let source = ConfigMapVolumeSource { name: config_map.to_owned(), optional: Some(true), ..Default::default() };
    Volume { name: name.to_owned(), config_map: Some(source), ..Volume::default() }
}
