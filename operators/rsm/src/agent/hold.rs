//! Keeps a leader running for a while after its pod is deleted, so that the operator can hand it over first.
//!
//! The containers' `preStop` hook is an HTTP request to the agent, which needs nothing of the user's image. The agent
//! delays its answer, and the kubelet delays SIGTERM until then. The request changes nothing, so anyone may send it.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use crate::Report;

pub(super) const HOLD_ROUTE: &str = "/v1.0/hold/{seconds}/{role}";
const PREFIX: &str = "/v1.0/hold/";
const LONGEST: Duration = Duration::from_secs(60);
/// How long a former leader keeps running, while the Service moves to the new one.
const LINGER: Duration = Duration::from_secs(2);

/// What a `preStop` hook asks of the agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    role: String,
    limit: Duration,
}

impl Hold {
    /// Holds a pod while it has `role`. Hooks count toward the grace period, so half of that is left to the engine.
    pub(crate) fn new(role: &str, grace_period: Duration) -> Self {
        Self { role: role.to_owned(), limit: LONGEST.min(grace_period / 2) }
    }

    /// Reads the path of a hook's request.
    pub fn from_path(path: &str) -> Option<Self> {
        let (seconds, role) = path.strip_prefix(PREFIX)?.split_once('/')?;
        Some(Self { role: role.to_owned(), limit: LONGEST.min(Duration::from_secs(seconds.parse().ok()?)) })
    }

    pub(crate) fn path(&self) -> String {
        format!("{PREFIX}{}/{}", self.limit.as_secs(), self.role)
    }

    /// Returns when `pod` may stop. `released` turns true when the operator has no member to hand over to.
    pub async fn wait(
        &self,
        pod: &str,
        mut latest: watch::Receiver<Option<Report>>,
        mut released: watch::Receiver<bool>,
    ) {
        let leads = |latest: &Option<Report>| {
            latest.as_ref().is_some_and(|it| !it.failing && it.finding.role_of(pod).eq_ignore_ascii_case(&self.role))
        };
        if !leads(&latest.borrow()) {
            return;
        }
        let handed_over = async {
            drop(latest.wait_for(|latest| !leads(latest)).await);
            sleep(LINGER).await;
        };
        tokio::select! {
            biased;
            () = async { drop(released.wait_for(|released| *released).await) } => {}
            _ = timeout(self.limit, handed_over) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use rstest::rstest;
    use tokio::time::Instant;

    use super::*;
    use crate::Reporter;

    /// `before` and `after` are what the probe prints at first and from the third second on. `!` is a failure.
    #[rstest]
    #[case::a_follower_stops_at_once("follower", "follower", false, 0)]
    #[case::a_leader_stops_after_its_handover("LEADER", "follower", false, 5)]
    #[case::by_a_snapshot("1,db-0,leader", "2,db-0,follower\n2,db-1,leader", false, 5)]
    #[case::or_after_its_engine_fails("leader", "!", false, 5)]
    #[case::or_when_it_is_released("leader", "leader", true, 3)]
    #[case::or_at_half_the_grace_period("leader", "leader", false, 15)]
    #[tokio::test(start_paused = true)]
    async fn held_for(#[case] before: &str, #[case] after: &str, #[case] release: bool, #[case] seconds: u64) {
        let hold = Hold::from_path(&Hold::new("leader", Duration::from_secs(30)).path()).unwrap();
        let (latest, released) = (watch::Sender::new(None), watch::Sender::new(false));
        let mut reporter = Reporter::new("uid", 3);
        let mut probe = |output: &str| {
            let output = if output == "!" { Err(String::new()) } else { Ok(output.to_owned()) };
            reporter.observe(output, Timestamp::UNIX_EPOCH);
            latest.send_replace(reporter.latest().cloned());
        };
        probe(before);
        let began = Instant::now();
        let held = async {
            hold.wait("db-0", latest.subscribe(), released.subscribe()).await;
            began.elapsed()
        };
        let change = async {
            sleep(Duration::from_secs(3)).await;
            probe(after);
            released.send_replace(release);
        };
        assert_eq!(tokio::join!(held, change).0.as_secs(), seconds);
    }
}
