//! The variables of a container.

use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector};

/// One with a fixed value.
pub fn variable(name: &str, value: impl ToString) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value.to_string()), value_from: None }
}

/// One that holds a field of its pod.
pub fn field_variable(name: &str, path: &str) -> EnvVar {
    let field_ref = Some(ObjectFieldSelector { api_version: Some("v1".to_owned()), field_path: path.to_owned() });
    from(name, EnvVarSource { field_ref, ..EnvVarSource::default() })
}

/// One that holds a key of a Secret.
pub fn secret_variable(name: &str, secret: impl Into<String>, key: &str) -> EnvVar {
    let secret_key_ref = Some(SecretKeySelector { name: secret.into(), key: key.to_owned(), optional: None });
    from(name, EnvVarSource { secret_key_ref, ..EnvVarSource::default() })
}

fn from(name: &str, source: EnvVarSource) -> EnvVar {
    EnvVar { name: name.to_owned(), value: None, value_from: Some(source) }
}
