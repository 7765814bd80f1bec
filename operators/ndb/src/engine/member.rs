//! A pod's place in its cluster, and the node ids that follow from it.

use std::{collections::BTreeMap, str::FromStr};

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::{
    layout::env,
    management::NodeId,
    names::{Names, PodDns},
};

pub(crate) const LAST_DATA_ID: u8 = 144;
pub(crate) const OPERATOR_ID: u8 = 147;
pub(crate) const FIRST_SERVER_ID: u8 = 148;
/// How many ids there are for servers and free slots.
pub(crate) const SERVER_IDS: u8 = u8::MAX - OPERATOR_ID;

/// The program that a pod runs.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[display("{}", self.name())]
#[non_exhaustive]
pub enum NodeType {
    /// `ndb_mgmd`.
    #[serde(rename = "mgmd")]
    Management,
    /// `ndbmtd`.
    #[serde(rename = "ndbmtd")]
    Data,
    /// `mysqld`.
    #[serde(rename = "mysqld")]
    Server,
}

impl NodeType {
    /// Every type, in the order in which they start and are upgraded.
    pub(crate) const ALL: [Self; 3] = [Self::Management, Self::Data, Self::Server];

    /// Returns the name that is used in the names and labels of objects.
    pub fn name(self) -> &'static str {
        match self {
            Self::Management => "mgmd",
            Self::Data => "ndbmtd",
            Self::Server => "mysqld",
        }
    }

    /// Splits a pod's name into the resource's name, the node type and the ordinal.
    pub(crate) fn of_pod(name: &str) -> Option<(&str, Self, u8)> {
        let (set, ordinal) = name.rsplit_once('-')?;
        let (resource, node_type) = set.rsplit_once('-')?;
        Some((resource, Self::ALL.into_iter().find(|it| it.name() == node_type)?, ordinal.parse().ok()?))
    }
}

/// Returns the number of management nodes. One is enough with one copy of the data, which needs no arbitration.
pub(crate) fn management_nodes(redundancy: u8) -> u8 {
    if redundancy == 1 { 1 } else { 2 }
}

pub(crate) fn management_id(ordinal: u8) -> Option<NodeId> {
    NodeId::new(ordinal.checked_add(1)?)
}

pub(crate) fn data_id(redundancy: u8, ordinal: u8) -> Option<NodeId> {
    NodeId::new(ordinal.checked_add(management_nodes(redundancy) + 1).filter(|id| *id <= LAST_DATA_ID)?)
}

pub(crate) fn server_ids(pool_size: u8, ordinal: u8) -> Option<Vec<NodeId>> {
    let first = ordinal.checked_mul(pool_size)?.checked_add(FIRST_SERVER_ID)?;
    (0..pool_size).map(|offset| NodeId::new(first.checked_add(offset)?)).collect()
}

/// One pod of a cluster, as its environment describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub(crate) names: Names,
    pub(crate) dns: PodDns,
    pub(crate) redundancy: u8,
    node_type: NodeType,
    ordinal: u8,
    /// This list is never empty.
    ids: Vec<NodeId>,
    key_id: Option<String>,
    layout_id: Option<String>,
}

impl Member {
    /// Reads the environment of one of the pod's containers. The error names the variable that is wrong.
    pub fn from_env(variables: &BTreeMap<String, String>) -> Result<Self, String> {
        let pod: String = parse(variables, env::POD_NAME)?;
        let (resource, node_type, ordinal) =
            NodeType::of_pod(&pod).ok_or_else(|| format!("{} is not the name of an NDB pod", env::POD_NAME))?;
        let redundancy = parse::<std::num::NonZeroU8>(variables, env::REDUNDANCY)?.get();
        let ids = match node_type {
            NodeType::Management => management_id(ordinal).map(|id| vec![id]),
            NodeType::Data => data_id(redundancy, ordinal).map(|id| vec![id]),
            NodeType::Server => server_ids(parse(variables, env::POOL_SIZE)?, ordinal),
        };
        Ok(Self {
            names: Names { resource: resource.to_owned(), namespace: parse(variables, env::POD_NAMESPACE)? },
            dns: PodDns {
                domain: parse(variables, env::DOMAIN)?,
                has_headless_services: variables.get(env::HEADLESS_SERVICES).is_some_and(|value| value == "true"),
            },
            redundancy,
            node_type,
            ordinal,
            ids: ids.filter(|ids| !ids.is_empty()).ok_or_else(|| format!("NDB has no node id for {pod}"))?,
            key_id: variables.get(env::KEY_ID).cloned(),
            layout_id: variables.get(env::LAYOUT_ID).cloned(),
        })
    }

    /// The program that it runs.
    pub fn node_type(&self) -> NodeType {
        self.node_type
    }

    /// The number at the end of its name.
    pub fn ordinal(&self) -> u8 {
        self.ordinal
    }

    /// The pod's node id, or the first of a server's ids.
    pub fn id(&self) -> NodeId {
        self.ids[0]
    }

    /// The pod's node ids. A server has one for each connection in its pool.
    pub fn ids(&self) -> &[NodeId] {
        &self.ids
    }

    /// The name that `config.ini` gives it.
    pub fn host(&self) -> String {
        self.names.host(self.node_type, self.ordinal, &self.dns)
    }

    /// The id of the key that a data node's files should have.
    pub(crate) fn key_id(&self) -> &str {
        self.key_id.as_deref().unwrap_or(super::NO_KEY)
    }

    /// An id of the parameters that decide how a data node's files are laid out.
    pub fn layout_id(&self) -> Option<&str> {
        self.layout_id.as_deref()
    }

    /// Returns the other data nodes of this node's group. NDB reports no group for a stopped node, so this relies on
    /// groups being made in order of id.
    pub(crate) fn partners(&self) -> Vec<NodeId> {
        let first = self.ordinal - self.ordinal % self.redundancy;
        let ordinals = (first..first.saturating_add(self.redundancy)).filter(|ordinal| *ordinal != self.ordinal);
        ordinals.filter_map(|ordinal| data_id(self.redundancy, ordinal)).collect()
    }
}

fn parse<T: FromStr>(variables: &BTreeMap<String, String>, name: &str) -> Result<T, String> {
    let text = variables.get(name).filter(|text| !text.is_empty()).ok_or_else(|| format!("{name} is not set"))?;
    text.parse().map_err(|_| format!("{name} cannot be {text:?}"))
}

#[cfg(test)]
pub(crate) mod tests {
    use rstest::rstest;

    use super::*;

    fn read(pod: &str, more: &[(&str, &str)]) -> Result<Member, String> {
        let usual = [
            (env::POD_NAME, pod),
            (env::POD_NAMESPACE, "ns"),
            (env::DOMAIN, "cluster.local"),
            (env::REDUNDANCY, "2"),
            (env::POOL_SIZE, "3"),
        ];
        Member::from_env(&usual.iter().chain(more).map(|(key, value)| (key.to_string(), value.to_string())).collect())
    }

    /// A member of a cluster with two copies, and three connections to a server, unless `more` says otherwise.
    pub(crate) fn member(pod: &str, more: &[(&str, &str)]) -> Member {
        read(pod, more).unwrap()
    }

    #[rstest]
    #[case("db-mgmd-1", "2", &[2])]
    #[case("db-ndbmtd-0", "2", &[3])]
    #[case("db-ndbmtd-0", "1", &[2])]
    #[case("db-ndbmtd-141", "2", &[144])]
    #[case("db-mysqld-1", "2", &[151, 152, 153])]
    #[case("db-mysqld-35", "2", &[253, 254, 255])]
    #[case::a_name_that_holds_a_type("a-mgmd-1-ndbmtd-2", "2", &[5])]
    fn ids_follow_the_ordinal(#[case] pod: &str, #[case] redundancy: &str, #[case] expected: &[u8]) {
        let expected: Vec<_> = expected.iter().filter_map(|id| NodeId::new(*id)).collect();
        assert_eq!(member(pod, &[(env::REDUNDANCY, redundancy)]).ids(), expected);
    }

    #[test]
    fn an_ordinal_of_two_digits_keeps_its_name_whole() {
        assert_eq!(member("db-ndbmtd-10", &[]).host(), "db-ndbmtd-10.db-ndbmtd.ns.svc.cluster.local");
    }

    #[test]
    fn partners_are_the_rest_of_the_run() {
        let partners = |copies| member("db-ndbmtd-4", &[(env::REDUNDANCY, copies)]).partners();
        let ids = |ids: &[u8]| ids.iter().filter_map(|id| NodeId::new(*id)).collect::<Vec<_>>();
        assert_eq!(["1", "2", "3"].map(partners), [ids(&[]), ids(&[8]), ids(&[6, 8])]);
    }

    #[rstest]
    #[case("db-ndbmtd-142", &[], "NDB has no node id for db-ndbmtd-142")]
    #[case("db-mysqld-36", &[], "NDB has no node id for db-mysqld-36")]
    #[case("db-0", &[], "NDB_POD_NAME is not the name of an NDB pod")]
    #[case("db-mgmd-0", &[(env::REDUNDANCY, "0")], "NDB_REDUNDANCY_LEVEL cannot be \"0\"")]
    #[case("db-mgmd-0", &[(env::DOMAIN, "")], "NDB_CLUSTER_DOMAIN is not set")]
    fn a_wrong_environment_is_named(#[case] pod: &str, #[case] more: &[(&str, &str)], #[case] expected: &str) {
        assert_eq!(read(pod, more).unwrap_err(), expected);
    }
}
