//! Tells a run as a story: the scenario's steps, the operators' acts, and what Kubernetes and the engines did.

use std::{fmt, sync::Arc, time::Duration};

use parking_lot::Mutex;
use quorate_simulator::{Change, Verb};
use serde_json::Value;
use tokio::time::Instant;

use crate::operators::operator_name;

const ROLE: &str = "/metadata/labels/kubeblocks.io~1role";
const KUBERNETES: &str = "kubernetes";

#[derive(Clone)]
pub(crate) struct Timeline {
    start: Instant,
    lines: Arc<Mutex<Vec<String>>>,
}

/// A time since the start, as minutes and seconds.
pub(crate) fn clock(time: Duration) -> String {
    format!("{}:{:02}.{}", time.as_secs() / 60, time.as_secs() % 60, time.subsec_millis() / 100)
}

impl Timeline {
    pub(crate) fn start() -> Self {
        Self { start: Instant::now(), lines: Arc::default() }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub(crate) fn heading(&self, text: &str) {
        self.lines.lock().push(format!("\n{}", text.trim()));
    }

    pub(crate) fn note(&self, who: &str, what: impl fmt::Display) {
        self.lines.lock().push(format!("{:>9}  {who:<12}  {what}", clock(self.elapsed())));
    }

    /// Notes `change`, if a reader would care.
    pub(crate) fn narrate(&self, change: &Change) {
        match operator_name(&change.actor) {
            Some(name) => acts(change).into_iter().for_each(|act| self.note(&format!("{name}-operator"), act)),
            None => consequence(change).into_iter().for_each(|news| self.note(KUBERNETES, news)),
        }
    }
}

impl fmt::Display for Timeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.lock().iter().try_for_each(|line| writeln!(formatter, "{line}"))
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

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The new value at `pointer`, if the change altered it.
fn altered<'a>(change: &'a Change, pointer: &str) -> Option<&'a Value> {
    Some(field(&change.after, pointer)).filter(|after| *after != field(&change.before, pointer))
}

/// The condition `type_`, if it is true.
fn condition<'a>(object: &'a Option<Arc<Value>>, type_: &str) -> Option<&'a Value> {
    items(field(object, "/status/conditions")).iter().find(|it| it["type"] == type_ && it["status"] == "True")
}

fn became<'a>(change: &'a Change, type_: &str) -> Option<&'a Value> {
    condition(&change.after, type_).filter(|_| condition(&change.before, type_).is_none())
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
        acts.extend(became(change, "Ready").map(|_| format!("reports {name} Ready")));
        acts.extend(became(change, "Degraded").map(|it| format!("reports {name} Degraded ({})", text(&it["reason"]))));
    }
    acts
}

fn consequence(change: &Change) -> Option<String> {
    let Change { name, before, after, .. } = change;
    let latest = if after.is_some() { after } else { before };
    match change.kind.as_str() {
        "Pod" if field(latest, "/metadata/ownerReferences/0/kind") == "Job" => None,
        "Pod" if after.is_none() => Some(format!("pod {name} is gone")),
        "Pod" => became(change, "Ready").map(|_| format!("pod {name} is Ready")),
        "Job" => became(change, "Failed").map(|_| format!("Job {name} has failed")),
        "EndpointSlice" if field(latest, "/metadata/labels/service.kubernetes.io~1headless").is_null() => {
            let (before, now) = (ready_pods(field(before, "")), ready_pods(after.as_ref()?));
            let service = text(field(after, "/metadata/labels/kubernetes.io~1service-name"));
            let pods = if now.is_empty() { "no pod".to_owned() } else { now.join(", ") };
            (now != before).then(|| format!("Service {service} routes to {pods}"))
        }
        _ => None,
    }
}
