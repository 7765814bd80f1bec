//! ConfigMaps and Secrets.

use k8s_openapi::{
    ByteString,
    api::core::v1::{ConfigMap, Secret},
};
use serde_json::{Map, Value, json};

use super::strings;
use crate::api::{Kind, Object, Store, json::JsonExt, kind::Rules, names::Syntax, problems::Problems};

const MAX_BYTES: usize = 1024 * 1024;

pub(super) fn config_map() -> Kind {
    Kind { short_names: strings(["cm"]), ..Kind::typed::<ConfigMap>(ConfigMapRules) }
}

pub(super) fn secret() -> Kind {
    Kind { selectable: strings(["type"]), ..Kind::typed::<Secret>(SecretRules) }
}

struct ConfigMapRules;

impl Rules for ConfigMapRules {
    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        validate_data(new, old, problems);
        let Some(map) = new.typed::<ConfigMap>() else { return };
        let is_binary_too = |key: &&String| map.binary_data.as_ref().is_some_and(|binary| binary.contains_key(*key));
        for key in map.data.iter().flat_map(|data| data.keys()).filter(is_binary_too) {
            problems.invalid(format_args!("data[{key}]"), key, "duplicate of key present in binaryData");
        }
        let text = map.data.iter().flatten().map(|(_, text)| text.len());
        if text.chain(map.binary_data.iter().flatten().map(|(_, bytes)| bytes.0.len())).sum::<usize>() > MAX_BYTES {
            problems.too_long("[]", MAX_BYTES);
        }
    }
}

struct SecretRules;

impl Rules for SecretRules {
    fn default(&self, secret: &mut Value) {
        secret.set_default("type", "Opaque");
        let Some(Value::Object(texts)) = secret.unset("stringData") else { return };
        for (key, text) in texts {
            secret.child("data").set(&key, json!(ByteString(text.text().into())));
        }
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        validate_data(new, old, problems);
        if let Some(old) = old {
            problems.immutable("type", &new.body()["type"], &old.body()["type"]);
        }
        let needed: &[&str] = match new.body()["type"].text() {
            "kubernetes.io/tls" => &["tls.crt", "tls.key"],
            "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
            "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
            _ => &[],
        };
        for key in needed.iter().filter(|key| new.body()["data"][key].is_null()) {
            problems.required(format_args!("data[{key}]"), "");
        }
        let Some(secret) = new.typed::<Secret>() else { return };
        if secret.data.iter().flatten().map(|(_, bytes)| bytes.0.len()).sum::<usize>() > MAX_BYTES {
            problems.too_long("data", MAX_BYTES);
        }
    }
}

fn validate_data(new: &Object, old: Option<&Object>, problems: &mut Problems) {
    let new = new.body();
    for field in ["data", "binaryData"] {
        for key in new[field].as_object().into_iter().flat_map(Map::keys) {
            Syntax::DataKey.check(format_args!("{field}[{key}]"), key, problems);
        }
    }
    let Some(old) = old.map(Object::body).filter(|old| old["immutable"] == true) else { return };
    for field in ["immutable", "data", "binaryData"].into_iter().filter(|field| new[field] != old[field]) {
        problems.forbidden(field, "field is immutable when `immutable` is set");
    }
}
