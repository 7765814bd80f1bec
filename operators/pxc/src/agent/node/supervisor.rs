//! Process 1 of the database container. Each turn of its loop is one incarnation, and runs at most one server.

use quorate_agent::children::{Child, Children, is_running, kill_descendants};
use std::{pin::pin, process::ExitStatus, time::Duration};

use anyhow::{Context, bail};
use tokio::time::{Instant, sleep};

use super::{
    api::{self, SharedState},
    backup::{Coverage, Sender, restore},
    files,
    monitor::Monitor,
    option_check::BadOptions,
    peers::{Decision, Peer, Peers, decide, lost_a_primary},
    pod::Pod,
    ports,
    progress::{Progress, has_drained},
    server::Server,
    space,
    volume::{Finding, Start, Volume},
};
use crate::{
    engine::{NodeState, Position, Pull, Restored},
    layout,
};

const TICK: Duration = Duration::from_secs(1);
/// The polling interval while the state is about to change, because other nodes are waiting for that.
const SHORT_TICK: Duration = Duration::from_millis(250);
/// How often options that the server refused are checked again. The kubelet may bring corrected ones.
const RECHECK: Duration = Duration::from_secs(10);
/// This is short, because a server that waits for a transfer ignores signals and has nothing to save.
const JOINER_STOP_TIMEOUT: Duration = Duration::from_secs(3);
/// The limit when the agent itself stops the server, so no kubelet will kill it. InnoDB loses nothing in a kill.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) async fn run(pod: Pod) -> anyhow::Result<()> {
    let mut terminated = pin!(quorate_core::terminated()?);
    let _reserved = ports::reserve();
    let mut node = Node::new(pod).await?;
    loop {
        let mut running = tokio::select! {
            running = node.launch() => running?,
            () = &mut terminated => return Ok(()),
        };
        let exit = tokio::select! {
            exit = node.watch(&mut running) => exit?,
            () = &mut terminated => {
                node.leave(running).await;
                return Ok(());
            }
        };
        tokio::select! {
            outcome = node.handle_exit(running, exit) => outcome?,
            () = &mut terminated => return Ok(()),
        }
    }
}

struct Node {
    pod: Pod,
    shared: SharedState,
    volume: Volume,
    server: Server,
    peers: Peers,
    coverage: Coverage,
    /// The UID of the Restore whose data the current server was started on, until that server serves.
    pulled: Option<String>,
}

/// How a waiting node is to start its server.
struct Launch {
    position: Position,
    start: Start,
    /// The primary nodes that it joins.
    primaries: Vec<Peer>,
    /// The copy that first replaces its data.
    pull: Option<Pull>,
}

struct Running {
    child: Child,
    monitor: Monitor,
    progress: Progress,
    primaries: Vec<Peer>,
}

impl Running {
    async fn stop(&mut self, limit: Duration) {
        self.monitor.close().await;
        if !self.progress.depends_on_peers() {
            return self.child.stop(limit).await;
        }
        // A joiner has a vote, so killing it could cost its donor quorum. If its transfer fails, it leaves the group
        // cleanly.
        if !self.child.ask_to_stop(JOINER_STOP_TIMEOUT).await {
            self.child.kill_helpers();
            self.child.stop(JOINER_STOP_TIMEOUT).await;
        }
    }
}

impl Node {
    async fn new(mut pod: Pod) -> anyhow::Result<Self> {
        let cluster = format!("{}/{}", pod.namespace, pod.cluster_name());
        let shared = SharedState::new(cluster.clone(), pod.uid.clone(), pod.ordinal()?)?;
        let children = Children::reap()?;
        let (server, peers) = (Server::find(children.clone())?, Peers::new(&pod, cluster)?);
        let (volume, coverage) = (Volume::new(layout::DATA), Coverage::new(layout::DATA, pod.server_id()?));
        pod.keeps_logs &= server.has_pitr();
        files::start_afresh()?;
        server.check_version().await?;
        shared.show_restored(volume.restored()?);
        Sender::listen(children, pod.keeps_logs.then(|| coverage.clone())).await?;
        api::serve(shared.clone(), pod.ip).await?;
        tokio::spawn(space::follow(shared.clone()));
        tokio::spawn(quorate_agent::log_file::relay());
        Ok(Self { pod, shared, volume, server, peers, coverage, pulled: None })
    }

    async fn launch(&mut self) -> anyhow::Result<Running> {
        let (Launch { position, start, primaries, .. }, gtids) = loop {
            self.sleep_while_asked().await?;
            if !self.configure(&[], self.volume.has_gtids()).await? {
                sleep(RECHECK).await;
                continue;
            }
            let (position, left_last) = self.find_position().await?;
            let Some(mut launch) = self.wait(position, left_last).await else { continue };
            // The node may have waited for longer than its certificate lasts, and its options may have changed.
            let gtids = self.wants_gtids(&launch);
            if self.configure(&launch.primaries, gtids).await? && self.pull(&mut launch).await {
                break (launch, gtids);
            }
        };
        let prepared = position.clone();
        self.on_volume(move |volume| volume.prepare(&prepared, start)).await?;
        if position == Position::Empty && start != Start::Join {
            let directory = self.on_volume(|volume| Ok(volume.begin_database()?)).await?;
            self.server.initialise(&directory).await?;
            self.on_volume(|volume| Ok(volume.adopt_database()?)).await?;
        }
        self.on_volume(move |volume| Ok(volume.record_gtids(gtids)?)).await?;
        let (coverage, from) = (self.coverage.clone(), position.clone());
        let goes_on = self.pod.keeps_logs && start != (Start::Bootstrap { new_history: true });
        self.on_volume(move |_| Ok(if goes_on { coverage.note_start(&from) } else { coverage.discard() }?)).await?;
        let monitor = Monitor::new(self.pod.ip, self.pod.tls)?;
        Ok(Running { child: self.server.start(&position, start)?, monitor, progress: Progress::new(start), primaries })
    }

    /// Pulls the copy that the order names, if any, and returns whether the server may start.
    async fn pull(&mut self, launch: &mut Launch) -> bool {
        self.pulled = launch.pull.as_ref().map(|pull| pull.restore.clone());
        let Some(pull) = &launch.pull else { return true };
        launch.position = Position::Unknown;
        let error = restore::pull(&self.volume, pull).await.err().map(|error| format!("{error:#}"));
        self.shared.show_pull_error(error.clone());
        if let Some(error) = &error {
            log!("could not pull the restored data: {error}");
            sleep(RECHECK).await;
        }
        error.is_none()
    }

    /// Whether the server is to write GTIDs. A new cluster does, and any other keeps the mode that it has, because
    /// nodes that differ in it cannot replicate.
    fn wants_gtids(&self, launch: &Launch) -> bool {
        match launch.start {
            Start::Join => launch.primaries.iter().any(|peer| peer.report.has_gtids),
            Start::Bootstrap { .. } => {
                launch.position == Position::Empty || launch.pull.is_some() || self.volume.has_gtids()
            }
        }
    }

    async fn sleep_while_asked(&self) -> anyhow::Result<()> {
        while self.volume.is_asleep() {
            self.shared.show(NodeState::Asleep);
            sleep(TICK).await;
        }
        if self.shared.report().state != NodeState::Starting {
            self.shared.start_over()?;
        }
        Ok(())
    }

    /// Writes the options, and returns whether the server accepts them. If it does not, the report says why.
    async fn configure(&self, primaries: &[Peer], gtids: bool) -> anyhow::Result<bool> {
        if self.pod.tls && !files::copy_certificate()? {
            log!("waiting for ca.crt, tls.crt and tls.key in {} or {}", layout::SSL_INTERNAL, layout::SSL);
            while !files::copy_certificate()? {
                sleep(TICK).await;
            }
        }
        let option_error = match self.server.configure(&self.pod, primaries, gtids).await {
            Ok(()) => None,
            Err(error) => Some(error.downcast::<BadOptions>()?.0),
        };
        let is_accepted = option_error.is_none();
        self.shared.show_option_error(option_error);
        Ok(is_accepted)
    }

    async fn find_position(&self) -> anyhow::Result<(Position, bool)> {
        match self.on_volume(|volume| Ok(volume.inspect()?)).await? {
            Finding::Settled { position, left_last } => Ok((position, left_last)),
            Finding::Unsafe => {
                // A full state transfer repairs such a volume, so a failure here must not keep the node from joining.
                let recovered = self.server.recover().await.inspect_err(|error| log!("{error:#}"));
                self.shared.show_doubtful(recovered.ok());
                Ok((Position::Unknown, false))
            }
            Finding::NeedsRecovery(expectation) => {
                let recovered = match self.server.recover().await {
                    Err(error) if restore::is_under_way() => {
                        log!("{error:#}");
                        Position::Unknown
                    }
                    recovered => recovered?,
                };
                let position = expectation.judge(recovered.clone());
                if position != recovered || position == Position::Unknown {
                    log!("the recovered position ({recovered}) is not of the history that grastate.dat names");
                }
                Ok((position, false))
            }
        }
    }

    /// Waits for a primary peer or a bootstrap order. Returns `None` if `sleep-forever` appears first.
    async fn wait(&mut self, position: Position, left_last: bool) -> Option<Launch> {
        let mut inbox = self.shared.open_inbox();
        self.shared.show(NodeState::Waiting { position: position.clone(), left_last });
        let mut pause = Duration::ZERO;
        loop {
            let poll = async {
                sleep(pause).await;
                self.peers.find().await
            };
            let (mut peers, delivery) = tokio::select! {
                peers = poll => (peers, None),
                Some(delivery) = inbox.recv() => (self.peers.find_quickly().await, Some(delivery)),
            };
            if self.volume.is_asleep() {
                return None;
            }
            match decide(&self.shared.report(), &peers, delivery.as_ref().map(|delivery| delivery.order.clone())) {
                Decision::Wait => pause = TICK,
                Decision::Join(addresses) => {
                    self.shared.show(NodeState::Joining);
                    peers.retain(|peer| addresses.contains(&peer.address));
                    return Some(Launch { position, start: Start::Join, primaries: peers, pull: None });
                }
                Decision::Obey(order) => {
                    let (start, pull) = (Start::Bootstrap { new_history: order.new_history }, order.pull.clone());
                    self.shared.obey(order);
                    return Some(Launch { position, start, primaries: Vec::new(), pull });
                }
            }
        }
    }

    /// Returns the server's exit status, or `None` if the agent stopped it because no primary component was reachable.
    async fn watch(&mut self, running: &mut Running) -> anyhow::Result<Option<ExitStatus>> {
        tokio::select! {
            status = running.child.ended() => return Ok(Some(status)),
            outcome = self.follow(&mut running.monitor, &mut running.progress) => outcome?,
        }
        log!("no primary component is in sight; stopping the server to start over");
        running.stop(SHUTDOWN_TIMEOUT).await;
        Ok(None)
    }

    /// Keeps the report current until the server should start over.
    async fn follow(&mut self, monitor: &mut Monitor, progress: &mut Progress) -> anyhow::Result<()> {
        let (mut next_poll, mut is_log_noted) = (Instant::now() + TICK, !self.pod.keeps_logs);
        while !progress.should_start_over(Instant::now()) {
            sleep(if progress.state.is_primary() { TICK } else { SHORT_TICK }).await;
            let had_served = progress.has_served;
            match monitor.status().await {
                Some(status) => {
                    if !progress.has_answered() {
                        // The user's options may have chosen the other mode.
                        let has_gtids = status.has_gtids;
                        self.on_volume(move |volume| Ok(volume.record_gtids(has_gtids)?)).await?;
                        // This comes before the node is shown as primary, so that no joiner copies half of the rows.
                        monitor.load_time_zones().await;
                    }
                    self.shared.show_server(&status.version, status.has_gtids);
                    progress.answered(&status, Instant::now());
                    self.shared.show_replication(status.component, status.rank, progress.writes_hang(Instant::now()));
                }
                None => progress.stayed_silent(Instant::now()),
            }
            if progress.has_served && !had_served {
                self.on_volume(|volume| Ok(volume.confirm_history()?)).await?;
            }
            // These records are made before the node is shown as primary, and so before clients are sent to it.
            if let NodeState::Primary { uuid, .. } = &progress.state {
                self.record_restore(uuid).await?;
                is_log_noted = is_log_noted || self.note_log(monitor, uuid).await;
            }
            self.shared.show(progress.state.clone());
            if progress.depends_on_peers() && Instant::now() >= next_poll {
                let peers = self.peers.find_quickly().await;
                progress.saw_primary(peers.iter().any(|peer| peer.report.state.is_primary()), Instant::now());
                next_poll = Instant::now() + TICK;
            }
            if let Err(error) = files::follow_transfer_password() {
                log!("{error:#}");
            }
        }
        Ok(())
    }

    async fn record_restore(&mut self, history: &str) -> anyhow::Result<()> {
        let Some(restore) = self.pulled.take() else { return Ok(()) };
        let restored = Restored { restore, history: history.to_owned() };
        let record = move |volume: &Volume| Ok(volume.record_restored(&restored).map(|()| restored)?);
        self.shared.show_restored(Some(self.on_volume(record).await?));
        Ok(())
    }

    /// Records where the server's log begins, and returns whether that has worked.
    async fn note_log(&self, monitor: &Monitor, history: &str) -> bool {
        let note = async { anyhow::Ok(self.coverage.note_serving(history, monitor.last_transaction().await?).await?) };
        note.await.inspect_err(|error| log!("could not record where the binary log begins: {error}")).is_ok()
    }

    /// Records where a server that has ended has stopped, if it did so cleanly.
    async fn note_stop(&self) {
        let coverage = self.pod.keeps_logs.then(|| self.coverage.clone());
        let note = move |volume: &Volume| match (coverage, volume.inspect()?) {
            (Some(coverage), Finding::Settled { position: at @ Position::At { .. }, .. }) => {
                Ok(coverage.note_clean_stop(at)?)
            }
            _ => Ok(()),
        };
        if let Err(error) = self.on_volume(note).await {
            log!("could not record where the binary log ends: {error:#}");
        }
    }

    /// Starts a new incarnation. Fails if the server crashed for a reason that its peers do not explain.
    async fn handle_exit(&mut self, running: Running, exit: Option<ExitStatus>) -> anyhow::Result<()> {
        let Running { mut child, progress, primaries, .. } = running;
        self.shared.start_over()?;
        kill_descendants().await;
        self.note_stop().await;
        let Some(status) = exit else { return Ok(()) };
        let was_shut_down = status.success() && progress.has_answered();
        let had_no_quorum = progress.state == NodeState::NonPrimary;
        if was_shut_down || had_no_quorum || (!progress.has_served && self.has_lost_a_primary(&primaries).await) {
            log!("the server has ended ({status}); starting over");
            return Ok(());
        }
        bail!("the server failed ({status}): {}", child.last_errors().await)
    }

    async fn has_lost_a_primary(&mut self, primaries: &[Peer]) -> bool {
        if primaries.is_empty() {
            return false;
        }
        // The joiner can learn of a loss before the peers' agents do.
        sleep(2 * TICK).await;
        lost_a_primary(primaries, &self.peers.find().await)
    }

    async fn leave(&self, mut running: Running) {
        if running.progress.is_serving() {
            running.monitor.announce_leaving().await;
            self.shared.show(NodeState::Stopping);
            let announced = Instant::now();
            let drain = async {
                while !has_drained(announced.elapsed(), is_running("/wsrep_sst_")) {
                    sleep(TICK).await;
                }
            };
            tokio::select! {
                () = drain => {}
                _ = running.child.ended() => {}
            }
        }
        // The kubelet enforces the termination grace period, so no limit is needed here.
        running.stop(Duration::MAX).await;
        self.note_stop().await;
    }

    /// Runs `work` on a blocking thread, so that a slow disk does not keep the agent from answering.
    async fn on_volume<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Volume) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let volume = self.volume.clone();
        tokio::task::spawn_blocking(move || work(&volume)).await?.with_context(|| format!("in {}", layout::DATA))
    }
}
