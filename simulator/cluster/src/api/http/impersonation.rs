//! Requests that ask to be treated as another user's, as `kubectl --as` does.

use http::HeaderMap;

use crate::api::{ApiError, Result, rbac::Access, user::User};

const AUTHENTICATION: &str = "authentication.k8s.io";

/// The user that the headers name, if they name one. `authorize` is asked about each part of that identity.
pub(super) fn requested(headers: &HeaderMap, authorize: impl Fn(&Access) -> Result<()>) -> Result<Option<User>> {
    let (mut name, mut groups, mut details) = (None, Vec::new(), Vec::new());
    for (header, value) in headers {
        let Some(part) = header.as_str().strip_prefix("impersonate-") else { continue };
        let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        match (part, part.strip_prefix("extra-")) {
            ("user", _) => name = Some(value).filter(|name| !name.is_empty()),
            ("group", _) => groups.push(value),
            ("uid", _) => details.push(("uids", "", value)),
            (_, Some(key)) => details.push(("userextras", key, value)),
            _ => {}
        }
    }
    let Some(name) = name else {
        if groups.is_empty() && details.is_empty() {
            return Ok(None);
        }
        return Err(ApiError::internal("requested impersonation without impersonating a user; name the user too"));
    };
    let (user, access) =
        (User::impersonated(&name, groups.clone()), Access { verb: "impersonate", ..Access::default() });
    authorize(&match user.service_account() {
        Some((namespace, name)) => Access { plural: "serviceaccounts", namespace, name, ..access },
        None => Access { plural: "users", name: &name, ..access },
    })?;
    for name in &groups {
        authorize(&Access { plural: "groups", name, ..access })?;
    }
    for (plural, subresource, name) in &details {
        authorize(&Access { group: AUTHENTICATION, plural, subresource, name, ..access })?;
    }
    Ok(Some(user))
}
