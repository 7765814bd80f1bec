//! The commands and timings of the main containers' probes.

use k8s_openapi::api::core::v1::{EnvVar, Probe};

use super::{
    given,
    pieces::{exec, variable},
};
use crate::{
    cluster::{Cluster, Component, Part},
    crd::{Others, Timing},
    layout,
};

const PROXY_READY: &str = "/usr/local/bin/readiness-check.sh";
const PROXY_ALIVE: &str = "/usr/local/bin/liveness-check.sh";

const PROXY_READINESS: Timing = timing(15, 1, 5, 3);
const PROXY_LIVENESS: Timing = timing(60, 5, 30, 4);
const DATABASE_READINESS: Timing = timing(15, 15, 30, 5);
const DATABASE_LIVENESS: Timing = timing(300, 5, 0, 3);

const fn timing(
    initial_delay_seconds: i32,
    timeout_seconds: i32,
    period_seconds: i32,
    failure_threshold: i32,
) -> Timing {
    Timing {
        initial_delay_seconds,
        timeout_seconds,
        period_seconds,
        success_threshold: 1,
        failure_threshold,
        others: Others::new(),
    }
}

pub(super) struct Probes {
    pub readiness: Probe,
    pub liveness: Probe,
}

impl Probes {
    pub(super) fn of(cluster: &Cluster, part: &Part) -> Self {
        let (ready, readiness, alive, liveness): (&[&str], _, &[&str], _) = match part.component {
            Component::Database => {
                (&[layout::AGENT, "node-ready"], DATABASE_READINESS, &[layout::AGENT, "node-alive"], DATABASE_LIVENESS)
            }
            Component::Proxy if cluster.runs_delivered_agent(Component::Proxy) => {
                (&[layout::AGENT, "proxy-ready"], PROXY_READINESS, &[layout::AGENT, "proxy-alive"], PROXY_LIVENESS)
            }
            Component::Proxy if cluster.since(1, 9) => {
                (&[PROXY_READY], PROXY_READINESS, &[PROXY_ALIVE], PROXY_LIVENESS)
            }
            Component::Proxy => (&[PROXY_READY], PROXY_READINESS, &[PROXY_READY], PROXY_LIVENESS),
        };
        let section = part.section;
        let readiness = numbers(cluster, part.component, &section.readiness_probes, readiness);
        let liveness = numbers(cluster, part.component, &section.liveness_probes, liveness);
        Self {
            readiness: probe(ready, readiness, section.readiness_delay_sec),
            liveness: probe(alive, liveness, section.liveness_delay_sec),
        }
    }

    /// Returns the environment variables that tell the probe commands their timeouts.
    pub(super) fn timeouts(&self) -> [EnvVar; 2] {
        [("LIVENESS_CHECK_TIMEOUT", &self.liveness), ("READINESS_CHECK_TIMEOUT", &self.readiness)]
            .map(|(name, probe)| variable(name, probe.timeout_seconds.unwrap_or_default()))
    }
}

/// Returns a probe's timings: the user's values for the fields that the `crVersion` supports, and defaults for the
/// rest.
fn numbers(cluster: &Cluster, component: Component, user: &Timing, default: Timing) -> Timing {
    let pick = |field: fn(&Timing) -> i32| given(&field(user)).unwrap_or(field(&default));
    let initial_delay_seconds = pick(|it| it.initial_delay_seconds);
    match component {
        Component::Proxy if !cluster.since(1, 9) => Timing { success_threshold: 0, ..default },
        Component::Database if !cluster.since(1, 14) => Timing { initial_delay_seconds, ..default },
        _ => Timing {
            initial_delay_seconds,
            timeout_seconds: pick(|it| it.timeout_seconds),
            period_seconds: pick(|it| it.period_seconds),
            success_threshold: pick(|it| it.success_threshold),
            failure_threshold: pick(|it| it.failure_threshold),
            ..default
        },
    }
}

/// Returns the probes that have a number which the `crVersion` does not support.
pub(crate) fn with_ignored_numbers(cluster: &Cluster, part: &Part) -> Vec<String> {
    let all = |it: &Timing| {
        [it.initial_delay_seconds, it.timeout_seconds, it.period_seconds, it.success_threshold, it.failure_threshold]
    };
    let probes =
        [("readinessProbes", &part.section.readiness_probes), ("livenessProbes", &part.section.liveness_probes)];
    let is_ignored = |user: &Timing| all(&numbers(cluster, part.component, user, Timing::default())) != all(user);
    probes.into_iter().filter(|(_, user)| is_ignored(user)).map(|(name, _)| name.to_owned()).collect()
}

fn probe(command: &[&str], timing: Timing, delay: Option<i32>) -> Probe {
    Probe {
        exec: exec(command),
        initial_delay_seconds: given(&delay.unwrap_or(timing.initial_delay_seconds)),
        timeout_seconds: given(&timing.timeout_seconds),
        period_seconds: given(&timing.period_seconds),
        success_threshold: given(&timing.success_threshold),
        failure_threshold: given(&timing.failure_threshold),
        ..Probe::default()
    }
}
