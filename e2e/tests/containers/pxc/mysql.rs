//! The node's agent with Oracle's MySQL, which stands in for Percona's server in all that needs no Galera.
//!
//! The images come from `e2e/mysql-image`.

use anyhow::Result;
use quorate_e2e::{chain_with_intermediate, refused};
use quorate_pxc::engine::{Account, Engines, Login, Network, Password, PasswordChange};
use rstest::rstest;
use testcontainers::GenericImage;

use super::node::Node;
use crate::lab::{Lab, docker, shell};

#[rstest]
#[tokio::test]
async fn a_new_database_has_its_accounts_tls_and_defaults_and_its_passwords_rotate(
    #[values("8.0", "8.4")] version: &str,
) -> Result<()> {
    let (lab, certificate) = (Lab::new().await?, chain_with_intermediate(&["db-pxc"])?);
    let node =
        Node::start_with(&lab, GenericImage::new("quorate.invalid/mysql", version), "max_conections=1", &certificate)
            .await?;
    node.refuses("unknown variable 'max_conections=…'").await?;
    node.volumes.write(
        super::node::OPTIONS,
        "max_connections=77\nrequire_secure_transport=ON\ndefault_time_zone=Europe/Berlin",
    )?;
    node.order_to_bootstrap().await?;
    let report = node.reaches("nonPrimary").await?;
    assert!(
        report["version"].as_str().is_some_and(|it| it.starts_with(version)) && report["hasGtids"] == true,
        "{report}"
    );
    // The agent would soon stop a server that is in no cluster.
    docker(&["kill", "--signal=STOP", node.container.id()])?;

    let sql = async |user: &str, password: &str, query: &str| {
        let client = "mysql -h 127.0.0.1 --ssl-mode=VERIFY_CA --ssl-ca=/etc/mysql/agent-secret/ca.crt";
        shell(&node.container, &format!("MYSQL_PWD=\"{password}\" {client} -u \"{user}\" -Ne \"{query}\"")).await
    };
    let defaults = "SELECT @@max_connections, @@gtid_mode, CONVERT_TZ('2030-07-01 12:00', 'UTC', @@time_zone)";
    assert_eq!(sql("root", "password", defaults).await?, "77\tON\t2030-07-01 14:00:00");
    sql("root", "password", "CREATE USER old IDENTIFIED WITH mysql_native_password BY 'old'").await?;
    sql("old", "old", "SELECT 1").await?;
    sql("o'neil", "it's first", "CREATE TABLE first.orders (n INT PRIMARY KEY)").await?;
    refused(sql("root", "", "SELECT 1").await, "Access denied")?;

    let address = node.container.get_bridge_ip_address().await?;
    let [old, new] = ["password", "it's new"].map(Password::new);
    let accept = async |authority: &str, current: &Password, next: Option<&Password>| {
        let login = Login { password: current.clone(), authority: Some(authority.into()) };
        let change = |&account| PasswordChange { account, current: current.clone(), next: next.cloned() };
        let changes = Vec::from_iter(Account::ALL.iter().map(change));
        Network.accept_passwords(address, &login, &changes).await.map_err(anyhow::Error::msg)
    };
    refused(accept(&chain_with_intermediate(&["db-pxc"])?[0].1, &old, Some(&new)).await, "certificate")?;
    // The operator repeats a step if it has died before recording it.
    for _ in 0..2 {
        accept(&certificate[0].1, &old, Some(&new)).await?;
    }
    for account in Account::ALL {
        sql(account.name(), old.expose(), "SELECT 1").await?;
        sql(account.name(), new.expose(), "SELECT 1").await?;
    }
    accept(&certificate[0].1, &new, None).await?;
    for account in Account::ALL {
        refused(sql(account.name(), old.expose(), "SELECT 1").await, "Access denied")?;
        sql(account.name(), new.expose(), "SELECT 1").await?;
    }
    Ok(())
}
