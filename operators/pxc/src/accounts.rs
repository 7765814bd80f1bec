//! Describes a cluster to the shared code for `spec.users`.

use std::net::IpAddr;

use kube::{Resource, ResourceExt};
use quorate_accounts::{Refusals, Servers, Situation, Wanted, exporter::Metrics};

use crate::{
    cluster::{Component, Names},
    engine::{Engines, Login, NodeState},
    layout,
    observe::{Observed, Pod, Pxc, SERVICE},
    plan::{secret_password, secret_value},
};

pub(crate) const RESERVED: &[&str] = &["root", "operator", "monitor", "xtrabackup", "replication", "proxyadmin"];

/// The node through which the accounts are changed. Galera passes each change to the others.
#[derive(Clone, PartialEq)]
pub(crate) struct Node(IpAddr, Login);

impl Servers for Node {
    type Engines = dyn Engines;

    async fn apply(&self, engines: &Self::Engines, wanted: &Wanted) -> Result<Refusals, String> {
        engines.set_users(self.0, &self.1, wanted).await
    }
}

/// Returns `None` if the resource cannot be read, or is being deleted.
pub(crate) fn situation<'a>(pxc: &'a Pxc, observed: &'a Observed) -> Option<Situation<'a>> {
    let (spec, status) = (pxc.spec.as_ref().ok().filter(|_| !pxc.is_terminating())?, pxc.status.as_ref().ok()?);
    let (names, namespace) = (Names::of(pxc), pxc.namespace()?);
    let has_proxies = spec.haproxy.as_ref().is_some_and(|section| section.enabled);
    let service = names.stateful_set(if has_proxies { Component::Proxy } else { Component::Database });
    let replicas = Some(names.replicas_service()).filter(|name| observed.children.get(SERVICE, name).is_some());
    let internal = observed.secret(&names.internal_secret);
    // These forms of the names are in the certificates of every release.
    let host = |service: &str| if has_proxies { format!("{service}.{namespace}") } else { service.to_owned() };
    Some(Situation {
        owner: pxc.controller_owner_ref(&())?,
        users: spec.users.as_ref(),
        has_exporter: Metrics::wanted(spec.metrics.as_ref()).is_some(),
        stored: &status.users,
        reserved: RESERVED,
        key: internal.and_then(|it| secret_password(it, layout::CHALLENGE_KEY)),
        restore: status.backup.record.restore.as_ref().map(|it| it.uid.as_str()),
        read_host: host(replicas.as_ref().unwrap_or(&service)),
        host: host(&service),
        authority: internal.and_then(|it| Some(&secret_value(it, layout::AUTHORITY)?.0[..])),
    })
}

/// Returns a synced node, unless a Backup or a Restore holds the cluster.
pub(crate) fn node(pxc: &Pxc, observed: &Observed) -> Option<Node> {
    pxc.status.as_ref().ok().filter(|status| !status.intent().is_held_for_backups())?;
    let is_synced =
        |pod: &&Pod| pod.report.as_ref().is_some_and(|it| matches!(it.state, NodeState::Primary { donor: false, .. }));
    let address = observed.database.pods.iter().filter(is_synced).find(|pod| !pod.is_terminating())?.address?;
    Some(Node(address, observed.login(&Names::of(pxc))?))
}
