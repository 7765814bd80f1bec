//! The role report: one line of JSON in which an agent tells the operator about roles.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use smart_default::SmartDefault;

/// The report's operation, and the reason of the Events that an agent creates.
pub(crate) const CHECK_ROLE: &str = "checkRole";

/// An agent's latest probe result. `Display` gives its wire format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub(crate) previous: Finding,
    pub(crate) finding: Finding,
    /// The pod's previous role, if no probe has failed since. It distinguishes a promotion from a restart.
    pub(crate) changed_from: Option<String>,
    /// The reporting pod's UID. KubeBlocks' prober sends neither this nor `version`.
    pub(crate) pod_uid: Option<String>,
    /// The report's time in microseconds since the epoch. It increases with each report from a pod.
    pub(crate) version: Option<u64>,
    /// Whether the probe has been failing since this result, though not often enough to clear the role.
    pub(crate) failing: bool,
    /// Why the last probe failed. Only the operator is told, and older agents do not say.
    pub(crate) error: Option<String>,
}

/// The result of one probe.
#[derive(Clone, Debug, PartialEq, Eq, SmartDefault)]
pub(crate) enum Finding {
    /// This pod's role; empty for none.
    #[default]
    Role(String),
    /// The roles of many pods, as (pod name, role), as of one term.
    Snapshot { term: u64, roles: Vec<(String, String)> },
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire {
    event: String,
    operation: String,
    original_role: String,
    role: String,
    changed_from: Option<String>,
    #[serde(rename = "podUID")]
    pod_uid: Option<String>,
    version: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    failing: bool,
    error: Option<String>,
}

/// See [`Report::stamp`].
pub(crate) fn stamp(version: Option<u64>, failing: bool) -> String {
    format!("{}-{failing}", version.unwrap_or(0))
}

impl Report {
    /// Returns a token that changes whenever the report does.
    pub fn stamp(&self) -> String {
        stamp(self.version, self.failing)
    }

    /// Finds and parses the report in `text`, which may have other output of a prober or the kubelet around it.
    pub(crate) fn find_in(text: &str) -> Option<Self> {
        let json = &text[text.find('{')?..];
        let wire: Wire = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
        if !matches!(&*wire.event, "Success" | "roleChanged") || !matches!(&*wire.operation, "" | CHECK_ROLE) {
            return None;
        }
        Some(Self {
            previous: Finding::from_wire(&wire.original_role).unwrap_or_default(),
            finding: Finding::from_wire(&wire.role)?,
            changed_from: wire.changed_from,
            pod_uid: wire.pod_uid,
            version: wire.version,
            failing: wire.failing,
            error: wire.error,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wire = Wire {
            event: "Success".to_owned(),
            operation: CHECK_ROLE.to_owned(),
            original_role: self.previous.to_wire(),
            role: self.finding.to_wire(),
            changed_from: self.changed_from.clone(),
            pod_uid: self.pod_uid.clone(),
            version: self.version,
            failing: self.failing,
            error: self.error.clone(),
        };
        formatter.write_str(&serde_json::to_string(&wire).map_err(|_| fmt::Error)?)
    }
}

impl Finding {
    /// Reads what a probe printed: a role, or lines of `term,podName,role`.
    pub(crate) fn from_output(output: &str) -> Result<Self, String> {
        let output = output.trim();
        if !output.contains(',') {
            // In the wire format a leading brace means a snapshot. No role name has one, so treat this as no role.
            return Ok(Self::Role(if output.starts_with('{') { "" } else { output }.to_owned()));
        }
        let (mut last_term, mut roles) = ("", Vec::new());
        for (line, number) in output.lines().zip(1..) {
            let [term, pod, role] = line.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
                return Err(format!("line {number} of the probe's output is not term,podName,role"));
            };
            last_term = term;
            roles.push((pod.to_owned(), role.to_owned()));
        }
        let term = last_term.parse().map_err(|_| "the term in the probe's output is not a whole number".to_owned())?;
        // An engine may list its members in any order, and a different order must not look like a change.
        roles.sort();
        Ok(Self::Snapshot { term, roles })
    }

    /// Returns the pod's role, or `None` if it has none or this is a snapshot.
    pub(crate) fn role(&self) -> Option<&str> {
        match self {
            Self::Role(role) if !role.is_empty() => Some(role),
            _ => None,
        }
    }

    /// Returns the role of `pod`, whose probe found this. It is empty for none.
    pub(crate) fn role_of(&self, pod: &str) -> &str {
        match self {
            Self::Role(role) => role,
            Self::Snapshot { roles, .. } => roles.iter().find(|(name, _)| name == pod).map_or("", |(_, role)| role),
        }
    }

    fn from_wire(role: &str) -> Option<Self> {
        if !role.starts_with('{') {
            return Some(Self::Role(role.to_owned()));
        }
        let snapshot: Value = serde_json::from_str(role).ok()?;
        let term = snapshot["term"].as_u64().or_else(|| snapshot["term"].as_str()?.trim().parse().ok())?;
        let roles = snapshot["PodRoleNamePairs"].as_array()?.iter().map(|pair| {
            Some((pair["podName"].as_str()?.to_owned(), pair["roleName"].as_str().unwrap_or_default().to_owned()))
        });
        Some(Self::Snapshot { term, roles: roles.collect::<Option<_>>()? })
    }

    fn to_wire(&self) -> String {
        match self {
            Self::Role(role) => role.clone(),
            Self::Snapshot { term, roles } => {
                let pairs: Vec<_> = roles.iter().map(|(pod, role)| json!({"podName": pod, "roleName": role})).collect();
                json!({"term": term.to_string(), "PodRoleNamePairs": pairs}).to_string()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::*;
    use crate::fixtures::seeded;

    fn snapshot(term: u64, roles: &[(&str, &str)]) -> Finding {
        Finding::Snapshot { term, roles: roles.iter().map(|(pod, role)| (pod.to_string(), role.to_string())).collect() }
    }

    #[rstest]
    #[case::role(" leader\n", Ok(Finding::Role("leader".into())))]
    #[case::nothing("\n", Ok(Finding::default()))]
    #[case::last_term_counts("9, db-0 ,a\r\n10,db-1,\n", Ok(snapshot(10, &[("db-0", "a"), ("db-1", "")])))]
    #[case::two_fields("1,db-0,a\n1,db-1", Err("line 2"))]
    #[case::four_fields("1,db-0,a,b", Err("line 1"))]
    #[case::wordy_term("one,db-0,a", Err("whole number"))]
    fn outputs(#[case] output: &str, #[case] expected: Result<Finding, &str>) {
        match (Finding::from_output(output), expected) {
            (Err(error), Err(part)) => assert!(error.contains(part), "{error}"),
            (found, expected) => assert_eq!(found, expected.map_err(str::to_owned)),
        }
    }

    #[rstest]
    #[case::wrapped(r#"rpc error: desc = {"event":"roleChanged","role":"leader"} (code 2)"#, Some("leader"))]
    #[case::failure(r#"{"event":"Failed","operation":"checkRole","role":"leader"}"#, None)]
    #[case::other_operation(r#"{"event":"Success","operation":"checkStatus"}"#, None)]
    #[case::truncated(r#"{"event":"Success","role":"lea"#, None)]
    #[case::broken_snapshot(r#"{"event":"Success","role":"{\"term\":\"x\"}"}"#, None)]
    #[case::plain_failure("connection refused", None)]
    fn finding_a_report(#[case] text: &str, #[case] role: Option<&str>) {
        assert_eq!(Report::find_in(text).map(|it| it.finding), role.map(|role| Finding::Role(role.into())));
    }

    #[test]
    fn the_wire_form_is_the_originals_plus_uid_and_version() {
        let (previous, finding) = (Finding::Role("a".into()), snapshot(9, &[("db-0", "b")]));
        let report = Report {
            previous,
            finding,
            changed_from: None,
            pod_uid: Some("u".into()),
            version: Some(7),
            failing: false,
            error: None,
        };
        let mut wire: Value = serde_json::from_str(&report.to_string()).unwrap();
        let role: Value = serde_json::from_str(wire["role"].take().as_str().unwrap()).unwrap();
        assert_eq!(role, json!({"term": "9", "PodRoleNamePairs": [{"podName": "db-0", "roleName": "b"}]}));
        assert_eq!(
            wire,
            json!({"event": "Success", "operation": "checkRole", "originalRole": "a", "role": null, "podUID": "u", "version": 7})
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whatever_a_probe_prints_arrives_intact(output in "\\PC{0,12}|[{\"a]{0,4}|([0-9]{1,3},\\PC{0,5},\\PC{0,5}\n){1,3}") {
            if let Ok(finding) = Finding::from_output(&output) {
                let (previous, changed_from) = (finding.clone(), finding.role().map(str::to_owned));
                let report = Report { previous, finding, changed_from, pod_uid: None, version: Some(1), failing: true, error: Some(output) };
                prop_assert!(!report.to_string().contains('\n'));
                prop_assert_eq!(Report::find_in(&format!("Readiness probe failed: {report}\n")), Some(report));
            }
        }
    }
}
