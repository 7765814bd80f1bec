//! What differs between the four kinds of resource.

use kube::api::{ApiResource, GroupVersionKind};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Rsm,
    Pxc,
    Ndb,
    SvcMergerObj,
}

/// The two kinds that ask for work on a database's data.
#[derive(Clone, Copy, Debug, strum::Display)]
pub(crate) enum Request {
    Backup,
    Restore,
}

impl Kind {
    pub(crate) fn api(self) -> ApiResource {
        let (group, version, kind) = match self {
            Self::Rsm => ("workloads.kubeblocks.io", "v1alpha1", "ReplicatedStateMachine"),
            Self::Pxc => ("pxc.percona.com", "v1", "PerconaXtraDBCluster"),
            Self::Ndb => ("mysql.oracle.com", "v1", "NdbCluster"),
            Self::SvcMergerObj => ("newproj.controller.proj", "v1", "SvcMergerObj"),
        };
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
    }

    /// Returns the kind of its Backups or its Restores. A merge has neither.
    pub(crate) fn api_of(self, request: Request) -> Option<ApiResource> {
        let (group, version) = match self {
            Self::Pxc => ("pxc.percona.com", "v1"),
            Self::Rsm | Self::Ndb => ("quorate.dev", "v1alpha1"),
            Self::SvcMergerObj => return None,
        };
        Some(ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, &format!("{}{request}", self.api().kind))))
    }

    /// Returns the field with which a Backup or a Restore names its cluster.
    pub(crate) fn cluster_field(self) -> &'static str {
        if self == Self::Pxc { "pxcCluster" } else { "clusterName" }
    }

    /// Whether kubectl takes `word` for this kind.
    pub(crate) fn is_called(self, word: &str) -> bool {
        let (api, word) = (self.api(), word.to_lowercase());
        let word = word.strip_suffix(&format!(".{}", api.group)).unwrap_or(&word);
        [self.to_string(), api.kind.to_lowercase(), api.plural].iter().any(|name| name == word)
            || matches!((self, word), (Self::Pxc, "pxcs") | (Self::Ndb, "ndbc"))
    }

    /// Returns the label selector of its operator's pods.
    pub(crate) fn operator(self) -> String {
        let name = if self == Self::SvcMergerObj { "svc-merger".to_owned() } else { self.to_string() };
        format!("app.kubernetes.io/part-of=quorate,app.kubernetes.io/name={name}-operator")
    }

    /// Returns the patch of `spec` that gives every pod these annotations. It adds no section that would change defaults.
    pub(crate) fn annotate_pods(self, spec: &Value, annotations: &Value) -> Option<Value> {
        let (direct, in_pod_spec) =
            (json!({"annotations": annotations}), json!({"ndbPodSpec": {"annotations": annotations}}));
        let mut patch = match self {
            Self::Rsm => json!({"template": {"metadata": direct}}),
            Self::Pxc => json!({"pxc": direct}),
            Self::Ndb => json!({"managementNode": in_pod_spec, "dataNode": in_pod_spec, "mysqlNode": in_pod_spec}),
            Self::SvcMergerObj => return None,
        };
        if self == Self::Pxc && spec["haproxy"].is_object() {
            patch["haproxy"] = direct;
        }
        // Without the section there is room for one server, and with it for three.
        if self == Self::Ndb && spec["mysqlNode"].is_null() {
            patch["mysqlNode"]["maxNodeCount"] = 1.into();
        }
        Some(patch)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    fn a_kind_has_every_name_that_kubectl_knows(
        #[values("pxc", "pxcs", "PerconaXtraDBCluster", "perconaxtradbclusters.pxc.percona.com")] word: &str,
    ) {
        assert!(Kind::Pxc.is_called(word) && !Kind::Ndb.is_called(word));
    }
}
