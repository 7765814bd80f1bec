//! A kind of object, as a value.

use std::{borrow::Cow, cmp::Ordering, fmt};

use kube::{Resource, api::ApiResource};

/// A kind of object, built in or custom.
#[derive(Clone, Copy, derive_more::Display)]
#[display("{}", self.name())]
pub struct Kind(&'static Names);

type Name = fn(&()) -> Cow<'_, str>;

struct Names {
    name: Name,
    api_version: Name,
    resource: fn(&()) -> ApiResource,
}

impl Kind {
    /// The kind of `K`.
    pub const fn of<K: Resource<DynamicType = ()>>() -> Self {
        Self(&const { Names { name: K::kind, api_version: K::api_version, resource: ApiResource::erase::<K> } })
    }

    pub(super) fn name(self) -> Cow<'static, str> {
        (self.0.name)(&())
    }

    pub(super) fn api_version(self) -> Cow<'static, str> {
        (self.0.api_version)(&())
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(&other.name()).then_with(|| self.api_version().cmp(&other.api_version()))
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Kind {}

impl fmt::Debug for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl From<Kind> for ApiResource {
    fn from(kind: Kind) -> Self {
        (kind.0.resource)(&())
    }
}
