//! The StatefulSet that runs the members.

use std::cell::OnceCell;

use k8s_openapi::{
    api::{
        apps::v1::{StatefulSet, StatefulSetSpec, StatefulSetUpdateStrategy},
        core::v1::{ConfigMapEnvSource, EnvFromSource, PersistentVolumeClaim, PodTemplateSpec},
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use kube::{ResourceExt, api::ObjectMeta};
use quorate_common::{
    agent_image::{Choice, NOTE},
    child::{Desired, contains},
    parts::given,
    quantity::{request_storage, requested_storage},
    workload::{ClaimSize, with_live_metadata},
};
use serde_json::json;

use super::{Scope, defaults::Additions, labels, metadata, probe, services::required_labels};
use crate::{
    crd::MAX_REPLICAS,
    group::{Group, Labels},
    keys,
};

/// Raise this when the operator needs something of the agent that older ones lack. It is part of the pods' template, so
/// a change replaces each pod once, and the new pods get the operator's own image of the agent.
const AGENT_PROTOCOL: &str = "2";

/// The StatefulSet's wanted spec, with the immutable fields taken from the live one.
pub(crate) struct Workload {
    spec: StatefulSetSpec,
    /// The annotation value that records which agent image the template has.
    note: Option<String>,
    /// The fields of the RSM's spec that would change an immutable field, and were ignored.
    pub refused: Vec<&'static str>,
    /// A cache of the first StatefulSet that was built, with its size. A plan usually needs the same one again.
    built: OnceCell<(i32, Desired)>,
}

impl Workload {
    /// Builds the spec. Until `is_founded` it uses the newest agent image, since the old one may block the first start.
    pub(crate) fn new(group: &Group, live: Option<&StatefulSet>, is_founded: bool) -> Self {
        let (live_note, live) = (live.and_then(|it| it.annotations().get(NOTE)), live.and_then(|it| it.spec.as_ref()));
        let refused = live.map(|it| &it.selector).filter(|it| !same(&selector(&group.spec.selector), &selector(it)));
        let members = refused.unwrap_or(&group.spec.selector);
        let Choice { template, note, .. } = choose_template(group, members, live_note.filter(|_| is_founded));
        let claims = &group.spec.volume_claim_templates;
        let spec = StatefulSetSpec {
            service_name: Some(group.headless_name()),
            selector: group.spec.selector.clone(),
            template,
            volume_claim_templates: (!claims.is_empty()).then(|| claims.iter().map(claim).collect()),
            pod_management_policy: Some(policy(group.spec.pod_management_policy.as_deref())),
            update_strategy: Some(update_strategy(group)),
            ..StatefulSetSpec::default()
        };
        let note = group.spec.role_probe.is_some().then_some(note);
        let mut workload = Self { spec, note, refused: Vec::new(), built: OnceCell::new() };
        if let Some(live) = live {
            workload.keep_immutable_fields(live, live_note);
        }
        workload
    }

    fn keep_immutable_fields(&mut self, live: &StatefulSetSpec, live_note: Option<&String>) {
        let spec = &mut self.spec;
        if !same(&selector(&spec.selector), &selector(&live.selector)) {
            self.refused.push("spec.selector");
            spec.selector = live.selector.clone();
            let labels = spec.template.metadata.get_or_insert_default().labels.get_or_insert_default();
            labels.extend(required_labels(&live.selector, &pod_labels(live)));
        }
        if spec.pod_management_policy != Some(policy(live.pod_management_policy.as_deref())) {
            self.refused.push("spec.podManagementPolicy");
            spec.pod_management_policy = live.pod_management_policy.clone();
        }
        let claims =
            |spec: &StatefulSetSpec| spec.volume_claim_templates.iter().flatten().map(claim).collect::<Vec<_>>();
        let (mut wanted, existing) = (claims(spec), claims(live));
        // Labels, annotations and a larger size go to the PVCs themselves.
        for (wanted, existing) in wanted.iter_mut().zip(&existing) {
            *wanted = with_live_metadata(wanted.clone(), existing);
            let bytes = |claim: &PersistentVolumeClaim| ClaimSize::of(claim.spec.as_ref(), None).requested;
            let live_size =
                existing.spec.as_ref().and_then(requested_storage).filter(|_| bytes(wanted) > bytes(existing));
            if let Some((size, spec)) = live_size.zip(wanted.spec.as_mut()) {
                request_storage(spec, size.clone());
            }
        }
        spec.volume_claim_templates = given(wanted.clone());
        if wanted.len() != existing.len() || !wanted.iter().zip(&existing).all(|(a, b)| same(a, b)) {
            self.refused.push("spec.volumeClaimTemplates");
            // The new containers would mount volumes that never come, or stop mounting those that hold the data.
            if !wanted.iter().map(|it| &it.metadata.name).eq(existing.iter().map(|it| &it.metadata.name)) {
                (spec.template.spec, self.note) = (live.template.spec.clone(), live_note.cloned());
                // The pods keep their agent with the rest of their spec, so replacing them would gain nothing.
                let live_annotations = live.template.metadata.as_ref().and_then(|it| it.annotations.as_ref());
                let annotations = spec.template.metadata.get_or_insert_default().annotations.get_or_insert_default();
                annotations.remove(keys::AGENT_PROTOCOL);
                let protocol = live_annotations.and_then(|it| it.get_key_value(keys::AGENT_PROTOCOL));
                annotations.extend(protocol.map(|(key, value)| (key.clone(), value.clone())));
            }
            spec.volume_claim_templates = given(existing);
        }
    }

    /// Keeps Kubernetes' own rolling update from replacing any pod.
    pub(crate) fn hold_rolling_update(&mut self) {
        if let Some(rolling) = self.spec.update_strategy.as_mut().and_then(|it| it.rolling_update.as_mut()) {
            rolling.partition = Some(MAX_REPLICAS);
        }
    }

    pub(crate) fn selector(&self) -> &LabelSelector {
        &self.spec.selector
    }

    /// Builds the PVCs of a pod, as the StatefulSet would.
    pub(crate) fn claims_of(&self, pod: &str) -> impl Iterator<Item = PersistentVolumeClaim> {
        self.spec.volume_claim_templates.iter().flatten().map(move |template| {
            let mut claim = template.clone();
            claim.metadata.name = Some(format!("{}-{pod}", template.name_any()));
            claim.labels_mut().extend(self.spec.selector.match_labels.clone().unwrap_or_default());
            claim
        })
    }

    /// The labels by which Services select the pods.
    pub(crate) fn pod_selector(&self) -> Labels {
        required_labels(&self.spec.selector, &pod_labels(&self.spec))
    }

    pub(crate) fn stateful_set(&self, group: &Group, size: i32) -> Desired {
        match self.built.get_or_init(|| (size, self.build(group, size))) {
            (built, desired) if *built == size => desired.clone(),
            _ => self.build(group, size),
        }
    }

    fn build(&self, group: &Group, size: i32) -> Desired {
        let labels = labels([(keys::GENERATION, &group.generation.to_string())]);
        let annotations = self.note.iter().map(|note| (NOTE.to_owned(), note.clone())).collect();
        let stateful_set = StatefulSet {
            metadata: metadata(group, group.name.to_owned(), labels, annotations, Some(Scope::StatefulSet)),
            spec: Some(StatefulSetSpec { replicas: Some(size), ..self.spec.clone() }),
            status: None,
        };
        // The template's annotations are not exclusive, so that `kubectl rollout restart` is not undone.
        Desired::new(&stateful_set).exclusive(&["/spec/template/spec", "/spec/template/metadata/labels"])
    }
}

fn pod_labels(spec: &StatefulSetSpec) -> Labels {
    spec.template.metadata.as_ref().and_then(|metadata| metadata.labels.clone()).unwrap_or_default()
}

/// Keeps the template that `note` describes if only the agent's image or the operator's additions would change it.
fn choose_template(group: &Group, members: &LabelSelector, note: Option<&String>) -> Choice {
    let (offered, wanted) = (&*group.settings.agent_image, Additions::wanted_by(group));
    let build = |additions| move |agent: &str| template(group, agent, additions, members);
    let kept = note.and_then(|note| {
        let others = Additions::ALL.into_iter().filter(|other| *other != wanted);
        let mut choices = [wanted].into_iter().chain(others).map(|it| Choice::after(note, offered, build(it)));
        choices.find(|choice| choice.note == *note)
    });
    kept.unwrap_or_else(|| Choice::new(offered, build(wanted)))
}

fn template(group: &Group, agent: &str, additions: Additions, members: &LabelSelector) -> PodTemplateSpec {
    let mut template = group.spec.template.clone();
    let pod = template.spec.get_or_insert_default();
    for container in &mut pod.containers {
        container.env_from.get_or_insert_default().push(EnvFromSource {
            config_map_ref: Some(ConfigMapEnvSource { name: group.env_name(), optional: Some(false) }),
            ..EnvFromSource::default()
        });
    }
    if let Some(role_probe) = &group.spec.role_probe {
        probe::inject(group, role_probe, agent, pod);
    }
    additions.add_to(pod, group, members);
    if let Some(id) = group.default_fs_group() {
        pod.security_context.get_or_insert_default().fs_group.get_or_insert(id);
    }
    if probe::has_agent(pod) {
        if group.settings.hosting.pull_secrets().next().is_some() {
            let own = pod.image_pull_secrets.as_deref().unwrap_or_default();
            pod.image_pull_secrets = group.settings.hosting.pull_secrets_after(own);
        }
        let annotations = template.metadata.get_or_insert_default().annotations.get_or_insert_default();
        annotations.insert(keys::AGENT_PROTOCOL.to_owned(), AGENT_PROTOCOL.to_owned());
    }
    template
}

fn update_strategy(group: &Group) -> StatefulSetUpdateStrategy {
    let mut strategy = group.spec.update_strategy.clone().unwrap_or_default();
    if group.spec.member_strategy().is_some() || strategy.type_.as_deref() == Some("OnDelete") {
        return StatefulSetUpdateStrategy { type_: Some("OnDelete".to_owned()), rolling_update: None };
    }
    // If defaulted, these fields would have no field manager, and would stay to make a later `OnDelete` invalid.
    strategy.type_ = Some("RollingUpdate".to_owned());
    strategy.rolling_update.get_or_insert_default().partition.get_or_insert(0);
    strategy
}

fn policy(written: Option<&str>) -> String {
    written.filter(|policy| !policy.is_empty()).unwrap_or("OrderedReady").to_owned()
}

/// Normalises a PVC template: sets the API server's default, and removes what the API server adds.
fn claim(written: &PersistentVolumeClaim) -> PersistentVolumeClaim {
    let mut spec = written.spec.clone().unwrap_or_default();
    spec.volume_mode.get_or_insert_with(|| "Filesystem".to_owned());
    let metadata = ObjectMeta { creation_timestamp: None, ..written.metadata.clone() };
    PersistentVolumeClaim { metadata, spec: Some(spec), status: None }
}

/// A selector in which a label with an empty value cannot be mistaken for an absent one.
fn selector(selector: &LabelSelector) -> impl serde::Serialize {
    let labels: Vec<_> = selector.match_labels.iter().flatten().collect();
    json!({"labels": labels, "expressions": selector.match_expressions})
}

fn same(a: &impl serde::Serialize, b: &impl serde::Serialize) -> bool {
    let (a, b) = (json!(a), json!(b));
    contains(&a, &b) && contains(&b, &a)
}
