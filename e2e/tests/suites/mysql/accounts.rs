//! The accounts of `spec.users`, as an application's pod sees them, and the commands of the plugin that need real pods.

use anyhow::{Context, Result, ensure};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use quorate_e2e::{Custom, eventually, is_ready, refused, sparing};
use serde_json::{Value, json};

use super::{ACCESS_DENIED, COMMAND_DENIED, Login};

const POD: &str = "application";
const USER: &str = "my_app";
const CONNECTION: &str = "db-user-my-app";
/// A trigger runs with the privileges of the account that created it.
const FEW: &[&str] = &["select", "INSERT", "TRIGGER"];
const PASSWORD: &str = "it's \\ \"läden\" $HOME `x` %40\n";
/// Runs the client in `$@` with nothing but the files of the connection Secret. The dot keeps a final line break.
const CONNECT: &str = r#"cd /binding; MYSQL_PWD=$(cat password; echo .); export MYSQL_PWD="${MYSQL_PWD%.}"
exec "$@" --host="$(cat "$HOST_KEY")" --port="$(cat port)" --user="$(cat username)" --database="$(cat database)" \
  --ssl-ca=ca.crt --default-character-set=utf8mb4 --batch --skip-column-names"#;

/// A pod that is given only the connection Secret.
pub(crate) struct Application<'a> {
    cluster: &'a Custom<'a>,
    client: Client,
}

/// What differs between the two servers.
pub(crate) struct Client {
    /// The program, and its option that verifies the server's certificate and name.
    command: [&'static str; 2],
    /// The error with which the server refuses a locked account.
    locked: u16,
}

pub(crate) const MARIADB: Client = Client { command: ["mariadb", "--ssl-verify-server-cert"], locked: 4151 };
pub(crate) const MYSQL: Client = Client { command: ["mysql", "--ssl-mode=VERIFY_IDENTITY"], locked: 3118 };

fn user(grants: &[&str]) -> Value {
    json!({"name": USER, "dbs": ["my_shop", "läden"], "grants": grants, "passwordSecretRef": {"name": "chosen"}})
}

impl<'a> Application<'a> {
    /// Declares an account with a generated password, and loads a schema through it.
    pub(crate) async fn start(cluster: &'a Custom<'a>, image: &Value, client: Client) -> Result<Self> {
        let application = Self { cluster, client };
        let mut generated = user(&["ALL"]);
        generated["passwordSecretRef"].take();
        application.declare(json!([generated]), &[(USER, "Ready")]).await?;

        let mounts = json!([{"name": "binding", "mountPath": "/binding"}]);
        let container = json!({"name": POD, "image": image, "command": ["sleep", "infinity"], "volumeMounts": mounts});
        let volumes = json!([{"name": "binding", "secret": {"secretName": CONNECTION}}]);
        let spec = json!({"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 1});
        let namespace = cluster.namespace;
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": POD}, "spec": spec})).await?;
        eventually("the application to start", async || {
            ensure!(is_ready(&namespace.api::<Pod>().get(POD).await?), "its pod is not Ready");
            Ok(())
        })
        .await?;

        let cipher = application.sql("SHOW STATUS LIKE 'Ssl_cipher'").await?;
        ensure!(cipher.contains("TLS_"), "the session has no TLS: {cipher}");
        application.sql("CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, price INT)").await?;
        application.sql("CREATE TABLE `läden`.shops (id INT PRIMARY KEY)").await?;
        application.works().await?;
        Ok(application)
    }

    pub(crate) async fn sql(&self, statements: &str) -> Result<String> {
        self.sql_on("host", statements).await
    }

    /// `key` is the entry of the Secret that has the host.
    async fn sql_on(&self, key: &str, statements: &str) -> Result<String> {
        let shell = ["env", &format!("HOST_KEY={key}"), "sh", "-c", CONNECT, "sh"];
        self.cluster.namespace.exec(POD, &[&shell[..], &self.client.command, &["--execute", statements]].concat()).await
    }

    /// Waits until it can write, and read from the host for reads.
    pub(crate) async fn works(&self) -> Result<()> {
        eventually("the application to work", async || {
            let id = self.sql("INSERT INTO orders (price) VALUES (1); SELECT LAST_INSERT_ID()").await?;
            let read = self.sql_on("read-host", &format!("SELECT id FROM orders WHERE id = {id}")).await?;
            ensure!(read == id, "row {id} was read as {read:?}");
            Ok(())
        })
        .await
    }

    /// Replaces `spec.users`, and waits until the status lists just these users and states.
    async fn declare(&self, users: Value, expected: &[(&str, &str)]) -> Result<()> {
        self.cluster.patch_spec(json!({"users": users})).await?;
        eventually("the accounts", async || {
            let object = self.cluster.get().await?;
            let status = &object.data["status"];
            ensure!(status["observedGeneration"] == json!(object.metadata.generation), "the spec has not been seen");
            let listed = status["users"].as_array().into_iter().flatten();
            let listed = listed.filter_map(|it| it["name"].as_str().zip(it["state"].as_str()));
            ensure!(listed.eq(expected.iter().copied()), "the status has {}", status["users"]);
            Ok(())
        })
        .await
    }

    /// Changes the password, the grants and the list of accounts, and checks each change on all `servers`, which are
    /// logins of root. No pod may restart.
    pub(crate) async fn changes_its_account(&self, servers: &[Login]) -> Result<()> {
        sparing(self.cluster.namespace, &["db-"], async {
            self.changes_its_password(servers).await.context("with a new password")?;
            self.loses_a_grant(servers).await.context("with fewer grants")?;
            self.survives_mistakes(servers).await.context("with other hosts and a misspelt grant")?;
            self.is_locked_and_returns(servers).await.context("with the account taken out")?;
            self.works().await
        })
        .await
    }

    async fn changes_its_password(&self, servers: &[Login]) -> Result<()> {
        let namespace = self.cluster.namespace;
        let generated = namespace.secret(CONNECTION, "password").await?;
        let (metadata, data) = (json!({"name": "chosen"}), json!({"password": PASSWORD}));
        namespace
            .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}))
            .await?;
        self.declare(json!([user(&["ALL"])]), &[(USER, "Ready")]).await?;
        for server in servers {
            server.with_account(USER, PASSWORD).execute("SELECT 1 FROM my_shop.orders").await?;
            server.with_account(USER, &generated).is_denied("SELECT 1", ACCESS_DENIED).await?;
        }
        eventually("the pod to get the password", async || {
            // An edit of the pod makes the kubelet refresh its Secrets now, and not within a minute.
            namespace.kubectl(&["annotate", "--overwrite", "pod", POD, &format!("at={}", Timestamp::now())]).await?;
            self.sql("SELECT 1").await.map(drop)
        })
        .await
    }

    async fn loses_a_grant(&self, servers: &[Login]) -> Result<()> {
        servers[0].execute("CREATE DATABASE myXshop").await?;
        servers[0].execute("CREATE TABLE myXshop.secrets (id INT PRIMARY KEY)").await?;
        self.declare(json!([user(FEW)]), &[(USER, "Ready")]).await?;
        for login in servers.iter().map(|server| server.with_account(USER, PASSWORD)) {
            login.execute("INSERT INTO my_shop.orders (price) VALUES (2)").await?;
            login.is_denied("DELETE FROM my_shop.orders", COMMAND_DENIED).await?;
            // In a grant, an underscore that is not escaped matches any character.
            login.is_denied("SELECT * FROM myXshop.secrets", COMMAND_DENIED).await?;
        }
        Ok(())
    }

    async fn survives_mistakes(&self, servers: &[Login]) -> Result<()> {
        let mut entry = user(FEW);
        for hosts in [json!(["10.%", "172.%"]), json!(["%"])] {
            entry["hosts"] = hosts;
            self.declare(json!([entry]), &[(USER, "Ready")]).await?;
            self.works().await?;
        }
        let mut misspelt = user(&["SELEKT"]);
        misspelt["passwordSecretRef"].take();
        self.declare(json!([misspelt]), &[(USER, "Failed")]).await?;
        self.works().await?;

        // Somebody replaces an account of ours with one of the same name, which is then not ours.
        self.declare(json!([entry, {"name": "other"}]), &[(USER, "Ready"), ("other", "Ready")]).await?;
        self.declare(json!([entry]), &[(USER, "Ready")]).await?;
        servers[0].execute("DROP USER other").await
    }

    async fn is_locked_and_returns(&self, servers: &[Login]) -> Result<()> {
        for server in servers {
            server.execute("CREATE USER IF NOT EXISTS other IDENTIFIED BY 'its own'").await?;
        }
        self.declare(json!([{"name": "other", "grants": ["ALL"]}]), &[("other", "Failed")]).await?;
        for server in servers {
            server.with_account(USER, PASSWORD).is_denied("SELECT 1", self.client.locked).await?;
            let other = server.with_account("other", "its own");
            other.is_denied("SELECT * FROM my_shop.orders", COMMAND_DENIED).await?;
        }
        self.declare(json!([user(FEW)]), &[(USER, "Ready")]).await
    }

    /// Runs `sql` and `logs`, which must show lines of `pod` and of the operator.
    pub(crate) async fn is_seen_by_the_plugin(&self, pod: &str) -> Result<()> {
        let namespace = self.cluster.namespace;
        for user in ["root", USER] {
            let answer =
                namespace.plugin(&["sql", "db", "--user", user, "--", "-NBe", "SELECT CURRENT_USER()"]).await?;
            ensure!(answer.starts_with(&format!("{user}@")), "the session of {user} is that of {answer}");
        }
        refused(namespace.plugin(&["sql", "db", "--", "-e", "SELEKT"]).await, "1064")?;
        let logs = namespace.plugin(&["logs", "db"]).await?;
        ensure!(logs.contains(&format!(" {pod}/")) && logs.contains(" quorate-"), "a source is missing from: {logs}");
        ensure!(!logs.contains(PASSWORD.trim()), "the logs have a password");
        println!("{}", namespace.plugin(&["status", "db"]).await?);
        Ok(())
    }
}
