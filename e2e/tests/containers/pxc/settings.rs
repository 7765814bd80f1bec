//! What a user can change.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{
    client,
    database::{Database, MONITOR_PASSWORD},
    pod::{CUSTOM_GLOBAL, PASSWORD_FILE, Pod, Template},
};
use crate::lab::{Lab, PATIENCE, shell, within};

const KEY_FILE: &str = "/etc/mysql/mysql-users-secret/challenge-key";
const KEY: &str = "the key";

/// As users write it for the original: with a resolver, and here with a backend of their own and no admin socket.
const GLOBAL: &str = r#"
global
    maxconn 77
    external-check
    insecure-fork-wanted
defaults
    default-server init-addr last,libc,none
    mode tcp
    timeout client 1h
    timeout connect 10s
    timeout server 1h
resolvers kubernetes
    parse-resolv-conf
frontend writes
    bind *:3306
    default_backend galera-nodes
frontend reads
    bind *:3307
    default_backend galera-replica-nodes
frontend stats
    bind *:8404
    mode http
    http-request use-service prometheus-exporter if { path /metrics }
backend reports
    option external-check
    external-check command /usr/local/bin/check_pxc.sh
    server pinned "$PINNED:3306" check inter 1s
"#;

#[tokio::test]
async fn a_custom_file_hook_and_server_options_apply_whatever_the_open_file_limit() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero] = Database::several(&lab).await?;
    let hook = format!("export PINNED={}", zero.address);
    let template = Template {
        variables: &[("HA_SERVER_OPTIONS", "resolvers kubernetes check inter 500 rise 1 fall 5 weight 7")],
        files: &[
            (PASSWORD_FILE, MONITOR_PASSWORD),
            (CUSTOM_GLOBAL, GLOBAL),
            ("/opt/percona/hookscript/hook.sh", &hook),
        ],
        user: None,
    };
    let pod = Pod::serving(&lab, template, &[&zero]).await?;
    shows(&pod, "haproxy_process_max_connections 77").await?;
    shows(&pod, r#"haproxy_server_uweight{proxy="galera-nodes",server="db-pxc-0"} 7"#).await?;
    shell(&pod.haproxy, "/usr/local/bin/liveness-check.sh").await?;

    // A command that is run in the container has the engine's limit, which the entrypoint has not touched.
    let granted: u64 = shell(&pod.haproxy, "ulimit -Hn").await?.parse()?;
    let limits = shell(&pod.haproxy, "grep 'open files' /proc/1/limits").await?;
    assert_eq!(limits.split_whitespace().nth(4), Some(&*granted.min(1 << 20).to_string()));
    let passes = r#"haproxy_server_check_status{proxy="reports",server="pinned",state="PROCOK"} 1"#;
    within(PATIENCE, async || shows(&pod, passes).await).await?;

    let before = pod.read("/etc/haproxy/pxc/haproxy.cfg")?;
    let refused = shell(&pod.sidecar, "echo db-pxc-1 | HA_SERVER_OPTIONS=nonsense /usr/bin/add_pxc_nodes.sh").await;
    assert!(refused.unwrap_err().to_string().contains("check HA_SERVER_OPTIONS"));
    assert_eq!(pod.read("/etc/haproxy/pxc/haproxy.cfg")?, before);
    Ok(())
}

#[tokio::test]
async fn any_user_can_run_it_with_a_broken_custom_file_and_the_password_in_a_variable() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero] = Database::several(&lab).await?;
    let template = Template {
        user: Some("1000680000:0"),
        variables: &[("MONITOR_PASSWORD", MONITOR_PASSWORD)],
        files: &[(CUSTOM_GLOBAL, "global\n    maxconn 77\n    nonsense\n")],
    };
    let pod = Pod::serving(&lab, template, &[&zero]).await?;
    shows(&pod, "haproxy_process_max_connections 2048").await?;
    assert!(String::from_utf8(pod.haproxy.stderr_to_vec().await?)?.contains("using the built-in settings"));
    shell(&pod.haproxy, "/usr/local/bin/readiness-check.sh").await.map(drop)
}

#[tokio::test]
async fn a_rotated_password_is_used_and_reported_without_a_restart() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero] = Database::several(&lab).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero]).await?;
    pod.write(KEY_FILE, KEY)?;
    assert!(uses(&pod, &zero, MONITOR_PASSWORD).await? && !uses(&pod, &zero, "second").await?);

    zero.execute("ALTER USER monitor IDENTIFIED BY 'second'").await?;
    within(PATIENCE, async || shows(&pod, r#"proxy="galera-nodes",server="db-pxc-0",state="MAINT"} 1"#).await).await?;
    pod.write(PASSWORD_FILE, "second")?;
    within(PATIENCE, async || pod.writes_to(&zero).await).await?;
    assert!(uses(&pod, &zero, "second").await? && !uses(&pod, &zero, MONITOR_PASSWORD).await?);
    Ok(())
}

#[tokio::test]
async fn a_question_about_a_password_needs_the_key() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero] = Database::several(&lab).await?;
    let pod = Pod::start(&lab, Template::default()).await?;
    pod.write(KEY_FILE, KEY)?;
    for password in [MONITOR_PASSWORD, "second"] {
        let proof = client::sign(&zero.container, password, "nonce").await?;
        let unsigned = json!({"account": "monitor", "nonce": "nonce", "proof": proof});
        assert_eq!(client::post(pod.port(33065), "/v1/password", &unsigned).await?, 403);
        assert_eq!(ask(&pod, &zero, password, "another key").await?, 403);
    }
    Ok(())
}

pub(super) async fn shows(pod: &Pod, metric: &str) -> Result<()> {
    ensure!(pod.metrics().await?.lines().any(|line| line.ends_with(metric)), "the metrics lack {metric}");
    Ok(())
}

async fn uses(pod: &Pod, node: &Database, password: &str) -> Result<bool> {
    let status = ask(pod, node, password, KEY).await?;
    ensure!(matches!(status, 200 | 409), "the agent answered {status}");
    Ok(status == 200)
}

/// Asks the pod's agent as the operator does. The signatures come from the OpenSSL in `node`.
async fn ask(pod: &Pod, node: &Database, password: &str, key: &str) -> Result<u16> {
    let proof = client::sign(&node.container, key, &json!(["password", "nonce", password]).to_string()).await?;
    let signed = json!(["challenge", "monitor", "nonce", proof]).to_string();
    let signature = client::sign(&node.container, key, &signed).await?;
    let body = json!({"account": "monitor", "nonce": "nonce", "passwordProof": proof, "signature": signature});
    client::post(pod.port(33065), "/v1/password", &body).await
}
