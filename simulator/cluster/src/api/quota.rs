//! ResourceQuotas: what an object uses, and the refusal of a write that would use too much.

use std::collections::BTreeMap;

use itertools::Itertools;
use k8s_openapi::api::core::v1::ResourceQuota;
use serde_json::Value;

use super::{
    ApiError, Kind, Object, Result, Store,
    json::JsonExt,
    quantity::{NANOS_PER_UNIT, Quantity},
};

/// The scopes that a quota can have here.
pub(super) const SCOPES: [&str; 4] = ["BestEffort", "NotBestEffort", "NotTerminating", "Terminating"];
/// The kinds that a quota may also count by their bare plural.
const COUNTED: [&str; 6] =
    ["configmaps", "persistentvolumeclaims", "replicationcontrollers", "resourcequotas", "secrets", "services"];

/// Amounts in billionths, by the names that a quota has for them.
type Usage = BTreeMap<String, i128>;

impl Store {
    /// As on a real cluster, a quota applies once its controller has copied its limits to the status.
    pub(super) fn check_quotas(&self, kind: &Kind, new: &Object, old: Option<&Object>) -> Result<()> {
        if !kind.namespaced {
            return Ok(());
        }
        for quota in self.list_of::<ResourceQuota>(new.namespace()).filter(|quota| applies(quota, kind, new)) {
            let refusal = |why: String| Err(ApiError::forbidden(kind, new.name(), why));
            let limits = amounts(&quota.body()["status"]["hard"]);
            let unstated = limits.keys().filter_map(|name| unstated(name, new.body())).join("; ");
            if kind.id == "pods" && old.is_none() && !unstated.is_empty() {
                return refusal(format!("failed quota: {}: must specify {unstated}", quota.name()));
            }

            let (wanted, had) = (usage(kind, new), old.map(|old| usage(kind, old)).unwrap_or_default());
            let amount = |usage: &Usage, name: &str| usage.get(name).copied().unwrap_or(0);
            let growth = |name: &str| amount(&wanted, name).saturating_sub(amount(&had, name));
            if limits.keys().all(|name| growth(name) <= 0) {
                continue;
            }
            let used = self.usage_under(quota);
            let mut exceeded = limits;
            exceeded.retain(|name, limit| {
                growth(name) > 0 && amount(&used, name).saturating_add(growth(name)) > limit.nanos
            });
            if !exceeded.is_empty() {
                let show = |nanos: &dyn Fn(&str, Quantity) -> i128| {
                    exceeded.iter().map(|(name, it)| format!("{name}={}", it.with_nanos(nanos(name, *it)))).join(",")
                };
                return refusal(format!(
                    "exceeded quota: {}, requested: {}, used: {}, limited: {}",
                    quota.name(),
                    show(&|name, _| growth(name)),
                    show(&|name, _| amount(&used, name)),
                    show(&|_, limit| limit.nanos),
                ));
            }
        }
        Ok(())
    }

    /// What a quota's `status.used` should say.
    pub(crate) fn quota_use(&self, quota: &Object) -> Value {
        let used = self.usage_under(quota);
        let limits = amounts(&quota.body()["spec"]["hard"]).into_iter();
        limits
            .map(|(name, it)| (name.clone(), it.with_nanos(used.get(&name).copied().unwrap_or(0)).to_string()))
            .collect()
    }

    fn usage_under(&self, quota: &Object) -> Usage {
        let mut total = Usage::new();
        for kind in self.stored_kinds().filter(|kind| kind.namespaced) {
            for object in self.list(kind, quota.namespace()).filter(|object| applies(quota, kind, object)) {
                add(&mut total, usage(kind, object), i128::saturating_add);
            }
        }
        total
    }
}

fn amounts(map: &Value) -> BTreeMap<String, Quantity> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(name, amount)| Some((name.clone(), amount.text().parse().ok()?))).collect()
}

fn add(total: &mut Usage, more: impl IntoIterator<Item = (String, i128)>, combine: fn(i128, i128) -> i128) {
    for (name, amount) in more {
        let sum = total.entry(name).or_default();
        *sum = combine(*sum, amount);
    }
}

fn applies(quota: &Object, kind: &Kind, object: &Object) -> bool {
    let is_best_effort = object.body()["status"]["qosClass"] == "BestEffort";
    let has_deadline = !object.body()["spec"]["activeDeadlineSeconds"].is_null();
    quota.body()["spec"]["scopes"].items().iter().all(|scope| {
        kind.id == "pods"
            && match scope.text() {
                "BestEffort" => is_best_effort,
                "NotBestEffort" => !is_best_effort,
                "Terminating" => has_deadline,
                _ => !has_deadline,
            }
    })
}

/// Under a quota for CPU or memory, every container must say how much it wants. This names those that do not.
fn unstated(limited: &str, pod: &Value) -> Option<String> {
    let (part, resource) = limited.split_once('.').unwrap_or(("requests", limited));
    let containers = ["initContainers", "containers"].into_iter().flat_map(|field| pod["spec"][field].items());
    let silent = containers.filter(|it| it["resources"][part][resource].is_null()).map(|it| it["name"].text());
    let silent = silent.sorted().join(",");
    (matches!(resource, "cpu" | "memory") && !silent.is_empty()).then(|| format!("{limited} for: {silent}"))
}

fn usage(kind: &Kind, object: &Object) -> Usage {
    let (id, body) = (kind.id.as_str(), object.body());
    let count = |name: &str, count: usize| (name.to_owned(), count as i128 * NANOS_PER_UNIT);
    let mut usage = Usage::from([count(&format!("count/{id}"), 1)]);
    usage.extend(COUNTED.contains(&id).then(|| count(id, 1)));
    match id {
        "pods" if !matches!(body["status"]["phase"].text(), "Succeeded" | "Failed") => {
            usage.extend([count(id, 1)]);
            for (name, amount) in pod_total(&body["spec"], "requests") {
                usage.extend([(format!("requests.{name}"), amount), (name, amount)]);
            }
            usage.extend(
                pod_total(&body["spec"], "limits").into_iter().map(|(name, it)| (format!("limits.{name}"), it)),
            );
        }
        "services" => {
            let node_ports = body["spec"]["ports"].items().iter().filter(|port| !port["nodePort"].is_null()).count();
            let is_balanced = body["spec"]["type"] == "LoadBalancer";
            usage
                .extend([count("services.nodeports", node_ports), count("services.loadbalancers", is_balanced.into())]);
        }
        "persistentvolumeclaims" => {
            let size = amounts(&body["spec"]["resources"]["requests"]).get("storage").map_or(0, |size| size.nanos);
            usage.insert("requests.storage".to_owned(), size);
            if let Some(class) = body["spec"]["storageClassName"].as_str() {
                let of_class = |name| format!("{class}.storageclass.storage.k8s.io/{name}");
                usage.extend([count(&of_class(id), 1), (of_class("requests.storage"), size)]);
            }
        }
        _ => {}
    }
    usage
}

/// The most that a pod's containers ask for at one time. `part` is `requests` or `limits`.
fn pod_total(spec: &Value, part: &str) -> Usage {
    let of = |container: &Value| amounts(&container["resources"][part]).into_iter().map(|(name, it)| (name, it.nanos));
    let (mut running, mut most) = (Usage::new(), Usage::new());
    for container in spec["initContainers"].items() {
        let mut meanwhile = running.clone();
        add(&mut meanwhile, of(container), i128::saturating_add);
        add(&mut most, meanwhile.clone(), i128::max);
        // A sidecar goes on running.
        if container["restartPolicy"] == "Always" {
            running = meanwhile;
        }
    }
    add(&mut running, spec["containers"].items().iter().flat_map(of), i128::saturating_add);
    add(&mut most, running, i128::max);
    most
}
