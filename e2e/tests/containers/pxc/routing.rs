//! Where connections go while nothing fails.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::{
    io::{AsyncWriteExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
    time::sleep,
};

use super::{
    client::{self, Session},
    database::Database,
    pod::{Pod, Template},
};
use crate::lab::{Lab, PATIENCE, shell, within};

const CALLER: &str = "SUBSTRING_INDEX(USER(), '@', -1)";
/// This address appears only as text in a PROXY header, and nothing connects to it.
const FAR_CLIENT: &str = "203.0.113.7";

#[tokio::test]
async fn each_port_leads_where_it_should() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero, &one]).await?;

    pod.spreads(33062, &[&zero]).await?;
    assert_eq!(client::exchange(pod.port(33060), "").await?.trim(), zero.name);
    assert_eq!(behind_a_balancer(&pod, "@@hostname").await?, zero.name);
    assert_eq!(behind_a_balancer(&pod, CALLER).await?, pod.address.to_string());
    shell(&pod.haproxy, "/usr/local/bin/readiness-check.sh").await?;

    let metric = r#"haproxy_server_status{proxy="galera-nodes",server="db-pxc-0",state="UP"} 1"#;
    assert!(pod.metrics().await?.contains(metric));
    let log = String::from_utf8(pod.haproxy.stdout_to_vec().await?)?;
    let lines: Vec<serde_json::Value> = log.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    assert!(lines.iter().any(|line| line["client_ip"] == FAR_CLIENT && line["server"] == "db-pxc-0"), "{log}");

    let passing_on = Template { variables: &[("IS_PROXY_PROTOCOL", "yes")], ..Template::default() };
    let pod = Pod::serving(&lab, passing_on, &[&zero, &one]).await?;
    let this_host = client::value((zero.address, 3306).into(), CALLER).await?;
    assert_eq!(behind_a_balancer(&pod, CALLER).await?, FAR_CLIENT);
    assert_eq!(client::value(pod.port(3307), CALLER).await?, this_host);
    assert_eq!(client::value(pod.port(33062), CALLER).await?, pod.address.to_string());
    Ok(())
}

/// Asks through port 3309, as a load balancer would for [`FAR_CLIENT`].
async fn behind_a_balancer(pod: &Pod, expression: &str) -> Result<String> {
    let (listener, target) = (TcpListener::bind("127.0.0.1:0").await?, pod.port(3309));
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        let ((mut client, _), mut proxy) = (listener.accept().await?, TcpStream::connect(target).await?);
        proxy.write_all(format!("PROXY TCP4 {FAR_CLIENT} {} 40000 3309\r\n", target.ip()).as_bytes()).await?;
        copy_bidirectional(&mut client, &mut proxy).await
    });
    client::value(address, expression).await
}

#[tokio::test]
async fn a_session_outlives_other_peers_coming_and_going_and_dns_failing() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero]).await?;
    let mut session = Session::open(pod.port(3306)).await?;
    let started = start_time(&pod).await?;

    one.execute("ALTER USER monitor ACCOUNT LOCK").await?;
    pod.list(&[&zero, &one])?;
    within(PATIENCE, async || pod.has_servers(&[&zero, &one]).await).await?;
    pod.reads_from(&[&zero]).await?;
    one.execute("ALTER USER monitor ACCOUNT UNLOCK").await?;
    within(PATIENCE, async || pod.reads_from(&[&zero, &one]).await).await?;
    assert_eq!(pod.read("/etc/haproxy/pxc/AVAILABLE_NODES")?.trim(), "2");
    assert!(pod.read("/etc/haproxy/pxc/haproxy.cfg")?.contains("server db-pxc-1 "));

    pod.break_dns()?;
    sleep(Duration::from_secs(3)).await;
    pod.list(&[])?;
    sleep(Duration::from_secs(3)).await;
    pod.reads_from(&[&zero, &one]).await?;

    pod.list(&[&zero])?;
    within(PATIENCE, async || pod.has_servers(&[&zero]).await).await?;
    assert_eq!(session.node().await?, zero.name);
    ensure!(start_time(&pod).await? == started, "HAProxy was reloaded");
    Ok(())
}

async fn start_time(pod: &Pod) -> Result<String> {
    let metrics = pod.metrics().await?;
    let line = metrics.lines().find(|line| line.starts_with("haproxy_process_start_time_seconds"));
    line.map(str::to_owned).ok_or_else(|| anyhow::anyhow!("no start time in {metrics}"))
}
