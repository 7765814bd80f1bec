//! What the operator reads of a Deployment, StatefulSet or DaemonSet.

use std::sync::Arc;

use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, StatefulSet};
use kube::{ResourceExt, api::DynamicObject};
use quorate_common::child::Kind;
use serde::Deserialize;

use super::{Labels, PackedLabels};

#[derive(Debug, PartialEq)]
pub(crate) struct Workload {
    pub kind: Kind,
    pub name: String,
    pub uid: String,
    pub template_labels: PackedLabels,
}

impl Workload {
    pub(crate) const KINDS: [Kind; 3] = [Kind::of::<Deployment>(), Kind::of::<StatefulSet>(), Kind::of::<DaemonSet>()];

    pub(crate) fn of(kind: Kind, object: &DynamicObject) -> Arc<Self> {
        let labels = Labels::deserialize(&object.data["spec"]["template"]["metadata"]["labels"]).unwrap_or_default();
        let template_labels = PackedLabels::of(&labels);
        Arc::new(Self { kind, name: object.name_any(), uid: object.uid().unwrap_or_default(), template_labels })
    }
}
