//! The processes of a pod, as the kubelet sees them.

use std::{convert::Infallible, sync::OnceLock, time::Duration};

use async_trait::async_trait;
use quorate_ndb::engine::NodeType;
use quorate_simulator::{PodContext, Process};

use super::{
    database::Database,
    host::{Host, main_container},
    shared::Shared,
};
use crate::scenario::Fault;

/// The agent waits for its name to resolve. The real wait is longer, which would only cost failed probes here.
const NAME_TIME: Duration = Duration::from_secs(2);
/// From SIGTERM, or from the start of a program that cannot run, to its exit.
const EXIT_TIME: Duration = Duration::from_secs(1);
const SUPERSEDED: &str = "its host name resolves to another pod";

pub(super) struct Containers {
    shared: Shared,
    context: PodContext,
    /// Or why it cannot run at all.
    host: Result<Host, String>,
    last_words: OnceLock<String>,
}

/// One life of a node. It leaves the database when this is dropped, however the pod's run ends.
pub(super) struct Life<'a> {
    pub shared: &'a Shared,
    pub context: &'a PodContext,
    pub host: &'a Host,
}

impl Drop for Life<'_> {
    fn drop(&mut self) {
        self.shared.change(|database| database.depart(self.host));
    }
}

impl Containers {
    pub(super) fn new(shared: Shared, context: PodContext) -> Self {
        let image = main_container(&context).and_then(|main| main.image.as_deref()).unwrap_or_default();
        let is_broken = shared.read(|database| database.has_fault(Fault::BrokenImage, image));
        let host = if is_broken { Err(format!("{image} cannot run")) } else { Host::read(&context) };
        Self { shared, context, host, last_words: OnceLock::new() }
    }

    async fn live(&self) -> Result<(), String> {
        let Self { shared, context, host, .. } = self;
        let host = host.as_ref()?;
        // A pod on a machine that was cut off may outlive its name, and NDB admits a node only from the name's address.
        let is_superseded = |database: &Database| database.superseded.contains(&host.uid);
        if shared.read(is_superseded) {
            return Err(SUPERSEDED.to_owned());
        }
        shared.change(|database| database.arrive(host.clone()));
        let life = Life { shared, context, host };
        let stop = async {
            context.terminating().await;
            // The kubelet runs no exec hook, so the model does.
            if main_container(context).is_some_and(|main| main.lifecycle.iter().any(|it| it.pre_stop.is_some())) {
                life.stop_cleanly().await;
            }
        };
        tokio::select! {
            biased;
            () = shared.until(is_superseded) => Err(SUPERSEDED.to_owned()),
            Err(why) = life.run() => Err(why),
            () = stop => Ok(()),
        }
    }

    fn check(&self, passes: impl FnOnce(&Database, &Host) -> bool) -> Result<(), String> {
        let host = self.host.as_ref()?;
        self.shared.read(|database| passes(database, host)).then_some(()).ok_or_else(|| "the node is not up".to_owned())
    }
}

impl Life<'_> {
    /// Ends only with the reason for a failure.
    async fn run(&self) -> Result<Infallible, String> {
        self.shared.spend(NAME_TIME).await;
        match self.host.member.node_type() {
            NodeType::Management => self.run_management_node().await,
            NodeType::Data => self.run_data_node().await,
            _ => self.run_server().await,
        }
    }
}

#[async_trait]
impl Process for Containers {
    async fn run(&self) -> i32 {
        let failure = self.live().await.err();
        if let Some(why) = &failure {
            let name = self.context.pod().metadata.name.as_deref().unwrap_or_default();
            self.shared.read(|database| database.tell(name, format_args!("exits: {why}")));
            self.last_words.get_or_init(|| why.clone());
        }
        self.shared.spend(EXIT_TIME).await;
        failure.is_some().into()
    }

    async fn startup_probe(&self, _: &str) -> Result<(), String> {
        self.check(|database, host| match host.member.node_type() {
            NodeType::Management => database.has_management_started(host),
            NodeType::Data => database.is_reported_started(host),
            _ => database.is_connected(host),
        })
    }

    async fn probe(&self, _: &str) -> Result<(), String> {
        self.check(|database, host| match host.member.node_type() {
            NodeType::Management => database.managers().any(|node| node.host.uid == host.uid),
            NodeType::Data => database.is_reported_started(host),
            _ => database.is_connected(host),
        })
    }

    fn termination_message(&self) -> Option<String> {
        self.last_words.get().cloned()
    }
}
