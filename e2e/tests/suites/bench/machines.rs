//! How long writes stop when a machine falls silent, beside the time that the engine itself takes to notice.

use std::time::Duration;

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use quorate_e2e::{Machine, OPERATORS, Outage, alone_in_namespace};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::{Spread, etcd_gateway::Session, first_success, met, pxc::first_write, rounds, rsm::election};
use crate::{
    machines::{Engine, galera, ndb},
    mysql::Login,
    ndb::database::SERVERS,
    pxc::database::WRITER,
    rsm::etcd::Etcd,
};

const TARGET_SECONDS: f64 = 1.5;
const TARGET_WITH_OPERATOR: f64 = 8.0;
const PATIENCE: Duration = Duration::from_secs(120);
/// Lets the operator go back to its idle pace, and a new one to its short Lease.
const REST: Duration = Duration::from_secs(10);

/// Seconds from the silence until the engine has noticed, and until a write through the Service succeeds.
type Times = [f64; 2];

#[tokio::test]
#[ignore = "run by make bench"]
async fn etcd() -> Result<()> {
    alone_in_namespace("bench-machines-etcd", async |namespace| {
        let etcd = Etcd::start(namespace, |spec| spec["service"]["spec"]["type"] = json!("NodePort")).await?;
        let mut results = Vec::new();
        for with_operator in [false, true] {
            let mut times = Vec::new();
            for _ in 0..rounds()? {
                times.push(silence_etcds_leader(&etcd, with_operator).await?);
            }
            results.push(print(if with_operator { "etcd, with its operator" } else { "etcd" }, &times)?);
        }
        namespace.vanish().await?;
        met([
            (results[0].1.median <= TARGET_SECONDS, format!("at most {TARGET_SECONDS} s over etcd")),
            (
                results[1].0.median <= TARGET_WITH_OPERATOR,
                format!("at most {TARGET_WITH_OPERATOR} s with the operator"),
            ),
        ])
    })
    .await
}

async fn silence_etcds_leader(etcd: &Etcd<'_>, with_operator: bool) -> Result<Times> {
    let namespace = etcd.rsm.namespace;
    let operator = namespace.cluster().operator("rsm").leader().await?;
    let mut chosen = None;
    for pod in etcd.rsm.pods().await?.iter().map(ResourceExt::name_any) {
        let machine = Machine::of(namespace, &pod).await?;
        chosen = chosen.or((machine.runs(&operator) == with_operator).then_some((pod, machine)));
    }
    let (old, machine) = chosen.with_context(|| format!("no member suits {OPERATORS}/{}", operator.name_any()))?;
    etcd.move_leader(&old).await?;
    sleep(REST).await;
    let session = Session::open(&etcd.rsm).await?;

    let measure = async {
        let silent = Timestamp::now();
        let written = timeout(PATIENCE, first_success(|| session.put())).await.context("no write succeeded")?;
        let log = namespace.kubectl(&["logs", &etcd.rsm.successor_of(&old).await?, "--container=etcd"]).await?;
        let elected = log.lines().filter_map(election).find(|it| *it > silent).context("it logged no election")?;
        Ok([elected, written].map(|moment| moment.duration_since(silent).as_secs_f64()))
    };
    let times = machine.during(Outage::CutOff, measure).await?;
    machine.is_back().await?;
    quorate_e2e::eventually("etcd to settle", async || etcd.settled().await).await?;
    Ok(times)
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn galera() -> Result<()> {
    alone_in_namespace("bench-machines-galera", async |namespace| {
        let galera = galera::Written::start(namespace).await?;
        // The writer is the first node. The last stays a standby, and takes a write as soon as Galera has its new view.
        let logins = [galera.db.directly(&galera.db.node(2)).await?, galera.db.through(WRITER).await?];
        measure_sql("Galera", &galera, &galera.leader().await?, logins, "InnoDB").await
    })
    .await
}

#[tokio::test]
#[ignore = "run by make bench"]
async fn ndb() -> Result<()> {
    alone_in_namespace("bench-machines-ndb", async |namespace| {
        let ndb = ndb::Written::start(namespace).await?;
        let victim = ndb.member_to_lose().await?;
        let lost = Machine::of(namespace, &victim).await?.pods().await?;
        let survivor = ndb.db.names(SERVERS).await?.into_iter().find(|server| !lost.contains(server));
        let logins = [ndb.db.root_on(&survivor.context("one machine has every server")?).await?, ndb.db.root().await?];
        measure_sql("NDB", &ndb, &victim, logins, "NDBCLUSTER").await
    })
    .await
}

/// The first login goes straight to a surviving server, and the second through the Service.
async fn measure_sql(name: &str, db: &impl Engine, victim: &str, logins: [Login; 2], engine: &str) -> Result<()> {
    let namespace = db.resource().namespace;
    logins[0].execute(&format!("CREATE TABLE app.timed (n INT AUTO_INCREMENT PRIMARY KEY) ENGINE = {engine}")).await?;
    let (machine, mut times) = (Machine::of(namespace, victim).await?, Vec::new());
    for _ in 0..rounds()? {
        sleep(REST).await;
        let measure = async {
            let silent = Timestamp::now();
            let [direct, served] = logins.each_ref().map(|login| first_write(login, "app.timed"));
            let written =
                timeout(PATIENCE, async { tokio::join!(direct, served) }).await.context("no write succeeded")?;
            Ok([written.0, written.1].map(|moment| moment.duration_since(silent).as_secs_f64()))
        };
        times.push(machine.during(Outage::CutOff, measure).await?);
        machine.is_back().await?;
        db.settled().await?;
    }
    let (_, difference) = print(name, &times)?;
    namespace.vanish().await?;
    met([(difference.median <= TARGET_SECONDS, format!("at most {TARGET_SECONDS} s over {name}"))])
}

/// Returns the outage, and by how much it exceeds the engine's own time.
fn print(name: &str, times: &[Times]) -> Result<(Spread, Spread)> {
    let spread = |of: fn(&Times) -> f64| Spread::of(times.iter().map(of));
    let (noticed, written, difference) = (spread(|it| it[0])?, spread(|it| it[1])?, spread(|it| it[1] - it[0])?);
    println!(
        "\n{name}, {} times: engine {noticed:.2} s, write {written:.2} s, difference {difference:.2} s",
        times.len()
    );
    Ok((written, difference))
}
