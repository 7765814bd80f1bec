//! The security contexts of hardened pods, which meet the Pod Security Standard `restricted`.

use k8s_openapi::api::core::v1::{Capabilities, PodSecurityContext, SeccompProfile, SecurityContext};

use crate::snapshot::Hardening;

/// Whether a container may write to its root file system.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    ReadOnly,
    Writable,
}

pub(super) fn of_pod(hardening: Hardening) -> Option<PodSecurityContext> {
    let identity = match hardening {
        Hardening::Off => return None,
        Hardening::As(identity) => Some(identity),
        Hardening::AsAssigned => None,
    };
    Some(PodSecurityContext {
        run_as_non_root: Some(true),
        run_as_user: identity.map(|it| it.user.into()),
        run_as_group: identity.map(|it| it.group.into()),
        fs_group: identity.map(|it| it.fs_group.into()),
        seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".to_owned(), localhost_profile: None }),
        ..PodSecurityContext::default()
    })
}

pub(super) fn of_container(hardening: Hardening, root: Root) -> Option<SecurityContext> {
    (hardening != Hardening::Off).then(|| SecurityContext {
        privileged: Some(false),
        allow_privilege_escalation: Some(false),
        capabilities: Some(Capabilities { drop: Some(vec!["ALL".to_owned()]), add: None }),
        read_only_root_filesystem: Some(root == Root::ReadOnly),
        ..SecurityContext::default()
    })
}
