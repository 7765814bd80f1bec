//! Describes the servers to the shared code that changes the options of running servers.

use jiff::Timestamp;
use quorate_options::{Options, Request, Rules, Verdict};
use serde_json::json;

use crate::{
    crd::Spec,
    engine::{Engines, NodeType, Password, Server},
    observe::{Observed, Pod},
    resources,
};

/// These options are on a server's command line, or are read by its agent.
const RULES: Rules = Rules {
    set_at_start: "datadir default_storage_engine log_error_verbosity ndb_cluster_connection_pool* ndb_connectstring
        ndb_extra_logging ndbcluster pid_file socket user",
    defaults: &[],
};

/// Returns the options that a tidied spec gives its servers.
pub(crate) fn of(spec: &Spec) -> Options {
    let my_cnf = &spec.servers().my_cnf;
    // With a `myCnf` a server does not read its image's own file. Its memory counts, because a buffer pool must fit.
    let pod = json!([my_cnf.is_some(), resources::requirements(spec, NodeType::Server)]);
    Options::new(RULES, &spec.image, my_cnf).with("/pod", &pod.to_string())
}

/// One run of a server.
#[derive(Clone, PartialEq)]
pub(crate) struct Running {
    uid: String,
    server: Server,
    since: Option<Timestamp>,
    login: Password,
}

impl quorate_options::Server for Running {
    type Engines = dyn Engines;

    fn run(&self) -> (String, String) {
        (self.uid.clone(), self.since.unwrap_or_default().to_string())
    }

    async fn apply(&self, engines: &Self::Engines, request: &Request) -> Option<Verdict> {
        engines.set_options(&self.server, &self.login, request).await.ok()
    }
}

pub(crate) fn servers(observed: &Observed) -> Vec<Running> {
    let running = |pod: &Pod| {
        let login = observed.operator_password.clone()?;
        Some(Running { uid: pod.uid.clone(), server: observed.server(pod)?, since: pod.running_since, login })
    };
    observed.serving_servers().filter_map(running).collect()
}
