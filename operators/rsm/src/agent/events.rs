//! Sends reports straight to the API server, as Events on the pod.

use std::time::Duration;

use anyhow::Context;
use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::Time,
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use quorate_core::Backoff;
use tokio::sync::watch;

use crate::{Report, report::CHECK_ROLE};

const DEADLINE: Duration = Duration::from_secs(5);
const RETRY: Backoff = Backoff { first: Duration::from_millis(500), longest: Duration::from_secs(60) };

/// The pod that the agent runs in.
#[derive(clap::Args)]
pub(super) struct Pod {
    /// This pod's name
    #[arg(long = "pod-name", env = "KB_POD_NAME")]
    pub name: String,
    /// This pod's namespace
    #[arg(long, env = "KB_NAMESPACE")]
    namespace: String,
    /// This pod's UID
    #[arg(long = "pod-uid", env = "KB_POD_UID")]
    pub uid: String,
}

/// Publishes each report, retrying until it is stored or a newer one replaces it.
pub(super) async fn publish(pod: Pod, mut reports: watch::Receiver<Option<Report>>) {
    let mut failures = 0_u32;
    loop {
        let report = reports.borrow_and_update().clone();
        let change = if let Some(report) = &report
            && let Err(error) = create(&pod, report).await
        {
            eprintln!("could not record the role; may this pod's service account create events? {error:#}");
            failures = failures.saturating_add(1);
            tokio::time::timeout(RETRY.after(failures), reports.changed()).await
        } else {
            Ok(reports.changed().await)
        };
        match change {
            Ok(Ok(())) => failures = 0,
            Ok(Err(_closed)) => return,
            Err(_elapsed) => {}
        }
    }
}

async fn create(pod: &Pod, report: &Report) -> anyhow::Result<()> {
    let now = Some(Time(jiff::Timestamp::now()));
    let event = Event {
        metadata: ObjectMeta { generate_name: Some(format!("{}-", pod.name)), ..ObjectMeta::default() },
        involved_object: ObjectReference {
            api_version: Some("v1".to_owned()),
            kind: Some("Pod".to_owned()),
            namespace: Some(pod.namespace.clone()),
            name: Some(pod.name.clone()),
            uid: Some(pod.uid.clone()),
            ..ObjectReference::default()
        },
        type_: Some("Normal".to_owned()),
        reason: Some(CHECK_ROLE.to_owned()),
        message: Some(report.to_string()),
        source: Some(EventSource { component: Some("rsm-agent".to_owned()), host: None }),
        count: Some(1),
        first_timestamp: now.clone(),
        last_timestamp: now,
        ..Event::default()
    };
    // Roles change rarely, so each Event uses a new connection.
    let events = Api::<Event>::namespaced(Client::try_from(kube::Config::incluster()?)?, &pod.namespace);
    tokio::time::timeout(DEADLINE, events.create(&PostParams::default(), &event)).await.context("no answer")??;
    Ok(())
}
