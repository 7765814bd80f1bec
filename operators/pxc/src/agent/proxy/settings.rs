//! The settings of the health checks. They are read from files at each use, because HAProxy passes no environment
//! variables to an external check.

use std::{env, fs, io::ErrorKind, num::NonZeroU16, path::Path, str::FromStr, time::Duration};

use anyhow::Context;

use crate::{
    agent::mounted_password,
    engine::{Account, Password},
    layout,
};

const ENV_SECRET: &str = "/etc/mysql/haproxy-env-secret";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a node that accepts connections may take to answer.
pub(super) fn connection_timeout() -> Duration {
    seconds(read("HA_CONNECTION_TIMEOUT"))
}

pub(super) fn ok_if_donor() -> bool {
    read::<u8>("OK_IF_DONOR") == Some(1)
}

pub(super) fn is_verbose() -> bool {
    read::<u8>("VERBOSE") != Some(0)
}

/// A probe's deadline, from the variable of that name.
pub(super) fn probe_timeout(variable: &str) -> Duration {
    seconds(env::var(variable).ok().and_then(|text| text.trim().parse().ok()))
}

/// Reads the password of `monitor`. Pods with a `crVersion` below 1.7 also have it in an environment variable.
pub(super) fn monitor_password() -> anyhow::Result<Password> {
    mounted_password(Account::Monitor).or_else(|error| env::var("MONITOR_PASSWORD").map(Password::new).or(Err(error)))
}

/// The authority that signs the nodes' certificates. The operator leaves the file empty while the cluster has no TLS.
pub(super) fn authority() -> anyhow::Result<Option<Vec<u8>>> {
    let path = Path::new(layout::USERS).join(layout::AUTHORITY);
    match fs::read(&path) {
        Ok(pem) => Ok(Some(pem).filter(|pem| !pem.is_empty())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("could not read {}", path.display())),
    }
}

/// Returns a message for each setting whose value is invalid and therefore ignored.
pub(super) fn mistakes() -> impl Iterator<Item = String> {
    let is_switch = |name| matches!(read::<u8>(name), Some(0 | 1));
    let rules = [
        ("HA_CONNECTION_TIMEOUT", read::<NonZeroU16>("HA_CONNECTION_TIMEOUT").is_some(), "a whole number of seconds"),
        ("OK_IF_DONOR", is_switch("OK_IF_DONOR"), "0 or 1"),
        ("VERBOSE", is_switch("VERBOSE"), "0 or 1"),
    ];
    let broken = rules.into_iter().filter(|(name, is_valid, _)| !is_valid && read::<String>(name).is_some());
    broken.map(|(name, _, remedy)| format!("{name} in HAProxy's env Secret is ignored; make it {remedy}"))
}

fn read<T: FromStr>(name: &str) -> Option<T> {
    fs::read_to_string(Path::new(ENV_SECRET).join(name)).ok()?.trim().parse().ok()
}

fn seconds(count: Option<NonZeroU16>) -> Duration {
    count.map_or(DEFAULT_TIMEOUT, |count| Duration::from_secs(count.get().into()))
}
