//! The agent against a scripted cluster, in virtual time.

mod data;
mod management;
mod peer;
mod record;
mod server;
mod stop;
mod waits;

use std::{cell::RefCell, future::pending, net::IpAddr, time::Duration};

use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use super::{network::Network, pod::Pod};
use crate::{
    engine::{Password, SqlError, member},
    fixtures::yaml,
    management::{Error, Group, Node, NodeId, NodeKind, NodeState},
    sql::Definition,
};

const OWN: &str = "10.0.0.7";

/// Each value holds from its time, in seconds, until the next one's.
type Script<T> = Vec<(f64, T)>;

struct Cluster {
    began: Instant,
    /// The addresses of any name, with spaces between them.
    addresses: Script<&'static str>,
    /// For each management node, a letter for each node from id 1: `C` and `N` for a management node that is up or
    /// down, and `s`, `b`, `x` or `n` for a data node that is started, beginning, stopping or down. With no letters
    /// the management node refuses connections, and with `?` it hangs.
    views: [Script<&'static str>; 2],
    row: Script<Option<&'static str>>,
    /// Why a reservation or a stop is refused.
    refusal: Script<Option<&'static str>>,
    /// The API ids that are connected.
    clients: Vec<u8>,
    /// Why the login to a ready server fails.
    login: Script<Option<SqlError>>,
    /// Each name that was looked up.
    names: RefCell<Vec<String>>,
    /// The time and the id of each reservation or stop that was granted.
    granted: RefCell<Vec<(f64, u8)>>,
    /// Whether all the data nodes were stopped together.
    is_shut_down: std::cell::Cell<bool>,
}

impl Cluster {
    /// Returns a cluster whose management nodes both give these views, and which refuses nothing.
    fn new(views: &[(f64, &'static str)]) -> Self {
        Self {
            began: Instant::now(),
            addresses: vec![(0.0, OWN)],
            views: [views.to_vec(), views.to_vec()],
            row: vec![(0.0, Some("Node failure handling complete"))],
            refusal: vec![(0.0, None)],
            clients: Vec::new(),
            login: vec![(0.0, None)],
            names: RefCell::default(),
            granted: RefCell::default(),
            is_shut_down: false.into(),
        }
    }

    fn now(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    fn current<T: Clone>(&self, script: &Script<T>) -> T {
        script.iter().rfind(|(from, _)| *from <= self.now()).unwrap().1.clone()
    }

    /// Asserts that `seconds` of virtual time have passed, allowing for one more poll.
    #[track_caller]
    fn assert_time(&self, seconds: f64) {
        assert!((seconds..seconds + 0.25).contains(&self.now()), "it is {} s, not {seconds} s", self.now());
    }

    async fn grant(&self, management: u8, id: NodeId) -> Result<(), Error> {
        self.status(management).await?;
        if let Some(why) = self.current(&self.refusal) {
            return Err(Error::Refused(why.to_owned()));
        }
        self.granted.borrow_mut().push((self.now(), id.get()));
        Ok(())
    }
}

impl Network for Cluster {
    async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String> {
        self.names.borrow_mut().push(host.to_owned());
        self.current(&self.addresses).split_whitespace().map(|it| it.parse().map_err(|_| it.to_owned())).collect()
    }

    async fn status(&self, management: u8) -> Result<Vec<Node>, Error> {
        let node = |(letter, id)| {
            let (kind, state) = match letter {
                'C' => (NodeKind::Management, NodeState::Connected),
                'N' => (NodeKind::Management, NodeState::NoContact),
                's' => (NodeKind::Data, NodeState::Started),
                'b' => (NodeKind::Data, NodeState::Starting),
                'x' => (NodeKind::Data, NodeState::ShuttingDown),
                _ => (NodeKind::Data, NodeState::NoContact),
            };
            let group = if state == NodeState::Started { Group::Member(0) } else { Group::Unknown };
            Node::new(NodeId::new(id).unwrap(), kind, state, group)
        };
        let client =
            |id: &u8| Node::new(NodeId::new(*id).unwrap(), NodeKind::Api, NodeState::Connected, Group::Unknown);
        match self.current(&self.views[usize::from(management)]) {
            "" => Err(Error::Unreachable("connection refused".to_owned())),
            "?" => pending().await,
            letters => Ok(letters.chars().zip(1..).map(node).chain(self.clients.iter().map(client)).collect()),
        }
    }

    async fn reserve(&self, management: u8, id: NodeId, kind: NodeKind, seconds: u16) -> Result<(), Error> {
        assert!(kind == NodeKind::Api || seconds > 0, "a management node would hold the id for good");
        self.grant(management, id).await
    }

    async fn stop(&self, management: u8, id: NodeId) -> Result<(), Error> {
        self.grant(management, id).await?;
        sleep(Duration::from_secs(10)).await;
        Ok(())
    }

    async fn stop_data_nodes(&self, _: u8) -> Result<(), Error> {
        self.is_shut_down.set(true);
        Ok(())
    }

    async fn restart_status(&self, _: NodeId) -> Option<String> {
        self.current(&self.row).map(str::to_owned)
    }

    async fn definitions(&self, _: &Password) -> Result<Vec<Definition>, SqlError> {
        match self.current(&self.login) {
            None => Ok(vec![yaml("{object: {kind: view, schema: a, name: b}, settings: [], statement: []}")]),
            Some(error) => Err(error),
        }
    }
}

/// A pod with empty volumes, which last as long as the directory.
fn pod(name: &str, variables: &[(&str, &str)]) -> (Pod, TempDir) {
    let root = tempfile::tempdir().unwrap();
    let [work, data, encryption, config] = ["work", "data", "encryption", "config"].map(|name| {
        std::fs::create_dir(root.path().join(name)).unwrap();
        root.path().join(name)
    });
    (
        Pod {
            member: member(name, variables),
            address: OWN.parse().unwrap(),
            work,
            data,
            encryption,
            config,
            config_version: None,
        },
        root,
    )
}
