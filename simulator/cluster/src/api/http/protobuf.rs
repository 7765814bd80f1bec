//! Requests in protobuf, which Go clients send for the built-in kinds.
//!
//! Kubernetes' descriptors say how to read the bytes, and its OpenAPI schemas what each field is called in JSON.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use prost_reflect::{
    DescriptorPool, DynamicMessage, ReflectMessage, Value as Field, prost::Message, prost_types::FileDescriptorSet,
};
use serde_json::{Map, Value, json};

use crate::api::{ApiError, Result, json::JsonExt, normalize::KEPT_WHEN_EMPTY, published};

const MAGIC: &[u8] = b"k8s\0";
/// The envelope of every body, which names the kind of the message in it.
const ENVELOPE: &str = "k8s.io.apimachinery.pkg.runtime.Unknown";

static DESCRIPTORS: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let bytes = published::gunzip(include_bytes!("../../../published/descriptors.pb.gz"));
    let mut set = FileDescriptorSet::decode(bytes.as_slice()).unwrap_or_default();
    // That file only defines options for the generator of Go code.
    set.file.iter_mut().for_each(|file| file.dependency.retain(|name| !name.ends_with("/gogo.proto")));
    DescriptorPool::from_file_descriptor_set(set).unwrap_or_default()
});

/// The object as the client would have sent it in JSON.
pub(super) fn decode(body: &[u8]) -> Result<Value> {
    let envelope = read(ENVELOPE, body.strip_prefix(MAGIC).ok_or_else(|| malformed("it does not begin with k8s"))?)?;
    let type_ = field(&envelope, "typeMeta");
    let [api_version, kind] = ["apiVersion", "kind"]
        .map(|name| type_.as_message().and_then(|it| field(it, name).as_str().map(str::to_owned)).unwrap_or_default());
    let name = published::definition_name(&api_version, &kind).ok_or_else(|| {
        ApiError::unsupported_media_type("application/json, application/yaml, and protobuf for the built-in kinds")
    })?;
    let name = name.replacen("io.k8s", "k8s.io", 1).replace('-', "_");
    let mut object = message(&read(&name, field(&envelope, "raw").as_bytes().map_or(&[], |raw| raw))?)?;
    object.set("apiVersion", api_version);
    object.set("kind", kind);
    Ok(object)
}

fn malformed(why: impl std::fmt::Display) -> ApiError {
    ApiError::bad_request(format!("the request's body is not Kubernetes' protobuf: {why}"))
}

fn read(name: &str, bytes: &[u8]) -> Result<DynamicMessage> {
    let descriptor = DESCRIPTORS.get_message_by_name(name);
    let descriptor = descriptor.ok_or_else(|| ApiError::unsupported(format_args!("{name} in protobuf; send JSON")))?;
    DynamicMessage::decode(descriptor, bytes).map_err(malformed)
}

fn field(message: &DynamicMessage, name: &str) -> Field {
    message.get_field_by_name(name).map_or(Field::Bool(false), |value| value.into_owned())
}

fn value(field: &Field) -> Result<Value> {
    Ok(match field {
        Field::Bool(it) => json!(it),
        Field::I32(it) | Field::EnumNumber(it) => json!(it),
        Field::I64(it) => json!(it),
        Field::U32(it) => json!(it),
        Field::U64(it) => json!(it),
        Field::F32(it) => json!(it),
        Field::F64(it) => json!(it),
        Field::String(it) => json!(it),
        Field::Bytes(it) => json!(BASE64_STANDARD.encode(it)),
        Field::Message(it) => message(it)?,
        Field::List(items) => items.iter().map(value).collect::<Result<_>>()?,
        Field::Map(entries) => {
            let entry =
                |(key, it): (&prost_reflect::MapKey, _)| Ok((key.as_str().unwrap_or_default().to_owned(), value(it)?));
            entries.iter().map(entry).collect::<Result<Map<_, _>>>()?.into()
        }
    })
}

/// Most messages are JSON objects. The others are the Go types that have a JSON form of their own.
fn message(message: &DynamicMessage) -> Result<Value> {
    let (descriptor, get) = (message.descriptor(), |name| value(&field(message, name)));
    let has = |name| message.has_field_by_name(name);
    match descriptor.name() {
        "Time" | "MicroTime" if !has("seconds") => Ok(Value::Null),
        name @ ("Time" | "MicroTime") => {
            let (seconds, nanos) = (field(message, "seconds").as_i64(), field(message, "nanos").as_i32());
            let time = Timestamp::new(seconds.unwrap_or(0), nanos.unwrap_or(0)).map_err(malformed)?;
            Ok(if name == "Time" { format!("{time:.0}") } else { format!("{time:.6}") }.into())
        }
        "Quantity" => get("string"),
        "IntOrString" => get(if get("type")? == 0 { "intVal" } else { "strVal" }),
        "ExtraValue" => get("items"),
        "RawExtension" | "FieldsV1" | "JSON" => match message.fields().find_map(|(_, raw)| raw.as_bytes()) {
            Some(raw) if !raw.is_empty() => serde_json::from_slice(raw).map_err(malformed),
            _ => Ok(Value::Null),
        },
        "JSONSchemaPropsOrArray" => get(if has("schema") { "schema" } else { "jSONSchemas" }),
        "JSONSchemaPropsOrBool" => get(if has("schema") { "schema" } else { "allows" }),
        "JSONSchemaPropsOrStringArray" => get(if has("schema") { "schema" } else { "property" }),
        _ => {
            let name = descriptor.full_name().replacen("k8s.io", "io.k8s", 1).replace('_', "-");
            let mut object = Map::new();
            add_fields(message, published::definitions().get(&name).unwrap_or(&Value::Null), &mut object)?;
            Ok(object.into())
        }
    }
}

fn add_fields(message: &DynamicMessage, schema: &Value, object: &mut Map<String, Value>) -> Result<()> {
    // The two names of a field may differ in case and punctuation, as `xKubernetesListType` does.
    let letters = |name: &str| name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
    let is_of_definitions = message.descriptor().package_name().contains("apiextensions");
    for (descriptor, field) in message.fields() {
        let mut names = schema["properties"].as_object().into_iter().flat_map(Map::keys);
        let Some(name) = names.find(|name| letters(name) == letters(descriptor.name())) else {
            // In JSON, the fields of an embedded Go struct stand among those of its parent.
            field.as_message().map_or(Ok(()), |embedded| add_fields(embedded, schema, object))?;
            continue;
        };
        // Protobuf has the zero values that Go leaves out of JSON. A kind's own rules drop the other ones later.
        let value = value(field)?;
        let is_zero = field.as_message().is_none()
            && (value == "" || (is_of_definitions && value == false) || (name == "generation" && value == 0));
        let is_kept =
            schema["required"].items().iter().any(|it| it == name) || KEPT_WHEN_EMPTY.contains(&name.as_str());
        if !value.is_null() && (!is_zero || is_kept) {
            object.insert(name.clone(), value);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_kind_has_a_descriptor() {
        let kinds = published::definitions().iter().filter(|it| it.1["x-kubernetes-group-version-kind"].is_array());
        let names: Vec<_> = kinds.map(|(name, _)| name.replacen("io.k8s", "k8s.io", 1).replace('-', "_")).collect();
        let missing: Vec<_> = names.iter().filter(|name| DESCRIPTORS.get_message_by_name(name).is_none()).collect();
        assert!(names.len() > 100 && missing.is_empty(), "{missing:?}");
    }
}
