//! Creates a Job, after the Secret with the token for its transfers.

use kube::api::ObjectMeta;
use quorate_backup::Mount;
use quorate_common::{
    Error, Writer,
    child::{Desired, kinds::SECRET},
    reconcile::{CommonProblem, StepError},
};
use quorate_core::Password;
use serde_json::json;

/// The creation of a Job. It is a step of its own kind, because a terminating namespace refuses it, and because a plan
/// must hold nothing random.
pub struct CreateJob {
    pub(super) job: Desired,
    /// The Secret to create, unless an earlier Job of the same resource has needed it.
    pub(super) token: Option<ObjectMeta>,
}

impl CreateJob {
    /// Creates the Secret, if one is needed and missing.
    pub(crate) async fn provide_token(&self, writer: &Writer) -> Result<(), StepError<CommonProblem>> {
        let Some(metadata @ ObjectMeta { name: Some(name), .. }) = &self.token else { return Ok(()) };
        if writer.get(SECRET, name).await?.is_none() {
            let failed =
                |why| StepError::Problem(CommonProblem::Failed(format!("could not fill Secret {name}: {why}")));
            let token = Password::random().map_err(failed)?;
            let body = json!({"metadata": metadata, "stringData": {Mount::TOKEN: token.expose()}});
            writer.put(SECRET, name, None, body).await?;
        }
        Ok(())
    }

    pub(crate) async fn create(&self, writer: &Writer) -> Result<(), Error> {
        writer.create(self.job.kind(), self.job.body()).await
    }
}
