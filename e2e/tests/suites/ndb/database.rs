//! The example cluster, and what NDB itself says, to hold the operator's view against.

use std::{env, ops::Deref, time::Duration};

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::{ResourceExt, api::DynamicObject};
use quorate_e2e::{Custom, Namespace, eventually, is_ready, node_port, served_by, within};
use serde_json::{Value, json};

use crate::mysql::Login;

pub(crate) const MANAGEMENT: &str = "db-mgmd";
pub(crate) const DATA: &str = "db-ndbmtd";
pub(crate) const SERVERS: &str = "db-mysqld";
const READY: &str = "db-mysqld-ready";
/// The test's own copy of [`READY`], with a node port.
const ENTRANCE: &str = "entrance";

/// The example's `redundancyLevel`.
pub(crate) const GROUP_SIZE: usize = 2;
/// It follows the two management nodes' ids.
const FIRST_DATA_ID: usize = 3;
/// For a change that restarts every pod, adds more and then moves rows, on a busy two-core host.
const PATIENCE: Duration = Duration::from_secs(480);

/// The very file that users copy, with the image that `e2e/ndb-image` gave.
pub(crate) fn example() -> Result<Value> {
    let mut manifest: Value = serde_saphyr::from_str(include_str!("../../../../operators/ndb/examples/cluster.yaml"))?;
    let image = env::var("QUORATE_E2E_NDB_IMAGE").context("set QUORATE_E2E_NDB_IMAGE to what e2e/ndb-image prints")?;
    manifest["spec"]["image"] = json!(image);
    Ok(manifest)
}

/// Fails unless the condition is true.
pub(crate) fn holds(object: &DynamicObject, type_: &str) -> Result<()> {
    let mut conditions = object.data["status"]["conditions"].as_array().into_iter().flatten();
    let condition = conditions.find(|it| it["type"] == type_).with_context(|| format!("{type_} is not reported"))?;
    ensure!(condition["status"] == "True", "the status has {condition}");
    Ok(())
}

/// Fails unless the status says that the newest spec has been applied whole.
pub(crate) fn is_up_to_date(object: &DynamicObject) -> Result<()> {
    holds(object, "UpToDate")?;
    let (processed, generation) = (&object.data["status"]["processedGeneration"], json!(object.metadata.generation));
    ensure!(*processed == generation, "generation {processed} is the last one processed, not {generation}");
    Ok(())
}

pub(crate) async fn up_to_date(resource: &Custom<'_>) -> Result<()> {
    within(PATIENCE, "the spec to be applied", async || is_up_to_date(&resource.get().await?)).await
}

pub(crate) struct Database<'a>(Custom<'a>);

impl<'a> Deref for Database<'a> {
    type Target = Custom<'a>;

    fn deref(&self) -> &Custom<'a> {
        &self.0
    }
}

impl<'a> Database<'a> {
    /// Does not wait for the operator.
    pub(crate) async fn apply(namespace: &'a Namespace, manifest: &Value) -> Result<Self> {
        Custom::apply(namespace, manifest).await.map(Self)
    }

    /// Applies `manifest`, and waits until the cluster is whole and the test can reach it.
    pub(crate) async fn start(namespace: &'a Namespace, manifest: &Value) -> Result<Self> {
        let database = Self::apply(namespace, manifest).await?;
        database.up_to_date().await?;
        database.expose().await?;
        database.settled().await?;
        Ok(database)
    }

    /// Adds Services with node ports, since the operator would undo an edit of its own. One chooses its pods just as
    /// the operator's Service of ready servers does, and the others lead to one server each.
    pub(crate) async fn expose(&self) -> Result<()> {
        let expose = async |name: &str, mut spec: Value| {
            json_patch::merge(&mut spec, &json!({"type": "NodePort", "ports": [{"port": 3306}]}));
            let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
            self.namespace.apply(&service).await
        };
        let ready = self.namespace.api::<Service>().get(READY).await?.spec.unwrap_or_default();
        let unready_too = ready.publish_not_ready_addresses;
        expose(ENTRANCE, json!({"selector": ready.selector, "publishNotReadyAddresses": unready_too})).await?;
        for server in self.names(SERVERS).await? {
            expose(&server, json!({"selector": {"statefulset.kubernetes.io/pod-name": server}})).await?;
        }
        Ok(())
    }

    /// The pods that the spec asks of one StatefulSet.
    pub(crate) async fn names(&self, set: &str) -> Result<Vec<String>> {
        let spec = self.get().await?.data["spec"].take();
        let count = match set {
            DATA => serde_json::from_value(spec["dataNode"]["nodeCount"].clone())?,
            SERVERS => serde_json::from_value(spec["mysqlNode"]["nodeCount"].clone())?,
            _ => 2,
        };
        Ok((0..count).map(|ordinal: usize| format!("{set}-{ordinal}")).collect())
    }

    /// The ids of the data nodes that the spec asks for.
    pub(crate) async fn data_ids(&self) -> Result<Vec<usize>> {
        Ok((FIRST_DATA_ID..).take(self.names(DATA).await?.len()).collect())
    }

    pub(crate) async fn pod(&self, name: &str) -> Result<Pod> {
        Ok(self.namespace.api().get(name).await?)
    }

    /// As root, on any ready server.
    pub(crate) async fn root(&self) -> Result<Login> {
        self.root_on(ENTRANCE).await
    }

    /// As root, on the server in this pod.
    pub(crate) async fn root_on(&self, server: &str) -> Result<Login> {
        let object = self.get().await?.data;
        let named = object["spec"]["mysqlNode"]["rootPasswordSecretName"].as_str();
        let secret = named.or(object["status"]["generatedRootPasswordSecretName"].as_str());
        Ok(Login {
            address: node_port(self.namespace, server).await?,
            host: server.to_owned(),
            authority: None,
            user: "root".to_owned(),
            password: self.namespace.secret(secret.context("nothing names root's Secret")?, "password").await?,
        })
    }

    pub(crate) async fn up_to_date(&self) -> Result<()> {
        up_to_date(self).await
    }

    /// Waits until the status says each of these `texts`.
    pub(crate) async fn reports(&self, texts: &[&str]) -> Result<()> {
        within(PATIENCE, &format!("the status to say {texts:?}"), async || {
            let conditions = self.status().await?["conditions"].to_string();
            ensure!(texts.iter().all(|text| conditions.contains(text)), "the conditions are {conditions}");
            Ok(())
        })
        .await
    }

    /// Waits until operator, pods and NDB all agree that the cluster is whole.
    pub(crate) async fn settled(&self) -> Result<()> {
        self.up_to_date().await?;
        eventually("the cluster to settle", async || {
            let object = self.get().await?;
            is_up_to_date(&object)?;
            holds(&object, "Available")?;
            let pods = self.namespace.list::<Pod>().await?;
            for (set, field) in
                [(MANAGEMENT, "readyManagementNodes"), (DATA, "readyDataNodes"), (SERVERS, "readyMySQLServers")]
            {
                let names = self.names(set).await?;
                let ready = pods.iter().filter(|pod| is_ready(pod)).map(ResourceExt::name_any);
                let ready: Vec<_> = ready.filter(|name| name.starts_with(set)).collect();
                ensure!(ready == names, "the Ready pods of {set} are {ready:?}");
                let said = &object.data["status"][field];
                ensure!(*said == format!("Ready:{0}/{0}", names.len()), "{field} is {said}");
            }
            let served = served_by(self.namespace, READY).await?;
            ensure!(served == self.names(SERVERS).await?, "{READY} leads to {served:?}");
            for server in &served {
                self.sees_whole_groups(server).await?;
            }
            self.root().await?.execute("SELECT 1").await
        })
        .await
    }

    async fn sees_whole_groups(&self, server: &str) -> Result<()> {
        const STARTED: &str = "SELECT node_id, group_id FROM ndbinfo.nodes JOIN ndbinfo.membership USING (node_id) \
            WHERE CAST(status AS BINARY) = 'STARTED' ORDER BY node_id";
        let started: Vec<(usize, usize)> = self.root_on(server).await?.rows(STARTED).await?;
        let expected = self.data_ids().await?.into_iter().map(|id| (id, (id - FIRST_DATA_ID) / GROUP_SIZE));
        ensure!(expected.eq(started.iter().copied()), "{server} sees these nodes and groups: {started:?}");
        Ok(())
    }

    /// Fails unless every data node runs with this value of a parameter of `config.ini`.
    pub(crate) async fn data_nodes_have(&self, parameter: &str, value: usize) -> Result<()> {
        let query = format!(
            "SELECT node_id, config_value FROM ndbinfo.config_values JOIN ndbinfo.config_params \
             ON config_param = param_number WHERE param_name = '{parameter}' ORDER BY node_id"
        );
        let values: Vec<(usize, String)> = self.root().await?.rows(&query).await?;
        let expected: Vec<_> = self.data_ids().await?.into_iter().map(|id| (id, value.to_string())).collect();
        ensure!(values == expected, "the data nodes' {parameter} is {values:?}, not {value}");
        Ok(())
    }

    /// Deletes the resource under the finalizer that takes its claims along, and waits until all that was made for it has gone.
    pub(crate) async fn delete(self) -> Result<()> {
        let kubectl = async |arguments: &[&str]| self.namespace.kubectl(arguments).await;
        let claims = kubectl(&["get", "persistentvolumeclaims", "-o", "name"]).await?;
        for pod in self.names(DATA).await? {
            ensure!(claims.contains(&pod), "{pod} has no claim among: {claims}");
        }
        let finalizer = json!({"metadata": {"finalizers": ["quorate.dev/delete-pvc"]}}).to_string();
        kubectl(&["patch", "ndb", "db", "--type=merge", "-p", &finalizer]).await?;
        kubectl(&["delete", "ndb", "db", "--timeout=120s"]).await?;
        self.namespace.loses_all("pods,statefulsets,poddisruptionbudgets,persistentvolumeclaims").await?;
        eventually("the cluster's other objects to go", async || {
            let kinds = "services,configmaps,secrets,serviceaccounts,networkpolicies";
            let left = kubectl(&["get", kinds, "-l", "mysql.oracle.com/v1=db", "-o", "name"]).await?;
            ensure!(left.is_empty(), "these remain: {left}");
            Ok(())
        })
        .await
    }
}
