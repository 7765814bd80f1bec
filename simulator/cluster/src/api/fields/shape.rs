//! How a value divides into fields that can be owned and merged one by one.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    /// Nothing is declared: a map divides by key, and anything else is whole.
    Deduced,
    /// Owned and replaced as a whole.
    Atomic,
    /// A structure or a map.
    Fields { named: BTreeMap<String, Shape>, others: Box<Shape> },
    /// A list of distinct scalars.
    Set,
    /// A list whose items are told apart by some of their fields.
    Keyed { keys: Vec<ListKey>, item: Box<Shape> },
}

#[derive(Clone, Debug)]
pub(crate) struct ListKey {
    pub(crate) field: String,
    /// What an item that lacks the field is taken to have.
    pub(crate) default: Option<Value>,
}

/// One part of a divided value.
pub(super) struct Child<'a> {
    /// Its name in `managedFields`: `f:image`, `k:{"name":"web"}` or `v:"orphan"`.
    pub(super) step: String,
    pub(super) value: &'a Value,
    pub(super) shape: &'a Shape,
}

impl Shape {
    pub(crate) fn fields<const N: usize>(named: [(&str, Shape); N]) -> Self {
        let named = named.into_iter().map(|(field, shape)| (field.to_owned(), shape)).collect();
        Self::Fields { named, others: Box::new(Self::Deduced) }
    }

    /// An API object, with the usual metadata.
    pub(crate) fn object<const N: usize>(named: [(&str, Shape); N]) -> Self {
        Self::fields(named).with_metadata()
    }

    pub(crate) fn with_metadata(self) -> Self {
        let (mut named, others) = match self {
            Self::Fields { named, others } => (named, others),
            _ => (BTreeMap::new(), Box::new(Self::Deduced)),
        };
        let metadata = Self::fields([("finalizers", Self::Set), ("ownerReferences", Self::keyed("uid", Self::Atomic))]);
        named.insert("metadata".to_owned(), metadata);
        Self::Fields { named, others }
    }

    pub(crate) fn keyed(field: &str, item: Shape) -> Self {
        Self::keyed_by([field], item)
    }

    pub(crate) fn keyed_by<const N: usize>(fields: [&str; N], item: Shape) -> Self {
        let keys = fields.map(|field| ListKey { field: field.to_owned(), default: None });
        Self::Keyed { keys: keys.into(), item: Box::new(item) }
    }

    /// A list of ports, told apart by a number and the protocol.
    pub(crate) fn ports(number: &str) -> Self {
        let keys = vec![
            ListKey { field: number.to_owned(), default: None },
            ListKey { field: "protocol".to_owned(), default: Some("TCP".into()) },
        ];
        Self::Keyed { keys, item: Box::new(Self::Deduced) }
    }

    /// A status whose only divided list is its conditions.
    pub(crate) fn status() -> Self {
        Self::fields([("conditions", Self::keyed("type", Self::Deduced))])
    }

    pub(crate) fn field(&self, name: &str) -> &Shape {
        match self {
            Self::Fields { named, others } => named.get(name).unwrap_or(others),
            _ => &Self::Deduced,
        }
    }

    pub(super) fn item(&self) -> &Shape {
        match self {
            Self::Keyed { item, .. } => item,
            _ => &Self::Atomic,
        }
    }

    /// The step that tells an item of this list from the others.
    pub(super) fn item_step(&self, item: &Value) -> String {
        let Self::Keyed { keys, .. } = self else { return format!("v:{item}") };
        let entry = |key: &ListKey| Some((key.field.clone(), item.get(&key.field).or(key.default.as_ref())?.clone()));
        format!("k:{}", Value::from(keys.iter().filter_map(entry).collect::<Map<_, _>>()))
    }

    pub(super) fn divides(&self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Self::Deduced | Self::Fields { .. }, Value::Object(_)) | (Self::Set | Self::Keyed { .. }, Value::Array(_))
        )
    }

    /// The parts of `value`; none if it is whole.
    pub(super) fn children<'a>(&'a self, value: &'a Value) -> Vec<Child<'a>> {
        match value {
            Value::Object(fields) if self.divides(value) => fields
                .iter()
                .map(|(name, value)| Child { step: format!("f:{name}"), value, shape: self.field(name) })
                .collect(),
            Value::Array(items) if self.divides(value) => {
                items.iter().map(|value| Child { step: self.item_step(value), value, shape: self.item() }).collect()
            }
            _ => Vec::new(),
        }
    }
}
