//! Labels, annotations and keys that are stored in the cluster. Later releases must still read them.

pub(crate) const MANAGER: &str = "quorate-ndb";

/// On everything that is made for a resource, with its name as the value.
pub(crate) const CLUSTER: &str = "mysql.oracle.com/v1";
pub(crate) const NODE_TYPE: &str = "mysql.oracle.com/node-type";
pub(crate) const RESOURCE_TYPE: &str = "mysql.oracle.com/resource-type";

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

/// In the ConfigMap.
pub(crate) const SNAPSHOT: &str = "spec.json";
/// In every Secret that a resource uses.
pub(crate) const PASSWORD: &str = "password";
/// In the operator's Secret, for the account with which data nodes read `ndbinfo`.
pub(crate) const READER_PASSWORD: &str = "ndbinfo-password";
