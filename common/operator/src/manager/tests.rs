//! Two small controllers in one process: a `Parent` has a `Child` resource, and each of them has a ConfigMap.

use std::{marker::PhantomData, time::Duration};

use k8s_openapi::{
    api::core::v1::{ConfigMap, Namespace},
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use kube::{Api, CustomResourceExt, Resource, ResourceExt, core::object::HasStatus, runtime::watcher};
use quorate_simulator::{Cluster, WriteFailure};
use rstest::rstest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{from_value, json};
use tokio::time::sleep;

use crate::{
    Clock, Controller, CustomResource, Error, Manager, Readiness, Runtime, Stored,
    child::{ChildCaches, Children, Desired, Kind},
    reconcile::{CommonProblem, Context, Plan, Reconciler, Report, StepError},
};

#[derive(kube::CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "test.quorate.dev", version = "v1", kind = "Parent", namespaced, status = "Status")]
struct ParentSpec {}

#[derive(kube::CustomResource, Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[kube(group = "test.quorate.dev", version = "v1", kind = "Child", plural = "children", namespaced, status = "Status")]
struct ChildSpec {}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
struct Status {
    problems: Option<Vec<String>>,
}

const KINDS: [Kind; 2] = [Kind::of::<ConfigMap>(), Kind::of::<Child>()];

struct Small<K>(ChildCaches, PhantomData<fn() -> K>);

impl<K: CustomResource> Small<K> {
    fn new(controller: &mut Controller<'_, K>) -> Self {
        Self(ChildCaches(KINDS.map(|kind| controller.children(kind, watcher::Config::default())).into()), PhantomData)
    }

    fn wanted(resource: &Stored<K>) -> Vec<Desired> {
        let metadata = json!({"name": K::plural(&()), "ownerReferences": [resource.controller_owner_ref(&())]});
        let config_map: ConfigMap = from_value(json!({"metadata": metadata})).unwrap();
        let child: Child = from_value(json!({"metadata": metadata, "spec": {}})).unwrap();
        [Desired::new(&config_map)]
            .into_iter()
            .chain((K::kind(&()) == "Parent").then(|| Desired::new(&child)))
            .collect()
    }
}

impl<K: CustomResource + HasStatus<Status = Status>> Reconciler for Small<K> {
    type Resource = K;
    type Observed = Children;
    type Intent = ();
    type Progress = ();
    type Action = ();
    type Problem = CommonProblem;

    fn readiness(resource: &Stored<K>) -> Readiness {
        Readiness::ready_if(resource.status.as_ref().is_ok_and(|status| status.problems == Some(Vec::new())))
    }

    async fn observe(&self, cx: &Context<Self>) -> Result<Option<Children>, Error> {
        Ok(Some(self.0.cached(&cx.key)))
    }

    async fn observe_live(&self, cx: &Context<Self>, _: &Children, _: &Plan<Self>) -> Result<Children, Error> {
        let names: Vec<_> = Self::wanted(&cx.resource).iter().map(|it| (it.kind(), it.name().to_owned())).collect();
        self.0.live(&cx.writer, &cx.key, names).await
    }

    fn plan(&self, resource: &Stored<K>, children: &Children) -> Result<Plan<Self>, Error> {
        let (mut plan, uid) = (Plan::default(), resource.uid().unwrap());
        for desired in Self::wanted(resource) {
            plan.steps.extend(children.keep(desired, |live| live.belongs_to(&uid)).unwrap());
        }
        Ok(plan)
    }

    fn stored_intent(_: &Status, _: &Children) {}

    fn with_intent(_: &Context<Self>, stored: &Status, _: &Children, _: &Plan<Self>) -> Report<Self> {
        (stored.clone(), Vec::new())
    }

    async fn execute(&self, _: &Context<Self>, _: &Children, (): &()) -> Result<(), StepError<CommonProblem>> {
        Ok(())
    }

    fn status(&self, _: &Context<Self>, _: &Status, _: &Children, plan: &Plan<Self>) -> Report<Self> {
        (Status { problems: Some(plan.problems.iter().map(|it| it.reason().to_owned()).collect()) }, Vec::new())
    }

    fn finish(&self, _: &Context<Self>, _: &Children, _: &Plan<Self>) -> Option<Duration> {
        None
    }
}

/// Starts both controllers, with their requests counted, and creates one `Parent`.
async fn start(cluster: &Cluster) -> Runtime {
    for crd in [Parent::crd(), Child::crd()] {
        Api::<CustomResourceDefinition>::all(cluster.client()).create(&Default::default(), &crd).await.unwrap();
    }
    let everything = from_value(json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]})).unwrap();
    cluster.grant("default", "operator", vec![everything]).await.unwrap();
    let health = std::sync::Arc::<crate::process::Health>::default();
    let client = crate::process::client::counted(cluster.connect("default", "operator").client(), health.clone());
    let mut runtime = Runtime::new(client, Clock::starting_at(cluster.now()));
    runtime.health = health;

    tokio::spawn(Manager::new(runtime.clone(), "test").with(Small::<Parent>::new).with(Small::<Child>::new).run());
    let parent = Parent::new("a", ParentSpec {});
    Api::namespaced(cluster.client(), "default").create(&Default::default(), &parent).await.unwrap();
    runtime
}

fn metric(runtime: &Runtime, name: &str) -> Option<String> {
    let text = runtime.health.metrics.encode().unwrap();
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.rsplit(' ').next()?.to_owned()))
}

fn problems(cluster: &Cluster) -> Option<Vec<String>> {
    cluster.get::<Parent>("default", "a")?.status?.problems
}

#[tokio::test(start_paused = true)]
async fn two_controllers_share_a_watch_and_each_has_its_gauges() {
    let cluster = Cluster::start();
    let runtime = start(&cluster).await;
    sleep(Duration::from_secs(5)).await;

    assert!(cluster.get::<ConfigMap>("default", "parents").is_some());
    assert!(cluster.get::<ConfigMap>("default", "children").is_some());
    assert_eq!(metric(&runtime, r#"quorate_api_requests_total{verb="watch",resource="configmaps""#).unwrap(), "1");
    for kind in ["Parent", "Child"] {
        assert_eq!(metric(&runtime, &format!(r#"quorate_resource_ready{{kind="{kind}""#)).unwrap(), "1");
    }
    assert!(runtime.health.is_ready());
}

/// Most of these are no longer among the few that stay decoded when their ConfigMaps are deleted.
#[tokio::test(start_paused = true)]
async fn each_of_many_resources_is_reconciled_as_it_is_stored() {
    let cluster = Cluster::start();
    let runtime = start(&cluster).await;
    let namespaces = Vec::from_iter((0..40).map(|index| format!("namespace-with-a-long-name-{index}")));
    for name in &namespaces {
        let namespace: Namespace = from_value(json!({"metadata": {"name": name}})).unwrap();
        Api::all(cluster.client()).create(&Default::default(), &namespace).await.unwrap();
        let child = Child::new("a", ChildSpec {});
        Api::namespaced(cluster.client(), name).create(&Default::default(), &child).await.unwrap();
    }
    sleep(Duration::from_secs(5)).await;
    for name in &namespaces {
        Api::<ConfigMap>::namespaced(cluster.client(), name).delete("children", &Default::default()).await.unwrap();
    }
    sleep(Duration::from_secs(5)).await;

    for name in &namespaces {
        let owners = cluster.get::<ConfigMap>(name, "children").unwrap().metadata.owner_references.unwrap();
        assert_eq!(owners[0].uid, cluster.get::<Child>(name, "a").unwrap().uid().unwrap());
        assert_eq!(
            metric(&runtime, &format!(r#"quorate_resource_ready{{kind="Child",namespace="{name}""#)).unwrap(),
            "1"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_process_is_not_ready_until_every_controller_is() {
    let cluster = Cluster::start();
    Api::<CustomResourceDefinition>::all(cluster.client()).create(&Default::default(), &Child::crd()).await.unwrap();
    let runtime = Runtime::new(cluster.client(), Clock::starting_at(cluster.now()));
    tokio::spawn(Manager::new(runtime.clone(), "test").with(Small::<Child>::new).with(Small::<Parent>::new).run());
    sleep(Duration::from_secs(5)).await;
    assert!(!runtime.health.is_ready());

    Api::<CustomResourceDefinition>::all(cluster.client()).create(&Default::default(), &Parent::crd()).await.unwrap();
    sleep(Duration::from_secs(60)).await;
    assert!(runtime.health.is_ready());
}

#[tokio::test(start_paused = true)]
async fn a_refused_step_is_reported_and_the_step_that_needs_it_is_skipped() {
    let cluster = Cluster::start();
    cluster.exhaust_quota("configmaps", true).unwrap();
    let runtime = start(&cluster).await;
    sleep(Duration::from_secs(5)).await;

    assert_eq!(problems(&cluster).unwrap(), ["Refused"]);
    assert!(cluster.list::<Child>("default").is_empty());
    assert_eq!(metric(&runtime, "quorate_reconcile_errors_total").unwrap(), "0");
}

#[rstest]
#[case::an_error(WriteFailure::InternalError, 0)]
#[case::a_conflict_only_from_the_third(WriteFailure::Conflict, 2)]
#[tokio::test(start_paused = true)]
async fn a_write_that_keeps_failing_is_counted_and_reported(#[case] failure: WriteFailure, #[case] uncounted: u32) {
    let cluster = Cluster::start();
    cluster.fail_writes("configmaps", Some(failure)).unwrap();
    let runtime = start(&cluster).await;
    sleep(Duration::from_secs(5)).await;

    assert_eq!(problems(&cluster).unwrap(), ["ErrorReconcile"]);
    let count = |name| metric(&runtime, name).unwrap().parse::<u32>().unwrap();
    assert_eq!(count("quorate_reconciles_total") - count("quorate_reconcile_errors_total"), uncounted);

    cluster.fail_writes("configmaps", None).unwrap();
    sleep(Duration::from_secs(60)).await;
    assert_eq!(problems(&cluster).unwrap(), [""; 0]);
}
