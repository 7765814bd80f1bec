//! The sidecar that reports to Percona Monitoring and Management.

use std::ops::RangeInclusive;

use k8s_openapi::{
    api::core::v1::{Container, ContainerPort, EnvVar, HTTPGetAction, Lifecycle, LifecycleHandler, Probe, Volume},
    apimachinery::pkg::util::intstr::IntOrString,
};
use quorate_common::parts::{field_variable, mount, secret_variable};

use super::{
    Inputs, SecretData, given,
    pieces::{exec, secret_keys, variable},
    pod::{self, BIN},
};
use crate::{
    cluster::{Cluster, Component, Part},
    engine::Account,
    layout,
};

pub(super) const CONTAINER: &str = "pmm-client";

const PORT: i32 = 7777;
const EXPORTER_PORTS: RangeInclusive<i32> = 30100..=30105;

// Keys of the users Secret.
const TOKEN: &str = "pmmservertoken";
const API_KEY: &str = "pmmserverkey";
const PASSWORD: &str = "pmmserver";
/// The keys with which the client can log in. The first selects PMM 3, and the others PMM 2.
pub(crate) const LOGIN_KEYS: [&str; 3] = [TOKEN, API_KEY, PASSWORD];
/// The key with the CA of the PMM server's certificate, for a CA that the system does not trust.
const AUTHORITY: &str = "pmmserverca";

const AUTHORITY_VOLUME: &str = "pmm-server-ca";
const AUTHORITY_DIRECTORY: &str = "/etc/pmm-server-ca";

const UNREGISTER: &str = "pmm-admin unregister --force";
const REMOVE_NODE: &str =
    r#"pmm-admin inventory remove node --force "$(pmm-admin status | awk '/^Node ID/ { print $NF }')""#;

/// The pre-run script for proxy pods that have no init container, and so no agent. HAProxy's metrics need no password.
const PROXY_PRE_RUN: &str = r#"pmm-admin status --wait=10s &&
pmm-admin add "$DB_TYPE" $PMM_ADMIN_CUSTOM_PARAMS --metrics-mode=push --skip-connection-check \
  --cluster="$CLUSTER_NAME" "$PMM_AGENT_SETUP_NODE_NAME" &&
pmm-admin annotate --service-name="$PMM_AGENT_SETUP_NODE_NAME" 'Service restarted'"#;

/// How the client logs in to the PMM server.
struct Login<'a> {
    user: &'a str,
    key: &'static str,
}

pub(crate) fn is_wanted(cluster: &Cluster) -> bool {
    cluster.spec.pmm.enabled && cluster.since(1, 9)
}

/// Whether `users` has no key with which the client could log in.
pub(crate) fn lacks_login(users: &SecretData) -> bool {
    !LOGIN_KEYS.iter().any(|key| has_value(users, key))
}

fn has_value(users: &SecretData, key: &str) -> bool {
    users.get(key).is_some_and(|value| !value.0.is_empty())
}

/// Builds the PMM sidecar. Returns `None` unless PMM is enabled and the users Secret has a key to log in with.
pub(super) fn container(cluster: &Cluster, part: &Part, inputs: &Inputs) -> Option<Container> {
    let pmm = &cluster.spec.pmm;
    let logins = [
        Login { user: layout::PMM_TOKEN_USER, key: TOKEN },
        Login { user: "api_key", key: API_KEY },
        Login { user: &pmm.server_user, key: PASSWORD },
    ];
    let login = logins.into_iter().find(|login| is_wanted(cluster) && has_value(&inputs.users, login.key))?;

    let mut env = [
        client_variables(cluster, &login),
        agent_variables(cluster, &login, inputs),
        service_variables(cluster, part.component),
        start_variables(cluster, part.component),
    ]
    .concat();
    let mut mounts = Vec::from_iter(has_agent(cluster, part.component).then(|| mount(BIN, layout::DATA)));
    if authority_volume(cluster, inputs).is_some() {
        // Both PMM's own programs and our agent read this variable.
        env.push(variable("SSL_CERT_FILE", format!("{AUTHORITY_DIRECTORY}/{AUTHORITY}")));
        mounts.push(mount(AUTHORITY_VOLUME, AUTHORITY_DIRECTORY));
    }
    let port = |container_port| ContainerPort { container_port, ..ContainerPort::default() };
    let inherited = given(&cluster.database.section.resources).filter(|_| !cluster.since(1, 10));
    let unregister = if cluster.since(1, 13) { UNREGISTER } else { REMOVE_NODE };
    let pre_stop = LifecycleHandler { exec: exec(&["bash", "-c", unregister]), ..Default::default() };
    Some(Container {
        name: CONTAINER.to_owned(),
        image: Some(pmm.image.clone()),
        image_pull_policy: pod::pull_policy(&pmm.image_pull_policy),
        resources: given(&pmm.resources).or(inherited),
        security_context: pmm.container_security_context.clone(),
        ports: Some([PORT].into_iter().chain(EXPORTER_PORTS).map(port).collect()),
        env: Some(env),
        env_from: cluster.since(1, 14).then(|| pod::env_from(cluster, part.component)),
        liveness_probe: Some(liveness()),
        lifecycle: Some(Lifecycle { pre_stop: Some(pre_stop), ..Lifecycle::default() }),
        volume_mounts: given(&mounts),
        ..Container::default()
    })
}

/// Builds the volume with the PMM server's CA, or returns `None` if the users Secret has none.
pub(super) fn authority_volume(cluster: &Cluster, inputs: &Inputs) -> Option<Volume> {
    has_value(&inputs.users, AUTHORITY)
        .then(|| secret_keys(AUTHORITY_VOLUME, &cluster.names.internal_secret, &[AUTHORITY]))
}

/// Whether the pod has the init container that delivers our agent.
fn has_agent(cluster: &Cluster, component: Component) -> bool {
    cluster.since(1, 13) || component == Component::Database
}

fn liveness() -> Probe {
    let path = Some("/local/Status".to_owned());
    Probe {
        http_get: Some(HTTPGetAction { path, port: IntOrString::Int(PORT), ..Default::default() }),
        initial_delay_seconds: Some(60),
        timeout_seconds: Some(5),
        period_seconds: Some(10),
        ..Probe::default()
    }
}

fn client_variables(cluster: &Cluster, login: &Login) -> Vec<EnvVar> {
    let pmm = &cluster.spec.pmm;
    let mut env = vec![variable("PMM_SERVER", &pmm.server_host)];
    if !pmm.server_user.is_empty() {
        env.push(variable("PMM_USER", login.user));
        env.push(secret_variable("PMM_PASSWORD", &cluster.names.internal_secret, login.key));
    }
    env.extend([
        variable("CLIENT_PORT_LISTEN", PORT),
        variable("CLIENT_PORT_MIN", EXPORTER_PORTS.start()),
        variable("CLIENT_PORT_MAX", EXPORTER_PORTS.end()),
        field_variable("POD_NAME", "metadata.name"),
        // The original operator misspells this name, and users' own parameters may refer to it.
        field_variable("POD_NAMESPASE", "metadata.namespace"),
    ]);
    env
}

fn agent_variables(cluster: &Cluster, login: &Login, inputs: &Inputs) -> Vec<EnvVar> {
    let prefix = inputs.env_secret.as_ref().and_then(|secret| secret.get("PMM_PREFIX"));
    let prefix = if cluster.since(1, 14) && prefix.is_some_and(|it| !it.0.is_empty()) { "$(PMM_PREFIX)" } else { "" };
    let directory = if login.key == TOKEN { "pmm" } else { "pmm2" };
    vec![
        variable("PMM_AGENT_SERVER_ADDRESS", &cluster.spec.pmm.server_host),
        variable("PMM_AGENT_SERVER_USERNAME", login.user),
        secret_variable("PMM_AGENT_SERVER_PASSWORD", &cluster.names.internal_secret, login.key),
        variable("PMM_AGENT_LISTEN_PORT", PORT),
        variable("PMM_AGENT_PORTS_MIN", EXPORTER_PORTS.start()),
        variable("PMM_AGENT_PORTS_MAX", EXPORTER_PORTS.end()),
        variable("PMM_AGENT_CONFIG_FILE", format!("/usr/local/percona/{directory}/config/pmm-agent.yaml")),
        variable("PMM_AGENT_SERVER_INSECURE_TLS", 0),
        variable("PMM_AGENT_LISTEN_ADDRESS", "0.0.0.0"),
        variable("PMM_AGENT_SETUP_METRICS_MODE", "push"),
        variable("PMM_AGENT_SETUP", 1),
        variable("PMM_AGENT_SETUP_FORCE", 1),
        variable("PMM_AGENT_SETUP_NODE_TYPE", "container"),
        variable("PMM_AGENT_SETUP_NODE_NAME", format!("{prefix}$(POD_NAMESPASE)-$(POD_NAME)")),
    ]
}

/// Returns the variables that describe the service which the pre-run script registers with PMM.
fn service_variables(cluster: &Cluster, component: Component) -> Vec<EnvVar> {
    let user = Account::Monitor.name();
    let password = |name| secret_variable(name, &cluster.names.internal_secret, user);
    let (mut env, port, parameters) = match component {
        Component::Database => (
            vec![variable("DB_TYPE", "mysql"), variable("DB_ARGS", "--query-source=perfschema")],
            layout::ADMIN_PORT,
            cluster.spec.pmm.pxc_params.as_str(),
        ),
        Component::Proxy => (
            vec![variable("DB_TYPE", "haproxy"), variable("MONITOR_USER", user), password("MONITOR_PASSWORD")],
            layout::MYSQL_PORT,
            "--listen-port=8404",
        ),
    };
    env.extend([
        variable("DB_USER", user),
        password("DB_PASSWORD"),
        variable("DB_CLUSTER", "pxc"),
        variable("DB_HOST", "localhost"),
        variable("DB_PORT", port),
        variable("CLUSTER_NAME", &cluster.names.resource),
        variable("PMM_ADMIN_CUSTOM_PARAMS", parameters),
    ]);
    env
}

fn start_variables(cluster: &Cluster, component: Component) -> Vec<EnvVar> {
    let delivered = format!("{}/pmm-prerun.sh", layout::DATA);
    let mut env = vec![
        variable("PMM_AGENT_PRERUN_SCRIPT", if has_agent(cluster, component) { &delivered } else { PROXY_PRE_RUN }),
        // This makes the client retry when it cannot register. Otherwise it would exit and make the pod unready.
        variable("PMM_AGENT_SIDECAR", true),
        variable("PMM_AGENT_SIDECAR_SLEEP", 5),
    ];
    env.extend(cluster.since(1, 14).then(|| variable("PMM_AGENT_PATHS_TEMPDIR", "/tmp")));
    env
}
