//! A client in the cluster that calls a Service without pause, and the record of who answered.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use quorate_e2e::{Namespace, eventually};
use serde_json::json;

use super::{apps::IMAGE, resource::WEB};

/// One line for each request: the pod that answered, or the error. A new curl means a new connection and no retry.
///
/// kube-proxy learns of a new Service a moment after the API server does, so the record begins at the first answer.
const LOOP: &str = r#"
    trap 'exit 0' TERM
    call() { curl --silent --show-error --fail --max-time 5 "http://$1/" 2>&1; }
    until call "$1" >/dev/null; do sleep 0.1; done
    while :; do
        if answer=$(call "$1"); then echo "$answer"; else echo "FAILED at $(date +%T.%3N):" $answer; fi
        sleep 0.03
    done"#;

/// With four pods, the chance that one which is served answers none of this many requests is about 1 in 10^12.
const SAMPLE: usize = 100;

pub(super) struct Client<'a> {
    namespace: &'a Namespace,
    pod: String,
    /// How many requests earlier phases account for. Each request belongs to a phase, so none fails unseen.
    counted: usize,
}

impl<'a> Client<'a> {
    /// Starts the pod `client`, which calls the merged Service.
    pub(super) async fn start(namespace: &'a Namespace) -> Result<Self> {
        Self::calling(namespace, "client", WEB).await
    }

    /// Returns after the first answer.
    pub(super) async fn calling(namespace: &'a Namespace, pod: &str, service: &str) -> Result<Self> {
        let container = json!({"name": "client", "image": IMAGE, "command": ["sh", "-c", LOOP, "sh", service]});
        let spec = json!({"restartPolicy": "Never", "containers": [container]});
        namespace.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod}, "spec": spec})).await?;
        let client = Self { namespace, pod: pod.to_owned(), counted: 0 };
        eventually("a first answer", async || client.requests().await?.pop().context("there is none")).await?;
        Ok(client)
    }

    /// Runs `phase`, which returns the pods that should then serve, and waits until they all answer and no other does.
    /// Fails if any request failed since the last phase.
    pub(super) async fn throughout(
        &mut self,
        name: &str,
        phase: impl Future<Output = Result<Vec<String>>>,
    ) -> Result<()> {
        let expected = BTreeSet::from_iter(phase.await.with_context(|| format!("in phase: {name}"))?);
        let ended = self.requests().await?.len();
        let requests = eventually(&format!("answers from {expected:?} alone after: {name}"), async || {
            let requests = self.requests().await?;
            ensure!(requests.len() >= ended + SAMPLE, "only {} requests since", requests.len() - ended);
            let answered: BTreeSet<_> = requests.iter().rev().take(SAMPLE).filter(|it| !failed(it)).cloned().collect();
            ensure!(answered == expected, "they come from {answered:?}");
            Ok(requests)
        })
        .await?;

        let (failures, answers): (Vec<_>, Vec<_>) = requests[self.counted..].iter().partition(|it| failed(it));
        self.counted = requests.len();
        let pods = BTreeSet::from_iter(&answers).len();
        println!("{name}: {} requests answered by {pods} pods, {} failed", answers.len(), failures.len());
        ensure!(failures.is_empty(), "{name}: {failures:#?}");
        Ok(())
    }

    async fn requests(&self) -> Result<Vec<String>> {
        let log = self.namespace.api::<Pod>().logs(&self.pod, &LogParams::default()).await?;
        Ok(log.lines().map(str::to_owned).collect())
    }
}

fn failed(request: &str) -> bool {
    request.starts_with("FAILED")
}
