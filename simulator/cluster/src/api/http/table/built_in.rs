//! The columns of the built-in kinds, under the headings that a real server gives them.

use serde_json::Value;

use super::{Column, Row, age, holds, or_none, plain, pod};
use crate::api::{json::JsonExt, scale::selector_text};

/// By [`Kind::id`](crate::api::Kind::id).
pub(super) fn columns(kind: &str) -> Vec<Column> {
    let new = Column::new;
    let ready =
        || new("Ready", |row| format!("{}/{}", row.count("/status/readyReplicas"), row.count("/spec/replicas")));
    match kind {
        "pods" => pod::columns(),
        "events" => events(),
        "services" => services(),
        "nodes" => nodes(),
        "deployments.apps" => around_age(
            [
                ready(),
                new("Up-to-date", |row| row.count("/status/updatedReplicas")),
                new("Available", |row| row.count("/status/availableReplicas")),
            ],
            template(),
        ),
        "statefulsets.apps" => around_age([ready()], template().into_iter().take(2)),
        "replicasets.apps" => around_age(
            [
                new("Desired", |row| row.count("/spec/replicas")),
                new("Current", |row| row.count("/status/replicas")),
                new("Ready", |row| row.count("/status/readyReplicas")),
            ],
            template(),
        ),
        "daemonsets.apps" => around_age(
            [
                new("Desired", |row| row.count("/status/desiredNumberScheduled")),
                new("Current", |row| row.count("/status/currentNumberScheduled")),
                new("Ready", |row| row.count("/status/numberReady")),
                new("Up-to-date", |row| row.count("/status/updatedNumberScheduled")),
                new("Available", |row| row.count("/status/numberAvailable")),
                new("Node Selector", |row| labels(row.at("/spec/template/spec/nodeSelector"))),
            ],
            template(),
        ),
        "jobs.batch" => jobs(),
        "controllerrevisions.apps" => {
            around_age([new("Controller", controller), new("Revision", |row| row.count("/revision"))], [])
        }
        "namespaces" => around_age([new("Status", |row| row.text("/status/phase"))], []),
        "configmaps" => around_age([new("Data", entries)], []),
        "secrets" => around_age([new("Type", |row| row.text("/type")), new("Data", entries)], []),
        "serviceaccounts" => around_age([new("Secrets", |row| row.at("/secrets").items().len().to_string())], []),
        "persistentvolumeclaims" => claims(),
        "endpointslices.discovery.k8s.io" => around_age(
            [
                new("AddressType", |row| row.text("/addressType")),
                new("Ports", |row| first_few(row.at("/ports").items().iter().map(|port| &port["port"]))),
                new("Endpoints", |row| {
                    first_few(row.at("/endpoints").items().iter().flat_map(|endpoint| endpoint["addresses"].items()))
                }),
            ],
            [],
        ),
        "leases.coordination.k8s.io" => around_age([new("Holder", |row| row.text("/spec/holderIdentity"))], []),
        "poddisruptionbudgets.policy" => around_age(
            [
                new("Min Available", |row| row.or("/spec/minAvailable", "N/A")),
                new("Max Unavailable", |row| row.or("/spec/maxUnavailable", "N/A")),
                new("Allowed Disruptions", |row| row.count("/status/disruptionsAllowed")),
            ],
            [],
        ),
        "rolebindings.rbac.authorization.k8s.io" | "clusterrolebindings.rbac.authorization.k8s.io" => around_age(
            [new("Role", |row| format!("{}/{}", row.text("/roleRef/kind"), row.text("/roleRef/name")))],
            [
                Column::wide("Users", |row| subjects(row, "User")),
                Column::wide("Groups", |row| subjects(row, "Group")),
                Column::wide("ServiceAccounts", |row| subjects(row, "ServiceAccount")),
            ],
        ),
        _ => vec![Column::name(), new("Created At", |row| row.text("/metadata/creationTimestamp"))],
    }
}

/// The usual order: the name, some columns, the age, some more.
fn around_age(before: impl IntoIterator<Item = Column>, after: impl IntoIterator<Item = Column>) -> Vec<Column> {
    [Column::name()].into_iter().chain(before).chain([Column::age()]).chain(after).collect()
}

fn template() -> [Column; 3] {
    [
        Column::wide("Containers", |row| row.each("/spec/template/spec/containers", |it| plain(&it["name"]))),
        Column::wide("Images", |row| row.each("/spec/template/spec/containers", |it| plain(&it["image"]))),
        Column::wide("Selector", |row| or_none(selector_text(row.at("/spec/selector")))),
    ]
}

fn jobs() -> Vec<Column> {
    let status = |row: &Row| {
        let ended = ["Complete", "Failed"].into_iter().find(|type_| holds(row, type_));
        let paused = || holds(row, "Suspended").then_some("Suspended");
        ended.or(row.is_terminating().then_some("Terminating")).or_else(paused).unwrap_or("Running").to_owned()
    };
    let completions = |row: &Row| format!("{}/{}", row.count("/status/succeeded"), row.or("/spec/completions", "1"));
    let duration = |row: &Row| match row.at("/status/startTime") {
        Value::Null => String::new(),
        start => age::between(start, row.text("/status/completionTime").parse().unwrap_or(row.now)),
    };
    let own =
        [Column::new("Status", status), Column::new("Completions", completions), Column::new("Duration", duration)];
    around_age(own, template())
}

fn services() -> Vec<Column> {
    let external = |row: &Row| {
        let balancer = row.each("/status/loadBalancer/ingress", |it| plain(it.get("ip").unwrap_or(&it["hostname"])));
        let known = [row.text("/spec/externalName"), balancer, row.each("/spec/externalIPs", plain)];
        match known.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(",") {
            none if none.is_empty() && row.at("/spec/type") == "LoadBalancer" => "<pending>".to_owned(),
            addresses => or_none(addresses),
        }
    };
    let ports = |row: &Row| {
        or_none(row.each("/spec/ports", |port| match &port["nodePort"] {
            Value::Null => format!("{}/{}", port["port"], port["protocol"].text()),
            node_port => format!("{}:{node_port}/{}", port["port"], port["protocol"].text()),
        }))
    };
    around_age(
        [
            Column::new("Type", |row| row.text("/spec/type")),
            Column::new("Cluster-IP", |row| row.or("/spec/clusterIP", "<none>")),
            Column::new("External-IP", external),
            Column::new("Port(s)", ports),
        ],
        [Column::wide("Selector", |row| labels(row.at("/spec/selector")))],
    )
}

fn nodes() -> Vec<Column> {
    let status = |row: &Row| {
        let cordon = if row.at("/spec/unschedulable") == true { ",SchedulingDisabled" } else { "" };
        format!("{}{cordon}", if holds(row, "Ready") { "Ready" } else { "NotReady" })
    };
    let roles = |row: &Row| {
        let keys = row.at("/metadata/labels").as_object().into_iter().flat_map(|labels| labels.keys());
        or_none(keys.filter_map(|key| key.strip_prefix("node-role.kubernetes.io/")).collect::<Vec<_>>().join(","))
    };
    fn address(row: &Row, type_: &str) -> String {
        let found = row.at("/status/addresses").items().iter().find(|address| address["type"] == type_);
        or_none(found.map(|found| plain(&found["address"])).unwrap_or_default())
    }
    around_age(
        [Column::new("Status", status), Column::new("Roles", roles)],
        [
            Column::new("Version", |row| row.text("/status/nodeInfo/kubeletVersion")),
            Column::wide("Internal-IP", |row| address(row, "InternalIP")),
            Column::wide("External-IP", |row| address(row, "ExternalIP")),
        ],
    )
}

fn claims() -> Vec<Column> {
    let status = |row: &Row| if row.is_terminating() { "Terminating".to_owned() } else { row.text("/status/phase") };
    around_age(
        [
            Column::new("Status", status),
            Column::new("Volume", |row| row.text("/spec/volumeName")),
            Column::new("Capacity", |row| row.text("/status/capacity/storage")),
            Column::new("Access Modes", |row| row.each("/status/accessModes", access_mode)),
            Column::new("StorageClass", |row| row.text("/spec/storageClassName")),
            Column::new("VolumeAttributesClass", |row| row.or("/spec/volumeAttributesClassName", "<unset>")),
        ],
        [Column::wide("VolumeMode", |row| row.or("/spec/volumeMode", "<unset>"))],
    )
}

/// `ReadWriteOnce` is RWO, and `ReadOnlyMany` ROX.
fn access_mode(mode: &Value) -> String {
    mode.text().replace("Many", "X").chars().filter(char::is_ascii_uppercase).collect()
}

fn events() -> Vec<Column> {
    /// The age of the first of these times that the Event has. Each of its two APIs fills in its own.
    fn seen(row: &Row, times: &[&str]) -> String {
        row.age(times.iter().map(|time| row.at(time)).find(|time| time.is_string()).unwrap_or(&Value::Null))
    }
    let object =
        |row: &Row| format!("{}/{}", row.text("/involvedObject/kind").to_lowercase(), row.text("/involvedObject/name"));
    vec![
        Column::new("Last Seen", |row| {
            seen(row, &["/series/lastObservedTime", "/lastTimestamp", "/firstTimestamp", "/eventTime"])
        }),
        Column::new("Type", |row| row.text("/type")),
        Column::new("Reason", |row| row.text("/reason")),
        Column::new("Object", object),
        Column::wide("Subobject", |row| row.text("/involvedObject/fieldPath")),
        Column::wide("Source", |row| row.or("/source/component", &row.text("/reportingComponent"))),
        Column::new("Message", |row| row.text("/message").trim().to_owned()),
        Column::wide("First Seen", |row| seen(row, &["/firstTimestamp", "/eventTime"])),
        Column::wide("Count", |row| row.or("/series/count", &row.or("/count", "1"))),
        Column { priority: 1, ..Column::name() },
    ]
}

fn controller(row: &Row) -> String {
    let owner = row.at("/metadata/ownerReferences").items().iter().find(|owner| owner["controller"] == true);
    or_none(owner.map_or_else(String::new, |owner| {
        let group = owner["apiVersion"].text().split_once('/').map_or("", |(group, _)| group);
        format!("{}/{}", crate::api::kind::id(group, &owner["kind"].text().to_lowercase()), owner["name"].text())
    }))
}

fn entries(row: &Row) -> String {
    let maps = ["/data", "/binaryData"].into_iter().filter_map(|field| row.at(field).as_object());
    maps.map(|map| map.len()).sum::<usize>().to_string()
}

fn labels(map: &Value) -> String {
    let pairs = map.as_object().into_iter().flatten().map(|(key, value)| format!("{key}={}", value.text()));
    or_none(pairs.collect::<Vec<_>>().join(","))
}

fn first_few<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    let all: Vec<_> = values.map(plain).collect();
    match all.split_at_checked(3) {
        Some((first, rest @ [_, ..])) => format!("{} + {} more...", first.join(","), rest.len()),
        _ if all.is_empty() => "<unset>".to_owned(),
        _ => all.join(","),
    }
}

fn subjects(row: &Row, kind: &str) -> String {
    let name = |subject: &Value| match subject["namespace"].as_str() {
        Some(namespace) => format!("{namespace}/{}", subject["name"].text()),
        None => plain(&subject["name"]),
    };
    let wanted = row.at("/subjects").items().iter().filter(|subject| subject["kind"] == kind);
    wanted.map(name).collect::<Vec<_>>().join(", ")
}
