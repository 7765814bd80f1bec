//! Probes, signals and restarts.

use anyhow::Result;

use super::{
    client::Session,
    database::Database,
    pod::{Pod, Template, stop},
};
use crate::lab::{Lab, PATIENCE, docker, shell, within};

const LIVENESS: &str = "LIVENESS_CHECK_TIMEOUT=2 /usr/local/bin/liveness-check.sh";

#[tokio::test]
async fn with_no_database_haproxy_is_alive_but_not_ready() -> Result<()> {
    let lab = Lab::new().await?;
    let pod = Pod::start(&lab, Template::default()).await?;
    assert_eq!(shell(&pod.haproxy, "id -u").await?, "1001");
    assert!(!pod.read("/etc/haproxy/pxc/haproxy.cfg")?.contains("server "));
    shell(&pod.haproxy, "cd /etc/haproxy/pxc; test -S haproxy.sock -a -S haproxy-main.sock -a -s haproxy.pid").await?;

    shell(&pod.haproxy, LIVENESS).await?;
    let unready = shell(&pod.haproxy, "/usr/local/bin/readiness-check.sh").await.unwrap_err();
    assert!(unready.to_string().contains("no database node can take writes"), "{unready}");

    shell(&pod.haproxy, "kill -STOP $(cat /etc/haproxy/pxc/haproxy.pid)").await?;
    let dead = shell(&pod.haproxy, LIVENESS).await.unwrap_err();
    assert!(dead.to_string().contains("does not answer"), "{dead}");
    Ok(())
}

#[tokio::test]
async fn either_container_stops_cleanly_and_restarts_alone() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero]).await?;
    let mut session = Session::open(pod.port(3306)).await?;

    assert_eq!(stop(&pod.sidecar, Some("TERM")).await?, 0);
    pod.list(&[&zero, &one])?;
    pod.sidecar.start().await?;
    within(PATIENCE, async || pod.reads_from(&[&zero, &one]).await).await?;
    assert_eq!(session.node().await?, zero.name);
    drop(session);

    assert_eq!(stop(&pod.sidecar, None).await?, 0);
    assert_eq!(stop(&pod.haproxy, None).await?, 0);
    pod.haproxy.start().await?;
    within(PATIENCE, async || pod.reads_from(&[&zero, &one]).await).await?;

    // A reload forgets all that the runtime API was told. The sidecar is still down.
    docker(&["kill", "--signal", "USR2", pod.haproxy.id()])?;
    zero.announce_leaving().await?;
    within(PATIENCE, async || pod.writes_to(&one).await).await?;

    assert_eq!(stop(&pod.haproxy, Some("TERM")).await?, 0);
    Ok(())
}
