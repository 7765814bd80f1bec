//! Reports that travel as Events.

use k8s_openapi::api::core::v1::Event;
use kube::runtime::watcher;
use quorate_common::{Cache, Controller, Key};

use super::{Testimony, microseconds};
use crate::{Report, crd::ReplicatedStateMachine, report::CHECK_ROLE, resources::probe::PROBERS};

const UNHEALTHY: &str = "Unhealthy";

/// The reports among the cluster's unexpired Events. Replaying them is harmless, so none is marked as consumed.
pub(crate) struct RoleEvents([Cache<Testimony>; 2]);

impl RoleEvents {
    pub(crate) fn new(controller: &mut Controller<ReplicatedStateMachine>) -> Self {
        Self([CHECK_ROLE, UNHEALTHY].map(|reason| {
            let selection = watcher::Config::default().fields(&format!("involvedObject.kind=Pod,reason={reason}"));
            controller.cache(selection, |event: Event| {
                let testimony = testimony(&event)?;
                Some((testimony.pod.rsplit_once('-')?.0.to_owned(), testimony))
            })
        }))
    }

    pub(crate) fn of(&self, rsm: &Key) -> Vec<Testimony> {
        self.0.iter().flat_map(|cache| cache.of(rsm)).collect()
    }
}

fn testimony(event: &Event) -> Option<Testimony> {
    let (pod, message) = (&event.involved_object, event.message.as_deref()?);
    let text = match event.reason.as_deref()? {
        CHECK_ROLE => message,
        UNHEALTHY => {
            let container = pod.field_path.as_ref()?.strip_prefix("spec.containers{")?.strip_suffix('}')?;
            // The kubelet may put words of its own first, when it combines similar Events.
            message.split_once("Readiness probe failed:").filter(|_| PROBERS.contains(&container))?.1
        }
        _ => return None,
    };
    let report = Report::find_in(text)?;

    // The original's prober gives no version. The kubelet's Events have only the older, coarser timestamps.
    let precise =
        event.series.as_ref().and_then(|series| series.last_observed_time.as_ref()).or(event.event_time.as_ref());
    let coarse = event.last_timestamp.as_ref().or(event.metadata.creation_timestamp.as_ref());
    let recorded = precise.map(|time| time.0).max(coarse.map(|time| time.0));
    Some(Testimony {
        pod: pod.name.clone()?,
        pod_uid: report.pod_uid.or_else(|| pod.uid.clone())?,
        time: report.version.or(recorded.map(microseconds))?,
        finding: report.finding,
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    const OURS: &str = r#"{"event":"Success","role":"leader","podUID":"own","version":7}"#;
    const ORIGINAL: &str = r#"health rpc failed: desc = {"event":"Success","operation":"checkRole","role":"leader"}"#;
    const FAILED: &str = "Readiness probe failed: ";

    #[rstest]
    #[case::direct("checkRole", "", "", OURS, Some(("own", 7)))]
    #[case::readiness("Unhealthy", "kb-role-probe", FAILED, OURS, Some(("own", 7)))]
    #[case::combined("Unhealthy", "kb-role-probe", "(combined from similar events): Readiness probe failed: ", OURS, Some(("own", 7)))]
    #[case::the_originals_prober_without_event_time("Unhealthy", "kb-checkrole", FAILED, ORIGINAL, Some(("event", 2_000_000)))]
    #[case::another_container("Unhealthy", "db", FAILED, OURS, None)]
    #[case::liveness("Unhealthy", "kb-role-probe", "Liveness probe failed: ", OURS, None)]
    #[case::another_reason("Started", "kb-role-probe", "", OURS, None)]
    fn events(
        #[case] reason: &str,
        #[case] container: &str,
        #[case] prefix: &str,
        #[case] report: &str,
        #[case] expected: Option<(&str, u64)>,
    ) {
        let event = json!({
            "involvedObject": {"name": "db-0", "uid": "event", "fieldPath": format!("spec.containers{{{container}}}")},
            "reason": reason,
            "message": format!("{prefix}{report}"),
            "lastTimestamp": "1970-01-01T00:00:02Z",
        });
        let testimony = testimony(&serde_json::from_value(event).unwrap());
        assert_eq!(testimony.as_ref().map(|it| (it.pod_uid.as_str(), it.time)), expected);
    }
}
