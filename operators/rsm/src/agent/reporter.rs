//! Decides when a probe's result is news.

use jiff::Timestamp;

use crate::report::{Finding, Report};

/// Turns the results of one pod's probes into reports: one for the first result, and one for each change.
#[derive(Debug)]
pub struct Reporter {
    pod_uid: String,
    failure_threshold: u32,
    failures: u32,
    complaint: Option<String>,
    latest: Option<Report>,
}

impl Reporter {
    /// After `failure_threshold` failed probes in a row, the pod is reported to have no role.
    pub fn new(pod_uid: impl Into<String>, failure_threshold: u32) -> Self {
        Self { pod_uid: pod_uid.into(), failure_threshold, failures: 0, complaint: None, latest: None }
    }

    /// Takes what a probe printed, or why it failed, and returns the report to send, if any.
    pub fn observe(&mut self, output: Result<String, String>, now: Timestamp) -> Option<Report> {
        let finding = match output.and_then(|output| Finding::from_output(&output)) {
            Ok(finding) => {
                (self.failures, self.complaint) = (0, None);
                finding
            }
            Err(complaint) => {
                (self.failures, self.complaint) = (self.failures.saturating_add(1), Some(complaint));
                (self.failures >= self.failure_threshold).then(Finding::default)?
            }
        };
        if self.latest.as_ref().is_some_and(|latest| latest.finding == finding) {
            return None;
        }
        let (previous, last_version) = self.latest.take().map(|it| (it.finding, it.version)).unwrap_or_default();
        // The node's clock may be set back, and the operator drops what is not newer.
        let version = u64::try_from(now.as_microsecond()).unwrap_or(0).max(last_version.map_or(0, |last| last + 1));
        self.latest = Some(Report { previous, finding, pod_uid: Some(self.pod_uid.clone()), version: Some(version) });
        self.latest.clone()
    }

    /// The last report, which is what a poll gets.
    pub fn latest(&self) -> Option<&Report> {
        self.latest.as_ref()
    }

    /// Why the last probe failed, if it did.
    pub(super) fn complaint(&self) -> Option<&str> {
        self.complaint.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// `!` is a failed probe, and `-` no report.
    #[rstest]
    #[case::first_result_and_changes(&["a", "a", "b", "b", ""], &["a", "-", "b", "-", ""])]
    #[case::a_hung_leader_loses_its_role(&["a", "!", "!", "!", "!", "a"], &["a", "-", "-", "", "-", "a"])]
    #[case::failures_count_only_in_a_row(&["a", "!", "!", "a", "!", "!"], &["a", "-", "-", "-", "-", "-"])]
    #[case::a_restarted_agent_clears_an_old_label(&["!", "!", "!"], &["-", "-", ""])]
    #[case::a_malformed_snapshot_is_a_failure(&["a", "1,2", "1,2", "1,2"], &["a", "-", "-", ""])]
    fn reports(#[case] results: &[&str], #[case] expected: &[&str]) {
        let mut reporter = Reporter::new("uid", 3);
        for (result, expected) in results.iter().zip(expected) {
            let output = if *result == "!" { Err("down".to_owned()) } else { Ok(result.to_string()) };
            let reported = reporter.observe(output, Timestamp::UNIX_EPOCH).map(|report| report.finding);
            assert_eq!(reported, (*expected != "-").then(|| Finding::Role(expected.to_string())));
        }
    }

    #[test]
    fn versions_rise_when_the_clock_goes_back() {
        let mut reporter = Reporter::new("uid", 3);
        let versions = [("a", 500), ("b", 100), ("c", 900)].map(|(role, micros)| {
            reporter.observe(Ok(role.to_owned()), Timestamp::from_microsecond(micros).unwrap()).unwrap().version
        });
        assert_eq!(versions, [Some(500), Some(501), Some(900)]);
    }
}
