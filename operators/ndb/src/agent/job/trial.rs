//! Verifies a staged backup, by loading it into a cluster of one data node that listens only on loopback.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use futures::future::select_all;
use quorate_backup::{Failure, OrFail, Reason, tool::Tool};
use quorate_mysql::connection::Address;
use tokio::time::{sleep, timeout};

use super::{Ndb, failure, load};
use crate::{
    engine::{FIRST_SERVER_ID, OPERATOR_ID, Password},
    layout::MANAGEMENT_PORT,
    sql::{ROOT, Session},
};

const HOST: &str = "127.0.0.1";
/// A data node touches all of its memory when it starts.
const START_LIMIT: Duration = Duration::from_mins(30);
const PAUSE: Duration = Duration::from_millis(200);

pub(super) async fn verify(ndb: &Ndb) -> Result<(), Failure> {
    let (home, management) = (ndb.volume.join("trial"), format!("{HOST}:{MANAGEMENT_PORT}"));
    // A cluster that does not start says nothing about the backup.
    let unstarted =
        |it: Failure| if it.reason == Reason::ToolFailed { Failure::new(Reason::JobFailed, it) } else { it };
    let mut processes = start(ndb, &home, &management).await.map_err(unstarted)?;
    let check = async {
        let server = timeout(START_LIMIT, connect(&home)).await;
        let mut server = server.or_fail(Reason::JobFailed, "start the cluster that verifies")?;
        let loaded = load::load(ndb, &management, std::slice::from_mut(&mut server)).await?;
        for table in &loaded.catalog.tables {
            server.read_table(table).await.map_err(failure)?;
        }
        log!("read {} tables", loaded.catalog.tables.len());
        Ok(())
    };
    let ends = processes.iter_mut().map(|process| {
        Box::pin(async {
            let status = process.child.ended().await;
            process.failure(&format!("has ended ({status})")).await
        })
    });
    tokio::select! {
        checked = check => checked,
        (ended, ..) = select_all(ends) => Err(unstarted(ended)),
    }
}

/// Starts the management node, the data node and the server, with their files in `home`.
async fn start(ndb: &Ndb, home: &Path, management: &str) -> Result<Vec<Tool>, Failure> {
    let at = home.display();
    let config = format!(
        "{}[ndb_mgmd]\nNodeId=1\nHostName={HOST}\nDataDir={at}\n[ndbd]\nNodeId=2\nHostName={HOST}\nDataDir={at}\n\
         [api]\nNodeId={OPERATOR_ID}\nDedicated=1\n[mysqld]\nNodeId={FIRST_SERVER_ID}\n",
        ndb.topology.trial_defaults
    );
    let written = fs::create_dir(home).and_then(|()| fs::write(home.join("config.ini"), config));
    written.map_err(|error| Failure::of_files("write to the scratch volume", &error))?;
    let run = |program: &str, options: &str| {
        let mut command = Command::new(program);
        command.arg("--no-defaults").args(options.split(' ')).current_dir(home);
        Tool::start(&ndb.children, command, Stdio::null())
    };
    let node = format!("--bind-address={HOST} --ndb-connectstring={management}");
    let mut processes = vec![
        run(
            "/usr/sbin/ndb_mgmd",
            &format!("--bind-address={HOST} --config-file={at}/config.ini --nodaemon --config-cache=0"),
        )?,
        run("/usr/sbin/ndbmtd", &format!("{node} --foreground --connect-retry-delay=1 --connect-retries=60"))?,
    ];
    // With any other user, the server ignores `--user`.
    let server = format!(
        "--user=root --datadir={at}/server --tmpdir={at} --secure-file-priv=NULL --skip-log-bin --performance-schema=OFF \
         --innodb-buffer-pool-size=32M --innodb-redo-log-capacity=8M --innodb-flush-log-at-trx-commit=0 \
         --innodb-doublewrite=OFF"
    );
    run("mysqld", &format!("{server} --initialize-insecure"))?.finish().await?;
    // An event must not run here, because it may act on something outside.
    let isolated =
        format!("--skip-networking --loose-mysqlx=OFF --event-scheduler=OFF --socket={at}/socket --pid-file={at}/pid");
    processes.push(run("mysqld", &format!("{server} {isolated} --ndbcluster --ndb-connectstring={management}"))?);
    Ok(processes)
}

/// Waits until the server can use NDB.
async fn connect(home: &Path) -> Session {
    loop {
        if let Ok(mut session) =
            Session::administer(Address::Socket(home.join("socket")), ROOT, &Password::new("")).await
        {
            if session.is_connected_to_ndb().await == Ok(true) {
                return session;
            }
            session.close().await;
        }
        sleep(PAUSE).await;
    }
}
