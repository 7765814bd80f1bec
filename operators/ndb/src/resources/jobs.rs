//! The pods of the Jobs that take and restore backups.

use k8s_openapi::{
    api::core::v1::{
        Affinity, Container, PersistentVolumeClaimSpec, PersistentVolumeClaimVolumeSource, PodSpec,
        ResourceRequirements, Volume,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use quorate_backup_controller::{Staging, Target, pods};
use quorate_common::{
    hosting::pull_secrets,
    parts::{empty_dir, given, mount, secret_variable, words},
};

use super::{Cluster, security, sizes, volumes};
use crate::{
    agent::Topology,
    engine::{NodeType, data_id},
    files, keys,
    layout::{self, env},
    names::data_volume,
};

const AGENT_VOLUME: &str = "ndb-agent-vol";

/// Describes the pods and the scratch claim. They have the operator's current agent, whichever the cluster's pods have.
pub(crate) fn jobs(cluster: &Cluster, agent_image: &str) -> Target {
    let spec = &cluster.snapshot.spec;
    let base = like_a_data_node(cluster, agent_image);
    let pod = with_login(base.clone(), cluster);
    let mut claim = volumes::claim(cluster, NodeType::Data).as_ref().map(pods::claim_like).unwrap_or_default();
    set_size(&mut claim, sizes::scratch_volume(spec));
    let memory = [("memory".to_owned(), sizes::trial_memory(spec))];
    let staging = Staging {
        recipe: spec.image.clone(),
        claim,
        mount_path: layout::DATA,
        pod: pod.clone(),
        checking_resources: Some(ResourceRequirements { requests: Some(memory.into()), ..Default::default() }),
        ..Staging::default()
    };
    let senders = (0..spec.count(NodeType::Data)).map(|ordinal| sender(base.clone(), cluster, ordinal)).collect();
    Target { pod, senders, staging: Some(staging), ..Target::default() }
}

fn set_size(claim: &mut PersistentVolumeClaimSpec, size: Quantity) {
    let resources = claim.resources.get_or_insert_default();
    (resources.requests, resources.limits) = (Some([("storage".to_owned(), size)].into()), None);
}

/// Builds a pod that runs the agent in NDB's image, with the user and on the machines of the data nodes.
fn like_a_data_node(cluster: &Cluster, agent_image: &str) -> PodSpec {
    let (spec, platform) = (&cluster.snapshot.spec, &cluster.snapshot.platform);
    let custom = spec.pod_spec(NodeType::Data).cloned().unwrap_or_default();
    let installer = Container {
        name: layout::INSTALLER.to_owned(),
        command: Some(words([layout::AGENT_SOURCE, "copy"])),
        volume_mounts: Some(vec![mount(AGENT_VOLUME, layout::AGENT_DIRECTORY)]),
        ..pods::agent(agent_image, layout::AGENT_SOURCE)
    };
    let agent = Container {
        image_pull_policy: Some(format!("{:?}", spec.image_pull_policy)),
        env: Some(vec![pods::json_variable(env::TOPOLOGY, &topology(cluster))]),
        security_context: security::of_container(platform.hardening, security::Root::ReadOnly),
        ..pods::agent(&spec.image, layout::AGENT)
    };
    let node_affinity = custom.affinity.and_then(|affinity| affinity.node_affinity);
    let mut pod = PodSpec {
        init_containers: Some(vec![installer]),
        containers: vec![agent],
        security_context: security::of_pod(platform.hardening),
        image_pull_secrets: pull_secrets(spec.image_pull_secret_name.iter().chain(&platform.pull_secrets)),
        tolerations: given(custom.tolerations),
        node_selector: given(custom.node_selector),
        affinity: given(Affinity { node_affinity, ..Affinity::default() }),
        ..PodSpec::default()
    };
    pods::add_volume(&mut pod, empty_dir(AGENT_VOLUME), layout::AGENT_DIRECTORY);
    pod
}

fn topology(Cluster { names, snapshot, .. }: &Cluster) -> Topology {
    let (spec, dns) = (&snapshot.spec, snapshot.dns());
    let data_nodes = (0..spec.count(NodeType::Data)).filter_map(|ordinal| data_id(spec.redundancy(), ordinal));
    Topology {
        management: names.management_hosts(spec.redundancy(), &dns),
        servers: (0..spec.count(NodeType::Server)).map(|ordinal| names.host(NodeType::Server, ordinal, &dns)).collect(),
        data_nodes: data_nodes.map(|id| id.get()).collect(),
        trial_defaults: files::trial_defaults(spec),
    }
}

/// Lets the pod log in to the servers.
fn with_login(mut pod: PodSpec, Cluster { names, .. }: &Cluster) -> PodSpec {
    let password = secret_variable(env::OPERATOR_PASSWORD, names.operator_secret(), keys::PASSWORD);
    pod.containers.iter_mut().for_each(|container| container.env.get_or_insert_default().push(password.clone()));
    let authority = volumes::from_secret(&names.tls_secret(), &[keys::AUTHORITY]);
    pods::add_volume(&mut pod, Volume { name: layout::TLS_VOLUME.to_owned(), ..authority }, layout::TLS);
    pod
}

/// Builds the pod that sends one data node's files. It mounts that node's claim, and so runs on its machine.
fn sender(mut pod: PodSpec, cluster: &Cluster, ordinal: u8) -> PodSpec {
    let (name, member) = (data_volume(NodeType::Data), cluster.names.pod(NodeType::Data, ordinal));
    let claim = PersistentVolumeClaimVolumeSource { claim_name: format!("{name}-{member}"), read_only: None };
    pods::add_volume(
        &mut pod,
        Volume { name, persistent_volume_claim: Some(claim), ..Volume::default() },
        layout::DATA,
    );
    pods::place_beside(&mut pod, &member);
    // The kubelet would otherwise change the group of every file, under a node that runs.
    if let Some(security) = &mut pod.security_context {
        security.fs_group_change_policy = Some("OnRootMismatch".to_owned());
    }
    pod
}
