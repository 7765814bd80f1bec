//! What the clients of one connection share: who they are, and what has befallen them.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use crate::{Actor, Mishap, api::user::User, network::Network, sync::Signal};

/// How long a plan's mishap troubles a watch.
pub(super) const UPSET_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Session {
    pub(crate) actor: Actor,
    pub(super) user: Arc<User>,
    pub(crate) state: Signal<SessionState>,
    /// It is not part of the state, because nothing waits for a read.
    pub(crate) reads: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct SessionState {
    pub(crate) revoked: bool,
    pub(crate) writes: usize,
    /// The count of writes at which the connection is to be revoked.
    pub(crate) last_write: Option<usize>,
    pub(crate) forbidden: Vec<String>,
    pub(crate) watch_delay: Duration,
    /// The name of the machine that the clients run on, if they were given one.
    pub(crate) machine: Option<(Arc<Network>, Arc<str>)>,
    pub(crate) standing: Standing,
    pub(super) fails_next_read: bool,
    pub(super) upsets: Vec<Upset>,
}

/// The stages of [`Mishap::OldLeader`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    #[default]
    Leading,
    /// Its requests and watches stall.
    Stalled,
    /// Its Lease has run out, so a successor starts.
    Replaced,
    /// Its requests go through again, and its watches still do not.
    Resumed,
}

/// A plan's mishap, once it has struck.
#[derive(Clone)]
pub(super) struct Upset {
    pub(super) mishap: Mishap,
    /// The plural of the kind that was written.
    pub(super) resource: String,
    pub(super) at: Duration,
}

/// A revoked connection or a lost reply fails as a broken network does: with no answer from the server.
#[derive(Debug, thiserror::Error)]
#[error("the connection to the simulated cluster has been revoked, or the reply lost")]
pub(super) struct Revoked;

impl Session {
    pub(crate) fn new(actor: Actor) -> Arc<Self> {
        Arc::new(Self { user: Arc::new(User::of(&actor)), actor, state: Signal::default(), reads: AtomicUsize::new(0) })
    }

    pub(crate) async fn revoked(&self) {
        self.state.until(|state| state.revoked).await;
    }

    /// Waits until the clients' machine reaches the control plane, or the connection is revoked.
    pub(super) async fn contact(&self) {
        while let Some((network, machine)) = self.state.read(|state| state.machine.clone().filter(|_| !state.revoked)) {
            let stays = |state: &SessionState| state.machine.as_ref().is_some_and(|(_, name)| *name == machine);
            tokio::select! {
                biased;
                () = network.contact(&machine) => return,
                () = self.state.until(|state| state.revoked || !stays(state)) => {}
            }
        }
    }

    /// Waits while the controller is stalled as an old leader.
    pub(super) async fn unstalled(&self) {
        self.state
            .until(|state| state.revoked || matches!(state.standing, Standing::Leading | Standing::Resumed))
            .await;
    }

    /// Lets a request through, and says whether its reply is to be lost.
    pub(super) fn admit(&self, is_write: bool) -> Result<bool, Revoked> {
        if !is_write {
            self.reads.fetch_add(1, Ordering::Relaxed);
            return if self.state.read(|state| state.revoked) { Err(Revoked) } else { Ok(false) };
        }
        self.state.update(|state| {
            if state.revoked {
                return Err(Revoked);
            }
            state.writes += 1;
            state.revoked = state.last_write == Some(state.writes);
            Ok(state.revoked)
        })
    }

    /// Begins what a mishap does beyond the write at which it strikes.
    pub(super) fn suffer(self: &Arc<Self>, upset: Upset) {
        self.state.update(|state| {
            match upset.mishap {
                Mishap::Crash => state.revoked = true,
                Mishap::FailedRead => state.fails_next_read = true,
                Mishap::OldLeader if state.standing == Standing::Leading => {
                    state.standing = Standing::Stalled;
                    tokio::spawn(self.clone().lose_the_lease());
                }
                _ => {}
            }
            state.upsets.push(upset);
        });
    }

    async fn lose_the_lease(self: Arc<Self>) {
        for (seconds, standing) in [(15, Standing::Replaced), (5, Standing::Resumed)] {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            self.state.update(|state| state.standing = standing);
        }
        // It finds out at its next attempt to renew the Lease, and exits.
        tokio::time::sleep(Duration::from_secs(2)).await;
        self.state.update(|state| state.revoked = true);
    }
}
