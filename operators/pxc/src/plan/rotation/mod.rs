//! Changes passwords with no moment at which a pod's password is refused.
//!
//! 1. Record the accounts on `internal-<name>`.
//! 2. Have the database accept both passwords; then copy the new ones there, and record when.
//! 3. Once every pod uses them, have it accept only those; then remove the record.
//!
//! The record is written together with the passwords, so it is true after a crash at any point. A Secret that is
//! edited again meanwhile waits its turn.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use super::{
    Action, Activity, Plan, SecretRef, Step,
    mounted::users_keys,
    users::{password, value},
};
use crate::{
    cluster::{Component, Names},
    engine::{Account, Login, Password, PasswordChange},
    keys, layout,
    observe::{Observed, Pod},
};

/// How long to wait for a proxy whose password cannot be checked, because it has no agent (Percona's image) or an older
/// one. A kubelet updates a mounted Secret well within this time.
const UNASKED_PROXY: Duration = Duration::from_secs(180);

/// The record of a rotation in progress, stored as JSON in an annotation.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rotation {
    accounts: Vec<Account>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    copied_at: Option<Timestamp>,
}

impl Rotation {
    fn of(internal: &Secret) -> Option<Self> {
        let text = internal.annotations().get(keys::ROTATION)?;
        // If the record cannot be parsed, the rotation starts again for every account.
        Some(serde_json::from_str(text).unwrap_or(Self { accounts: Account::ALL.to_vec(), copied_at: None }))
    }
}

/// A new password that the pods are checked for.
#[derive(Clone, PartialEq)]
pub(crate) struct Awaited {
    pub account: Account,
    pub password: Password,
    /// The key that signs the check.
    pub key: Password,
}

/// Returns the passwords that pods must be seen to use before the old ones are discarded.
pub(crate) fn awaited_passwords(names: &Names, observed: &Observed) -> Vec<Awaited> {
    let Some(internal) = observed.secret(&names.internal_secret) else { return Vec::new() };
    let accounts = Rotation::of(internal).filter(|it| it.copied_at.is_some()).into_iter().flat_map(|it| it.accounts);
    let awaited = |account: Account| {
        let key = password(internal, layout::CHALLENGE_KEY)?;
        Some(Awaited { account, password: password(internal, account.name())?, key })
    };
    accounts.filter_map(awaited).collect()
}

pub(super) struct Rotator<'a> {
    pub observed: &'a Observed,
    pub users: &'a Secret,
    pub internal: &'a Secret,
    /// The CA of the servers' certificate, if they use TLS.
    pub authority: Option<Vec<u8>>,
    pub is_ready: bool,
    /// Whether the passwords in `internal` must stay as they are.
    pub is_held: bool,
    /// The components whose StatefulSet has the wanted spec, and a status that describes it.
    pub is_synced: &'a [Component],
}

impl Rotator<'_> {
    pub(super) fn rotate(&self, plan: &mut Plan) {
        let rotation = Rotation::of(self.internal);
        let others = self.other_keys();
        if !others.is_empty() {
            // These need no database, and a wrong PMM key may be the very reason why the cluster is not ready.
            return plan.steps.add_independent(self.store(others, rotation.as_ref()));
        }
        match rotation {
            None => self.begin(plan),
            Some(Rotation { accounts, copied_at: None }) => self.copy(plan, accounts),
            Some(Rotation { accounts, copied_at: Some(at) }) => self.retire(plan, &accounts, at),
        }
    }

    fn other_keys(&self) -> BTreeMap<String, Option<ByteString>> {
        let keys = [self.users, self.internal].into_iter().flat_map(|secret| users_keys(secret).into_keys());
        let others = keys.filter(|key| Account::ALL.iter().all(|account| account.name() != key));
        let differing = others.filter(|key| value(self.users, key) != value(self.internal, key));
        differing.map(|key| (key.clone(), value(self.users, &key).cloned())).collect()
    }

    fn next_password(&self, account: Account) -> Option<Password> {
        password(self.users, account.name())
            .filter(|next| Some(next) != password(self.internal, account.name()).as_ref())
    }

    fn begin(&self, plan: &mut Plan) {
        let accounts: Vec<_> = Account::ALL.iter().copied().filter(|it| self.next_password(*it).is_some()).collect();
        match (accounts.is_empty(), self.is_ready && !self.is_held) {
            (true, _) => {}
            (false, false) => plan.progress.activities.push(Activity::RotationDeferred),
            (false, true) => {
                plan.progress.activities.push(Activity::Retiring);
                plan.steps.add_independent(self.store(BTreeMap::new(), Some(&Rotation { accounts, copied_at: None })));
            }
        }
    }

    fn copy(&self, plan: &mut Plan, accounts: Vec<Account>) {
        let Some(accept) = self.accept(&accounts, |account| self.next_password(account)).filter(|_| !self.is_held)
        else {
            return plan.progress.activities.push(Activity::RotationDeferred);
        };
        let copy = |account: &Account| {
            let next = self.next_password(*account)?;
            Some((account.name().to_owned(), Some(ByteString(next.expose().into()))))
        };
        let data = accounts.iter().filter_map(copy).collect();
        plan.progress.activities.push(Activity::Retiring);
        add_in_order(plan, accept, self.store(data, Some(&Rotation { accounts, copied_at: Some(self.observed.now) })));
    }

    fn retire(&self, plan: &mut Plan, accounts: &[Account], copied_at: Timestamp) {
        plan.progress.activities.push(Activity::Retiring);
        let left = UNASKED_PROXY.saturating_sub(self.observed.now.duration_since(copied_at).unsigned_abs());
        let has_moved_on = |component| {
            let workload = self.observed.workload(component);
            let has_file = |pod: &Pod| pod.has_new_passwords.unwrap_or(component == Component::Proxy && left.is_zero());
            let in_variables =
                workload.set.as_ref().is_some_and(|set| set.pod_annotations.contains_key(keys::PASSWORDS_HASH));
            // A leaked password must not stay valid for as long as a machine is away. Such a pod gets the new one from
            // its kubelet when it returns.
            let present = || workload.pods.iter().filter(|pod| !pod.is_absent());
            let is_restarted = self.is_synced.contains(&component) && present().all(|pod| !workload.is_outdated(pod));
            // No node restarts while another is away. Only PMM's client has a password in a variable there, and it can
            // do without until then.
            let cannot_restart = component == Component::Database && workload.pods.iter().any(Pod::is_absent);
            let is_concerned = accounts.iter().any(|account| account.is_used_by(component));
            (!is_concerned || present().all(has_file)) && (!in_variables || is_restarted || cannot_restart)
        };
        match self.accept(accounts, |_| None).filter(|_| Component::ALL.into_iter().all(has_moved_on)) {
            Some(accept) => add_in_order(plan, accept, self.store(BTreeMap::new(), None)),
            None if !left.is_zero() => plan.requeue_in(left),
            None => {}
        }
    }

    /// Returns the step that sets the accepted passwords, or `None` while there is no primary node to run it.
    fn accept(&self, accounts: &[Account], next: impl Fn(Account) -> Option<Password>) -> Option<Step> {
        let change = |&account: &Account| match password(self.internal, account.name()) {
            Some(current) => Some(PasswordChange { account, current, next: next(account) }),
            None => Some(PasswordChange { account, current: next(account)?, next: None }),
        };
        let authority = self.authority.clone();
        Some(Step::Custom(Action::AcceptPasswords {
            address: self.observed.database.pods.iter().find(|pod| pod.is_primary())?.address?,
            login: Login { password: password(self.internal, Account::Operator.name())?, authority },
            changes: accounts.iter().filter_map(change).collect(),
        }))
    }

    fn store(&self, data: BTreeMap<String, Option<ByteString>>, rotation: Option<&Rotation>) -> Step {
        let secret = SecretRef::new(&self.internal.name_any(), Some(self.internal));
        let rotation = rotation.map(|it| serde_json::json!(it).to_string());
        Step::Custom(Action::StorePasswords { secret, data, rotation })
    }
}

/// Adds both steps, so that a stage is recorded only after the database has accepted its passwords.
fn add_in_order(plan: &mut Plan, accept: Step, store: Step) {
    let accept = plan.steps.add_after(&[], accept);
    plan.steps.add_after(&[accept], store);
}

#[cfg(test)]
mod tests;
