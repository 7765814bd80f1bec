//! What a plan can ask for.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::Secret;
use quorate_common::child::{Desired, Kind, Live};

use crate::{
    observe::{POD, Pod},
    tasks::Job,
};

/// Each step relies on those before it.
#[derive(Debug)]
pub(crate) enum Step {
    Apply {
        desired: Desired,
        live: Option<Arc<Live>>,
    },
    /// Give these keys random values. With a `resourceVersion` the Secret exists, and otherwise it is made.
    Generate {
        secret: Box<Secret>,
        keys: Vec<&'static str>,
    },
    Delete {
        kind: Kind,
        name: String,
        uid: String,
        because: &'static str,
    },
    /// Change nothing of a StatefulSet but its size.
    Scale {
        set: Arc<Live>,
        replicas: u8,
    },
    /// Patch in annotations, which then outlast every apply.
    Annotate {
        set: Arc<Live>,
        annotations: BTreeMap<&'static str, String>,
    },
    Start(Job),
}

impl Step {
    pub(super) fn delete_pod(pod: &Pod, because: &'static str) -> Self {
        Self::Delete { kind: POD, name: pod.name.clone(), uid: pod.uid.clone(), because }
    }

    /// What it asks of the API server, if a refusal is worth remembering.
    pub(crate) fn request(&self) -> Option<String> {
        match self {
            Self::Apply { desired, live } => Some(desired.request(live.as_deref())),
            Self::Generate { secret, .. } => secret.metadata.name.clone(),
            _ => None,
        }
    }
}
