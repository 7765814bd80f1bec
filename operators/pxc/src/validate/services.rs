//! Validates the fields that Services are built from.

use std::net::IpAddr;

use quorate_common::FieldErrors;

use crate::{
    cluster::Cluster,
    crd::{Expose, SERVICE_TYPES, Section, TRAFFIC_POLICIES},
};

pub(super) fn check(cluster: &Cluster, errors: &mut FieldErrors) {
    check_expose(&cluster.database.section.expose, "spec.pxc.expose", errors);
    let Some(proxy) = cluster.proxy.as_ref().map(|part| part.section) else { return };
    for (field, expose) in [("exposePrimary", &proxy.expose_primary), ("exposeReplicas", &proxy.expose_replicas)] {
        if let Some(expose) = expose {
            check_expose(expose, &format!("spec.haproxy.{field}"), errors);
        }
    }
    check_older_fields(proxy, errors);
}

fn check_expose(expose: &Expose, at: &str, errors: &mut FieldErrors) {
    errors.one_of(&expose.type_, SERVICE_TYPES, &format!("{at}.type"));
    errors.one_of(&expose.external_traffic_policy, TRAFFIC_POLICIES, &format!("{at}.externalTrafficPolicy"));
    errors.one_of(&expose.internal_traffic_policy, TRAFFIC_POLICIES, &format!("{at}.internalTrafficPolicy"));
    errors.labels(&expose.labels, &format!("{at}.labels"));
    errors.annotations(&expose.annotations, &format!("{at}.annotations"));
    check_ranges(&expose.load_balancer_source_ranges, &format!("{at}.loadBalancerSourceRanges"), errors);
}

fn check_older_fields(proxy: &Section, errors: &mut FieldErrors) {
    let at = |field| format!("spec.haproxy.{field}");
    errors.one_of(&proxy.service_type, SERVICE_TYPES, &at("serviceType"));
    errors.one_of(&proxy.replicas_service_type, SERVICE_TYPES, &at("replicasServiceType"));
    errors.one_of(&proxy.external_traffic_policy, TRAFFIC_POLICIES, &at("externalTrafficPolicy"));
    errors.one_of(&proxy.replicas_external_traffic_policy, TRAFFIC_POLICIES, &at("replicasExternalTrafficPolicy"));
    errors.labels(&proxy.service_labels, &at("serviceLabels"));
    errors.labels(&proxy.replicas_service_labels, &at("replicasServiceLabels"));
    errors.annotations(&proxy.service_annotations, &at("serviceAnnotations"));
    errors.annotations(&proxy.replicas_service_annotations, &at("replicasServiceAnnotations"));
    check_ranges(&proxy.load_balancer_source_ranges, &at("loadBalancerSourceRanges"), errors);
    check_ranges(&proxy.replicas_load_balancer_source_ranges, &at("replicasLoadBalancerSourceRanges"), errors);
}

fn check_ranges(ranges: &[String], at: &str, errors: &mut FieldErrors) {
    for (i, range) in ranges.iter().enumerate() {
        errors.require(is_network(range.trim()), format!("{at}[{i}]"), "give a network such as 10.0.0.0/8");
    }
}

fn is_network(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/') else { return false };
    matches!((address.parse(), bits.parse::<u8>()), (Ok(IpAddr::V4(_)), Ok(..=32)) | (Ok(IpAddr::V6(_)), Ok(..=128)))
}
