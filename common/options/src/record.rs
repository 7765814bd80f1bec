//! Decides what an edit needs, and remembers that in the status.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::text::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Answer, Options, Request, Verdict, names,
    options::{Digests, IMAGE},
};

/// What [`crate::Server::run`] returns for each running server.
type Runs = BTreeMap<String, String>;

/// What has become of the edits of the servers' options.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// The options as they were at the last rolling restart for them.
    started: Version,
    /// The options for which the pods are being restarted.
    next: Option<Version>,
    /// The servers that ran when that restart was decided, by their pods' UIDs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    runs: Runs,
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
        Self { started, next: None, runs: Runs::new(), applied: None, touched: BTreeSet::new(), refused: None }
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
/// `runs` has the servers that could be asked.
pub fn decide(mut record: Record, wanted: &Options, template: String, runs: Runs, answer: Option<&Answer>) -> Decision {
    let id = digest(json!(wanted.digests).to_string().as_bytes(), 16);
    record.refused.take_if(|refusal| refusal.id != id);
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
    let can_ask = !runs.is_empty()
        && !request.changes.is_empty()
        && !edited.iter().any(|key| key == IMAGE || names::loads_plugins(key));
    let answered = answer.filter(|answer| can_ask && answer.request == request).map(|answer| answer.verdict.clone());
    let verdict = match (answered, record.refused.take()) {
        _ if record.applied.as_ref() == Some(&id) => Verdict::Applied,
        // A refusal holds while the servers are down, so that they do not start again with those options.
        (None | Some(Verdict::Unknown), Some(refusal)) => Verdict::Refused(refusal.message),
        (Some(verdict), _) => verdict,
        (None, None) if can_ask => return Decision { record, request: Some(request), hold: Some(Hold::Asking) },
        (None, None) => Verdict::Unknown,
    };
    // A server that has started again in its old pod has read the file of the edit that is now taken back.
    let has_strayed = record.runs.iter().any(|(pod, before)| runs.get(pod).is_some_and(|now| now != before));
    match verdict {
        Verdict::Refused(message) if !edited.is_empty() => {
            record.refused = Some(Refusal { id, message: message.clone() });
            Decision { record, request: Some(request), hold: Some(Hold::Refused(message)) }
        }
        _ if !has_strayed && (verdict == Verdict::Applied || edited.is_empty()) => {
            let request = (!request.changes.is_empty()).then_some(request);
            (record.next, record.runs, record.applied) = (None, Runs::new(), request.is_some().then_some(id));
            Decision { record, request, hold: None }
        }
        _ => {
            let is_old = has_strayed && template == record.started.template;
            let template = if is_old { format!("{template}-again") } else { template };
            (record.next, record.applied) = (Some(Version { template, options: wanted.digests.clone() }), None);
            // An earlier entry stays, since its server may have strayed already.
            record.runs = runs.into_iter().chain(record.runs).collect();
            Decision { record, request: None, hold: None }
        }
    }
}

#[cfg(test)]
mod tests;
