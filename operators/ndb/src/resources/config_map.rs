//! The ConfigMap: the files that pods read, and a copy of the snapshot.

use k8s_openapi::api::core::v1::ConfigMap;
use quorate_common::child::Desired;

use super::{Cluster, pairs};
use crate::{files, keys};

/// This and `MY_CNF` are both keys of the ConfigMap and file names in a pod.
pub(super) const CONFIG_INI: &str = "config.ini";
pub(super) const MY_CNF: &str = "my.cnf";

pub(crate) fn config_map(cluster: &Cluster) -> Desired {
    let Cluster { names, snapshot, .. } = cluster;
    let (spec, servers) = (&snapshot.spec, snapshot.spec.servers());
    let mut data = pairs([
        (CONFIG_INI, &files::config_ini(names, snapshot)),
        (keys::SNAPSHOT, &snapshot.to_json()),
        // Quorate does not read these keys. Tools written for the original operator do.
        ("ndb.generation", &snapshot.generation.to_string()),
        ("numOfMySQLServers", &servers.node_count.to_string()),
        ("managementLoadBalancer", &spec.management().enable_load_balancer.to_string()),
        ("mysqlLoadBalancer", &servers.enable_load_balancer.to_string()),
        ("mysqlRootHost", &servers.root_host),
        ("tdePasswordSecretName", spec.tde_secret_name.as_deref().unwrap_or_default()),
    ]);
    data.extend(files::my_cnf(snapshot).map(|text| (MY_CNF.to_owned(), text)));
    let metadata = cluster.owned(names.config_map(), "ndb-configmap");
    Desired::new(&ConfigMap { metadata, data: Some(data), ..ConfigMap::default() })
}
