//! Tells a run as a story: the scenario's steps, the operators' acts, and what Kubernetes and the engines did.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use quorate_simulator::{Change, Verb};
use serde_json::Value;
use tokio::time::Instant;

use crate::operators::operator_name;

pub(crate) const ROLE: &str = "/metadata/labels/kubeblocks.io~1role";
pub(crate) const SERVICE_OF_SLICE: &str = "/metadata/labels/kubernetes.io~1service-name";
/// Who acts in the steps of a scenario.
pub(crate) const USER: &str = "you";
const KUBERNETES: &str = "kubernetes";

#[derive(Clone)]
pub(crate) struct Timeline {
    start: Instant,
    entries: Arc<Mutex<Vec<Entry>>>,
    /// The ready pods of each slice, by namespace and Service.
    routes: Arc<Mutex<BTreeMap<(String, String), Slices>>>,
    writers: Arc<Mutex<Writers>>,
}

/// A time during which a pod took its database's writes.
#[derive(Clone)]
pub(crate) struct Stint {
    pub namespace: String,
    pub pod: String,
    pub from: Duration,
    /// `Duration::MAX` while it lasts.
    pub to: Duration,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub at: Duration,
    pub voice: Voice,
    pub text: String,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Voice {
    Heading,
    /// A fault that is injected or healed, or a plan's mishap.
    Fault,
    /// The user, an operator, Kubernetes or an engine.
    Of(String),
}

impl Voice {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Heading => "",
            Self::Fault => "fault",
            Self::Of(who) => who,
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.voice {
            Voice::Heading => write!(formatter, "\n{}", self.text),
            voice => write!(formatter, "{:>9}  {:<12}  {}", clock(self.at), voice.name(), self.text),
        }
    }
}

type Slices = BTreeMap<String, Vec<String>>;
/// By namespace and resource.
type Writers = BTreeMap<(String, String), Vec<Stint>>;

/// A time since the start, as minutes and seconds.
pub(crate) fn clock(time: Duration) -> String {
    format!("{}:{:02}.{}", time.as_secs() / 60, time.as_secs() % 60, time.subsec_millis() / 100)
}

impl Timeline {
    pub(crate) fn start() -> Self {
        Self { start: Instant::now(), entries: Arc::default(), routes: Arc::default(), writers: Arc::default() }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub(crate) fn heading(&self, text: &str) {
        self.add(Voice::Heading, text.trim());
    }

    pub(crate) fn fault(&self, what: impl fmt::Display) {
        self.add(Voice::Fault, what);
    }

    pub(crate) fn note(&self, who: &str, what: impl fmt::Display) {
        self.add(Voice::Of(who.to_owned()), what);
    }

    fn add(&self, voice: Voice, what: impl fmt::Display) {
        self.entries.lock().push(Entry { at: self.elapsed(), voice, text: what.to_string() });
    }

    pub(crate) fn set_writer(&self, namespace: &str, resource: &str, pod: Option<String>) {
        let (mut writers, now) = (self.writers.lock(), self.elapsed());
        let stints = writers.entry((namespace.to_owned(), resource.to_owned())).or_default();
        stints.last_mut().into_iter().for_each(|last| last.to = last.to.min(now));
        stints.extend(pod.map(|pod| Stint { namespace: namespace.to_owned(), pod, from: now, to: Duration::MAX }));
    }

    pub(crate) fn writers(&self) -> Vec<Stint> {
        self.writers.lock().values().flatten().cloned().collect()
    }

    /// Hands over what has been told since the last call.
    pub(crate) fn take(&self) -> Vec<Entry> {
        std::mem::take(&mut self.entries.lock())
    }

    /// Notes `change`, if a reader would care.
    pub(crate) fn narrate(&self, change: &Change) {
        let operator = operator_name(&change.actor);
        let news = match operator {
            _ if change.kind == "EndpointSlice" => Vec::from_iter(self.rerouting(change)),
            Some(_) => acts(change),
            None => Vec::from_iter(consequence(change)),
        };
        news.into_iter().for_each(|news| self.note(operator.unwrap_or(KUBERNETES), news));
    }

    fn rerouting(&self, change: &Change) -> Option<String> {
        let slice = change.after.as_ref().or(change.before.as_ref())?;
        if slice.pointer("/metadata/labels/service.kubernetes.io~1headless").is_some() {
            return None;
        }
        let service = text(slice.pointer(SERVICE_OF_SLICE)?);
        let mut routes = self.routes.lock();
        let slices = routes.entry((change.namespace.clone()?, service.to_owned())).or_default();
        let pods = |slices: &Slices| slices.values().flatten().cloned().collect::<BTreeSet<_>>();
        let before = pods(slices);
        slices
            .insert(change.name.clone(), ready_pods(field(&change.after, "")).into_iter().map(str::to_owned).collect());
        let now = Vec::from_iter(pods(slices));
        // The slices of a deleted Service are collected after it, which is no news.
        let is_collected = change.after.is_none() && operator_name(&change.actor).is_none();
        let pods = if now.is_empty() { "no pod".to_owned() } else { now.join(", ") };
        (!is_collected && !before.iter().eq(&now)).then(|| format!("Service {service} routes to {pods}"))
    }
}

/// Whether this change is the one in which the object's deletion was asked for.
pub(crate) fn begins_deletion(change: &Change) -> bool {
    let is_doomed = |object: &Option<Arc<Value>>| !field(object, "/metadata/deletionTimestamp").is_null();
    change.before.is_some() && !is_doomed(&change.before) && (change.after.is_none() || is_doomed(&change.after))
}

/// The pods behind the ready endpoints of an EndpointSlice.
pub(crate) fn ready_pods(slice: &Value) -> Vec<&str> {
    let ready = items(&slice["endpoints"]).iter().filter(|endpoint| endpoint["conditions"]["ready"] != false);
    ready.filter_map(|endpoint| endpoint["targetRef"]["name"].as_str()).collect()
}

pub(crate) fn field<'a>(object: &'a Option<Arc<Value>>, pointer: &str) -> &'a Value {
    object.as_ref().and_then(|object| object.pointer(pointer)).unwrap_or(&Value::Null)
}

pub(crate) fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The new value at `pointer`, if the change altered it.
pub(crate) fn altered<'a>(change: &'a Change, pointer: &str) -> Option<&'a Value> {
    Some(field(&change.after, pointer)).filter(|after| *after != field(&change.before, pointer))
}

/// The condition `type_`, if it is true.
pub(crate) fn condition<'a>(object: &'a Option<Arc<Value>>, type_: &str) -> Option<&'a Value> {
    items(field(object, "/status/conditions")).iter().find(|it| it["type"] == type_ && it["status"] == "True")
}

fn became<'a>(change: &'a Change, type_: &str) -> Option<&'a Value> {
    condition(&change.after, type_).filter(|_| condition(&change.before, type_).is_none())
}

fn sync_error(object: &Option<Arc<Value>>) -> Option<&str> {
    items(field(object, "/status/conditions")).iter().find(|it| it["reason"] == "SyncError")?["message"].as_str()
}

fn acts(change: &Change) -> Vec<String> {
    let Change { kind, name, after, .. } = change;
    let mut acts = Vec::new();
    if kind == "Event" {
        if field(after, "/type") == "Warning" {
            acts.push(format!("warns {}: {}", text(field(after, "/reason")), text(field(after, "/message"))));
        }
    } else if change.verb == Verb::Created {
        acts.push(format!("creates {kind} {name}"));
    } else if begins_deletion(change) {
        // Clearing away old Jobs is no part of the story.
        acts.extend((kind != "Job").then(|| format!("deletes {kind} {name}")));
    } else if change.verb == Verb::Updated {
        acts.extend(altered(change, "/spec/replicas").map(|replicas| format!("scales {kind} {name} to {replicas}")));
        acts.extend(altered(change, "/spec/template").map(|_| format!("gives {kind} {name} a new template")));
        acts.extend(altered(change, ROLE).map(|role| match role.as_str() {
            Some(role) => format!("labels {name} {role}"),
            None => format!("clears the role of {name}"),
        }));
        acts.extend(altered(change, "/data").filter(|_| kind == "Secret").map(|_| format!("updates Secret {name}")));
        let storage = altered(change, "/spec/resources/requests/storage");
        acts.extend(storage.map(|size| format!("grows {kind} {name} to {}", text(size))));
        let order = altered(change, "/status/galera/order").and_then(|order| order["pod"].as_str());
        acts.extend(order.map(|pod| format!("chooses {pod} to bootstrap")));
        let generation = altered(change, "/data/ndb.generation");
        acts.extend(generation.map(|generation| format!("puts generation {} in {kind} {name}", text(generation))));
        let error = sync_error(after).filter(|error| sync_error(&change.before) != Some(error));
        acts.extend(error.map(|error| format!("reports {name} SyncError: {}", error.replace('\n', "; "))));
        acts.extend(altered(change, "/status/state").map(|state| format!("reports {name} {}", text(state))));
        let reached = ["Ready", "Merged", "UpToDate", "Available"]
            .into_iter()
            // The conditions of a resource that has a state only repeat it.
            .filter(|condition| field(after, "/status/state").is_null() && became(change, condition).is_some());
        acts.extend(reached.map(|condition| format!("reports {name} {condition}")));
        acts.extend(became(change, "Degraded").map(|it| format!("reports {name} Degraded ({})", text(&it["reason"]))));
    }
    acts
}

fn is_evicted_by_taint(pod: &Option<Arc<Value>>) -> bool {
    condition(pod, "DisruptionTarget").is_some_and(|it| it["reason"] == "DeletionByTaintManager")
}

fn consequence(change: &Change) -> Option<String> {
    let Change { name, before, after, .. } = change;
    let latest = if after.is_some() { after } else { before };
    match change.kind.as_str() {
        "Pod" if field(latest, "/metadata/ownerReferences/0/kind") == "Job" => None,
        "Pod" if after.is_none() => Some(format!("pod {name} is gone")),
        "Pod" if begins_deletion(change) && is_evicted_by_taint(after) => {
            Some(format!("pod {name} is evicted for a taint of its node"))
        }
        "Pod" => became(change, "Ready").map(|_| format!("pod {name} is Ready")),
        "Node" if after.is_none() => Some(format!("node {name} is gone")),
        "Node" => match [before, after].map(|node| condition(node, "Ready").is_some()) {
            [false, true] => Some(format!("node {name} is Ready")),
            [true, false] => Some(format!("node {name} is not Ready")),
            _ => None,
        },
        "Job" => became(change, "Failed").map(|_| format!("Job {name} has failed")),
        _ => None,
    }
}
