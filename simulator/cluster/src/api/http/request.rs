//! Reading an HTTP request as Kubernetes does: a verb, the resource that it concerns, and options.

use std::{collections::BTreeMap, str::FromStr};

use bytes::Bytes;
use http::{
    HeaderMap, Method, StatusCode,
    header::{ACCEPT, CONTENT_TYPE, HeaderName, USER_AGENT},
    request::Parts,
};
use serde_json::Value;

use super::payload;
use crate::api::{ApiError, Result, rbac::Access, selector::selected_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operation {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
    DeleteCollection,
}

/// The parts of a resource's URL. Those that it lacks are empty.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Path {
    pub(super) group: String,
    pub(super) version: String,
    pub(super) namespace: String,
    pub(super) plural: String,
    pub(super) name: String,
    pub(super) subresource: String,
}

/// How the client wants objects shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Whole,
    Metadata,
    Table,
}

pub(super) struct Request<'a> {
    pub(super) headers: &'a HeaderMap,
    pub(super) operation: Operation,
    pub(super) path: Path,
    pub(super) media_type: String,
    pub(super) form: Form,
    user_agent: String,
    query: BTreeMap<String, String>,
    body: Bytes,
}

impl<'a> Request<'a> {
    pub(super) fn parse(head: &'a Parts, path: Path, body: Bytes) -> Result<Self> {
        let query = head.uri.query().unwrap_or_default().as_bytes();
        let query: BTreeMap<_, _> = form_urlencoded::parse(query).into_owned().collect();
        let is_watch = query.get("watch").is_some_and(|watch| is_true(watch));
        let operation = match (&head.method, path.name.is_empty()) {
            (&Method::GET, true) if is_watch => Operation::Watch,
            (&Method::GET, true) => Operation::List,
            (&Method::GET, false) => Operation::Get,
            (&Method::POST, is_collection) if is_collection || !path.subresource.is_empty() => Operation::Create,
            (&Method::PUT, false) => Operation::Update,
            (&Method::PATCH, false) => Operation::Patch,
            (&Method::DELETE, false) => Operation::Delete,
            (&Method::DELETE, true) => Operation::DeleteCollection,
            _ => return Err(method_not_allowed()),
        };
        let before = |text: &str, separator| text.split(separator).next().unwrap_or_default().trim().to_owned();
        Ok(Self {
            headers: &head.headers,
            operation,
            path,
            media_type: before(header(head, CONTENT_TYPE), ';'),
            form: Form::accepted(header(head, ACCEPT), head.method.is_safe())?,
            user_agent: before(header(head, USER_AGENT), '/'),
            query,
            body,
        })
    }

    /// A query parameter, or the empty string.
    pub(super) fn option(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    /// Whether a query parameter is present and true.
    pub(super) fn flag(&self, name: &str) -> bool {
        self.query.get(name).is_some_and(|value| is_true(value))
    }

    pub(super) fn parsed_option<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let text = Some(self.option(name)).filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|_| ApiError::bad_request(format!("invalid {name}: {text:?}"))))
            .transpose()
    }

    pub(super) fn manager(&self) -> &str {
        [self.option("fieldManager"), &self.user_agent].into_iter().find(|name| !name.is_empty()).unwrap_or("unknown")
    }

    /// The body, or null if there is none.
    pub(super) fn json(&self) -> Result<Value> {
        payload::decode(&self.body, &self.media_type)
    }

    pub(super) fn access(&self) -> Access<'_> {
        let Path { group, namespace, plural, name, subresource, .. } = &self.path;
        let selected = || selected_name(self.option("fieldSelector")).unwrap_or_default();
        let (verb, name) = match self.operation {
            Operation::Get => ("get", name.as_str()),
            Operation::List => ("list", selected()),
            Operation::Watch => ("watch", selected()),
            Operation::Create => ("create", name.as_str()),
            Operation::Update => ("update", name.as_str()),
            Operation::Patch => ("patch", name.as_str()),
            Operation::Delete => ("delete", name.as_str()),
            Operation::DeleteCollection => ("deletecollection", ""),
        };
        Access { verb, group, plural, subresource, namespace, name }
    }
}

/// The API server takes any other spelling for true, such as Python's `True`.
fn is_true(value: &str) -> bool {
    value != "0" && !value.eq_ignore_ascii_case("false")
}

pub(super) fn method_not_allowed() -> ApiError {
    let message = "the server does not allow this method on the requested resource";
    ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "MethodNotAllowed", message)
}

/// A header's value, or the empty string.
pub(super) fn header(head: &Parts, name: HeaderName) -> &str {
    head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl Form {
    /// Picks the first acceptable form that the simulator can give.
    fn accepted(accept: &str, is_read: bool) -> Result<Self> {
        let form = accept.split(',').map(str::trim).find_map(|form| match form.split_once(';').unwrap_or((form, "")) {
            ("application/json", options) if options.contains("as=PartialObjectMetadata") => Some(Self::Metadata),
            ("application/json", options) if options.contains("as=Table") => {
                (is_read && options.split(';').any(|option| option.trim() == "v=v1")).then_some(Self::Table)
            }
            ("" | "*/*" | "application/*" | "application/json", options) if !options.contains("as=") => {
                Some(Self::Whole)
            }
            _ => None,
        });
        // A client that asks for protobuf alone still reads JSON, by the type that the reply names.
        let form = form.or((accept == payload::PROTOBUF).then_some(Self::Whole));
        form.ok_or_else(|| ApiError::unsupported(format_args!("replies of the type {accept}")))
    }
}

impl Path {
    pub(super) fn parse(url: &str) -> Option<Self> {
        let segments: Vec<_> = url.split('/').filter(|segment| !segment.is_empty()).collect();
        let (group, version, rest) = match segments.as_slice() {
            ["api", version, rest @ ..] => ("", *version, rest),
            ["apis", group, version, rest @ ..] => (*group, *version, rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", _] | ["namespaces", _, "status" | "finalize"] => ("", rest),
            ["namespaces", namespace, rest @ ..] => (*namespace, rest),
            _ => ("", rest),
        };
        let part = |index: usize| rest.get(index).map(|part| unescape(part)).unwrap_or_default();
        (1..=3).contains(&rest.len()).then(|| Self {
            group: group.to_owned(),
            version: version.to_owned(),
            namespace: unescape(namespace),
            plural: part(0),
            name: part(1),
            subresource: part(2),
        })
    }
}

/// Undoes percent-encoding, by way of the form decoder: the characters that only a form gives meaning are hidden first.
fn unescape(segment: &str) -> String {
    let hidden = segment.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(hidden.as_bytes()).map(|(text, _)| text).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("/api/v1/pods", Some(["", "", "pods", "", ""]))]
    #[case("/api/v1/namespaces/a", Some(["", "", "namespaces", "a", ""]))]
    #[case("/api/v1/namespaces/a/status", Some(["", "", "namespaces", "a", "status"]))]
    #[case("/apis/batch/v1/namespaces/a/jobs/b/status", Some(["batch", "a", "jobs", "b", "status"]))]
    #[case("/apis/g/v1/roles/a%3Ab+c", Some(["g", "", "roles", "a:b+c", ""]))]
    #[case("/apis/batch/v1", None)]
    #[case("/version", None)]
    fn paths(#[case] url: &str, #[case] expected: Option<[&str; 5]>) {
        let parts = Path::parse(url).map(|path| [path.group, path.namespace, path.plural, path.name, path.subresource]);
        assert_eq!(parts, expected.map(|parts| parts.map(str::to_owned)));
    }
}
