//! EndpointSlices: for each Service with a selector, one slice per set of ports that its pods resolve to.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::{
    api::{
        core::v1::{Pod, Service, ServicePort, ServiceSpec},
        discovery::v1::{Endpoint, EndpointConditions, EndpointPort, EndpointSlice},
    },
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, util::intstr::IntOrString},
};
use kube::{Resource, ResourceExt};

use super::{
    Alarm, Controller,
    access::{Access, controlled_by, is_controlled_by, is_terminating, log_refusal, name, namespace},
    pods,
};
use crate::api::{Record, Result};

const MANAGER_LABEL: &str = "endpointslice.kubernetes.io/managed-by";
const MANAGER: &str = "endpointslice-controller.k8s.io";

#[derive(Default)]
pub(super) struct Slices;

impl Controller for Slices {
    fn is_concerned(record: &Record) -> bool {
        record.kind.is::<Service>() || record.kind.is::<Pod>() || record.kind.is::<EndpointSlice>()
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        for service in api.list::<Service>("").iter().filter(|service| !is_terminating(&***service)) {
            log_refusal(reconcile(api, service));
        }
    }
}

fn reconcile(api: &Access, service: &Service) -> Result<()> {
    // The slices of a Service that has lost its selector stay behind, stale.
    let Some(spec) = service.spec.as_ref().filter(|spec| spec.type_.as_deref() != Some("ExternalName")) else {
        return Ok(());
    };
    let Some(selector) = &spec.selector else { return Ok(()) };
    let is_managed =
        |slice: &EndpointSlice| slice.labels().get(MANAGER_LABEL).is_some_and(|manager| manager == MANAGER);
    let mut spare = api.list::<EndpointSlice>(namespace(service));
    spare.retain(|slice| is_managed(slice) && is_controlled_by(&**slice, service) && !is_terminating(&**slice));
    let mut homeless = Vec::new();
    for wanted in wanted_slices(api, service, spec, selector) {
        match spare.iter().position(|slice| slice.ports == wanted.ports) {
            Some(index) => write(api, Some(spare.remove(index)), wanted)?,
            None => homeless.push(wanted),
        }
    }
    for wanted in homeless {
        write(api, spare.pop(), wanted)?;
    }
    spare.iter().try_for_each(|slice| api.delete(&**slice))
}

fn write(api: &Access, existing: Option<Arc<EndpointSlice>>, wanted: EndpointSlice) -> Result<()> {
    let Some(existing) = existing else { return api.create(&wanted).map(drop) };
    let metadata = ObjectMeta { labels: wanted.metadata.labels, ..existing.metadata.clone() };
    let updated = EndpointSlice { metadata, ..wanted };
    if updated == *existing { Ok(()) } else { api.update(&updated).map(drop) }
}

fn wanted_slices(
    api: &Access,
    service: &Service,
    spec: &ServiceSpec,
    selector: &BTreeMap<String, String>,
) -> Vec<EndpointSlice> {
    let mut groups: Vec<(Vec<EndpointPort>, Vec<Endpoint>)> = Vec::new();
    for pod in api.list::<Pod>(namespace(service)).iter().filter(|pod| pods::has_labels(&pod.metadata, selector)) {
        let Some(endpoint) = endpoint(pod, name(service), spec) else { continue };
        let ports: Vec<_> = spec.ports.iter().flatten().filter_map(|port| resolve(port, pod)).collect();
        match groups.iter_mut().find(|(known, _)| *known == ports) {
            Some((_, endpoints)) => endpoints.push(endpoint),
            None => groups.push((ports, vec![endpoint])),
        }
    }
    if groups.is_empty() {
        groups.push(Default::default());
    }
    #[allow(clippy::useless_conversion, reason = "`endpoints` is an `Option` in later versions of the API")]
    let slice = |(ports, endpoints): (Vec<_>, Vec<_>)| EndpointSlice {
        metadata: metadata(service, spec),
        address_type: "IPv4".to_owned(),
        ports: (!ports.is_empty()).then_some(ports),
        endpoints: endpoints.into(),
    };
    groups.into_iter().map(slice).collect()
}

fn metadata(service: &Service, spec: &ServiceSpec) -> ObjectMeta {
    let mut labels = service.labels().clone();
    labels.insert("kubernetes.io/service-name".to_owned(), name(service).to_owned());
    labels.insert(MANAGER_LABEL.to_owned(), MANAGER.to_owned());
    if spec.cluster_ip.as_deref() == Some("None") {
        labels.insert("service.kubernetes.io/headless".to_owned(), String::new());
    }
    ObjectMeta {
        generate_name: Some(format!("{}-", name(service))),
        namespace: service.namespace(),
        labels: Some(labels),
        owner_references: controlled_by(service),
        ..Default::default()
    }
}

fn endpoint(pod: &Pod, service: &str, spec: &ServiceSpec) -> Option<Endpoint> {
    let ip = pod.status.as_ref()?.pod_ip.clone().filter(|_| !pods::has_finished(pod))?;
    let (serving, terminating) = (pods::is_ready(pod), is_terminating(pod));
    let ready = spec.publish_not_ready_addresses == Some(true) || (serving && !terminating);
    let pod_spec = pod.spec.as_ref()?;
    let mut target = pod.object_ref(&());
    target.api_version = None;
    Some(Endpoint {
        addresses: vec![ip],
        conditions: Some(EndpointConditions {
            ready: Some(ready),
            serving: Some(serving),
            terminating: Some(terminating),
        }),
        hostname: pod_spec.hostname.clone().filter(|_| pod_spec.subdomain.as_deref() == Some(service)),
        node_name: pod_spec.node_name.clone(),
        target_ref: Some(target),
        ..Default::default()
    })
}

/// `None` if the Service targets a port by a name that the pod does not have.
fn resolve(port: &ServicePort, pod: &Pod) -> Option<EndpointPort> {
    let number = match port.target_port.as_ref()? {
        IntOrString::Int(number) => *number,
        IntOrString::String(name) => {
            let sidecars =
                pods::init_containers(pod).iter().filter(|init| init.restart_policy.as_deref() == Some("Always"));
            let mut declared =
                pods::containers(pod).iter().chain(sidecars).flat_map(|container| container.ports.iter().flatten());
            declared
                .find(|declared| declared.name.as_ref() == Some(name) && declared.protocol == port.protocol)?
                .container_port
        }
    };
    Some(EndpointPort {
        name: Some(port.name.clone().unwrap_or_default()),
        port: Some(number),
        protocol: port.protocol.clone(),
        app_protocol: port.app_protocol.clone(),
    })
}
