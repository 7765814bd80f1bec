//! The annotations that restart pods when something changes that they read only as they start.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Container;
use quorate_common::names;

use super::{Inputs, SecretData, config_maps::configuration_key, hook_script};
use crate::{
    cluster::{Cluster, Component, Part},
    crd::Pairs,
    keys,
};

const DIGITS: usize = 32;
/// Whoever may list pods sees this digest, so it is too short to confirm a guess at a password.
const PASSWORD_DIGITS: usize = 8;

type Files<'a> = BTreeMap<&'a str, &'a [u8]>;

pub(super) fn annotations(cluster: &Cluster, part: &Part, inputs: &Inputs, containers: &[Container]) -> Pairs {
    let env_secret = inputs.env_secret.as_ref().filter(|_| cluster.since(1, 9));
    let passwords = passwords_in_variables(cluster, &inputs.users, containers);
    let tls = inputs.tls.as_ref().filter(|_| part.component == Component::Database);
    let hashes = [
        (keys::CONFIGURATION_HASH, Some(digest(&configuration(cluster, part, inputs), DIGITS))),
        (keys::ENV_SECRET_HASH, env_secret.map(|secret| digest(&files(secret), DIGITS))),
        (keys::PASSWORDS_HASH, (!passwords.is_empty()).then(|| digest(&passwords, PASSWORD_DIGITS))),
        (keys::SSL_HASH, tls.map(|tls| tls.ssl.clone())),
        (keys::SSL_INTERNAL_HASH, tls.and_then(|tls| tls.ssl_internal.clone())),
    ];
    hashes.into_iter().filter_map(|(key, hash)| Some((key.to_owned(), hash?))).collect()
}

fn configuration<'a>(cluster: &'a Cluster, part: &'a Part, inputs: &'a Inputs) -> Files<'a> {
    let mut mounted = match (&inputs.config_secret, &inputs.foreign_config_map) {
        (Some(secret), _) => files(secret),
        (None, Some(foreign)) => foreign.iter().map(|(key, text)| (key.as_str(), text.as_bytes())).collect(),
        (None, None) => Files::from([(configuration_key(part.component), part.configuration.as_bytes())]),
    };
    if part.component == Component::Database {
        // No key of the user's has a slash.
        mounted.extend(hook_script(cluster, part).map(|script| ("/hook", script.as_bytes())));
        mounted.extend(cluster.auto_config.as_ref().map(|file| ("/auto", file.as_bytes())));
    }
    mounted
}

/// A mounted password follows its Secret, but one in a variable is fixed for the container's life.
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
    names::digest(&bytes, digits)
}
