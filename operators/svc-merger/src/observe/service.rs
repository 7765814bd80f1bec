//! What the operator reads of a Service.

use itertools::Itertools;
use k8s_openapi::api::core::v1::ServiceSpec;
use kube::{Resource, ResourceExt, api::DynamicObject};
use quorate_common::child::controller;
use serde::Deserialize;
use serde_json::json;

use super::{Family, Labels, PackedLabels};
use crate::{
    crd::{Snapshot, SvcMergerObj},
    keys,
};

/// A live Service.
#[derive(Debug, PartialEq)]
pub(crate) struct Service {
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub terminating: bool,
    pub has_owner: bool,
    /// Whether this operator created it, and nobody else has written to it since.
    pub is_restored: bool,
    /// The UID of the merge that controls it.
    pub merge_uid: Option<String>,
    /// Its snapshot. Every Service in the cluster is cached, and text takes a tenth of the memory of a parsed tree.
    snapshot: Box<str>,
}

impl Service {
    /// Reads a Service. The object is untyped, so that fields of later Kubernetes versions are kept.
    pub(crate) fn of(object: DynamicObject) -> Self {
        let uid = object.uid().unwrap_or_default();
        let (labels, annotations) = (object.labels().clone(), object.annotations().clone());
        let snapshot = Snapshot { uid: uid.clone(), labels, annotations, spec: object.data["spec"].clone() };
        let entries = object.managed_fields().iter().filter(|entry| entry.subresource.is_none());
        let mut writers = entries.map(|entry| entry.manager.as_deref());
        let merge = controller(&object.metadata).filter(|owner| owner.kind == SvcMergerObj::kind(&()));
        Self {
            name: object.name_any(),
            uid,
            resource_version: object.resource_version().unwrap_or_default(),
            terminating: object.metadata.deletion_timestamp.is_some(),
            is_restored: writers.all_equal_value() == Ok(Some(keys::MANAGER)),
            has_owner: !object.owner_references().is_empty(),
            merge_uid: merge.map(|owner| owner.uid.clone()),
            snapshot: json!(snapshot).to_string().into(),
        }
    }

    pub(crate) fn definition(&self) -> Option<Definition> {
        Some(Definition::of(serde_json::from_str(&self.snapshot).ok()?))
    }
}

/// What a Service is or was, live or from a snapshot.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub snapshot: Snapshot,
    pub spec: ServiceSpec,
}

impl Definition {
    pub(crate) fn of(snapshot: Snapshot) -> Self {
        Self { spec: ServiceSpec::deserialize(&snapshot.spec).unwrap_or_default(), snapshot }
    }

    pub(crate) fn selector(&self) -> Option<&Labels> {
        self.spec.selector.as_ref().filter(|selector| !selector.is_empty())
    }

    /// Whether its selector matches `labels`. An empty selector matches nothing.
    pub(crate) fn selects(&self, labels: &PackedLabels) -> bool {
        self.selector().is_some_and(|selector| labels.matches(selector))
    }

    /// Returns its IP families. The API server always sets them, but a manifest for `render` may not, and gets IPv4.
    pub(crate) fn families(&self) -> Vec<Family> {
        let Some(names) = &self.spec.ip_families else { return vec![Family::IPv4] };
        names.iter().filter_map(|name| name.parse().ok()).collect()
    }
}
