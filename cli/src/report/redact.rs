//! Takes passwords out of a report: those that a manifest holds in clear, and the values of the Secrets that it names.

use std::sync::LazyLock;

use itertools::Itertools;
use k8s_openapi::api::core::v1::Secret;
use regex::Regex;
use serde_json::Value;

const MASK: &str = "REDACTED";
/// A shorter value, such as a port or `root`, would match where it is no secret.
const SHORTEST: usize = 6;
/// A variable whose name has one of these is taken to hold a secret.
const TELLING_WORDS: [&str; 6] = ["PASS", "PWD", "SECRET", "TOKEN", "KEY", "AUTH"];
/// The keys of a connection Secret that the rest of the report has anyway.
const PUBLIC_KEYS: [&str; 6] = ["host", "read-host", "provider", "username", "database", "ca.crt"];

/// A password in a URI, or after an option such as `password=` or `--requirepass`.
static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i)(?<uri>://[^\s:/@]*:)[^\s@]+(?<at>@)|(?<option>(?:pass(?:word|wd)?|_pwd|_auth) *= *|requirepass +)\S+";
    #[expect(clippy::expect_used, reason = "the pattern is a constant, which a test compiles")]
    Regex::new(pattern).expect("the pattern is valid")
});

/// The values to hide, the longest first.
pub(super) struct Redactor(Vec<String>);

impl Redactor {
    pub(super) fn new<'a>(secrets: &'a [Secret], objects: impl Iterator<Item = &'a Value>) -> Self {
        let entries = secrets.iter().flat_map(|secret| secret.data.iter().flatten());
        let stored = entries
            .filter(|(key, _)| !PUBLIC_KEYS.contains(&key.as_str()))
            .map(|(_, it)| String::from_utf8_lossy(&it.0));
        let inline = objects.flat_map(descendants).filter_map(inline_secret).map(Into::into);
        // A log has one line of a value at a time.
        let lines =
            stored.chain(inline).flat_map(|value| Vec::from_iter(value.lines().map(|line| line.trim().to_owned())));
        Self(
            lines
                .filter(|line| line.len() >= SHORTEST)
                .unique()
                .sorted_by_key(|line| std::cmp::Reverse(line.len()))
                .collect(),
        )
    }

    pub(super) fn text(&self, text: &str) -> String {
        let text = self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        IN_TEXT.replace_all(&text, format!("${{uri}}${{option}}{MASK}${{at}}")).into_owned()
    }

    pub(super) fn object(&self, value: &mut Value) {
        if let Some(secret) = inline_pointer(value).and_then(|pointer| value.pointer_mut(pointer)) {
            *secret = MASK.into();
        }
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => {
                for index in 1..items.len() {
                    if items[index - 1].as_str().is_some_and(is_password_option) {
                        items[index] = MASK.into();
                    }
                }
                items.iter_mut().for_each(|item| self.object(item));
            }
            Value::Object(fields) => {
                // The annotation is a second copy of the manifest.
                fields.retain(|key, _| {
                    key != "managedFields" && key != "kubectl.kubernetes.io/last-applied-configuration"
                });
                fields.values_mut().for_each(|field| self.object(field));
            }
            _ => {}
        }
    }
}

/// Whether the next argument of a command is a password.
fn is_password_option(argument: &str) -> bool {
    argument.starts_with("--") && ["pass", "password", "auth"].iter().any(|word| argument.ends_with(word))
}

/// Returns where a variable, or an RSM's `credential`, has a secret in clear.
fn inline_pointer(value: &Value) -> Option<&'static str> {
    let name = value["name"].as_str().unwrap_or_default().to_uppercase();
    Some(if TELLING_WORDS.iter().any(|word| name.contains(word)) { "/value" } else { "/password/value" })
        .filter(|pointer| value.pointer(pointer).is_some_and(Value::is_string))
}

fn inline_secret(value: &Value) -> Option<&str> {
    value.pointer(inline_pointer(value)?)?.as_str()
}

/// Returns the names of the Secrets that these objects refer to.
pub(super) fn named_secrets(objects: &Value) -> impl Iterator<Item = &str> {
    let fields = descendants(objects).into_iter().filter_map(Value::as_object).flatten();
    fields
        .filter(|(key, _)| key.to_lowercase().contains("secret"))
        .filter_map(|(_, it)| it.as_str().or(it["name"].as_str()))
}

fn descendants(value: &Value) -> Vec<&Value> {
    let children =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
    children.flat_map(descendants).chain([value]).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn passwords_in_clear_and_in_secrets_are_hidden_wherever_they_appear() {
        let secret = serde_json::from_value(json!({"data": {"root": "aHVudGVyMjIK"}})).unwrap();
        let manifest = |short: &str, long: &str, stored: &str| {
            let env = json!([{"name": "db_password", "value": short}, {"name": "MODE", "value": "primary"}]);
            json!({"env": env, "credential": {"password": {"value": long}}, "args": [format!("-p{stored} {long}"), "--requirepass", short, format!("mysql://app:{short}@db"), format!("[mysqld]\nreport_password = {short}\nport=1")]})
        };
        let mut object = manifest("abc", "in-clear", "hunter22");
        Redactor::new(&[secret], [&object].into_iter()).object(&mut object);
        assert_eq!(object, manifest(MASK, MASK, MASK));
    }
}
