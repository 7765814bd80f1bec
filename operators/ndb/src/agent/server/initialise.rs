//! Filling a new data directory. The first start of a cluster waits for this, so its waits overlap.

use std::{ffi::OsString, path::Path, process::Output};

use anyhow::{Context, anyhow, ensure};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ring::rand::{SystemRandom, generate};

use super::{
    directory::Directory,
    options::{self, Options},
    scripts,
    temporary::{Temporary, WHILE_FILLING},
};
use crate::{
    agent::{files, network::Network, pod::Pod},
    engine::Password,
    layout::{self, env},
    sql,
};

/// In the work directory. It holds hashes, and is removed once the server has read it.
const FIRST_STATEMENTS: &str = "initialise.sql";

/// Does nothing to a directory that is whole.
pub(in crate::agent) async fn initialise(
    network: &impl Network,
    pod: &Pod,
    command: Vec<OsString>,
) -> anyhow::Result<()> {
    let (options, data) = (Options::new(&pod.member, command)?, Directory(&pod.data));
    validate(&options).await?;
    if data.is_whole()? {
        log!("the data directory is initialised already");
        return Ok(());
    }
    log!("initialising the data directory");
    data.empty()?;
    let (scripts, root) = (scripts::list(Path::new(layout::INIT_SCRIPTS))?, password(env::ROOT_PASSWORD)?);
    tokio::try_join!(super::may_join(network, pod), create(&options, pod, &root))?;
    if scripts.is_empty() {
        super::note_free_ids(pod)?;
    } else {
        log!("starting a temporary server for the init scripts");
        let mut server = Temporary::start(&options, data, &pod.work)?;
        server.await_ready(data, options.setup_limit()).await?;
        for script in scripts {
            scripts::run(&script, &server.socket, &root).await?;
        }
        server.stop().await?;
    }
    data.seal()?;
    log!("the data directory is initialised");
    Ok(())
}

async fn validate(options: &Options) -> anyhow::Result<()> {
    let output = options.command().arg("--validate-config").output().await;
    let output = output.context("could not start mysqld; check that spec.image has it")?;
    ensure!(output.status.success(), "mysqld refuses its options; correct mysqlNode.myCnf: {}", complaint(&output));
    Ok(())
}

/// Does all that needs no running server, and no NDB.
async fn create(options: &Options, pod: &Pod, root: &Password) -> anyhow::Result<()> {
    let (data, checker, is_first) = (Directory(&pod.data), random_password()?, pod.member.ordinal() == 0);
    let accounts = sql::local_accounts(root, &checker, is_first).context("root's Secret will not do")?;
    let statements = pod.work.join(FIRST_STATEMENTS);
    files::write(&statements, &format!("USE mysql;\n{}{accounts}", time_zones().await?))?;

    let mut server = options.command();
    server.args(WHILE_FILLING).arg(options::path("--init-file", &statements)).arg("--initialize-insecure");
    // NDB does not run during `--initialize`, and the server would refuse it as its default engine.
    server.arg("--default-storage-engine=InnoDB");
    let status = server.status().await?;
    files::remove(&statements)?;
    ensure!(status.success(), "mysqld could not initialise its directory ({status}); the container's log says why");

    if is_first {
        let (operator, reader) = (password(env::OPERATOR_PASSWORD)?, password(env::READER_PASSWORD)?);
        data.note_pending(&sql::stored_accounts(&operator, &reader).context("the operator's Secret will not do")?)?;
    }
    data.note_checker_password(&checker)
}

/// The statements that fill the time zone tables.
async fn time_zones() -> anyhow::Result<String> {
    let output = options::child("mysql_tzinfo_to_sql").arg("/usr/share/zoneinfo").output().await;
    let output = output.context("could not start mysql_tzinfo_to_sql; check that spec.image has it")?;
    ensure!(output.status.success(), "could not read the time zones of spec.image: {}", complaint(&output));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The first error that a program wrote, without its time and codes.
fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let line = text.lines().find(|line| line.contains("[ERROR]")).or_else(|| text.lines().last());
    line.map_or_else(|| output.status.to_string(), |line| line.rsplit("[Server] ").next().unwrap_or(line).to_owned())
}

/// The error of `std::env::var` would show a value that is not UTF-8.
fn password(variable: &str) -> anyhow::Result<Password> {
    std::env::var(variable).ok().map(Password::new).with_context(|| format!("{variable} is not set, or is not UTF-8"))
}

fn random_password() -> anyhow::Result<Password> {
    let bytes =
        generate::<[u8; 24]>(&SystemRandom::new()).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(Password::new(BASE64_URL_SAFE_NO_PAD.encode(bytes.expose())))
}
