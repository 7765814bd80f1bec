//! `crVersion`: the release of the original operator whose objects a resource expects.

/// A release of the original operator. The patch number is dropped, because no patch release changed an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    /// The version that is used when `crVersion` is empty. It is written into the resource, so that a later default
    /// cannot change its pods.
    pub(crate) const DEFAULT: &str = "1.14.0";

    /// Reads up to three numbers, with an optional `v` before them and a suffix such as `-rc1` after.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let numbers = text.split_once(['-', '+']).map_or(text, |(numbers, _)| numbers);
        let numbers: Vec<u32> = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [major] => Some(Self { major, minor: 0 }),
            [major, minor] | [major, minor, _] => Some(Self { major, minor }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1.14.0", Some((1, 14)))]
    #[case("v1.9", Some((1, 9)))]
    #[case("2", Some((2, 0)))]
    #[case("1.15.0-rc1", Some((1, 15)))]
    #[case("latest", None)]
    #[case("1..0", None)]
    #[case("1.2.3.4", None)]
    #[case("1.99999999999", None)]
    fn spellings(#[case] text: &str, #[case] expected: Option<(u32, u32)>) {
        assert_eq!(Version::parse(text).map(|version| (version.major, version.minor)), expected);
    }

    #[test]
    fn versions_compare_as_numbers() {
        assert!(Version::parse("1.10.0").unwrap() > Version::parse("1.9.0").unwrap());
    }
}
