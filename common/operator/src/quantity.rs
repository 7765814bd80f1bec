//! Parses and compares Kubernetes quantities.

use k8s_openapi::{api::core::v1::PersistentVolumeClaimSpec, apimachinery::pkg::api::resource::Quantity};

/// Returns the size that a PVC asks for.
pub fn requested_storage(claim: &PersistentVolumeClaimSpec) -> Option<&Quantity> {
    claim.resources.as_ref()?.requests.as_ref()?.get("storage")
}

/// Sets the size that a PVC asks for.
pub fn request_storage(claim: &mut PersistentVolumeClaimSpec, size: Quantity) {
    claim.resources.get_or_insert_default().requests.get_or_insert_default().insert("storage".to_owned(), size);
}

/// Whether two quantities are equal after rounding up to a thousandth, as the API server does.
pub(crate) fn equal(a: &str, b: &str) -> bool {
    a == b || thousandths(a).is_some_and(|amount| Some(amount) == thousandths(b))
}

/// Returns the amount rounded up to whole bytes or cores, or `None` if it is negative, too large or not a quantity.
pub fn whole(text: &str) -> Option<u64> {
    thousandths(text)?.div_ceil(1000).try_into().ok()
}

/// Returns the amount in thousandths, rounded up, or `None` if it is negative, too large or not a quantity.
pub fn thousandths(text: &str) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;

    let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].iter().zip(1..).find(|(name, _)| **name == suffix);
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"].iter().zip(-3..).find(|(name, _)| **name == suffix);
    let (factor, exponent) = match (binary, decimal) {
        (Some((_, power)), _) => (1024u128.pow(power), 0),
        (_, Some((_, power))) => (1, power * 3),
        _ => (1, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?),
    };
    let exponent = exponent.checked_add(3)?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
    let (amount, scale) = (digits.checked_mul(factor)?, 10u128.checked_pow(exponent.unsigned_abs())?);
    if exponent < 0 { Some(amount.div_ceil(scale)) } else { amount.checked_mul(scale) }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("1.5Gi", "1536Mi", true)]
    #[case("1e3", "1k", true)]
    #[case(".5", "500m", true)]
    #[case("100u", "1m", true)]
    #[case("6G", "6Gi", false)]
    #[case("lots", "plenty", false)]
    #[case("1e2147483647", "1", false)]
    fn equal(#[case] a: &str, #[case] b: &str, #[case] expected: bool) {
        assert_eq!(super::equal(a, b), expected);
    }
}
