//! Compares the servers' views, routines and triggers, which NDB does not share among them.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use quorate_core::Password;
use tokio::time::timeout;

use super::INVENTORY_DEADLINE;
use crate::{
    crd::Unshared,
    engine::{Engines, Server},
    observe::Observed,
};

const INTERVAL: Duration = Duration::from_secs(60);
const MOST_NAMED: usize = 20;

#[derive(Clone, PartialEq)]
pub(crate) struct Questions {
    login: Option<Password>,
    /// Every server by its pod's name, or `None` while one of them does not serve.
    servers: Option<Vec<(String, Server)>>,
}

impl Questions {
    pub(super) fn about(observed: &Observed) -> Self {
        let serving = observed.serving_servers().filter_map(|pod| Some((pod.name.clone(), observed.server(pod)?)));
        let wanted = observed.servers.set.as_ref().map(|set| set.replicas as usize);
        let servers = Some(Vec::from_iter(serving)).filter(|servers| Some(servers.len()) == wanted);
        Self { login: observed.operator_password.clone(), servers }
    }
}

impl quorate_common::Questions for Questions {
    type Engines = dyn Engines;
    type Answers = Option<Vec<Unshared>>;

    fn is_empty(&self) -> bool {
        self.servers.is_none()
    }

    fn pause(&self, _: &Self::Answers, _: Duration) -> Duration {
        INTERVAL
    }

    async fn ask(&self, engines: &Self::Engines) -> Self::Answers {
        let (servers, mut holders) = (self.servers.as_ref()?, BTreeMap::<_, BTreeSet<_>>::new());
        for (pod, server) in servers.iter().filter(|_| servers.len() > 1) {
            let objects = timeout(INVENTORY_DEADLINE, engines.local_objects(server, self.login.as_ref()?)).await;
            // An event is meant to run on one server only.
            for object in objects.ok()?.ok()?.into_iter().filter(|it| it.is_copied() && it.kind != "event") {
                holders.entry((object.kind, object.name)).or_default().insert(pod);
            }
        }
        let unshared = holders.into_iter().map(|((kind, name), holders)| {
            let others = servers.iter().map(|(pod, _)| pod).filter(|pod| !holders.contains(pod));
            Unshared { kind, name, missing_on: others.cloned().collect() }
        });
        Some(unshared.filter(|it| !it.missing_on.is_empty()).take(MOST_NAMED).collect())
    }
}
