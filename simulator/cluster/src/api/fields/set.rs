//! Sets of fields, as the tree that `FieldsV1` spells out.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::Shape;

/// No branch is ever empty, so equal sets have equal trees.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct FieldSet {
    /// Whether the field at this node is in the set itself, apart from those below it.
    pub(super) member: bool,
    pub(super) children: BTreeMap<String, FieldSet>,
}

/// How two values differ.
#[derive(Default)]
pub(super) struct Difference {
    /// The fields that were added or given another value.
    pub(super) changed: FieldSet,
    pub(super) removed: FieldSet,
}

impl FieldSet {
    /// The fields that an applied object speaks of: its leaves and its list items.
    pub(super) fn applied(value: &Value, shape: &Shape) -> Self {
        let children = shape.children(value);
        let mut set =
            Self { member: children.is_empty() && !(value.is_array() && shape.divides(value)), ..Self::default() };
        for child in children {
            let mut below = Self::applied(child.value, child.shape);
            below.member |= value.is_array();
            set.insert(child.step, below);
        }
        set
    }

    fn everything(value: &Value, shape: &Shape) -> Self {
        let children = shape.children(value).into_iter();
        Self {
            member: true,
            children: children.map(|child| (child.step, Self::everything(child.value, child.shape))).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.member && self.children.is_empty()
    }

    fn insert(&mut self, step: String, child: Self) {
        if !child.is_empty() {
            self.children.insert(step, child);
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.member |= other.member;
        for (step, child) in &other.children {
            self.children.entry(step.clone()).or_default().add(child);
        }
    }

    pub(super) fn subtract(&mut self, other: &Self) {
        self.member &= !other.member;
        self.children.retain(|step, child| {
            if let Some(other) = other.children.get(step) {
                child.subtract(other);
            }
            !child.is_empty()
        });
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let overlaps = |(step, other)| self.children.get(step).is_some_and(|child: &Self| child.overlaps(other));
        (self.member && other.member) || other.children.iter().any(overlaps)
    }

    /// The paths of the fields that are in both sets, as a conflict's message writes them.
    pub(super) fn shared_paths(&self, other: &Self) -> Vec<String> {
        let mut paths = Vec::from_iter((self.member && other.member).then(String::new));
        for (step, child) in &self.children {
            let below = other.children.get(step).map(|other| child.shared_paths(other)).unwrap_or_default();
            paths.extend(below.into_iter().map(|rest| describe(step) + &rest));
        }
        paths
    }

    /// Leaves out what identifies an object and what the server maintains, which nobody owns.
    pub(super) fn ownable(mut self) -> Self {
        const OWNABLE: [&str; 5] = ["f:annotations", "f:finalizers", "f:generateName", "f:labels", "f:ownerReferences"];
        self.member = false;
        self.children.remove("f:apiVersion");
        self.children.remove("f:kind");
        if let Some(mut metadata) = self.children.remove("f:metadata") {
            metadata.member = false;
            metadata.children.retain(|step, _| OWNABLE.contains(&step.as_str()));
            self.insert("f:metadata".to_owned(), metadata);
        }
        self
    }

    pub(super) fn from_json(json: &Value) -> Self {
        let fields = json.as_object().into_iter().flatten().filter(|(step, _)| *step != ".");
        let children: BTreeMap<_, _> = fields.map(|(step, child)| (step.clone(), Self::from_json(child))).collect();
        Self { member: children.is_empty() || json.get(".").is_some(), children }
    }
}

impl Serialize for FieldSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let leaf = Self::default();
        let itself = (self.member && !self.children.is_empty()).then_some((".", &leaf));
        serializer.collect_map(itself.into_iter().chain(self.children.iter().map(|(step, it)| (step.as_str(), it))))
    }
}

impl Difference {
    pub(super) fn between(old: &Value, new: &Value, shape: &Shape) -> Self {
        let mut difference = Self::default();
        if old == new {
            return difference;
        }
        difference.changed.member = !(shape.divides(old) && shape.divides(new));
        // An update may leave two items with one key, such as a repeated variable. The last of them counts.
        let by_step = |value| shape.children(value).into_iter().map(|child| (child.step, (child.value, child.shape)));
        let mut olds: BTreeMap<_, _> = by_step(old).collect();
        for (step, (new, shape)) in by_step(new).collect::<BTreeMap<_, _>>() {
            match olds.remove(&step) {
                Some((old, _)) => {
                    let below = Self::between(old, new, shape);
                    difference.changed.insert(step.clone(), below.changed);
                    difference.removed.insert(step, below.removed);
                }
                None => difference.changed.insert(step, FieldSet::everything(new, shape)),
            }
        }
        for (step, (old, shape)) in olds {
            difference.removed.insert(step, FieldSet::everything(old, shape));
        }
        difference
    }
}

/// A step as it reads in a path: `.image`, `[name="web"]` or `[="orphan"]`.
pub(super) fn describe(step: &str) -> String {
    match step.split_once(':') {
        Some(("f", field)) => format!(".{field}"),
        Some(("k", keys)) => {
            let keys = serde_json::from_str::<Map<_, _>>(keys).unwrap_or_default();
            format!("[{}]", keys.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","))
        }
        Some((_, value)) => format!("[={value}]"),
        None => step.to_owned(),
    }
}
