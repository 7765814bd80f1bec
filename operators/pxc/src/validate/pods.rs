//! Validates a section's pod settings.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_common::{FieldErrors, names};

use super::remedy;
use crate::{
    cluster::{Cluster, Component, Part},
    crd::{Budget, MAX_ENTRIES, MAX_TEXT_LENGTH, PULL_POLICIES, Section, Timing},
    resources::{self, Storage},
};

const SHORT_NAME: &str = "give a name of up to 63 lower-case letters, digits or inner dashes";
const ACCESS_MODES: &[&str] = &["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany", "ReadOnlyMany"];

pub(super) fn check(cluster: &Cluster, part: &Part, errors: &mut FieldErrors) {
    let (section, at) = (part.section, &format!("spec.{}", part.component.name()));
    check_container(section, at, errors);
    check_names(section, at, errors);
    check_timing(section, at, errors);
    check_budget(&section.pod_disruption_budget, &format!("{at}.podDisruptionBudget"), errors);
    check_spread(cluster, part, &format!("{at}.topologySpreadConstraints"), errors);
    errors.tolerations(&section.tolerations, &format!("{at}.tolerations"));
    check_storage(part, &format!("{at}.volumeSpec"), errors);
    check_sidecars(cluster, part, at, errors);
    check_sidecar_volumes(section, at, errors);
}

fn check_container(section: &Section, at: &str, errors: &mut FieldErrors) {
    errors.image(&section.image, &format!("{at}.image"));
    errors.one_of(&section.image_pull_policy, PULL_POLICIES, &format!("{at}.imagePullPolicy"));
    errors.resources(&section.resources, &format!("{at}.resources"));
    errors.resources(&section.sidecar_resources, &format!("{at}.sidecarResources"));
    for (field, text) in [("configuration", &section.configuration), ("hookScript", &section.hook_script)] {
        let remedy = format!("may have at most {MAX_TEXT_LENGTH} characters");
        errors.require(text.chars().count() <= MAX_TEXT_LENGTH, format!("{at}.{field}"), remedy);
    }
    for (field, hook) in [("postStart", &section.lifecycle.post_start), ("preStop", &section.lifecycle.pre_stop)] {
        let Some(hook) = hook else { continue };
        let actions = [hook.exec.is_some(), hook.http_get.is_some(), hook.tcp_socket.is_some(), hook.sleep.is_some()];
        let has_one = actions.into_iter().filter(|given| *given).count() == 1;
        errors.require(has_one, format!("{at}.lifecycle.{field}"), "give exactly one of exec, httpGet and sleep");
    }
}

fn check_names(section: &Section, at: &str, errors: &mut FieldErrors) {
    let references = [
        ("envVarsSecret", &section.env_vars_secret),
        ("serviceAccountName", &section.service_account_name),
        ("priorityClassName", &section.priority_class_name),
        ("runtimeClassName", &section.runtime_class_name),
    ];
    for (field, name) in references {
        errors.object_name(name, &format!("{at}.{field}"));
    }
    errors.labels(&section.labels, &format!("{at}.labels"));
    errors.labels(&section.node_selector, &format!("{at}.nodeSelector"));
    errors.annotations(&section.annotations, &format!("{at}.annotations"));
}

fn check_timing(section: &Section, at: &str, errors: &mut FieldErrors) {
    let least = |it: &Timing| {
        let seconds = it.initial_delay_seconds.min(it.timeout_seconds).min(it.period_seconds);
        i64::from(seconds.min(it.success_threshold).min(it.failure_threshold))
    };
    let numbers = [
        ("gracePeriod", section.grace_period),
        ("readinessDelaySec", section.readiness_delay_sec.map(i64::from)),
        ("livenessDelaySec", section.liveness_delay_sec.map(i64::from)),
        ("readinessProbes", Some(least(&section.readiness_probes))),
        ("livenessProbes", Some(least(&section.liveness_probes))),
    ];
    for (field, number) in numbers {
        errors.require(number.is_none_or(|it| it >= 0), format!("{at}.{field}"), "takes no negative number");
    }
    let field = format!("{at}.livenessProbes.successThreshold");
    errors.require(section.liveness_probes.success_threshold <= 1, field, "must be 1 in a liveness probe");
}

fn check_budget(budget: &Budget, at: &str, errors: &mut FieldErrors) {
    errors.require(budget.min_available.is_none() || budget.max_unavailable.is_none(), at, remedy::ONE_BOUND);
    for (field, bound) in [("minAvailable", &budget.min_available), ("maxUnavailable", &budget.max_unavailable)] {
        let holds = bound.as_ref().is_none_or(|bound| match bound {
            IntOrString::Int(pods) => *pods >= 0,
            IntOrString::String(text) => (0..=100).any(|percent| *text == format!("{percent}%")),
        });
        errors.require(holds, format!("{at}.{field}"), "give a number without quotes, or a percentage such as 50%");
    }
}

fn check_spread(cluster: &Cluster, part: &Part, at: &str, errors: &mut FieldErrors) {
    let constraints = resources::spread_constraints(cluster, part);
    errors.at_most(constraints.len(), MAX_ENTRIES, at);
    let mut seen = BTreeSet::new();
    for (i, constraint) in constraints.iter().enumerate() {
        let (at, action) = (format!("{at}[{i}]"), &constraint.when_unsatisfiable);
        errors.require(constraint.max_skew > 0, format!("{at}.maxSkew"), "must be at least 1");
        errors.one_of(action, &["DoNotSchedule", "ScheduleAnyway"], &format!("{at}.whenUnsatisfiable"));
        let remedy = "Kubernetes takes matchLabelKeys only beside a labelSelector; add one";
        errors.require(constraint.label_selector.is_some(), format!("{at}.labelSelector"), remedy);
        let remedy = "has the topologyKey and whenUnsatisfiable of an earlier constraint; remove one";
        errors.require(seen.insert((&constraint.topology_key, action)), at, remedy);
    }
}

fn check_storage(part: &Part, at: &str, errors: &mut FieldErrors) {
    match Storage::of(part.section) {
        None => errors.require(part.component == Component::Proxy, at, remedy::VOLUME),
        Some(Storage::Claim(claim)) => errors.claim(claim, ACCESS_MODES, &format!("{at}.persistentVolumeClaim")),
        Some(Storage::HostPath(host)) => {
            let holds = !host.path.is_empty() && !host.path.split('/').any(|step| step == "..");
            errors.require(holds, format!("{at}.hostPath.path"), "give a path with no .. in it");
        }
        Some(Storage::EmptyDir(_)) => {}
    }
}

fn check_sidecars(cluster: &Cluster, part: &Part, at: &str, errors: &mut FieldErrors) {
    errors.at_most(part.section.sidecars.len(), MAX_ENTRIES, &format!("{at}.sidecars"));
    let pod = resources::outline(cluster, part);
    let kept = part.section.sidecars.iter().enumerate().filter(|(_, sidecar)| pod.containers.contains(sidecar));
    for (i, sidecar) in kept {
        let at = format!("{at}.sidecars[{i}]");
        errors.require(names::is_dns_label(&sidecar.name), format!("{at}.name"), SHORT_NAME);
        errors.image(sidecar.image.as_deref().unwrap_or_default(), &format!("{at}.image"));
        let pull_policy = sidecar.image_pull_policy.as_deref().unwrap_or_default();
        errors.one_of(pull_policy, PULL_POLICIES, &format!("{at}.imagePullPolicy"));
        if let Some(resources) = &sidecar.resources {
            errors.resources(resources, &format!("{at}.resources"));
        }
        for (i, mount) in sidecar.volume_mounts.iter().flatten().enumerate() {
            let remedy = "the pod has no such volume; add it to sidecarVolumes or sidecarPVCs";
            errors.require(pod.has_volume(&mount.name), format!("{at}.volumeMounts[{i}].name"), remedy);
        }
    }
}

fn check_sidecar_volumes(section: &Section, at: &str, errors: &mut FieldErrors) {
    errors.at_most(section.sidecar_volumes.len(), MAX_ENTRIES, &format!("{at}.sidecarVolumes"));
    for (i, volume) in section.sidecar_volumes.iter().enumerate() {
        errors.require(names::is_dns_label(&volume.name), format!("{at}.sidecarVolumes[{i}].name"), SHORT_NAME);
    }
    errors.at_most(section.sidecar_pvcs.len(), MAX_ENTRIES, &format!("{at}.sidecarPVCs"));
    for (i, claim) in section.sidecar_pvcs.iter().enumerate() {
        let (at, name) = (format!("{at}.sidecarPVCs[{i}]"), claim.metadata.name.as_deref().unwrap_or_default());
        errors.require(names::is_dns_label(name), format!("{at}.metadata.name"), SHORT_NAME);
        errors.claim(&claim.spec.clone().unwrap_or_default(), ACCESS_MODES, &format!("{at}.spec"));
    }
}
