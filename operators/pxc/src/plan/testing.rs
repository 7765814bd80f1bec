//! Short ways to write what planners observe.

use std::{net::Ipv4Addr, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::ObjectMeta;
use quorate_common::{
    child::Live,
    workload::{Contact, PodInfo, StatefulSetInfo},
};
use serde_json::json;

use super::Step;
use crate::{
    cluster::Component,
    engine::{NodeState, Position, Report},
    observe::{Observed, Pod, STATEFUL_SET, Workload},
};

pub(crate) const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// A StatefulSet and its pods, one word for each ordinal, with `*` after one that is outdated and `?` if it is away:
/// `P` primary, `D` donor, `B` bootstrapping, `J` joining, `N` without quorum, `S` stopping, `Z` asleep, `-` silent,
/// and for one that waits its position: `empty`, `unknown` or such as `a:5`, with `!` after it if it left last.
pub(crate) fn database(replicas: u32, nodes: &str) -> Workload {
    let object = serde_json::from_value(json!({"metadata": {"name": "db-pxc", "uid": "set"}})).unwrap();
    let set = StatefulSetInfo {
        replicas,
        update_revision: Some("new".into()),
        images: [("pxc".into(), "mysql:1".into())].into(),
        ..StatefulSetInfo::of(&Arc::new(Live::new(STATEFUL_SET, object, ""))).unwrap()
    };
    Workload { set: Some(set), pods: (0..).zip(nodes.split_whitespace()).map(|(n, word)| pod(n, word)).collect() }
}

fn pod(ordinal: u8, word: &str) -> Pod {
    let waiting = |position| Some(NodeState::Waiting { position, left_last: word.contains('!') });
    let state = match word.trim_end_matches(['*', '!', '?']) {
        kind @ ("P" | "D") => Some(NodeState::Primary { uuid: "a".into(), seqno: 0, donor: kind == "D" }),
        "B" => Some(NodeState::Bootstrapping),
        "J" => Some(NodeState::Joining),
        "N" => Some(NodeState::NonPrimary),
        "S" => Some(NodeState::Stopping),
        "Z" => Some(NodeState::Asleep),
        "-" => None,
        "empty" => waiting(Position::Empty),
        "unknown" => waiting(Position::Unknown),
        at => waiting(at.split_once(':').map(|(uuid, seqno)| Position::new(uuid, seqno.parse().unwrap())).unwrap()),
    };
    let uid = format!("uid-{ordinal}");
    let report = |state| Report {
        state,
        version: Some("11".into()),
        ..Report::new("ns/db-pxc".into(), uid.clone(), "first".into())
    };
    let info = PodInfo {
        name: format!("db-pxc-{ordinal}"),
        ordinal: ordinal.into(),
        uid: uid.clone(),
        owner_uid: Some("set".into()),
        revision: if word.contains('*') { "old" } else { "new" }.into(),
        address: Some(Ipv4Addr::new(10, 0, 0, ordinal).into()),
        passes_probes: state.as_ref().is_some_and(NodeState::is_primary),
        since: Timestamp::UNIX_EPOCH,
        deletion_deadline: (word == "S").then_some(Timestamp::MAX),
        ..PodInfo::default()
    };
    Pod {
        info,
        component: Component::Database,
        tls: None,
        is_away: word.contains('?'),
        contact: Contact::Unknown,
        unanswered_for: None,
        report: state.map(report),
        has_just_changed: false,
        has_new_passwords: None,
    }
}

/// A [`database`] of three replicas, with no proxies.
pub(crate) fn observed(nodes: &str) -> Observed {
    let mut observed = Observed { now: NOW, database: database(3, nodes), ..Observed::default() };
    put_secret(&mut observed, "db-agent", [("token", "secret")]);
    observed
}

pub(crate) fn put_secret<T: Into<Vec<u8>>>(
    observed: &mut Observed,
    name: &str,
    data: impl IntoIterator<Item = (&'static str, T)>,
) {
    let data = data.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value.into()))).collect();
    let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
    observed.secrets.insert(name.into(), Arc::new(Secret { metadata, data: Some(data), ..Secret::default() }));
}

/// The ordinal of the pod that `step` deletes.
pub(crate) fn deleted(step: &Step) -> u32 {
    let Step::Delete { name, .. } = step else { panic!("not a deletion") };
    name.rsplit('-').next().unwrap().parse().unwrap()
}
