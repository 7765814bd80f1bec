//! The ports, paths and environment variables inside a pod, which the pod templates and the agent must agree on.

pub(crate) const MANAGEMENT_PORT: u16 = 1186;
pub(crate) const SQL_PORT: u16 = 3306;
/// The port on which the agent of a data node or a server reports how full its volume is.
pub(crate) const VOLUME_PORT: u16 = 7374;

/// The container that copies the agent.
pub(crate) const INSTALLER: &str = "ndb-pod-init-container";
/// The path of the agent in the operator's image.
pub(crate) const AGENT_SOURCE: &str = "/ndb-agent";
pub(crate) const AGENT_DIRECTORY: &str = "/var/lib/ndb/bin";
pub(crate) const AGENT: &str = "/var/lib/ndb/bin/ndb-agent";

pub(crate) const WORK: &str = "/var/lib/ndb/run";
pub(crate) const DATA: &str = "/var/lib/ndb/data";
/// The directory of `config.ini`.
pub(crate) const CONFIG: &str = "/var/lib/ndb/config";
/// The directory of `my.cnf`.
pub(crate) const MY_CNF: &str = "/var/lib/ndb/cnf";
pub(crate) const INIT_SCRIPTS: &str = "/docker-entrypoint-initdb.d/";
/// The directory of the file `password`, which is the key for encryption at rest.
pub(crate) const ENCRYPTION: &str = "/var/lib/ndb/tde";
/// The directory of the CA certificate and, in a server's pod, of the server's certificate and key.
pub(crate) const TLS: &str = "/var/lib/ndb/tls";
/// The volume that is mounted at [`TLS`].
pub(crate) const TLS_VOLUME: &str = "ndb-tls-vol";
/// A name in every server's certificate. Connections to a pod use its IP address, which the certificate cannot list, so
/// they verify this name instead.
pub(crate) const SERVER_NAME: &str = "localhost";

/// The names of environment variables.
pub(crate) mod env {
    // These are set in every container.
    pub(crate) const POD_IP: &str = "NDB_POD_IP";
    pub(crate) const POD_NAME: &str = "NDB_POD_NAME";
    pub(crate) const POD_NAMESPACE: &str = "NDB_POD_NAMESPACE";
    pub(crate) const CONNECT_STRING: &str = "NDB_CONNECTSTRING";
    pub(crate) const DOMAIN: &str = "NDB_CLUSTER_DOMAIN";
    pub(crate) const HEADLESS_SERVICES: &str = "NDB_HEADLESS_SERVICES";
    pub(crate) const REDUNDANCY: &str = "NDB_REDUNDANCY_LEVEL";
    /// This is set in every container of a server pod.
    pub(crate) const POOL_SIZE: &str = "NDB_CONNECTION_POOL_SIZE";
    /// The oldest version of `config.ini` that a management container may start from.
    pub(crate) const CONFIG_VERSION: &str = "NDB_CONFIG_VERSION";
    // These two are set in a data node's container.
    pub(crate) const KEY_ID: &str = "NDB_KEY_ID";
    pub(crate) const LAYOUT_ID: &str = "NDB_LAYOUT_ID";
    /// This is set in a data node's container, and in the container that initialises a server.
    pub(crate) const READER_PASSWORD: &str = "NDB_READER_PASSWORD";
    /// This is set in the Job of a Backup or a Restore, with the operator's password. It holds a `Topology` as JSON.
    pub(crate) const TOPOLOGY: &str = "NDB_TOPOLOGY";

    // These are set in the container that initialises a server.
    pub(crate) const ROOT_PASSWORD: &str = "MYSQL_ROOT_PASSWORD";
    pub(crate) const OPERATOR_PASSWORD: &str = "NDB_OPERATOR_PASSWORD";
}
