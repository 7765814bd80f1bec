//! A number of pods that a rollout strategy gives either outright or as a percentage.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Portion {
    Count(i64),
    Percent(i64),
}

impl Portion {
    /// `None` for a string that is not a percentage.
    pub(crate) fn parse(value: &IntOrString) -> Option<Self> {
        match value {
            IntOrString::Int(count) => Some(Self::Count((*count).into())),
            IntOrString::String(text) => {
                let digits =
                    text.strip_suffix('%').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))?;
                Some(Self::Percent(digits.parse::<i32>().ok()?.into()))
            }
        }
    }

    /// Reads a field of a spec, where anything but a portion counts as none at all.
    pub(crate) fn of(value: Option<&IntOrString>) -> Self {
        value.and_then(Self::parse).unwrap_or(Self::Count(0))
    }

    pub(crate) fn is_zero(self) -> bool {
        matches!(self, Self::Count(0) | Self::Percent(0))
    }

    pub(crate) fn rounded_down(self, total: i64) -> i64 {
        self.resolve(total, 0)
    }

    pub(crate) fn rounded_up(self, total: i64) -> i64 {
        self.resolve(total, 99)
    }

    fn resolve(self, total: i64, bias: i64) -> i64 {
        match self {
            Self::Count(count) => count,
            Self::Percent(percent) => percent.saturating_mul(total).saturating_add(bias) / 100,
        }
    }
}
