//! Validates a spec before anything else uses it, and applies its defaults. Each error names the field and says how to
//! fix it.

mod notes;
mod pods;
mod services;
#[cfg(test)]
mod tests;

use kube::ResourceExt;
use quorate_common::{FieldError, FieldErrors, Stored, names, quantity};
use quorate_mysql::option_file::OptionFile;

pub(crate) use notes::overridden_options;

use crate::{
    cluster::{Cluster, Component, Names, Part, Platform, TlsPolicy, UpdateStrategy, Version, memory, or},
    crd::{
        MAX_ENTRIES, MAX_NAME_LENGTH, MAX_SIZE, PLATFORMS, PULL_POLICIES, PerconaXtraDBCluster, Section, Spec,
        UPDATE_STRATEGIES,
    },
    keys,
    resources::Storage,
    settings::Settings,
};

/// The error messages that are shared with the CRD's validation rules.
pub(crate) mod remedy {
    pub(crate) const NAME: &str = "must be at most 22 lower-case letters, digits or inner dashes, and start with a \
                                   letter, because Services and pods are named after it";
    pub(crate) const DATABASE: &str = "add the section pxc, with an image and a volumeSpec";
    pub(crate) const VERSION: &str = "give a release such as 1.14.0, or leave it out";
    pub(crate) const IMAGE: &str = "an image is required";
    pub(crate) const VOLUME: &str = "give volumeSpec a persistentVolumeClaim, a hostPath or an emptyDir";
    pub(crate) const STORAGE: &str = "give the claim a size in resources.requests.storage";
    pub(crate) const NEW_CLUSTER: &str = "remove wsrep_new_cluster, since only the operator starts a cluster";
    pub(crate) const ONE_BOUND: &str = "set minAvailable or maxUnavailable, not both";
}

/// Returns the validated form of `resource`, or else all of its errors.
pub(crate) fn cluster<'a>(
    resource: &'a Stored<PerconaXtraDBCluster>,
    settings: &'a Settings,
    detected: Platform,
) -> Result<Cluster<'a>, Vec<FieldError>> {
    let spec = resource.spec.as_ref().map_err(|undecodable| vec![undecodable.clone()])?;
    let database = spec.pxc.as_ref().ok_or_else(|| vec![FieldError::new("spec.pxc", remedy::DATABASE)])?;
    let version = Version::parse(or(&spec.cr_version, Version::DEFAULT));
    let version = version.ok_or_else(|| vec![FieldError::new("spec.crVersion", remedy::VERSION)])?;

    let mut errors = FieldErrors::default();
    let mut database = part(spec, Component::Database, database, &mut errors);
    let proxy = spec.haproxy.as_ref().filter(|section| section.enabled);
    let proxy = proxy.map(|section| part(spec, Component::Proxy, section, &mut errors));
    let options = OptionFile::read(&database.configuration);
    errors.unless_failed(options.flaw().map_or(Ok(()), Err), "spec.pxc.configuration");
    errors.require(!options.sets("wsrep_new_cluster"), "spec.pxc.configuration", remedy::NEW_CLUSTER);
    database.configuration = options.text().to_owned();
    let auto_config = memory_limit(database.section).map(|limit| memory::auto_config(limit, &options));
    let mut cluster = Cluster {
        names: Names::of(resource),
        namespace: resource.metadata.namespace.as_deref().unwrap_or_default(),
        uid: resource.metadata.uid.as_deref().unwrap_or_default(),
        spec,
        settings,
        version,
        platform: spec.platform.parse().unwrap_or(detected),
        paused: spec.pause,
        init_image: or(&spec.init_container.image, or(&spec.init_image, &settings.init_image)),
        auto_config: errors.unless_failed(auto_config.transpose(), "spec.pxc.resources.limits.memory"),
        proxy_protocol: options.sets("proxy_protocol_networks"),
        tls: match (spec.tls.enabled, &spec.tls.issuer_conf) {
            (Some(false), _) => TlsPolicy::Off,
            (_, Some(_)) => TlsPolicy::CertManager,
            (_, None) => TlsPolicy::SelfSigned,
        },
        has_ephemeral_data: matches!(Storage::of(database.section), Some(Storage::EmptyDir(_))),
        may_discard_data: resource.annotations().get(keys::DISCARD_DATA).is_some_and(|value| value == "true"),
        database,
        proxy,
        notes: Vec::new(),
    };

    check(&cluster, &mut errors);
    cluster.notes = notes::all(&cluster);
    errors.or(cluster)
}

fn part<'a>(spec: &Spec, component: Component, section: &'a Section, errors: &mut FieldErrors) -> Part<'a> {
    let at = format!("spec.{}", component.name());
    let size = section.size.unwrap_or_default();
    errors.require((0..=MAX_SIZE).contains(&size), format!("{at}.size"), format!("must be from 0 to {MAX_SIZE}"));
    let configuration = memory::expand(&section.configuration, memory_limit(section));
    Part {
        component,
        section,
        size: safe_size(spec, component, size.unsigned_abs()),
        update_strategy: spec.update_strategy.parse().unwrap_or(UpdateStrategy::SmartUpdate),
        configuration: errors.unless_failed(configuration, &format!("{at}.configuration")),
    }
}

fn safe_size(spec: &Spec, component: Component, size: u32) -> u32 {
    match component {
        _ if spec.allow_unsafe_configurations => size,
        Component::Database if spec.unsafe_flags.pxc_size => size,
        Component::Proxy if spec.unsafe_flags.proxy_size => size,
        Component::Database if size <= 3 => 3,
        Component::Database => 5,
        Component::Proxy => size.max(2),
    }
}

/// Returns the section's memory limit in bytes. Kubernetes treats a limit of 0 as no limit.
fn memory_limit(section: &Section) -> Option<u64> {
    quantity::whole(&section.resources.limits.as_ref()?.get("memory")?.0).filter(|bytes| *bytes > 0)
}

fn check(cluster: &Cluster, errors: &mut FieldErrors) {
    let (spec, name) = (cluster.spec, &cluster.names.resource);
    errors.require(name.len() <= MAX_NAME_LENGTH && names::is_service_name(name), "metadata.name", remedy::NAME);
    errors.one_of(&spec.platform, PLATFORMS, "spec.platform");
    errors.one_of(&spec.update_strategy, UPDATE_STRATEGIES, "spec.updateStrategy");
    let unsupported = "ProxySQL is not supported; set this to false and enable haproxy";
    errors.require(!spec.proxysql.enabled, "spec.proxysql.enabled", unsupported);

    check_secrets(&cluster.names, errors);
    check_sans(&spec.tls.sans, errors);
    errors.image(cluster.init_image, "spec.initContainer.image");
    if let Some(resources) = &spec.init_container.resources {
        errors.resources(resources, "spec.initContainer.resources");
    }
    spec.metrics.iter().for_each(|metrics| metrics.check(errors));
    if spec.pmm.enabled {
        errors.image(&spec.pmm.image, "spec.pmm.image");
        errors.one_of(&spec.pmm.image_pull_policy, PULL_POLICIES, "spec.pmm.imagePullPolicy");
        errors.resources(&spec.pmm.resources, "spec.pmm.resources");
    }
    for part in cluster.parts() {
        pods::check(cluster, part, errors);
    }
    services::check(cluster, errors);
}

fn check_secrets(names: &Names, errors: &mut FieldErrors) {
    let [database_env, proxy_env] = Component::ALL.map(|component| names.env_secret(component));
    let given = [
        ("spec.secretsName", &names.users_secret),
        ("spec.sslSecretName", &names.ssl_secret),
        ("spec.sslInternalSecretName", &names.ssl_internal_secret),
    ];
    let remedy = |name: &str| format!("the operator keeps {name} for itself; rename it");
    // A Secret with the same name as a StatefulSet is read as that component's configuration.
    let configurations = names.configurations();
    for (field, name) in [("spec.pxc.envVarsSecret", database_env), ("spec.haproxy.envVarsSecret", proxy_env)] {
        errors.require(!configurations.contains(&name), field, remedy(&name));
    }
    let reserved: Vec<_> =
        [&names.internal_secret, &names.agent_secret, &names.ca_secret].into_iter().chain(&configurations).collect();
    for (field, name) in given {
        errors.object_name(name, field);
        errors.require(!reserved.contains(&name), field, remedy(name));
    }
}

fn check_sans(sans: &[String], errors: &mut FieldErrors) {
    errors.at_most(sans.len(), MAX_ENTRIES, "spec.tls.SANs");
    for (i, san) in sans.iter().enumerate() {
        let host = san.strip_prefix("*.").unwrap_or(san).to_ascii_lowercase();
        let holds = names::is_dns_subdomain(&host) || san.parse::<std::net::IpAddr>().is_ok();
        errors.require(holds, format!("spec.tls.SANs[{i}]"), "give a DNS name or an IP address");
    }
}
