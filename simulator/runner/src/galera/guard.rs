//! The disasters that fail a run.

use quorate_pxc::engine::{Account, Password};
use quorate_simulator::CONTROL_PLANE;

use super::{database::Database, node::Ordinal, volume::Data};

/// The accounts with which a database pod logs in.
const NODE_ACCOUNTS: [Account; 3] = [Account::Monitor, Account::Operator, Account::Xtrabackup];

impl Database {
    pub(super) fn fail(&mut self, disaster: Option<String>) {
        self.disaster = self.disaster.take().or(disaster);
    }

    /// Judges a primary component that is about to form around `data`.
    pub(super) fn guard_bootstrap(&mut self, ordinal: Ordinal, data: &Data) {
        let pod = self.pod(ordinal);
        let split = self.members().next().map(|(_, member)| {
            format!("{pod} bootstraps a second primary component, while {} is in the first", member.host.name)
        });
        let is_forced = self.forced.as_ref() == Some(&pod);
        let loss = self.volumes.values().filter(|volume| !volume.is_gone && !is_forced).find_map(|volume| {
            let lost = volume.data.as_ref()?.writes.shared_with(&self.client.owed).missing_from(&data.writes);
            let holder = &volume.pod;
            (lost > 0).then(|| format!("{pod} bootstraps without {lost} acknowledged writes that {holder} still has"))
        });
        self.fail(split.or(loss));
    }

    /// Galera goes by UUID and seqno alone, so it would let in a node that has other rows under the same numbers.
    pub(super) fn guard_catching_up(&mut self, ordinal: Ordinal, cluster: &Data) {
        let own = self.nodes.get(&ordinal).and_then(|node| self.volumes.get(&node.volume)?.data.as_ref());
        let stray = own.map(|own| own.writes.missing_from(&cluster.writes)).filter(|stray| *stray > 0);
        let pod = self.pod(ordinal);
        self.fail(stray.map(|stray| format!("{pod} joins with no full copy, and {stray} writes that the others lack")));
    }

    /// Judges an operator's deletion of the claim with this UID.
    pub(super) fn guard_last_copy(&mut self, uid: &str) {
        let Some(volume) = self.volumes.get(uid).filter(|_| !self.is_deleted && !self.restores.awaits_copy) else {
            return;
        };
        let Some(owed) = volume.data.as_ref().map(|data| data.writes.shared_with(&self.client.owed)) else { return };
        let others = self.volumes.iter().filter(|(other, it)| *other != uid && !it.is_gone && !it.is_doomed);
        let has_copy = others.filter_map(|(_, it)| it.data.as_ref()).any(|data| owed.missing_from(&data.writes) == 0);
        let disaster =
            format!("the operator deleted the claim of {}, which held the last copy of the data", volume.pod);
        self.fail((!has_copy).then_some(disaster));
    }

    /// Judges a change after which `account` accepts only `kept`. A pod that no Secret can reach is not waited for.
    /// Nor is a variable in a node's pod while a member's machine is away, because no node may restart then.
    pub(super) fn guard_passwords(&mut self, account: Account, kept: &[Password]) {
        let is_dropped =
            |it: &Password| self.data().is_some_and(|data| data.accepts(account, it)) && !kept.contains(it);
        let may_restart = self.volumes.values().all(|it| it.is_gone || (self.network)(&it.machine, CONTROL_PLANE));
        let nodes = self.nodes.values().map(|node| (&node.host, NODE_ACCOUNTS.contains(&account), may_restart));
        let proxies = self.proxies.values().map(|proxy| (proxy, account == Account::Monitor, true));
        let victim =
            nodes.chain(proxies).filter(|(host, ..)| !host.is_out_of_touch).find(|(host, logs_in, restarts)| {
                (*restarts && host.variables.iter().any(|(of, password)| *of == account && is_dropped(password)))
                    || (*logs_in && host.password(account).is_some_and(|password| is_dropped(&password)))
            });
        let victim = victim.map(|(host, ..)| host.name.clone());
        self.fail(victim.map(|pod| format!("a password of {} was dropped while {pod} still used it", account.name())));
    }
}
