//! Builds the child objects of a ReplicatedStateMachine (RSM), with one file for each kind.

pub(crate) mod backups;
pub(crate) mod budget;
pub(crate) mod defaults;
pub(crate) mod env;
pub(crate) mod job;
pub(crate) mod probe;
pub(crate) mod secret;
pub(crate) mod services;
pub(crate) mod stateful_set;
#[cfg(test)]
mod tests;

use k8s_openapi::{
    api::core::v1::{EnvVar, SecurityContext},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{Resource, api::ObjectMeta};
use quorate_common::{agent_image::NOTE, child::Kind, parts::pairs as labels, replacement::REBUILD};

use crate::{
    crd::ReplicatedStateMachine,
    group::{Group, Labels},
    keys,
};

pub(crate) use quorate_common::child::kinds::{BUDGET, CLAIM, CONFIG_MAP, POD, SECRET, SERVICE, STATEFUL_SET};
pub(crate) const JOB: Kind = Kind::of::<k8s_openapi::api::batch::v1::Job>();

/// The labels by which a KubeBlocks Cluster finds a component's pods.
const COMPAT_SELECTOR: [&str; 3] =
    ["app.kubernetes.io/managed-by", "app.kubernetes.io/instance", "apps.kubeblocks.io/component-name"];
const COMPONENT: &str = "app.kubernetes.io/component";

/// Which child an annotation of the RSM is copied to, as selected by the suffix of its key.
#[derive(Clone, Copy)]
enum Scope {
    StatefulSet,
    Suffix(&'static str),
}

/// Builds a child's metadata. The common labels override `labels`, and the RSM's annotations for `scope` override
/// `annotations`.
fn metadata(
    group: &Group,
    name: String,
    mut labels: Labels,
    mut annotations: Labels,
    scope: Option<Scope>,
) -> ObjectMeta {
    labels.extend(common_labels(group));
    annotations.extend(group.metadata.annotations.iter().flatten().filter_map(|(key, value)| {
        let key = match scope? {
            Scope::StatefulSet => Some(key.as_str())
                .filter(|key| !key.ends_with(".rsm") && ![keys::SWITCHOVER, REBUILD, NOTE].contains(key)),
            Scope::Suffix(suffix) => key.strip_suffix(suffix),
        };
        Some((key?.to_owned(), value.clone()))
    }));
    let owner = OwnerReference { controller: Some(true), block_owner_deletion: Some(true), ..owner_reference(group) };
    ObjectMeta {
        name: Some(name),
        namespace: group.metadata.namespace.clone(),
        labels: Some(labels).filter(|labels| !labels.is_empty()),
        annotations: Some(annotations).filter(|annotations| !annotations.is_empty()),
        owner_references: Some(vec![owner]),
        ..ObjectMeta::default()
    }
}

/// Returns an owner reference to the RSM that does not mark it as the controller.
pub(crate) fn owner_reference(group: &Group) -> OwnerReference {
    OwnerReference {
        api_version: ReplicatedStateMachine::api_version(&()).into_owned(),
        kind: ReplicatedStateMachine::kind(&()).into_owned(),
        name: group.name.to_owned(),
        uid: group.uid.to_owned(),
        ..OwnerReference::default()
    }
}

fn common_labels(group: &Group) -> Labels {
    if group.settings.compatibility_mode {
        own_labels(group, COMPAT_SELECTOR.into_iter().chain(["app.kubernetes.io/name", COMPONENT]))
    } else {
        labels([(keys::MANAGED_BY, keys::MANAGED_BY_VALUE), (keys::INSTANCE, group.name)])
    }
}

/// Returns the RSM's own labels that have one of these `keys`.
fn own_labels<'a>(group: &Group, keys: impl IntoIterator<Item = &'a str>) -> Labels {
    keys.into_iter().filter_map(|key| Some((key.to_owned(), group.label(key)?.clone()))).collect()
}

/// Returns the credential as two environment variables with these names, or nothing if the spec has no credential.
fn credential_variables(group: &Group, [username, password]: [&str; 2]) -> Vec<EnvVar> {
    let parts = group.spec.credential.iter().flat_map(|it| [(username, &it.username), (password, &it.password)]);
    parts
        .map(|(name, part)| EnvVar {
            name: name.to_owned(),
            value: part.value.clone().filter(|value| !value.is_empty()),
            value_from: part.value_from.clone(),
        })
        .collect()
}

/// Returns the security context for an action that runs `image`, copied from the template's container with that image,
/// if there is one. An action cannot set its own, and a Pod Security profile may refuse it without one. The context of
/// a different image is not used, because it might keep this image from starting.
fn restrictions(group: &Group, image: &str) -> Option<SecurityContext> {
    let container = group.spec.containers().iter().find(|container| container.image.as_deref() == Some(image))?;
    let context = container.security_context.clone().unwrap_or_default();
    // The action lacks that container's volumes, so it may need to write to the root file system. It never needs to be
    // privileged.
    Some(SecurityContext { read_only_root_filesystem: None, privileged: None, ..context })
}

const CREDENTIAL: [&str; 2] = ["KB_RSM_USERNAME", "KB_RSM_PASSWORD"];
const IF_NOT_PRESENT: &str = "IfNotPresent";
