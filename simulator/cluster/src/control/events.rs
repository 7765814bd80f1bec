//! Warning Events, recorded as Kubernetes' own components record them.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{
    api::core::v1::{Event, EventSource, ObjectReference},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};

use super::access::{Access, BuiltIn, log_refusal, name, namespace, uid};
use crate::{clock, ids};

pub(super) struct Warning<'a> {
    pub(super) component: &'a str,
    pub(super) host: Option<&'a str>,
    pub(super) field_path: Option<String>,
    pub(super) reason: &'a str,
    pub(super) message: String,
}

impl<'a> Warning<'a> {
    pub(super) fn new(component: &'a str, reason: &'a str, message: String) -> Self {
        Self { component, host: None, field_path: None, reason, message }
    }

    /// A repeat raises the count of the Event that is there.
    pub(super) fn record(self, api: &Access, about: &impl BuiltIn) {
        let identity = format!("{} {:?} {} {}", uid(about), self.field_path, self.reason, self.message);
        let name = format!("{}.{:016x}", name(about), ids::hash(&identity));
        let now = Some(api.clock().time());
        if let Some(earlier) = api.get::<Event>(namespace(about), &name) {
            let count = Some(earlier.count.unwrap_or(1).saturating_add(1));
            return log_refusal(api.update(&Event { count, last_timestamp: now, ..Event::clone(&earlier) }));
        }
        let (component, host) = (Some(self.component.to_owned()), self.host.map(str::to_owned));
        log_refusal(api.create(&Event {
            metadata: ObjectMeta { name: Some(name), namespace: about.meta().namespace.clone(), ..Default::default() },
            involved_object: ObjectReference {
                field_path: self.field_path,
                resource_version: about.meta().resource_version.clone(),
                ..about.object_ref(&())
            },
            type_: Some("Warning".to_owned()),
            reason: Some(self.reason.to_owned()),
            message: Some(self.message),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            reporting_component: component.clone(),
            reporting_instance: host.clone(),
            source: Some(EventSource { component, host }),
            ..Default::default()
        }));
    }
}

/// The spam filter of a real component: a burst of Events about one object, and from then on a trickle.
#[derive(Default)]
pub(super) struct Budget {
    /// When, counted from the cluster's start, everything spent so far will have been earned back.
    repaid_at: Duration,
}

impl Budget {
    const BURST: u32 = 25;
    const REFILL: Duration = Duration::from_secs(300);

    pub(super) fn spend(&mut self, now: Duration) -> bool {
        let repaid_at = self.repaid_at.max(now) + Self::REFILL;
        let affordable = repaid_at <= now + Self::REFILL * Self::BURST;
        if affordable {
            self.repaid_at = repaid_at;
        }
        affordable
    }
}

/// Spaces the Events about a failure that lasts. The wait starts at a second and doubles each time.
pub(super) struct Backoff {
    longest: Duration,
    failure: String,
    wait: Duration,
    pub(super) due: Timestamp,
}

impl Backoff {
    const SHORTEST: Duration = Duration::from_secs(1);

    pub(super) fn new(longest: Duration) -> Self {
        Self { longest, failure: String::new(), wait: Duration::ZERO, due: Timestamp::MIN }
    }

    /// Whether to record this failure now. One that differs from the last is always due.
    pub(super) fn is_due(&mut self, failure: &str, now: Timestamp) -> bool {
        if self.failure != failure {
            *self = Self { failure: failure.to_owned(), ..Self::new(self.longest) };
        }
        let is_due = now >= self.due;
        if is_due {
            self.wait = (self.wait * 2).max(Self::SHORTEST).min(self.longest);
            self.due = clock::plus(now, self.wait);
        }
        is_due
    }
}
