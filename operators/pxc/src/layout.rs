//! The ports, paths and variables on which the pods' templates and the agent agree.

pub(crate) const MYSQL_PORT: u16 = 3306;
/// Has connections to spare when the main port has none, and never takes a PROXY header.
pub(crate) const ADMIN_PORT: u16 = 33062;
/// The agent's HTTP port in both kinds of pod. No container declares it, as the original's have no such port.
pub(crate) const AGENT_PORT: u16 = 33065;

pub(crate) const DATA: &str = "/var/lib/mysql";
/// The Secret `internal-<name>`: one file for each account, and the files [`CHALLENGE_KEY`] and [`AUTHORITY`].
pub(crate) const USERS: &str = "/etc/mysql/mysql-users-secret";
/// The random key without which an agent answers no question about a password.
pub(crate) const CHALLENGE_KEY: &str = "challenge-key";
pub(crate) const USER_CONFIG: &str = "/etc/percona-xtradb-cluster.conf.d";
pub(crate) const AUTO_CONFIG: &str = "/etc/my.cnf.d";
pub(crate) const SSL: &str = "/etc/mysql/ssl";
pub(crate) const SSL_INTERNAL: &str = "/etc/mysql/ssl-internal";
pub(crate) const HOOK_SCRIPT: &str = "/opt/percona/hookscript";

/// Where the database container finds what the init container left in the volume `bin`.
pub(crate) const PROGRAMS: &str = "/opt/quorate/bin";
pub(crate) const AGENT: &str = "/opt/quorate/bin/pxc-agent";
/// The agent's Secret. Its key [`TOKEN`] signs orders, and it holds a copy of the certificate that the nodes use.
pub(crate) const AGENT_SECRET: &str = "/etc/mysql/agent-secret";
pub(crate) const TOKEN: &str = "token";

// The keys of a TLS Secret.
pub(crate) const AUTHORITY: &str = "ca.crt";
pub(crate) const CERTIFICATE: &str = "tls.crt";
pub(crate) const KEY: &str = "tls.key";

// Variables of the database container, besides the original's.
pub(crate) const POD_NAME: &str = "POD_NAME";
pub(crate) const POD_NAMESPACE: &str = "POD_NAMESPACE";
pub(crate) const POD_UID: &str = "POD_UID";
pub(crate) const POD_IP: &str = "POD_IP";
/// `true` or `false`. The Secrets' presence cannot decide it, since all nodes must change together.
pub(crate) const TLS: &str = "PXC_TLS";
