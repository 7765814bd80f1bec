//! Reads the parameters of `config.ini`, and knows which kind of restart NDB needs after each has changed.

use std::path::Path;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_core::text::digest;

use crate::{crd::Parameters, layout::DATA};

/// These can change only while all data nodes are stopped, and most of them only with their files discarded.
pub(crate) const NEEDING_SYSTEM_RESTART: [&str; 8] = [
    "AutomaticThreadConfig",
    "Diskless",
    "InitialLogfileGroup",
    "InitialTablespace",
    "MaxNoOfExecutionThreads",
    "NumCPUs",
    "ThreadConfig",
    "UseShm",
];
/// These could move a node's files off its volume.
pub(crate) const PATHS: [&str; 5] =
    ["BackupDataDir", "FileSystemPath", "FileSystemPathDD", "FileSystemPathDataFiles", "FileSystemPathUndoFiles"];
/// With these, a node refuses all peers that have no NDB certificate, and no pod has one.
pub(crate) const TLS_REQUIREMENTS: [&str; 2] = ["RequireCertificate", "RequireTls"];
/// The parameters that decide how a data node's files are laid out, each with NDB's default.
const LAYOUT: [(&str, &str); 8] = [
    ("FragmentLogFileSize", "16777216"),
    ("InitFragmentLogFiles", "sparse"),
    ("NoOfFragmentLogFiles", "16"),
    ("NoOfFragmentLogParts", "4"),
    ("FileSystemPath", ""),
    ("FileSystemPathDD", ""),
    ("FileSystemPathDataFiles", ""),
    ("FileSystemPathUndoFiles", ""),
];

/// Returns an id of the layout of a data node's files. After a change, each node must discard its files and copy the
/// rows from a partner, which NDB calls an initial restart.
pub(crate) fn layout_id(parameters: &Parameters) -> String {
    let values = LAYOUT.map(|(name, default)| normalised(parameters, name).unwrap_or_else(|| default.to_owned()));
    digest(serde_json::json!(values).to_string().as_bytes(), 16)
}

/// Returns the parameter because of which a data node's rows are not on its volume, if there is one.
pub(crate) fn keeping_rows_off_the_volume(parameters: &Parameters) -> Option<&'static str> {
    let mut paths = PATHS.into_iter().filter(|name| name.starts_with("FileSystemPath"));
    let is_elsewhere = |name: &&str| normalised(parameters, name).is_some_and(|it| !Path::new(&it).starts_with(DATA));
    normalised(parameters, "Diskless").map(|_| "Diskless").or_else(|| paths.find(is_elsewhere))
}

/// Returns a parameter's value in one spelling, or `None` if it is unset, empty, false or 0.
pub(crate) fn normalised(parameters: &Parameters, name: &str) -> Option<String> {
    let text = match find(parameters, name)? {
        IntOrString::Int(number) => number.to_string(),
        value @ IntOrString::String(text) => number(value).map_or(text.trim_ascii().to_owned(), |it| it.to_string()),
    };
    match text.to_ascii_lowercase().as_str() {
        "" | "0" | "n" | "no" | "false" => None,
        "y" | "yes" | "true" => Some("1".to_owned()),
        _ => Some(text),
    }
}

fn find<'a>(parameters: &'a Parameters, name: &str) -> Option<&'a IntOrString> {
    parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// Returns the value of a numeric parameter, or `default` if it is unset or not a number. The management node refuses
/// an invalid value later, and says why.
pub(crate) fn value(parameters: &Parameters, name: &str, default: u64) -> u64 {
    find(parameters, name).and_then(number).unwrap_or(default)
}

/// Returns how many bytes of rows a data node may hold.
pub(crate) fn data_memory(parameters: &Parameters) -> u64 {
    value(parameters, "DataMemory", 98 << 20)
}

/// Parses a number as NDB does: decimal, octal or hexadecimal as in C, with an optional suffix for a power of 1024.
fn number(value: &IntOrString) -> Option<u64> {
    let text = match value {
        IntOrString::Int(number) => return u64::try_from(*number).ok(),
        IntOrString::String(text) => text.trim_ascii(),
    };
    let unit = |(suffix, unit)| Some((text.strip_suffix(suffix)?, unit));
    let (text, unit) = [('k', 1 << 10), ('K', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)]
        .into_iter()
        .find_map(unit)
        .unwrap_or((text, 1));
    let text = text.strip_prefix('+').unwrap_or(text);
    let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}
