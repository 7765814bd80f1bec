//! The agent beside a member's engine, and what it answers the operator.

use std::{collections::VecDeque, net::SocketAddr, sync::Arc, time::Duration};

use async_trait::async_trait;
use parking_lot::Mutex;
use quorate_rsm::{Agents, Hold, Question, Report, Reporter};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{Consensus, member::Member};
use crate::{operators::MACHINE, scenario::Fault};

const ROUND_TRIP: Duration = Duration::from_millis(1);
/// Three polls and two held questions can fall into one minute.
const FEW_QUESTIONS: usize = 5;
const MINUTE: Duration = Duration::from_secs(60);

pub(super) struct Agent {
    pub reporter: Mutex<Reporter>,
    /// Whether it is of a version that can only be polled.
    is_old: bool,
    /// The stamp of its latest report; none once it has died.
    stamp: watch::Sender<Option<String>>,
    latest: watch::Sender<Option<Report>>,
    /// Whether the operator has said that its pod need not wait for a handover.
    released: watch::Sender<bool>,
    /// When the last few questions came, oldest first.
    asked: Mutex<VecDeque<Instant>>,
}

impl Agent {
    pub(super) fn new(reporter: Reporter, is_old: bool) -> Self {
        let stamp = watch::Sender::new(Some(String::new()));
        let (latest, released) = (watch::Sender::new(None), watch::Sender::new(false));
        Self { reporter: Mutex::new(reporter), is_old, stamp, latest, released, asked: Mutex::default() }
    }

    /// Gives the reporter a probe's result, and wakes the questions to which that is news.
    pub(super) fn observe(&self, observe: impl FnOnce(&mut Reporter) -> Option<Report>) -> Option<Report> {
        let mut reporter = self.reporter.lock();
        let news = observe(&mut reporter);
        let latest = reporter.latest().map(Report::stamp).unwrap_or_default();
        self.stamp.send_if_modified(|stamp| stamp.is_some() && stamp.replace(latest) != *stamp);
        self.latest.send_replace(reporter.latest().cloned());
        news
    }

    /// Answers the request of a `preStop` hook.
    pub(super) async fn delay_stop(&self, pod: &str, hold: Hold) {
        if !self.is_old {
            hold.wait(pod, self.latest.subscribe(), self.released.subscribe()).await;
        }
    }

    pub(super) fn die(&self) {
        self.stamp.send_replace(None);
    }

    pub(super) fn is_left_alone(&self) -> bool {
        self.asked.lock().iter().filter(|at| at.elapsed() < MINUTE).count() <= FEW_QUESTIONS
    }

    fn note_question(&self) {
        let mut asked = self.asked.lock();
        asked.push_back(Instant::now());
        if asked.len() > FEW_QUESTIONS + 1 {
            asked.pop_front();
        }
    }

    async fn hold(&self, known: &str) {
        let is_news = |stamp: &Option<String>| stamp.as_ref().is_none_or(|it| !it.is_empty() && it != known);
        drop(timeout(Question::HOLD, self.stamp.subscribe().wait_for(is_news)).await);
    }

    /// None if it has died.
    fn answer(&self) -> Option<String> {
        let is_alive = self.stamp.borrow().is_some();
        is_alive.then(|| self.reporter.lock().latest().map(ToString::to_string).unwrap_or_default())
    }
}

impl Consensus {
    fn is_cut_off(&self, member: &Member) -> bool {
        !member.is_reached_from(MACHINE) || self.0.lock().has_fault(Fault::UnreachableAgents, "")
    }
}

#[async_trait]
impl Agents for Consensus {
    async fn ask(&self, address: SocketAddr, pod_uid: &str, question: &Question) -> Option<String> {
        let member: Option<Arc<Member>> = self.0.lock().agents.get(&address.ip()).and_then(std::sync::Weak::upgrade);
        // Like a dead host, an agent that is not there never answers.
        let Some(member) = member.filter(|member| !self.is_cut_off(member)) else {
            return std::future::pending().await;
        };
        let agent = &member.agent;
        agent.note_question();
        sleep(ROUND_TRIP).await;
        match question {
            Question::Latest => {}
            Question::Fresh | Question::Release if agent.is_old => {}
            _ if agent.is_old || member.uid() != pod_uid => return None,
            Question::Fresh => member.probe_extra(),
            Question::Release => drop(agent.released.send_replace(true)),
            Question::News(known) => agent.hold(known).await,
            _ => return None,
        }
        // Nor does a dead host say that it has hung up.
        if self.is_cut_off(&member) { std::future::pending().await } else { agent.answer() }
    }
}
