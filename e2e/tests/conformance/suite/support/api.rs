//! A case's way to the server. An object says where it lives by its `apiVersion`, `kind` and name.

use std::rc::Rc;

use http::{Method, Request, header::CONTENT_TYPE};
use kube::{
    Client,
    core::{ApiResource, GroupVersion},
};

use super::{watch::Watch, *};
use crate::Backend;

const JSON: &str = "application/json";
const CLUSTER_SCOPED: [&str; 10] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "Namespace",
    "Node",
    "PriorityClass",
    "SelfSubjectAccessReview",
    "SelfSubjectReview",
    "SelfSubjectRulesReview",
    "SubjectAccessReview",
];

/// Sends requests to one namespace. The methods that are not async make a variant of it.
#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) client: Client,
    pub(crate) namespace: String,
    subresource: &'static str,
    query: Vec<(&'static str, String)>,
    headers: Vec<(&'static str, String)>,
    case: Rc<Case>,
}

struct Case {
    backend: Backend,
    namespace: Option<Value>,
}

impl Drop for Case {
    fn drop(&mut self) {
        if let Some(namespace) = &self.namespace {
            self.backend.discard(name(namespace));
        }
    }
}

impl Api {
    /// Starts a case in a namespace of its own.
    pub(crate) async fn start() -> Self {
        let mut api = Self::connect().await;
        let namespace =
            api.create(with(object("Namespace", ""), meta(json!({ "generateName": "conformance-" })))).await;
        api.namespace = name(&namespace).to_owned();
        Rc::get_mut(&mut api.case).unwrap().namespace = Some(namespace);
        // A real cluster admits no pod until this exists, and makes it only in a moment.
        let account = api.post(object("ServiceAccount", "default")).await;
        assert!([201, 409].contains(&account.code), "{account:?}");
        api
    }

    /// Starts a case whose every write is a dry run. That spares a real cluster a namespace, which is costly to delete.
    pub(crate) async fn rehearse() -> Self {
        Self::connect().await.dry_run()
    }

    async fn connect() -> Self {
        let backend = Backend::start().await;
        let client = backend.administrator();
        let case = Rc::new(Case { backend, namespace: None });
        Self { client, namespace: "default".to_owned(), subresource: "", query: Vec::new(), headers: Vec::new(), case }
    }

    pub(crate) async fn outlive_first_revision(&self) {
        self.case.backend.outlive_first_revision().await;
    }

    /// A cluster-scoped object, made to go when the case's namespace does.
    pub(crate) fn tied(&self, object: Value) -> Value {
        with(object, meta(json!({ "ownerReferences": [reference(self.case.namespace.as_ref().unwrap())] })))
    }

    pub(crate) fn account(&self, name: &str) -> Self {
        Self { client: self.case.backend.service_account(&self.namespace, name), ..self.clone() }
    }

    /// The empty namespace means all of them.
    pub(crate) fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self.clone() }
    }

    pub(crate) fn sub(&self, subresource: &'static str) -> Self {
        Self { subresource, ..self.clone() }
    }

    pub(crate) fn option(&self, option: &'static str, value: impl ToString) -> Self {
        let mut api = self.clone();
        api.query.push((option, value.to_string()));
        api
    }

    pub(crate) fn header(&self, header: &'static str, value: impl ToString) -> Self {
        let mut api = self.clone();
        api.headers.push((header, value.to_string()));
        api
    }

    /// With no options.
    pub(super) fn plain(&self) -> Self {
        Self { query: Vec::new(), ..self.clone() }
    }

    pub(crate) fn dry_run(&self) -> Self {
        self.option("dryRun", "All")
    }

    pub(crate) fn by(&self, manager: &str) -> Self {
        self.option("fieldManager", manager)
    }

    pub(crate) fn force(&self) -> Self {
        self.option("force", true)
    }

    pub(crate) fn labels(&self, selector: &str) -> Self {
        self.option("labelSelector", selector)
    }

    pub(crate) fn fields(&self, selector: &str) -> Self {
        self.option("fieldSelector", selector)
    }

    fn url(&self, like: &Value, name: &str) -> String {
        let (api_version, kind) = (like["apiVersion"].as_str().unwrap(), like["kind"].as_str().unwrap());
        let plural = ApiResource::from_gvk(&api_version.parse::<GroupVersion>().unwrap().with_kind(kind)).plural;
        let root = if api_version == "v1" { "api" } else { "apis" };
        let everywhere = self.namespace.is_empty() || CLUSTER_SCOPED.contains(&kind);
        let scope = if everywhere { String::new() } else { format!("namespaces/{}", self.namespace) };
        let parts = [root, api_version, &scope, &plural, name, self.subresource];
        let path: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish();
        format!("/{}?{query}", path.join("/"))
    }

    async fn send(&self, method: Method, url: String, media_type: &str, body: &Value) -> Reply {
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request = Request::builder().method(method).uri(url).header(CONTENT_TYPE, media_type);
        let request = self.headers.iter().fold(request, |request, (header, value)| request.header(*header, value));
        let response = self.client.send(request.body(body.into()).unwrap()).await.unwrap();
        let code = response.status().as_u16();
        Reply { code, body: serde_json::from_slice(&response.into_body().collect_bytes().await.unwrap()).unwrap() }
    }

    /// Sends `body` to the URL of `object`.
    pub(crate) async fn send_to(&self, method: Method, object: &Value, body: Value) -> Reply {
        self.send(method, self.url(object, name(object)), JSON, &body).await
    }

    pub(crate) async fn post(&self, object: Value) -> Reply {
        self.send(Method::POST, self.url(&object, ""), JSON, &object).await
    }

    pub(crate) async fn create(&self, object: Value) -> Value {
        self.post(object).await.with_code(201)
    }

    pub(crate) async fn get(&self, object: &Value) -> Reply {
        self.send_to(Method::GET, object, Value::Null).await
    }

    pub(crate) async fn read(&self, object: &Value) -> Value {
        self.get(object).await.ok()
    }

    pub(crate) async fn list(&self, kind: &str) -> Reply {
        self.get(&object(kind, "")).await
    }

    /// The objects of a kind, in order of name.
    pub(crate) async fn all(&self, kind: &str) -> Vec<Value> {
        let list = self.list(kind).await.ok();
        items(&list["items"]).iter().map(|item| with(object(kind, ""), item.clone())).collect()
    }

    pub(crate) async fn names(&self, kind: &str) -> Vec<String> {
        self.all(kind).await.iter().map(|object| name(object).to_owned()).collect()
    }

    pub(crate) async fn put(&self, object: Value) -> Reply {
        self.send_to(Method::PUT, &object, object.clone()).await
    }

    /// `form` is the media type after `application/`.
    pub(crate) async fn patch(&self, form: &str, object: &Value, patch: Value) -> Reply {
        self.send(Method::PATCH, self.url(object, name(object)), &format!("application/{form}"), &patch).await
    }

    pub(crate) async fn merge(&self, object: &Value, patch: Value) -> Reply {
        self.patch("merge-patch+json", object, patch).await
    }

    pub(crate) async fn strategic(&self, object: &Value, patch: Value) -> Reply {
        self.patch("strategic-merge-patch+json", object, patch).await
    }

    pub(crate) async fn json_patch(&self, object: &Value, operations: Value) -> Reply {
        self.patch("json-patch+json", object, operations).await
    }

    pub(crate) async fn apply(&self, manager: &str, object: Value) -> Reply {
        self.by(manager).patch("apply-patch+yaml", &object, object.clone()).await
    }

    pub(crate) async fn delete(&self, object: &Value) -> Reply {
        self.send_to(Method::DELETE, object, Value::Null).await
    }

    pub(crate) async fn delete_with(&self, object: &Value, options: Value) -> Reply {
        self.send_to(Method::DELETE, object, options).await
    }

    pub(crate) async fn evict(&self, pod: &Value, options: Value) -> Reply {
        let eviction = with(object("Eviction", name(pod)), json!({ "deleteOptions": options }));
        self.sub("eviction").send_to(Method::POST, pod, eviction).await
    }

    pub(crate) async fn watch(&self, kind: &str) -> Watch {
        let url = self.option("watch", true).url(&object(kind, ""), "");
        Watch::new(self.client.request_stream(Request::get(url).body(Vec::new()).unwrap()).await.unwrap())
    }

    /// A watch of the changes from now on.
    pub(crate) async fn follow(&self, kind: &str) -> Watch {
        let list = self.list(kind).await.ok();
        self.option("resourceVersion", version(&list)).watch(kind).await.knowing(items(&list["items"]))
    }

    /// Waits until the object exists and is `wanted`.
    pub(crate) async fn until(&self, object: &Value, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(async || self.get(object).await, |reply| reply.code == 200 && wanted(&reply.body)).await.body
    }

    /// Waits until the status [`includes`] these fields and is not about an earlier generation.
    pub(crate) async fn until_status(&self, object: &Value, fields: Value) -> Value {
        let is_current = |it: &Value| it["status"]["observedGeneration"] == it["metadata"]["generation"];
        self.until(object, |it| is_current(it) && includes(&it["status"], &fields)).await
    }

    pub(crate) async fn until_gone(&self, object: &Value) {
        eventually(async || self.get(object).await, |reply| reply.code == 404).await.with_code(404);
    }

    /// Creates a pod and waits until it is ready.
    pub(crate) async fn run(&self, pod: Value) -> Value {
        self.until(&self.create(pod).await, |pod| holds(pod, "Ready")).await
    }
}
