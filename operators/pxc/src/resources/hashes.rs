//! The pod template annotations that restart pods when an input changes that they read only at startup.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Container;

use super::{Inputs, SecretData, config_maps::configuration_key, hook_script};
use crate::{
    cluster::{Cluster, Component, Part},
    crd::Pairs,
    keys,
};

const DIGITS: usize = 32;
/// Anyone who can list pods sees the passwords' digest, so it is kept too short to confirm a guessed password.
const PASSWORD_DIGITS: usize = 8;

type Files<'a> = BTreeMap<&'a str, &'a [u8]>;

pub(super) fn annotations(cluster: &Cluster, part: &Part, inputs: &Inputs, containers: &[Container]) -> Pairs {
    let env_secret = inputs.env_secret.as_ref().filter(|_| cluster.since(1, 9));
    let passwords = passwords_in_variables(cluster, &inputs.users, containers);
    let tls = inputs.tls.as_ref().filter(|_| part.component == Component::Database);
    let hashes = [
        (
            keys::CONFIGURATION_HASH,
            inputs.configuration_hash.clone().or_else(|| Some(configuration_hash(cluster, part, inputs))),
        ),
        (keys::ENV_SECRET_HASH, env_secret.map(|secret| digest(&files(secret), DIGITS))),
        (keys::PASSWORDS_HASH, (!passwords.is_empty()).then(|| digest(&passwords, PASSWORD_DIGITS))),
        (keys::SSL_HASH, tls.map(|tls| tls.ssl.clone())),
        (keys::SSL_INTERNAL_HASH, tls.and_then(|tls| tls.ssl_internal.clone())),
    ];
    hashes.into_iter().filter_map(|(key, hash)| Some((key.to_owned(), hash?))).collect()
}

/// Returns the digest of the files with which a component's pods would start now.
pub(crate) fn configuration_hash(cluster: &Cluster, part: &Part, inputs: &Inputs) -> String {
    digest(&configuration(cluster, part, inputs), DIGITS)
}

fn configuration<'a>(cluster: &'a Cluster, part: &'a Part, inputs: &'a Inputs) -> Files<'a> {
    let mut mounted = match (&inputs.config_secret, &inputs.foreign_config_map) {
        (Some(secret), _) => files(secret),
        (None, Some(foreign)) => foreign.iter().map(|(key, text)| (key.as_str(), text.as_bytes())).collect(),
        (None, None) => Files::from([(configuration_key(part.component), part.configuration.as_bytes())]),
    };
    if part.component == Component::Database {
        // These names cannot collide with the user's, because a Secret or ConfigMap key has no slash.
        mounted.extend(hook_script(cluster, part).map(|script| ("/hook", script.as_bytes())));
        mounted.extend(cluster.auto_config.as_ref().map(|file| ("/auto", file.as_bytes())));
    }
    mounted
}

/// Returns the passwords that `containers` get through environment variables. Only these need a restart when they
/// change, because the kubelet updates a mounted Secret.
fn passwords_in_variables<'a>(cluster: &Cluster, users: &'a SecretData, containers: &[Container]) -> Files<'a> {
    let is_users = |secret: &String| [&cluster.names.internal_secret, &cluster.names.users_secret].contains(&secret);
    let holds = |container: &Container, key: &str| {
        let mut single =
            container.env.iter().flatten().filter_map(|it| it.value_from.as_ref()?.secret_key_ref.as_ref());
        let mut whole = container.env_from.iter().flatten().filter_map(|it| it.secret_ref.as_ref());
        single.any(|it| it.key == key && is_users(&it.name)) || whole.any(|it| is_users(&it.name))
    };
    files(users).into_iter().filter(|(key, _)| containers.iter().any(|container| holds(container, key))).collect()
}

fn files(secret: &SecretData) -> Files<'_> {
    secret.iter().map(|(key, value)| (key.as_str(), value.0.as_slice())).collect()
}

fn digest(files: &Files, digits: usize) -> String {
    let mut bytes = Vec::new();
    for (name, content) in files {
        bytes.extend(format!("{name}\0{}\0", content.len()).as_bytes());
        bytes.extend(*content);
    }
    quorate_core::text::digest(&bytes, digits)
}
