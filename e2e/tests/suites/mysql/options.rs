//! Edits of the option file that need no restart, for pxc and ndb.

use anyhow::{Result, ensure};
use quorate_e2e::{Custom, eventually, sparing};

use super::Login;

const DYNAMIC: &str = "max-connections = 222\nmax_heap_table_size = 2M\ninit_connect = \"SET @a = 'läden'\"\n\
    slow_query_log\nlong_query_time = 0.5\nslow_query_log_file = /tmp/stdout.log\n";
const MISTAKES: [(&str, &str); 5] = [
    ("max_conections = 7", "max_conections is not an option"),
    ("max_connections = many", "max_connections cannot have that value"),
    ("sql_mode = careful", "sql_mode cannot have that value"),
    ("back_log = many", "back_log needs a number"),
    ("time_zone = UTC", "time_zone is a variable that an option file cannot set"),
];

/// `edit` adds a text to the usual options. `servers` are logins of root, of which the first is on this pod and container.
pub(crate) async fn change_without_restart(
    cluster: &Custom<'_>,
    edit: impl AsyncFn(&str) -> Result<()>,
    servers: &[Login],
    (pod, container): (&str, &str),
) -> Result<()> {
    let query = "SELECT CONCAT_WS(' ', @@GLOBAL.max_connections, @@GLOBAL.max_heap_table_size, NULLIF(@@GLOBAL.init_connect, ''))";
    let all_have = async |expected: &str| {
        cluster.condition("Ready").await?;
        for server in servers {
            let values = server.value(query).await?;
            ensure!(values == expected, "{} has {values}, not {expected}", server.address);
        }
        Ok(())
    };
    let changes = async {
        let usual = servers[0].value(query).await?;
        edit(DYNAMIC).await?;
        all_have("222 2097152 SET @a = 'läden'").await?;
        servers[0].execute("SELECT SLEEP(1) AS dawdles").await?;
        eventually("the slow query to be logged", async || {
            let log = cluster.namespace.kubectl(&["logs", pod, "-c", container, "--tail=50"]).await?;
            ensure!(log.contains("dawdles"), "the log ends in {log}");
            Ok(())
        })
        .await?;
        for (mistake, words) in MISTAKES {
            edit(&format!("max_heap_table_size = 3M\n{mistake}")).await?;
            cluster.says("Degraded", true, words).await?;
        }
        edit("").await?;
        all_have(&usual).await
    };
    sparing(cluster.namespace, &["db-"], changes).await
}
