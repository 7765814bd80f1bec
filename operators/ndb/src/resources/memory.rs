//! The memory that a data container requests. It is a hint to the scheduler, and a node uses more.

use k8s_openapi::{
    api::core::v1::ResourceRequirements,
    apimachinery::pkg::{api::resource::Quantity, util::intstr::IntOrString},
};
use quorate_common::quantity;

use crate::crd::Parameters;

const MEMORY: &str = "memory";
const M: u64 = 1 << 20;
/// What a node needs whatever its parameters are.
const FIXED: u64 = 12_746_520;
/// The parameters that count as they stand, with NDB's defaults.
const SUMMED: [(&str, u64); 10] = [
    ("IndexMemory", 0),
    ("TransactionBufferMemory", M),
    ("LongMessageBuffer", 64 * M),
    ("DiskPageBufferMemory", 64 * M),
    ("SharedGlobalMemory", 128 * M),
    ("MaxNoOfTables", 128),
    ("MaxNoOfAttributes", 1000),
    ("MaxNoOfOrderedIndexes", 128),
    ("MaxNoOfUniqueHashIndexes", 64),
    ("MaxNoOfConcurrentOperations", 32768),
];

/// Adds the estimate unless the user has made a request. Above the limit it would make the pod invalid.
pub(super) fn with_request(mut resources: ResourceRequirements, parameters: &Parameters) -> ResourceRequirements {
    let bytes = estimate(parameters);
    let limit = resources.limits.as_ref().and_then(|limits| limits.get(MEMORY));
    let lower = limit.filter(|limit| quantity::whole(&limit.0).is_some_and(|limit| limit <= bytes));
    let request = lower.cloned().unwrap_or_else(|| Quantity(bytes.to_string()));
    resources.requests.get_or_insert_default().entry(MEMORY.to_owned()).or_insert(request);
    resources
}

fn estimate(parameters: &Parameters) -> u64 {
    // A value that is no number counts as the default here. The management node will refuse it, and say why.
    let value = |name: &str, default| {
        let found = parameters.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.and_then(|(_, value)| number(value)).unwrap_or(default)
    };
    let (data, log_parts) = (value("DataMemory", 98 * M), value("NoOfFragmentLogParts", 4));
    let transactions = Some(value("TransactionMemory", 0)).filter(|bytes| *bytes > 0).unwrap_or(data / 10);
    let redo = value("RedoBuffer", 32 * M).saturating_mul(log_parts);
    let summed = SUMMED.into_iter().map(|(name, default)| value(name, default));
    let total = summed.chain([data, log_parts, transactions, redo]).fold(FIXED, u64::saturating_add);
    // The largest quantity that Kubernetes stores as it is given.
    total.min(i64::MAX.unsigned_abs())
}

/// Reads a number as NDB does: in C's decimal, octal or hexadecimal, and then a power of 1024.
fn number(value: &IntOrString) -> Option<u64> {
    let text = match value {
        IntOrString::Int(number) => return u64::try_from(*number).ok(),
        IntOrString::String(text) => text.trim_ascii(),
    };
    let unit = |(suffix, unit)| Some((text.strip_suffix(suffix)?, unit));
    let (text, unit) =
        [('k', 1 << 10), ('K', 1 << 10), ('M', M), ('G', 1 << 30)].into_iter().find_map(unit).unwrap_or((text, 1));
    let text = text.strip_prefix('+').unwrap_or(text);
    let (digits, radix) = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => (digits, 16),
        None => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}
