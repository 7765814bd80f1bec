//! Labels, annotations and keys that are stored in the cluster. Later releases must still read them.

use quorate_common::certificates::{AUTHORITY_LIFE, Signer};

/// Signs the servers' certificate. A renewal restarts the servers, so the certificate lasts as long as its CA.
pub(crate) const SIGNER: Signer = Signer { organisation: "Quorate ndb-operator", leaf_life: AUTHORITY_LIFE };

pub(crate) const MANAGER: &str = "quorate-ndb";

/// The value of `app.kubernetes.io/managed-by` on the Jobs, pods and claims of Backups and Restores.
pub(crate) const BACKUPS_MANAGED_BY: &str = "ndb-operator";

/// A label of every object that is created for a resource. Its value is the resource's name.
pub(crate) const CLUSTER: &str = "mysql.oracle.com/v1";
pub(crate) const NODE_TYPE: &str = "mysql.oracle.com/node-type";
pub(crate) const RESOURCE_TYPE: &str = "mysql.oracle.com/resource-type";

/// A label that users put on pods that may reach the management and data nodes. Its value is the resource's name.
pub(crate) const CLIENT: &str = "quorate.dev/ndb-client";

/// An annotation of the resource. With `true`, nodes that have no `pvcSpec` keep their files on an `emptyDir`.
pub(crate) const EPHEMERAL: &str = "quorate.dev/ephemeral-storage";
/// A finalizer that the user may add to the resource, so that its PVCs and generated Secrets are deleted with it.
pub(crate) const DELETE_CLAIMS: &str = "quorate.dev/delete-pvc";

/// An annotation of the generated Secrets, which have no owner reference. Its value is the resource's name.
pub(crate) const GENERATED_FOR: &str = "quorate.dev/generated-for";

// Annotations of the data nodes' PVCs. They describe the node groups that the files belong to.
pub(crate) const DATA_NODES: &str = "quorate.dev/data-nodes";
pub(crate) const REDUNDANCY: &str = "quorate.dev/redundancy-level";

// Annotations of StatefulSets.
pub(crate) const GENERATION: &str = "mysql.oracle.com/last-applied-config-generation";
pub(crate) const ADDING_NODES: &str = "mysql.oracle.com/add-node-online-in-progress";
pub(crate) const ROOT_SECRET: &str = "mysql.oracle.com/root-password-secret";
// These three record which accounts have been set on the servers. They are written with a patch, so a server-side apply
// cannot remove them.
pub(crate) const ROOT_HOST: &str = "mysql.oracle.com/root-host";
pub(crate) const ROOT_GENERATION: &str = "mysql.oracle.com/root-user-generation";
pub(crate) const ACCOUNTS: &str = "quorate.dev/accounts-id";

// Annotations of pod templates.
pub(crate) const CONFIG_VERSION: &str = "mysql.oracle.com/last-applied-mysql-cluster-config-version";
pub(crate) const MY_CNF_VERSION: &str = "mysql.oracle.com/last-applied-my-cnf-config-version";
pub(crate) const KEY_ID: &str = "quorate.dev/key-id";
/// The annotation of a data pod with the id of the layout of its files.
pub(crate) const LAYOUT_ID: &str = "quorate.dev/layout-id";
pub(crate) const CERTIFICATE_ID: &str = "quorate.dev/certificate-id";

/// The ConfigMap's key for its copy of the snapshot.
pub(crate) const SNAPSHOT: &str = "spec.json";
/// The key of the password in every password Secret that a resource uses.
pub(crate) const PASSWORD: &str = "password";
/// A key of the operator's Secret: the password of the account with which data nodes read `ndbinfo`.
pub(crate) const READER_PASSWORD: &str = "ndbinfo-password";
/// A key of the operator's Secret: a copy of root's generated password, used to restore root's Secret if it is deleted.
pub(crate) const ROOT_PASSWORD: &str = "root-password";

// Keys of the Secret that holds the servers' certificate.
pub(crate) const AUTHORITY: &str = "ca.crt";
/// The operator's Secret keeps a copy under the same key.
pub(crate) const AUTHORITY_KEY: &str = "ca.key";
pub(crate) const CERTIFICATE: &str = "tls.crt";
pub(crate) const CERTIFICATE_KEY: &str = "tls.key";
