//! Says what is wrong with a resource or under way in it, and what to do next.

use kube::ResourceExt;
use quorate_common::health::{AVAILABLE, DEGRADED, MemberStatus, PROGRESSING, READY, REDUNDANT, Reason};
use serde::Serialize;

use crate::{kind::Kind, resource::Resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Severity {
    Outage,
    Problem,
    Progress,
    Note,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Finding {
    pub severity: Severity,
    pub message: String,
    /// A command to run, or a field to change.
    pub next: Option<String>,
}

/// Each condition, the value that makes it worth showing, and how grave that is.
const CONDITIONS: [(&str, bool, Severity); 7] = [
    (AVAILABLE, false, Severity::Outage),
    (DEGRADED, true, Severity::Problem),
    ("BackupHealthy", false, Severity::Problem),
    (PROGRESSING, true, Severity::Progress),
    (READY, false, Severity::Progress),
    ("Durable", false, Severity::Note),
    (REDUNDANT, false, Severity::Note),
];

pub(super) fn of(resource: &Resource) -> Vec<Finding> {
    let (status, mut findings) = (&resource.status, Vec::new());
    if !resource.is_observed() && !resource.is_paused() {
        let next = Some(format!("kubectl get pods -A -l {}", resource.kind.operator()));
        findings.push(Finding {
            severity: Severity::Progress,
            message: "the operator has not seen this spec yet".to_owned(),
            next,
        });
    }
    let diagnoses = status.members.iter().filter_map(|member| {
        let problem = member.problem.as_ref()?;
        let message = format!("{}: {}", member.name, problem.message);
        Some(Finding { severity: Severity::Problem, message, next: next_step(resource, member, problem.reason) })
    });
    let diagnoses = Vec::from_iter(diagnoses);
    let conditions = CONDITIONS.into_iter().filter(|_| !resource.is_paused()).filter_map(|(type_, value, severity)| {
        let condition = resource.condition(type_).filter(|it| if value { it.is_true() } else { it.is_false() })?;
        let is_stalled = type_ == READY && resource.condition(PROGRESSING).is_some_and(|it| it.is_false());
        Some((if is_stalled { Severity::Problem } else { severity }, condition.message.as_str()))
    });
    let notes = status.message.iter().chain(&status.notes).map(|note| (Severity::Note, note.as_str()));

    // The conditions repeat one another and the members' diagnoses, so each clause is shown only once.
    let mut said = Vec::from_iter(
        status.members.iter().filter_map(|member| Some(&member.problem.as_ref()?.message)).flat_map(|it| clauses(it)),
    );
    for (severity, message) in conditions.chain(notes) {
        let is_new = |clause: &&str| !said.iter().any(|earlier| clause.ends_with(earlier));
        let new = Vec::from_iter(clauses(message).filter(is_new));
        findings.extend((!new.is_empty()).then(|| Finding { severity, message: new.join("; "), next: None }));
        said.extend(new);
    }
    findings.extend(diagnoses);
    findings.sort_by_key(|finding| finding.severity as u8);
    findings
}

fn clauses(message: &str) -> impl Iterator<Item = &str> {
    message.lines().flat_map(|line| line.split("; ")).filter(|clause| !clause.is_empty())
}

fn next_step(resource: &Resource, member: &MemberStatus, reason: Reason) -> Option<String> {
    let (namespace, pod) = (resource.object.namespace()?, &member.name);
    Some(match reason {
        Reason::NodeNotReady | Reason::StuckTerminating | Reason::NotAnswering => {
            format!("kubectl describe node {}", member.node.as_ref()?)
        }
        Reason::PodNotCreated => format!("kubectl -n {namespace} describe statefulset {}", pod.rsplit_once('-')?.0),
        Reason::Unschedulable | Reason::ImagePullFailed | Reason::MountFailed | Reason::ContainerNotStarted => {
            format!("kubectl -n {namespace} describe pod {pod}")
        }
        Reason::ContainerCrashing | Reason::ProbeFailed | Reason::UnknownRole | Reason::WritesHang => {
            format!("kubectl quorate -n {namespace} logs {resource}")
        }
        Reason::MemoryNearlyFull => "raise spec.dataNode.config.DataMemory, or add data nodes".to_owned(),
        Reason::VolumeNearlyFull => {
            let field = match (resource.kind, member.role.as_deref()) {
                (Kind::Pxc, _) => "spec.pxc.volumeSpec.persistentVolumeClaim",
                (Kind::Ndb, Some("sql")) => "spec.mysqlNode.pvcSpec",
                (Kind::Ndb, _) => "spec.dataNode.pvcSpec",
                _ => "spec.volumeClaimTemplates",
            };
            format!("raise the storage request in {field}")
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outage_comes_first_and_a_diagnosis_is_shown_once_with_a_command() {
        let object = "{metadata: {name: db, namespace: ns, generation: 1}, status: {observedGeneration: 1,
            members: [{name: db-0, state: NotServing, since: '2026-01-01T00:00:00Z', problem: {reason: ImagePullFailed, message: no image; fix it}}],
            conditions: [{type: Available, status: 'False', message: 'no leader; db-0: no image; fix it'},
                         {type: Degraded, status: 'True', message: 'db-0: no image; fix it'}]}}";
        let found = of(&Resource::new(Kind::Rsm, serde_saphyr::from_str(object).unwrap()).unwrap());
        let found = Vec::from_iter(found.iter().map(|it| (it.severity, it.message.as_str(), it.next.as_deref())));
        let diagnosis = (Severity::Problem, "db-0: no image; fix it", Some("kubectl -n ns describe pod db-0"));
        assert_eq!(found, [(Severity::Outage, "no leader", None), diagnosis]);
    }
}
