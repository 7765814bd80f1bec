//! The CRD, with the validation rules that reject a bad manifest at `kubectl apply`.
//!
//! `validate` repeats the rules, because the installed CRD may be the original operator's, and `render` has no API
//! server.

use itertools::Itertools;
use k8s_openapi::{
    api::core::v1::PersistentVolumeClaimSpec,
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
};
use quorate_common::schema;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::{NdbCluster, Spec, limits};
use crate::{
    engine::{LAST_DATA_ID, SERVER_IDS},
    validate::remedy,
};

/// The path of a field, a rule in CEL, and its message.
type Rule = (Vec<&'static str>, String, String);

/// The CustomResourceDefinition of `NdbCluster`.
pub(crate) fn definition() -> CustomResourceDefinition {
    let rules = [names(), counts(), config("managementNode"), config("dataNode"), my_cnf(), claims(), changes()];
    let rules: Vec<_> = rules.iter().flatten().map(|(path, rule, remedy)| (&**path, &**rule, &**remedy)).collect();
    schema::with_rules::<NdbCluster>(&rules)
}

/// Returns the schema of a `config` field.
pub(super) fn parameters(_: &mut SchemaGenerator) -> Schema {
    // Before 1.34 the API server estimates the CEL cost of an int-or-string as 3 MiB regardless of its maxLength, and
    // refuses a rule that reads one. A pattern costs nothing but has no custom message, so the message is embedded in
    // the pattern, in a group that is repeated zero times.
    let pattern = format!(r"^(?:{}){{0}}[^\n\r\x00#]*$", remedy::VALUE);
    json_schema!({
        "type": "object",
        "maxProperties": limits::PARAMETERS,
        "additionalProperties": {
            "x-kubernetes-int-or-string": true,
            "pattern": pattern,
            "maxLength": limits::VALUE,
            "minimum": i32::MIN,
            "maximum": i32::MAX,
        },
    })
}

/// Returns the schema of `initScripts`.
pub(super) fn scripts(_: &mut SchemaGenerator) -> Schema {
    let key = json_schema!({"type": "string", "maxLength": limits::OBJECT_NAME, "pattern": "^[-._a-zA-Z0-9]+$"});
    json_schema!({
        "type": "object",
        "maxProperties": limits::SCRIPT_MAPS,
        // Without the default, the API server would drop a ConfigMap's name that has a null value.
        "additionalProperties": {"type": "array", "maxItems": limits::SCRIPTS, "items": key, "default": []},
    })
}

fn rule(path: &[&'static str], rule: impl Into<String>, remedy: impl Into<String>) -> Rule {
    (path.to_vec(), rule.into(), remedy.into())
}

fn names() -> Vec<Rule> {
    let name = format!(
        "size(self.metadata.name) <= {} && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",
        limits::NAME
    );
    let subdomain = "'^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'";
    let object = |path| rule(path, format!("self == '' || self.matches({subdomain})"), remedy::OBJECT);
    vec![
        rule(&[], name, format!("metadata.name {}", remedy::NAME)),
        rule(&["spec", "image"], "self.matches('^[^[:space:]]+$')", remedy::IMAGE),
        object(&["spec", "imagePullSecretName"]),
        object(&["spec", "tdeSecretName"]),
        object(&["spec", "mysqlNode", "rootPasswordSecretName"]),
        rule(&["spec", "mysqlNode", "rootHost"], "self.matches('^[A-Za-z0-9._%:/-]*$')", remedy::ROOT_HOST),
        rule(
            &["spec", "mysqlNode", "initScripts"],
            format!("self.all(name, name.matches({subdomain}))"),
            remedy::OBJECT,
        ),
    ]
}

fn counts() -> Vec<Rule> {
    let whole_groups = "self.redundancyLevel < 1 || self.dataNode.nodeCount % self.redundancyLevel == 0";
    let data_ids = format!("self.dataNode.nodeCount + (self.redundancyLevel == 1 ? 1 : 2) <= {LAST_DATA_ID}");
    let max_servers = "!has(self.maxNodeCount) || self.maxNodeCount == 0 || self.maxNodeCount >= self.nodeCount";
    let slots = format!(
        "has(self.mysqlNode.maxNodeCount) && self.mysqlNode.maxNodeCount != 0 \
         ? self.mysqlNode.maxNodeCount : self.mysqlNode.nodeCount + {}",
        limits::SPARE_SERVERS
    );
    let server_ids = format!(
        "(has(self.mysqlNode) ? ({slots}) * self.mysqlNode.connectionPoolSize : 1) + self.freeAPISlots <= {SERVER_IDS}"
    );
    vec![
        rule(&["spec"], whole_groups, remedy::WHOLE_GROUPS),
        rule(&["spec"], data_ids, remedy::DATA_IDS),
        rule(&["spec"], server_ids, remedy::SERVER_IDS),
        rule(&["spec", "mysqlNode"], max_servers, remedy::MAX_SERVERS),
    ]
}

fn config(section: &'static str) -> Vec<Rule> {
    let path = ["spec", section, "config"];
    let reserved = limits::RESERVED_KEYS.join("|");
    let once = "self.all(key, self.exists_one(other, other.lowerAscii() == key.lowerAscii()))";
    vec![
        rule(&path, format!("self.all(key, key.matches('^[A-Za-z0-9_]{{1,{}}}$'))", limits::KEY), remedy::KEY),
        rule(&path, format!("!self.exists(key, key.matches('(?i)^({reserved})$'))"), remedy::RESERVED_KEY),
        rule(&path, once, remedy::REPEATED_KEY),
    ]
}

fn my_cnf() -> Vec<Rule> {
    let path = ["spec", "mysqlNode", "myCnf"];
    // The operator ignores byte-order marks and no-break spaces, so they count as whitespace here.
    let space = r"[:space:]\\x{FEFF}\\x{A0}";
    let has_line = |pattern: &str| format!("self.matches('(?m)^[{space}]*{pattern}')");
    let header = has_line(r"\\[");
    let ours = has_line(&format!(r"\\[ *[Mm][Yy][Ss][Qq][Ll][Dd] *\\][{space}]*([#;].*)?$"));
    // This matches a section header that follows anything other than comments.
    let late = has_line(&format!(r"[^{space}#;](?s:.*)^[{space}]*\\["));
    vec![
        rule(&path, format!("!{header} || ({ours} && !{late})"), remedy::ONE_SECTION),
        rule(&path, format!("!{}", has_line("!")), remedy::INCLUDE),
    ]
}

/// Returns the rules that require a size in each `pvcSpec`. That is the likeliest mistake.
fn claims() -> Vec<Rule> {
    let sized = "has(self.resources) && has(self.resources.requests) && 'storage' in self.resources.requests";
    ["dataNode", "mysqlNode"].map(|section| rule(&["spec", section, "pvcSpec"], sized, remedy::STORAGE)).into()
}

/// Returns the transition rules. They are on `spec`, because the API server skips a field's transition rule when the
/// field or its parent is added or removed.
fn changes() -> Vec<Rule> {
    let pool = |spec| format!("(has({spec}.mysqlNode) ? {spec}.mysqlNode.connectionPoolSize : 1)");
    let fixed_claim = |section| {
        let [new, old] =
            ["self", "oldSelf"].map(|spec| format!("(has({spec}.{section}) && has({spec}.{section}.pvcSpec))"));
        let keeps = |field: &str| {
            let [now, before] = ["self", "oldSelf"].map(|spec| format!("{spec}.{section}.pvcSpec.{field}"));
            let [has, had] = [(&new, &now), (&old, &before)].map(|(claim, path)| format!("({claim} && has({path}))"));
            match field {
                "accessModes" => {
                    format!("({has} ? {now} : ['ReadWriteOnce']) == ({had} ? {before} : ['ReadWriteOnce'])")
                }
                _ => format!("({has} ? {had} && {now} == {before} : !{had})"),
            }
        };
        let fields = fields_of::<PersistentVolumeClaimSpec>().into_iter().filter(|field| field != "resources");
        let same = format!("({new} || !{old}) && {}", fields.map(|field| keeps(&field)).join(" && "));
        rule(&["spec"], same, format!("{section}.{}", remedy::FIXED_CLAIM))
    };
    vec![
        rule(&["spec"], "self.redundancyLevel == oldSelf.redundancyLevel", remedy::FIXED_REDUNDANCY),
        rule(&["spec"], "self.dataNode.nodeCount >= oldSelf.dataNode.nodeCount", remedy::FEWER_DATA_NODES),
        rule(&["spec"], format!("{} >= {}", pool("self"), pool("oldSelf")), remedy::SMALLER_POOL),
        rule(&["spec"], format!("oldSelf.redundancyLevel != 1 || {}", restarts_no_pod()), remedy::SINGLE_COPY),
        fixed_claim("dataNode"),
        fixed_claim("mysqlNode"),
    ]
}

/// Returns the rule that no field of the spec has changed, other than `backup` and `users`.
fn restarts_no_pod() -> String {
    let same = |it| format!("(has(self.{it}) ? has(oldSelf.{it}) && self.{it} == oldSelf.{it} : !has(oldSelf.{it}))");
    fields_of::<Spec>()
        .into_iter()
        .filter(|field| !["backup", "users"].contains(&field.as_str()))
        .map(same)
        .join(" && ")
}

fn fields_of<T: JsonSchema>() -> Vec<String> {
    let schema = schemars::schema_for!(T);
    schema
        .get("properties")
        .and_then(|it| it.as_object())
        .into_iter()
        .flat_map(|it| it.keys().cloned())
        .sorted()
        .collect()
}
