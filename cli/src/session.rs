//! The connection to the API server, and the search for a resource.

use std::{fmt::Debug, time::Duration};

use anyhow::{Context, Result, bail};
use futures::future::{join_all, try_join_all};
use itertools::Itertools;
use k8s_openapi::{NamespaceResourceScope, api::core::v1::Pod};
use kube::{
    Api, Client, Config,
    api::{ApiResource, DynamicObject, ListParams},
    config::{KubeConfigOptions, Kubeconfig},
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use strum::VariantArray;

use crate::{
    arguments::Connection,
    kind::{Kind, Request},
    resource::Resource,
};

/// How long to wait for a fact that the screen can do without.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Session {
    pub client: Client,
    pub namespace: String,
    pub connection: Connection,
}

impl Session {
    pub(crate) async fn open(connection: Connection) -> Result<Self> {
        let options = KubeConfigOptions { context: connection.context.clone(), ..KubeConfigOptions::default() };
        let config = match &connection.kubeconfig {
            Some(path) => Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await?,
            None if options.context.is_some() => Config::from_kubeconfig(&options).await?,
            None => Config::infer().await?,
        };
        let namespace = connection.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        Ok(Self { client: config.try_into()?, namespace, connection })
    }

    pub(crate) fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &self.namespace, resource)
    }

    pub(crate) fn typed<K: kube::Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.namespace)
    }

    /// Finds the resource that a user has named as `NAME` or `KIND/NAME`.
    pub(crate) async fn find(&self, given: &str) -> Result<Resource> {
        let (word, name) = given.split_once('/').map_or((None, given), |(word, name)| (Some(word), name));
        let kinds = Vec::from_iter(Kind::VARIANTS.iter().filter(|kind| word.is_none_or(|word| kind.is_called(word))));
        if kinds.is_empty() || !quorate_common::names::is_dns_subdomain(name) {
            bail!("{given:?} is neither NAME nor KIND/NAME; the kinds are {}", Kind::VARIANTS.iter().join(", "));
        }
        let get = async |kind: &Kind| Ok(Vec::from_iter(self.api(&kind.api()).get_opt(name).await?));
        let mut found = self.gather(&kinds, get).await?;
        match found.len() {
            0 => bail!("there is no {given} in namespace {}; kubectl quorate status -A lists all", self.namespace),
            1 => Ok(found.remove(0)),
            _ => bail!("several resources have that name; give one of {}", found.iter().join(", ")),
        }
    }

    pub(crate) async fn list(&self, in_all_namespaces: bool) -> Result<Vec<Resource>> {
        let list = async |kind: &Kind| {
            let api =
                if in_all_namespaces { Api::all_with(self.client.clone(), &kind.api()) } else { self.api(&kind.api()) };
            Ok(api.list(&ListParams::default()).await?.items)
        };
        self.gather(&Vec::from_iter(Kind::VARIANTS), list).await
    }

    /// Reads each kind. One whose CRD is not installed has no resources, and a refusal counts only if nothing is found.
    async fn gather(
        &self,
        kinds: &[&Kind],
        read: impl AsyncFn(&Kind) -> kube::Result<Vec<DynamicObject>>,
    ) -> Result<Vec<Resource>> {
        let (mut found, mut refusal) = (Vec::new(), None);
        for (kind, objects) in kinds.iter().zip(join_all(kinds.iter().map(|kind| read(kind))).await) {
            match objects {
                Err(kube::Error::Api(status)) if status.code == 404 => {}
                Err(kube::Error::Api(status)) if status.code == 403 => refusal = Some(kube::Error::Api(status)),
                objects => {
                    for object in objects? {
                        found.push(Resource::new(**kind, object)?);
                    }
                }
            }
        }
        refusal.filter(|_| found.is_empty()).map_or(Ok(found), |refusal| Err(refusal.into()))
    }

    pub(crate) async fn reread(&self, resource: &Resource) -> Result<Resource> {
        let object = self.api(&resource.kind.api()).get_opt(&resource.name).await?;
        let object = object.filter(|it| it.metadata.uid == resource.object.metadata.uid);
        Resource::new(resource.kind, object.with_context(|| format!("{resource} has been deleted"))?)
    }

    /// Returns the members' pods that exist.
    pub(crate) async fn pods(&self, resource: &Resource) -> Result<Vec<Pod>> {
        self.named(resource.status.members.iter().map(|member| member.name.as_str())).await
    }

    /// Returns those of the objects with these names that exist.
    pub(crate) async fn named<K>(&self, names: impl IntoIterator<Item = &str>) -> Result<Vec<K>>
    where
        K: kube::Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        let api = self.typed::<K>();
        Ok(try_join_all(names.into_iter().map(|name| api.get_opt(name))).await?.into_iter().flatten().collect())
    }

    /// Returns the Backups or the Restores of a resource.
    pub(crate) async fn requests(&self, resource: &Resource, request: Request) -> Result<Vec<DynamicObject>> {
        let Some(kind) = resource.kind.api_of(request) else { return Ok(Vec::new()) };
        let mut objects = self.api(&kind).list(&ListParams::default()).await?.items;
        objects.retain(|object| object.data["spec"][resource.kind.cluster_field()] == resource.name);
        Ok(objects)
    }

    /// Returns the JSON at a path of the API server, if it comes soon and the user may read it.
    pub(crate) async fn peek(&self, path: &str) -> Option<Value> {
        let request = self.client.request(http::Request::get(path).body(Vec::new()).ok()?);
        tokio::time::timeout(PATIENCE, request).await.ok()?.ok()
    }
}

/// Returns the text of an error. Of the API server's answer, that has only the message.
pub(crate) fn explain(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        if let Some(kube::Error::Api(status)) = cause.downcast_ref() {
            parts.push(status.message.clone());
            break;
        }
        parts.push(cause.to_string());
    }
    parts.join(": ")
}
