//! A pod's columns, which sum up its containers.

use serde_json::Value;

use super::{Column, Row, holds};
use crate::api::json::JsonExt;

pub(super) fn columns() -> Vec<Column> {
    vec![
        Column::name(),
        Column::new("Ready", ready),
        Column::new("Status", status),
        Column::new("Restarts", restarts),
        Column::age(),
        Column::wide("IP", |row| row.or("/status/podIP", "<none>")),
        Column::wide("Node", |row| row.or("/spec/nodeName", "<none>")),
        Column::wide("Nominated Node", |row| row.or("/status/nominatedNodeName", "<none>")),
        Column::wide("Readiness Gates", |row| match row.at("/spec/readinessGates").items() {
            [] => "<none>".to_owned(),
            gates => {
                let open = gates.iter().filter(|gate| holds(row, gate["conditionType"].text()));
                format!("{}/{}", open.count(), gates.len())
            }
        }),
    ]
}

fn containers<'a>(row: &'a Row) -> impl Iterator<Item = &'a Value> {
    row.at("/status/containerStatuses").items().iter()
}

fn ready(row: &Row) -> String {
    let ready = containers(row).filter(|container| container["ready"] == true);
    format!("{}/{}", ready.count(), row.at("/spec/containers").items().len())
}

/// The most telling of the phase, a container's reason for not running, and a deletion.
fn status(row: &Row) -> String {
    let phase = row.at("/status/phase").text();
    if row.is_terminating() && !matches!(phase, "Succeeded" | "Failed") {
        return "Terminating".to_owned();
    }
    let reason = containers(row).find_map(|container| {
        ["waiting", "terminated"].into_iter().find_map(|state| container["state"][state]["reason"].as_str())
    });
    reason.or(row.at("/status/reason").as_str()).unwrap_or(phase).to_owned()
}

fn restarts(row: &Row) -> String {
    let counts = containers(row).filter_map(|container| container["restartCount"].as_i64());
    let ends = containers(row).map(|container| &container["lastState"]["terminated"]["finishedAt"]);
    match (counts.sum::<i64>(), ends.filter(|end| end.is_string()).max_by_key(|end| end.text())) {
        (count @ 1.., Some(latest)) => format!("{count} ({} ago)", row.age(latest)),
        (count, _) => count.to_string(),
    }
}
