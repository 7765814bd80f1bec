//! Reads YAML the way kubectl does, and writes it.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use serde_saphyr::{Error, budget::BudgetBreach};
use walkdir::WalkDir;

/// An error in reading or writing YAML.
#[derive(Debug, thiserror::Error)]
pub enum YamlError {
    /// The bytes are neither UTF-8 nor UTF-16.
    #[error("the file is not UTF-8 text; save it as UTF-8")]
    NotText,
    /// The text passes [`Limits::depth`].
    #[error("maps and lists may be nested at most {0} deep; flatten the object")]
    TooDeep(usize),
    /// The text passes [`Limits::values`] or [`Limits::bytes`].
    #[error(
        "with its aliases expanded, the YAML has more than {} keys and values or {} bytes of text; make it smaller",
        .0.values,
        .0.bytes
    )]
    TooLarge(Limits),
    /// Any other mistake. The message gives its line.
    #[error("{0}")]
    Invalid(String),
}

/// How large a text may be once its aliases are expanded. How often an anchor is used does not matter.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How many maps and lists may lie inside one another.
    pub depth: usize,
    /// How many keys and values there may be.
    pub values: usize,
    /// How many bytes the keys and values may have in all.
    pub bytes: usize,
}

const FILE_LIMITS: Limits = Limits { depth: 64, values: 1_000_000, bytes: 64 << 20 };

/// Returns the files under the folder `path` that have one of the `extensions`, sorted. A path that is no folder is
/// returned as it is.
pub fn files(path: &Path, extensions: &[&str]) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = entries.map(|entry| Ok(entry?.into_path())).collect::<io::Result<Vec<_>>>()?;
    let has_extension =
        |file: &Path| file.extension().is_some_and(|it| extensions.iter().any(|known| it.eq_ignore_ascii_case(known)));
    files.retain(|file| !file.is_dir() && has_extension(file));
    Ok(files)
}

/// Decodes a file's bytes.
pub fn text(bytes: &[u8]) -> Result<String, YamlError> {
    quorate_core::text::decode(bytes).ok_or(YamlError::NotText)
}

/// Parses each document that is not empty.
pub fn documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, YamlError> {
    documents_within(text, FILE_LIMITS)
}

/// As [`documents`], with other limits than those of a file.
pub fn documents_within<T: DeserializeOwned>(text: &str, limits: Limits) -> Result<Vec<T>, YamlError> {
    // A map or a list is two events, and there are never more aliases, anchors or documents than events.
    let events = 2 * limits.values;
    let options = serde_saphyr::options! {
        // kubectl reads `defaultMode: 0755` as octal.
        legacy_octal_numbers: true,
        // The budget is charged for what aliases expand to.
        budget: serde_saphyr::budget! {
            max_depth: limits.depth,
            max_nodes: limits.values,
            max_total_scalar_bytes: limits.bytes,
            max_events: events,
            max_aliases: events,
            max_anchors: events,
            max_merge_keys: events,
            max_documents: events,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: events },
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let mut cause = &error;
        while let Error::AliasError { error, .. } | Error::WithSnippet { error, .. } = cause {
            cause = error;
        }
        match cause {
            Error::Budget { breach: BudgetBreach::Depth { .. }, .. } => YamlError::TooDeep(limits.depth),
            Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => YamlError::TooLarge(limits),
            _ => YamlError::Invalid(error.to_string()),
        }
    })
}

/// Parses the objects in a manifest file, unpacking any `List`.
pub fn objects(text: &str) -> Result<Vec<Value>, YamlError> {
    let unpack = |mut document: Value| match (document["kind"] == "List", document.get_mut("items")) {
        (true, Some(Value::Array(items))) => std::mem::take(items),
        _ => vec![document],
    };
    Ok(documents(text)?.into_iter().flat_map(unpack).collect())
}

/// Writes one document.
pub fn to_yaml(value: &impl Serialize) -> Result<String, YamlError> {
    serde_saphyr::to_string(value).map_err(|error| YamlError::Invalid(error.to_string()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::plain(b"mode: 493\nrun: |\n  a\n".to_vec())]
    #[case::octal(b"mode: 0755\nrun: |\n  a\n".to_vec())]
    #[case::crlf_and_mark(b"\xEF\xBB\xBFmode: 493\r\nrun: |\r\n  a\r\n".to_vec())]
    #[case::empty_documents(b"---\n# nothing\n---\nmode: 493\nrun: |\n  a\n---\n".to_vec())]
    #[case::merge_key(b"<<: &base {mode: 493}\nrun: |\n  a\n".to_vec())]
    #[case::list(b"kind: List\nitems: [{mode: 493, run: \"a\\n\"}]".to_vec())]
    #[case::utf16("\u{FEFF}mode: 493\nrun: |\n  a\n".encode_utf16().flat_map(u16::to_le_bytes).collect())]
    fn spellings_read_alike(#[case] bytes: Vec<u8>) {
        assert_eq!(objects(&text(&bytes).unwrap()).unwrap(), [json!({"mode": 493, "run": "a\n"})]);
    }

    #[test]
    fn strings_that_look_like_other_things_survive_a_round_trip() {
        let value = json!({"a": ["yes", "N", "on", "0755", "1e3", "null", "", "3", "true", "x: y", "a\n  b\n"]});
        assert_eq!(objects(&to_yaml(&value).unwrap()).unwrap(), [value]);
    }

    #[test]
    fn an_anchor_may_be_used_any_number_of_times() {
        let text = format!("first: &it {{a: b}}\nrest: [{}]", vec!["*it"; 1500].join(", "));
        assert_eq!(objects(&text).unwrap()[0]["rest"][1499], json!({"a": "b"}));
    }

    #[test]
    fn only_the_expanded_size_is_limited() {
        let text = "a: &a [x, x, x, x]\nb: &b [*a, *a, *a, *a]\nc: [*b, *b, *b, *b]";
        let within = |values| documents_within::<Value>(text, Limits { values, ..FILE_LIMITS });
        assert!(within(200).is_ok());
        let error = within(50).unwrap_err().to_string();
        assert!(error.starts_with("with its aliases expanded, the YAML has more than 50 keys and values"), "{error}");
    }

    #[test]
    fn a_syntax_error_gives_its_line() {
        let error = objects("a: 1\nb: [\n").unwrap_err().to_string();
        assert!(error.contains("line 2"), "{error}");
    }
}
