//! Finds the actions that have succeeded although their Job goes on, as it does while a service mesh's sidecar runs.

use jiff::Timestamp;
use kube::ResourceExt;
use quorate_common::child::controller;

use super::job_logs::JobPod;
use crate::keys;

/// Returns the Job's UID and the time at which its action succeeded, if its pod has another container.
pub(super) fn success_beside_sidecar(pod: &JobPod) -> Option<(&str, Timestamp)> {
    let containers = pod.status.as_ref()?.container_statuses.as_ref().filter(|containers| containers.len() > 1)?;
    // The action's container is named after the Job's type.
    let action = containers.iter().find(|container| pod.labels().get(keys::JOB_TYPE) == Some(&container.name))?;
    let exit = action.state.as_ref()?.terminated.as_ref().filter(|exit| exit.exit_code == 0)?;
    Some((&controller(&pod.metadata)?.uid, exit.finished_at.as_ref()?.0))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const DONE: &str = "{terminated: {exitCode: 0, finishedAt: '1970-01-01T00:00:07Z'}}";

    #[rstest]
    #[case::the_sidecar_runs_on(DONE, "{running: {}}", Some(7))]
    #[case::only_the_sidecar_has_ended("{running: {}}", DONE, None)]
    #[case::the_action_has_failed("{terminated: {exitCode: 1, finishedAt: '1970-01-01T00:00:07Z'}}", DONE, None)]
    fn only_the_actions_own_container_counts(#[case] action: &str, #[case] mesh: &str, #[case] expected: Option<i64>) {
        let owner = "{apiVersion: batch/v1, kind: Job, name: job, uid: job, controller: true}";
        let pod = format!(
            "{{metadata: {{labels: {{{}: promote}}, ownerReferences: [{owner}]}}, status: {{containerStatuses: \
             [{{name: istio-proxy, state: {mesh}}}, {{name: promote, state: {action}}}]}}}}",
            keys::JOB_TYPE
        );
        let pod: JobPod = serde_json::from_value(serde_saphyr::from_str(&pod).unwrap()).unwrap();
        assert_eq!(success_beside_sidecar(&pod).map(|(_, at)| at.as_second()), expected);
    }
}
