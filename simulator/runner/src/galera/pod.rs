//! The processes of a database pod and of an HAProxy pod, as the kubelet sees them.

use std::time::Duration;

use async_trait::async_trait;
use k8s_openapi::api::core::v1::{ConfigMap, Container};
use kube::ResourceExt;
use quorate_pxc::engine::Account;
use quorate_simulator::{PodContext, Process};
use tokio::time::{Instant, sleep};

use super::{Galera, Key, database::Database, host::Host, node::Ordinal};
use crate::{options, scenario::Fault};

const DATA: &str = "/var/lib/mysql";
/// Kubelets bring a changed Secret each in its own time. Real ones take up to a minute or two.
const LEAST_LAG: Duration = Duration::from_secs(8);
const LAG_STEP: Duration = Duration::from_secs(3);
const FAILURE_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Node,
    Proxy,
    /// Either, if it cannot start.
    Broken,
}

pub(super) struct Containers {
    galera: Galera,
    context: PodContext,
    key: Key,
    ordinal: Ordinal,
    uid: String,
    part: Part,
    /// The container that is modelled. Sidecars pass their probes.
    main: String,
}

impl Containers {
    /// Starts them, if `context` is a pod of a `PerconaXtraDBCluster`.
    pub(super) fn start(galera: &Galera, context: &PodContext) -> Option<Self> {
        let pod = context.pod();
        let label = |key: &str| pod.labels().get(&format!("app.kubernetes.io/{key}"));
        label("managed-by").filter(|it| *it == "percona-xtradb-cluster-operator")?;
        let (key, component) = ((pod.namespace()?, label("instance")?.clone()), label("component")?);
        let main = pod.spec.as_ref()?.containers.iter().find(|container| container.name == *component)?;
        let ordinal: Ordinal = pod.name_any().rsplit_once('-')?.1.parse().ok()?;
        let (part, turn) = match component.as_str() {
            "pxc" => (Part::Node, ordinal % 3),
            "haproxy" => (Part::Proxy, 3 + ordinal % 2),
            _ => return None,
        };
        let mut host = Host::read(context, main, LEAST_LAG + LAG_STEP * turn)?;
        // A container that has a command runs the init container's agent, and any other the one in its image.
        let source =
            pod.spec.as_ref()?.init_containers.iter().flatten().find(|_| main.command.is_some()).unwrap_or(main);
        host.has_old_agent = galera.has_fault(Fault::OldAgent, source.image.as_deref().unwrap_or_default());
        let (uid, option_error) = (host.uid.clone(), option_error(context, &key));
        let uses_tls = context.env(&main.name)?.get("PXC_TLS").is_some_and(|it| it == "true");
        let keeps_logs = context.env(&main.name)?.contains_key("PXC_PITR") && !host.has_old_agent;
        let is_broken = galera.has_fault(Fault::BrokenImage, main.image.as_deref().unwrap_or_default())
            || (uses_tls && host.authority().is_none());
        let part = if is_broken { Part::Broken } else { part };

        galera.attach(context.cluster());
        galera.change(&key, |database| match part {
            Part::Node => {
                let volume = lasting_volume(context, main).unwrap_or_else(|| host.uid.clone());
                database.start_node(ordinal, host, volume, uses_tls);
                database
                    .nodes
                    .entry(ordinal)
                    .and_modify(|node| (node.option_error, node.keeps_logs) = (option_error, keeps_logs));
            }
            Part::Proxy => drop(database.proxies.insert(ordinal, host)),
            Part::Broken => {}
        });
        Some(Self {
            galera: galera.clone(),
            context: context.clone(),
            key,
            ordinal,
            uid,
            part,
            main: main.name.clone(),
        })
    }

    /// An agent whose server has refused its options keeps reading them.
    fn recheck_options(&self) {
        let refusing = |it: &Database| it.node_in(&self.uid).filter(|node| it.nodes[node].option_error.is_some());
        let ordinal = self.galera.state.lock().databases.get(&self.key).and_then(refusing);
        if let Some(ordinal) = ordinal.filter(|_| option_error(&self.context, &self.key).is_none()) {
            self.galera.change(&self.key, |database| {
                database.nodes.entry(ordinal).and_modify(|node| node.option_error = None);
                database.start_over(ordinal, Instant::now());
            });
        }
    }
}

fn option_error(context: &PodContext, (namespace, name): &Key) -> Option<String> {
    let files = context.cluster().get::<ConfigMap>(namespace, &format!("{name}-pxc"))?.data?;
    let unknown = files.values().flat_map(|text| text.lines()).find(|line| line.starts_with(options::UNKNOWN))?;
    Some(format!("mariadbd: unknown variable '{unknown}'"))
}

/// What names the data directory, if it outlives the pod.
fn lasting_volume(context: &PodContext, main: &Container) -> Option<String> {
    let spec = context.pod().spec.as_ref()?;
    let (mount, volumes) =
        (main.volume_mounts.as_ref()?.iter().find(|it| it.mount_path == DATA)?, spec.volumes.as_ref()?);
    let mut claims = volumes.iter().filter(|it| it.persistent_volume_claim.is_some()).zip(context.claim_uids());
    claims.find(|(volume, _)| volume.name == mount.name).map(|(_, uid)| uid.clone()).or_else(|| {
        let directory = volumes.iter().find(|volume| volume.name == mount.name)?.host_path.as_ref()?;
        Some(format!("{}:{}", spec.node_name.as_ref()?, directory.path))
    })
}

#[async_trait]
impl Process for Containers {
    async fn run(&self) -> i32 {
        let _kill = Kill(self);
        if self.part == Part::Broken {
            sleep(FAILURE_TIME).await;
            return 1;
        }
        self.context.terminating().await;
        if self.part == Part::Node {
            let drain = self.galera.change(&self.key, |it| it.node_in(&self.uid).map(|node| it.drain(node)));
            sleep(drain.unwrap_or_default()).await;
            self.galera.change(&self.key, |it| it.node_in(&self.uid).into_iter().for_each(|node| it.stop_node(node)));
        }
        0
    }

    async fn probe(&self, container: &str) -> Result<(), String> {
        self.recheck_options();
        let state = self.galera.state.lock();
        let is_ready = state.databases.get(&self.key).is_some_and(|database| match self.part {
            Part::Node => database
                .node_in(&self.uid)
                .and_then(|ordinal| database.nodes.get(&ordinal))
                .is_some_and(|node| node.report.state.is_primary() && database.lets_in(&node.host, Account::Monitor)),
            Part::Proxy => database.proxies.get(&self.ordinal).is_some_and(|proxy| database.has_writer_for(proxy)),
            Part::Broken => false,
        });
        if is_ready || container != self.main { Ok(()) } else { Err("monitor cannot run a query".to_owned()) }
    }
}

/// Takes the processes away, however the pod's run ends.
struct Kill<'a>(&'a Containers);

impl Drop for Kill<'_> {
    fn drop(&mut self) {
        let Containers { galera, key, uid, part, .. } = self.0;
        galera.change(key, |database| match part {
            Part::Node => database.node_in(uid).into_iter().for_each(|node| database.kill_node(node)),
            Part::Proxy => database.proxies.retain(|_, proxy| proxy.uid != *uid),
            Part::Broken => {}
        });
    }
}
