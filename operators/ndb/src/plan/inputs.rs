//! The Secrets and ConfigMaps that a spec refers to.

use quorate_common::{FieldError, FieldErrors};
use quorate_core::Password;

use crate::{agent, crd::Spec, engine::NO_KEY, keys, observe::Observed, secrets, validate};

/// The longest password that `caching_sha2_password` accepts.
const ROOT_BYTES: usize = 256;

/// A spec whose Secrets and ConfigMaps all exist.
pub(crate) struct Inputs {
    /// The spec, with the keys of its init scripts listed explicitly.
    pub spec: Spec,
    pub encryption: Option<Password>,
}

impl Inputs {
    pub(super) fn key_id(&self, operator: &Password) -> String {
        self.encryption.as_ref().map_or(NO_KEY.to_owned(), |password| secrets::id(operator, &[password.expose()]))
    }
}

pub(crate) fn resolve(spec: &Spec, observed: &Observed) -> Result<Inputs, Vec<FieldError>> {
    let (mut spec, mut errors) = (spec.tidied(), FieldErrors::default());

    let field = "spec.tdeSecretName";
    let stored = spec.tde_secret_name.as_ref().and_then(|name| password(&mut errors, observed, field, name));
    let encryption = stored.and_then(|stored| {
        let checked = agent::check_encryption_password(stored.expose().as_bytes());
        checked.map(Password::new).map_err(|why| errors.require(false, field, format!("its password {why}"))).ok()
    });

    let (field, name) = ("spec.mysqlNode.rootPasswordSecretName", &spec.servers().root_password_secret_name);
    if let Some(root) = name.as_ref().and_then(|name| password(&mut errors, observed, field, name)) {
        let remedy = format!("give a password of up to {ROOT_BYTES} bytes, with no NUL");
        errors.require(root.expose().len() <= ROOT_BYTES && !root.expose().contains('\0'), field, remedy);
    }

    for (name, chosen) in spec.mysql_node.iter_mut().flat_map(|servers| &mut servers.init_scripts) {
        let (field, found) = (format!("spec.mysqlNode.initScripts.{name}"), observed.config_maps.get(name));
        errors.require(found.is_some(), &field, format!("there is no ConfigMap {name}; create it"));
        let Some(found) = found else { continue };
        let texts = found.data.iter().flat_map(|data| data.keys());
        let keys: Vec<_> = texts.chain(found.binary_data.iter().flat_map(|data| data.keys())).cloned().collect();
        for key in chosen.iter() {
            errors.require(keys.contains(key), &field, format!("ConfigMap {name} has no key {key}; add it"));
        }
        if chosen.is_empty() {
            *chosen = keys;
        }
    }
    if let Some(servers) = &mut spec.mysql_node {
        // A volume with an empty key list would mount every key, under file names that are not run.
        servers.init_scripts.retain(|_, keys| !keys.is_empty());
    }
    // The keys that were filled in have not been checked yet.
    validate::check_scripts(spec.servers(), &mut errors);
    errors.or(Inputs { spec, encryption })
}

fn password(errors: &mut FieldErrors, observed: &Observed, field: &str, name: &str) -> Option<Password> {
    let password = observed.password(name, keys::PASSWORD);
    let remedy = match observed.secrets.get(name) {
        None => format!("there is no Secret {name}; create it, with the key {}", keys::PASSWORD),
        Some(_) => format!("Secret {name} has no text under the key {}; add it", keys::PASSWORD),
    };
    errors.require(password.is_some(), field, remedy);
    password
}
