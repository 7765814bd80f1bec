use std::{fmt::Debug, time::Duration};

use anyhow::Result;
use quorate_ndb::management::{Error, Group, NodeKind, NodeState};
use tokio::time::sleep;

use super::cluster::{Cluster, id};
use crate::lab::{Lab, PATIENCE, shell, within};

#[track_caller]
fn assert_refused(outcome: Result<impl Debug, Error>, words: &str) {
    assert!(matches!(&outcome, Err(Error::Refused(why)) if why.contains(words)), "{outcome:?}");
}

#[tokio::test]
async fn a_management_node_alone() -> Result<()> {
    let lab = Lab::new().await?;
    let Cluster { container, mut client } = Cluster::start(&lab).await?;

    assert_eq!(client.own_id().await?, id(1));
    let nodes = client.status().await?;
    let kinds: Vec<_> = nodes.iter().map(|node| (node.id.get(), node.kind)).collect();
    let data = [3, 4, 5, 6].map(|id| (id, NodeKind::Data));
    assert_eq!(kinds, [&[(1, NodeKind::Management)][..], &data, &[(148, NodeKind::Api)]].concat());
    assert_eq!((nodes[1].state, nodes[1].group, nodes[1].version), (NodeState::NoContact, Group::Unknown, None));
    let banner = shell(&container, "/usr/sbin/ndb_mgmd --version").await?;
    assert!(banner.contains(&format!("ndb-{}", nodes[0].version.unwrap())), "{banner}");

    assert_refused(client.reserve(id(200), NodeKind::Api, 1).await, "No node defined");
    assert_refused(client.reserve(id(148), NodeKind::Data, 1).await, "configured as");
    assert_refused(client.reserve(id(3), NodeKind::Data, 1).await, "not matching expected");
    // The agent keeps waiting when a refusal has this text, and reports any other.
    assert_refused(client.reserve(id(148), NodeKind::Api, 0).await, "not ready");

    container.stop_with_timeout(Some(0)).await?;
    assert!(matches!(client.status().await, Err(Error::Broken(_) | Error::TimedOut(_))));
    assert!(matches!(client.status().await, Err(Error::Unreachable(_))));
    Ok(())
}

#[tokio::test]
async fn ids_are_reserved_a_group_is_added_and_a_node_is_stopped() -> Result<()> {
    let lab = Lab::new().await?;
    let mut cluster = Cluster::start(&lab).await?;
    cluster.start_data_nodes(&[3, 4]).await?;
    assert_eq!(cluster.node(4).await?.group, Group::Member(0));

    // The agent relies on a reservation of 0 s expiring at the next heartbeat.
    within(PATIENCE, async || Ok(cluster.client.reserve(id(148), NodeKind::Api, 0).await?)).await?;
    sleep(Duration::from_millis(1700)).await;
    cluster.client.reserve(id(148), NodeKind::Api, 60).await?;
    assert_refused(cluster.client.reserve(id(148), NodeKind::Api, 0).await, "already allocated");

    assert_refused(cluster.client.create_group(&[id(5), id(6)]).await, "324");
    cluster.start_data_nodes(&[5, 6]).await?;
    assert_eq!(cluster.node(5).await?.group, Group::Unassigned);
    assert_refused(cluster.client.create_group(&[id(5)]).await, "320");
    assert_eq!(cluster.client.create_group(&[id(5), id(6)]).await?, 1);
    assert_eq!(cluster.node(6).await?.group, Group::Member(1));
    assert_refused(cluster.client.create_group(&[id(5), id(6)]).await, "322");

    cluster.client.stop(id(3)).await?;
    cluster.await_state(3, NodeState::NoContact).await?;
    assert_refused(cluster.client.stop(id(3)).await, "Send to process or receive failed");
    assert_refused(cluster.client.stop(id(4)).await, "would cause system crash");
    // A node reports that it is shutting down until it has checked the request, which can be just after the refusal.
    cluster.await_state(4, NodeState::Started).await?;
    Ok(())
}
