//! An in-memory Kubernetes for testing [kube-rs](https://kube.rs) controllers in virtual time.
//!
//! The controller runs unchanged on an ordinary [`kube::Client`], with its real watchers and caches. On tokio's paused
//! clock, minutes of cluster life take a fraction of a second.
//! The simulator reads no wall clock, and draws numbers only from a seed that you give it, so a run repeats.
//!
//! ```
//! use std::time::Duration;
//!
//! use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Pod};
//! use kube::Api;
//! use quorate_simulator::Cluster;
//!
//! # #[tokio::main(flavor = "current_thread", start_paused = true)]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let cluster = Cluster::start();
//! let web: StatefulSet = serde_json::from_value(serde_json::json!({
//!     "metadata": { "name": "web" },
//!     "spec": {
//!         "replicas": 3,
//!         "selector": { "matchLabels": { "app": "web" } },
//!         "template": {
//!             "metadata": { "labels": { "app": "web" } },
//!             "spec": { "containers": [{ "name": "web", "image": "web:1" }] },
//!         },
//!     },
//! }))?;
//! Api::default_namespaced(cluster.client()).create(&Default::default(), &web).await?;
//!
//! cluster.settle(Duration::from_secs(30), Duration::from_secs(600)).await?;
//! assert_eq!(cluster.list::<Pod>("default").len(), 3);
//! # Ok(())
//! # }
//! ```
//!
//! # Testing a controller
//!
//! 1. [`load`](Cluster::load) the CRDs and roles that you ship, or create them through [`Cluster::client`] and
//!    [`grant`](Cluster::grant).
//! 2. Start it with [`Cluster::supervise`], which starts it again after a crash. On another version of kube, use
//!    [`Cluster::supervise_with`] and wrap an [`ApiService`].
//! 3. Act as a user would, [`settle`](Cluster::settle), and look with [`get`](Cluster::get) and
//!    [`list`](Cluster::list).
//! 4. Hand the same test to an [`Explorer`], which plays it again with a crash, a failed write or a misbehaving watch
//!    at each of the controller's writes, or with several such mishaps from each of many [seeds](Explorer::search).
//!
//! The example `website` does all four. If your crate does not choose a version of Kubernetes in `k8s-openapi` 0.29,
//! turn on this crate's feature `v1_34`.
//!
//! # Layers
//!
//! 1. **The API server** ([`Cluster::api_only`]) follows Kubernetes 1.34, and one suite of several hundred cases passes
//!    on both: lists, watches, selectors, all four kinds of patch with field ownership, the status, scale and eviction
//!    subresources, finalizers, defaults, validation, CRDs with CEL rules, quotas, impersonation, and RBAC for a
//!    [`Connection`]. It also has discovery, OpenAPI v3 and tables, and reads protobuf. It serves every built-in kind,
//!    and has the defaults and rules of Namespace, Node, Pod, Service, ConfigMap, Secret, ServiceAccount, Event (both
//!    APIs), PersistentVolumeClaim, Deployment, ReplicaSet, DaemonSet, StatefulSet, Job, EndpointSlice, Lease,
//!    PodDisruptionBudget, ResourceQuota, roles and their bindings.
//! 2. **Cluster behaviour** ([`Cluster::start`]): the Deployment, ReplicaSet, DaemonSet, StatefulSet, Job,
//!    EndpointSlice, disruption, namespace, claim, quota and node controllers, aggregated roles,
//!    taint-based eviction, garbage collection of
//!    objects and of pods, a volume provisioner, a scheduler and a kubelet.
//! 3. **Models** of what runs in the pods, which you supply through [`Model`] and [`Process`].
//!
//! A request takes 2 ms, a watch event 5 ms, a built-in controller 10 ms and a container's start 500 ms. So a cache can
//! be stale, as in a real cluster, and a hot loop cannot hold the paused clock still. A watch can resume until a change
//! that it missed is five minutes old. Like the real one, the kubelet records at most 25 Events about a pod at once,
//! and then one every five minutes.
//!
//! A deleted namespace refuses new objects at once. Five seconds later its pods are deleted, and everything else when
//! they have gone. Services draw their addresses from 10.96.0.0/16 and their node ports from 30000-32767.
//!
//! # Machines
//!
//! The nodes `node-1` to `node-3` are in the zones `zone-1` to `zone-3`, and [`Cluster::add_node`] adds more. A node
//! falls silent when it is [stopped](Cluster::stop_node) or [cut](Cluster::partition) from the [`CONTROL_PLANE`].
//!
//! | When | What happens |
//! |---|---|
//! | After 40 s of silence | The node's Ready condition is Unknown, it has the `node.kubernetes.io/unreachable` taints, and its pods are not Ready |
//! | 300 s later, or as a pod's tolerations say | The pod is deleted, and stays terminating. Nothing is evicted while every node is silent |
//! | Within 20 s of the taint `node.kubernetes.io/out-of-service` | The terminating pods of a node that is not Ready are removed |
//! | 40 to 60 s after the Node is deleted | Its pods are removed |
//! | When the machine is back in contact | It registers again if it must, publishes its pods' status, and kills those that no longer exist |
//!
//! A model asks [`Cluster::reaches`] whether two machines can talk, and [`Connection::run_on`] puts a controller on one.
//! [`Cluster::use_local_volumes`] and [`Cluster::use_zonal_volumes`] tie new claims to a node or a zone.
//!
//! # Limits
//!
//! These are refused with an error that says so:
//!
//! - Other subresources than `status`, `scale`, `eviction` and `binding`, and a built-in kind's older versions.
//! - A body over 3 MiB, an object that nests more than 100 deep, and a CRD whose schema nests more than 64 deep.
//! - A CEL expression with more than 1,000 operators and dots, or that nests more than 100 deep.
//! - A CRD that needs a conversion webhook, and a quota with a `scopeSelector`.
//! - A second cluster IP for a Service, and a DaemonSet's `maxSurge`.
//! - Indexed Jobs, and a Job's `podFailurePolicy`, `successPolicy` and `managedBy`.
//!
//! These differ from a real cluster:
//!
//! - Validation of the built-in kinds covers the common mistakes, not every rule. An error's code, reason and field are
//!   mostly the real server's, but its wording may not be. Unknown fields are dropped with no warning. A Secret's
//!   value must be base64, where a real server also takes a list of numbers.
//! - The other built-in kinds, such as CronJob and Ingress, are only checked against their schemas and stored. They get
//!   no defaults. Webhooks, admission policies, LimitRanges and APIServices have no effect, and a warning says so.
//! - A CEL rule's cost is estimated as on a real server for the values of the schema. For a computed value, such as the
//!   result of `split`, the estimate may be lower. There is no limit on the cost at run time.
//! - The formats `email`, `uri`, `hostname` and `creditcard` may be judged otherwise in rare spellings.
//! - Two CRDs may have the same kind in one group. The entries of `managedFields` all name the version that is read, and
//!   a watch goes on when its CRD is deleted.
//! - A pod gets no token volume or priority, and its service account, PriorityClass and RuntimeClass need not exist. Its
//!   default tolerations apply, but are not written into it. An update may set its `nodeName` once.
//! - Pod Security heeds only a namespace's label `enforce`, and applies the latest rules for Linux to new pods.
//! - A namespace gets no `default` ServiceAccount or `kube-root-ca.crt`, and no conditions while it terminates.
//! - Most of the `system:` roles are absent, so a binding to one is not taken for an escalation. No token is valid.
//! - A watch from a future resource version gets a 410 instead of waiting.
//! - Every version of every object stays in memory, unless you [bound the history](Cluster::bound_history).
//! - The scheduler ignores resources and ports, never preempts, and has no default spread constraints. Among nodes that
//!   score alike, it takes the one with the fewest pods.
//! - Nodes have no Leases, evictions from them are not rate-limited, and volumes need no attaching or detaching. A Node
//!   that was created through the API works, but never registers again. Events never expire.
//! - A cut loses all traffic in both directions. A request that it stalls is carried out when the cut heals, unless the
//!   client has given up.
//! - A NetworkPolicy is only stored: it gets no defaults, and stops no traffic.
//! - A DaemonSet's pods are created with their `nodeName`, and bypass the scheduler.
//! - A Deployment's Progressing condition skips the passing reasons `NewReplicaSetCreated`, `FoundNewReplicaSet` and
//!   `DeploymentResumed`.
//! - A claim binds at once and has no PersistentVolume, unless local or zonal volumes are in use. Its StorageClass has
//!   no say in that. It takes 10 seconds to grow, and growth is refused only if it names a StorageClass that exists and
//!   lacks `allowVolumeExpansion`. A PersistentVolume that you create gets no defaults, and only a claim that names it.
//! - A LoadBalancer Service gets no address. Pods and Services have only IPv4 addresses, there are no legacy
//!   Endpoints, and the controller does not split a slice that is large.
//! - A pod's containers start and stop together, and init containers succeed at once. Even the first restart waits
//!   for the back-off. The longest `preStop` `sleep` delays SIGTERM for all of them. A startup probe that runs out
//!   of tries kills them with no grace. Other lifecycle hooks, liveness probes, readiness gates, `resourceFieldRef` and
//!   a pod's `activeDeadlineSeconds` have no effect, and editing a pod's image restarts nothing.
//! - The built-in controllers never see stale data, and record Events only for failures.

mod api;
mod change;
mod clock;
mod cluster;
mod connection;
mod control;
mod explore;
mod faults;
mod grant;
mod ids;
mod load;
mod machines;
mod model;
mod network;
mod pace;
mod settle;
mod supervise;
mod sync;

pub use api::ApiService;
pub use change::{Actor, Change, Verb};
pub use cluster::Cluster;
pub use connection::Connection;
pub use explore::{EndState, Exploration, Explorer, Failure, Mishap, ParsePlanError, Plan};
pub use faults::{FaultError, WriteFailure};
pub use load::LoadError;
pub use model::{Model, PodContext, Process};
pub use network::CONTROL_PLANE;
pub use settle::SettleError;
