//! Label and field selectors: parsing them from a query, and matching objects.

use std::{
    cmp::Ordering,
    collections::{BTreeMap, BTreeSet},
};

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
    labels: Vec<LabelTerm>,
    fields: Vec<FieldTerm>,
}

enum LabelTerm {
    Set(Expression),
    /// `key>1` or `key<1`, which only a query can say.
    Order {
        key: String,
        wanted: Ordering,
        bound: i64,
    },
}

struct FieldTerm {
    path: String,
    value: String,
    equal: bool,
}

impl Filter {
    pub(crate) fn parse(kind: &Kind, namespace: &str, labels: &str, fields: &str) -> Result<Self> {
        let labels = terms(labels).map(|term| {
            LabelTerm::parse(term)
                .ok_or_else(|| ApiError::bad_request(format!("unable to parse requirement: {term:?}")))
        });
        Ok(Self {
            namespace: namespace.to_owned(),
            labels: labels.collect::<Result<_>>()?,
            fields: terms(fields)
                .filter(|term| !term.is_empty())
                .map(|term| parse_field_term(kind, term))
                .collect::<Result<_>>()?,
        })
    }

    /// Whether it asks for less than a whole namespace.
    pub(crate) fn is_selective(&self) -> bool {
        !self.labels.is_empty() || !self.fields.is_empty()
    }

    pub(crate) fn matches(&self, object: &Object) -> bool {
        (self.namespace.is_empty() || self.namespace == object.namespace())
            && self.labels.iter().all(|term| term.matches(object.meta().labels.as_ref().unwrap_or(&BTreeMap::new())))
            && self.fields.iter().all(|term| term.matches(object.body()))
    }
}

impl LabelTerm {
    fn parse(term: &str) -> Option<Self> {
        let Some((key, bound)) = term.split_once(['>', '<']) else { return parse_expression(term).map(Self::Set) };
        let wanted = if term.contains('>') { Ordering::Greater } else { Ordering::Less };
        let bound = checked(Syntax::LabelValue, bound)?.parse().ok()?;
        Some(Self::Order { key: checked(Syntax::QualifiedName, key)?, wanted, bound })
    }

    fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        match self {
            Self::Set(expression) => expression.matches(labels),
            Self::Order { key, wanted, bound } => {
                labels.get(key).and_then(|value| value.parse::<i64>().ok()).is_some_and(|it| it.cmp(bound) == *wanted)
            }
        }
    }
}

impl FieldTerm {
    fn matches(&self, object: &Value) -> bool {
        let successes;
        let value = if self.path == "status.successful" && object["kind"] == "Job" {
            // A Job's one selectable field has another name in the object, where zero is left out.
            successes = object["status"]["succeeded"].as_i64().unwrap_or(0).into();
            &successes
        } else {
            self.path.split('.').fold(object, |value, field| &value[field])
        };
        let equal = match value {
            Value::Null if self.path == "spec.unschedulable" && object["kind"] == "Node" => self.value == "false",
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
    selector.split(is_separator).map(str::trim).filter(|_| !selector.trim().is_empty())
}

/// Reads `a=b`, `a==b` or `a!=b`.
fn comparison(term: &str) -> Option<(&str, bool, &str)> {
    [("!=", false), ("==", true), ("=", true)]
        .into_iter()
        .find_map(|(operator, equal)| term.split_once(operator).map(|(left, right)| (left.trim(), equal, right.trim())))
}

fn checked(syntax: Syntax, text: &str) -> Option<String> {
    syntax.fault(text.trim()).is_none().then(|| text.trim().to_owned())
}

fn parse_expression(term: &str) -> Option<Expression> {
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
