//! `manifest.json`, which describes a backup or a segment of logs and is written last.

use itertools::Itertools;
use jiff::Timestamp;
use quorate_core::text::digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Failure, Reason};

pub(crate) const FILE: &str = "manifest.json";
const FORMAT_VERSION: u64 = 1;
const VERSION_FIELD: &str = "formatVersion";
const CHECKSUM_FIELD: &str = "sha256";

/// A database engine and its version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema, derive_more::Display)]
#[display("{}", format!("{name} {version}").trim_end())]
pub struct EngineVersion {
    /// The engine, such as `mariadb`, or the format that a ReplicatedStateMachine names.
    pub name: String,
    /// Its version, such as `11.8.10`, if that is known.
    pub version: String,
}

impl EngineVersion {
    /// Returns the first two numbers of the version.
    pub fn series(&self) -> String {
        self.version.split('.').take(2).join(".")
    }

    /// Fails unless `target` is the same engine in the same series.
    pub fn require_same_series(&self, target: &Self) -> Result<(), Failure> {
        let series = |it: &Self| Self { name: it.name.clone(), version: it.series() };
        if series(self) == series(target) {
            return Ok(());
        }
        let message = format!(
            "the backup is of {self} and the cluster runs {target}; restore into a cluster of {}",
            series(self)
        );
        Err(Failure::new(Reason::Incompatible, message))
    }
}

/// What a stored copy holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// The engine that wrote the data.
    pub engine: EngineVersion,
    /// The history of the data.
    pub history: String,
    /// A transaction that the copy is known to hold, in the engine's notation. It is empty if none is known.
    pub position: String,
    /// The number of its last transaction, if the source kept logs that can be applied after it.
    pub last_transaction: Option<u64>,
    /// When the copy was complete. It holds no later transaction.
    pub finished: Timestamp,
    /// The size of the data before compression.
    pub size_bytes: u64,
    /// What the source has and the copy lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omission: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Manifest {
    /// The Backup's UID. A segment has none.
    pub uid: Option<String>,
    /// The source's namespace and name.
    pub cluster: String,
    pub started: Timestamp,
    #[serde(flatten)]
    pub summary: Summary,
    /// The folder of the chunks.
    pub attempt: String,
    /// The public key that the chunks are encrypted to.
    pub recipient: Option<String>,
    pub streams: Vec<StreamInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct StreamInfo {
    pub name: String,
    pub chunks: u64,
    /// Its length before compression.
    pub bytes: u64,
    /// The digest of its bytes before compression.
    pub sha256: String,
}

impl Manifest {
    pub(crate) fn encode(&self) -> String {
        let mut fields = json!(self);
        fields[VERSION_FIELD] = FORMAT_VERSION.into();
        fields[CHECKSUM_FIELD] = checksum(fields.clone()).into();
        format!("{fields:#}\n")
    }

    /// Reads a manifest. `name` is its place, for the messages.
    pub(crate) fn decode(bytes: &[u8], name: &str) -> Result<Self, Failure> {
        let corrupt = |why: &dyn std::fmt::Display| Failure::new(Reason::Corrupt, format!("{name} is damaged: {why}"));
        let mut fields: Value = serde_json::from_slice(bytes).map_err(|error| corrupt(&error))?;
        match fields[VERSION_FIELD].as_u64() {
            Some(1..=FORMAT_VERSION) => {}
            Some(version) => {
                let message = format!("{name} has format version {version}, which needs a later release of Quorate");
                return Err(Failure::new(Reason::UnknownFormat, message));
            }
            None => return Err(Failure::new(Reason::UnknownFormat, format!("{name} was not written by Quorate"))),
        }
        let stated = fields.as_object_mut().and_then(|fields| fields.remove(CHECKSUM_FIELD));
        if stated != Some(checksum(fields.clone()).into()) {
            return Err(corrupt(&"its checksum does not match"));
        }
        serde_json::from_value(fields).map_err(|error| corrupt(&error))
    }
}

/// Returns the SHA-256 of the fields as compact JSON with sorted keys. It covers the fields of later releases too.
fn checksum(mut fields: Value) -> String {
    fields.sort_all_objects();
    digest(fields.to_string().as_bytes(), 64)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn manifest() -> Manifest {
        Manifest {
            uid: Some("u".into()),
            cluster: "ns/db".into(),
            started: Timestamp::UNIX_EPOCH,
            summary: Summary { size_bytes: 7, ..Summary::default() },
            attempt: "a".into(),
            recipient: None,
            streams: Vec::new(),
        }
    }

    #[test]
    fn a_field_of_a_later_release_is_ignored() {
        let mut fields: Value = serde_json::from_str(&manifest().encode()).unwrap();
        fields.as_object_mut().unwrap().remove(CHECKSUM_FIELD);
        fields["later"] = json!({"b": 1, "a": [2]});
        fields[CHECKSUM_FIELD] = checksum(fields.clone()).into();
        assert_eq!(Manifest::decode(fields.to_string().as_bytes(), "m"), Ok(manifest()));
    }

    #[rstest]
    #[case::altered(r#""sizeBytes": 7"#, r#""sizeBytes": 8"#, Reason::Corrupt)]
    #[case::cut("}\n", "", Reason::Corrupt)]
    #[case::no_checksum(CHECKSUM_FIELD, "md5", Reason::Corrupt)]
    #[case::later_version(r#""formatVersion": 1"#, r#""formatVersion": 2"#, Reason::UnknownFormat)]
    #[case::another_program(VERSION_FIELD, "version", Reason::UnknownFormat)]
    fn a_manifest_that_cannot_be_trusted_is_refused(#[case] from: &str, #[case] to: &str, #[case] reason: Reason) {
        let text = manifest().encode().replace(from, to);
        assert_eq!(Manifest::decode(text.as_bytes(), "m").unwrap_err().reason, reason);
    }

    #[rstest]
    #[case("mariadb", "11.8.2", true)]
    #[case("mariadb", "11.4.10", false)]
    #[case("mariadb", "11.80.1", false)]
    #[case("percona", "11.8.10", false)]
    fn a_backup_needs_its_own_release_series(#[case] name: &str, #[case] version: &str, #[case] fits: bool) {
        let backup = EngineVersion { name: "mariadb".into(), version: "11.8.10".into() };
        let target = EngineVersion { name: name.into(), version: version.into() };
        assert_eq!(backup.require_same_series(&target).is_ok(), fits);
    }
}
