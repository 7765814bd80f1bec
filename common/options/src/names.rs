//! What a running server cannot tell about its options. The lists come from comparing `--help --verbose` with the
//! variables of MariaDB 11.8 and MySQL 9.6. A word that ends in `*` stands for every name with that start.

/// Options that a server accepts at its start, although it has no variable or plugin of that name.
const ONLY_AT_START: &str = "allow_suspicious_udfs ansi binlog_do_db binlog_ignore_db character_set_client_handshake
    check_table_functions chroot console debug* default_time_zone des_key_file early_plugin_load external_locking
    feedback_* flashback getopt_prefix_matching grant_tables host_cache init_rpl_role innodb_status_file keyring_*
    language log_basename log_ddl_recovery log_isam log_short_format log_slow_admin_statements log_tc* master_*
    memlock myisam_block_size ndb* new old_style_user_limits performance_schema_* plugin_* port_open_timeout
    replicate_* safe_mode safe_user_create show_replica_auth_info show_slave_auth_info silent_startup slave_start ssl
    stack_trace super_large_pages symbolic_links sysdate_is_now table_cache tc_heuristic_recover temp_pool upgrade user
    validate_user_plugins";

/// Variables that `SET GLOBAL` accepts, but with which in its option file a server does not start.
const NEVER_AT_START: &str = "character_set_client character_set_connection character_set_database
    character_set_results check_constraint_checks collation_connection collation_database
    default_collation_for_utf8mb4 foreign_key_checks gtid_binlog_state gtid_purged gtid_slave_pos keyring_operations
    max_insert_delayed_threads profiling rbr_exec_mode sql_auto_is_null sql_big_selects sql_buffer_result sql_if_exists
    sql_log_bin sql_log_off sql_notes sql_quote_show_create sql_replica_skip_counter sql_select_limit
    sql_slave_skip_counter sql_warnings storage_engine system_versioning_asof time_zone tx_isolation tx_read_only
    unique_checks";

/// Options for which `SET GLOBAL` does something else than a start does, or accepts other values.
const DIFFERENT_AT_START: &str = "admin_ssl* admin_tls* enforce_gtid_consistency gtid_mode innodb_monitor_* ssl* tls_*";

/// Variables that change each other, or whose default a start derives from others. Only a start gives them the values
/// that the file means.
const LINKED: &str = "character_set_server collation_server host_cache_size innodb_io_capacity_max
    table_definition_cache thread_cache_size";

/// Options that add other options.
const LOADS_PLUGINS: &str = "early_plugin_load plugin_*";

/// The words that may come before an option's name, other than `loose_`.
const MODIFIERS: [&str; 5] = ["skip_", "disable_", "enable_", "maximum_", "autoset_"];

pub(crate) fn is_in(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|word| word.strip_suffix('*').map_or(word == name, |start| name.starts_with(start)))
}

pub(crate) fn exists_only_at_start(name: &str) -> bool {
    is_in(ONLY_AT_START, name)
}

pub(crate) fn is_no_option(name: &str) -> bool {
    is_in(NEVER_AT_START, name)
}

pub(crate) fn differs_at_start(name: &str) -> bool {
    is_in(DIFFERENT_AT_START, name)
}

pub(crate) fn is_linked(name: &str) -> bool {
    is_in(LINKED, name)
}

pub(crate) fn loads_plugins(name: &str) -> bool {
    is_in(LOADS_PLUGINS, name)
}

/// Returns the name without a word such as `skip_`.
pub(crate) fn unmodified(name: &str) -> &str {
    MODIFIERS.iter().find_map(|word| name.strip_prefix(word)).unwrap_or(name)
}
