//! Phases about passwords: root's, and the one that encrypts the data nodes' files.
//!
//! After each of these phases, no password may appear in a pod, a template, a ConfigMap, an Event, the status, a
//! command line or a running pod's log.

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_e2e::{eventually, refused, sparing};
use serde_json::json;

use super::{
    database::{DATA, Database, MANAGEMENT, SERVERS},
    roll::rolling,
    tables::{self, TEXT},
};
use crate::mysql::ACCESS_DENIED;

const VOLUME: &str = "/var/lib/ndb/data";
/// In each password that the test chooses. No quoting or escaping changes it, so a search for it finds any of them.
const MARK: &str = "tell-nobody";

/// First a Secret of the user's takes the place of the generated one, and then that Secret is edited.
pub(super) async fn change_root(db: &Database<'_>) -> Result<()> {
    let generated = db.root().await?.password;
    let (named, edited) = (format!("it's {MARK}"), format!(r#"it's "{MARK}"; #\new\"#));
    let naming = async {
        set_secret(db, "root", &named).await?;
        db.patch_spec(json!({"mysqlNode": {"rootPasswordSecretName": "root"}})).await?;
        db.settled().await?;
        root_has(db, &named, &generated).await
    };
    sparing(db.namespace, &[MANAGEMENT, DATA], naming).await.context("naming a Secret")?;

    let editing = async {
        set_secret(db, "root", &edited).await?;
        eventually("every server to take only the new password", async || root_has(db, &edited, &named).await).await?;
        db.settled().await
    };
    sparing(db.namespace, &[MANAGEMENT, DATA, SERVERS], editing).await.context("editing the Secret")?;
    shows_nowhere(db, &[MARK, &generated]).await
}

/// Both of root's accounts, on each server.
async fn root_has(db: &Database<'_>, new: &str, old: &str) -> Result<()> {
    for server in db.names(SERVERS).await? {
        let remote = db.root_on(&server).await?.with_account("root", new);
        let socket = format!("--socket={}", remote.value("SELECT @@socket").await?);
        remote.with_account("root", old).is_denied("SELECT 1", ACCESS_DENIED).await?;

        let locally = async |password: &str| {
            let password = format!("MYSQL_PWD={password}");
            let command = ["env", &password, "mysql", &socket, "--user=root", "-Ne", "SELECT CURRENT_USER()"];
            db.namespace.exec(&server, &command).await
        };
        let account = locally(new).await?;
        ensure!(account.trim() == "root@localhost", "the socket of {server} leads to {account}");
        refused(locally(old).await, &format!("ERROR {ACCESS_DENIED}"))
            .with_context(|| format!("the old password of root@localhost on {server}"))?;
    }
    Ok(())
}

pub(super) async fn encrypt(db: &Database<'_>) -> Result<()> {
    let pods = db.names(DATA).await?;
    tables::create_filled(&db.root().await?, "private", "").await?;
    // Otherwise not finding it afterwards would prove nothing.
    for pod in &pods {
        eventually(&format!("the rows to reach the volume of {pod}"), async || {
            ensure!(!files_with(db, pod, TEXT).await?.is_empty(), "no file holds their text");
            Ok(())
        })
        .await?;
    }

    set_secret(db, "encryption", &format!("a key; {MARK}")).await?;
    rolling(db, db.patch_spec(json!({"tdeSecretName": "encryption"}))).await?;
    db.settled().await?;
    db.data_nodes_have("EncryptedFileSystem", 1).await?;
    tables::is_filled(&db.root().await?, "private").await?;

    // A node has written all its rows to a checkpoint before it counts as started.
    for pod in &pods {
        for text in [TEXT, MARK] {
            let files = files_with(db, pod, text).await?;
            ensure!(files.is_empty(), "'{text}' can be read in these files of {pod}: {files}");
        }
        rows_are_in_encrypted_files(db, pod).await?;
    }
    shows_nowhere(db, &[MARK]).await
}

/// Rows are in the redo log and in checkpoints. NDB encrypts no other file of an in-memory table.
async fn rows_are_in_encrypted_files(db: &Database<'_>, pod: &str) -> Result<()> {
    // A checkpoint's file may go at any moment, and a new one has no header yet.
    const HEADERS: &str = r#"for file in "$1"/ndb_*_fs/D*/DBLQH/*.FragLog "$1"/ndb_*_fs/LCP/*/*.Data; do
        header=$(head -c 8 "$file" 2>/dev/null | od -An -c | tr -d ' ') && [ -n "$header" ] && printf '%s %s\n' "$header" "$file"
    done; true"#;
    let headers = db.namespace.exec(pod, &["sh", "-c", HEADERS, "sh", VOLUME]).await?;
    ensure!(headers.contains(".FragLog") && headers.contains(".Data"), "{pod} has only these files: {headers}");
    let plain: Vec<_> = headers.lines().filter(|line| !line.starts_with("NDBXFRM1 ")).collect();
    ensure!(plain.is_empty(), "these files of {pod} lack the header of an encrypted one: {plain:?}");
    Ok(())
}

async fn files_with(db: &Database<'_>, pod: &str, text: &str) -> Result<String> {
    // 1 means no match. Any other failure is tried again, as a checkpoint's file may go in mid-search.
    const SEARCH: &str = r#"grep -rlaF -e "$1" "$2" || [ $? = 1 ]"#;
    let search = ["sh", "-c", SEARCH, "sh", text, VOLUME];
    eventually(&format!("a search of the volume of {pod}"), async || db.namespace.exec(pod, &search).await).await
}

async fn shows_nowhere(db: &Database<'_>, passwords: &[&str]) -> Result<()> {
    const KINDS: &str = "ndb,statefulsets,controllerrevisions,pods,configmaps,events";
    const COMMAND_LINES: &[&str] = &["sh", "-c", "cat /proc/[0-9]*/cmdline 2>/dev/null; true"];
    let namespace = db.namespace;
    let mut places = vec![
        (KINDS.to_owned(), namespace.kubectl(&["get", KINDS, "-o", "json"]).await?),
        ("the operator's log".to_owned(), namespace.cluster().operator("ndb").log().await?),
    ];
    for pod in namespace.list::<Pod>().await?.iter().map(ResourceExt::name_any) {
        places.push((format!("the log of {pod}"), namespace.kubectl(&["logs", &pod, "--all-containers"]).await?));
        places.push((format!("the command lines of {pod}"), namespace.exec(&pod, COMMAND_LINES).await?));
    }
    for (place, text) in places {
        ensure!(!text.is_empty(), "there is nothing to search in {place}");
        let line = text.lines().find(|line| passwords.iter().any(|password| line.contains(password)));
        ensure!(line.is_none(), "a password is in {place}: {line:?}");
    }
    Ok(())
}

async fn set_secret(db: &Database<'_>, name: &str, password: &str) -> Result<()> {
    let data = json!({"password": password});
    db.namespace
        .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}))
        .await
}
