//! Decides which probe results become reports.

use jiff::Timestamp;
use quorate_core::text::clip;

use crate::report::{Finding, Report};

/// How much of the cause of a failed probe a report carries.
const ERROR_BYTES: usize = 500;

/// Turns the results of one pod's probes into reports: one for the first result, and one for each change.
#[derive(Debug)]
pub struct Reporter {
    pod_uid: String,
    failure_threshold: u32,
    failures: u32,
    last_error: Option<String>,
    latest: Option<Report>,
    /// The last role that a probe found. A failed probe clears it, because the engine may have restarted.
    last_role: Option<String>,
    /// The version of the report that a readiness check last printed, and whether that was the most recent check.
    carried: (Option<u64>, bool),
}

impl Reporter {
    /// After `failure_threshold` failed probes in a row, the pod is reported to have no role.
    pub fn new(pod_uid: impl Into<String>, failure_threshold: u32) -> Self {
        let (pod_uid, carried) = (pod_uid.into(), (None, false));
        Self { pod_uid, failure_threshold, failures: 0, last_error: None, latest: None, last_role: None, carried }
    }

    /// Records a probe's output or error, and returns a new report if the finding has changed.
    pub fn observe(&mut self, output: Result<String, String>, now: Timestamp) -> Option<Report> {
        let finding = output.and_then(|output| Finding::from_output(&output));
        self.last_error = finding.as_ref().err().cloned();
        self.failures = if finding.is_ok() { 0 } else { self.failures.saturating_add(1) };
        let failing = self.failures > 0;
        self.mark_latest();
        let changed_from = self.last_role.take().filter(|_| !failing);
        // An engine may have no role during an election, which must not count as a restart.
        self.last_role = finding.as_ref().ok().and_then(Finding::role).map(str::to_owned).or(changed_from.clone());
        let finding = finding.ok().or((self.failures >= self.failure_threshold).then(Finding::default))?;
        if self.latest.as_ref().is_some_and(|latest| latest.finding == finding) {
            return None;
        }
        let (previous, last_version) = self.latest.take().map(|it| (it.finding, it.version)).unwrap_or_default();
        // The node's clock may be set back, and the operator drops what is not newer.
        let version = u64::try_from(now.as_microsecond()).unwrap_or(0).max(last_version.map_or(0, |last| last + 1));
        let (pod_uid, version) = (Some(self.pod_uid.clone()), Some(version));
        let report = Report { previous, finding, changed_from, pod_uid, version, failing, error: None };
        self.latest = Some(report.clone());
        self.mark_latest();
        Some(report)
    }

    /// Notes in the latest report how the last probe went. The reports that become Events leave the cause out.
    fn mark_latest(&mut self) {
        if let Some(latest) = &mut self.latest {
            latest.error = self.last_error.as_deref().map(|error| clip(error, ERROR_BYTES));
            latest.failing = latest.error.is_some();
        }
    }

    /// Returns whether the operator may request probes between the scheduled ones. It may only while those succeed.
    pub fn takes_extra_probes(&self) -> bool {
        self.latest.is_some() && self.failures == 0
    }

    /// Like [`Self::observe`], for an extra probe. A failure does not count toward the threshold, because the threshold
    /// stands for a number of readiness periods.
    pub fn observe_extra(&mut self, output: Result<String, String>, now: Timestamp) -> Option<Report> {
        match output.clone().and_then(|output| Finding::from_output(&output)) {
            Ok(_) => return self.observe(output, now),
            Err(last_error) => self.last_error = Some(last_error),
        }
        self.last_role = None;
        self.mark_latest();
        None
    }

    /// The report that this readiness check should fail with, if any. Two checks in a row never fail, or output that
    /// changes on every probe would keep the pod unready.
    pub fn for_readiness_check(&mut self) -> Option<Report> {
        let (version, just_now) = self.carried;
        let report = self.latest.clone().filter(|latest| latest.version != version && !just_now);
        self.carried = report.as_ref().map_or((version, false), |report| (report.version, true));
        report.map(|report| Report { error: None, ..report })
    }

    /// Returns the last report, which is the answer to a poll.
    pub fn latest(&self) -> Option<&Report> {
        self.latest.as_ref()
    }

    /// Why the last probe failed, if it did.
    pub(super) fn last_error(&self) -> Option<&str> {
        self.last_error.as_deref()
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

    #[rstest]
    #[case::promoted(&["standby", "primary"], Some("standby"))]
    #[case::elected(&["follower", "", "", "leader"], Some("follower"))]
    #[case::just_started(&["primary"], None)]
    #[case::restarted_between_two_probes(&["standby", "!", "primary"], None)]
    #[case::restarted_after_it_lost_its_role(&["standby", "!", "!", "!", "primary"], None)]
    #[case::promoted_after_a_restart(&["standby", "!", "standby", "primary"], Some("standby"))]
    fn a_report_names_the_earlier_role_only_if_no_probe_failed_since(
        #[case] results: &[&str],
        #[case] expected: Option<&str>,
    ) {
        let mut reporter = Reporter::new("uid", 3);
        for result in results {
            let output = if *result == "!" { Err("down".to_owned()) } else { Ok(result.to_string()) };
            reporter.observe(output, Timestamp::UNIX_EPOCH);
        }
        assert_eq!(reporter.latest().unwrap().changed_from.as_deref(), expected);
    }

    #[test]
    fn no_two_readiness_checks_in_a_row_fail_and_the_last_change_is_still_carried() {
        let mut reporter = Reporter::new("uid", 3);
        let carried = ["a", "b", "c", "d", "d", "d", "d"].map(|role| {
            reporter.observe(Ok(role.to_owned()), Timestamp::UNIX_EPOCH);
            reporter.for_readiness_check().map(|report| report.finding)
        });
        let role = |role: &str| Some(Finding::Role(role.to_owned()));
        assert_eq!(carried, [role("a"), None, role("c"), None, role("d"), None, None]);
    }

    #[test]
    fn a_poll_learns_of_the_first_failure() {
        let mut reporter = Reporter::new("uid", 3);
        let failing = [Ok("a".to_owned()), Err("down".to_owned()), Ok("a".to_owned())].map(|output| {
            reporter.observe(output, Timestamp::UNIX_EPOCH);
            reporter.latest().unwrap().failing
        });
        assert_eq!(failing, [false, true, false]);
    }

    #[test]
    fn extra_probes_bring_news_but_never_clear_a_role() {
        let mut reporter = Reporter::new("uid", 1);
        assert!(!reporter.takes_extra_probes());
        reporter.observe(Ok("a".to_owned()), Timestamp::UNIX_EPOCH);
        assert!(reporter.takes_extra_probes());
        let news = reporter.observe_extra(Ok("b".to_owned()), Timestamp::UNIX_EPOCH).unwrap();

        assert_eq!(reporter.observe_extra(Err("down".to_owned()), Timestamp::UNIX_EPOCH), None);
        let latest = reporter.latest().unwrap();
        assert_eq!(latest.finding, Finding::Role("b".to_owned()));
        assert!(latest.stamp() != news.stamp() && reporter.takes_extra_probes());
        reporter.observe(Err("down".to_owned()), Timestamp::UNIX_EPOCH);
        assert!(!reporter.takes_extra_probes());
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
