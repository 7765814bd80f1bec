//! What an operator has to know about the Kubernetes cluster that hosts its pods: the platform, the DNS domain and the
//! Secrets with which images are pulled.

use std::time::Duration;

use itertools::Itertools;
use k8s_openapi::api::core::v1::LocalObjectReference;

use crate::{Runtime, names::is_dns_subdomain};

/// The DNS domain of most Kubernetes clusters.
pub const USUAL_DOMAIN: &str = "cluster.local";
const OPENSHIFT_GROUP: &str = "security.openshift.io";
const RETRY: Duration = Duration::from_secs(2);

/// The kind of Kubernetes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Platform {
    /// Pods choose their own user and group ids.
    #[default]
    Kubernetes,
    /// The platform assigns each pod its user and group ids, and refuses others.
    OpenShift,
}

/// The flags about the hosting cluster that the database operators share.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct HostingSettings {
    /// Secrets with which pods pull the agent's image, separated by commas
    #[arg(long, env = "QUORATE_PULL_SECRETS", value_delimiter = ',')]
    pull_secrets: Vec<String>,

    /// The kind of Kubernetes [default: as the API server shows]
    #[arg(long, env = "QUORATE_PLATFORM", ignore_case = true)]
    platform: Option<Platform>,
}

impl HostingSettings {
    /// Asks the API server for the platform until it answers, unless a flag has named one.
    pub async fn detect_platform(&mut self, runtime: &Runtime) {
        while self.platform.is_none() {
            match runtime.client().list_api_groups().await {
                Ok(list) => {
                    let is_openshift = list.groups.iter().any(|group| group.name == OPENSHIFT_GROUP);
                    self.platform = Some(if is_openshift { Platform::OpenShift } else { Platform::Kubernetes });
                }
                Err(error) => {
                    tracing::warn!(%error, "could not list the API groups");
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    }

    /// The platform that was named or detected.
    pub fn platform(&self) -> Platform {
        self.platform.unwrap_or_default()
    }

    /// The names of the Secrets with which pods pull the agent's image.
    pub fn pull_secrets(&self) -> impl Iterator<Item = &String> {
        self.pull_secrets.iter().filter(|name| !name.is_empty())
    }

    /// Returns the `imagePullSecrets` of a pod that has the agent's image. `own` are those of the user's images.
    pub fn pull_secrets_after(&self, own: &[LocalObjectReference]) -> Option<Vec<LocalObjectReference>> {
        pull_secrets(own.iter().map(|secret| &secret.name).chain(self.pull_secrets()))
    }
}

/// Returns a pod's `imagePullSecrets`. Each name is listed once, because server-side apply refuses a repeated one.
pub fn pull_secrets<'a>(names: impl Iterator<Item = &'a String>) -> Option<Vec<LocalObjectReference>> {
    crate::parts::given(names.unique().map(|name| LocalObjectReference { name: name.clone() }).collect())
}

/// Reads the value of `--cluster-domain`. An empty one means the domain that this pod's `resolv.conf` shows.
pub fn cluster_domain(flag: &str) -> Result<String, &'static str> {
    if flag.is_empty() {
        let found = std::fs::read("/etc/resolv.conf").ok().and_then(|file| domain_in(&file));
        return Ok(found.unwrap_or_else(|| USUAL_DOMAIN.to_owned()));
    }
    is_dns_subdomain(flag)
        .then(|| flag.to_owned())
        .ok_or("give a DNS name such as cluster.local, with no dot at its end")
}

/// Finds the domain in the search list that the kubelet writes: `<namespace>.svc.<domain> svc.<domain> <domain>`.
fn domain_in(resolv_conf: &[u8]) -> Option<String> {
    let (config, _unknown_lines) = resolv_conf::Config::parse_with_errors(resolv_conf);
    let search = config.get_search()?.iter().map(|name| name.trim_end_matches('.'));
    let follows_namespace = |(first, second): &(&str, &str)| first.split_once('.').is_some_and(|it| it.1 == *second);
    // A namespace may be called `svc` too, so the last match counts.
    let pairs = search.tuple_windows().filter(follows_namespace);
    pairs.filter_map(|(_, name)| name.strip_prefix("svc.")).last().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::usual("search ops.svc.cluster.local svc.cluster.local cluster.local", Some("cluster.local"))]
    #[case::with_the_nodes("search a.svc.k8s.test. svc.k8s.test. k8s.test. corp.test\noptions x", Some("k8s.test"))]
    #[case::a_namespace_called_svc("search svc.svc.k8s.test svc.k8s.test k8s.test", Some("k8s.test"))]
    #[case::a_laptop("search svc.corp.test corp.test", None)]
    #[case::no_search_list("nameserver 127.0.0.1", None)]
    fn the_domain_comes_from_a_pods_search_list(#[case] file: &str, #[case] expected: Option<&str>) {
        assert_eq!(domain_in(file.as_bytes()).as_deref(), expected);
    }
}
