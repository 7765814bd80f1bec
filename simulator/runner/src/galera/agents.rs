//! What the operator gets when it calls a pod.

use std::{net::IpAddr, time::Duration};

use async_trait::async_trait;
use quorate_accounts::{Refusals, Wanted};
use quorate_backup::logs::Progress;
use quorate_options::{Request, Verdict};
use quorate_pxc::engine::{Account, Engines, Login, Order, Password, PasswordChange, Rank, Report, WATCH_TIME};
use tokio::time::{Instant, timeout};

use super::{
    Galera, Key,
    database::Database,
    host::Authority,
    node::{Node, Ordinal},
};
use crate::{operators::MACHINE, scenario::Fault};

const LATENCY: Duration = Duration::from_millis(1);
const REFUSED: &str = "connection refused";

impl Galera {
    /// Returns the database, the pod and the machine that have this address.
    fn locate(&self, address: IpAddr) -> Option<(Key, String, String)> {
        self.state.lock().databases.iter().find_map(|(key, database)| {
            let host = database.hosts().find(|host| host.address == address)?;
            Some((key.clone(), host.name.clone(), host.machine.clone()))
        })
    }

    fn is_unreachable(&self, pod: &str, machine: &str) -> bool {
        let cluster = self.state.lock().cluster.clone();
        cluster.is_some_and(|cluster| !cluster.reaches(MACHINE, machine))
            || self.has_fault(Fault::UnreachableAgents, "")
            || self.has_fault(Fault::UnreachableAgents, pod)
    }

    /// Resolves when the report at `address` is no longer `seen`, or its node has ended.
    async fn report_changed(&self, key: &Key, address: IpAddr, seen: &Report) {
        loop {
            let changed = self.changed.notified();
            let report = self.state.lock().databases.get(key).and_then(|it| it.report(it.node_at(address)?));
            if report.map(Report::without_seqno).as_ref() != Some(seen) {
                return;
            }
            changed.await;
        }
    }

    /// None if nothing runs at `address`. A pod that is unreachable never answers.
    async fn call<T>(&self, address: IpAddr, answer: impl FnOnce(&mut Database) -> Option<T>) -> Option<T> {
        tokio::time::sleep(LATENCY).await;
        let (key, pod, machine) = self.locate(address)?;
        if self.is_unreachable(&pod, &machine) {
            return std::future::pending().await;
        }
        self.change(&key, |database| {
            database.called_at = Some(Instant::now());
            answer(database)
        })
    }
}

impl Database {
    fn node_at(&self, address: IpAddr) -> Option<Ordinal> {
        self.nodes.iter().find(|(_, node)| node.host.address == address).map(|(ordinal, _)| *ordinal)
    }

    fn take_order(&mut self, ordinal: Ordinal, order: &Order, token: &Password) -> Result<(), String> {
        if self.nodes.get(&ordinal).and_then(|node| node.host.token()).as_ref() != Some(token) {
            return Err("its pod does not have the current token yet".to_owned());
        }
        if self.obey(ordinal, order) { Ok(()) } else { Err("its agent answered 409 Conflict".to_owned()) }
    }

    fn server_at(&mut self, address: IpAddr, login: &Login) -> Result<&mut Node, String> {
        let ordinal = self.node_at(address).ok_or(REFUSED)?;
        self.log_in(ordinal, login)?;
        Ok(self.nodes.get_mut(&ordinal).ok_or(REFUSED)?)
    }

    fn log_in(&self, ordinal: Ordinal, login: &Login) -> Result<(), String> {
        let node = self.nodes.get(&ordinal).filter(|node| node.replicates()).ok_or(REFUSED)?;
        if login.authority.as_deref().is_some_and(|pem| node.authority != Some(Authority::of(pem))) {
            Err("the server has no certificate from that authority".to_owned())
        } else if !self.data().is_some_and(|data| data.accepts(Account::Operator, &login.password)) {
            Err("access denied for user 'operator'".to_owned())
        } else if self.silence.is_some() {
            Err("the cluster cannot commit".to_owned())
        } else {
            Ok(())
        }
    }
}

#[async_trait]
impl Engines for Galera {
    async fn report(&self, pod: IpAddr) -> Option<Report> {
        self.call(pod, |database| database.report(database.node_at(pod)?)).await
    }

    async fn stays_unchanged(&self, pod: IpAddr, seen: &Report) -> bool {
        let Some((key, name, machine)) = self.call(pod, |_| Some(())).await.and_then(|()| self.locate(pod)) else {
            return false;
        };
        let is_unchanged = timeout(WATCH_TIME, self.report_changed(&key, pod, seen)).await.is_err();
        if self.is_unreachable(&name, &machine) {
            return std::future::pending().await;
        }
        is_unchanged
    }

    async fn order(&self, pod: IpAddr, order: &Order, token: &Password) -> Result<(), String> {
        self.call(pod, |database| Some(database.take_order(database.node_at(pod)?, order, token)))
            .await
            .ok_or(REFUSED)?
    }

    async fn uses_password(&self, pod: IpAddr, account: Account, password: &Password, key: &Password) -> Option<bool> {
        let answer = |database: &mut Database| {
            let host = database.hosts().find(|host| host.address == pod)?;
            Some(host.challenge_key().as_ref() == Some(key) && host.password(account).as_ref() == Some(password))
        };
        self.call(pod, answer).await
    }

    async fn accept_passwords(&self, pod: IpAddr, login: &Login, changes: &[PasswordChange]) -> Result<(), String> {
        let accept = |database: &mut Database| {
            Some(database.log_in(database.node_at(pod)?, login).map(|()| {
                for PasswordChange { account, current, next, .. } in changes {
                    database.set_passwords(*account, &Vec::from_iter([current].into_iter().chain(next).cloned()));
                }
            }))
        };
        self.call(pod, accept).await.ok_or(REFUSED)?
    }

    async fn set_users(&self, pod: IpAddr, login: &Login, wanted: &Wanted) -> Result<Refusals, String> {
        let set = |database: &mut Database| {
            Some(database.log_in(database.node_at(pod)?, login).map(|()| database.users.apply(wanted)))
        };
        self.call(pod, set).await.ok_or(REFUSED)?
    }

    async fn set_rank(&self, pod: IpAddr, login: &Login, rank: Rank) -> Result<(), String> {
        let set =
            |database: &mut Database| Some(database.server_at(pod, login).map(|node| node.report.rank = Some(rank)));
        self.call(pod, set).await.ok_or(REFUSED)?
    }

    async fn set_options(&self, pod: IpAddr, login: &Login, request: &Request) -> Option<Verdict> {
        self.call(pod, |database| Some(database.server_at(pod, login).ok()?.variables.apply(request))).await
    }

    async fn archive(&self, collector: IpAddr) -> Option<Progress> {
        tokio::time::sleep(LATENCY).await;
        self.state.lock().collectors.get(&collector).cloned()
    }
}
