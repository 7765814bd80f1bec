//! What the last part of a path can name, and the methods that each allows.

use k8s_openapi::api::core::v1::Pod;

use super::request::{Operation, Request, method_not_allowed};
use crate::api::{ApiError, Kind, Result, Store, scale::ScalePaths};

pub(super) enum Target {
    Object,
    Status,
    Scale(ScalePaths),
    Eviction,
    Binding,
    /// A kind that is answered and never stored.
    Review,
}

impl Target {
    /// Also checks that the path makes sense for the kind and the operation.
    pub(super) fn resolve(request: &Request, kind: &Kind, store: &Store) -> Result<Self> {
        let (path, operation) = (&request.path, request.operation);
        if kind.namespaced && path.namespace.is_empty() && !matches!(operation, Operation::List | Operation::Watch) {
            return Err(ApiError::not_served(format_args!("{} outside a namespace", kind.id)));
        }
        let absent = || ApiError::not_found(kind, &path.name);
        let reads_or_changes = matches!(operation, Operation::Get | Operation::Update | Operation::Patch);
        let (target, is_allowed) = match path.subresource.as_str() {
            "" if !kind.verbs.contains(&request.access().verb) => (Self::Object, false),
            "" if kind.id == "bindings" => (Self::Binding, true),
            "" if kind.verbs == ["create"] => (Self::Review, true),
            "" => (Self::Object, true),
            "binding" if kind.is::<Pod>() => (Self::Binding, operation == Operation::Create),
            "status" => (kind.has_status.then_some(Self::Status).ok_or_else(absent)?, reads_or_changes),
            "scale" => (Self::Scale(ScalePaths::of(kind, store).ok_or_else(absent)?), reads_or_changes),
            "eviction" if kind.is::<Pod>() => (Self::Eviction, operation == Operation::Create),
            other => {
                return Err(ApiError::unsupported(format_args!("the subresource {}/{other}", kind.resource.plural)));
            }
        };
        if is_allowed { Ok(target) } else { Err(method_not_allowed()) }
    }
}
