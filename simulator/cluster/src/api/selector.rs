//! Label and field selectors: parsing them from a query, and matching objects.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::{Expression, Selector, SelectorExt};
use serde_json::Value;

use super::{ApiError, Kind, Object, Result, names::Syntax};

/// Whether a selector from a spec matches the labels. A malformed one matches nothing.
pub(crate) fn selects(selector: &LabelSelector, labels: Option<&BTreeMap<String, String>>) -> bool {
    Selector::try_from(selector.clone()).is_ok_and(|selector| selector.matches(labels.unwrap_or(&BTreeMap::new())))
}

/// The objects that a list or a watch asks for.
pub(crate) struct Filter {
    namespace: String,
    labels: Selector,
    fields: Vec<FieldTerm>,
}

struct FieldTerm {
    path: String,
    value: String,
    equal: bool,
}

impl Filter {
    pub(crate) fn parse(kind: &Kind, namespace: &str, labels: &str, fields: &str) -> Result<Self> {
        let labels = terms(labels).map(|term| {
            parse_label_term(term)
                .ok_or_else(|| ApiError::bad_request(format!("unable to parse requirement: {term:?}")))
        });
        Ok(Self {
            namespace: namespace.to_owned(),
            labels: labels.collect::<Result<_>>()?,
            fields: terms(fields).map(|term| parse_field_term(kind, term)).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn matches(&self, object: &Object) -> bool {
        (self.namespace.is_empty() || self.namespace == object.namespace())
            && self.labels.matches(object.meta().labels.as_ref().unwrap_or(&BTreeMap::new()))
            && self.fields.iter().all(|term| term.matches(object.body()))
    }
}

impl FieldTerm {
    fn matches(&self, object: &Value) -> bool {
        let equal = match self.path.split('.').fold(object, |value, field| &value[field]) {
            Value::Null => self.value.is_empty(),
            Value::String(text) => *text == self.value,
            other => self.value.parse::<Value>().is_ok_and(|value| value == *other),
        };
        equal == self.equal
    }
}

/// The one name that a field selector asks for, which RBAC holds against a rule's `resourceNames`.
pub(crate) fn selected_name(fields: &str) -> Option<&str> {
    terms(fields)
        .filter_map(comparison)
        .find_map(|(path, equal, name)| (equal && path == "metadata.name").then_some(name))
}

/// Splits at the commas that are outside parentheses.
fn terms(selector: &str) -> impl Iterator<Item = &str> {
    let mut inside = false;
    let is_separator = move |c| {
        inside = (inside || c == '(') && c != ')';
        c == ',' && !inside
    };
    selector.split(is_separator).map(str::trim).filter(|term| !term.is_empty())
}

/// Reads `a=b`, `a==b` or `a!=b`.
fn comparison(term: &str) -> Option<(&str, bool, &str)> {
    [("!=", false), ("==", true), ("=", true)]
        .into_iter()
        .find_map(|(operator, equal)| term.split_once(operator).map(|(left, right)| (left.trim(), equal, right.trim())))
}

fn parse_label_term(term: &str) -> Option<Expression> {
    let checked = |syntax: Syntax, text: &str| syntax.fault(text.trim()).is_none().then(|| text.trim().to_owned());
    let (key, value) = (|text| checked(Syntax::QualifiedName, text), |text| checked(Syntax::LabelValue, text));
    if let Some((head, list)) = term.split_once('(') {
        let values = list.strip_suffix(')')?.split(',').map(value).collect::<Option<BTreeSet<_>>>()?;
        return match head.trim_end().rsplit_once(' ')? {
            (name, "in") => Some(Expression::In(key(name)?, values)),
            (name, "notin") => Some(Expression::NotIn(key(name)?, values)),
            _ => None,
        };
    }
    Some(match (comparison(term), term.strip_prefix('!')) {
        (Some((name, true, text)), _) => Expression::Equal(key(name)?, value(text)?),
        (Some((name, false, text)), _) => Expression::NotEqual(key(name)?, value(text)?),
        (None, Some(name)) => Expression::DoesNotExist(key(name)?),
        (None, None) => Expression::Exists(key(term)?),
    })
}

fn parse_field_term(kind: &Kind, term: &str) -> Result<FieldTerm> {
    let (path, equal, value) = comparison(term)
        .ok_or_else(|| ApiError::bad_request(format!("invalid selector: can't understand '{term}'")))?;
    if !matches!(path, "metadata.name" | "metadata.namespace") && !kind.selectable.iter().any(|known| known == path) {
        return Err(ApiError::bad_request(format!("field label not supported: {path}")));
    }
    Ok(FieldTerm { path: path.to_owned(), value: value.to_owned(), equal })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("", Some(true))]
    #[case("app=db,tier==back", Some(true))]
    #[case("app = db, tier != back", Some(false))]
    #[case("absent!=x", Some(true))]
    #[case("app in (web, db),tier", Some(true))]
    #[case("app notin (web,db)", Some(false))]
    #[case("!absent", Some(true))]
    #[case("!app", Some(false))]
    #[case("app in (db", None)]
    #[case("app near (db)", None)]
    #[case("app=not valid", None)]
    fn label_selectors(#[case] selector: &str, #[case] expected: Option<bool>) {
        let labels = BTreeMap::from([("app".into(), "db".into()), ("tier".into(), "back".into())]);
        let selector = terms(selector).map(parse_label_term).collect::<Option<Selector>>();
        assert_eq!(selector.map(|selector| selector.matches(&labels)), expected);
    }
}
