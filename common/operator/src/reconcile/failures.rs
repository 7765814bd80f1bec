//! The failed passes of one resource since its last complete one, and what they make of the next error.

use crate::Error;

/// From this many failed passes in a row, a 404 or 409 is no longer put down to a stale view.
const STALE_LIMIT: u32 = 3;

#[derive(Clone, Copy, Default)]
pub(crate) struct Failures {
    /// How many passes have failed, for any reason.
    pub count: u32,
    /// Whether any of them failed for another reason than a stale view.
    has_real: bool,
}

impl Failures {
    /// Whether `error` is only a stale view, which the next pass can be expected to correct.
    pub(crate) fn is_routine(self, error: &Error) -> bool {
        error.is_stale() && self.count < STALE_LIMIT - 1
    }

    /// Whether `error` belongs in the status. Single requests fail now and then in any cluster, so it takes a repeat.
    pub(super) fn is_lasting(self, error: &Error) -> bool {
        !self.is_routine(error) && (self.has_real || error.is_stale())
    }

    pub(crate) fn and(self, error: &Error) -> Self {
        Self { count: self.count.saturating_add(1), has_real: self.has_real || !self.is_routine(error) }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::one_error(&[500], false)]
    #[case::two_errors(&[500, 503], true)]
    #[case::two_conflicts(&[409, 404], false)]
    #[case::three_conflicts(&[409, 404, 409], true)]
    #[case::a_conflict_is_no_first_error(&[409, 500], false)]
    fn only_a_failure_that_repeats_is_reported(#[case] codes: &[u16], #[case] expected: bool) {
        let error = |code| {
            let status = kube::core::Status { code, ..Default::default() };
            Error::Api { action: String::new(), source: Box::new(kube::Error::Api(status.into())) }
        };
        let (last, earlier) = codes.split_last().unwrap();
        let failures = earlier.iter().fold(Failures::default(), |failures, code| failures.and(&error(*code)));
        assert_eq!(failures.is_lasting(&error(*last)), expected);
    }
}
