//! Reports which parts of a valid spec are adjusted or ignored, so that nothing is ignored silently.

use quorate_mysql::option_file::OptionFile;
use serde_json::Value;

use crate::{
    cluster::{Cluster, Component, Part, TlsPolicy, Version},
    crd::{Others, Section},
    layout, pmm_flags,
    resources::{self, Storage},
};

/// The most names that one message lists.
const LISTED: usize = 10;
const PERCONA_OPERATOR: &str = "percona-xtradb-cluster-operator";

pub(super) fn all(cluster: &Cluster) -> Vec<String> {
    let mut notes = lacking(cluster);
    if cluster.spec.pmm.enabled && !resources::wants_pmm(cluster) {
        notes.push("spec.pmm is ignored below crVersion 1.9.0".to_owned());
    }
    if resources::wants_pmm(cluster) {
        let skipped = pmm_flags::read(&cluster.spec.pmm.pxc_params).skipped;
        notes.extend(sentence("in spec.pmm.pxcParams, these are not acted on", skipped));
    }
    notes.extend(older_agents(cluster));
    notes.extend(init_image_without_agent(cluster));
    notes.extend(proxy_image_without_programs(cluster));
    notes.extend(overridden_options("spec.pxc.configuration", &cluster.database.configuration));
    for part in cluster.parts() {
        notes.extend(adjusted_size(part));
        notes.extend(adjusted_pods(cluster, part));
    }
    notes.extend(cluster.proxy.as_ref().and_then(|proxy| passed_over_service_fields(cluster, proxy.section)));
    notes.extend(cluster.backups().weaknesses());
    notes.extend(sentence("these fields are not acted on", unknown_fields(cluster)));
    notes
}

fn lacking(cluster: &Cluster) -> Vec<String> {
    let (spec, database) = (cluster.spec, cluster.database.section);
    let upgrades = !["", "disabled", "never"].contains(&spec.upgrade_options.apply.to_ascii_lowercase().as_str());
    let own_certificates = format!("have it write the Secret {} yourself", cluster.names.ssl_secret);
    let requests = [
        (spec.logcollector.enabled, "logcollector", "the servers log to their containers' output"),
        (!spec.vault_secret_name.is_empty(), "vaultSecretName", "data at rest is not encrypted"),
        (upgrades, "upgradeOptions", "images change only when you change them"),
        (spec.enable_cr_validation_webhook, "enableCRValidationWebhook", "the CRD's own rules refuse bad manifests"),
        (
            database.expose.enabled && !database.expose.load_balancer_ip.is_empty(),
            "pxc.expose.loadBalancerIP",
            "the pods' Services cannot share one address",
        ),
        (
            cluster.tls == TlsPolicy::CertManager,
            "tls.issuerConf",
            &format!("the operator does not drive cert-manager, so {own_certificates}"),
        ),
    ];
    let asked = requests.into_iter().filter(|(asked, ..)| *asked);
    asked.map(|(_, field, outcome)| format!("spec.{field} is not supported: {outcome}")).collect()
}

/// Returns a note for each image in the spec that holds an agent from an older release. An image that the spec names is
/// not updated when the operator is upgraded.
fn older_agents(cluster: &Cluster) -> Vec<String> {
    const RELEASE: &str = env!("CARGO_PKG_VERSION");
    let is_older = |image: &str, name: &str| {
        let (found, tag) = name_and_tag(image);
        found == name && Version::parse(tag).is_some_and(|release| Some(release) < Version::parse(RELEASE))
    };
    let proxy = cluster.proxy.as_ref().filter(|_| !cluster.runs_delivered_agent(Component::Proxy));
    let images = [
        ("haproxy.image", "pxc-haproxy", proxy.map(|proxy| proxy.section.image.as_str())),
        ("initContainer.image", "pxc-operator", cluster.names_init_image().then_some(cluster.init_image)),
    ];
    let older = images.into_iter().filter(|(_, name, image)| image.is_some_and(|image| is_older(image, name)));
    let note = |(field, name, _)| {
        format!("spec.{field} holds an older agent, which lacks this release's protections; use {name}:{RELEASE}")
    };
    older.map(note).collect()
}

fn init_image_without_agent(cluster: &Cluster) -> Option<String> {
    let field = if cluster.spec.init_container.image.is_empty() { "initImage" } else { "initContainer.image" };
    (name_and_tag(cluster.init_image).0 == PERCONA_OPERATOR).then(|| {
        format!("spec.{field} is Percona's operator, which lacks the agent that the pods run; remove this field")
    })
}

/// Returns a note on the server's options that the agent sets itself, whatever the file at `place` says.
pub(crate) fn overridden_options(place: &str, text: &str) -> Option<String> {
    let file = OptionFile::read(text);
    let options = layout::FIXED_OPTIONS.into_iter().filter(|option| file.sets(option));
    let of_provider = file.get("wsrep_provider_options").unwrap_or_default().split(';');
    let of_provider = of_provider.filter_map(|option| Some(option.split_once('=')?.0.trim()));
    let overridden = options.chain(of_provider.filter(|name| layout::RESERVED_PROVIDER_OPTIONS.contains(name)));
    sentence(&format!("in {place}, these are not acted on"), overridden.map(str::to_owned).collect())
}

/// Percona's HAProxy images from 1.16 on lack the program that the pods of an older `crVersion` run.
fn proxy_image_without_programs(cluster: &Cluster) -> Option<String> {
    let proxy = cluster.proxy.as_ref().filter(|_| !cluster.runs_delivered_agent(Component::Proxy))?;
    let (name, tag) = name_and_tag(&proxy.section.image);
    let is_newer = Version::parse(tag).is_some_and(|release| release >= Version { major: 1, minor: 16 });
    (name == "haproxy" || (name == PERCONA_OPERATOR && is_newer)).then(|| {
        "spec.haproxy.image lacks the programs that the pods run below crVersion 1.15.0; raise crVersion".to_owned()
    })
}

/// Returns the last part of an image's name, and its tag.
fn name_and_tag(image: &str) -> (&str, &str) {
    let last = image.split('@').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
    last.split_once(':').unwrap_or((last, ""))
}

fn adjusted_size(part: &Part) -> Option<String> {
    let given = part.section.size.filter(|given| given.unsigned_abs() != part.size)?;
    let flag = match part.component {
        Component::Database => "pxcSize",
        Component::Proxy => "proxySize",
    };
    let (name, size) = (part.component.name(), part.size);
    Some(format!("spec.{name}.size is {given}, but the safe size {size} is used; unsafeFlags.{flag} lifts this"))
}

fn adjusted_pods(cluster: &Cluster, part: &Part) -> Vec<String> {
    let (section, at) = (part.section, format!("spec.{}", part.component.name()));
    let mut notes = Vec::new();
    let key = section.affinity.anti_affinity_topology_key.as_str();
    let used = resources::topology_key(key).filter(|used| !key.is_empty() && *used != key);
    if let Some(used) = used.filter(|_| section.affinity.advanced.is_none()) {
        notes.push(format!("{at}.affinity.antiAffinityTopologyKey is not a known key, so {used} is used"));
    }
    if !section.hook_script.is_empty() && resources::hook_script(cluster, part).is_none() {
        notes.push(format!("{at}.hookScript is ignored below crVersion 1.11.0"));
    }
    if !section.env_vars_secret.is_empty() && !cluster.since(1, 9) {
        notes.push(format!("{at}.envVarsSecret is ignored below crVersion 1.9.0"));
    }
    let probes = resources::probes_with_ignored_numbers(cluster, part);
    notes.extend(sentence(&format!("in {at}, these have numbers that need a higher crVersion"), probes));
    let dropped = Storage::of(section).map(Storage::passed_over).unwrap_or_default();
    notes.extend(sentence(&format!("in {at}.volumeSpec.persistentVolumeClaim, these are not acted on"), dropped));
    let skipped = resources::outline(cluster, part).skipped;
    notes.extend(sentence(&format!("in {at}, these are skipped because their names are taken"), skipped));
    notes
}

/// Returns a note on the Service fields that are set but ignored. Each `crVersion` uses one of two sets of fields, and
/// takes only source ranges and annotations from the other.
fn passed_over_service_fields(cluster: &Cluster, proxy: &Section) -> Option<String> {
    let given = |fields: &[(&str, bool)]| fields.iter().filter(|it| it.1).map(|it| it.0.to_owned()).collect();
    if !cluster.since(1, 14) {
        let newer =
            [("exposePrimary", proxy.expose_primary.is_some()), ("exposeReplicas", proxy.expose_replicas.is_some())];
        return sentence(
            "in spec.haproxy, only the source ranges and annotations of these apply below crVersion 1.14.0",
            given(&newer),
        );
    }
    let older = [
        ("serviceLabels", !proxy.service_labels.is_empty()),
        ("loadBalancerIP", !proxy.load_balancer_ip.is_empty()),
        ("replicasServiceEnabled", proxy.replicas_service_enabled == Some(false)),
        ("replicasServiceLabels", !proxy.replicas_service_labels.is_empty()),
        ("replicasLoadBalancerIP", !proxy.replicas_load_balancer_ip.is_empty()),
    ];
    sentence("in spec.haproxy, exposePrimary and exposeReplicas replace these from crVersion 1.14.0", given(&older))
}

/// Returns the paths of the unknown fields that are set. The CRD preserves unknown fields, so this is also how a
/// misspelt field is reported.
fn unknown_fields(cluster: &Cluster) -> Vec<String> {
    let spec = cluster.spec;
    let mut found = Vec::new();
    let mut add = |at: &str, others: &Others| {
        found
            .extend(others.iter().filter(|(_, value)| asks_for_something(value)).map(|(key, _)| format!("{at}.{key}")));
    };
    add("spec", &spec.others);
    add("spec.initContainer", &spec.init_container.others);
    add("spec.unsafeFlags", &spec.unsafe_flags.others);
    add("spec.tls", &spec.tls.others);
    cluster.backups().unknown_fields().into_iter().for_each(|(at, others)| add(&at, others));
    if spec.pmm.enabled {
        add("spec.pmm", &spec.pmm.others);
    }
    for Part { component, section, .. } in cluster.parts() {
        let at = format!("spec.{}", component.name());
        add(&at, &section.others);
        add(&format!("{at}.affinity"), &section.affinity.others);
        add(&format!("{at}.expose"), &section.expose.others);
        add(&format!("{at}.readinessProbes"), &section.readiness_probes.others);
        add(&format!("{at}.livenessProbes"), &section.liveness_probes.others);
        section.volume_spec.iter().for_each(|volume| add(&format!("{at}.volumeSpec"), &volume.others));
        add(&format!("{at}.podDisruptionBudget"), &section.pod_disruption_budget.others);
        for (field, expose) in [("Primary", &section.expose_primary), ("Replicas", &section.expose_replicas)] {
            expose.iter().for_each(|expose| add(&format!("{at}.expose{field}"), &expose.others));
        }
    }
    found
}

fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(asks_for_something),
        Value::Bool(true) | Value::Number(_) => true,
    }
}

fn sentence(opening: &str, mut names: Vec<String>) -> Option<String> {
    if names.len() > LISTED {
        let more = names.drain(LISTED..).count();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty()).then(|| format!("{opening}: {}", names.join(", ")))
}
