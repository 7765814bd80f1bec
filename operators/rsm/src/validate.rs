//! Validates a spec before anything else uses it. Each error names the field and says how to fix it.

use std::collections::BTreeSet;

use clap::ValueEnum;
use kube::core::{Selector, SelectorExt};
use quorate_common::{FieldError, FieldErrors, Stored, names};

use crate::{
    Settings,
    agent::Builtin,
    crd::{
        Action, JobType, MAX_ALTERNATIVE_SERVICES, MAX_CUSTOM_ACTIONS, MAX_NAME_LENGTH, MAX_REPLICAS, MAX_ROLES,
        ReplicatedStateMachine, Role, RoleProbe, Spec,
    },
    group::Group,
    keys,
    resources::{probe, services},
};

/// The error messages that are shared with the CRD's validation rules.
pub(crate) mod remedy {
    pub(crate) const NAME: &str = "must be at most 52 lower-case letters, digits or inner dashes, and start with a \
                                   letter, because Services and pods are named after it";
    pub(crate) const LEADER: &str = "one role must have isLeader: true";
    pub(crate) const DISTINCT_ROLES: &str = "role names must differ in more than case";
    pub(crate) const PORT: &str = "give the Service at least one entry in spec.ports";
    pub(crate) const HANDLER: &str = "set builtinHandlerName or customHandler";
    pub(crate) const BUILTIN: &str = "the built-in handlers are etcd and redis; use customHandler for other engines";
    pub(crate) const ONE_SOURCE: &str = "set value or valueFrom, not both";
    pub(crate) const BACKUP: &str = "give format, backupAction and restoreAction";
    pub(crate) const SECRET: &str =
        "generatePassword needs the Secret's name and key in password.valueFrom.secretKeyRef";
}

/// Returns the validated form of `resource`, or else all of its errors.
pub(crate) fn group<'a>(
    resource: &'a Stored<ReplicatedStateMachine>,
    settings: &'a Settings,
) -> Result<Group<'a>, Vec<FieldError>> {
    let spec = resource.spec.as_ref().map_err(|undecodable| vec![undecodable.clone()])?;
    let metadata = &resource.metadata;
    let group = Group {
        metadata,
        name: metadata.name.as_deref().unwrap_or_default(),
        uid: metadata.uid.as_deref().unwrap_or_default(),
        generation: metadata.generation.unwrap_or_default(),
        spec,
        settings,
        action_ports: probe::action_ports(spec, settings),
    };

    let mut errors = FieldErrors::default();
    let nameable = group.name.len() <= MAX_NAME_LENGTH && names::is_service_name(group.name);
    errors.require(nameable, "metadata.name", remedy::NAME);
    let in_range = (0..=MAX_REPLICAS).contains(&spec.replicas);
    errors.require(in_range, "spec.replicas", format!("must be from 0 to {MAX_REPLICAS}"));
    check_pods(spec, &mut errors);
    check_roles(&spec.roles, &mut errors);
    check_services(&group, &mut errors);
    check_actions(spec, &mut errors);
    if let Some(role_probe) = &spec.role_probe {
        check_probe(role_probe, &mut errors);
        check_room_for_probe(&group, role_probe, &mut errors);
    }
    errors.or(group)
}

/// Returns the spec if its roles are valid, even if other fields are not. A typo elsewhere must not stop the Service
/// from following the leader.
pub(crate) fn with_sound_roles(resource: &Stored<ReplicatedStateMachine>) -> Option<&Spec> {
    let spec = resource.spec.as_ref().ok()?;
    let mut errors = FieldErrors::default();
    check_roles(&spec.roles, &mut errors);
    errors.or(spec).ok()
}

fn check_pods(spec: &Spec, errors: &mut FieldErrors) {
    let labels = spec.template_labels();
    let (holds, remedy) = match Selector::try_from(spec.selector.clone()) {
        Err(error) => (false, error.to_string()),
        Ok(selector) if !selector.matches(&labels) => (false, "must match spec.template.metadata.labels".to_owned()),
        Ok(_) => (
            !services::required_labels(&spec.selector, &labels).is_empty(),
            "add matchLabels, or the Services would select other people's pods".to_owned(),
        ),
    };
    errors.require(holds, "spec.selector", remedy);
    let remedy = format!("remove {}, which the operator sets from the role probe", keys::ROLE);
    errors.require(!spec.tracks_roles() || !labels.contains_key(keys::ROLE), "spec.template.metadata.labels", remedy);
    errors.require(!spec.containers().is_empty(), "spec.template.spec.containers", "add a container");
    for (index, claim) in spec.volume_claim_templates.iter().enumerate() {
        let at = format!("spec.volumeClaimTemplates[{index}].metadata");
        claim.metadata.labels.iter().for_each(|labels| errors.labels(labels, &format!("{at}.labels")));
        claim.metadata.annotations.iter().for_each(|it| errors.annotations(it, &format!("{at}.annotations")));
    }

    let policy = spec.pod_management_policy.as_deref().unwrap_or_default();
    let known = ["", "OrderedReady", "Parallel"].contains(&policy);
    errors.require(known, "spec.podManagementPolicy", "must be OrderedReady or Parallel");
    let strategy = spec.update_strategy.as_ref().and_then(|strategy| strategy.type_.as_deref()).unwrap_or_default();
    let known = ["", "RollingUpdate", "OnDelete"].contains(&strategy);
    errors.require(known, "spec.updateStrategy.type", "must be RollingUpdate or OnDelete");
}

fn check_roles(roles: &[Role], errors: &mut FieldErrors) {
    errors.at_most(roles.len(), MAX_ROLES, "spec.roles");
    errors.require(roles.is_empty() || roles.iter().any(|role| role.is_leader), "spec.roles", remedy::LEADER);
    let mut seen = BTreeSet::new();
    for (index, role) in roles.iter().enumerate() {
        let field = format!("spec.roles[{index}].name");
        let remedy = "becomes a label's value, so use up to 63 letters, digits and inner '-', '_' or '.'";
        errors.require(names::is_label_value(&role.name), &field, remedy);
        errors.require(seen.insert(role.name.to_ascii_lowercase()), field, remedy::DISTINCT_ROLES);
    }
}

fn check_services(group: &Group, errors: &mut FieldErrors) {
    if let Some(service) = &group.spec.service {
        let ports = service.spec.as_ref().and_then(|spec| spec.ports.as_ref());
        errors.require(ports.is_some_and(|ports| !ports.is_empty()), "spec.service", remedy::PORT);
    }
    let alternatives = &group.spec.alternative_services;
    errors.at_most(alternatives.len(), MAX_ALTERNATIVE_SERVICES, "spec.alternativeServices");
    let mut taken = BTreeSet::from([group.name.to_owned(), group.headless_name()]);
    for (index, service) in alternatives.iter().enumerate() {
        let field = |name| format!("spec.alternativeServices[{index}].metadata.{name}");
        let name = service.metadata.name.clone().unwrap_or_default();
        errors.service_name(&name, field("name"));
        let remedy = format!("{name} is the name of another Service of this resource; choose a different one");
        errors.require(taken.insert(name), field("name"), remedy);
        let namespace = service.metadata.namespace.as_ref().filter(|namespace| !namespace.is_empty());
        let local = namespace.is_none() || namespace == group.metadata.namespace.as_ref();
        errors.require(local, field("namespace"), "remove it: a Service must be in the namespace of its pods");
    }
}

fn check_actions(spec: &Spec, errors: &mut FieldErrors) {
    for job in JobType::ALL {
        if let Some(action) = spec.membership_reconfiguration.as_ref().and_then(|actions| actions.action(job)) {
            check_command(action, &format!("spec.membershipReconfiguration.{}", job.field()), errors);
        }
    }
    if let Some(credential) = &spec.credential {
        for (name, part) in [("username", &credential.username), ("password", &credential.password)] {
            let one_source = part.value_from.is_none() || part.value.as_ref().is_none_or(String::is_empty);
            errors.require(one_source, format!("spec.credential.{name}"), remedy::ONE_SOURCE);
        }
        if credential.generate_password {
            let source = spec.generated_password().filter(|source| !source.key.is_empty());
            errors.require(source.is_some(), "spec.credential", remedy::SECRET);
            errors.require(
                source.is_none_or(|source| names::is_dns_subdomain(&source.name)),
                "spec.credential.password.valueFrom.secretKeyRef.name",
                "must be up to 253 lower-case letters, digits and inner '-' or '.'",
            );
        }
    }
}

pub(crate) fn check_command(action: &Action, field: &str, errors: &mut FieldErrors) {
    let runs_something = action.command.iter().any(|word| !word.trim().is_empty());
    errors.require(runs_something, format!("{field}.command"), "must not be empty");
}

fn check_probe(probe: &RoleProbe, errors: &mut FieldErrors) {
    match probe.builtin() {
        Some(name) => {
            let shipped = Builtin::from_str(name, false).is_ok();
            errors.require(shipped, "spec.roleProbe.builtinHandlerName", remedy::BUILTIN);
        }
        None => errors.require(!probe.custom_handler.is_empty(), "spec.roleProbe", remedy::HANDLER),
    }
    errors.at_most(probe.custom_handler.len(), MAX_CUSTOM_ACTIONS, "spec.roleProbe.customHandler");
    for (index, action) in probe.custom_handler.iter().enumerate() {
        check_command(action, &format!("spec.roleProbe.customHandler[{index}]"), errors);
    }
    for (name, value, least) in [
        ("initialDelaySeconds", probe.initial_delay_seconds, 0),
        ("timeoutSeconds", probe.timeout_seconds, 1),
        ("periodSeconds", probe.period_seconds, 1),
        ("successThreshold", probe.success_threshold, 1),
        ("failureThreshold", probe.failure_threshold, 1),
    ] {
        errors.require(value >= least, format!("spec.roleProbe.{name}"), format!("must be at least {least}"));
    }
}

/// Checks that the containers, ports and volume added for the role probe do not collide with the template's.
fn check_room_for_probe(group: &Group, role_probe: &RoleProbe, errors: &mut FieldErrors) {
    let (spec, actions) = (group.spec, role_probe.custom_handler.len());
    let remedy = "the template's ports leave too few free from 36501 up for these actions";
    errors.require(group.action_ports.len() == actions, "spec.roleProbe.customHandler", remedy);

    if !spec.containers().iter().any(probe::is_prober) {
        for port in [group.settings.probe_port(), group.settings.check_port()] {
            let remedy = format!("port {port} is the role probe's; use another, or change the operator's probe ports");
            errors.require(spec.ports().all(|it| it.container_port != port), "spec.template.spec.containers", remedy);
        }
    }
    if actions > 0 {
        let injected: Vec<_> = (0..actions).map(probe::action_name).chain([probe::INSTALLER.to_owned()]).collect();
        for name in spec.containers().iter().chain(spec.init_containers()).map(|container| &container.name) {
            let remedy = format!("rename container {name}: customHandler adds one of that name");
            errors.require(!injected.contains(name), "spec.template.spec", remedy);
        }
        let mut volumes = spec.template.spec.iter().flat_map(|pod| pod.volumes.iter().flatten());
        let remedy = format!("rename volume {}: customHandler adds one of that name", probe::VOLUME);
        errors.require(volumes.all(|volume| volume.name != probe::VOLUME), "spec.template.spec.volumes", remedy);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::rsm;

    #[rstest]
    #[case::long_name(&format!("metadata: {{name: {}}}", "a".repeat(53)), "metadata.name: must be at most 52")]
    #[case::dotted_name("metadata: {name: a.b}", "metadata.name")]
    #[case::undecodable("spec: {roles: [{name: a, canVote: 7}]}", "spec.roles[0].canVote: invalid type")]
    #[case::password_not_quoted_back(
        "spec: {credential: {username: {}, password: {value: 7}}}",
        "value: has the wrong type"
    )]
    #[case::too_many("spec: {replicas: 257}", "spec.replicas: must be from 0 to 256")]
    #[case::negative("spec: {replicas: -1}", "spec.replicas")]
    #[case::selector("spec: {selector: {matchLabels: {app: other}}}", "spec.selector: must match")]
    #[case::empty_selector("spec: {selector: {matchLabels: null}}", "spec.selector: add matchLabels")]
    #[case::role_label("spec: {template: {metadata: {labels: {kubeblocks.io/role: leader}}}}", "metadata.labels")]
    #[case::policy("spec: {podManagementPolicy: Random}", "spec.podManagementPolicy")]
    #[case::no_leader("spec: {roles: [{name: follower}]}", "spec.roles: one role must have isLeader")]
    #[case::twins("spec: {roles: [{name: a, isLeader: true}, {name: A}]}", "spec.roles[1].name: role names must")]
    #[case::role_name("spec: {roles: [{name: 'a b', isLeader: true}]}", "spec.roles[0].name")]
    #[case::no_port("spec: {service: {spec: {ports: []}}}", "spec.service: give the Service")]
    #[case::no_handler("spec: {roleProbe: {builtinHandlerName: null}}", "spec.roleProbe: set")]
    #[case::unshipped("spec: {roleProbe: {builtinHandlerName: mongodb}}", "use customHandler")]
    #[case::timing("spec: {roleProbe: {periodSeconds: 0}}", "spec.roleProbe.periodSeconds")]
    #[case::blank_probe("spec: {roleProbe: {customHandler: [{command: [' ']}]}}", "customHandler[0].command")]
    #[case::blank_action("spec: {membershipReconfiguration: {promoteAction: {command: []}}}", "promoteAction.command")]
    #[case::unnamed("spec: {alternativeServices: [{}]}", "alternativeServices[0].metadata.name: give")]
    #[case::generated("spec: {alternativeServices: [{metadata: {name: db-headless}}]}", "another Service")]
    #[case::elsewhere("spec: {alternativeServices: [{metadata: {name: a, namespace: b}}]}", "metadata.namespace")]
    #[case::both("spec: {credential: {username: {}, password: {value: a, valueFrom: {}}}}", "credential.password")]
    #[case::nowhere_to_generate(
        "spec: {credential: {username: {}, password: {}, generatePassword: true}}",
        "secretKeyRef"
    )]
    #[case::secret_name(
        "spec: {credential: {username: {}, password: {valueFrom: {secretKeyRef: {name: a/b, key: k}}}, generatePassword: true}}",
        "secretKeyRef.name: must be"
    )]
    #[case::port_taken("spec: {template: {spec: {containers: [{name: a, ports: [{containerPort: 7373}]}]}}}", "7373")]
    #[case::name_taken(
        "spec: {roleProbe: {customHandler: [{command: [a]}]}, template: {spec: {containers: [{name: action-0}]}}}",
        "rename container action-0"
    )]
    fn a_mistake_names_its_field(#[case] patch: &str, #[case] expected: &str) {
        let errors = group(&rsm(patch), &Settings::default()).err().unwrap();
        assert!(matches!(&errors[..], [only] if only.to_string().contains(expected)), "{errors:?}");
    }

    #[test]
    fn running_out_of_action_ports_is_a_mistake() {
        let mut resource = rsm("spec: {roleProbe: {customHandler: [{command: [a]}]}}");
        let ports = (36501..=65535).map(|port| k8s_openapi::api::core::v1::ContainerPort {
            container_port: 80,
            host_port: Some(port),
            ..Default::default()
        });
        resource.spec.as_mut().unwrap().template.spec.as_mut().unwrap().containers[0].ports = Some(ports.collect());
        let errors = group(&resource, &Settings::default()).err().unwrap();
        assert!(errors[0].to_string().starts_with("spec.roleProbe.customHandler: "), "{errors:?}");
    }
}
