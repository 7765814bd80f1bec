//! The Services of both components.

use k8s_openapi::{
    api::core::v1::{Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::api::ObjectMeta;

use super::{given, owned, pieces::Port};
use crate::{
    cluster::{Cluster, Component, or},
    crd::{Expose, Pairs, Section},
    keys,
};

const POD_NAME: &str = "statefulset.kubernetes.io/pod-name";

/// Builds all Services of a cluster that has `database_pods` database pods.
pub(crate) fn services(cluster: &Cluster, database_pods: u32) -> Vec<Service> {
    let mut services = headless_services(cluster);
    if cluster.database.section.expose.enabled {
        services.extend((0..database_pods).map(|ordinal| pod_service(cluster, ordinal)));
    }
    if let Some(proxy) = &cluster.proxy {
        services.extend(proxy_services(cluster, proxy.section));
    }
    services
}

fn headless_services(cluster: &Cluster) -> Vec<Service> {
    let names = &cluster.names;
    let headless = |(name, publish_not_ready_addresses)| Service {
        metadata: metadata(cluster, name, names.labels(Component::Database), &cluster.database.section.expose),
        spec: Some(ServiceSpec {
            type_: Some("ClusterIP".to_owned()),
            cluster_ip: Some("None".to_owned()),
            ports: Some(ports(cluster, &[Port::MYSQL, Port::ADMIN, Port::MYSQLX])),
            selector: Some(selector(cluster, Component::Database)),
            publish_not_ready_addresses,
            ..ServiceSpec::default()
        }),
        status: None,
    };
    [(names.stateful_set(Component::Database), None), (names.unready_service(), Some(true))].map(headless).into()
}

fn pod_service(cluster: &Cluster, ordinal: u32) -> Service {
    let pod = format!("{}-{ordinal}", cluster.names.stateful_set(Component::Database));
    let expose = Expose { load_balancer_ip: String::new(), ..cluster.database.section.expose.clone() };
    let mut labels = cluster.names.labels(Component::Database);
    labels.insert(keys::COMPONENT.to_owned(), keys::EXTERNAL_SERVICE.to_owned());
    let spec = exposed(&expose, ports(cluster, &[Port::MYSQL]), [(POD_NAME.to_owned(), pod.clone())].into());
    Service { metadata: metadata(cluster, pod, labels, &expose), spec: Some(spec), status: None }
}

fn proxy_services(cluster: &Cluster, section: &Section) -> Vec<Service> {
    let names = &cluster.names;
    let service = |name, expose: &Expose, ports| Service {
        metadata: metadata(cluster, name, names.labels(Component::Proxy), expose),
        spec: Some(exposed(expose, ports, selector(cluster, Component::Proxy))),
        status: None,
    };
    let primary = primary(cluster, section);
    let primary_ports = ports(cluster, &[Port::MYSQL, Port::PROXY_PROTOCOL, Port::ADMIN, Port::MYSQLX]);
    let mut services = vec![service(names.stateful_set(Component::Proxy), &primary, primary_ports)];
    let replicas = replicas(cluster, section, &primary);
    if replicas.enabled {
        let port = ServicePort { port: Port::MYSQL.number.into(), ..port(Port::REPLICAS) };
        services.push(service(names.replicas_service(), &replicas, vec![port]));
    }
    services
}

fn primary(cluster: &Cluster, section: &Section) -> Expose {
    let older = Expose {
        enabled: true,
        type_: section.service_type.clone(),
        external_traffic_policy: section.external_traffic_policy.clone(),
        labels: section.service_labels.clone(),
        annotations: section.service_annotations.clone(),
        load_balancer_ip: section.load_balancer_ip.clone(),
        load_balancer_source_ranges: section.load_balancer_source_ranges.clone(),
        ..Expose::default()
    };
    effective(cluster, section.expose_primary.as_ref(), older)
}

fn replicas(cluster: &Cluster, section: &Section, primary: &Expose) -> Expose {
    let older = Expose {
        enabled: section.replicas_service_enabled.unwrap_or(true),
        type_: section.replicas_service_type.clone(),
        external_traffic_policy: section.replicas_external_traffic_policy.clone(),
        labels: section.replicas_service_labels.clone(),
        annotations: section.replicas_service_annotations.clone(),
        load_balancer_ip: section.replicas_load_balancer_ip.clone(),
        load_balancer_source_ranges: section.replicas_load_balancer_source_ranges.clone(),
        ..Expose::default()
    };
    let mut replicas = effective(cluster, section.expose_replicas.as_ref(), older);
    if replicas.load_balancer_source_ranges.is_empty() {
        replicas.load_balancer_source_ranges = primary.load_balancer_source_ranges.clone();
    }
    if !cluster.since(1, 12) {
        replicas.labels = primary.labels.clone();
        replicas.annotations = primary.annotations.clone().into_iter().chain(replicas.annotations).collect();
    }
    replicas
}

/// Combines the newer `expose*` fields and the older Service fields according to the cluster's `crVersion`. Source
/// ranges and annotations control who can reach a load balancer, so they apply from both sets at every version, and the
/// newer set wins.
fn effective(cluster: &Cluster, newer: Option<&Expose>, older: Expose) -> Expose {
    // From 1.14 on, a Service exists even if the older fields disable it. It must not then take its type from those
    // fields, which could expose it.
    let older_type = if older.enabled || newer.is_some() { older.type_.clone() } else { String::new() };
    let newer = newer.cloned().unwrap_or(Expose { enabled: true, ..Expose::default() });
    let ranges = given(&newer.load_balancer_source_ranges).unwrap_or(older.load_balancer_source_ranges.clone());
    let annotations = older.annotations.clone().into_iter().chain(newer.annotations.clone());
    let mut expose = match cluster.since(1, 14) {
        false => older,
        true => Expose {
            type_: given(&newer.type_).unwrap_or(older_type),
            external_traffic_policy: given(&newer.external_traffic_policy).unwrap_or(older.external_traffic_policy),
            ..newer
        },
    };
    // An existing Service cannot become headless, so the headless annotation comes only from the set of fields that
    // this `crVersion` uses.
    let headless = expose.annotations.remove_entry(keys::HEADLESS);
    expose.annotations = annotations.filter(|(key, _)| key != keys::HEADLESS).chain(headless).collect();
    expose.load_balancer_source_ranges = ranges;
    expose
}

/// Builds a Service's spec, leaving out the settings that its type does not accept.
fn exposed(expose: &Expose, ports: Vec<ServicePort>, selector: Pairs) -> ServiceSpec {
    let type_ = or(&expose.type_, "ClusterIP");
    let (is_internal, is_balanced) = (type_ == "ClusterIP", type_ == "LoadBalancer");
    let is_headless = is_internal && expose.annotations.get(keys::HEADLESS).is_some_and(|value| value == "true");
    ServiceSpec {
        type_: Some(type_.to_owned()),
        cluster_ip: is_headless.then(|| "None".to_owned()),
        external_traffic_policy: (!is_internal).then(|| or(&expose.external_traffic_policy, "Cluster").to_owned()),
        internal_traffic_policy: given(&expose.internal_traffic_policy),
        load_balancer_ip: given(&expose.load_balancer_ip).filter(|_| is_balanced),
        load_balancer_source_ranges: given(&expose.load_balancer_source_ranges).filter(|_| is_balanced),
        ports: Some(ports),
        selector: Some(selector),
        ..ServiceSpec::default()
    }
}

fn metadata(cluster: &Cluster, name: String, own_labels: Pairs, expose: &Expose) -> ObjectMeta {
    let labels = expose.labels.clone().into_iter().chain(own_labels).collect();
    ObjectMeta { labels: Some(labels), annotations: given(&expose.annotations), ..owned(cluster, name) }
}

fn selector(cluster: &Cluster, component: Component) -> Pairs {
    let mut labels = cluster.names.labels(component);
    labels.retain(|key, _| [keys::NAME, keys::INSTANCE, keys::COMPONENT].contains(&key.as_str()));
    labels
}

fn ports(cluster: &Cluster, ports: &[Port]) -> Vec<ServicePort> {
    ports.iter().copied().filter(|port| port.is_in(cluster)).map(port).collect()
}

fn port(Port { name, number }: Port) -> ServicePort {
    ServicePort {
        name: Some(name.to_owned()),
        port: number.into(),
        target_port: Some(IntOrString::Int(number.into())),
        // The server speaks first, so a service mesh must not wait for the client to show the protocol.
        app_protocol: Some("tcp".to_owned()),
        ..ServicePort::default()
    }
}
