//! A pod's labels in a form that is cheap to cache.

use std::collections::BTreeMap;

use itertools::Itertools;

pub(crate) type Labels = BTreeMap<String, String>;

/// Labels as one text of `key=value` pairs with commas between. Kubernetes allows neither sign in a key or a value.
///
/// The operator caches every pod that it can see, and even the smallest map takes half a kilobyte.
#[derive(Debug, PartialEq)]
pub(crate) struct PackedLabels(Box<str>);

impl PackedLabels {
    pub(crate) fn of(labels: &Labels) -> Self {
        Self(labels.iter().map(|(key, value)| format!("{key}={value}")).join(",").as_str().into())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.split(',').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }

    /// Whether it has every label of `selector`.
    pub(crate) fn matches(&self, selector: &Labels) -> bool {
        selector.iter().all(|(key, value)| self.get(key) == Some(value))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::yaml;

    #[rstest]
    #[case::one_label("{app: web}", true)]
    #[case::an_empty_value("{app: web, canary: ''}", true)]
    #[case::the_start_of_a_key("{ap: web}", false)]
    #[case::the_end_of_a_key("{name: shop}", false)]
    #[case::the_start_of_a_value("{app: we}", false)]
    #[case::a_missing_key_is_no_empty_value("{tier: ''}", false)]
    fn a_selector_matches_whole_keys_and_values(#[case] selector: &str, #[case] expected: bool) {
        let labels = PackedLabels::of(&yaml("{app: web, app.kubernetes.io/name: shop, canary: ''}"));
        assert_eq!(labels.matches(&yaml(selector)), expected);
    }
}
