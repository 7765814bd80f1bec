//! Decides which Secrets to write, and what the status says of each account.

use kube::ResourceExt;
use quorate_common::{
    NewEvent,
    child::kinds::SECRET,
    conditions,
    health::{Cause, Health},
    reconcile::Step,
};

use crate::{
    Declared, Observed, Situation, UserState, UserStatus, mistakes,
    observe::Obstacle,
    secrets::{self, connection_secret, is_connection_of, passwords_secret},
};

const FAILED: &str = "AccountFailed";
const PENDING: &str = "AccountsPending";

/// What the status is to say.
#[derive(Default)]
pub struct Report {
    /// The next `status.users`.
    pub users: Vec<UserStatus>,
    /// The Warnings for the accounts that have newly failed.
    pub events: Vec<NewEvent>,
    failures: Vec<Cause>,
}

impl Report {
    /// Adds to the cluster's conditions. A cluster is not `Ready` until each of its connection Secrets works.
    pub fn add_to(&self, health: &mut Health) {
        let waiting = self.users.iter().filter(|it| matches!(it.state, UserState::Pending | UserState::Locking));
        let waiting = Vec::from_iter(waiting.map(describe));
        let pending = (!waiting.is_empty()).then(|| Cause::new(PENDING, conditions::join(waiting)));
        health.unready = health.unready.take().or(self.failures.first().cloned()).or(pending);
        health.problems.extend(self.failures.iter().cloned());
    }
}

/// Returns the writes of Secrets. None of them needs another.
pub fn steps<A>(situation: &Situation, observed: &Observed) -> Vec<Step<A>> {
    let cluster = &situation.owner.name;
    let mut steps = Vec::from_iter(decide(situation, observed).into_iter().filter_map(|(_, step)| step));
    if !observed.unstored.is_empty() {
        steps.push(secrets::store_passwords(cluster, observed.secret(&passwords_secret(cluster)), &observed.unstored));
    }
    steps
}

/// Returns the next status. With no `situation`, as for a spec that cannot be read, that is the `stored` one.
pub fn report(situation: Option<Situation>, stored: &[UserStatus], observed: &Observed) -> Report {
    let Some(situation) = situation.map(|it| Situation { stored, ..it }) else {
        return Report { users: stored.to_vec(), ..Report::default() };
    };
    if situation.users.is_some_and(|users| users.ok().is_none()) {
        let failures = vec![Cause::new(FAILED, conditions::join(mistakes(situation.users, &[])))];
        return Report { users: stored.to_vec(), failures, events: Vec::new() };
    }
    let users = Vec::from_iter(decide::<()>(&situation, observed).into_iter().map(|(status, _)| status));
    let failed = users.iter().filter(|user| user.state == UserState::Failed);
    let failures = failed.clone().map(|user| Cause::new(FAILED, describe(user))).collect();
    let is_new = |user: &&UserStatus| !stored.iter().any(|old| old.name == user.name && old.message == user.message);
    let events = failed.filter(is_new).map(|user| NewEvent::warning(FAILED, describe(user))).collect();
    Report { users, events, failures }
}

fn describe(user: &UserStatus) -> String {
    format!("account {}: {}", user.name, user.message.as_deref().unwrap_or_default())
}

fn status(name: &str, state: UserState, message: impl Into<String>) -> UserStatus {
    UserStatus { name: name.to_owned(), state, secret_name: None, message: Some(message.into()), applied: None }
}

/// Returns the status of each account, with the write that its connection Secret needs.
fn decide<A>(situation: &Situation, observed: &Observed) -> Vec<(UserStatus, Option<Step<A>>)> {
    let Some(entries) = observed.entries(situation) else { return Vec::new() };
    let removed = situation.stored.iter().filter(|old| entries.iter().all(|(name, _)| *name != old.name));
    let listed = entries.iter().map(|(name, entry)| match entry {
        Ok(declared) => keep(declared, situation, observed),
        Err(Obstacle::Unprepared) => (status(name, UserState::Pending, "its password is being prepared"), None),
        Err(Obstacle::Mistake(why)) => (status(name, UserState::Failed, why), None),
    });
    listed.chain(removed.filter_map(|old| remove(&old.name, situation, observed))).collect()
}

/// A connection Secret gets a password only after the servers have accepted it.
fn keep<A>(declared: &Declared, situation: &Situation, observed: &Observed) -> (UserStatus, Option<Step<A>>) {
    let (name, id) = (&declared.account.name, Some(declared.id()));
    let answer =
        observed.round.as_ref().filter(|(asked, _)| asked.accounts.contains(declared)).map(|(_, it)| it.as_ref());
    match answer.map(|answer| answer.map(|refusals| refusals.get(name))) {
        Some(Ok(None)) => {}
        Some(Ok(Some(why))) => return (status(name, UserState::Failed, why), None),
        _ if situation.stored.iter().any(|old| old.name == *name && old.applied == id) => {}
        _ => return (status(name, UserState::Pending, wait(observed)), None),
    }
    let secret = connection_secret(&situation.owner.name, name);
    let seen = observed.secret(&secret);
    if seen.is_some_and(|seen| !is_connection_of(seen, name, situation)) {
        let why = format!("Secret {secret} exists and is not this account's; delete it, or choose another name");
        return (UserStatus { applied: id, ..status(name, UserState::Failed, why) }, None);
    }
    let step = secrets::keep_connection(declared, situation, seen);
    let (state, message) = match step {
        Some(_) => (UserState::Pending, Some(format!("Secret {secret} is being written"))),
        None => (UserState::Ready, None),
    };
    (UserStatus { name: name.clone(), state, secret_name: Some(secret), message, applied: id }, step)
}

/// Returns `None` once a user that has left the list is locked, and has no connection Secret.
fn remove<A>(name: &str, situation: &Situation, observed: &Observed) -> Option<(UserStatus, Option<Step<A>>)> {
    let answer = observed.round.as_ref().filter(|(asked, _)| !asked.lists(name)).and_then(|(_, it)| it.as_ref().ok());
    match answer.map(|refusals| refusals.get(name)) {
        None => Some((status(name, UserState::Locking, wait(observed)), None)),
        Some(Some(why)) => Some((status(name, UserState::Failed, why), None)),
        Some(None) => {
            let secret = observed.secret(&connection_secret(&situation.owner.name, name));
            let secret = secret
                .filter(|it| is_connection_of(it, name, situation) && it.metadata.deletion_timestamp.is_none())?;
            let step = Step::delete(SECRET, &secret.name_any(), &secret.uid()?, "its account has left spec.users");
            Some((status(name, UserState::Locking, "its Secret is being deleted"), Some(step)))
        }
    }
}

fn wait(observed: &Observed) -> String {
    match &observed.round {
        Some((_, Err(why))) => format!("the database could not be changed, which is tried again: {why}"),
        _ => "waiting for the database to serve, with no Backup or Restore under way".to_owned(),
    }
}
