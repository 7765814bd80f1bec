//! EndpointSlices. Their lists declare no keys, so an apply owns and replaces each as a whole.

use std::{collections::BTreeSet, net::IpAddr};

use k8s_openapi::api::discovery::v1::EndpointSlice;
use serde_json::{Value, json};

use crate::api::{Kind, Object, Result, Store, json::JsonExt, kind::Rules, names::Syntax, problems::Problems};

const MAX_ENDPOINTS: usize = 1000;

pub(super) fn kind() -> Kind {
    Kind { has_generation: true, ..Kind::typed::<EndpointSlice>(EndpointSliceRules) }
}

struct EndpointSliceRules;

impl Rules for EndpointSliceRules {
    fn default(&self, slice: &mut Value) {
        slice.set_default("endpoints", json!([]));
        for endpoint in slice.items_mut("endpoints") {
            endpoint.child("conditions");
        }
        for port in slice.items_mut("ports") {
            port.set_default("name", "");
            port.set_default("protocol", "TCP");
        }
    }

    fn prepare(&self, slice: &mut Value, old: Option<&Object>, _: &Store) -> Result<()> {
        // The labels say which Service a slice belongs to, so changing one starts a generation.
        if let Some(old) = old.filter(|old| old.body()["metadata"]["labels"] != slice["metadata"]["labels"]) {
            slice.child("metadata").set("generation", old.meta().generation.map(|generation| generation + 1));
        }
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let slice = new.body();
        let family = slice["addressType"].text();
        match old {
            Some(old) => problems.immutable("addressType", &slice["addressType"], &old.body()["addressType"]),
            None if family.is_empty() => problems.required("addressType", ""),
            None => problems.one_of("addressType", family, &["FQDN", "IPv4", "IPv6"]),
        }
        validate_endpoints(slice["endpoints"].items(), family, problems);
        validate_ports(slice["ports"].items(), problems);
    }
}

fn validate_endpoints(endpoints: &[Value], family: &str, problems: &mut Problems) {
    if endpoints.len() > MAX_ENDPOINTS {
        return problems.too_many("endpoints", endpoints.len(), MAX_ENDPOINTS);
    }
    for (index, endpoint) in endpoints.iter().enumerate() {
        let (path, addresses) = (format!("endpoints[{index}].addresses"), endpoint["addresses"].items());
        if addresses.is_empty() {
            problems.required(&path, "must contain at least 1 address");
        }
        for (index, address) in addresses.iter().enumerate() {
            if let Some(fault) = address_fault(address.text(), family) {
                problems.invalid(format_args!("{path}[{index}]"), address, fault);
            }
        }
    }
}

fn address_fault(address: &str, family: &str) -> Option<&'static str> {
    Some(match (family, address.parse()) {
        ("IPv4" | "IPv6", Err(_)) => "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)",
        ("IPv4", Ok(IpAddr::V6(_))) => "must be an IPv4 address",
        ("IPv6", Ok(IpAddr::V4(_))) => "must be an IPv6 address",
        ("IPv4" | "IPv6", Ok(ip)) if ip.is_loopback() => "may not be in the loopback range (127.0.0.0/8, ::1/128)",
        _ => return None,
    })
}

fn validate_ports(ports: &[Value], problems: &mut Problems) {
    let mut names = BTreeSet::new();
    for (index, port) in ports.iter().enumerate() {
        let (path, name) = (format!("ports[{index}]"), port["name"].text());
        if !names.insert(name) {
            problems.duplicate(format_args!("{path}.name"), name);
        } else if !name.is_empty() {
            Syntax::Label.check(format_args!("{path}.name"), name, problems);
        }
        problems.one_of(format_args!("{path}.protocol"), port["protocol"].text(), &["SCTP", "TCP", "UDP"]);
    }
}
