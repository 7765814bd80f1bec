//! The interface through which the agent asks an engine for its role.

use std::{io, net::SocketAddr, time::Duration};

use anyhow::{Context, bail};
use async_trait::async_trait;
use clap::ValueEnum;
use tokio::net::TcpStream;

use super::{action::Chain, etcd::Etcd, loopback, redis::Redis};

#[async_trait]
pub(super) trait Handler: Send {
    /// Returns a role or a snapshot, or an empty string if the engine has no role. The caller gives up after
    /// `time_limit`.
    async fn role(&mut self, time_limit: Duration) -> anyhow::Result<String>;

    /// Whether a probe costs so little that the agent may repeat it several times a second for as long as it runs.
    fn is_cheap(&self) -> bool {
        false
    }
}

/// The handlers that need no commands from the user.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Builtin {
    Etcd,
    Redis,
}

#[derive(clap::Args)]
#[group(id = "handler-flags")]
pub(super) struct Flags {
    /// A built-in handler (etcd, redis), or custom
    #[arg(long, env = "KB_SERVICE_CHARACTER_TYPE")]
    handler: String,
    /// The ports of the custom actions, as a JSON array
    #[arg(long, env = "KB_RSM_ACTION_SVC_LIST", default_value = "[]")]
    action_ports: String,
    /// The engine's port, tried when nothing listens on its standard one
    #[arg(long, env = "KB_RSM_SERVICE_PORT")]
    service_port: Option<u16>,
}

impl Flags {
    pub(super) fn build(&self) -> anyhow::Result<Box<dyn Handler>> {
        // The password has no flag, so that it never appears on a command line.
        let variable = |name| std::env::var(name).unwrap_or_default();
        let (username, password) = (variable("KB_RSM_USERNAME"), variable("KB_RSM_PASSWORD"));
        let credential = (!password.is_empty()).then_some(Credential { username, password });
        let engine = |standard| Engine { ports: [standard].into_iter().chain(self.service_port).collect(), credential };
        Ok(match Builtin::from_str(&self.handler, false) {
            Ok(Builtin::Etcd) => Box::new(Etcd::new(engine(2379))),
            Ok(Builtin::Redis) => Box::new(Redis(engine(6379))),
            Err(_) => {
                let ports: Option<Vec<u16>> = serde_json::from_str(&self.action_ports)
                    .context("KB_RSM_ACTION_SVC_LIST is not a list of ports")?;
                match ports.filter(|ports| !ports.is_empty()) {
                    Some(ports) => Box::new(Chain(ports)),
                    None => bail!("{} is not a built-in handler, and there are no custom actions", self.handler),
                }
            }
        })
    }
}

pub(super) struct Credential {
    pub username: String,
    pub password: String,
}

/// How to reach the engine in this pod.
pub(super) struct Engine {
    /// The loopback ports to try, in order.
    pub ports: Vec<u16>,
    pub credential: Option<Credential>,
}

impl Engine {
    pub(super) async fn connect(&self) -> anyhow::Result<(SocketAddr, TcpStream)> {
        let mut last_error = io::Error::from(io::ErrorKind::AddrNotAvailable);
        for address in self.ports.iter().copied().map(loopback) {
            match TcpStream::connect(address).await {
                Ok(stream) => return Ok((address, stream)),
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
            .with_context(|| format!("the engine does not listen on loopback (tried ports {:?})", self.ports))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::builtin_with_the_originals_empty_list("etcd", "null", true)]
    #[case::custom("custom", "[36501]", true)]
    #[case::custom_without_actions("custom", "null", false)]
    #[case::unshipped("mongodb", "[]", false)]
    #[case::garbled("custom", "[a]", false)]
    fn choosing_a_handler(#[case] handler: &str, #[case] ports: &str, #[case] works: bool) {
        let flags = Flags { handler: handler.into(), action_ports: ports.into(), service_port: None };
        assert_eq!(flags.build().is_ok(), works);
    }
}
