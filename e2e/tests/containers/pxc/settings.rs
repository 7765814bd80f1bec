//! What a user can change.

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use serde_json::json;

use super::{
    client::{self, Session},
    database::{Database, MONITOR_PASSWORD},
    pod::{CUSTOM_GLOBAL, PASSWORD_FILE, Pod, Template, stop},
    volumes::AGENT,
};
use crate::lab::{Lab, PATIENCE, docker, shell, within};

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
        ..Template::default()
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
async fn any_user_can_run_it_in_an_image_that_has_only_an_older_haproxy() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    let variables = &[("MONITOR_PASSWORD", MONITOR_PASSWORD)];
    let template = Template { has_plain_image: true, user: Some("1000680000:0"), variables, files: &[] };
    let pod = Pod::serving(&lab, template, &[&zero, &one]).await?;
    assert!(shell(&pod.haproxy, "/usr/sbin/haproxy -v").await?.starts_with("HAProxy version 2.6"));
    shell(&pod.haproxy, &format!("{AGENT} proxy-ready && {AGENT} proxy-alive")).await?;

    let mut session = Session::open(pod.port(3306)).await?;
    docker(&["kill", zero.container.id()])?;
    within(PATIENCE, async || pod.writes_to(&one).await).await?;
    within(PATIENCE, async || session.is_closed().await).await?;
    pod.list(&[&one])?;
    within(PATIENCE, async || pod.has_servers(&[&one]).await).await?;

    let log = String::from_utf8(pod.haproxy.stdout_to_vec().await?)?;
    let lines = log.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    assert!(lines.into_iter().any(|line| line["server"] == "db-pxc-1"), "no line of the log is JSON: {log}");
    Ok(())
}

#[tokio::test]
async fn a_file_that_haproxy_refuses_stops_a_new_pod_and_not_a_running_one() -> Result<()> {
    const REFUSED: &str = "global\n    nonsense\n";
    let lab = Lab::new().await?;
    let new = Pod::launch(&lab, Template { files: &[(CUSTOM_GLOBAL, REFUSED)], ..Template::default() }).await?;
    assert_eq!(within(PATIENCE, async || new.haproxy.exit_code().await?.context("it still runs")).await?, 1);
    let log = String::from_utf8(new.haproxy.stderr_to_vec().await?)?;
    assert!(log.contains("[haproxy-global.cfg:2]") && log.contains("unknown keyword 'nonsense'"), "{log}");

    let [zero] = Database::several(&lab).await?;
    let running = Pod::start(&lab, Template::default()).await?;
    running.write(CUSTOM_GLOBAL, REFUSED)?;
    stop(&running.haproxy, None).await?;
    running.haproxy.start().await?;
    running.list(&[&zero])?;
    within(PATIENCE, async || running.writes_to(&zero).await).await
}

#[tokio::test]
async fn a_proxy_that_has_reached_maxconn_stays_ready() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero] = Database::several(&lab).await?;
    // YAML's `|-` leaves out the last line feed.
    let (global, _) = GLOBAL.split_once("\nbackend reports").context("the file has changed")?;
    let files = [(PASSWORD_FILE, MONITOR_PASSWORD), (CUSTOM_GLOBAL, &global.replace("maxconn 77", "maxconn 3"))];
    let pod = Pod::serving(&lab, Template { files: &files, ..Template::default() }, &[&zero]).await?;
    let _sessions = try_join_all([3306; 3].map(|port| Session::open(pod.port(port)))).await?;
    assert!(client::value(pod.port(3306), "1").await.is_err(), "a fourth client got in");
    let probes = "export READINESS_CHECK_TIMEOUT=1 LIVENESS_CHECK_TIMEOUT=1; readiness-check.sh && liveness-check.sh";
    shell(&pod.haproxy, probes).await.map(drop)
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
