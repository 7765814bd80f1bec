//! Tests that traffic moves when the writer changes.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::{Instant, sleep};

use super::{
    client::{self, Session},
    database::Database,
    pod::{Pod, Template},
};
use crate::lab::{Lab, PATIENCE, docker, shell, within};

/// A failover takes about two seconds, and this allows more for a busy host.
const FAILOVER: Duration = Duration::from_secs(4);

#[tokio::test]
async fn a_writer_that_vanishes_is_replaced_and_loses_its_sessions() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one, two] = Database::several(&lab).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero, &one, &two]).await?;
    let mut session = Session::open(pod.port(3306)).await?;

    // Unlike a kill, this sends no reset, so only the proxy can end the session.
    docker(&["network", "disconnect", &lab.network, zero.container.id()])?;
    let cut_off = Instant::now();
    let under_way = tokio::spawn(client::value(pod.port(3306), "@@hostname"));
    within(FAILOVER, async || session.is_closed().await).await?;
    pod.writes_to(&two).await?;
    eprintln!("the writer was replaced after {:?}", cut_off.elapsed());
    assert_eq!(under_way.await??, two.name);
    within(FAILOVER, async || pod.reads_from(&[&one, &two]).await).await?;

    two.container.stop_with_timeout(Some(0)).await?;
    within(FAILOVER, async || pod.writes_to(&one).await).await
}

#[tokio::test]
async fn a_planned_change_moves_new_connections_first_and_fails_none() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    let successor = Database::start(&lab, 0).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero, &one]).await?;

    let session = Session::open(pod.port(3306)).await?;
    zero.announce_leaving().await?;
    hands_over(&pod, session, &one).await?;

    // The pod comes back under the same name with a new address, and DNS lists it throughout.
    let session = Session::open(pod.port(3306)).await?;
    zero.container.stop_with_timeout(Some(0)).await?;
    pod.list(&[&successor, &one])?;
    hands_over(&pod, session, &successor).await
}

/// Keeps making connections, none of which may fail, until `session` on the old writer has had its five seconds.
async fn hands_over(pod: &Pod, mut session: Session, next: &Database) -> Result<()> {
    let (started, mut moved) = (Instant::now(), None);
    while session.node().await.is_ok() {
        let writer = client::value(pod.port(3306), "@@hostname").await?;
        moved = moved.or((writer == next.name).then(Instant::now));
        ensure!(started.elapsed() < Duration::from_secs(15), "the old session is still open");
        sleep(Duration::from_millis(20)).await;
    }
    let grace = moved.map(|moved| moved.elapsed().as_secs_f32());
    ensure!(grace.is_some_and(|grace| (4.0..7.5).contains(&grace)), "the old session got {grace:?} seconds");
    pod.writes_to(next).await
}

#[tokio::test]
async fn a_donor_keeps_its_sessions_and_serves_when_it_must() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    let pod = Pod::serving(&lab, Template::default(), &[&zero, &one]).await?;
    let mut session = Session::open(pod.port(3306)).await?;
    let check = format!("env -i /usr/local/bin/check_pxc.sh 0.0.0.0 0 {} 3306", zero.address);
    shell(&pod.haproxy, &check).await?;

    zero.set_donor(true).await?;
    within(PATIENCE, async || pod.writes_to(&one).await).await?;
    assert!(shell(&pod.haproxy, &check).await.unwrap_err().to_string().contains("not usable: Donor"));
    sleep(Duration::from_secs(7)).await;
    assert_eq!(session.node().await?, zero.name);

    for (ok_if_donor, writer) in [("1", &zero), ("0", &one)] {
        pod.write("/etc/mysql/haproxy-env-secret/OK_IF_DONOR", ok_if_donor)?;
        within(PATIENCE, async || pod.writes_to(writer).await).await?;
    }

    one.announce_leaving().await?;
    within(PATIENCE, async || pod.writes_to(&zero).await).await?;
    shell(&pod.haproxy, &check).await.map(drop)
}
