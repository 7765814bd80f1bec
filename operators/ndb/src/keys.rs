//! Labels, annotations and keys that are stored in the cluster. Later releases must still read them.

use quorate_common::certificates::{AUTHORITY_LIFE, Signer};

/// Makes the servers' certificate. A renewal restarts the servers, so the certificate lasts as long as its authority.
pub(crate) const SIGNER: Signer = Signer { organisation: "Quorate ndb-operator", leaf_life: AUTHORITY_LIFE };

pub(crate) const MANAGER: &str = "quorate-ndb";

/// On everything that is made for a resource, with its name as the value.
pub(crate) const CLUSTER: &str = "mysql.oracle.com/v1";
pub(crate) const NODE_TYPE: &str = "mysql.oracle.com/node-type";
pub(crate) const RESOURCE_TYPE: &str = "mysql.oracle.com/resource-type";

/// On the user's pods that may reach the management and data nodes, with the resource's name as the value.
pub(crate) const CLIENT: &str = "quorate.dev/ndb-client";

/// An annotation of the resource. With `true`, nodes that have no `pvcSpec` keep their files on an `emptyDir`.
pub(crate) const EPHEMERAL: &str = "quorate.dev/ephemeral-storage";
/// A finalizer that the user may give the resource, to have its claims and generated Secrets deleted with it.
pub(crate) const DELETE_CLAIMS: &str = "quorate.dev/delete-pvc";

/// An annotation of the generated Secrets, with the resource's name as the value. They have no owner reference.
pub(crate) const GENERATED_FOR: &str = "quorate.dev/generated-for";

// Annotations of the data nodes' claims. They describe the node groups that the files belong to.
pub(crate) const DATA_NODES: &str = "quorate.dev/data-nodes";
pub(crate) const REDUNDANCY: &str = "quorate.dev/redundancy-level";

// Annotations of StatefulSets.
pub(crate) const GENERATION: &str = "mysql.oracle.com/last-applied-config-generation";
pub(crate) const ADDING_NODES: &str = "mysql.oracle.com/add-node-online-in-progress";
pub(crate) const ROOT_SECRET: &str = "mysql.oracle.com/root-password-secret";
// These three say what the servers have been told. They are patched in, so no apply can drop them.
pub(crate) const ROOT_HOST: &str = "mysql.oracle.com/root-host";
pub(crate) const ROOT_GENERATION: &str = "mysql.oracle.com/root-user-generation";
pub(crate) const ACCOUNTS: &str = "quorate.dev/accounts-id";

// Annotations of pod templates.
pub(crate) const CONFIG_VERSION: &str = "mysql.oracle.com/last-applied-mysql-cluster-config-version";
pub(crate) const MY_CNF_VERSION: &str = "mysql.oracle.com/last-applied-my-cnf-config-version";
pub(crate) const KEY_ID: &str = "quorate.dev/key-id";
pub(crate) const CERTIFICATE_ID: &str = "quorate.dev/certificate-id";

/// In the ConfigMap.
pub(crate) const SNAPSHOT: &str = "spec.json";
/// In every Secret that a resource uses.
pub(crate) const PASSWORD: &str = "password";
/// In the operator's Secret, for the account with which data nodes read `ndbinfo`.
pub(crate) const READER_PASSWORD: &str = "ndbinfo-password";
/// In the operator's Secret: a copy of root's generated password, from which a deleted Secret is restored.
pub(crate) const ROOT_PASSWORD: &str = "root-password";

// In the Secret of the servers' certificate.
pub(crate) const AUTHORITY: &str = "ca.crt";
pub(crate) const AUTHORITY_KEY: &str = "ca.key";
pub(crate) const CERTIFICATE: &str = "tls.crt";
pub(crate) const CERTIFICATE_KEY: &str = "tls.key";
