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
    agent::{network::Network, pod::Pod},
    engine::Password,
    layout::{self, env},
};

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
    let created = async {
        create(&options, data).await?;
        time_zones().await
    };
    let ((), time_zones) = tokio::try_join!(super::may_join(network, pod), created)?;
    fill(&options, pod, &time_zones).await
}

async fn validate(options: &Options) -> anyhow::Result<()> {
    let output = options.command().arg("--validate-config").output().await;
    let output = output.context("could not start mysqld; check that spec.image has it")?;
    ensure!(output.status.success(), "mysqld refuses its options; correct mysqlNode.myCnf: {}", complaint(&output));
    Ok(())
}

async fn create(options: &Options, data: Directory<'_>) -> anyhow::Result<()> {
    log!("initialising the data directory");
    data.empty()?;
    let status = options.command().args(WHILE_FILLING).arg("--initialize-insecure").status().await?;
    ensure!(status.success(), "mysqld could not initialise its directory ({status}); the container's log says why");
    Ok(())
}

/// The statements that fill the time zone tables.
async fn time_zones() -> anyhow::Result<String> {
    let output = options::child("mysql_tzinfo_to_sql").arg("/usr/share/zoneinfo").output().await;
    let output = output.context("could not start mysql_tzinfo_to_sql; check that spec.image has it")?;
    ensure!(output.status.success(), "could not read the time zones of spec.image: {}", complaint(&output));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

async fn fill(options: &Options, pod: &Pod, time_zones: &str) -> anyhow::Result<()> {
    let (data, root, checker) = (Directory(&pod.data), password(env::ROOT_PASSWORD)?, random_password()?);
    log!("starting a temporary server");
    let mut server = Temporary::start(options, data, &pod.work)?;
    let mut session = server.log_in(&root, options.setup_limit()).await?;
    session.load_time_zones(time_zones).await?;
    server.await_ndb(&mut session, options.setup_limit()).await?;

    log!("connected to NDB; making the accounts");
    session.create_local_accounts(&root, &checker).await?;
    if pod.member.ordinal() == 0 {
        session.create_stored_accounts(&password(env::OPERATOR_PASSWORD)?, &password(env::READER_PASSWORD)?).await?;
    }
    session.close().await;
    for script in scripts::list(Path::new(layout::INIT_SCRIPTS))? {
        scripts::run(&script, &server.socket, &root).await?;
    }

    log!("stopping the temporary server");
    server.stop().await?;
    data.seal(&checker)?;
    log!("the data directory is initialised");
    Ok(())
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
