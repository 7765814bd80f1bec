//! Enforces the Pod Security Standard that a namespace's label names, when a pod is created.

use itertools::Itertools;
use k8s_openapi::api::core::v1::Namespace;
use serde_json::Value;

use super::{ApiError, Object, Result, Store, Write, json::JsonExt};

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
const BASELINE_CAPABILITIES: &str =
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const SAFE_SYSCTLS: &str = "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start \
    net.ipv4.tcp_syncookies net.ipv4.ping_group_range net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time \
    net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem";
const CONFINED: &str = "RuntimeDefault Localhost";

/// The fields that a profile limits, each with the values that it may have if it is set. A path begins at the pod's
/// spec, at each `container`, or at the `context` of the pod and of each container. `*` is each item or field.
type Limits = &'static [(&'static str, &'static str)];

const BASELINE: Limits = &[
    ("hostNetwork", "false"),
    ("hostPID", "false"),
    ("hostIPC", "false"),
    ("volumes/*/hostPath", ""),
    ("container/ports/*/hostPort", "0"),
    ("container/*/httpGet/host", ""),
    ("container/*/tcpSocket/host", ""),
    ("container/lifecycle/*/*/host", ""),
    ("context/privileged", "false"),
    ("context/capabilities/add/*", BASELINE_CAPABILITIES),
    ("context/procMount", "Default"),
    ("context/appArmorProfile/type", CONFINED),
    ("context/seccompProfile/type", CONFINED),
    ("context/seLinuxOptions/type", "container_t container_init_t container_kvm_t container_engine_t"),
    ("context/seLinuxOptions/user", ""),
    ("context/seLinuxOptions/role", ""),
    ("context/sysctls/*/name", SAFE_SYSCTLS),
    ("context/windowsOptions/hostProcess", "false"),
];
const RESTRICTED: Limits = &[("context/capabilities/add/*", "NET_BIND_SERVICE"), ("context/runAsNonRoot", "true")];
const RESTRICTED_VOLUME_FIELDS: &str =
    "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";

impl Store {
    pub(super) fn check_pod_security(&self, write: &Write, pod: &Object) -> Result<()> {
        if write.kind.id != "pods" {
            return Ok(());
        }
        let namespace = self.require(self.kinds().of::<Namespace>()?.as_ref(), "", &write.namespace)?;
        let (level, spec) = (namespace.body()["metadata"]["labels"][ENFORCE].text(), &pod.body()["spec"]);
        let violations = match level {
            "baseline" => beyond(BASELINE, spec),
            "restricted" => [beyond(BASELINE, spec), beyond(RESTRICTED, spec), not_restricted(spec)].concat(),
            _ => Vec::new(),
        };
        if violations.is_empty() {
            return Ok(());
        }
        let why = format!("violates PodSecurity \"{level}:latest\": {}", violations.iter().unique().join(", "));
        Err(ApiError::forbidden(&write.kind, pod.name(), why))
    }
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["initContainers"].items().iter().chain(spec["containers"].items())
}

fn values_at<'a>(spec: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('/').fold(vec![spec], |owners, step| {
        let parts = |owner: &'a Value| match (step, owner) {
            ("container", _) => containers(owner).collect(),
            ("context", _) => containers(owner).chain([owner]).map(|it| &it["securityContext"]).collect(),
            ("*", Value::Object(fields)) => fields.values().collect(),
            ("*", _) => owner.items().iter().collect(),
            _ => Vec::from_iter(owner.get(step)),
        };
        owners.into_iter().flat_map(parts).collect()
    })
}

/// Describes each value that `limits` do not allow.
fn beyond(limits: Limits, spec: &Value) -> Vec<String> {
    let violations = limits.iter().flat_map(|(path, allowed)| {
        let found =
            values_at(spec, path).into_iter().map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        let field = path.replace("context/", "securityContext/").replace("/*", "").replace('/', ".");
        found.filter(|it| !it.is_empty() && !is_among(allowed, it)).map(move |it| format!("{field} must not be {it}"))
    });
    violations.collect()
}

/// Describes the demands of the restricted profile that are not a list of allowed values.
fn not_restricted(spec: &Value) -> Vec<String> {
    let mut violations = Vec::new();
    for container in containers(spec) {
        let own = &container["securityContext"];
        let has = |field: &str| !own[field].is_null() || !spec["securityContext"][field].is_null();
        let demands = [
            (own["allowPrivilegeEscalation"] == false, "allowPrivilegeEscalation=false"),
            (own["capabilities"]["drop"].items().contains(&"ALL".into()), "capabilities.drop=[\"ALL\"]"),
            (has("runAsNonRoot"), "runAsNonRoot=true"),
            (has("seccompProfile"), "seccompProfile.type"),
        ];
        let unmet = demands.into_iter().filter(|(is_met, _)| !is_met);
        violations
            .extend(unmet.map(|(_, it)| format!("container {} must set securityContext.{it}", container["name"])));
    }
    let users = values_at(spec, "context/runAsUser");
    violations
        .extend(users.iter().any(|user| **user == 0).then(|| "securityContext.runAsUser must not be 0".to_owned()));
    let fields = spec["volumes"].items().iter().filter_map(Value::as_object).flat_map(|volume| volume.keys());
    let types = fields.filter(|field| !is_among(RESTRICTED_VOLUME_FIELDS, field));
    violations.extend(types.map(|type_| format!("no volume may be of the type {type_}")));
    violations
}
