//! What the API server demands of the schema in a CRD, apart from its defaults and its CEL rules.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::api::{json::JsonExt, problems::Problems};

const MAX_DEPTH: usize = 64;
const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: [&str; 7] =
    ["$ref", "$schema", "additionalItems", "definitions", "dependencies", "id", "patternProperties"];
/// What only a schema outside `allOf`, `anyOf`, `oneOf` and `not` may say. So may every `x-kubernetes-` keyword.
const STRUCTURAL: [&str; 6] = ["additionalProperties", "default", "description", "nullable", "title", "type"];

const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";

pub(super) fn check(path: &str, root: &Value, problems: &mut Problems) {
    let mut node = Node { path: path.to_owned(), schema: root, problems };
    if !root["type"].is_null() && root["type"] != "object" {
        node.invalid("type", "must be object at the root");
    }
    node.forbid_if_set("nullable", "nullable cannot be true at the root");
    node.forbid_if_set("additionalProperties", "must not be used at the root");
    node.check_resource();
    let metadata = &root["properties"]["metadata"];
    let is_plain =
        |(name, field): (&String, &Value)| matches!(&**name, "name" | "generateName") && field["default"].is_null();
    if !entries(metadata).all(|(keyword, _)| matches!(&**keyword, "properties" | "type"))
        || !entries(&metadata["properties"]).all(is_plain)
    {
        let detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
        node.problems.forbidden(format_args!("{path}.properties[metadata]"), detail);
    }
    node.check(0);
    for (step, branch) in branches(root) {
        node.below(&step, branch).check_declared_in(root);
    }
}

struct Node<'a> {
    path: String,
    schema: &'a Value,
    problems: &'a mut Problems,
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && *value != false && *value != ""
}

/// The schemas of a value's parts, each with its step in a path.
fn parts(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    let fields = entries(&schema["properties"]).map(|(name, field)| (format!("properties[{name}]"), field));
    let others = ["items", "additionalProperties"].map(|keyword| (keyword.to_owned(), &schema[keyword]));
    fields.chain(others.into_iter().filter(|(_, part)| part.is_object()))
}

/// The further schemas that the same value is checked against.
fn branches(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    let listed = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| {
        schema[keyword].items().iter().enumerate().map(move |(index, branch)| (format!("{keyword}[{index}]"), branch))
    });
    listed.chain(schema.get("not").map(|branch| ("not".to_owned(), branch)))
}

impl Node<'_> {
    fn below<'a>(&'a mut self, step: &str, schema: &'a Value) -> Node<'a> {
        Node { path: format!("{}.{step}", self.path), schema, problems: self.problems }
    }

    fn invalid(&mut self, keyword: &str, detail: &str) {
        self.problems.invalid(format_args!("{}.{keyword}", self.path), &self.schema[keyword], detail);
    }

    fn required(&mut self, keyword: &str, detail: &str) {
        self.problems.required(format_args!("{}.{keyword}", self.path), detail);
    }

    fn forbid_if_set(&mut self, keyword: &str, detail: &str) {
        if is_set(&self.schema[keyword]) {
            self.problems.forbidden(format_args!("{}.{keyword}", self.path), detail);
        }
    }

    fn one_of(&mut self, keyword: &str, allowed: &[&str]) {
        if let Some(text) = self.schema[keyword].as_str() {
            self.problems.one_of(format_args!("{}.{keyword}", self.path), text, allowed);
        }
    }

    fn check(&mut self, depth: usize) {
        let schema = self.schema;
        if depth > MAX_DEPTH {
            return self.invalid("type", &format!("the schema is nested more than the maximum of {MAX_DEPTH} deep"));
        }
        self.check_keywords();
        self.check_type();
        self.check_list();
        for (step, part) in parts(schema) {
            self.below(&step, part).check(depth + 1);
        }
        // This spells out what x-kubernetes-int-or-string means, and is the one place where a branch has a type.
        let either = json!([{ "type": "integer" }, { "type": "string" }]);
        let spells_it_out = |step: &str, branch: &Value| {
            (step.starts_with("anyOf") && schema["anyOf"] == either)
                || (step == "allOf[0]" && branch["anyOf"] == either)
        };
        for (step, branch) in branches(schema).filter(|(step, branch)| !spells_it_out(step, branch)) {
            self.below(&step, branch).check_branch();
        }
    }

    fn check_keywords(&mut self) {
        for keyword in UNSUPPORTED {
            self.forbid_if_set(keyword, &format!("{keyword} is not supported"));
        }
        self.forbid_if_set(
            "uniqueItems",
            "uniqueItems cannot be set to true since the runtime complexity becomes quadratic",
        );
        if self.schema[PRESERVES] == false {
            self.invalid(PRESERVES, "must be true or undefined");
        }
    }

    fn check_type(&mut self) {
        let schema = self.schema;
        let has_fields = entries(&schema["properties"]).next().is_some();
        match schema["type"].text() {
            "" if is_set(&schema[INT_OR_STRING]) || is_set(&schema[PRESERVES]) => {}
            "" => self.required("type", "must not be empty for specified object fields"),
            "array" if schema["items"].is_null() => self.required("items", "must be specified"),
            _ => self.one_of("type", &TYPES),
        }
        if has_fields && !schema["additionalProperties"].is_null() && schema["additionalProperties"] != true {
            let detail = "additionalProperties and properties are mutual exclusive";
            self.problems.forbidden(format_args!("{}.additionalProperties", self.path), detail);
        }
        if is_set(&schema[INT_OR_STRING]) && is_set(&schema[PRESERVES]) {
            self.invalid(PRESERVES, "must be false if x-kubernetes-int-or-string is true");
        }
        if is_set(&schema[EMBEDDED]) {
            if schema["type"] != "object" {
                self.invalid("type", "must be object if x-kubernetes-embedded-resource is true");
            }
            if !has_fields && !is_set(&schema[PRESERVES]) {
                self.required("properties", "must not be empty unless x-kubernetes-preserve-unknown-fields is true");
            }
            self.forbid_if_set("additionalProperties", "must not be used if x-kubernetes-embedded-resource is set");
            self.check_resource();
        }
        self.one_of(MAP_TYPE, &["atomic", "granular"]);
        self.one_of(LIST_TYPE, &["atomic", "set", "map"]);
        for (keyword, type_) in [(MAP_TYPE, "object"), (LIST_TYPE, "array")] {
            if !schema[keyword].is_null() && schema["type"] != type_ {
                self.invalid("type", &format!("must be {type_} if {keyword} is specified"));
            }
        }
    }

    fn check_resource(&mut self) {
        for (name, type_) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
            if let Some(field) = self.schema["properties"].get(name).filter(|field| field["type"] != type_) {
                self.below(&format!("properties[{name}]"), field).invalid("type", &format!("must be {type_}"));
            }
        }
    }

    fn check_list(&mut self) {
        let schema = self.schema;
        let (item, keys) = (&schema["items"], schema[LIST_KEYS].items());
        let is_whole = match item["type"].text() {
            "object" => item[MAP_TYPE] == "atomic",
            "array" => item[LIST_TYPE].is_null() || item[LIST_TYPE] == "atomic",
            _ => true,
        };
        match schema[LIST_TYPE].text() {
            "set" | "map" if is_set(&item["nullable"]) => {
                self.below("items", item).forbid_if_set("nullable", "cannot be nullable in a set or a map");
            }
            "map" if keys.is_empty() => self.required(LIST_KEYS, "must not be empty if x-kubernetes-list-type is map"),
            "map" if item["type"] != "object" => {
                self.below("items", item)
                    .invalid("type", "must be object if parent array's x-kubernetes-list-type is map");
            }
            "map" => self.check_keys(item, keys),
            _ if !keys.is_empty() => self.required(LIST_TYPE, "must be map if x-kubernetes-list-map-keys is non-empty"),
            "set" if !is_whole => self.invalid(LIST_TYPE, "the items of a set must be scalars, or be atomic"),
            _ => {}
        }
    }

    fn check_keys(&mut self, item: &Value, keys: &[Value]) {
        if !keys.iter().all_unique() {
            self.invalid(LIST_KEYS, "must not contain duplicate entries");
        }
        for key in keys {
            let Some(field) = item["properties"].get(key.text()) else {
                return self.invalid(LIST_KEYS, "entries must all be names of item properties");
            };
            let mut node = self.below(&format!("items.properties[{}]", key.text()), field);
            if matches!(field["type"].text(), "array" | "object") {
                node.invalid("type", "must be a scalar type if parent array's x-kubernetes-list-type is map");
            }
            node.forbid_if_set("nullable", "this property is in x-kubernetes-list-map-keys, so it cannot be nullable");
            if field["default"].is_null() && !item["required"].items().contains(key) {
                let detail = "this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property";
                node.required("default", detail);
            }
        }
    }

    fn check_branch(&mut self) {
        let schema = self.schema;
        self.check_keywords();
        let keywords = entries(schema).map(|(keyword, _)| keyword.as_str());
        for keyword in keywords.filter(|it| STRUCTURAL.contains(it) || it.starts_with("x-kubernetes-")) {
            self.forbid_if_set(keyword, "must be empty to be structural");
        }
        for (step, below) in parts(schema).chain(branches(schema)) {
            self.below(&step, below).check_branch();
        }
    }

    /// A branch may speak only of what `outer` declares. The API server demands this only of the branches at the root.
    fn check_declared_in(&mut self, outer: &Value) {
        let schema = self.schema;
        for (step, part) in parts(schema) {
            match parts(outer).find(|(declared, _)| *declared == step) {
                Some((_, declared)) => self.below(&step, part).check_declared_in(declared),
                None => self.required(&step, "must also be specified outside allOf, anyOf, oneOf and not"),
            }
        }
        for (step, branch) in branches(schema) {
            self.below(&step, branch).check_declared_in(outer);
        }
    }
}
