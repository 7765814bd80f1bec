//! The ports, paths and environment variables that the pod templates and the agent must agree on.

pub(crate) const MYSQL_PORT: u16 = 3306;
pub(crate) const MYSQLX_PORT: u16 = 33060;
/// MySQL's admin port. It accepts connections when the main port is full, and never expects a PROXY header.
pub(crate) const ADMIN_PORT: u16 = 33062;
/// The agent's HTTP port in both kinds of pod. No container declares it, because the original operator's pods have no
/// such port.
pub(crate) const AGENT_PORT: u16 = 33065;

pub(crate) const DATA: &str = "/var/lib/mysql";
/// Where the Secret `internal-<name>` is mounted. It has one file for each account, and the files [`CHALLENGE_KEY`] and
/// [`AUTHORITY`].
pub(crate) const USERS: &str = "/etc/mysql/mysql-users-secret";
/// The file with a random key that a caller must know before an agent answers any request about a password.
pub(crate) const CHALLENGE_KEY: &str = "challenge-key";
pub(crate) const USER_CONFIG: &str = "/etc/percona-xtradb-cluster.conf.d";
pub(crate) const AUTO_CONFIG: &str = "/etc/my.cnf.d";
pub(crate) const SSL: &str = "/etc/mysql/ssl";
pub(crate) const SSL_INTERNAL: &str = "/etc/mysql/ssl-internal";
pub(crate) const HOOK_SCRIPT: &str = "/opt/percona/hookscript";

/// Where a container that runs the agent mounts the volume `bin`, into which the init container copies the agent.
pub(crate) const PROGRAMS: &str = "/opt/quorate/bin";
pub(crate) const AGENT: &str = "/opt/quorate/bin/pxc-agent";
/// Where the agent's Secret is mounted. It holds [`TOKEN`], which signs the operator's orders to the agent, and a copy
/// of the certificate that the nodes use.
pub(crate) const AGENT_SECRET: &str = "/etc/mysql/agent-secret";
pub(crate) const TOKEN: &str = "token";
/// A key of the agent's Secret while a Restore is being installed. It holds the Restore's UID.
pub(crate) const RESTORE: &str = "restore";
/// The agent in the operator's own image.
pub(crate) const AGENT_IN_IMAGE: &str = "/pxc-agent";

// The keys of a TLS Secret.
pub(crate) const AUTHORITY: &str = "ca.crt";
pub(crate) const CERTIFICATE: &str = "tls.crt";
pub(crate) const KEY: &str = "tls.key";

// Environment variables that the database container has in addition to the original operator's.
pub(crate) const POD_NAME: &str = "POD_NAME";
pub(crate) const POD_NAMESPACE: &str = "POD_NAMESPACE";
pub(crate) const POD_UID: &str = "POD_UID";
pub(crate) const POD_IP: &str = "POD_IP";
/// Whether to use TLS: `true` or `false`. The agent cannot infer this from whether the Secrets exist, because all nodes
/// must switch together.
pub(crate) const TLS: &str = "PXC_TLS";
/// Is `true` if the server is to keep binary logs for point-in-time recovery, and is unset otherwise.
pub(crate) const KEEPS_LOGS: &str = "PXC_PITR";

/// The defaults that the agent gives either server. The user's options override them.
pub(crate) const DEFAULT_OPTIONS: &[&str] = &[
    "pid_file=/tmp/mysql.pid",
    "binlog_format=ROW",
    // Rows are replicated and not statements, so an account needs no SUPER to create a trigger or a function.
    "log_bin_trust_function_creators=ON",
    "default_storage_engine=InnoDB",
    "innodb_autoinc_lock_mode=2",
    // With a lower value, a power cut of all the machines loses writes that were acknowledged.
    "innodb_flush_log_at_trx_commit=1",
    // A proxy's checks must neither wait for DNS nor count towards blocking its address.
    "skip_name_resolve=ON",
    "host_cache_size=0",
    "max_connect_errors=4294967295",
];
/// The other options that the agent writes, and those that it uses while the server runs. They change only with a restart.
pub(crate) const OPTIONS_SET_AT_START: &str = "admin_address admin_port binlog_expire_logs_seconds datadir
    enforce_gtid_consistency enforce_storage_engine extra_max_connections extra_port gtid_domain_id gtid_mode
    ignore_db_dirs init_replica init_slave log_bin log_bin_index log_slave_updates max_binlog_size
    mysql_native_password mysqlx_socket port pxc_encrypt_cluster_traffic pxc_maint_mode pxc_maint_transition_period
    server_id slave_connections_needed_for_purge socket ssl_ca ssl_cert ssl_key sync_binlog wsrep_applier_threads
    wsrep_cluster_address wsrep_cluster_name wsrep_desync wsrep_gtid_mode wsrep_mode wsrep_node_address
    wsrep_node_incoming_address wsrep_node_name wsrep_on wsrep_provider wsrep_provider_options wsrep_reject_queries
    wsrep_slave_threads wsrep_sst_auth wsrep_sst_donor wsrep_sst_method wsrep_start_position";
/// The server's options that the agent sets after the user's, so that they cannot be changed.
pub(crate) const FIXED_OPTIONS: [&str; 8] = [
    "datadir",
    "wsrep_cluster_address",
    "wsrep_on",
    "wsrep_sst_auth",
    "extra_port",
    "admin_address",
    "admin_port",
    "pxc_encrypt_cluster_traffic",
];
/// With any of these options, a node could create or keep a primary component without an order from the operator.
pub(crate) const RESERVED_PROVIDER_OPTIONS: [&str; 4] =
    ["pc.recovery", "pc.bootstrap", "pc.ignore_sb", "pc.ignore_quorum"];

/// The user that PMM's client logs in as when its password is a service token, which only PMM 3 has.
pub(crate) const PMM_TOKEN_USER: &str = "service_token";
