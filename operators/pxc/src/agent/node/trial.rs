//! Starts an empty, throwaway MariaDB server to check the options that `mariadbd --help` does not.
//!
//! The server looks up storage engines and loads Galera only when it really starts. The trial server reads no option
//! file, keeps its files in a scratch directory and listens only on loopback, so it reaches neither the data volume
//! nor another node.

use quorate_agent::children::{Children, kill_descendants};
use std::{
    fs::{self, File},
    path::Path,
    process::Command,
    time::Duration,
};

use itertools::Itertools;
use tokio::time::timeout;

use super::{
    files,
    option_check::{BadOptions, plugins, quote},
    options::last_value,
};

/// A trial takes about two seconds.
const TIMEOUT: Duration = Duration::from_secs(60);
const ENGINE_OPTIONS: [&str; 3] = ["default_storage_engine", "default_tmp_storage_engine", "enforce_storage_engine"];
/// These provider options name a path or an address, so the trial does not get the user's values.
const LOCATIONS: [&str; 8] = [
    "base_dir",
    "base_host",
    "base_port",
    "gcache.dir",
    "gcache.name",
    "gmcast.listen_addr",
    "gmcast.mcast_addr",
    "gmcast.peer_addr",
];
const OWN_PROVIDER_OPTIONS: [&str; 2] = ["gmcast.listen_addr=tcp://127.0.0.1:0", "gcache.size=1M"];
const SMALL_AND_ISOLATED: &str = "--skip-networking --skip-grant-tables --socket=trial.sock --pid-file=trial.pid
    --innodb-buffer-pool-size=8M --innodb-log-file-size=4M --innodb-undo-tablespaces=0 --innodb-use-native-aio=OFF
    --binlog-format=ROW --wsrep-on --wsrep-cluster-address=gcomm:// --wsrep-node-address=127.0.0.1";

/// Returns the arguments that need a trial, or `None` if the user has changed none of these options. `printed` is the
/// output of `my_print_defaults`, and `provider_options` is the value that the real server gets.
pub(super) fn arguments(printed: &str, provider_options: &str) -> Option<Vec<String>> {
    let engine = |name| {
        let value = last_value(printed, name).filter(|value| !value.eq_ignore_ascii_case("InnoDB"))?;
        Some(format!("--{name}={value}"))
    };
    let mut arguments: Vec<_> = ENGINE_OPTIONS.into_iter().filter_map(engine).collect();
    if arguments.is_empty() && last_value(printed, "wsrep_provider_options").is_none() {
        return None;
    }
    let tried = provider_options.split(';').filter(|option| is_safe_to_try(option));
    let tried = OWN_PROVIDER_OPTIONS.into_iter().chain(tried).join(";");
    arguments.push(format!("--wsrep_provider={}", last_value(printed, "wsrep_provider")?));
    arguments.push(format!("--wsrep_provider_options={tried}"));
    Some(arguments)
}

fn is_safe_to_try(provider_option: &str) -> bool {
    match provider_option.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        // Galera allocates the whole cache at once, so only a size that it will refuse is passed on.
        Some(("gcache.size", size)) => size.trim_end_matches(|c| "KMGTkmgt".contains(c)).parse::<u64>().is_err(),
        Some((name, _)) => !LOCATIONS.contains(&name),
        None => true,
    }
}

/// Fails with [`BadOptions`] if the server does not start. `server` makes the command, with the [`arguments`].
pub(super) async fn run(children: &Children, server: impl Fn() -> Command) -> anyhow::Result<()> {
    let Some(error) = attempt(children, &mut server()).await? else { return Ok(()) };
    if error.starts_with("WSREP:") {
        return Err(BadOptions(format!("Galera refuses wsrep_provider_options: {error}")).into());
    }
    // The engine may be a plugin that was installed with SQL, which is recorded only in the data directory.
    let engines = plugins().filter(|file| file.starts_with("ha_")).map(|file| format!("--plugin-load-add={file}"));
    match attempt(children, server().args(engines)).await? {
        Some(_) => Err(BadOptions(error).into()),
        None => Ok(()),
    }
}

/// Starts the server and lets it shut itself down. Returns its first error if it fails.
async fn attempt(children: &Children, server: &mut Command) -> anyhow::Result<Option<String>> {
    let directory = Path::new(files::TRIAL);
    files::remove(directory)?;
    // Galera creates its own tables in the `mysql` schema.
    fs::create_dir_all(directory.join("mysql"))?;
    fs::write(directory.join("stop.sql"), "SHUTDOWN;\n")?;
    server.args(SMALL_AND_ISOLATED.split_whitespace());
    server.args([format!("--datadir={}", files::TRIAL), format!("--init-file={}/stop.sql", files::TRIAL)]);
    let status = timeout(TIMEOUT, children.run_quietly(server.stderr(File::create(files::CHECK_LOG)?))).await;
    kill_descendants().await;
    files::remove(directory)?;
    let Ok(status) = status else {
        log!("the trial of the server's options took too long, so they are used unchecked");
        return Ok(None);
    };
    let log = fs::read(files::CHECK_LOG)?;
    Ok((!status?.success()).then(|| quote(&String::from_utf8_lossy(&log), 1)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const DEFAULTS: &str = "--default_storage_engine=InnoDB\n--enforce_storage_engine=InnoDB\n--wsrep_provider=/g.so\n";

    #[test]
    fn the_defaults_need_no_trial() {
        assert_eq!(arguments(DEFAULTS, "pc.recovery=false"), None);
    }

    #[test]
    fn another_engine_is_tried() {
        let arguments = arguments(&format!("{DEFAULTS}--default-storage-engine=InoDB"), "pc.recovery=false").unwrap();
        assert_eq!(arguments[..2], ["--default_storage_engine=InoDB", "--wsrep_provider=/g.so"]);
    }

    #[rstest]
    #[case::misspelt("gcache.sise=1G", ";gcache.sise=1G")]
    #[case::no_value("garbage", ";garbage")]
    #[case::a_bad_size("gcache.size=lots", ";gcache.size=lots")]
    #[case::a_large_cache("gcache.size = 20G", "")]
    #[case::on_the_volume("gcache.dir=/var/lib/mysql;gcache.name = /var/lib/mysql/c;base_dir=/var/lib/mysql", "")]
    #[case::on_the_network("gmcast.listen_addr=tcp://[::]:4567;gmcast.mcast_addr=239.0.0.1", "")]
    fn provider_options_are_tried_away_from_the_volume_and_the_network(#[case] given: &str, #[case] tried: &str) {
        let arguments = arguments(&format!("{DEFAULTS}--wsrep-provider-options={given}"), given).unwrap();
        assert_eq!(arguments[1], format!("--wsrep_provider_options={}{tried}", OWN_PROVIDER_OPTIONS.join(";")));
    }
}
