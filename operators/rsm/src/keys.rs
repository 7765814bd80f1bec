//! The labels, annotations and other names that the operator puts on objects. They are stored in users' clusters, so
//! none may change.

pub(crate) const MANAGER: &str = "quorate-rsm";
pub(crate) const FINALIZER: &str = "rsm.workloads.kubeblocks.io/finalizer";

// Labels of children.
pub(crate) const MANAGED_BY: &str = "workloads.kubeblocks.io/managed-by";
pub(crate) const MANAGED_BY_VALUE: &str = "ReplicatedStateMachine";
pub(crate) const INSTANCE: &str = "workloads.kubeblocks.io/instance";
pub(crate) const GENERATION: &str = "rsm.workloads.kubeblocks.io/controller-generation";
pub(crate) const JOB_TYPE: &str = "rsm.workloads.kubeblocks.io/job-type";
pub(crate) const JOB_SCENARIO: &str = "rsm.workloads.kubeblocks.io/job-scenario";
pub(crate) const JOB_HANDLED: &str = "rsm.workloads.kubeblocks.io/job-handled";

/// The value of `app.kubernetes.io/managed-by` on the Jobs, pods and claims of Backups and Restores.
pub(crate) const BACKUPS_MANAGED_BY: &str = "rsm-operator";

/// The annotation of a claim of pod 0 that was made for a Restore: the Restore's UID.
pub(crate) const MADE_FOR_RESTORE: &str = "quorate.dev/made-for-restore";

/// The annotation of an RSM that asks for a switchover.
pub(crate) const SWITCHOVER: &str = "quorate.dev/switchover";

// Labels of pods.
pub(crate) const ROLE: &str = "kubeblocks.io/role";
pub(crate) const ACCESS_MODE: &str = "rsm.workloads.kubeblocks.io/access-mode";

/// The annotation of a pod template that holds the protocol version which the operator expects of the agent.
pub(crate) const AGENT_PROTOCOL: &str = "quorate.dev/agent-protocol";

// Annotations of pods: see `RoleMarks`.
pub(crate) const ROLE_VERSION: &str = "apps.kubeblocks.io/last-role-snapshot-version";
pub(crate) const ROLE_TIME: &str = "rsm.workloads.kubeblocks.io/last-report-time";
pub(crate) const ROLE_TERM: &str = "rsm.workloads.kubeblocks.io/last-report-term";
pub(crate) const ROLE_LOST_AT: &str = "rsm.workloads.kubeblocks.io/role-lost-at";
pub(crate) const OVERRULED_CLAIM: &str = "rsm.workloads.kubeblocks.io/overruled-claim";
pub(crate) const CONTESTED: &str = "rsm.workloads.kubeblocks.io/contested";
