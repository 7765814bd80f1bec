//! What a pod needs before its containers can start: their environment, and the objects behind its volumes.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{ConfigMap, Container, EnvVarSource, PersistentVolumeClaim, Pod, Secret, Volume};
use kube::ResourceExt;

use crate::{
    api::Topology,
    control::{
        access::{Access, namespace},
        pods,
    },
};

type Variables = BTreeMap<String, String>;

#[derive(Clone, Copy)]
enum Source {
    ConfigMap,
    Secret,
}

/// Why a volume cannot be mounted.
pub(super) struct MountFailure {
    /// In the words of a container's waiting message.
    pub(super) cause: String,
    /// In the words of a `FailedMount` Event.
    pub(super) event: String,
}

/// Errors are in the words of a container's waiting message.
pub(super) struct Resolver<'a> {
    pub(super) api: &'a Access,
    pub(super) pod: &'a Pod,
}

impl Resolver<'_> {
    /// The UIDs of the pod's claims, if every volume can be mounted.
    pub(super) fn mount(&self) -> Result<Vec<String>, MountFailure> {
        let mut uids = Vec::new();
        for volume in self.pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten()) {
            let name = &volume.name;
            self.require_sources(volume).map_err(|cause| MountFailure {
                event: format!("MountVolume.SetUp failed for volume {name:?} : {cause}"),
                cause,
            })?;
            let Some(claim) = volume.persistent_volume_claim.as_ref().map(|it| &it.claim_name) else { continue };
            uids.push(self.claim_uid(claim).map_err(|cause| MountFailure {
                event: format!(
                    "Unable to attach or mount volumes: unmounted volumes=[{name}], unattached volumes=[], \
                     failed to process volumes=[{name}]: error processing PVC {}/{claim}: {cause}",
                    namespace(self.pod)
                ),
                cause,
            })?);
        }
        Ok(uids)
    }

    fn require_sources(&self, volume: &Volume) -> Result<(), String> {
        if let Some(source) = &volume.config_map {
            self.data(Source::ConfigMap, &source.name, source.optional)?;
        }
        if let Some(source) = &volume.secret {
            self.data(Source::Secret, source.secret_name.as_deref().unwrap_or_default(), source.optional)?;
        }
        for projection in volume.projected.iter().flat_map(|it| it.sources.iter().flatten()) {
            if let Some(source) = &projection.config_map {
                self.data(Source::ConfigMap, &source.name, source.optional)?;
            }
            if let Some(source) = &projection.secret {
                self.data(Source::Secret, &source.name, source.optional)?;
            }
        }
        Ok(())
    }

    fn claim_uid(&self, name: &str) -> Result<String, String> {
        match self.api.get::<PersistentVolumeClaim>(namespace(self.pod), name) {
            None => Err(format!("persistentvolumeclaim {name:?} not found")),
            Some(claim) if Topology::awaited_by(&claim).is_some() => Err("PVC is not bound".to_owned()),
            Some(claim) => Ok(claim.uid().unwrap_or_default()),
        }
    }

    pub(super) fn environments(&self) -> Result<BTreeMap<String, Variables>, String> {
        let containers = pods::init_containers(self.pod).iter().chain(pods::containers(self.pod));
        containers.map(|container| Ok((container.name.clone(), self.environment(container)?))).collect()
    }

    fn environment(&self, container: &Container) -> Result<Variables, String> {
        let mut variables = Variables::new();
        for from in container.env_from.iter().flatten() {
            let data = match (&from.config_map_ref, &from.secret_ref) {
                (Some(source), _) => self.data(Source::ConfigMap, &source.name, source.optional)?,
                (_, Some(source)) => self.data(Source::Secret, &source.name, source.optional)?,
                _ => continue,
            };
            let prefix = from.prefix.as_deref().unwrap_or_default();
            variables.extend(data.into_iter().map(|(key, value)| (format!("{prefix}{key}"), value)));
        }
        for variable in container.env.iter().flatten() {
            let value = match &variable.value_from {
                Some(source) => self.value(source)?,
                None => Some(expand(variable.value.as_deref().unwrap_or_default(), &variables)),
            };
            variables.extend(value.map(|value| (variable.name.clone(), value)));
        }
        Ok(variables)
    }

    fn value(&self, from: &EnvVarSource) -> Result<Option<String>, String> {
        let (source, kind, name, key, optional) =
            match (&from.config_map_key_ref, &from.secret_key_ref, &from.field_ref) {
                (Some(from), ..) => (Source::ConfigMap, "ConfigMap", &from.name, &from.key, from.optional),
                (_, Some(from), _) => (Source::Secret, "Secret", &from.name, &from.key, from.optional),
                (.., Some(from)) => return self.field(&from.field_path).map(Some),
                _ => return Ok(None),
            };
        match self.data(source, name, optional)?.remove(key) {
            None if optional != Some(true) => {
                Err(format!("couldn't find key {key} in {kind} {}/{name}", namespace(self.pod)))
            }
            value => Ok(value),
        }
    }

    fn data(&self, source: Source, name: &str, optional: Option<bool>) -> Result<Variables, String> {
        let namespace = namespace(self.pod);
        let decoded = |secret: &Secret| {
            secret
                .data
                .iter()
                .flatten()
                .map(|(key, bytes)| (key.clone(), String::from_utf8_lossy(&bytes.0).into_owned()))
                .collect()
        };
        let (kind, data) = match source {
            Source::ConfigMap => (
                "configmap",
                self.api.get::<ConfigMap>(namespace, name).map(|map| map.data.clone().unwrap_or_default()),
            ),
            Source::Secret => ("secret", self.api.get::<Secret>(namespace, name).map(|secret| decoded(&secret))),
        };
        data.or_else(|| (optional == Some(true)).then(Variables::new))
            .ok_or_else(|| format!("{kind} {name:?} not found"))
    }

    /// The downward API.
    fn field(&self, path: &str) -> Result<String, String> {
        let pod = self.pod;
        let (spec, status) = (pod.spec.as_ref(), pod.status.as_ref());
        let subscript = path.strip_suffix("']").and_then(|path| path.split_once("['"));
        let value = match subscript.unwrap_or((path, "")) {
            ("metadata.name", _) => pod.metadata.name.as_ref(),
            ("metadata.namespace", _) => pod.metadata.namespace.as_ref(),
            ("metadata.uid", _) => pod.metadata.uid.as_ref(),
            ("metadata.labels", key) => pod.labels().get(key),
            ("metadata.annotations", key) => pod.annotations().get(key),
            ("spec.nodeName", _) => spec.and_then(|spec| spec.node_name.as_ref()),
            ("spec.serviceAccountName", _) => spec.and_then(|spec| spec.service_account_name.as_ref()),
            ("status.podIP" | "status.podIPs", _) => status.and_then(|status| status.pod_ip.as_ref()),
            ("status.hostIP" | "status.hostIPs", _) => status.and_then(|status| status.host_ip.as_ref()),
            _ => return Err(format!("field label not supported: {path}")),
        };
        Ok(value.cloned().unwrap_or_default())
    }
}

/// Replaces each `$(NAME)` of an earlier variable. `$$` stands for `$`, and an unknown reference stays as it is.
fn expand(text: &str, variables: &Variables) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let reference = after.strip_prefix('(').and_then(|inside| inside.split_once(')'));
        let known = reference.and_then(|(name, tail)| Some((variables.get(name)?.as_str(), tail)));
        let (replacement, tail) = known.unwrap_or(("$", after.strip_prefix('$').unwrap_or(after)));
        expanded.extend([before, replacement]);
        rest = tail;
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("$(A)-$(A)", "1-1")]
    #[case("$(B) $A $(A", "$(B) $A $(A")]
    #[case("$$(A) $", "$(A) $")]
    fn expansion(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(expand(text, &Variables::from([("A".into(), "1".into())])), expected);
    }
}
