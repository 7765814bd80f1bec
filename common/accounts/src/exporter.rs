//! The sidecar that runs Prometheus' `mysqld_exporter`, and its account.

use std::sync::LazyLock;

use k8s_openapi::{
    api::core::v1::{Capabilities, Container, ContainerPort, ResourceRequirements, SeccompProfile, SecurityContext},
    apimachinery::pkg::api::resource::Quantity,
};
use quorate_common::{
    FieldErrors,
    parts::{secret_variable, words},
    schema::embedded,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{User, passwords_secret};

/// The sidecar's name.
pub const CONTAINER: &str = "mysqld-exporter";
/// The image that `make images` builds.
pub const IMAGE: &str = "quorate.invalid/mysqld-exporter:0.17";
/// The chart's PodMonitors select the port by this name.
const PORT_NAME: &str = "mysqld-metrics";
const PORT: i32 = 9104;

/// Its account, which can read no table and log in only from the server's own pod.
pub(crate) static USER: LazyLock<User> = LazyLock::new(|| User {
    name: "quorate-exporter".to_owned(),
    hosts: words(["127.0.0.1"]),
    grants: words(["PROCESS"]),
    ..User::default()
});

/// Prometheus metrics of the database servers.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Metrics {
    /// Runs `mysqld_exporter` beside each server, on port 9104. Changing this restarts the servers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub enabled: bool,
    /// An image whose entrypoint is `mysqld_exporter` 0.15 or later. By default the operator's setting decides.
    pub image: Option<String>,
    /// Its requests and limits. By default it requests 10m of CPU and 32 MiB, and is limited to 1 CPU and 128 MiB.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "embedded::<ResourceRequirements>")]
    pub resources: Option<ResourceRequirements>,
}

impl Metrics {
    /// Returns the section if it asks for the exporter.
    pub fn wanted(section: Option<&Self>) -> Option<&Self> {
        section.filter(|metrics| metrics.enabled)
    }

    /// Returns its image, or else the `default`.
    pub fn image_or<'a>(&'a self, default: &'a str) -> &'a str {
        self.image.as_deref().filter(|image| !image.is_empty()).unwrap_or(default)
    }

    /// Adds the mistakes in the section.
    pub fn check(&self, errors: &mut FieldErrors) {
        errors.image(self.image_or(IMAGE), "spec.metrics.image");
        self.resources.iter().for_each(|resources| errors.resources(resources, "spec.metrics.resources"));
    }

    /// Builds the sidecar. It has no probes, so that a server is never taken out of its Services for its metrics.
    pub fn container(&self, cluster: &str, default_image: &str, uses_tls: bool) -> Container {
        let user = format!("--mysqld.username={}", USER.name);
        // The status of replication between clusters would need another privilege.
        let mut args = words(["--mysqld.address=127.0.0.1:3306", &user, "--no-collect.slave_status"]);
        // A server may insist on TLS. There is nothing to verify, since the connection never leaves the pod.
        args.extend(uses_tls.then(|| "--tls.insecure-skip-verify".to_owned()));
        let port = ContainerPort { name: Some(PORT_NAME.to_owned()), container_port: PORT, ..ContainerPort::default() };
        Container {
            name: CONTAINER.to_owned(),
            image: Some(self.image_or(default_image).to_owned()),
            image_pull_policy: Some("IfNotPresent".to_owned()),
            args: Some(args),
            env: Some(vec![secret_variable("MYSQLD_EXPORTER_PASSWORD", passwords_secret(cluster), &USER.name)]),
            ports: Some(vec![port]),
            resources: Some(self.resources.clone().unwrap_or_else(default_resources)),
            security_context: Some(restricted()),
            ..Container::default()
        }
    }
}

fn default_resources() -> ResourceRequirements {
    let amounts = |cpu: &str, memory: &str| {
        Some([("cpu", cpu), ("memory", memory)].map(|(name, it)| (name.to_owned(), Quantity(it.to_owned()))).into())
    };
    ResourceRequirements { requests: amounts("10m", "32Mi"), limits: amounts("1", "128Mi"), claims: None }
}

/// Returns a security context that meets the Pod Security Standard `restricted` in a pod that does not run as root.
fn restricted() -> SecurityContext {
    SecurityContext {
        allow_privilege_escalation: Some(false),
        capabilities: Some(Capabilities { drop: Some(words(["ALL"])), add: None }),
        read_only_root_filesystem: Some(true),
        seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".to_owned(), localhost_profile: None }),
        ..SecurityContext::default()
    }
}
