//! Reads YAML the way kubectl does, and writes it.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// An error in reading or writing YAML. A parse error's message gives the line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct YamlError(String);

/// Decodes a file's bytes.
pub fn text(bytes: &[u8]) -> Result<String, YamlError> {
    quorate_core::text::decode(bytes)
        .ok_or_else(|| YamlError("the file is not UTF-8 text; save it as UTF-8".to_owned()))
}

/// Parses each document that is not empty.
pub fn documents<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, YamlError> {
    // kubectl reads `defaultMode: 0755` as octal.
    let options = serde_saphyr::options! { legacy_octal_numbers: true };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| YamlError(error.to_string()))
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
    serde_saphyr::to_string(value).map_err(|error| YamlError(error.to_string()))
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
    fn a_syntax_error_gives_its_line() {
        let error = objects("a: 1\nb: [\n").unwrap_err().to_string();
        assert!(error.contains("line 2"), "{error}");
    }
}
