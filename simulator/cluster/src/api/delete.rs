//! Deleting objects: preconditions, grace periods, and the finalizers that carry a propagation policy to the garbage
//! collector.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Preconditions, Time};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ApiError, Object, Result, Store, Write, json::JsonExt};
use crate::{Verb, clock};

pub(crate) const ORPHAN_FINALIZER: &str = "orphan";
pub(crate) const FOREGROUND_FINALIZER: &str = "foregroundDeletion";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct DeleteOptions {
    pub(crate) grace_period_seconds: Option<i64>,
    pub(crate) propagation_policy: Option<Propagation>,
    pub(crate) preconditions: Option<Preconditions>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) enum Propagation {
    Background,
    Foreground,
    Orphan,
}

impl Propagation {
    fn finalizer(self) -> Option<&'static str> {
        match self {
            Self::Background => None,
            Self::Foreground => Some(FOREGROUND_FINALIZER),
            Self::Orphan => Some(ORPHAN_FINALIZER),
        }
    }

    fn of_finalizer(finalizer: &str) -> Option<Self> {
        [Self::Foreground, Self::Orphan].into_iter().find(|policy| policy.finalizer() == Some(finalizer))
    }
}

pub(crate) enum Deletion {
    Done(Object),
    /// The object is marked, and waits for its grace period or its finalizers.
    Pending(Object),
}

impl Store {
    pub(crate) fn delete(&mut self, write: &Write, name: &str, options: &DeleteOptions) -> Result<Deletion> {
        let kind = &write.kind;
        // Read as the storage version, so that no field is lost that only another version than the request's has.
        let storage = self.kinds().storage(&kind.id).unwrap_or(kind).clone();
        let old = self.require(&storage, &write.namespace, name)?;
        check_preconditions(write, &old, options)?;
        // A second deletion can shorten the grace period, and never lengthen it.
        let earlier_grace = old.meta().deletion_grace_period_seconds;
        let grace = kind.rules.grace_period(&old, options.grace_period_seconds.or(earlier_grace), self)?;
        let grace = earlier_grace.map_or(grace, |earlier| grace.min(earlier));
        let mut finalizers = finalizers(write, &old, options);
        finalizers.extend(kind.rules.deletion_finalizer(&old, self).filter(|_| !old.is_terminating()));

        let mut body = old.body().clone();
        let meta = body.child("metadata");
        meta.set("finalizers", (!finalizers.is_empty()).then(|| json!(finalizers)));
        let done = grace == 0 && finalizers.is_empty() && !kind.rules.is_held(&old);
        if earlier_grace.map_or(!done, |earlier| grace < earlier) {
            self.mark(meta, &old, grace);
            kind.rules.mark_terminating(&mut body);
        }
        if !done && body == *old.body() {
            return Ok(Deletion::Pending(old));
        }
        let mut new = Object::new(body, old.managers().clone());
        if !write.dry_run {
            new = new.with_revision(self.revision() + 1);
            self.commit(kind, &write.actor, if done { Verb::Deleted } else { Verb::Updated }, new.clone());
        }
        Ok(if done { Deletion::Done(new) } else { Deletion::Pending(new) })
    }

    fn mark(&self, meta: &mut Value, old: &Object, grace: i64) {
        meta.set("deletionTimestamp", json!(Time(clock::plus(self.clock.now(), clock::seconds(grace)))));
        meta.set("deletionGracePeriodSeconds", grace);
        if !old.is_terminating() {
            meta.set("generation", old.meta().generation.map(|generation| generation + 1));
        }
    }
}

fn check_preconditions(write: &Write, object: &Object, options: &DeleteOptions) -> Result<()> {
    let Some(Preconditions { uid, resource_version }) = &options.preconditions else { return Ok(()) };
    for (what, wanted, actual) in
        [("UID", uid, object.uid()), ("ResourceVersion", resource_version, object.resource_version())]
    {
        if let Some(wanted) = wanted.as_ref().filter(|wanted| *wanted != actual) {
            let why =
                format!("the {what} in the precondition ({wanted}) does not match the {what} in record ({actual})");
            return Err(ApiError::conflict(&write.kind, object.name(), why));
        }
    }
    Ok(())
}

/// The object's finalizers, with the garbage collector's set to match the policy in force.
fn finalizers<'a>(write: &Write, object: &'a Object, options: &DeleteOptions) -> Vec<&'a str> {
    let mut finalizers: Vec<_> = object.finalizers().iter().map(String::as_str).collect();
    let policy = options
        .propagation_policy
        .or_else(|| finalizers.iter().find_map(|finalizer| Propagation::of_finalizer(finalizer)))
        .or_else(|| (!object.is_terminating()).then_some(write.kind.default_propagation));
    finalizers.retain(|finalizer| Propagation::of_finalizer(finalizer).is_none_or(|other| Some(other) == policy));
    let missing = policy.and_then(Propagation::finalizer).filter(|wanted| !finalizers.contains(wanted));
    finalizers.extend(missing);
    finalizers
}
