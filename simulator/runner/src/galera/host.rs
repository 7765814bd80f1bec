//! A running pod as its processes know it: its name, its address, and the secrets that it has been given.

use std::{
    collections::{BTreeMap, VecDeque},
    net::IpAddr,
    time::Duration,
};

use k8s_openapi::api::core::v1::{Container, Secret};
use kube::ResourceExt;
use quorate_pxc::engine::{Account, Password};
use quorate_simulator::{Cluster, PodContext};
use tokio::time::Instant;

// Spelled out here, so that a template which mounts something elsewhere fails as it would on a real cluster.
pub(super) const USERS: &str = "/etc/mysql/mysql-users-secret";
const AGENT_SECRET: &str = "/etc/mysql/agent-secret";
/// The preferred one first.
const CERTIFICATES: [&str; 3] = [AGENT_SECRET, "/etc/mysql/ssl-internal", "/etc/mysql/ssl"];

pub(super) type Files = BTreeMap<String, String>;

/// An authority stays the same through a renewal that keeps its name and key.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Authority(Vec<u8>);

impl Authority {
    /// A scenario may supply any text in place of a certificate.
    pub(super) fn of(pem: &[u8]) -> Self {
        let identity = x509_parser::pem::parse_x509_pem(pem).ok().and_then(|(_, pem)| {
            let certificate = pem.parse_x509().ok()?;
            Some([certificate.subject().as_raw(), certificate.public_key().raw].concat())
        });
        Self(identity.unwrap_or_else(|| pem.to_vec()))
    }
}

pub(super) struct Mount {
    pub secret: String,
    pub files: Files,
    /// The only keys that its volume shows, if it names any.
    pub items: Option<Vec<String>>,
}

pub(super) struct Host {
    pub name: String,
    pub uid: String,
    pub address: IpAddr,
    pub machine: String,
    /// Whether its agent is of the last release, which sends no heartbeats, cannot be watched and reports less.
    pub has_old_agent: bool,
    /// Whether its kubelet is cut from the control plane, or has not caught up since.
    pub is_out_of_touch: bool,
    /// Whether Services route to it.
    pub is_ready: bool,
    /// By path.
    pub mounts: BTreeMap<String, Mount>,
    /// The passwords in its containers' environments, which never change.
    pub variables: Vec<(Account, Password)>,
    /// How long its kubelet takes to bring a changed Secret.
    pub lag: Duration,
    /// The Secrets that are on their way, oldest first.
    pub deliveries: VecDeque<(Instant, String, Files)>,
}

impl Host {
    pub(super) fn read(context: &PodContext, main: &Container, lag: Duration) -> Option<Self> {
        let (pod, cluster) = (context.pod(), context.cluster());
        let (namespace, spec) = (pod.namespace()?, pod.spec.as_ref()?);
        let mounts = main.volume_mounts.iter().flatten().filter_map(|mount| {
            let volume = spec.volumes.iter().flatten().find(|volume| volume.name == mount.name)?;
            let source = volume.secret.as_ref()?;
            let secret = source.secret_name.clone()?;
            let items = source.items.as_ref().map(|items| items.iter().map(|item| item.key.clone()).collect());
            Some((mount.mount_path.clone(), Mount { files: files(&cluster, &namespace, &secret), secret, items }))
        });
        let variables = spec.containers.iter().flat_map(|container| {
            container.env.iter().flatten().filter_map(|variable| {
                let key = &variable.value_from.as_ref()?.secret_key_ref.as_ref()?.key;
                let account = Account::ALL.iter().find(|account| account.name() == key)?;
                Some((*account, Password::new(context.env(&container.name)?.get(&variable.name)?)))
            })
        });
        Some(Self {
            name: pod.name_any(),
            uid: pod.uid()?,
            address: pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?,
            machine: context.node().to_owned(),
            has_old_agent: false,
            is_out_of_touch: false,
            is_ready: false,
            mounts: mounts.collect(),
            variables: variables.collect(),
            lag,
            deliveries: VecDeque::new(),
        })
    }

    fn file(&self, directory: &str, name: &str) -> Option<&String> {
        let mount = self.mounts.get(directory)?;
        mount.files.get(name).filter(|_| mount.items.as_ref().is_none_or(|items| items.iter().any(|item| item == name)))
    }

    /// What its agent logs in with.
    pub(super) fn password(&self, account: Account) -> Option<Password> {
        let variable = || self.variables.iter().find(|(of, _)| *of == account).map(|(_, password)| password.clone());
        self.file(USERS, account.name()).map(Password::new).or_else(variable)
    }

    pub(super) fn token(&self) -> Option<Password> {
        self.file(AGENT_SECRET, "token").map(Password::new)
    }

    pub(super) fn challenge_key(&self) -> Option<Password> {
        self.file(USERS, "challenge-key").map(Password::new)
    }

    /// The authority with which a proxy verifies the nodes. With none, it logs in without TLS.
    pub(super) fn trusted_authority(&self) -> Option<Authority> {
        self.file(USERS, "ca.crt").filter(|pem| !pem.is_empty()).map(|pem| Authority::of(pem.as_bytes()))
    }

    /// The authority behind its certificate.
    pub(super) fn authority(&self) -> Option<Authority> {
        let pem = CERTIFICATES.into_iter().find_map(|directory| self.file(directory, "ca.crt"))?;
        Some(Authority::of(pem.as_bytes()))
    }

    /// Notes that `secret` has changed, if it is mounted.
    pub(super) fn await_secret(&mut self, secret: &str, files: impl FnOnce() -> Files) {
        if self.mounts.values().any(|mount| mount.secret == secret) {
            self.deliveries.push_back((Instant::now() + self.lag, secret.to_owned(), files()));
        }
    }

    pub(super) fn take_deliveries(&mut self, now: Instant, is_in_contact: bool) {
        self.is_out_of_touch = !is_in_contact || (self.is_out_of_touch && !self.deliveries.is_empty());
        if !is_in_contact {
            return;
        }
        let arrived = self.deliveries.iter().take_while(|(at, ..)| *at <= now).count();
        for (_, secret, files) in self.deliveries.drain(..arrived) {
            let mounts = self.mounts.values_mut().filter(|mount| mount.secret == secret);
            mounts.for_each(|mount| mount.files.clone_from(&files));
        }
    }
}

pub(super) fn files(cluster: &Cluster, namespace: &str, secret: &str) -> Files {
    let data = cluster.get::<Secret>(namespace, secret).and_then(|secret| secret.data).unwrap_or_default();
    data.into_iter().map(|(key, bytes)| (key, String::from_utf8_lossy(&bytes.0).into_owned())).collect()
}
