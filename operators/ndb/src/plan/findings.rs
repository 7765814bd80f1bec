//! What a plan has to tell the user.

use quorate_common::{child::Kind, health::Cause, reconcile::CommonProblem};

/// Something that a person has to fix.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Problem {
    #[error(transparent)]
    Common(#[from] CommonProblem),
    #[error(
        "{kind} {name} exists, and this operator did not make it for this NdbCluster; use another name, or delete it (a StatefulSet with --cascade=orphan, or its claims may go too)"
    )]
    NameTaken { kind: Kind, name: String },
    #[error("this version cannot read status.snapshot ({0}); run the version of the operator that wrote it")]
    UnreadableSnapshot(String),
    #[error(
        "Secrets {root} and {operator} are gone, and new passwords would not open the existing data; restore one of them, \
         or create {root} with the label mysql.oracle.com/v1={resource} and root's password under the key password"
    )]
    PasswordsLost { root: String, operator: String, resource: String },
    #[error(
        "the objects of a deleted cluster of this name have not gone in ten minutes; look at its pods and their machines"
    )]
    Leftovers,
    #[error("pod {name}: {why}")]
    Pod { name: String, why: String },
    /// A diagnosis in `status.members`, which has its own Warning.
    #[error("pod {name}: {why}")]
    Member { name: String, why: String },
    #[error("{}", .0.message)]
    Replacement(Cause),
    #[error(
        "pod {0} is outdated and its node is down, but its emptyDir may hold the last copy of its rows; \
         delete the pod to give them up"
    )]
    LastCopy(String),
    #[error(
        "pod {pod} is not restarted or removed, because its emptyDir holds the only copy of: {}. Move a table with \
         ALTER TABLE ... ENGINE=NDBCLUSTER, and an account with GRANT NDB_STORED_USER ON *.* TO ...; save anything else \
         with mysqldump and drop it. Or delete the pod to give them up",
        objects.join(", ")
    )]
    LocalObjects { pod: String, objects: Vec<String> },
    #[error(
        "pod {0} is not restarted or removed, because its server does not say whether its emptyDir holds tables, \
         routines or accounts; let the operator reach its port 3306, or delete the pod to give them up"
    )]
    NoInventory(String),
    #[error(
        "claim {0} has no StorageClass and no volume; mark a StorageClass as the default, or make the cluster again \
         with a pvcSpec that names one"
    )]
    NoStorageClass(String),
    #[error("the management nodes do not answer, or do not agree; the operator must be able to reach their port 1186")]
    NoAgreement,
}

/// What the sync is waiting for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Wait {
    #[error("waiting for the objects of a deleted cluster of this name to go")]
    Leftovers,
    #[error("writing {0} {1}")]
    Writing(Kind, String),
    #[error("waiting for pod {0} to be ready")]
    Ready(String),
    #[error("waiting for pod {0} to be replaced")]
    Replaced(String),
    #[error("restarting pod {0}, to keep the arbitrator away from the data nodes")]
    Moved(String),
    #[error("waiting for the replacement of {0} to end")]
    Replacement(String),
    #[error("waiting for {0} to end")]
    Held(String),
    #[error("waiting for pod {0} to go")]
    Gone(String),
    #[error("waiting for the management nodes to agree that every node is up")]
    Agreement,
    #[error("restarting {}", .0.join(", "))]
    Wave(Vec<String>),
    #[error("waiting for a server to name the arbitrator")]
    Arbitrator,
    #[error("waiting for a table's reorganisation to end")]
    Reorganisation,
    #[error("adding data nodes")]
    Adding,
    #[error("spreading the tables over the new data nodes")]
    Spreading,
    #[error("waiting for the servers to check myCnf")]
    Options,
    #[error("setting the accounts")]
    Accounts,
    #[error("waiting for what the spec refers to")]
    References,
}
