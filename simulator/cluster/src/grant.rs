//! Giving a controller its permissions, in one call.

use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, RoleRef, Subject};
use kube::{
    Api,
    api::{ObjectMeta, PostParams},
};

use crate::Cluster;

impl Cluster {
    /// Lets a service account do what `rules` allow, in every namespace. It creates a ClusterRole and its binding, both
    /// named like the account. Pass the rules that you ship, and a missing permission fails your test.
    ///
    /// # Errors
    ///
    /// If the API server refuses either, as it does when the name is taken.
    pub async fn grant(&self, namespace: &str, service_account: &str, rules: Vec<PolicyRule>) -> kube::Result<()> {
        let name = service_account.to_owned();
        let metadata = ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() };
        let role = ClusterRole { metadata: metadata.clone(), rules: Some(rules), aggregation_rule: None };
        let subject = Subject {
            kind: "ServiceAccount".to_owned(),
            namespace: Some(namespace.to_owned()),
            name: name.clone(),
            api_group: None,
        };
        let role_ref =
            RoleRef { api_group: "rbac.authorization.k8s.io".to_owned(), kind: "ClusterRole".to_owned(), name };
        let binding = ClusterRoleBinding { metadata, role_ref, subjects: Some(vec![subject]) };
        Api::all(self.client()).create(&PostParams::default(), &role).await?;
        Api::all(self.client()).create(&PostParams::default(), &binding).await.map(drop)
    }
}
