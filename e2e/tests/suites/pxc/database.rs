//! The example cluster, and what Galera and HAProxy themselves say, to hold the operator's view against.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::{ResourceExt, api::ListParams};
use quorate_e2e::{Custom, History, Namespace, eventually, is_ready, node_port, served_by, sparing};
use serde_json::{Value, json};

use super::node::Node;
use crate::mysql::{Client, Login};

pub(crate) const WRITER: &str = "db-haproxy";
pub(crate) const READERS: &str = "db-haproxy-replicas";
/// Enough connections to pass through both proxies, and to every one of five nodes.
const SAMPLE: usize = 20;

/// Returns the cluster of the very file that users copy. Its NetworkPolicy is left out, since kind would not enforce it.
pub(crate) fn example() -> Result<Value> {
    let mut objects: Vec<Value> =
        serde_saphyr::from_multiple(include_str!("../../../../operators/pxc/examples/cluster.yaml"))?;
    Ok(objects.remove(0))
}

/// Waits until the status has this state for the current spec.
pub(crate) async fn reaches(resource: &Custom<'_>, state: &str) -> Result<()> {
    eventually(&format!("state {state}"), async || has_state(resource, state).await).await
}

async fn has_state(resource: &Custom<'_>, state: &str) -> Result<()> {
    let object = resource.get().await?;
    let (status, generation) = (&object.data["status"], json!(object.metadata.generation));
    ensure!(status["observedGeneration"] == generation, "generation {generation} has not been seen");
    ensure!(status["state"] == state, "the state is {}: {}", status["state"], status["message"]);
    Ok(())
}

pub(crate) struct Database<'a>(Custom<'a>);

impl<'a> Deref for Database<'a> {
    type Target = Custom<'a>;

    fn deref(&self) -> &Custom<'a> {
        &self.0
    }
}

impl<'a> Database<'a> {
    /// Applies the example, with node ports through which the test reaches it, and waits until it is up.
    pub(crate) async fn start(namespace: &'a Namespace) -> Result<Self> {
        Self::start_from(namespace, example()?).await
    }

    /// [`Self::start`] with another version of the example.
    pub(crate) async fn start_from(namespace: &'a Namespace, manifest: Value) -> Result<Self> {
        let database = Self::apply(namespace, manifest).await?;
        database.settled().await?;
        Ok(database)
    }

    /// Applies `manifest` with the node ports, and does not wait for the operator.
    pub(crate) async fn apply(namespace: &'a Namespace, mut manifest: Value) -> Result<Self> {
        let exposed = json!({"enabled": true, "type": "NodePort"});
        // By default a failing liveness probe takes two minutes to restart a proxy. This one takes 15 s.
        let liveness = json!({"initialDelaySeconds": 10, "periodSeconds": 5, "failureThreshold": 3});
        let haproxy = json!({"exposePrimary": exposed, "exposeReplicas": exposed, "livenessProbes": liveness});
        json_patch::merge(&mut manifest["spec"], &json!({"pxc": {"expose": exposed}, "haproxy": haproxy}));
        Custom::apply(namespace, &manifest).await.map(Self)
    }

    pub(crate) fn node(&self, ordinal: usize) -> Node<'a> {
        Node::new(self.namespace, ordinal)
    }

    /// As many as the spec asks for.
    pub(crate) async fn nodes(&self) -> Result<Vec<Node<'a>>> {
        let size = serde_json::from_value(self.get().await?.data["spec"]["pxc"]["size"].take())?;
        Ok((0..size).map(|ordinal| self.node(ordinal)).collect())
    }

    pub(crate) async fn secret(&self, name: &str, key: &str) -> Result<String> {
        self.namespace.secret(name, key).await
    }

    /// As root, through one of HAProxy's Services.
    pub(crate) async fn through(&self, service: &str) -> Result<Login> {
        Ok(Login {
            address: node_port(self.namespace, service).await?,
            host: service.to_owned(),
            authority: Some(self.secret("db-ssl-internal", "ca.crt").await?.into()),
            user: "root".to_owned(),
            password: self.secret("db-secrets", "root").await?,
        })
    }

    /// As root, past HAProxy.
    pub(crate) async fn directly(&self, node: &Node<'_>) -> Result<Login> {
        Ok(Login { host: "db-pxc".to_owned(), ..self.through(&node.name).await? })
    }

    /// Makes a table and an account of its own, which no rotation touches, and starts to write.
    pub(crate) async fn client(&self) -> Result<Client> {
        let root = self.through(WRITER).await?;
        for statement in [
            "CREATE DATABASE app",
            "CREATE TABLE app.written (n INT PRIMARY KEY)",
            "CREATE USER app IDENTIFIED BY 'app'",
            "GRANT INSERT ON app.written TO app",
        ] {
            root.execute(statement).await?;
        }
        Ok(Client::start(root.with_account("app", "app"), "app.written"))
    }

    pub(crate) async fn reaches(&self, state: &str) -> Result<()> {
        reaches(self, state).await
    }

    /// Waits until the status has a message that says `words`.
    pub(crate) async fn reports(&self, words: &str) -> Result<()> {
        eventually(&format!("a message with '{words}'"), async || {
            let messages = self.status().await?["message"].to_string();
            ensure!(messages.contains(words), "the messages are {messages}");
            Ok(())
        })
        .await
    }

    /// Waits until operator, pods, Galera and HAProxy all agree that the cluster is whole.
    pub(crate) async fn settled(&self) -> Result<()> {
        let nodes = self.nodes().await?;
        let names: Vec<_> = nodes.iter().map(|node| node.name.as_str()).collect();
        eventually("the cluster to settle", async || {
            has_state(self, "ready").await?;
            let pods = self.pods("pxc").await?;
            ensure!(pods.iter().map(ResourceExt::name_any).eq(names.iter().copied()), "there are {} pods", pods.len());
            ensure!(pods.iter().all(is_ready), "a database pod is not Ready");
            let proxies = served_by(self.namespace, WRITER).await?;
            ensure!(proxies.len() == 2, "the Service leads to {proxies:?}");
            self.is_one_component(&nodes).await?;
            // The last release names no writer, and always has node 0 as that.
            let status = self.status().await?;
            self.leads(WRITER, &[status["writer"].as_str().unwrap_or(names[0])]).await?;
            self.leads(READERS, &names).await
        })
        .await
    }

    /// Makes this node the writer, unless it is already.
    pub(crate) async fn switch_over(&self, ordinal: usize) -> Result<()> {
        let name = self.node(ordinal).name;
        if self.status().await?["writer"] != name {
            let request = format!("quorate.dev/switchover={name}");
            self.namespace.kubectl(&["annotate", "pxc/db", &request]).await?;
            eventually("the switchover", async || {
                let object = self.get().await?;
                let record = &object.data["status"]["switchover"];
                let is_taken = !object.annotations().contains_key("quorate.dev/switchover");
                ensure!(is_taken && record["phase"] == "Succeeded", "its record is {record}");
                Ok(())
            })
            .await?;
        }
        self.leads(WRITER, &[&name]).await
    }

    async fn is_one_component(&self, nodes: &[Node<'_>]) -> Result<()> {
        let (uuid, size) = (self.uuid().await?, nodes.len().to_string());
        for node in nodes {
            let login = self.directly(node).await?;
            for (variable, expected) in [
                ("wsrep_cluster_status", "Primary"),
                ("wsrep_local_state_comment", "Synced"),
                ("wsrep_cluster_size", &size),
                ("wsrep_cluster_state_uuid", &uuid),
            ] {
                let value = login.status(variable).await?;
                ensure!(value == expected, "{} has {variable} {value}, not {expected}", node.name);
            }
        }
        Ok(())
    }

    /// The history's UUID, as the operator has recorded it.
    pub(crate) async fn uuid(&self) -> Result<String> {
        Ok(self.status().await?["galera"]["uuid"].as_str().context("the status records no UUID")?.to_owned())
    }

    /// Fails unless new connections to the Service reach all of these pods, and no other.
    pub(crate) async fn leads(&self, service: &str, pods: &[&str]) -> Result<()> {
        let login = self.through(service).await?;
        let mut reached = BTreeSet::new();
        for _ in 0..SAMPLE {
            reached.insert(login.value("SELECT @@hostname").await?);
        }
        ensure!(reached.iter().eq(pods), "{service} leads to {reached:?}, not {pods:?}");
        Ok(())
    }

    pub(crate) async fn holds_all_writes(&self, client: &Client) -> Result<()> {
        // A node may not have applied the newest rows yet.
        let query = "SET STATEMENT wsrep_sync_wait = 1 FOR SELECT n FROM app.written ORDER BY n";
        for node in self.nodes().await? {
            let login = self.directly(&node).await?;
            client
                .finds_its_writes_on(&login, query)
                .await
                .with_context(|| format!("reading back from {}", node.name))?;
        }
        Ok(())
    }

    /// The pods of `pxc` or of `haproxy`, by name.
    pub(crate) async fn pods(&self, component: &str) -> Result<Vec<Pod>> {
        let selector = ListParams::default().labels(&format!("app.kubernetes.io/component={component}"));
        Ok(self.namespace.api().list(&selector).await?.items)
    }

    /// The UID of each claim.
    pub(crate) async fn claims(&self) -> Result<BTreeMap<String, Option<String>>> {
        let claims = self.namespace.list::<PersistentVolumeClaim>().await?;
        Ok(claims.iter().map(|claim| (claim.name_any(), claim.uid())).collect())
    }

    /// Runs `change`, and fails if a pod whose name starts with one of `prefixes` is replaced or has a restart.
    pub(crate) async fn sparing(&self, prefixes: &[&str], change: impl Future<Output = Result<()>>) -> Result<()> {
        sparing(self.namespace, prefixes, change).await
    }

    /// Runs `change`, and fails unless just these database pods are deleted, in this order. Returns every version of
    /// the database pods meanwhile.
    pub(crate) async fn deleting(&self, pods: &[&str], change: impl Future<Output = Result<()>>) -> Result<Vec<Pod>> {
        let history = History::record(self.namespace.api::<Pod>()).await?;
        change.await?;
        let mut versions = history.finish().await?;
        versions.retain(|pod| pod.name_any().starts_with("db-pxc-"));
        let mut seen = BTreeSet::new();
        let deleted = versions.iter().filter(|pod| pod.metadata.deletion_timestamp.is_some() && seen.insert(pod.uid()));
        let deleted: Vec<_> = deleted.map(ResourceExt::name_any).collect();
        ensure!(deleted == pods, "the pods deleted were {deleted:?}, not {pods:?}");
        Ok(versions)
    }

    /// Runs `change`, and returns each order to bootstrap that the status showed meanwhile.
    pub(crate) async fn orders_during(&self, change: impl Future<Output = Result<()>>) -> Result<Vec<Value>> {
        let history = self.history().await?;
        change.await?;
        let versions = history.finish().await?.into_iter();
        let mut orders: Vec<_> = versions.map(|version| version.data["status"]["galera"]["order"].clone()).collect();
        orders.retain(Value::is_object);
        orders.dedup();
        Ok(orders)
    }
}
