//! Initialises a new data directory. A cluster's first start waits for this, so independent steps run concurrently.

use std::{ffi::OsString, path::Path, process::Output};

use anyhow::{Context, ensure};

use super::{
    directory::Directory,
    options::{self, Options},
    peer, scripts,
    temporary::{Temporary, WHILE_FILLING},
};
use crate::{
    agent::{files, network::Network, pod::Pod},
    engine::Password,
    layout::{self, env},
    sql,
};

/// This file in the work directory holds password hashes, and is removed once the server has read it.
const FIRST_STATEMENTS: &str = "initialise.sql";

/// Checks the server's options, and initialises the data directory unless that was already done.
pub(in crate::agent) async fn initialise(
    network: &impl Network,
    pod: &Pod,
    command: Vec<OsString>,
) -> anyhow::Result<()> {
    let (options, data) = (Options::new(&pod.member, command)?, Directory(&pod.data));
    validate(&options).await?;
    if data.is_initialised()? {
        log!("the data directory is initialised already");
        return Ok(());
    }
    log!("initialising the data directory");
    data.empty()?;
    let (scripts, root) = (scripts::list(Path::new(layout::INIT_SCRIPTS))?, password(env::ROOT_PASSWORD)?);
    let fill = async {
        let definitions = peer::fetch(network, &pod.member, &password(env::OPERATOR_PASSWORD)?).await?;
        create(&options, pod, &root, !definitions.is_empty()).await?;
        anyhow::Ok(definitions)
    };
    let ((), definitions) = tokio::try_join!(super::await_name_and_ids(network, pod), fill)?;
    if scripts.is_empty() {
        // NDB grants the ids only to this pod's address, so they stay free until it starts a server.
        files::write(&pod.work.join(super::FREE_IDS_NOTE), &pod.address.to_string())?;
    } else {
        log!("starting a temporary server for the init scripts");
        let mut server = Temporary::start(&options, data, &pod.work)?;
        server.await_ready(data, options.setup_limit()).await?;
        for script in scripts {
            scripts::run(&script, &server.socket, &root).await?;
        }
        server.stop().await?;
    }
    // They are noted only now, because an init script may expect to create some of them itself.
    if !definitions.is_empty() {
        log!("{} views, routines, triggers and events will be copied from another server", definitions.len());
        data.note_definitions(&definitions)?;
    }
    data.seal()?;
    log!("the data directory is initialised");
    Ok(())
}

async fn validate(options: &Options) -> anyhow::Result<()> {
    let output = options.command().arg("--validate-config").output().await;
    let output = output.context("could not start mysqld; check that spec.image has it")?;
    ensure!(output.status.success(), "mysqld refuses its options; correct mysqlNode.myCnf: {}", first_error(&output));
    Ok(())
}

/// Runs the steps that need neither a running server nor NDB.
async fn create(options: &Options, pod: &Pod, root: &Password, will_copy: bool) -> anyhow::Result<()> {
    let (data, checker, is_first) = (Directory(&pod.data), Password::random()?, pod.member.ordinal() == 0);
    let temporary: Vec<_> =
        is_first.then_some(sql::INSTALLER).into_iter().chain(will_copy.then_some(sql::COPIER)).collect();
    let accounts = sql::local_accounts(root, &checker, &temporary).context("root's Secret will not do")?;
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

/// Returns the statements that fill the time zone tables.
async fn time_zones() -> anyhow::Result<String> {
    let output = options::child("mysql_tzinfo_to_sql").arg("/usr/share/zoneinfo").output().await;
    let output = output.context("could not start mysql_tzinfo_to_sql; check that spec.image has it")?;
    ensure!(output.status.success(), "could not read the time zones of spec.image: {}", first_error(&output));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Returns the first error that a program logged, without its timestamp and codes.
fn first_error(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let line = text.lines().find(|line| line.contains("[ERROR]")).or_else(|| text.lines().last());
    line.map_or_else(|| output.status.to_string(), |line| line.rsplit("[Server] ").next().unwrap_or(line).to_owned())
}

/// Reads a password from the environment. The error of `std::env::var` is dropped, because it would show the value.
fn password(variable: &str) -> anyhow::Result<Password> {
    std::env::var(variable).ok().map(Password::new).with_context(|| format!("{variable} is not set, or is not UTF-8"))
}
