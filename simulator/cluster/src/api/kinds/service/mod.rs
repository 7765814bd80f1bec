//! Services: their defaults and validation.

mod allocation;

use std::{collections::BTreeSet, net::Ipv4Addr};

use k8s_openapi::{
    api::core::v1::{Service, ServicePort},
    apimachinery::pkg::util::intstr::IntOrString,
};
use serde_json::{Value, json};

use super::strings;
use crate::api::{
    Kind, Object, Result, Store, fields::Shape, json::JsonExt, kind::Rules, metadata, names::Syntax, problems::Problems,
};

pub(super) fn kind() -> Kind {
    let spec = Shape::fields([("ports", Shape::ports("port")), ("selector", Shape::Atomic)]);
    Kind {
        short_names: strings(["svc"]),
        name_syntax: Syntax::ServiceName,
        has_status: true,
        returns_deleted: true,
        selectable: strings(["spec.clusterIP", "spec.type"]),
        shape: Shape::object([("spec", spec), ("status", Shape::status())]),
        ..Kind::typed::<Service>(ServiceRules)
    }
}

fn has_cluster_ip(spec: &Value) -> bool {
    spec["type"] != "ExternalName"
}

fn has_node_ports(spec: &Value) -> bool {
    spec["type"] == "NodePort" || is_load_balancer(spec)
}

fn is_load_balancer(spec: &Value) -> bool {
    spec["type"] == "LoadBalancer"
}

fn is_external(spec: &Value) -> bool {
    has_node_ports(spec) || !spec["externalIPs"].is_null()
}

fn has_health_check(spec: &Value) -> bool {
    is_load_balancer(spec) && spec["externalTrafficPolicy"] == "Local"
}

struct ServiceRules;

impl Rules for ServiceRules {
    fn default(&self, service: &mut Value) {
        let spec = service.child("spec");
        spec.set_default("type", "ClusterIP");
        spec.set_default("sessionAffinity", "None");
        if spec["sessionAffinity"] == "ClientIP" {
            spec.child("sessionAffinityConfig").child("clientIP").set_default("timeoutSeconds", 10800);
        } else {
            spec.unset("sessionAffinityConfig");
        }
        if spec["selector"] == json!({}) {
            spec.unset("selector");
        }
        for port in spec.items_mut("ports") {
            port.set_default("protocol", "TCP");
            port.set_default("targetPort", port["port"].clone());
        }
        spec.set_default("internalTrafficPolicy", has_cluster_ip(spec).then_some("Cluster"));
        spec.set_default("externalTrafficPolicy", is_external(spec).then_some("Cluster"));
        spec.set_default("allocateLoadBalancerNodePorts", is_load_balancer(spec).then_some(true));
    }

    fn prepare(&self, service: &mut Value, old: Option<&Object>, store: &Store) -> Result<()> {
        if !is_load_balancer(&service["spec"]) && old.is_some_and(|old| is_load_balancer(&old.body()["spec"])) {
            service.child("status").unset("loadBalancer");
        }
        service.child("status").child("loadBalancer");
        allocation::assign(service, old, store)
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let spec = &new.body()["spec"];
        let service = new.typed::<Service>();
        let Some(typed) = service.as_ref().and_then(|service| service.spec.as_ref()) else { return };
        problems.one_of("spec.type", spec["type"].text(), &["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
        problems.one_of("spec.sessionAffinity", spec["sessionAffinity"].text(), &["ClientIP", "None"]);
        metadata::validate_labels("spec.selector", typed.selector.as_ref(), problems);
        if typed.ports.is_none() && has_cluster_ip(spec) && spec["clusterIP"] != "None" {
            problems.required("spec.ports", "");
        }
        if !has_cluster_ip(spec) && typed.external_name.is_none() {
            problems.required("spec.externalName", "");
        }
        if let Some(policy) = typed.external_traffic_policy.as_ref().filter(|_| !is_external(spec)) {
            problems.invalid(
                "spec.externalTrafficPolicy",
                policy,
                "may only be set for externally-accessible services",
            );
        }
        for field in ["loadBalancerSourceRanges", "allocateLoadBalancerNodePorts", "loadBalancerClass"] {
            if !is_load_balancer(spec) && !spec[field].is_null() {
                problems.forbidden(format_args!("spec.{field}"), "may only be used when `type` is 'LoadBalancer'");
            }
        }
        validate_ports(typed.ports.as_deref().unwrap_or_default(), problems);
        let old = old.map_or(&Value::Null, |old| &old.body()["spec"]);
        validate_cluster_ip(spec, old, problems);
        validate_node_ports(spec, old, problems);
    }
}

fn validate_ports(ports: &[ServicePort], problems: &mut Problems) {
    let (mut names, mut numbers) = (BTreeSet::new(), BTreeSet::new());
    for (index, port) in ports.iter().enumerate() {
        let path = format!("spec.ports[{index}]");
        match &port.name {
            Some(name) if names.insert(name) => Syntax::Label.check(format_args!("{path}.name"), name, problems),
            Some(name) => problems.duplicate(format_args!("{path}.name"), name),
            None if ports.len() > 1 => problems.required(format_args!("{path}.name"), ""),
            None => {}
        }
        problems.port(format_args!("{path}.port"), port.port);
        let protocol = port.protocol.as_deref().unwrap_or_default();
        problems.one_of(format_args!("{path}.protocol"), protocol, &["SCTP", "TCP", "UDP"]);
        match &port.target_port {
            Some(IntOrString::Int(number)) => problems.port(format_args!("{path}.targetPort"), *number),
            Some(IntOrString::String(name)) => {
                Syntax::PortName.check(format_args!("{path}.targetPort"), name, problems)
            }
            None => {}
        }
        if !numbers.insert((port.port, protocol)) {
            problems.duplicate(path, json!({ "Port": port.port, "Protocol": protocol }));
        }
    }
}

fn validate_cluster_ip(spec: &Value, old: &Value, problems: &mut Problems) {
    let Some(ip) = spec["clusterIP"].as_str() else { return };
    let fault = match ip {
        _ if old["clusterIP"].as_str().is_some_and(|old| old != ip) => "may not change once set".to_owned(),
        _ if !has_cluster_ip(spec) => "may not be set for ExternalName services".to_owned(),
        "None" if has_node_ports(spec) => format!("may not be set to 'None' for {} services", spec["type"].text()),
        _ if ip == "None" || ip.parse::<Ipv4Addr>().is_ok() => return,
        _ => "must be a valid IP address".to_owned(),
    };
    problems.invalid("spec.clusterIPs[0]", [ip], fault);
}

fn validate_node_ports(spec: &Value, old: &Value, problems: &mut Problems) {
    let mut seen = BTreeSet::new();
    for (index, port) in spec["ports"].items().iter().enumerate() {
        let Some(number) = port["nodePort"].as_i64() else { continue };
        let path = format!("spec.ports[{index}].nodePort");
        if !has_node_ports(spec) {
            problems.forbidden(path, "may not be used when `type` is 'ClusterIP'");
        } else if !seen.insert((number, port["protocol"].text())) {
            problems.duplicate(path, number);
        }
    }
    let (path, port) = ("spec.healthCheckNodePort", &spec["healthCheckNodePort"]);
    if !has_health_check(spec) && !port.is_null() {
        problems.invalid(
            path,
            port,
            "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'",
        );
    } else if has_health_check(spec) && has_health_check(old) && *port != old["healthCheckNodePort"] {
        problems.forbidden(path, "field is immutable");
    }
}
