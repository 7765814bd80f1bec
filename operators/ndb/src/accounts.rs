//! Describes a cluster to the shared code for `spec.users`.

use kube::Resource;
use quorate_accounts::{Refusals, Servers, Situation, Wanted, exporter::Metrics};

use crate::{
    crd::Ndb,
    engine::{Engines, Password, Server},
    names::Names,
    observe::Observed,
    sql::{COPIER, HEALTH_CHECKER, INSTALLER, OPERATOR, READER, ROOT},
    status,
};

pub(crate) const RESERVED: &[&str] = &[ROOT, OPERATOR, READER, HEALTH_CHECKER, INSTALLER, COPIER];

/// The servers that serve, each with the UID of its pod.
#[derive(Clone, PartialEq)]
pub(crate) struct Serving {
    servers: Vec<(String, Server)>,
    login: Password,
}

impl Servers for Serving {
    type Engines = dyn Engines;

    /// NDB copies the accounts from the first server to the others. Those are asked too, because a server that has
    /// joined later lacks the databases that have no table.
    async fn apply(&self, engines: &Self::Engines, wanted: &Wanted) -> Result<Refusals, String> {
        let mut refusals = Refusals::new();
        for (_, server) in &self.servers {
            refusals.append(&mut engines.set_users(server, &self.login, wanted).await?);
        }
        Ok(refusals)
    }
}

/// Returns `None` if the resource cannot be read, or is being deleted.
pub(crate) fn situation<'a>(ndb: &'a Ndb, observed: &'a Observed) -> Option<Situation<'a>> {
    let (spec, status) = (ndb.spec.as_ref().ok().filter(|_| !ndb.is_terminating())?, ndb.status.as_ref().ok()?);
    let names = Names::of(ndb);
    let host = format!("{}.{}.svc", names.ready_servers(), names.namespace);
    Some(Situation {
        owner: ndb.controller_owner_ref(&())?,
        users: spec.users.as_ref(),
        has_exporter: Metrics::wanted(spec.metrics.as_ref()).is_some(),
        stored: &status.users,
        reserved: RESERVED,
        key: observed.operator_password.clone(),
        restore: status.backup.record.restore.as_ref().map(|it| it.uid.as_str()),
        read_host: host.clone(),
        host,
        authority: Some(observed.authority.as_bytes()).filter(|pem| !pem.is_empty()),
    })
}

/// Returns the servers, once the cluster has started and unless a Backup or a Restore holds it.
pub(crate) fn servers(ndb: &Ndb, observed: &Observed) -> Option<Serving> {
    ndb.status.as_ref().ok().filter(|it| !status::is_first_start(it) && it.backup.record.active.is_none())?;
    let servers =
        Vec::from_iter(observed.serving_servers().filter_map(|pod| Some((pod.uid.clone(), observed.server(pod)?))));
    Some(Serving { servers, login: observed.operator_password.clone()? }).filter(|it| !it.servers.is_empty())
}
