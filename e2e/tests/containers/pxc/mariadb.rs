//! The node's agent with MariaDB.

use anyhow::{Context, Result};
use serde_json::Value;

use super::node::{Node, OPTIONS};
use crate::lab::{Lab, shell};

#[tokio::test]
async fn by_default_each_commit_is_flushed_and_only_replicated_tables_can_be_made() -> Result<()> {
    let lab = Lab::new().await?;
    let node = Node::start(&lab, "").await?;
    node.bootstrap().await?;
    assert_eq!(node.sql("SELECT @@innodb_flush_log_at_trx_commit").await?, "1");
    node.sql("CREATE DATABASE app; CREATE TABLE app.kept (n INT PRIMARY KEY)").await?;
    for (statement, error) in [
        ("CREATE TABLE app.lost (n INT PRIMARY KEY) ENGINE = MyISAM", "ERROR 1290"),
        ("CREATE TABLE app.lost (n INT PRIMARY KEY) ENGINE = Aria", "ERROR 1290"),
        ("CREATE TABLE app.lost ENGINE = MyISAM SELECT 1 AS n", "ERROR 1290"),
        ("SET sql_mode = ''; CREATE TABLE app.lost ENGINE = MyISAM SELECT 1 AS n", "ERROR 1290"),
        ("ALTER TABLE app.kept ENGINE = MyISAM", "ERROR 4165"),
    ] {
        let refusal = node.sql(statement).await.err().with_context(|| format!("the server allowed {statement}"))?;
        assert!(refusal.to_string().contains(error), "{refusal}");
    }
    node.sql("CREATE TABLE app.copy SELECT * FROM app.kept").await?;
    Ok(())
}

#[tokio::test]
async fn a_users_file_with_a_byte_order_mark_and_no_header_overrides_the_defaults() -> Result<()> {
    let lab = Lab::new().await?;
    let node = Node::start(&lab, "\u{FEFF}innodb_flush_log_at_trx_commit=0\n").await?;
    node.bootstrap().await?;
    assert_eq!(node.sql("SELECT @@innodb_flush_log_at_trx_commit").await?, "0");
    Ok(())
}

#[tokio::test]
async fn bad_options_are_reported_before_the_volume_is_touched() -> Result<()> {
    const FINGERPRINT: &str = "cd /var/lib/mysql && find . -printf '%p %s %T@\\n' | sort | sha256sum";
    let lab = Lab::new().await?;
    let node = Node::start(&lab, "").await?;
    node.bootstrap().await?;
    node.sql("CREATE DATABASE app; CREATE TABLE app.kept (n INT PRIMARY KEY); INSERT INTO app.kept VALUES (7)").await?;
    node.sql("INSTALL SONAME 'server_audit'").await?;

    // After a kill, the agent's first step would be to run the server on the volume, to find its position.
    node.container.stop_with_timeout(Some(0)).await?;
    node.volumes.write(OPTIONS, "[mysqld]\nmax_conections=77\n")?;
    node.container.start().await?;
    node.refuses("unknown variable 'max_conections=…'").await?;
    let before = shell(&node.container, FINGERPRINT).await?;
    node.volumes.write(OPTIONS, "[mysqld]\ninnodb_flush_method=sideways\n")?;
    node.refuses("'sideways' to 'innodb-flush-method'").await?;
    node.volumes.write(OPTIONS, "[mysqld]\ndefault_storage_engine=InoDB\n")?;
    node.refuses("storage engine: InoDB").await?;
    node.volumes.write(OPTIONS, "[mysqld]\nwsrep_provider_options=gcache.dir=/var/lib/mysql;gcache.sise=1G\n")?;
    node.refuses("Unrecognized parameter 'gcache.sise'").await?;
    assert_eq!(shell(&node.container, FINGERPRINT).await?, before);

    // This option belongs to a plugin that is recorded only in the data directory.
    node.volumes.write(OPTIONS, "[mysqld]\nserver_audit_events=CONNECT\nwsrep_provider_options=pc.weight=2\n")?;
    node.bootstrap().await?;
    assert_eq!(node.sql("SELECT n, @@server_audit_events FROM app.kept").await?, "7\tCONNECT");
    assert_eq!(node.report().await?["optionError"], Value::Null);
    Ok(())
}

#[tokio::test]
async fn a_new_database_can_have_a_named_time_zone_as_its_default() -> Result<()> {
    let lab = Lab::new().await?;
    let node = Node::start(&lab, "default_time_zone=Asia/Kolkata").await?;
    node.bootstrap().await?;
    assert_eq!(node.sql("SELECT FROM_UNIXTIME(86400)").await?, "1970-01-02 05:30:00");
    Ok(())
}

#[tokio::test]
async fn a_database_that_has_no_time_zones_gets_them_at_its_next_start() -> Result<()> {
    const CONVERT: &str = "SELECT CONVERT_TZ('2030-01-01 12:00', 'UTC', 'Australia/Sydney')";
    let lab = Lab::new().await?;
    let node = Node::start(&lab, "").await?;
    node.bootstrap().await?;
    assert_eq!(node.sql(CONVERT).await?, "2030-01-01 23:00:00");
    node.sql("SET wsrep_on = OFF; DELETE FROM mysql.time_zone_name").await?;
    node.container.stop_with_timeout(Some(0)).await?;
    node.container.start().await?;
    node.bootstrap().await?;
    assert_eq!(node.sql(CONVERT).await?, "2030-01-01 23:00:00");
    Ok(())
}
