//! Cluster IPs and node ports: granting those that a Service asks for, and choosing the rest.
//!
//! What is taken is read off the stored Services, so a deletion or an update frees its numbers at once. As in the real
//! server, this comes before validation and the check of the name, and only the first refusal is reported.

use std::{collections::BTreeSet, net::Ipv4Addr, ops::RangeInclusive};

use k8s_openapi::api::core::v1::Service;
use kube::core::ApiResource;
use serde_json::{Value, json};

use super::{has_cluster_ip, has_health_check, has_node_ports, is_external, is_load_balancer};
use crate::api::{ApiError, Object, Result, Store, json::JsonExt, problems::Problems};

const CLUSTER_IPS: RangeInclusive<u32> =
    Ipv4Addr::new(10, 96, 0, 1).to_bits()..=Ipv4Addr::new(10, 96, 255, 254).to_bits();
const NODE_PORTS: RangeInclusive<u32> = 30000..=32767;

pub(super) fn assign(service: &mut Value, old: Option<&Object>, store: &Store) -> Result<()> {
    let name = service["metadata"]["name"].text().to_owned();
    let (spec, old_spec) = (service.child("spec"), old.map_or(&Value::Null, |old| &old.body()["spec"]));
    if old.is_some() {
        carry_over(spec, old_spec);
    }
    let mut allocator = Allocator::new(store, name, old.map_or("", Object::uid));
    if has_cluster_ip(spec) {
        allocator.cluster_ip(spec, old_spec)?;
    }
    if has_node_ports(spec) {
        allocator.node_ports(spec)?;
    }
    Ok(())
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
    for (applies, fields) in fields.into_iter().filter(|(applies, _)| applies(old)) {
        for field in fields {
            if applies(spec) {
                spec.set_default(field, old[field].clone());
            } else if spec[field] == old[field] {
                spec.unset(field);
            }
        }
    }

    let (asked, held): (BTreeSet<_>, BTreeSet<_>) = (node_ports(spec).collect(), node_ports(old).collect());
    if !has_node_ports(spec) && asked.is_subset(&held) {
        spec.items_mut("ports").iter_mut().for_each(|port| drop(port.unset("nodePort")));
    } else if wants_node_ports(spec) {
        for port in spec.items_mut("ports") {
            let namesake = old["ports"].items().iter().find(|old| old["name"] == port["name"]);
            // A number that the update has moved to another port stays there.
            let kept = namesake.and_then(|old| port_number(&old["nodePort"])).filter(|number| !asked.contains(number));
            port.set_default("nodePort", kept);
        }
    }
}

fn wants_node_ports(spec: &Value) -> bool {
    has_node_ports(spec) && spec["allocateLoadBalancerNodePorts"] != false
}

fn port_number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn node_ports(spec: &Value) -> impl Iterator<Item = u32> {
    spec["ports"].items().iter().filter_map(|port| port_number(&port["nodePort"]))
}

/// Serves one Service, and knows what the others hold.
struct Allocator {
    name: String,
    ips: BTreeSet<u32>,
    ports: BTreeSet<u32>,
    /// Starting each search at the revision keeps a Service that is made again from getting its old numbers back.
    start: u64,
}

impl Allocator {
    fn new(store: &Store, name: String, uid: &str) -> Self {
        let (mut ips, mut ports) = (BTreeSet::new(), BTreeSet::new());
        for spec in store.list_of::<Service>("").filter(|other| other.uid() != uid).map(|other| &other.body()["spec"]) {
            ips.extend(spec["clusterIP"].text().parse().map(Ipv4Addr::to_bits));
            ports.extend(node_ports(spec).chain(port_number(&spec["healthCheckNodePort"])));
        }
        Self { name, ips, ports, start: store.revision() }
    }

    fn refuse(&self, field: &str, value: &Value, why: &str) -> Result<()> {
        let mut problems = Problems::default();
        problems.invalid(field, value, why);
        problems.into_result(&ApiResource::erase::<Service>(&()), &self.name)
    }

    fn cluster_ip(&mut self, spec: &mut Value, old: &Value) -> Result<()> {
        let is_requested = !spec["clusterIP"].is_null();
        if !is_requested {
            if !spec["clusterIPs"].is_null() {
                let why = "must be empty when `clusterIP` is not specified";
                return self.refuse("spec.clusterIPs", &spec["clusterIPs"], why);
            }
            spec.set("clusterIP", Ipv4Addr::from(allocate(CLUSTER_IPS, &mut self.ips, self.start)?).to_string());
        }
        // A client that knows only the singular field leaves the plural as it was.
        if spec["clusterIPs"].is_null() || spec["clusterIPs"] == old["clusterIPs"] {
            spec.set("clusterIPs", json!([spec["clusterIP"]]));
        }
        spec.set_default("ipFamilies", json!(["IPv4"]));
        spec.set_default("ipFamilyPolicy", "SingleStack");

        let ip = spec["clusterIP"].text();
        let why = match ip.parse().map(Ipv4Addr::to_bits) {
            _ if spec["clusterIPs"][0] != ip => "element [0] must match clusterIP".to_owned(),
            _ if spec["clusterIPs"].items().len() > 1 => return Err(ApiError::unsupported("dual-stack Services")),
            // Validation reports a changed address, and a malformed one.
            _ if !is_requested || !old["clusterIP"].is_null() => return Ok(()),
            Ok(bits) if !CLUSTER_IPS.contains(&bits) => {
                format!("failed to allocate IP {ip}: the provided network does not match the current range")
            }
            Ok(bits) if self.ips.contains(&bits) => {
                format!("failed to allocate IP {ip}: provided IP is already allocated")
            }
            _ => return Ok(()),
        };
        self.refuse("spec.clusterIPs", &spec["clusterIPs"], &why)
    }

    fn node_ports(&mut self, spec: &mut Value) -> Result<()> {
        for (index, port) in spec["ports"].items().iter().enumerate() {
            if let Some(why) = self.objection(&port["nodePort"]) {
                return self.refuse(&format!("spec.ports[{index}].nodePort"), &port["nodePort"], why);
            }
        }
        self.ports.extend(node_ports(spec));
        if has_health_check(spec) {
            self.health_check(spec)?;
        }
        if !wants_node_ports(spec) {
            return Ok(());
        }
        let ports = spec.items_mut("ports");
        for index in 0..ports.len() {
            // The protocols of one port number share their node port.
            let same_number = ports.iter().filter(|other| other["port"] == ports[index]["port"]);
            let shared = same_number.filter_map(|other| port_number(&other["nodePort"])).next();
            let number = match port_number(&ports[index]["nodePort"]).or(shared) {
                Some(number) => number,
                None => allocate(NODE_PORTS, &mut self.ports, self.start)?,
            };
            ports[index].set("nodePort", number);
        }
        Ok(())
    }

    fn health_check(&mut self, spec: &mut Value) -> Result<()> {
        let asked = &spec["healthCheckNodePort"];
        // Unlike any other number, the real server refuses this one with an internal error.
        if let Some(why) = self.objection(asked) {
            return Err(ApiError::internal(format!(
                "Internal error occurred: failed to allocate requested HealthCheck NodePort {asked}: {why}"
            )));
        }
        match port_number(asked) {
            Some(number) => drop(self.ports.insert(number)),
            None => spec.set("healthCheckNodePort", allocate(NODE_PORTS, &mut self.ports, self.start)?),
        }
        Ok(())
    }

    /// Why the node port that is asked for, if any, cannot be had.
    fn objection(&self, asked: &Value) -> Option<&'static str> {
        match port_number(asked).filter(|number| NODE_PORTS.contains(number)) {
            _ if asked.is_null() => None,
            Some(number) => self.ports.contains(&number).then_some("provided port is already allocated"),
            None => Some("provided port is not in the valid range. The range of valid ports is 30000-32767"),
        }
    }
}

fn allocate(range: RangeInclusive<u32>, taken: &mut BTreeSet<u32>, start: u64) -> Result<u32> {
    let size = range.end() - range.start() + 1;
    let start = (start % u64::from(size)) as u32;
    let mut candidates = (0..size).map(|offset| range.start() + (start + offset) % size);
    candidates
        .find(|candidate| taken.insert(*candidate))
        .ok_or_else(|| ApiError::internal("failed to allocate: range is full"))
}
