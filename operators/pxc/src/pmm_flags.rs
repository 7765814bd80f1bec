//! Converts flags of `pmm-admin add` to the fields of the PMM API request that adds a service.

use serde_json::{Map, Value, json};

/// The result of parsing a line of flags.
#[derive(Default)]
pub(crate) struct Flags {
    pub fields: Map<String, Value>,
    /// The flags that are unknown, or whose value cannot be read. Values are left out, since one may be a password.
    pub skipped: Vec<String>,
}

/// Parses flags of the forms `--name=value`, `--name value` and `--name`. If a flag is repeated, the last one wins.
pub(crate) fn read(line: &str) -> Flags {
    let (mut flags, mut words) = (Flags::default(), line.split_whitespace().peekable());
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value)),
            None => (word, words.next_if(|next| !next.starts_with("--"))),
        };
        let Some(name) = flag.strip_prefix("--") else {
            flags.skipped.push("a word that is not a flag".to_owned());
            continue;
        };
        match fields_for(name, value) {
            Some(Value::Object(fields)) => flags.fields.extend(fields),
            _ => flags.skipped.push(flag.to_owned()),
        }
    }
    flags
}

fn fields_for(name: &str, value: Option<&str>) -> Option<Value> {
    let field = name.replace('-', "_");
    let switch = || value.map_or(Some(true), |value| value.parse::<bool>().ok());
    let number = || value?.parse::<i32>().ok();
    let one_of = |allowed: &[&str]| value.filter(|value| allowed.contains(value));
    Some(match name {
        "environment" | "cluster" | "replication-set" | "agent-password" => json!({field: value?}),
        "tls" | "tls-skip-verify" | "skip-connection-check" | "expose-exporter" => json!({field: switch()?}),
        "listen-port" | "max-query-length" => json!({field: number()?}),
        "disable-collectors" => json!({field: Vec::from_iter(value?.split(','))}),
        "disable-queryexamples" => json!({"disable_query_examples": switch()?}),
        "disable-tablestats" => json!({"tablestats_group_table_limit": if switch()? { -1 } else { 0 }}),
        "disable-tablestats-limit" => json!({"tablestats_group_table_limit": number()?}),
        "comments-parsing" => json!({"disable_comments_parsing": one_of(&["on", "off"])? == "off"}),
        "custom-labels" => {
            let labels = value?.split(',').map(|label| label.split_once('=').map(|(key, it)| (key.into(), it.into())));
            json!({field: labels.collect::<Option<Map<String, Value>>>()?})
        }
        "query-source" => {
            let source = one_of(&["perfschema", "slowlog", "none"])?;
            json!({"qan_mysql_perfschema": source == "perfschema", "qan_mysql_slowlog": source == "slowlog"})
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::yaml;

    #[rstest]
    #[case("--disable-tablestats-limit=2000", "{tablestats_group_table_limit: 2000}")]
    #[case("--disable-tablestats --environment prod", "{tablestats_group_table_limit: -1, environment: prod}")]
    #[case("--custom-labels=a=b,c=d --tls", "{custom_labels: {a: b, c: d}, tls: true}")]
    #[case("--disable-collectors a,b", "{disable_collectors: [a, b]}")]
    #[case("--query-source=slowlog --query-source=none", "{qan_mysql_perfschema: false, qan_mysql_slowlog: false}")]
    fn flags_become_fields(#[case] line: &str, #[case] expected: &str) {
        let Flags { fields, skipped } = read(line);
        assert_eq!((Value::Object(fields), skipped), (yaml(expected), vec![]));
    }

    #[test]
    fn what_cannot_be_used_is_named_without_its_value() {
        let flags = read("--password hunter2 --max-query-length=long --tls");
        assert_eq!((flags.fields.len(), flags.skipped.join(" ").as_str()), (1, "--password --max-query-length"));
    }
}
