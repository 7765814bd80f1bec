//! A database pod: the node's agent with a real server. The test plays the operator's part.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testcontainers::{GenericImage, ImageExt, runners::AsyncRunner};

use super::{
    client,
    volumes::{AGENT, PROGRAMS, Volumes},
};
use crate::lab::{Container, Lab, PATIENCE, shell, within};

const USERS: &str = "/etc/mysql/mysql-users-secret";
const SECRET: &str = "/etc/mysql/agent-secret";
const VOLUMES: [&str; 4] = [PROGRAMS, USERS, SECRET, "/etc/percona-xtradb-cluster.conf.d"];
pub(super) const OPTIONS: &str = "/etc/percona-xtradb-cluster.conf.d/my.cnf";
const TOKEN: &str = "token";
const AGENT_PORT: u16 = 33065;

pub(super) struct Node {
    pub container: Container,
    pub volumes: Volumes,
}

impl Node {
    /// Starts MariaDB with this option file, and no TLS.
    pub(super) async fn start(lab: &Lab, options: &str) -> Result<Self> {
        Self::start_with(lab, GenericImage::new("quorate.invalid/mariadb-galera", "11.8"), options, &[]).await
    }

    /// TLS is on if `certificate` has the files of a TLS Secret.
    pub(super) async fn start_with(
        lab: &Lab,
        image: GenericImage,
        options: &str,
        certificate: &[(&str, String)],
    ) -> Result<Self> {
        let volumes = Volumes::new(&VOLUMES, &[(OPTIONS, options), (&format!("{SECRET}/token"), TOKEN)])?;
        for account in ["root", "operator", "monitor", "xtrabackup", "replication"] {
            volumes.write(&format!("{USERS}/{account}"), "password")?;
        }
        for (name, text) in certificate {
            volumes.write(&format!("{SECRET}/{name}"), text)?;
        }
        volumes.install_agent()?;

        let command = format!(
            "exec {AGENT} node --name db-pxc-0 --namespace shop --uid uid --ip $(hostname -i) \
             --service db-pxc-unready --cluster-hash 1234567 --tls {}",
            !certificate.is_empty()
        );
        let mut request = image.with_cmd(["bash", "-c", &command]);
        for (name, value) in [("MYSQL_DATABASE", "first"), ("MYSQL_USER", "o'neil"), ("MYSQL_PASSWORD", "it's first")] {
            request = request.with_env_var(name, value);
        }
        for path in VOLUMES {
            request = request.with_mount(volumes.mount(path));
        }
        Ok(Self { container: request.with_network(&lab.network).start().await?, volumes })
    }

    pub(super) async fn report(&self) -> Result<Value> {
        let address = (self.container.get_bridge_ip_address().await?, AGENT_PORT).into();
        let reply = client::exchange(address, "GET /v1/report HTTP/1.0\r\n\r\n").await?;
        Ok(serde_json::from_str(reply.split_once("\r\n\r\n").context("the reply has no body")?.1)?)
    }

    pub(super) async fn reaches(&self, state: &str) -> Result<Value> {
        within(2 * PATIENCE, async || {
            let report = self.report().await?;
            ensure!(report["state"]["is"] == state, "the report is {report}");
            Ok(report)
        })
        .await
    }

    pub(super) async fn refuses(&self, words: &str) -> Result<()> {
        within(PATIENCE, async || {
            let report = self.report().await?;
            let says_so = report["optionError"].as_str().is_some_and(|error| error.contains(words));
            ensure!(says_so && report["state"]["is"] == "starting", "the report is {report}");
            Ok(())
        })
        .await
    }

    /// Orders the node to bootstrap from whatever its volume holds, and waits until it serves.
    pub(super) async fn bootstrap(&self) -> Result<()> {
        self.order_to_bootstrap().await?;
        self.reaches("primary").await.map(drop)
    }

    pub(super) async fn order_to_bootstrap(&self) -> Result<()> {
        let report = self.reaches("waiting").await?;
        let (held, incarnation) = (&report["state"]["position"], report["incarnation"].as_str().unwrap_or_default());
        let position = held["uuid"].as_str().map_or("empty".to_owned(), |uuid| format!("{uuid}:{}", held["seqno"]));
        let text = format!("bootstrap\n{incarnation}\n{position}\nfalse");
        let order = json!({
            "order": {"incarnation": incarnation, "position": position, "newHistory": false},
            "signature": client::sign(&self.container, TOKEN, &text).await?,
        });
        let address = (self.container.get_bridge_ip_address().await?, AGENT_PORT).into();
        assert_eq!(client::post(address, "/v1/order", &order).await?, 200);
        Ok(())
    }

    pub(super) async fn sql(&self, statements: &str) -> Result<String> {
        shell(&self.container, &format!("MYSQL_PWD=password mariadb -S /tmp/mysql.sock -u root -Ne \"{statements}\""))
            .await
    }
}
