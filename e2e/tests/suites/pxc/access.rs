//! Phases about who can connect, and how: TLS, accounts and passwords.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Patch, PatchParams};
use quorate_e2e::eventually;
use serde_json::json;

use super::database::{Database, READERS, WRITER};
use crate::mysql::{ACCESS_DENIED, COMMAND_DENIED};

/// Every login here has already checked the certificate against the cluster's authority and the Service's name.
pub(super) async fn traffic_is_encrypted(db: &Database<'_>) -> Result<()> {
    for service in [WRITER, READERS] {
        let version = db.through(service).await?.status("Ssl_version").await?;
        ensure!(version.starts_with("TLS"), "a session through {service} has the protocol '{version}'");
    }
    // A handshake with the replication port proves more than the server's settings do.
    const HANDSHAKE: &str = "cd /etc/mysql/ssl-internal && timeout 10 openssl s_client -brief -verify_return_error \
        -CAfile ca.crt -cert tls.crt -key tls.key -connect $(hostname -i):4567 2>&1 </dev/null | grep -a ^Verification";
    for node in db.nodes().await? {
        let said = node.exec(&["sh", "-c", HANDSHAKE]).await;
        let said = said.with_context(|| format!("{} does not replicate over TLS", node.name))?;
        ensure!(said.trim() == "Verification: OK", "the replication port of {} gives {said}", node.name);
    }
    // The proxies verify the nodes with the same authority, and have no password but the one that they use.
    let in_proxy = async |command: &str| {
        db.namespace.kubectl(&["exec", "db-haproxy-0", "-c", "haproxy", "--", "sh", "-c", command]).await
    };
    let authority = in_proxy("cat /etc/mysql/mysql-users-secret/ca.crt").await?;
    ensure!(authority.trim() == db.secret("db-ssl-internal", "ca.crt").await?.trim(), "a proxy has another authority");
    let files = in_proxy("ls /etc/mysql/mysql-users-secret; test ! -e /var/run/secrets/kubernetes.io").await?;
    ensure!(files.split_whitespace().eq(["ca.crt", "challenge-key", "monitor"]), "a proxy mounts {files}");
    Ok(())
}

pub(super) async fn only_the_documented_accounts_exist(db: &Database<'_>) -> Result<()> {
    // MariaDB keeps a locked account as the owner of its views. `app` is the test's client.
    const LOGINS: &str = "SELECT CONCAT(user, '@', host) FROM mysql.global_priv \
        WHERE NOT JSON_CONTAINS(priv, '{\"account_locked\": true}') AND NOT JSON_CONTAINS(priv, '{\"is_role\": true}') \
        ORDER BY user, host";
    let root = db.through(WRITER).await?;
    let logins: Vec<String> = root.rows(LOGINS).await?;
    let expected = ["app@%", "monitor@%", "operator@%", "replication@%", "root@%", "root@localhost", "xtrabackup@%"];
    ensure!(logins == expected, "the logins are {logins:?}");
    let databases: Vec<String> = root.rows("SHOW DATABASES").await?;
    let expected = ["app", "information_schema", "mysql", "performance_schema", "sys"];
    ensure!(databases == expected, "the databases are {databases:?}");

    // Whether it may do everything, and whether it may pass that on.
    for (user, all, grants) in [
        ("root", true, true),
        ("operator", true, true),
        ("xtrabackup", true, false),
        ("monitor", false, false),
        ("replication", false, false),
    ] {
        let login = root.with_account(user, &db.secret("db-secrets", user).await?);
        let rights = login.rows::<String>("SHOW GRANTS").await?.concat();
        ensure!(rights.contains("ALL PRIVILEGES ON *.*") == all, "{user} has the wrong rights: {rights}");
        ensure!(rights.contains("GRANT OPTION") == grants, "{user} has the wrong grant option: {rights}");
        if !all {
            login.is_denied("DELETE FROM app.written", COMMAND_DENIED).await?;
        }
        root.with_account(user, "").is_denied("SELECT 1", ACCESS_DENIED).await?;
    }
    let limit = root.value("SELECT CONCAT(max_user_connections) FROM mysql.user WHERE user = 'monitor'").await?;
    ensure!(limit == "100", "monitor may have {limit} connections");
    Ok(())
}

/// As a prune does. The Secret comes back with the passwords that the database has.
pub(super) async fn delete_the_users_secret(db: &Database<'_>) -> Result<()> {
    let root = db.through(WRITER).await?;
    db.namespace.kubectl(&["delete", "secret", "db-secrets"]).await?;
    let restored = eventually("the Secret to be made again", async || db.secret("db-secrets", "root").await).await?;
    ensure!(restored == root.password, "the Secret has another password for root");
    root.execute("SELECT 1").await
}

pub(super) async fn rotate_passwords(db: &Database<'_>) -> Result<()> {
    let (mut old, mut new) = (BTreeMap::new(), BTreeMap::new());
    for user in ["monitor", "root", "operator", "xtrabackup"] {
        old.insert(user, db.secret("db-secrets", user).await?);
        new.insert(user, format!(r#"it's "{user}"; #\new\"#));
    }
    let rotation = async {
        let patch = Patch::Merge(json!({"stringData": new}));
        db.namespace.api::<Secret>().patch("db-secrets", &PatchParams::default(), &patch).await?;
        eventually("every node to take only the new passwords", async || {
            for (user, password) in &new {
                ensure!(db.secret("internal-db", user).await? == *password, "internal-db has the old one of {user}");
            }
            for node in db.nodes().await? {
                let login = db.directly(&node).await?;
                for (user, password) in &new {
                    login.with_account(user, password).execute("SELECT 1").await?;
                    login.with_account(user, &old[user]).is_denied("SELECT 1", ACCESS_DENIED).await?;
                }
            }
            Ok(())
        })
        .await?;
        // A proxy that still had the old password would take a few checks to drop every node.
        tokio::time::sleep(std::time::Duration::from_secs(5)).await;
        db.settled().await
    };
    db.sparing(&["db-pxc", "db-haproxy"], rotation).await
}
