//! Reads role reports from Kubernetes Events.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Event;
use kube::runtime::watcher;
use quorate_common::{Cache, Controller, Key};

use super::{RoleReport, microseconds};
use crate::{
    Report,
    crd::ReplicatedStateMachine,
    observe::Member,
    report::CHECK_ROLE,
    resources::probe::{PROBERS, Prober},
};

const UNHEALTHY: &str = "Unhealthy";

/// A cache of the role reports in the cluster's unexpired Events. Applying one twice is harmless, so none is marked as
/// consumed.
pub(crate) struct RoleEvents([Cache<RoleReport>; 2]);

impl RoleEvents {
    pub(crate) fn new(controller: &mut Controller<ReplicatedStateMachine>) -> Self {
        Self([CHECK_ROLE, UNHEALTHY].map(|reason| {
            let selection = watcher::Config::default().fields(&format!("involvedObject.kind=Pod,reason={reason}"));
            controller.cache(selection, |event: Event| {
                let role_report = role_report(&event)?;
                Some((role_report.pod.rsplit_once('-')?.0.to_owned(), role_report))
            })
        }))
    }

    /// Returns the Events about these pods, split into reports to apply and prompts to poll.
    pub(crate) fn of(&self, rsm: &Key, members: &[Member]) -> Announcements {
        let mut sorted = Announcements::default();
        for event in self.0.iter().flat_map(|cache| cache.of(rsm)) {
            let Some(member) = members.iter().find(|member| member.uid == event.pod_uid) else { continue };
            match member.prober {
                Some(Prober::KubeBlocks) => sorted.reports.push(event),
                Some(Prober::Agent) if member.marks.time != Some(event.time) => sorted.prompts.push(event.time),
                _ => {}
            }
        }
        sorted
    }
}

/// The contents of the Events about one group's pods.
#[derive(Default)]
pub(crate) struct Announcements {
    /// The reports of KubeBlocks' own prober.
    pub reports: Vec<RoleReport>,
    /// The times of the reports that claim to come from our agent. They are not applied, but each triggers one poll.
    pub prompts: Vec<u64>,
}

fn role_report(event: &Event) -> Option<RoleReport> {
    let (pod, message) = (&event.involved_object, event.message.as_deref()?);
    let text = match event.reason.as_deref()? {
        CHECK_ROLE => message,
        UNHEALTHY => {
            let container = pod.field_path.as_ref()?.strip_prefix("spec.containers{")?.strip_suffix('}')?;
            // The kubelet may add a prefix to the message when it combines similar Events.
            message.split_once("Readiness probe failed:").filter(|_| PROBERS.contains(&container))?.1
        }
        _ => return None,
    };
    let report = Report::find_in(text)?;

    // KubeBlocks' prober sends no version, so the Event's time is used instead. The kubelet's Events have only the
    // older, less precise timestamps.
    let precise =
        event.series.as_ref().and_then(|series| series.last_observed_time.as_ref()).or(event.event_time.as_ref());
    let coarse = event.last_timestamp.as_ref().or(event.metadata.creation_timestamp.as_ref());
    let recorded = precise.map(|time| time.0).max(coarse.map(|time| time.0));
    let claimed = report.version.or(recorded.map(microseconds))?;
    // A report cannot be newer than the write of its Event, so its time is capped. One second is allowed, because the
    // API server truncates its times to whole seconds.
    let stored = last_stored(event).map(microseconds).filter(|stored| claimed >= stored.saturating_add(1_000_000));
    Some(RoleReport {
        pod: pod.name.clone()?,
        pod_uid: report.pod_uid.or_else(|| pod.uid.clone())?,
        time: stored.unwrap_or(claimed),
        changed_from: report.previous.role().map(str::to_owned),
        finding: report.finding,
    })
}

/// Returns when the Event was last written, by the API server's clock. Its other times are chosen by its author.
fn last_stored(event: &Event) -> Option<Timestamp> {
    let writes = event.metadata.managed_fields.iter().flatten().filter_map(|entry| entry.time.as_ref());
    writes.chain(&event.metadata.creation_timestamp).map(|time| time.0).max()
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
        let role_report = role_report(&serde_json::from_value(event).unwrap());
        assert_eq!(role_report.as_ref().map(|it| (it.pod_uid.as_str(), it.time)), expected);
    }

    #[rstest]
    #[case::in_the_future("2999-01-01T00:00:00Z", json!([]), 2_000_000)]
    #[case::in_the_past("1970-01-01T00:00:01Z", json!([]), 1_000_000)]
    #[case::repeated_later("1970-01-01T00:00:09Z", json!([{"time": "1970-01-01T00:00:09Z"}]), 9_000_000)]
    fn a_report_is_no_later_than_its_event(
        #[case] date: &str,
        #[case] writes: serde_json::Value,
        #[case] expected: u64,
    ) {
        let event = json!({
            "metadata": {"creationTimestamp": "1970-01-01T00:00:02Z", "managedFields": writes},
            "involvedObject": {"name": "db-0", "uid": "event"},
            "reason": "checkRole",
            "message": ORIGINAL,
            "lastTimestamp": date,
        });
        assert_eq!(role_report(&serde_json::from_value(event).unwrap()).unwrap().time, expected);
    }
}
