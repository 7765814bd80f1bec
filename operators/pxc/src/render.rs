//! The `render` command. It reads Secrets and ConfigMaps from the same file instead of from a cluster.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::{ByteString, api::core::v1::Secret};
use quorate_common::{FieldError, child::Desired};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    Settings,
    cluster::Platform,
    observe::{Observed, Pxc},
    plan, validate,
};

pub(crate) fn children(pxc: &Pxc, neighbours: &[Value], settings: &Settings) -> Result<Vec<Desired>, Vec<FieldError>> {
    let cluster = validate::cluster(pxc, settings, Platform::Kubernetes)?;
    let (secrets, config_maps) = (of_kind(neighbours, as_stored)?, of_kind(neighbours, |map| map)?);
    plan::first_children(&cluster, &Observed { secrets, config_maps, ..Observed::default() }).map_err(|it| vec![it])
}

fn of_kind<K: k8s_openapi::Resource + DeserializeOwned>(
    objects: &[Value],
    store: fn(K) -> K,
) -> Result<BTreeMap<String, Arc<K>>, Vec<FieldError>> {
    let decode = |object: &Value| {
        let name = object["metadata"]["name"].as_str().unwrap_or_default();
        // serde's own message would quote the value, which may be a password.
        let remedy = "cannot be read; quote each value, and encode those under a Secret's data in base64";
        let decoded =
            K::deserialize(object).map_err(|_| vec![FieldError::new(format!("{} {name}", K::KIND), remedy)])?;
        Ok((name.to_owned(), Arc::new(store(decoded))))
    };
    objects.iter().filter(|object| object["kind"] == K::KIND).map(decode).collect()
}

fn as_stored(mut secret: Secret) -> Secret {
    let texts = secret.string_data.take().into_iter().flatten();
    secret.data.get_or_insert_default().extend(texts.map(|(key, text)| (key, ByteString(text.into()))));
    secret
}
