//! The Secret that holds a generated password.

use k8s_openapi::{
    ByteString,
    api::core::v1::{Secret, SecretKeySelector},
};
use kube::api::ObjectMeta;
use quorate_core::Password;

use super::common_labels;
use crate::group::{Group, Labels};

/// A Secret to create. It has no password yet, so that planning stays a pure function and a plan is safe to print.
#[derive(Debug)]
pub(crate) struct NewSecret {
    pub name: String,
    key: String,
    labels: Labels,
}

impl NewSecret {
    pub(crate) fn new(group: &Group, source: &SecretKeySelector) -> Self {
        Self { name: source.name.clone(), key: source.key.clone(), labels: common_labels(group) }
    }

    /// Builds the Secret. It has no owner, because it must last as long as any volume that needs the password.
    pub(crate) fn with(&self, password: &Password) -> Secret {
        let (name, labels) = (Some(self.name.clone()), Some(self.labels.clone()));
        Secret {
            metadata: ObjectMeta { name, labels, ..ObjectMeta::default() },
            data: Some([(self.key.clone(), ByteString(password.expose().into()))].into()),
            ..Secret::default()
        }
    }
}
