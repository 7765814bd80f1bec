//! A pod's containers. Every container's command and every exec probe runs the agent.
//!
//! No free text from a spec goes into a command or an environment variable, where the kubelet would expand `$(NAME)`.

use k8s_openapi::{
    api::core::v1::{
        Container, ContainerPort, EnvVar, ExecAction, Lifecycle, LifecycleHandler, Probe, ResourceRequirements,
        SleepAction, TCPSocketAction, VolumeMount,
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use quorate_common::parts::{field_variable, secret_variable, variable, words};
use quorate_mysql::option_file::OptionFile;

use super::{
    Cluster,
    config_map::{CONFIG_INI, MY_CNF},
    port, security, sizes,
};
use crate::{
    engine::{NodeType, OPERATOR_ID},
    keys,
    layout::{self, AGENT, env},
    parameters,
};

/// The failure threshold of a startup probe that never restarts its container. Loading rows and recovering from a crash
/// take as long as the data needs, and a restart would only begin them again.
const NEVER: i32 = i32::MAX;
/// How long a deleted server keeps serving. kube-proxy still sends it new connections for a moment, and once the pod has
/// gone, those would wait for their timeout.
const SECONDS_TO_LEAVE_SERVICES: i64 = 5;

pub(super) struct Containers<'a> {
    pub cluster: &'a Cluster<'a>,
    pub node_type: NodeType,
    /// The volume mounts of the main container.
    pub mounts: &'a [VolumeMount],
}

impl Containers<'_> {
    pub(super) fn init(&self) -> Vec<Container> {
        let initialiser = (self.node_type == NodeType::Server).then(|| self.initialiser());
        [self.installer()].into_iter().chain(initialiser).collect()
    }

    pub(super) fn main(&self) -> Container {
        let Cluster { names, snapshot, .. } = self.cluster;
        let mut main = self.with_program("run", format!("{}-container", self.node_type));
        main.ports = Some(vec![ContainerPort { container_port: port(self.node_type), ..ContainerPort::default() }]);
        match self.node_type {
            NodeType::Management => {
                let socket = TCPSocketAction { host: None, port: IntOrString::Int(port(self.node_type)) };
                main.startup_probe = Some(Probe { period_seconds: Some(1), failure_threshold: Some(60), ..probe(20) });
                main.readiness_probe = Some(Probe { tcp_socket: Some(socket), ..Probe::default() });
                // The kubelet may mount an outdated `config.ini` from its cache, so the agent waits for this version.
                main.env.get_or_insert_default().push(variable(env::CONFIG_VERSION, snapshot.config_version));
            }
            // The probe fails while the management nodes are down, although queries still work. It is therefore used
            // only as a startup probe.
            NodeType::Data => {
                main.startup_probe =
                    Some(Probe { period_seconds: Some(2), failure_threshold: Some(NEVER), ..probe(2) });
                let stop = LifecycleHandler { exec: Some(agent("stop")), ..LifecycleHandler::default() };
                main.lifecycle = Some(Lifecycle { pre_stop: Some(stop), ..Lifecycle::default() });
                main.env.get_or_insert_default().extend([
                    variable(env::KEY_ID, &snapshot.key_id),
                    variable(env::LAYOUT_ID, parameters::layout_id(&snapshot.spec.data_node.config)),
                    secret_variable(env::READER_PASSWORD, names.operator_secret(), keys::READER_PASSWORD),
                ]);
            }
            NodeType::Server => {
                main.startup_probe =
                    Some(Probe { period_seconds: Some(2), failure_threshold: Some(NEVER), ..probe(5) });
                main.readiness_probe = Some(probe(5));
                let sleep = Some(SleepAction { seconds: SECONDS_TO_LEAVE_SERVICES });
                let wait = LifecycleHandler { sleep, ..LifecycleHandler::default() };
                main.lifecycle = Some(Lifecycle { pre_stop: Some(wait), ..Lifecycle::default() });
            }
        }
        main
    }

    /// Builds the init container that copies the agent from the operator's image into the pod.
    fn installer(&self) -> Container {
        let is_written = |mount: &&VolumeMount| [layout::AGENT_DIRECTORY, layout::WORK].contains(&&*mount.mount_path);
        let snapshot = self.cluster.snapshot;
        Container {
            name: layout::INSTALLER.to_owned(),
            image: Some(snapshot.agent_image(self.node_type).to_owned()),
            image_pull_policy: Some("IfNotPresent".to_owned()),
            command: Some(words([layout::AGENT_SOURCE, "install"])),
            env: Some(self.environment()),
            volume_mounts: Some(self.mounts.iter().filter(is_written).cloned().collect()),
            resources: Some(self.resources()),
            security_context: security::of_container(snapshot.platform.hardening, security::Root::ReadOnly),
            ..Container::default()
        }
    }

    /// Builds the init container that initialises a server's data directory. No other container gets root's password or
    /// the operator's.
    fn initialiser(&self) -> Container {
        let Cluster { names, snapshot, .. } = self.cluster;
        let mut initialiser = self.with_program("initialise", "mysqld-init-container".to_owned());
        initialiser.env.get_or_insert_default().extend([
            secret_variable(env::ROOT_PASSWORD, snapshot.root_secret(names), keys::PASSWORD),
            secret_variable(env::OPERATOR_PASSWORD, names.operator_secret(), keys::PASSWORD),
            secret_variable(env::READER_PASSWORD, names.operator_secret(), keys::READER_PASSWORD),
        ]);
        initialiser
    }

    /// Builds a container that runs the agent in NDB's image, and passes it the node's command line.
    fn with_program(&self, verb: &str, name: String) -> Container {
        let snapshot = self.cluster.snapshot;
        let root = if self.node_type == NodeType::Server { security::Root::Writable } else { security::Root::ReadOnly };
        Container {
            name,
            image: Some(snapshot.spec.image.clone()),
            image_pull_policy: Some(format!("{:?}", snapshot.spec.image_pull_policy)),
            command: Some([words([AGENT, verb, "--"]), self.program()].concat()),
            env: Some(self.environment()),
            volume_mounts: Some(self.mounts.to_vec()),
            resources: Some(self.resources()),
            security_context: security::of_container(snapshot.platform.hardening, root),
            ..Container::default()
        }
    }

    /// Returns the part of the node's command line that is the same for every ordinal. The agent adds the rest.
    fn program(&self) -> Vec<String> {
        let snapshot = self.cluster.snapshot;
        let (mut program, verbose) = match self.node_type {
            NodeType::Management => {
                let file = format!("{}/{CONFIG_INI}", layout::CONFIG);
                let options = ["/usr/sbin/ndb_mgmd", "-f", &file, "--initial", "--nodaemon", "--config-cache=0"];
                (words(options), words(["-v"]))
            }
            NodeType::Data => {
                (words(["/usr/sbin/ndbmtd", "-c", &self.connect_string(), "--foreground"]), words(["-v"]))
            }
            NodeType::Server => (self.server(), words(["--ndb-extra-logging=99", "--log-error-verbosity=3"])),
        };
        if snapshot.platform.debug {
            program.extend(verbose);
        }
        program
    }

    fn server(&self) -> Vec<String> {
        let servers = self.cluster.snapshot.spec.servers();
        let mut program = words(["mysqld"]);
        // The server accepts `--defaults-file` only as its first option.
        program.extend(servers.my_cnf.as_ref().map(|_| format!("--defaults-file={}/{MY_CNF}", layout::MY_CNF)));
        program.extend([
            "--ndbcluster".to_owned(),
            format!("--ndb-connectstring={}", self.connect_string()),
            "--user=mysql".to_owned(),
            format!("--datadir={}", layout::DATA),
            format!("--ndb-cluster-connection-pool={}", servers.connection_pool_size),
            format!("--ssl-cert={}/{}", layout::TLS, keys::CERTIFICATE),
            format!("--ssl-key={}/{}", layout::TLS, keys::CERTIFICATE_KEY),
        ]);
        // The command line overrides `myCnf`, so these options are passed only if `myCnf` does not set them.
        let my_cnf = OptionFile::read(servers.my_cnf.as_deref().unwrap_or_default());
        if !my_cnf.sets("ssl_ca") {
            program.push(format!("--ssl-ca={}/{}", layout::TLS, keys::AUTHORITY));
        }
        // With the server's own default, a plain `CREATE TABLE` would create a table that exists only in this pod.
        if !my_cnf.sets("default_storage_engine") {
            program.push("--default-storage-engine=NDBCLUSTER".to_owned());
        }
        program
    }

    fn environment(&self) -> Vec<EnvVar> {
        let snapshot = self.cluster.snapshot;
        let mut variables = vec![
            field_variable(env::POD_IP, "status.podIP"),
            field_variable(env::POD_NAME, "metadata.name"),
            field_variable(env::POD_NAMESPACE, "metadata.namespace"),
            variable(env::CONNECT_STRING, format!("nodeid={OPERATOR_ID},{}", self.connect_string())),
            variable(env::DOMAIN, &snapshot.platform.domain),
            variable(env::HEADLESS_SERVICES, snapshot.has_headless_services),
            variable(env::REDUNDANCY, snapshot.spec.redundancy()),
        ];
        if self.node_type == NodeType::Server {
            variables.push(variable(env::POOL_SIZE, snapshot.spec.servers().connection_pool_size));
        }
        variables
    }

    fn connect_string(&self) -> String {
        let Cluster { names, snapshot, .. } = self.cluster;
        names.management_hosts(snapshot.spec.redundancy(), &snapshot.dns()).join(",")
    }

    /// Returns the user's requests and limits, with a default memory request. The init containers get the same, which
    /// adds nothing to the pod's total and satisfies a ResourceQuota. `claims` is dropped, because the pod has no
    /// ResourceClaims to refer to.
    fn resources(&self) -> ResourceRequirements {
        sizes::requirements(&self.cluster.snapshot.spec, self.node_type)
    }
}

fn agent(verb: &str) -> ExecAction {
    ExecAction { command: Some(words([AGENT, verb])) }
}

fn probe(timeout_seconds: i32) -> Probe {
    Probe { exec: Some(agent("probe")), timeout_seconds: Some(timeout_seconds), ..Probe::default() }
}
