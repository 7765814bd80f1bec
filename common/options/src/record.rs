//! Decides what an edit needs, and remembers that in the status.

use std::collections::BTreeSet;

use quorate_core::text::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Answer, Options, Request, Verdict, names,
    options::{Digests, IMAGE},
};

/// What has become of the edits of the servers' options.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The options as they were at the last rolling restart for them.
    started: Version,
    /// The options for which the pods are being restarted.
    next: Option<Version>,
    /// A digest of the options that the servers have taken on since, with no restart.
    applied: Option<String>,
    /// The variables that may have been set since. They are set again on each server that starts.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    touched: BTreeSet<String>,
    /// The edit that a server has refused.
    refused: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Version {
    /// The value that stands for these options in the pod template.
    template: String,
    /// A short digest of each option's value. A key with a slash is not an option, but needs a restart too.
    options: Digests,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Refusal {
    /// A digest of its options.
    id: String,
    /// What is wrong.
    message: String,
}

impl Record {
    /// Returns the record of pods that have started with `options`, and have `template` in their template.
    pub fn new(options: &Options, template: String) -> Self {
        Self::of(Version { template, options: options.digests.clone() })
    }

    fn of(started: Version) -> Self {
        Self { started, next: None, applied: None, touched: BTreeSet::new(), refused: None }
    }

    /// Returns the value for the pod template.
    pub fn template(&self) -> &str {
        &self.next.as_ref().unwrap_or(&self.started).template
    }

    /// Notes that every pod has started with `options`, which ends a restart for them.
    pub fn note_restarted(&mut self, options: &Options) {
        if let Some(next) = self.next.take_if(|next| next.options == options.digests) {
            *self = Self { refused: self.refused.take(), ..Self::of(next) };
        }
    }
}

/// Why the pods must not get the edited options yet.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    /// The servers have not answered.
    Asking,
    /// A server would not start with them.
    Refused(String),
}

/// What to do about the options in one pass.
pub struct Decision {
    /// The record to store. It must be stored before `request` is sent, so that a crash leaves no variable unknown.
    pub record: Record,
    /// What the background task is to ask of the servers.
    pub request: Option<Request>,
    /// Why the files and the pod template must stay as they are.
    pub hold: Option<Hold>,
}

/// Decides what the `wanted` options need. `template` is the value for the pod template if that is a restart, and
/// `has_servers` says whether any server runs that could be asked.
pub fn decide(
    mut record: Record,
    wanted: &Options,
    template: String,
    has_servers: bool,
    answer: Option<&Answer>,
) -> Decision {
    let id = digest(json!(wanted.digests).to_string().as_bytes(), 16);
    record.refused.take_if(|refusal| refusal.id != id);
    if let Some(hold) = record.refused.as_ref().map(|refusal| Hold::Refused(refusal.message.clone())) {
        return Decision { record, request: None, hold: Some(hold) };
    }
    if record.next.as_ref().is_some_and(|next| next.options == wanted.digests) {
        return Decision { record, request: None, hold: None };
    }

    // The comparison is with what the pods started with, so that reverting an edit brings their template back.
    let (before, after) = (&record.started.options, &wanted.digests);
    let keys = before.keys().chain(after.keys()).filter(|key| before.get(*key) != after.get(*key));
    let edited: BTreeSet<_> = keys.cloned().collect();
    record.touched.extend(edited.iter().filter(|key| wanted.can_set(key)).cloned());
    let is_due = |key: &&String| wanted.can_set(key) || (edited.contains(*key) && wanted.can_check(key));
    let changes = record.touched.union(&edited).filter(is_due).map(|key| wanted.change(key, edited.contains(key)));
    let request = Request { changes: changes.collect(), needs_restart: edited.iter().any(|key| !wanted.can_set(key)) };

    // Another image or another plugin may know options that the running servers do not.
    let can_ask = has_servers
        && !request.changes.is_empty()
        && !edited.iter().any(|key| key == IMAGE || names::loads_plugins(key));
    let verdict = match answer.filter(|answer| answer.request == request) {
        _ if record.applied.as_ref() == Some(&id) => &Verdict::Applied,
        _ if !can_ask => &Verdict::Unknown,
        Some(answer) => &answer.verdict,
        None => return Decision { record, request: Some(request), hold: Some(Hold::Asking) },
    };
    match verdict {
        Verdict::Refused(message) if !edited.is_empty() => {
            record.refused = Some(Refusal { id, message: message.clone() });
            Decision { record, request: None, hold: Some(Hold::Refused(message.clone())) }
        }
        _ if *verdict == Verdict::Applied || edited.is_empty() => {
            let request = (!request.changes.is_empty()).then_some(request);
            (record.next, record.applied) = (None, request.is_some().then_some(id));
            Decision { record, request, hold: None }
        }
        _ => {
            (record.next, record.applied) = (Some(Version { template, options: wanted.digests.clone() }), None);
            Decision { record, request: None, hold: None }
        }
    }
}

#[cfg(test)]
mod tests;
