//! A ReplicatedStateMachine as its user sees it, whatever the engine.

use std::ops::Deref;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{
    core::v1::{Event, Pod},
    policy::v1::PodDisruptionBudget,
};
use kube::{ResourceExt, api::ListParams};
use quorate_e2e::{Custom, Namespace, eventually, is_ready, served_by};
use serde_json::Value;

const ROLE_LABEL: &str = "kubeblocks.io/role";
const SWITCHOVER: &str = "quorate.dev/switchover";

/// The RSM of an example file, and the NetworkPolicy that follows it.
pub(crate) fn read_example(text: &str) -> Result<[Value; 2]> {
    let objects: Vec<Value> = serde_saphyr::from_multiple(text)?;
    objects.try_into().ok().context("an example holds an RSM and a NetworkPolicy")
}

pub(crate) struct Rsm<'a>(Custom<'a>);

impl<'a> Deref for Rsm<'a> {
    type Target = Custom<'a>;

    fn deref(&self) -> &Custom<'a> {
        &self.0
    }
}

impl<'a> Rsm<'a> {
    pub(crate) async fn apply(namespace: &'a Namespace, manifest: &Value) -> Result<Self> {
        Custom::apply(namespace, manifest).await.map(Self)
    }

    pub(crate) async fn ready(&self) -> Result<()> {
        self.condition("Ready").await.map(drop)
    }

    /// The password that its credential refers to, if it has a credential.
    pub(crate) async fn password(&self) -> Result<Option<String>> {
        let source = self.get().await?.data.pointer("/spec/credential/password/valueFrom/secretKeyRef").cloned();
        let Some(source) = source else { return Ok(None) };
        let (name, key) = source["name"].as_str().zip(source["key"].as_str()).context("it names no Secret and key")?;
        self.namespace.secret(name, key).await.map(Some)
    }

    /// Fails if the password shows in the first container's command lines, or in any container's log.
    pub(crate) async fn hides_its_password(&self) -> Result<()> {
        let password = self.password().await?.context("it has no password")?;
        for pod in self.pods().await?.iter().map(ResourceExt::name_any) {
            let commands = self.namespace.exec(&pod, &["sh", "-c", "cat /proc/[0-9]*/cmdline || true"]).await?;
            let logs = self.namespace.kubectl(&["logs", &pod, "--all-containers"]).await?;
            ensure!(!commands.is_empty() && !commands.contains(&password), "a command line in {pod} shows it");
            ensure!(!logs.contains(&password), "a log of {pod} shows it");
        }
        Ok(())
    }

    /// The members' pods, by name. The tests' manifests all label them `app=<name>`.
    pub(crate) async fn pods(&self) -> Result<Vec<Pod>> {
        Ok(self.namespace.api().list(&ListParams::default().labels(&format!("app={}", self.name))).await?.items)
    }

    /// Waits until another pod of this one's name is Ready.
    pub(crate) async fn has_replaced(&self, old: &Pod) -> Result<()> {
        eventually(&format!("the replacement of {}", old.name_any()), async || {
            let pod = self.namespace.api::<Pod>().get(&old.name_any()).await?;
            ensure!(pod.uid() != old.uid() && is_ready(&pod), "it is not Ready");
            Ok(())
        })
        .await
    }

    /// Waits until the Service leads to one pod that is not `old`, and names it.
    pub(crate) async fn successor_of(&self, old: &str) -> Result<String> {
        eventually(&format!("the Service to leave {old}"), async || {
            match &served_by(self.namespace, &self.name).await?[..] {
                [new] if new != old => Ok(new.clone()),
                served => anyhow::bail!("it leads to {served:?}"),
            }
        })
        .await
    }

    /// Asks for a switchover, and returns `status.switchover` once it has ended, which must be in `phase`.
    pub(crate) async fn switch_over(&self, target: &str, phase: &str) -> Result<Value> {
        let (object, request) = (format!("rsm/{}", self.name), format!("{SWITCHOVER}={target}"));
        self.namespace.kubectl(&["annotate", &object, &request]).await?;
        let outcome = eventually("the switchover to end", async || {
            // The request is in the status before its annotation goes, so this is no earlier one's outcome.
            let mut rsm = self.get().await?;
            ensure!(!rsm.annotations().contains_key(SWITCHOVER), "the annotation is still there");
            let outcome = rsm.data["status"]["switchover"].take();
            ensure!(matches!(outcome["phase"].as_str(), Some("Succeeded" | "Refused" | "Failed")), "it is {outcome}");
            Ok(outcome)
        })
        .await?;
        ensure!(outcome["phase"] == phase, "the switchover to {target} ended as {outcome}");
        Ok(outcome)
    }

    /// Waits for an Event about the RSM with this type and reason, and `words` in its message.
    pub(crate) async fn has_event(&self, type_: &str, reason: &str, words: &str) -> Result<()> {
        let fields = format!("involvedObject.name={},type={type_},reason={reason}", self.name);
        eventually(&format!("a {type_} Event {reason} that says '{words}'"), async || {
            let events = self.namespace.api::<Event>().list(&ListParams::default().fields(&fields)).await?;
            let messages: Vec<_> = events.into_iter().filter_map(|event| event.message).collect();
            ensure!(messages.iter().any(|message| message.contains(words)), "there are {messages:?}");
            Ok(())
        })
        .await
    }

    /// Waits until Kubernetes has worked out that the budget allows this many evictions.
    pub(crate) async fn allows_evictions(&self, count: i32) -> Result<()> {
        eventually(&format!("the budget to allow {count} evictions"), async || {
            let budget = self.namespace.api::<PodDisruptionBudget>().get(&self.name).await?;
            let status = budget.status.context("it has no status")?;
            let is_current = status.observed_generation == budget.metadata.generation;
            ensure!(is_current && status.disruptions_allowed == count, "its status is {status:?}");
            Ok(())
        })
        .await
    }

    /// Waits until `leader` alone has the role `leading`, the rest have `following`, and status and Service agree.
    pub(crate) async fn follows(&self, leader: &str, [leading, following]: [&str; 2]) -> Result<()> {
        eventually(&format!("labels, status and Service to follow {leader}"), async || {
            for pod in self.pods().await? {
                let expected = if pod.name_any() == leader { leading } else { following };
                let role = pod.labels().get(ROLE_LABEL).map(String::as_str);
                ensure!(role == Some(expected), "{} has role {role:?}, not {expected}", pod.name_any());
            }
            let first = &self.status().await?["membersStatus"][0];
            ensure!(first["podName"] == leader && first["role"]["isLeader"] == true, "status lists {first} first");
            let served = served_by(self.namespace, &self.name).await?;
            ensure!(served == [leader], "the Service leads to {served:?}");
            Ok(())
        })
        .await
    }
}
