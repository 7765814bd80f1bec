//! Services, and the allocation of their cluster IPs and node ports.

use std::{collections::BTreeSet, net::Ipv4Addr, ops::RangeInclusive};

use k8s_openapi::{
    api::core::v1::{Service, ServicePort},
    apimachinery::pkg::util::intstr::IntOrString,
};
use serde_json::{Value, json};

use super::strings;
use crate::api::{
    ApiError, Kind, Object, Result, Store, fields::Shape, json::JsonExt, kind::Rules, metadata, names::Syntax,
    problems::Problems,
};

const CLUSTER_IPS: RangeInclusive<u32> =
    Ipv4Addr::new(10, 96, 0, 1).to_bits()..=Ipv4Addr::new(10, 96, 255, 254).to_bits();
const NODE_PORTS: RangeInclusive<u32> = 30000..=32767;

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
        service.child("status").child("loadBalancer");
        let spec = service.child("spec");
        if let Some(old) = old {
            carry_over(spec, &old.body()["spec"]);
        }
        let mut taken = Taken::by_others(store, old.map_or("", Object::uid));
        // Starting the search at the revision keeps a Service that is made again from getting its old numbers back.
        let start = store.revision();
        if has_cluster_ip(spec) {
            spec.set_default("clusterIP", spec["clusterIPs"][0].clone());
            if spec["clusterIP"].is_null() {
                spec.set("clusterIP", Ipv4Addr::from(allocate(CLUSTER_IPS, &mut taken.ips, start)?).to_string());
            }
            spec.set("clusterIPs", json!([spec["clusterIP"]]));
            spec.set_default("ipFamilies", json!(["IPv4"]));
            spec.set_default("ipFamilyPolicy", "SingleStack");
        }
        taken.ports.extend(node_ports(spec));
        if has_node_ports(spec) && spec["allocateLoadBalancerNodePorts"] != false {
            for port in spec.items_mut("ports").iter_mut().filter(|port| port["nodePort"].is_null()) {
                port.set("nodePort", allocate(NODE_PORTS, &mut taken.ports, start)?);
            }
        }
        if has_health_check(spec) && spec["healthCheckNodePort"].is_null() {
            spec.set("healthCheckNodePort", allocate(NODE_PORTS, &mut taken.ports, start)?);
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, store: &Store, problems: &mut Problems) {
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
        let taken = Taken::by_others(store, new.uid());
        validate_cluster_ip(spec, old.map_or(&Value::Null, |old| &old.body()["spec"]), &taken, problems);
        validate_node_ports(spec, &taken, problems);
    }
}

/// Keeps what was allocated when an update leaves it out, and drops what the new type has no use for.
fn carry_over(spec: &mut Value, old: &Value) {
    type Applies = fn(&Value) -> bool;
    let fields: [(Applies, &[&str]); 4] = [
        (has_cluster_ip, &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"]),
        (has_health_check, &["healthCheckNodePort"]),
        (is_external, &["externalTrafficPolicy"]),
        (is_load_balancer, &["allocateLoadBalancerNodePorts", "loadBalancerClass"]),
    ];
    let carry = |target: &mut Value, field: &str, old: &Value, still_applies: bool| {
        if still_applies {
            target.set_default(field, old.clone());
        } else if target[field] == *old {
            target.unset(field);
        }
    };
    for (applies, fields) in fields.into_iter().filter(|(applies, _)| applies(old)) {
        for field in fields {
            carry(spec, field, &old[field], applies(spec));
        }
    }
    let still_applies = has_node_ports(spec);
    for port in spec.items_mut("ports") {
        if let Some(old) = old["ports"].items().iter().find(|old| old["name"] == port["name"]) {
            carry(port, "nodePort", &old["nodePort"], still_applies);
        }
    }
}

#[derive(Default)]
struct Taken {
    ips: BTreeSet<u32>,
    ports: BTreeSet<u32>,
}

impl Taken {
    fn by_others(store: &Store, uid: &str) -> Self {
        let mut taken = Self::default();
        for spec in store.list_of::<Service>("").filter(|other| other.uid() != uid).map(|other| &other.body()["spec"]) {
            taken.ips.extend(spec["clusterIP"].text().parse().map(Ipv4Addr::to_bits));
            taken.ports.extend(node_ports(spec));
        }
        taken
    }
}

fn port_number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn node_ports(spec: &Value) -> impl Iterator<Item = u32> {
    spec["ports"]
        .items()
        .iter()
        .map(|port| &port["nodePort"])
        .chain([&spec["healthCheckNodePort"]])
        .filter_map(port_number)
}

fn allocate(range: RangeInclusive<u32>, taken: &mut BTreeSet<u32>, start: u64) -> Result<u32> {
    let size = range.end() - range.start() + 1;
    let start = (start % u64::from(size)) as u32;
    let mut candidates = (0..size).map(|offset| range.start() + (start + offset) % size);
    candidates
        .find(|candidate| taken.insert(*candidate))
        .ok_or_else(|| ApiError::internal("failed to allocate: range is full"))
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

fn validate_cluster_ip(spec: &Value, old: &Value, taken: &Taken, problems: &mut Problems) {
    let Some(ip) = spec["clusterIP"].as_str() else { return };
    let fault = match ip.parse().map(Ipv4Addr::to_bits) {
        _ if old["clusterIP"].as_str().is_some_and(|old| old != ip) => "may not change once set".to_owned(),
        _ if !has_cluster_ip(spec) => "may not be set for ExternalName services".to_owned(),
        _ if ip == "None" && has_node_ports(spec) => {
            format!("may not be set to 'None' for {} services", spec["type"].text())
        }
        _ if ip == "None" => return,
        Err(_) => "must be a valid IP address".to_owned(),
        Ok(bits) if !CLUSTER_IPS.contains(&bits) => {
            format!("failed to allocate IP {ip}: the provided IP is not in the valid range")
        }
        Ok(bits) if taken.ips.contains(&bits) => {
            format!("failed to allocate IP {ip}: provided IP is already allocated")
        }
        Ok(_) => return,
    };
    problems.invalid("spec.clusterIPs[0]", [ip], fault);
}

fn validate_node_ports(spec: &Value, taken: &Taken, problems: &mut Problems) {
    for (index, port) in spec["ports"].items().iter().enumerate().filter(|(_, port)| !port["nodePort"].is_null()) {
        let path = format!("spec.ports[{index}].nodePort");
        match port_number(&port["nodePort"]).filter(|number| NODE_PORTS.contains(number)) {
            _ if !has_node_ports(spec) => problems.forbidden(path, "may not be used when `type` is 'ClusterIP'"),
            Some(number) if taken.ports.contains(&number) => {
                problems.invalid(path, number, "provided port is already allocated")
            }
            Some(_) => {}
            None => {
                let detail = "provided port is not in the valid range. The range of valid ports is 30000-32767";
                problems.invalid(path, &port["nodePort"], detail);
            }
        }
    }
}
