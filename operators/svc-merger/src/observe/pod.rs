//! What the operator reads of a pod.

use std::net::IpAddr;

use k8s_openapi::{api::core::v1, apimachinery::pkg::util::intstr::IntOrString};
use kube::ResourceExt;
use quorate_common::Partial;

use super::PackedLabels;
use crate::crd::Protocol;

pub(super) type PartialPod = Partial<v1::Pod, v1::PodStatus, v1::PodSpec>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
pub(crate) enum Family {
    IPv4,
    IPv6,
}

/// A pod that has an address and has not finished.
#[derive(Debug, PartialEq)]
pub(crate) struct Pod {
    pub name: String,
    pub uid: String,
    pub labels: PackedLabels,
    pub node: Option<String>,
    /// Its Ready condition.
    pub serving: bool,
    pub terminating: bool,
    addresses: Box<[IpAddr]>,
    /// The name, protocol and number of each named port, in the order in which they are looked up.
    ports: Box<[(Box<str>, Protocol, i32)]>,
}

impl Pod {
    pub(crate) fn of(pod: &PartialPod) -> Option<Self> {
        let (spec, status) = (pod.spec.as_ref()?, pod.status.as_ref()?);
        let addresses: Box<[_]> =
            status.pod_ips.iter().flatten().filter_map(|address| address.ip.parse().ok()).collect();
        if addresses.is_empty() || matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
            return None;
        }
        let sidecars =
            spec.init_containers.iter().flatten().filter(|it| it.restart_policy.as_deref() == Some("Always"));
        let ports = spec.containers.iter().chain(sidecars).flat_map(|container| container.ports.iter().flatten());
        let named = |port: &v1::ContainerPort| {
            Some((port.name.as_deref()?.into(), Protocol::of(port.protocol.as_deref())?, port.container_port))
        };
        Some(Self {
            name: pod.name_any(),
            uid: pod.uid().unwrap_or_default(),
            labels: PackedLabels::of(pod.labels()),
            node: spec.node_name.clone(),
            serving: status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True"),
            terminating: pod.metadata.deletion_timestamp.is_some(),
            addresses,
            ports: ports.filter_map(named).collect(),
        })
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.serving && !self.terminating
    }

    pub(crate) fn address(&self, family: Family) -> Option<String> {
        self.addresses.iter().find(|address| address.is_ipv4() == (family == Family::IPv4)).map(ToString::to_string)
    }

    /// The number that `target` stands for in this pod.
    pub(crate) fn port(&self, target: &IntOrString, protocol: Protocol) -> Option<i32> {
        match target {
            IntOrString::Int(number) => Some(*number),
            IntOrString::String(wanted) => {
                self.ports.iter().find(|(name, its, _)| **name == **wanted && *its == protocol).map(|(.., it)| *it)
            }
        }
    }
}
