//! The pods of the Jobs that take and restore backups.

use k8s_openapi::api::core::v1::{Affinity, Container, PersistentVolumeClaim, PodSpec};
use kube::ResourceExt;
use quorate_backup::EngineVersion;
use quorate_backup_controller::{MemberVolume, Staging, Target, pods};
use quorate_common::{
    health::MemberState,
    parts::{empty_dir, given, variable},
};

use super::{
    job::environment,
    probe::{self, INSTALLED_AGENT, MOUNT_PATH, VOLUME},
    restrictions,
};
use crate::{
    agent::{Commands, DATA_DIRECTORY},
    backups::Actions,
    crd::{Ordinal, Status},
    group::Group,
    plan::Record,
};

const TEMPORARY_DIRECTORY: &str = "/run/rsm/tmp";

pub(crate) fn target(group: &Group, status: &Status) -> Target {
    let settings = group.spec.backup_settings().cloned();
    let actions = match group.spec.backup_actions() {
        Ok(actions) => actions,
        Err(mistakes) => return Target { settings, mistakes, ..Target::default() },
    };
    let (leader, source) = leader_and_source(group, status);
    Target {
        settings,
        engine: Some(EngineVersion { name: actions.format.to_owned(), version: String::new() }),
        pod: with_actions(like_a_member(group, actions.image), group, &actions, (leader, source)),
        staging: actions.volume.map(|volume| staging(group, status, &actions, volume, leader)),
        ..Target::default()
    }
}

/// Returns the leader, and the member to copy from. That is a voter which follows the leader, if one serves.
fn leader_and_source(group: &Group, status: &Status) -> (Ordinal, Ordinal) {
    let serving = status.members.iter().filter(|member| member.state == MemberState::Serving);
    let mut roles = serving.filter_map(|it| Some((group.ordinal(&it.name)?, group.spec.role(it.role.as_ref()?)?)));
    let leader = roles.clone().find(|(_, role)| role.is_leader).map_or(0, |(ordinal, _)| ordinal);
    (leader, roles.find(|(_, role)| role.can_vote && !role.is_leader).map_or(leader, |(ordinal, _)| ordinal))
}

fn staging(
    group: &Group,
    status: &Status,
    actions: &Actions,
    data: &PersistentVolumeClaim,
    leader: Ordinal,
) -> Staging {
    let mut pod = with_actions(like_a_member(group, actions.image), group, actions, (leader, 0));
    let engine = engine_container(group, data);
    // The files must belong to the engine's user, which may be that of its image.
    let mut puller =
        like_a_member(group, engine.and_then(|it| it.image.as_deref()).unwrap_or(group.spec.engine_image()));
    // An action may start the engine on the data. The puller binds the new claim, so it needs a machine that has room
    // for the engine.
    if let Some(own) = engine.and_then(|it| given(it.resources.clone()?)).map(pods::with_room_for_agent) {
        pod.containers.iter_mut().chain(&mut puller.containers).for_each(|it| it.resources = Some(own.clone()));
    }
    let volume = |ordinal| {
        let pod = group.pod_name(ordinal);
        let is_mounted = status.members.iter().any(|member| member.name == pod && member.node.is_some());
        MemberVolume { claim: format!("{}-{pod}", data.name_any()), pod, is_mounted }
    };
    let members = Record::of(status).membership.pods().max(group.spec.replicas);
    Staging {
        recipe: actions.recipe(data),
        claim: data.spec.as_ref().map(pods::claim_like).unwrap_or_default(),
        mount_path: DATA_DIRECTORY,
        pod,
        checking_resources: None,
        puller,
        volumes: (0..members).map(volume).collect(),
    }
}

/// Returns the first of the user's containers that mounts the data.
fn engine_container<'a>(group: &Group<'a>, data: &PersistentVolumeClaim) -> Option<&'a Container> {
    let mounts_data =
        |container: &&Container| container.volume_mounts.iter().flatten().any(|it| it.name == data.name_any());
    group.spec.containers().iter().find(mounts_data)
}

/// Builds a pod that runs the agent in `image`, with the privileges of a membership action, on the members' machines.
fn like_a_member(group: &Group, image: &str) -> PodSpec {
    let (members, context) = (group.spec.template.spec.clone().unwrap_or_default(), restrictions(group, image));
    let fs_group = members.security_context.as_ref().and_then(|it| it.fs_group).or(group.default_fs_group());
    let mut security = members.security_context.filter(|_| context.is_some()).unwrap_or_default();
    security.fs_group = fs_group;
    let node_affinity = members.affinity.and_then(|affinity| affinity.node_affinity);
    let mut pod = PodSpec {
        init_containers: Some(vec![probe::installer(group, &group.settings.agent_image)]),
        containers: vec![Container { security_context: context, ..pods::agent(image, INSTALLED_AGENT) }],
        security_context: given(security),
        image_pull_secrets: group.settings.hosting.pull_secrets_after(&members.image_pull_secrets.unwrap_or_default()),
        tolerations: members.tolerations,
        node_selector: members.node_selector,
        affinity: given(Affinity { node_affinity, ..Affinity::default() }),
        runtime_class_name: members.runtime_class_name,
        ..PodSpec::default()
    };
    pods::add_volume(&mut pod, empty_dir(VOLUME), MOUNT_PATH);
    pod
}

fn with_actions(mut pod: PodSpec, group: &Group, actions: &Actions, (leader, target): (Ordinal, Ordinal)) -> PodSpec {
    let commands = Commands {
        format: actions.format.to_owned(),
        domain: group.headless_name(),
        backup: actions.backup.command.clone(),
        restore: actions.restore.command.clone(),
        verify: actions.verify.map(|action| action.command.clone()),
    };
    let own = [variable("TMPDIR", TEMPORARY_DIRECTORY), pods::json_variable(Commands::VARIABLE, &commands)];
    if let Some(container) = pod.containers.first_mut() {
        container.env = Some(environment(group, leader, target).into_iter().chain(own).collect());
    }
    pods::add_volume(&mut pod, empty_dir("tmp"), TEMPORARY_DIRECTORY);
    pod
}
