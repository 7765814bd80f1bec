//! With the operator's hardening on, its pods are admitted under the restricted Pod Security profile, and work.
//!
//! `e2e/run` runs this test last, after it has installed the chart again with `ndb.hardening.enabled`.

use anyhow::{Result, ensure};
use quorate_e2e::alone_in_namespace;
use serde_json::json;

use super::{
    database::{DATA, Database, MANAGEMENT, SERVERS, example},
    tables::{create_filled, is_filled},
};

#[tokio::test]
#[ignore = "needs the chart with ndb's pods hardened: e2e/run installs that after the other tests, and runs this"]
async fn a_cluster_runs_under_the_restricted_profile() -> Result<()> {
    let mut manifest = example()?;
    manifest["spec"]["mysqlNode"]["nodeCount"] = json!(1);
    alone_in_namespace("ndb-hardened", async |namespace| {
        let profile = "pod-security.kubernetes.io/enforce=restricted";
        namespace.kubectl(&["label", "namespace", namespace.name(), profile]).await?;
        let db = Database::start(namespace, &manifest).await?;

        let root = db.root().await?;
        root.execute("CREATE DATABASE app").await?;
        create_filled(&root, "notes", "").await?;
        is_filled(&root, "notes").await?;
        for set in [MANAGEMENT, DATA, SERVERS] {
            let user = namespace.exec(&format!("{set}-0"), &["id", "-u"]).await?;
            ensure!(user.trim() == "27", "{set} runs as user {user}");
        }
        db.delete().await
    })
    .await
}
