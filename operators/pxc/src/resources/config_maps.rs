//! The ConfigMaps that hold each component's configuration and hook script, and the database's generated options.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ObjectMeta;

use super::owned;
use crate::cluster::{Cluster, Component, Part};

pub(crate) fn config_maps(cluster: &Cluster) -> Vec<ConfigMap> {
    let names = &cluster.names;
    let mut files = Vec::new();
    for part @ &Part { component, .. } in cluster.parts() {
        let configuration = Some(part.configuration.as_str()).filter(|text| !text.is_empty());
        files.push((component, names.stateful_set(component), configuration_key(component), configuration));
        files.push((component, names.hook_script(component), "hook.sh", hook_script(cluster, part)));
    }
    files.push((Component::Database, names.auto_config(), "auto-config.cnf", cluster.auto_config.as_deref()));

    let config_map = |(component, name, key, text): (_, _, &str, Option<&str>)| {
        Some(ConfigMap {
            data: Some([(key.to_owned(), text?.to_owned())].into()),
            metadata: ObjectMeta { labels: Some(names.labels(component)), ..owned(cluster, name) },
            ..ConfigMap::default()
        })
    };
    files.into_iter().filter_map(config_map).collect()
}

pub(super) fn configuration_key(component: Component) -> &'static str {
    match component {
        Component::Database => "init.cnf",
        Component::Proxy => "haproxy-global.cfg",
    }
}

/// Returns the hook script, if the section has one and the `crVersion` supports it.
pub(crate) fn hook_script<'a>(cluster: &Cluster, part: &Part<'a>) -> Option<&'a str> {
    Some(part.section.hook_script.as_str()).filter(|script| !script.is_empty() && cluster.since(1, 11))
}
