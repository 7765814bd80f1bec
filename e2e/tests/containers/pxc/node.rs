//! The node's agent with a real server. The test plays the operator's part.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testcontainers::{GenericImage, ImageExt, runners::AsyncRunner};

use super::{client, volumes::Volumes};
use crate::lab::{Container, Lab, PATIENCE, docker, shell, within};

const PROGRAMS: &str = "/opt/quorate/bin";
const USERS: &str = "/etc/mysql/mysql-users-secret";
const VOLUMES: [&str; 4] = [PROGRAMS, USERS, "/etc/mysql/agent-secret", "/etc/percona-xtradb-cluster.conf.d"];
const OPTIONS: &str = "/etc/percona-xtradb-cluster.conf.d/my.cnf";
const TOKEN: &str = "token";
const AGENT_PORT: u16 = 33065;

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

struct Node {
    container: Container,
    volumes: Volumes,
}

impl Node {
    async fn start(lab: &Lab, options: &str) -> Result<Self> {
        let volumes = Volumes::new(&VOLUMES, &[(OPTIONS, options), ("/etc/mysql/agent-secret/token", TOKEN)])?;
        for account in ["root", "operator", "monitor", "xtrabackup", "replication"] {
            volumes.write(&format!("{USERS}/{account}"), "password")?;
        }
        // This does what the pod's init container does.
        let image = concat!("quorate.invalid/pxc-operator:", env!("CARGO_PKG_VERSION"));
        let mount = format!("--volume={}:/var/lib/mysql", volumes.on_host(PROGRAMS));
        docker(&["run", "--rm", "--network=none", "--entrypoint=/pxc-init-entrypoint.sh", &mount, image])?;

        let command = format!(
            "exec {PROGRAMS}/pxc-agent node --name db-pxc-0 --namespace shop --uid uid --ip $(hostname -i) \
             --service db-pxc-unready --cluster-hash 1234567 --tls false"
        );
        let mut request =
            GenericImage::new("quorate.invalid/mariadb-galera", "11.8").with_cmd(["bash", "-c", &command]);
        for path in VOLUMES {
            request = request.with_mount(volumes.mount(path));
        }
        Ok(Self { container: request.with_network(&lab.network).start().await?, volumes })
    }

    async fn report(&self) -> Result<Value> {
        let address = (self.container.get_bridge_ip_address().await?, AGENT_PORT).into();
        let reply = client::exchange(address, "GET /v1/report HTTP/1.0\r\n\r\n").await?;
        Ok(serde_json::from_str(reply.split_once("\r\n\r\n").context("the reply has no body")?.1)?)
    }

    async fn reaches(&self, state: &str) -> Result<Value> {
        within(2 * PATIENCE, async || {
            let report = self.report().await?;
            ensure!(report["state"]["is"] == state, "the report is {report}");
            Ok(report)
        })
        .await
    }

    async fn refuses(&self, words: &str) -> Result<()> {
        within(PATIENCE, async || {
            let report = self.report().await?;
            let says_so = report["optionError"].as_str().is_some_and(|error| error.contains(words));
            ensure!(says_so && report["state"]["is"] == "starting", "the report is {report}");
            Ok(())
        })
        .await
    }

    /// Orders the node to bootstrap from whatever its volume holds, and waits until it serves.
    async fn bootstrap(&self) -> Result<()> {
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
        self.reaches("primary").await.map(drop)
    }

    async fn sql(&self, statements: &str) -> Result<String> {
        shell(&self.container, &format!("MYSQL_PWD=password mariadb -S /tmp/mysql.sock -u root -Ne \"{statements}\""))
            .await
    }
}
