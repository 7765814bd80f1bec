//! What a plan has to tell the user. Each text goes into `status.message`, so none holds a figure that keeps changing.

use jiff::civil::Date;
use quorate_backup_controller::cluster::concerns_backups;
use quorate_common::{health::Cause, reconcile::CommonProblem};

use super::users::PASSWORD_BYTES;
use crate::{
    backups::Galera,
    keys::{DISCARD_DATA, FORCE_BOOTSTRAP, USER_CONFIGURATION},
};

/// Something that a person has to fix. Each is also published once as a Warning Event.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Problem {
    #[error(transparent)]
    Common(#[from] CommonProblem),
    #[error("spec.pxc.volumeSpec: a volume cannot shrink; request {0} or more")]
    CannotShrink(String),
    #[error(
        "spec.{0}: the claims' class and modes are fixed once the pods exist, so that change is not applied; undo it"
    )]
    FixedClaims(&'static str),
    #[error(
        "spec.{field}.volumeSpec: the claims' dataSource, dataSourceRef and selector are fixed in StatefulSet {set}, and differ from the spec's; to have new claims follow the spec, delete the StatefulSet with --cascade=orphan; to start from another source, make a new cluster"
    )]
    FixedSource { field: &'static str, set: String },
    #[error(
        "key {key} of Secret {secret} must be at most {PASSWORD_BYTES} bytes of UTF-8 text without a NUL; give another password"
    )]
    UnusablePassword { secret: String, key: &'static str },
    #[error("could not change passwords: {0}")]
    RotationFailed(String),
    #[error(
        "Secret {0} is gone, and new passwords would not open the existing data; restore it, or create it empty to have them generated anyway"
    )]
    PasswordsLost(String),
    #[error(
        "spec.pmm is enabled, but no client runs until Secret {0} has the key pmmservertoken, pmmserverkey or pmmserver"
    )]
    NoPmmLogin(String),
    #[error(
        "spec.tls.issuerConf: cert-manager is not supported; remove this field to get the operator's own certificates, or supply Secret {0}"
    )]
    CertManager(String),
    #[error(
        "{kind} {name} held the pods' configuration and is gone, so they are not updated; restore it or, to do without it, remove the annotation {USER_CONFIGURATION} from StatefulSet {name}"
    )]
    ConfigurationMissing { kind: String, name: String },
    #[error(
        "the ca.crt of Secret {0} has not signed its tls.crt, so the nodes would refuse it; give a ca.crt that has"
    )]
    UntrustedCertificate(String),
    #[error(
        "Secret {supplied} is not used, because the nodes prefer the operator's own {signed}; delete {signed} to use it"
    )]
    CertificateNotUsed { supplied: String, signed: String },
    #[error("the nodes' certificate expires on {0}, after which they refuse each other; supply or allow a new one")]
    CertificateExpiring(Date),
    #[error("the nodes' certificate expired on {0}, so a node that restarts cannot join; supply or allow a new one")]
    CertificateExpired(Date),
    #[error("Secret {0} must have ca.crt, tls.crt and tls.key")]
    IncompleteCertificate(String),
    #[error(
        "certificates cannot be issued or renewed, since Secret {0} is gone or is not the operator's; restore it, or pause the cluster, delete it and the two TLS Secrets, and resume"
    )]
    AuthorityLost(String),
    #[error("could not write Secret {secret}: {why}")]
    NotGenerated { secret: String, why: String },
    #[error(
        "TLS stays on until the cluster is paused, since nodes with and without it cannot replicate; pause and resume"
    )]
    TlsStaysOn,
    #[error(
        "TLS stays off until the cluster is paused, since nodes with and without it cannot replicate; pause and resume to turn it on, or set spec.tls.enabled to false"
    )]
    TlsStaysOff,
    #[error(
        "Secret {0} has another authority than the running nodes, which would refuse a node that used it; they keep their certificate until you pause and resume the cluster"
    )]
    NewAuthority(String),
    #[error(
        "Secret {secret} is missing, so the nodes keep the certificate that they have; restore it or, to do without it, pause the cluster, delete Secret {copy} and resume"
    )]
    CertificateMissing { secret: String, copy: String },
    #[error(
        "Secret {0} asks for encryption at rest, which is not supported, so the cluster is not made; delete the Secret to run without encryption"
    )]
    NotMadeUnencrypted(String),
    #[error(
        "Secret {0} asks for encryption at rest, which is not supported: the data is not encrypted; delete the Secret to accept that"
    )]
    NotEncrypted(String),
    #[error("{pod} cannot pull the restored data: {why}")]
    PullFailed { pod: String, why: String },
    #[error("spec.pxc.replicationChannels is not supported: nothing replicates between clusters; remove it")]
    NoReplication,
    #[error(
        "the data is in an emptyDir and would be lost with the last node, so the nodes are not stopped; undo the pause or the size of 0, or add the annotation {DISCARD_DATA}=true"
    )]
    StopWouldLoseData,
    #[error(
        "{0} holds the only copy of the data in an emptyDir, so it is not updated; raise spec.pxc.size until the update is done, or add the annotation {DISCARD_DATA}=true"
    )]
    UpdateWouldLoseData(String),
    #[error("{pod} does not start its server, and has left its data as it is; correct spec.pxc.configuration: {why}")]
    BadOptions { pod: String, why: String },
    #[error("the cluster has lost its primary component, and takes no queries until it has recovered")]
    PrimaryLost,
    #[error("no primary component, and recovery waits for {}, which may hold the newest writes; bring it back, or choose a pod with the annotation {FORCE_BOOTSTRAP}", .0.join(", "))]
    MissingMembers(Vec<String>),
    #[error(
        "no primary component, and the volumes hold conflicting histories ({0}); choose a pod with the annotation {FORCE_BOOTSTRAP}"
    )]
    ConflictingHistories(String),
    #[error(
        "no primary component, and no volume holds this cluster's history ({0}); restore a volume, or choose a pod with the annotation {FORCE_BOOTSTRAP}"
    )]
    HistoryLost(String),
    #[error(
        "no primary component, and autoRecovery is off; {0} has the newest data, so to recover add the annotation {FORCE_BOOTSTRAP}={0}"
    )]
    AwaitingChoice(String),
    #[error(
        "no primary component, and {pod} has the newest writes but stopped in a state that Galera calls unsafe, as during a schema change ({positions}); choose a pod with the annotation {FORCE_BOOTSTRAP}"
    )]
    NewestIsUnsafe { pod: String, positions: String },
    #[error(
        "{0} was ordered to bootstrap and does not answer, and no other may until it does; if it is gone for good, delete the pod and use the annotation {FORCE_BOOTSTRAP}"
    )]
    OrderUnanswered(String),
    #[error("could not order {pod} to bootstrap: {why}")]
    OrderFailed { pod: String, why: String },
    #[error("running nodes hold different histories ({0}); stop those that are not to be kept")]
    SplitBrain(String),
    #[error("{}", .0.message)]
    Replacement(Cause),
}

impl Problem {
    /// The reason of its Event.
    pub(crate) fn reason(&self) -> &'static str {
        match self {
            Self::Common(problem) => problem.reason(),
            Self::FixedClaims(_)
            | Self::FixedSource { .. }
            | Self::NoPmmLogin(_)
            | Self::ConfigurationMissing { .. }
            | Self::BadOptions { .. } => "InvalidSpec",
            Self::NotMadeUnencrypted(_) | Self::NotEncrypted(_) | Self::NoReplication => "Unsupported",
            Self::PullFailed { .. } => "RestoreBlocked",
            Self::StopWouldLoseData | Self::UpdateWouldLoseData(_) => "WouldLoseData",
            Self::PrimaryLost => "PrimaryLost",
            Self::PasswordsLost(_) => "PasswordsLost",
            Self::NotGenerated { .. } => "Refused",
            Self::CannotShrink(_) => "ResizeRefused",
            Self::UnusablePassword { .. } | Self::RotationFailed(_) => "RotationFailed",
            Self::CertManager(_)
            | Self::IncompleteCertificate(_)
            | Self::UntrustedCertificate(_)
            | Self::CertificateNotUsed { .. }
            | Self::CertificateExpiring(_)
            | Self::CertificateExpired(_)
            | Self::AuthorityLost(_)
            | Self::TlsStaysOn
            | Self::TlsStaysOff
            | Self::NewAuthority(_)
            | Self::CertificateMissing { .. } => "Tls",
            Self::MissingMembers(_)
            | Self::ConflictingHistories(_)
            | Self::HistoryLost(_)
            | Self::AwaitingChoice(_)
            | Self::NewestIsUnsafe { .. }
            | Self::OrderUnanswered(_)
            | Self::OrderFailed { .. } => "RecoveryBlocked",
            Self::SplitBrain(_) => "SplitBrain",
            Self::Replacement(cause) => cause.reason,
        }
    }

    /// Whether the spec could not be carried out or the database is down, which makes the state `error`.
    pub(crate) fn is_failure(&self) -> bool {
        if let Self::Common(problem) = self {
            return !concerns_backups::<Galera>(problem) && !self.is_unmet_spec();
        }
        matches!(
            self,
            Self::NotGenerated { .. }
                | Self::PasswordsLost(_)
                | Self::CertManager(_)
                | Self::IncompleteCertificate(_)
                | Self::UntrustedCertificate(_)
                | Self::CertificateExpired(_)
                | Self::ConfigurationMissing { .. }
                | Self::ConflictingHistories(_)
                | Self::HistoryLost(_)
                | Self::AwaitingChoice(_)
                | Self::NewestIsUnsafe { .. }
                | Self::OrderUnanswered(_)
                | Self::SplitBrain(_)
                | Self::NotMadeUnencrypted(_)
                | Self::StopWouldLoseData
                | Self::UpdateWouldLoseData(_)
                | Self::BadOptions { .. }
                | Self::PrimaryLost
        )
    }

    /// Whether a part of the spec is not in effect, although the cluster runs and its state may be `ready`.
    pub(crate) fn is_unmet_spec(&self) -> bool {
        matches!(
            self,
            Self::Common(CommonProblem::CannotGrow(..))
                | Self::CannotShrink(_)
                | Self::FixedClaims(_)
                | Self::FixedSource { .. }
                | Self::NoPmmLogin(_)
                | Self::TlsStaysOn
                | Self::TlsStaysOff
        )
    }

    /// Whether the user counts on a protection that the cluster lacks. That makes the state `error` while it runs.
    pub(crate) fn is_missing_protection(&self) -> bool {
        matches!(self, Self::NotEncrypted(_) | Self::NoReplication)
    }
}

/// Something that the operator is waiting for, and expects to come by itself.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Activity {
    #[error("no primary component; waiting for every node to report its position")]
    Gathering,
    #[error("{0} is bootstrapping the cluster")]
    Bootstrapping(String),
    #[error("{0} will be forced to bootstrap once it waits and no other node's server runs")]
    AwaitingForced(String),
    #[error("new passwords will be set once the cluster is ready, and no Backup or Restore holds it")]
    RotationDeferred,
    #[error("the old passwords stay valid until every pod uses the new ones")]
    Retiring,
    #[error("the volumes are growing")]
    Resizing,
    #[error("Restore {name} waits for {waits_for}")]
    Restoring { name: String, waits_for: String },
}

impl Activity {
    /// The reason of the condition `Progressing`.
    pub(crate) fn reason(&self) -> &'static str {
        match self {
            Self::Gathering | Self::Bootstrapping(_) | Self::AwaitingForced(_) => "Bootstrapping",
            Self::RotationDeferred | Self::Retiring => "ChangingPasswords",
            Self::Resizing => "Resizing",
            Self::Restoring { .. } => "Restoring",
        }
    }
}
