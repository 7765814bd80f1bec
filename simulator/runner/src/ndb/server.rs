//! A server under its agent: it initialises its data directory once, and then waits for its ids and the data nodes.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use quorate_ndb::engine::{NodeType, Password, connected_peers};

use super::{
    ID_RELEASE,
    database::{Database, Node, Phase},
    host::{Host, files, main_container},
    pod::Life,
};
use crate::scenario::Fault;

const INITIALISER: &str = "mysqld-init-container";
const INIT_SCRIPTS: &str = "/docker-entrypoint-initdb.d";
const TLS: &str = "/var/lib/ndb/tls";
const MY_CNF: &str = "/var/lib/ndb/cnf";
const INITIALISATION_TIME: Duration = Duration::from_secs(4);
const START_TIME: Duration = Duration::from_secs(2);

/// A data directory whose initialisation has ended. One that was cut short leaves nothing that counts.
pub(super) struct ServerDirectory {
    /// The pod that initialised it.
    pub host: Host,
    /// The password of `root@localhost`.
    pub root: Password,
    /// The init scripts that were run on it, in order.
    pub scripts: Vec<String>,
    /// The tables that those scripts made with InnoDB, which only this directory holds.
    pub local_tables: Vec<String>,
    /// The views that those scripts made, or that were copied from a peer.
    pub views: BTreeSet<String>,
}

impl Life<'_> {
    pub(super) async fn run_server(&self) -> Result<Infallible, String> {
        let Self { shared, context, host } = self;
        if shared.read(|database| !database.server_directories.contains_key(&host.volume)) {
            self.initialise().await?;
        }
        shared.until(|database| database.grants_ids(host)).await;
        let my_cnf = files(context, main_container(context), MY_CNF).remove("my.cnf").unwrap_or_default();
        let options = my_cnf.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', '[']));
        let authority = files(context, main_container(context), TLS).remove("ca.crt");
        shared.change(|database| {
            if let Some(node) = database.nodes.get_mut(&host.place()) {
                (node.options, node.authority) = (options.map(str::to_owned).collect(), authority);
            }
            database.set_phase(host, Phase::Starting);
        });
        shared.spend(START_TIME).await;
        shared.until(|database| !database.is_slow(host)).await;
        shared.change(|database| database.set_phase(host, Phase::Started));
        std::future::pending().await
    }

    async fn initialise(&self) -> Result<(), String> {
        let Self { shared, context, host } = self;
        let password = |name: &str| {
            let text = context.env(INITIALISER).and_then(|variables| variables.get(name));
            text.map(Password::new).ok_or_else(|| format!("{name} is not set"))
        };
        let root = password("MYSQL_ROOT_PASSWORD")?;
        let (operator, reader) = (password("NDB_OPERATOR_PASSWORD")?, password("NDB_READER_PASSWORD")?);
        let mut containers = context.pod().spec.iter().flat_map(|spec| spec.init_containers.iter().flatten());
        let scripts = files(context, containers.find(|it| it.name == INITIALISER), INIT_SCRIPTS);
        let local_tables = scripts.values().flat_map(|script| script.lines()).filter_map(local_table).collect();
        let mut views: BTreeSet<_> = scripts.values().flat_map(|script| script.lines()).filter_map(view).collect();
        let scripts = scripts.into_keys().filter(|name| name.ends_with(".sql")).collect();

        shared.change(|database| {
            database.tell(&host.name, "initialises an empty data directory");
            *database.history.initialisations.entry(host.name.clone()).or_default() += 1;
        });
        views.extend(shared.find(|database| database.views_of_a_peer(host)).await);
        shared.spend(INITIALISATION_TIME).await;
        shared.until(|it| !it.is_slow(host) && it.grants_ids(host) && it.has_data_nodes_for(host)).await;
        shared.change(|database| {
            if host.member.ordinal() == 0 {
                database.set_up_schema(operator, reader);
            }
            database.server_directories.insert(
                host.volume.clone(),
                ServerDirectory { host: Host::clone(host), root, scripts, local_tables, views },
            );
        });
        Ok(())
    }
}

fn local_table(line: &str) -> Option<String> {
    let name = line.strip_prefix("CREATE TABLE ")?.split_whitespace().next()?;
    line.contains("ENGINE=InnoDB").then(|| name.to_owned())
}

fn view(line: &str) -> Option<String> {
    line.strip_prefix("CREATE VIEW ")?.split_whitespace().next().map(str::to_owned)
}

/// An authority that is renewed keeps its key, and so still vouches for what it signed before.
fn public_key(pem: &str) -> Option<Vec<u8>> {
    let (_, pem) = x509_parser::pem::parse_x509_pem(pem.as_bytes()).ok()?;
    Some(pem.parse_x509().ok()?.public_key().raw.to_vec())
}

impl Database {
    /// Whether a client that trusts only `authority` accepts this server. One that names no authority accepts any.
    pub(super) fn accepts_certificate(&self, host: &Host, authority: Option<&str>) -> bool {
        let own = self.nodes.get(&host.place()).and_then(|node| node.authority.as_deref());
        authority.is_none_or(|trusted| own.is_some_and(|own| own == trusted || public_key(own) == public_key(trusted)))
    }

    /// What a new server copies. None while its agent waits for the data nodes, or for a peer that is connected.
    fn views_of_a_peer(&self, host: &Host) -> Option<BTreeSet<String>> {
        let statuses = Vec::from_iter(self.managers_of(host).map(|manager| self.status(manager)));
        if connected_peers(&host.member, &statuses)?.is_empty() {
            return Some(BTreeSet::new());
        }
        let peer =
            self.of_type(NodeType::Server).find(|it| self.is_connected(&it.host) && self.reaches(host, &it.host))?;
        Some(self.server_directories.get(&peer.host.volume)?.views.clone())
    }

    fn grants_ids(&self, host: &Host) -> bool {
        let others = self.of_type(NodeType::Server).filter(|node| node.phase != Phase::Waiting);
        let mut taken = others.flat_map(|node| node.host.member.ids()).chain(&self.held_ids);
        self.managers_of(host).next().is_some_and(|it| it.knows(host))
            && !taken.any(|id| host.member.ids().contains(id))
    }

    fn has_data_nodes_for(&self, host: &Host) -> bool {
        self.serving_data_nodes().any(|node| node.knows(host) && self.hears(host, &node.host))
    }

    /// A server answers without data nodes too, but is not ready.
    pub(super) fn is_connected(&self, host: &Host) -> bool {
        self.phase(host) == Some(Phase::Started) && self.has_data_nodes_for(host)
    }

    pub(super) fn lose_server(&mut self, node: &Node) {
        if node.phase != Phase::Waiting && self.has_fault(Fault::SlowAction, ID_RELEASE) {
            self.held_ids.extend(node.host.member.ids());
        }
        if self.statement.as_ref().is_some_and(|statement| statement.server == node.host.uid) {
            self.abort_statement();
        }
    }
}
