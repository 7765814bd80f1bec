//! The admission checks that can refuse to create a valid object.

use k8s_openapi::api::core::v1::Namespace;

use super::{ApiError, Result, Store, Write};

impl Store {
    /// Runs before anything is allocated or validated.
    pub(super) fn check_namespace(&self, write: &Write, name: &str) -> Result<()> {
        let Write { kind, namespace, .. } = write;
        if !kind.namespaced || !self.require(self.kinds().of::<Namespace>()?.as_ref(), "", namespace)?.is_terminating()
        {
            return Ok(());
        }
        let why = format!("unable to create new content in namespace {namespace} because it is being terminated");
        let cause = format!("namespace {namespace} is being terminated");
        Err(ApiError::forbidden(kind, name, why).with_cause("NamespaceTerminating", "metadata.namespace", &cause))
    }

    /// Runs after validation, and before the name is found to be taken.
    pub(super) fn check_quota(&self, write: &Write, name: &str) -> Result<()> {
        let id = &write.kind.id;
        if !self.exhausted_quotas.contains(id) {
            return Ok(());
        }
        let used = self.list(&write.kind, &write.namespace).count();
        let why = format!(
            "exceeded quota: simulated, requested: count/{id}=1, used: count/{id}={used}, limited: count/{id}={used}"
        );
        Err(ApiError::forbidden(&write.kind, name, why))
    }
}
