//! The database's own accounts and their passwords.

use quorate_core::Password;
use serde::{Deserialize, Serialize};

use crate::cluster::Component;

/// An account that is made at the first bootstrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Account {
    /// The administrator's account.
    Root,
    /// The account of the operator and the agent.
    Operator,
    /// The account of probes, HAProxy's checks and PMM.
    Monitor,
    /// The account of state transfers.
    Xtrabackup,
    /// The account of replicas outside the cluster.
    Replication,
}

impl Account {
    /// Every account.
    pub const ALL: &[Self] = &[Self::Root, Self::Operator, Self::Monitor, Self::Xtrabackup, Self::Replication];

    /// The user name, which is also its key in the users Secret.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the pods of `component` log in with its mounted password.
    pub(crate) fn is_used_by(self, component: Component) -> bool {
        match self {
            Self::Monitor => true,
            Self::Operator | Self::Xtrabackup => component == Component::Database,
            Self::Root | Self::Replication => false,
        }
    }
}

/// How the operator logs in, as [`Account::Operator`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    /// Its password.
    pub password: Password,
    /// The PEM of the authority behind the servers' certificate, if they use TLS.
    pub authority: Option<Vec<u8>>,
}

/// The passwords that an account is to accept, and no others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PasswordChange {
    /// The account.
    pub account: Account,
    /// The password that pods have mounted, which stays valid throughout the change.
    pub current: Password,
    /// The password that will replace it, while a rotation is under way.
    pub next: Option<Password>,
}
