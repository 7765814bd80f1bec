//! Resource quantities and their canonical form, in which `0.5` reads `500m` and `1024Mi` reads `1Gi`.

use std::{fmt, str::FromStr};

pub(crate) const NANOS_PER_UNIT: i128 = 1_000_000_000;
const NANOS_PER_MILLI: i128 = 1_000_000;
/// Each is a thousand times the one before.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/// Each is 1024 times the one before.
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    pub(crate) nanos: i128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

impl FromStr for Quantity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse(text.trim())
            .ok_or("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")
    }
}

fn parse(text: &str) -> Option<Quantity> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let suffix = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = unsigned.strip_suffix(suffix)?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;

    let step = |suffixes: &[&str]| (0u8..).zip(suffixes).find(|(_, known)| **known == suffix).map(|(step, _)| step);
    let (notation, factor, exponent) = match (step(&DECIMAL), step(&BINARY)) {
        (Some(step), _) => (Notation::Decimal, 1, 3 * i32::from(step) - 9),
        (_, Some(step)) => (Notation::Binary, 1024u128.pow(step.into()), 0),
        _ => (Notation::Exponent, 1, suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into()),
    };
    let shift = (exponent + 9).checked_sub(fraction.len().try_into().ok()?)?;
    let (value, scale) = (digits.checked_mul(factor)?, 10u128.checked_pow(shift.unsigned_abs())?);
    let nanos = i128::try_from(if shift < 0 { value.div_ceil(scale) } else { value.checked_mul(scale)? }).ok()?;
    Some(Quantity { nanos: if text.starts_with('-') { -nanos } else { nanos }, notation })
}

impl Quantity {
    /// Another amount, to be written in the same notation.
    pub(crate) fn with_nanos(self, nanos: i128) -> Self {
        Self { nanos, ..self }
    }

    /// Rounded up to whole thousandths, unless it has no finer part.
    pub(crate) fn coarsened(self) -> Option<Self> {
        let rest = self.nanos.rem_euclid(NANOS_PER_MILLI);
        (rest != 0).then(|| Self { nanos: (self.nanos - rest).saturating_add(NANOS_PER_MILLI), ..self })
    }
}

/// Divides by `base` for as long as that is exact, at most `limit` times.
fn reduce(mut value: i128, base: i128, limit: usize) -> (i128, usize) {
    let mut steps = 0;
    while steps < limit && value % base == 0 {
        value /= base;
        steps += 1;
    }
    (value, steps)
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.nanos == 0 {
            return f.write_str("0");
        }
        let units = self.nanos / NANOS_PER_UNIT;
        if self.notation == Notation::Binary && self.nanos % NANOS_PER_UNIT == 0 && units.abs() >= 1024 {
            let (value, steps) = reduce(units, 1024, BINARY.len() - 1);
            return write!(f, "{value}{}", BINARY[steps]);
        }
        let (value, steps) = reduce(self.nanos, 1000, DECIMAL.len() - 1);
        match DECIMAL[steps] {
            suffix if suffix.is_empty() || self.notation != Notation::Exponent => write!(f, "{value}{suffix}"),
            _ => write!(f, "{value}e{}", 3 * steps as i32 - 9),
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Quantity;

    #[rstest]
    #[case("0.5", "500m")]
    #[case("1000m", "1")]
    #[case("1000", "1k")]
    #[case("1024", "1024")]
    #[case("1024Mi", "1Gi")]
    #[case("1.5Gi", "1536Mi")]
    #[case("0.5Ki", "512")]
    #[case("0.1Ki", "102400m")]
    #[case("6000M", "6G")]
    #[case("12e6", "12e6")]
    #[case("1e4", "10e3")]
    #[case("0Gi", "0")]
    #[case("-1.50", "-1500m")]
    #[case("0.0000000001", "1n")]
    fn canonical_form(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(text.parse::<Quantity>().unwrap().to_string(), expected);
    }

    #[rstest]
    fn refuses(#[values("", "Gi", "1GB", "1K", "1.2.3", "1e99999", "1e300", "--1")] text: &str) {
        assert!(text.parse::<Quantity>().is_err());
    }
}
