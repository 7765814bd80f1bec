//! The common mistakes in a pod spec.

use std::collections::BTreeSet;

use k8s_openapi::{
    api::core::v1::{Container, EnvVar, PodSpec, PodTemplateSpec, Probe},
    apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString},
};

use crate::api::{metadata, names::Syntax, problems::Problems, quantity::Quantity, selects};

/// Validates a workload's `spec.selector` and `spec.template`. `extra_volumes` are those that its controller adds.
pub(crate) fn validate_template(
    selector: Option<&LabelSelector>,
    template: &PodTemplateSpec,
    extra_volumes: &[&str],
    problems: &mut Problems,
) {
    let labels = template.metadata.as_ref().and_then(|meta| meta.labels.as_ref());
    match selector {
        None => problems.required("spec.selector", ""),
        Some(selector) if *selector == LabelSelector::default() => {
            problems.invalid("spec.selector", selector, "empty selector is invalid for a workload");
        }
        Some(selector) if !selects(selector, labels) => {
            problems.invalid("spec.template.metadata.labels", labels, "`selector` does not match template `labels`");
        }
        Some(_) => {}
    }
    if let Some(meta) = &template.metadata {
        metadata::validate_labels_and_annotations("spec.template", meta, problems);
    }
    validate("spec.template.spec", template.spec.as_ref().unwrap_or(&PodSpec::default()), extra_volumes, problems);
}

pub(crate) fn validate(path: &str, spec: &PodSpec, extra_volumes: &[&str], problems: &mut Problems) {
    let mut volumes = BTreeSet::new();
    for (index, volume) in spec.volumes.iter().flatten().enumerate() {
        unique_label(&format!("{path}.volumes[{index}].name"), &volume.name, &mut volumes, problems);
    }
    for name in extra_volumes {
        Syntax::Label.check(format_args!("{path}.volumes[0].name"), name, problems);
    }
    volumes.extend(extra_volumes);
    if spec.containers.is_empty() {
        problems.required(format_args!("{path}.containers"), "");
    }
    let mut names = BTreeSet::new();
    let init_containers = spec.init_containers.as_deref().unwrap_or_default();
    for (field, containers) in [("containers", spec.containers.as_slice()), ("initContainers", init_containers)] {
        for (index, container) in containers.iter().enumerate() {
            let path = format!("{path}.{field}[{index}]");
            unique_label(&format!("{path}.name"), &container.name, &mut names, problems);
            validate_container(&path, container, problems);
            validate_ports(&path, container, problems);
            validate_mounts(&path, container, &volumes, problems);
            validate_hooks(&path, container, problems);
            validate_pre_stop(&path, container, spec, problems);
        }
    }
    let restart_policy = spec.restart_policy.as_deref().unwrap_or_default();
    problems.one_of(format_args!("{path}.restartPolicy"), restart_policy, &["Always", "OnFailure", "Never"]);
    metadata::validate_labels(&format!("{path}.nodeSelector"), spec.node_selector.as_ref(), problems);
    for (field, name) in [("hostname", &spec.hostname), ("subdomain", &spec.subdomain)] {
        if let Some(name) = name {
            Syntax::Label.check(format_args!("{path}.{field}"), name, problems);
        }
    }
}

fn validate_hooks(path: &str, container: &Container, problems: &mut Problems) {
    let hooks = container.lifecycle.iter().flat_map(|it| [("postStart", &it.post_start), ("preStop", &it.pre_stop)]);
    for (field, hook) in hooks.filter_map(|(field, hook)| Some((field, hook.as_ref()?))) {
        let handlers = [hook.exec.is_some(), hook.http_get.is_some(), hook.tcp_socket.is_some(), hook.sleep.is_some()];
        one_handler(&format!("{path}.lifecycle.{field}"), handlers, problems);
    }
}

fn one_handler(path: &str, handlers: [bool; 4], problems: &mut Problems) {
    match handlers.into_iter().filter(|present| *present).count() {
        0 => problems.required(path, "must specify a handler type"),
        1 => {}
        _ => problems.forbidden(path, "may not specify more than 1 handler type"),
    }
}

fn validate_pre_stop(path: &str, container: &Container, spec: &PodSpec, problems: &mut Problems) {
    let Some(sleep) = container.lifecycle.as_ref().and_then(|hooks| hooks.pre_stop.as_ref()?.sleep.as_ref()) else {
        return;
    };
    let grace = spec.termination_grace_period_seconds.unwrap_or_default();
    if !(0..=grace).contains(&sleep.seconds) {
        let detail = format!("must be non-negative and less than terminationGracePeriodSeconds ({grace})");
        problems.invalid(format_args!("{path}.lifecycle.preStop.sleep"), sleep.seconds, detail);
    }
}

fn unique_label<'a>(path: &str, name: &'a str, seen: &mut BTreeSet<&'a str>, problems: &mut Problems) {
    if name.is_empty() {
        problems.required(path, "");
    } else if seen.insert(name) {
        Syntax::Label.check(path, name, problems);
    } else {
        problems.duplicate(path, name);
    }
}

fn validate_container(path: &str, container: &Container, problems: &mut Problems) {
    if container.image.is_none() {
        problems.required(format_args!("{path}.image"), "");
    }
    let policy = container.image_pull_policy.as_deref().unwrap_or_default();
    problems.one_of(format_args!("{path}.imagePullPolicy"), policy, &["Always", "IfNotPresent", "Never"]);
    for (index, variable) in container.env.iter().flatten().enumerate() {
        validate_variable(&format!("{path}.env[{index}]"), variable, problems);
    }
    let probes = [
        ("livenessProbe", &container.liveness_probe),
        ("readinessProbe", &container.readiness_probe),
        ("startupProbe", &container.startup_probe),
    ];
    for (field, probe) in probes {
        if let Some(probe) = probe {
            validate_probe(&format!("{path}.{field}"), probe, problems);
        }
    }
    let profile = container.security_context.as_ref().and_then(|context| context.seccomp_profile.as_ref());
    if profile.is_some_and(|profile| profile.type_.is_empty()) {
        problems.required(format_args!("{path}.securityContext.seccompProfile.type"), "type is required");
    }
    let Some(resources) = &container.resources else { return };
    let amount = |text: &str| text.parse::<Quantity>().ok().map(|quantity| quantity.nanos);
    for (part, amounts) in [("limits", &resources.limits), ("requests", &resources.requests)] {
        for (name, value) in amounts.iter().flatten() {
            let path = format!("{path}.resources.{part}[{name}]");
            let is_standard =
                matches!(name.as_str(), "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
            if !is_standard && !name.contains('/') {
                problems.invalid(&path, name, "must be a standard resource type or fully qualified");
            }
            if amount(&value.0).is_some_and(|nanos| nanos < 0) {
                problems.invalid(path, value, "must be greater than or equal to 0");
            }
        }
    }
    for (name, request) in resources.requests.iter().flatten() {
        let limit = resources.limits.as_ref().and_then(|limits| limits.get(name));
        if let Some(limit) = limit.filter(|limit| amount(&request.0) > amount(&limit.0)) {
            let detail = format!("must be less than or equal to {name} limit of {}", limit.0);
            problems.invalid(format_args!("{path}.resources.requests"), request, detail);
        }
    }
}

fn validate_variable(path: &str, variable: &EnvVar, problems: &mut Problems) {
    if variable.name.is_empty() {
        problems.required(format_args!("{path}.name"), "");
    } else if !variable.name.chars().all(|c| matches!(c, ' '..='~') && c != '=') {
        let detail = "a valid environment variable name must consist only of printable ASCII characters other than '='";
        problems.invalid(format_args!("{path}.name"), &variable.name, detail);
    }
    if variable.value.is_some() && variable.value_from.is_some() {
        problems.invalid(format_args!("{path}.valueFrom"), "", "may not be specified when `value` is not empty");
    }
}

fn validate_probe(path: &str, probe: &Probe, problems: &mut Problems) {
    let handlers = [probe.exec.is_some(), probe.http_get.is_some(), probe.tcp_socket.is_some(), probe.grpc.is_some()];
    one_handler(path, handlers, problems);
    let http = probe.http_get.as_ref().map(|get| ("httpGet", &get.port));
    match http.or(probe.tcp_socket.as_ref().map(|socket| ("tcpSocket", &socket.port))) {
        Some((handler, IntOrString::Int(port))) => problems.port(format_args!("{path}.{handler}.port"), *port),
        Some((handler, IntOrString::String(name))) => {
            Syntax::PortName.check(format_args!("{path}.{handler}.port"), name, problems)
        }
        None => {}
    }
    for (field, value) in [
        ("initialDelaySeconds", probe.initial_delay_seconds),
        ("timeoutSeconds", probe.timeout_seconds),
        ("periodSeconds", probe.period_seconds),
        ("successThreshold", probe.success_threshold),
        ("failureThreshold", probe.failure_threshold),
    ] {
        problems.not_negative(format_args!("{path}.{field}"), value);
    }
}

fn validate_ports(path: &str, container: &Container, problems: &mut Problems) {
    let mut names = BTreeSet::new();
    for (index, port) in container.ports.iter().flatten().enumerate() {
        let path = format!("{path}.ports[{index}]");
        match &port.name {
            Some(name) if names.insert(name) => Syntax::PortName.check(format_args!("{path}.name"), name, problems),
            Some(name) => problems.duplicate(format_args!("{path}.name"), name),
            None => {}
        }
        match port.container_port {
            0 => problems.required(format_args!("{path}.containerPort"), ""),
            number => problems.port(format_args!("{path}.containerPort"), number),
        }
        let protocol = port.protocol.as_deref().unwrap_or_default();
        problems.one_of(format_args!("{path}.protocol"), protocol, &["SCTP", "TCP", "UDP"]);
    }
}

fn validate_mounts(path: &str, container: &Container, volumes: &BTreeSet<&str>, problems: &mut Problems) {
    let mut mount_paths = BTreeSet::new();
    for (index, mount) in container.volume_mounts.iter().flatten().enumerate() {
        let path = format!("{path}.volumeMounts[{index}]");
        if !volumes.contains(mount.name.as_str()) {
            problems.not_found(format_args!("{path}.name"), &mount.name);
        }
        if mount.mount_path.is_empty() {
            problems.required(format_args!("{path}.mountPath"), "");
        } else if !mount_paths.insert(&mount.mount_path) {
            problems.invalid(format_args!("{path}.mountPath"), &mount.mount_path, "must be unique");
        }
    }
}
