//! Checks the fields that Services are made from.

use std::net::IpAddr;

use quorate_common::Mistakes;

use super::formats::Formats;
use crate::{
    cluster::Cluster,
    crd::{Expose, SERVICE_TYPES, Section, TRAFFIC_POLICIES},
};

pub(super) fn check(cluster: &Cluster, mistakes: &mut Mistakes) {
    check_expose(&cluster.database.section.expose, "spec.pxc.expose", mistakes);
    let Some(proxy) = cluster.proxy.as_ref().map(|part| part.section) else { return };
    for (field, expose) in [("exposePrimary", &proxy.expose_primary), ("exposeReplicas", &proxy.expose_replicas)] {
        if let Some(expose) = expose {
            check_expose(expose, &format!("spec.haproxy.{field}"), mistakes);
        }
    }
    check_older_fields(proxy, mistakes);
}

fn check_expose(expose: &Expose, at: &str, mistakes: &mut Mistakes) {
    mistakes.one_of(&expose.type_, SERVICE_TYPES, &format!("{at}.type"));
    mistakes.one_of(&expose.external_traffic_policy, TRAFFIC_POLICIES, &format!("{at}.externalTrafficPolicy"));
    mistakes.one_of(&expose.internal_traffic_policy, TRAFFIC_POLICIES, &format!("{at}.internalTrafficPolicy"));
    mistakes.labels(&expose.labels, &format!("{at}.labels"));
    mistakes.annotations(&expose.annotations, &format!("{at}.annotations"));
    check_ranges(&expose.load_balancer_source_ranges, &format!("{at}.loadBalancerSourceRanges"), mistakes);
}

fn check_older_fields(proxy: &Section, mistakes: &mut Mistakes) {
    let at = |field| format!("spec.haproxy.{field}");
    mistakes.one_of(&proxy.service_type, SERVICE_TYPES, &at("serviceType"));
    mistakes.one_of(&proxy.replicas_service_type, SERVICE_TYPES, &at("replicasServiceType"));
    mistakes.one_of(&proxy.external_traffic_policy, TRAFFIC_POLICIES, &at("externalTrafficPolicy"));
    mistakes.one_of(&proxy.replicas_external_traffic_policy, TRAFFIC_POLICIES, &at("replicasExternalTrafficPolicy"));
    mistakes.labels(&proxy.service_labels, &at("serviceLabels"));
    mistakes.labels(&proxy.replicas_service_labels, &at("replicasServiceLabels"));
    mistakes.annotations(&proxy.service_annotations, &at("serviceAnnotations"));
    mistakes.annotations(&proxy.replicas_service_annotations, &at("replicasServiceAnnotations"));
    check_ranges(&proxy.load_balancer_source_ranges, &at("loadBalancerSourceRanges"), mistakes);
    check_ranges(&proxy.replicas_load_balancer_source_ranges, &at("replicasLoadBalancerSourceRanges"), mistakes);
}

fn check_ranges(ranges: &[String], at: &str, mistakes: &mut Mistakes) {
    for (i, range) in ranges.iter().enumerate() {
        mistakes.require(is_network(range.trim()), format!("{at}[{i}]"), "give a network such as 10.0.0.0/8");
    }
}

fn is_network(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/') else { return false };
    matches!((address.parse(), bits.parse::<u8>()), (Ok(IpAddr::V4(_)), Ok(..=32)) | (Ok(IpAddr::V6(_)), Ok(..=128)))
}
