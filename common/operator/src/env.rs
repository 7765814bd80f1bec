//! Helpers that build a container's environment variables.

use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector};

/// Builds a variable with a fixed value.
pub fn variable(name: &str, value: impl ToString) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value.to_string()), value_from: None }
}

/// Builds a variable that holds a field of its pod.
pub fn field_variable(name: &str, path: &str) -> EnvVar {
    let field_ref = Some(ObjectFieldSelector { api_version: Some("v1".to_owned()), field_path: path.to_owned() });
    from(name, EnvVarSource { field_ref, ..EnvVarSource::default() })
}

/// Builds a variable that holds the value of a Secret's key.
pub fn secret_variable(name: &str, secret: impl Into<String>, key: &str) -> EnvVar {
    let secret_key_ref = Some(SecretKeySelector { name: secret.into(), key: key.to_owned(), optional: None });
    from(name, EnvVarSource { secret_key_ref, ..EnvVarSource::default() })
}

fn from(name: &str, source: EnvVarSource) -> EnvVar {
    EnvVar { name: name.to_owned(), value: None, value_from: Some(source) }
}
