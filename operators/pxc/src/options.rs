//! Describes the nodes to the shared code that changes the options of running servers.

use std::net::IpAddr;

use quorate_options::{Request, Server, Verdict};

use crate::{
    cluster::Names,
    engine::{Engines, Login},
    observe::{Observed, Pod},
};

/// One run of a node's server.
#[derive(Clone, PartialEq)]
pub(crate) struct Node {
    address: IpAddr,
    uid: String,
    incarnation: String,
    login: Login,
}

impl Server for Node {
    type Engines = dyn Engines;

    fn run(&self) -> (String, String) {
        (self.uid.clone(), self.incarnation.clone())
    }

    async fn apply(&self, engines: &Self::Engines, request: &Request) -> Option<Verdict> {
        engines.set_options(self.address, &self.login, request).await
    }
}

/// Returns the nodes in the primary component.
pub(crate) fn nodes(names: &Names, observed: &Observed) -> Vec<Node> {
    let node = |pod: &Pod| {
        let incarnation = pod.report.as_ref()?.incarnation.clone();
        Some(Node { address: pod.address?, uid: pod.uid.clone(), incarnation, login: observed.login(names)? })
    };
    observed.database.pods.iter().filter(|pod| pod.is_primary()).filter_map(node).collect()
}
