//! The chart's admission policy and user roles: a merge does nothing that its author could not do by hand.
//!
//! A user who may not delete Services can use `sources: Keep`, but cannot create, switch to or extend a merge that
//! deletes them. The policy requires each of its six permissions. The built-in roles `edit` and `view` include merges,
//! and `edit` cannot write their status.

use anyhow::Result;
use quorate_e2e::{Namespace, eventually, in_namespace, refused};
use serde_json::{Value, json};

use super::{
    apps::{self, service, service_names},
    resource::{self, WEB, example, reports},
};

const EDIT_MERGES: &str = "quorate-svc-merger-edit";
const NEEDS_DELETE: &str = "needs the right to delete services";

#[tokio::test]
async fn who_may_not_delete_a_service_cannot_have_one_deleted() -> Result<()> {
    in_namespace("merge-access", async |namespace| {
        apps::start_small(namespace).await?;
        let green = service(namespace, "green").await?;
        let tenant = User::new(namespace, "tenant", EDIT_MERGES).await?;
        tenant.grant("get", "services").await?;
        tenant.grant("create", "services").await?;
        refused(tenant.kubectl(&["delete", "service", "blue"]).await, "cannot delete resource")?;

        refused(tenant.apply(json!({})).await, NEEDS_DELETE)?;
        tenant.apply(json!({"sources": "Keep"})).await?;
        let merge = resource::start(namespace, json!({"sources": "Keep"})).await?;
        refused(tenant.patch(json!({"spec": {"sources": "Delete"}})).await, NEEDS_DELETE)?;
        refused(tenant.patch(json!({"spec": {"sources": "Alias"}})).await, "needs the right to patch services")?;
        // The default comes back when the field is removed.
        tenant.patch(json!({"spec": {"sources": null}})).await?;
        reports(&merge, &[("blue", "Kept", 1)]).await?;
        assert_eq!(service_names(namespace).await?, ["blue", "green", WEB]);

        // The built-in role may delete Services, and has merges by aggregation.
        let editor = User::new(namespace, "editor", "edit").await?;
        editor.patch(json!({"spec": {"sources": "Delete"}})).await?;
        reports(&merge, &[("blue", "Deleted", 1)]).await?;

        refused(tenant.patch(json!({"spec": {"services": ["blue", "green"]}})).await, NEEDS_DELETE)?;
        tenant.patch(json!({"metadata": {"labels": {"team": "shop"}, "finalizers": null}})).await?;
        let status_path =
            format!("/apis/newproj.controller.proj/v1/namespaces/{}/svcmergerobjs/{WEB}/status", namespace.name());
        for user in [&tenant, &editor] {
            // Raw, or kubectl would read the subresource first and be refused for that.
            let forge = ["replace", "--raw", &status_path, "-f", "/dev/null"];
            refused(user.kubectl(&forge).await, r#"cannot update resource "svcmergerobjs/status""#)?;
            let rights = user.kubectl(&["auth", "can-i", "--list"]).await?;
            assert!(rights.contains("svcmergerobjs.") && !rights.contains("controller.proj/"), "{rights}");
        }
        assert_eq!(service_names(namespace).await?, ["green", WEB]);
        assert_eq!(service(namespace, "green").await?, green);
        Ok(())
    })
    .await
}

#[tokio::test]
async fn each_right_that_a_merge_uses_is_asked_for() -> Result<()> {
    in_namespace("merge-rights", async |namespace| {
        let spec = json!({"strategy": "PodLabels"});
        let user = User::new(namespace, "author", EDIT_MERGES).await?;
        for (verb, resource) in [
            ("get", "services"),
            ("create", "services"),
            ("delete", "services"),
            ("patch", "deployments"),
            ("patch", "statefulsets"),
            ("patch", "daemonsets"),
        ] {
            refused(user.apply(spec.clone()).await, &format!("needs the right to {verb} {resource}"))?;
            user.grant(verb, resource).await?;
        }
        user.apply(spec).await?;

        let viewer = User::new(namespace, "viewer", "view").await?;
        viewer.kubectl(&["get", "svcmergerobj", WEB]).await?;
        refused(viewer.patch(json!({"metadata": {"labels": {"team": "shop"}}})).await, "cannot patch resource")
    })
    .await
}

/// A ServiceAccount of the test's namespace, which kubectl impersonates.
struct User<'a> {
    namespace: &'a Namespace,
    account: String,
}

impl<'a> User<'a> {
    /// One who has `cluster_role` in this namespace. That role must let them read merges.
    async fn new(namespace: &'a Namespace, name: &str, cluster_role: &str) -> Result<Self> {
        namespace.kubectl(&["create", "serviceaccount", name]).await?;
        let user = Self { namespace, account: format!("{}:{name}", namespace.name()) };
        user.bind(name, &format!("--clusterrole={cluster_role}"), "get", "svcmergerobjs").await?;
        Ok(user)
    }

    async fn grant(&self, verb: &str, resource: &str) -> Result<()> {
        let role = format!("{verb}-{resource}");
        self.namespace.kubectl(&["create", "role", &role, "--verb", verb, "--resource", resource]).await?;
        self.bind(&role, &format!("--role={role}"), verb, resource).await
    }

    /// Returns once the authorizer, which works from a cache, allows `verb` on `resource`.
    async fn bind(&self, name: &str, role_flag: &str, verb: &str, resource: &str) -> Result<()> {
        self.namespace.kubectl(&["create", "rolebinding", name, role_flag, "--serviceaccount", &self.account]).await?;
        eventually("the right to take effect", async || self.kubectl(&["auth", "can-i", verb, resource]).await).await?;
        Ok(())
    }

    /// Applies the example merge with the keys of `spec` replaced.
    async fn apply(&self, spec: Value) -> Result<()> {
        self.namespace.apply_with(&[&self.flag()], &example(spec)?).await
    }

    async fn patch(&self, patch: Value) -> Result<String> {
        self.kubectl(&["patch", "svcmergerobj", WEB, "--type=merge", "-p", &patch.to_string()]).await
    }

    async fn kubectl(&self, args: &[&str]) -> Result<String> {
        self.namespace.kubectl(&[&[self.flag().as_str()], args].concat()).await
    }

    fn flag(&self) -> String {
        format!("--as=system:serviceaccount:{}", self.account)
    }
}
