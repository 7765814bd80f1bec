//! What runs in a pod that no model claims.

use std::time::Duration;

use async_trait::async_trait;

use crate::{PodContext, Process, control::access::controller_of};

const JOB_DURATION: Duration = Duration::from_secs(1);

pub(super) struct Unmodelled(pub(super) PodContext);

#[async_trait]
impl Process for Unmodelled {
    async fn run(&self) -> i32 {
        if controller_of(self.0.pod()).is_some_and(|owner| owner.kind == "Job") {
            tokio::time::sleep(JOB_DURATION).await;
        } else {
            self.0.terminating().await;
        }
        0
    }
}
