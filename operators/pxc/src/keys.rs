//! The labels, annotations and other names that the operator puts on objects. They are stored in users' clusters, so
//! none may change.

use quorate_common::certificates::{Signer, YEAR};

/// Signs the certificates, and marks them as ones that the operator may renew.
pub(crate) const SIGNER: Signer = Signer { organisation: "Quorate pxc-operator", leaf_life: YEAR };

pub(crate) const MANAGER: &str = "quorate-pxc";

// The labels that select a component's pods, and their values.
pub(crate) const NAME: &str = "app.kubernetes.io/name";
pub(crate) const PART_OF: &str = "app.kubernetes.io/part-of";
/// The value of both [`NAME`] and [`PART_OF`].
pub(crate) const APPLICATION: &str = "percona-xtradb-cluster";
pub(crate) const INSTANCE: &str = "app.kubernetes.io/instance";
pub(crate) const COMPONENT: &str = "app.kubernetes.io/component";
/// The [`COMPONENT`] of a single pod's Service.
pub(crate) const EXTERNAL_SERVICE: &str = "external-service";
pub(crate) const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub(crate) const MANAGED_BY_VALUE: &str = "percona-xtradb-cluster-operator";

// Annotations of pod templates, each of which restarts the pods when an input changes.
pub(crate) const CONFIGURATION_HASH: &str = "percona.com/configuration-hash";
pub(crate) const ENV_SECRET_HASH: &str = "percona.com/env-secret-config-hash";
pub(crate) const PASSWORDS_HASH: &str = "last-applied-secret";
pub(crate) const SSL_HASH: &str = "percona.com/ssl-hash";
pub(crate) const SSL_INTERNAL_HASH: &str = "percona.com/ssl-internal-hash";

/// An annotation of the database's pod template, which holds [`crate::engine::wire::PROTOCOL`]. Pods keep their agent
/// until their template changes, so a new value replaces agents that the operator can no longer work with.
pub(crate) const AGENT_PROTOCOL: &str = "pxc.quorate.dev/agent-protocol";

/// An annotation by which the user asks for a Service with no cluster IP.
pub(crate) const HEADLESS: &str = "percona.com/headless-service";

/// An annotation of each child: the hash of the object as last applied.
pub(crate) const LAST_CONFIG_HASH: &str = "percona.com/last-config-hash";
/// An annotation of `internal-<name>`, while passwords are being changed.
pub(crate) const ROTATION: &str = "pxc.quorate.dev/rotation";
/// An annotation of `internal-<name>`: the UID of the users Secret that was last seen with all its keys.
pub(crate) const USERS_SECRET_UID: &str = "pxc.quorate.dev/users-secret-uid";
/// An annotation of a StatefulSet whose configuration comes from the user's own Secret or ConfigMap. It holds that kind.
pub(crate) const USER_CONFIGURATION: &str = "pxc.quorate.dev/user-configuration";

// Annotations of the resource.
pub(crate) const DISCARD_DATA: &str = "pxc.quorate.dev/discard-data";
pub(crate) const FORCE_BOOTSTRAP: &str = "percona.com/force-bootstrap";
pub(crate) const SWITCHOVER: &str = "quorate.dev/switchover";
pub(crate) const RESIZING: &str = "percona.com/pvc-resize-in-progress";
