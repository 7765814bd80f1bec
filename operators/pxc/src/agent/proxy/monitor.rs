//! Follows the address and health of one peer.

use std::{convert::Infallible, net::IpAddr, sync::Arc};

use quorate_agent::dns::Dns;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, sleep_until},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    check::{self, Failure},
    heartbeat,
    options::Cadence,
    peer::Peer,
};
use crate::{
    engine::{Health, Rank},
    sql::ServerStatus,
};

/// `wsrep_local_state` of a node that is catching up, as a donor does after its transfer.
const JOINED: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PeerHealth {
    pub address: IpAddr,
    pub health: Health,
    pub rank: Rank,
}

pub(super) struct Monitor {
    peer_health: watch::Receiver<Option<PeerHealth>>,
    _task: AbortOnDropHandle<Infallible>,
}

impl Monitor {
    /// Starts checking `peer`. `changed` is notified whenever its address or health changes.
    pub(super) fn start(peer: Peer, cadence: Cadence, dns: Dns, changed: Arc<Notify>) -> Self {
        let (report, peer_health) = watch::channel(None);
        let task = tokio::spawn(async move {
            // Lookups run separately from checks, so that slow DNS never delays a check.
            let (found, resolved) = watch::channel(None);
            let publish = |peer_health: PeerHealth, reason: &str| {
                if report.send_replace(Some(peer_health)) != Some(peer_health) {
                    let PeerHealth { address, health, rank } = peer_health;
                    eprintln!("pxc-agent: {} at {address} has rank {rank} and is {health:?}{reason}", peer.pod());
                    changed.notify_one();
                }
            };
            tokio::select! {
                never = resolve(&peer, cadence, &dns, found) => never,
                never = follow(cadence, resolved, publish) => never,
                never = heartbeat::send(|| report.borrow().map(|it| it.address)) => never,
            }
        });
        Self { peer_health, _task: AbortOnDropHandle::new(task) }
    }

    /// Returns `None` until the peer has been resolved and checked.
    pub(super) fn peer_health(&self) -> Option<PeerHealth> {
        *self.peer_health.borrow()
    }
}

async fn resolve(peer: &Peer, cadence: Cadence, dns: &Dns, found: watch::Sender<Option<IpAddr>>) -> Infallible {
    loop {
        if let Some(address) = dns.address(peer.host()).await {
            found.send_replace(Some(address));
        }
        sleep(cadence.interval).await;
    }
}

async fn follow(
    cadence: Cadence,
    mut resolved: watch::Receiver<Option<IpAddr>>,
    publish: impl Fn(PeerHealth, &str),
) -> Infallible {
    let first = resolved.wait_for(Option::is_some).await.ok().and_then(|address| *address);
    let Some(mut address) = first else { return std::future::pending().await };
    let (mut verdict, mut rank) = (Verdict::UNCHECKED, 0);
    loop {
        let started = Instant::now();
        let latest = resolved.borrow().unwrap_or(address);
        // A DNS cache may still hold the pod's old address, so a working address is replaced only by another that
        // works.
        if latest != address
            && (verdict.health == Health::Down || check::status(latest, cadence.interval).await.is_ok())
        {
            (address, verdict) = (latest, Verdict::UNCHECKED);
        }
        let finding = check::status(address, cadence.interval).await;
        verdict = verdict.after(&finding, cadence);
        rank = finding.as_ref().map_or(rank, |status| status.rank);
        let reason = finding.err().map(|failure| format!(": {failure}")).unwrap_or_default();
        publish(PeerHealth { address, health: verdict.health, rank }, &reason);
        sleep_until(started + if verdict.disagreements > 0 { cadence.interval / 2 } else { cadence.interval }).await;
    }
}

/// A node's health, which changes only after enough checks in a row disagree with it.
#[derive(Clone, Copy)]
struct Verdict {
    health: Health,
    /// How many checks in a row have disagreed.
    disagreements: u32,
}

impl Verdict {
    const UNCHECKED: Self = Self { health: Health::Down, disagreements: 0 };

    fn after(self, finding: &Result<ServerStatus, Failure>, cadence: Cadence) -> Self {
        let found = match finding {
            Ok(status) if status.is_primary && status.local_state == JOINED && self.health != Health::Down => {
                if status.is_leaving { Health::Leaving } else { Health::Donor }
            }
            Ok(status) => status.health(),
            Err(_) => Health::Down,
        };
        let needed = match (self.health, found) {
            _ if found == self.health || matches!(finding, Err(Failure::Hung(_))) => 1,
            (_, Health::Leaving) => 1,
            (Health::Down, _) | (_, Health::Synced) => cadence.rise,
            _ => cadence.fall,
        };
        let disagreements = self.disagreements + 1;
        if disagreements >= needed { Self { health: found, disagreements: 0 } } else { Self { disagreements, ..self } }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rstest::rstest;

    use super::*;

    /// Synced, donor, joined, leaving, non-primary, failed (x) or hung.
    fn finding(letter: char) -> Result<ServerStatus, Failure> {
        let local_state = match letter {
            'x' => return Err(Failure::Failed(anyhow::anyhow!("refused"))),
            'h' => return Err(Failure::Hung(Duration::from_secs(10))),
            'd' => ServerStatus::DONOR,
            'j' => JOINED,
            _ => ServerStatus::SYNCED,
        };
        Ok(ServerStatus { local_state, is_primary: letter != 'n', is_leaving: letter == 'l', ..Default::default() })
    }

    #[rstest]
    #[case::up_after_the_first_good_check(1, "xjs", "--S")]
    #[case::up_after_as_many_as_asked(2, "sxss", "---S")]
    #[case::down_after_two_failures(1, "sxsxx", "SSSS-")]
    #[case::down_without_quorum(1, "snn", "SS-")]
    #[case::down_once_the_whole_timeout_has_passed(1, "sh", "S-")]
    #[case::leaving_at_once(1, "slxx", "SLL-")]
    #[case::a_moment_as_donor_changes_nothing(1, "sds", "SSS")]
    #[case::a_donor_stays_one_while_it_catches_up(1, "sddjjjs", "SSDDDDS")]
    fn verdicts(#[case] rise: u32, #[case] findings: &str, #[case] expected: &str) {
        let cadence = Cadence { interval: Duration::from_secs(1), rise, fall: 2 };
        let verdicts = findings.chars().scan(Verdict::UNCHECKED, |verdict, letter| {
            *verdict = verdict.after(&finding(letter), cadence);
            Some(match verdict.health {
                Health::Synced => 'S',
                Health::Donor => 'D',
                Health::Leaving => 'L',
                Health::Down => '-',
            })
        });
        assert_eq!(verdicts.collect::<String>(), expected);
    }
}
