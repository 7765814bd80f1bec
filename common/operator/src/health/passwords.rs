//! Points out a password that its owner probably cannot type.

use itertools::Itertools;
use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;

/// The reason of the Warning that announces [`line_break_note`].
pub const LINE_BREAK_IN_PASSWORD: &str = "PasswordEndsInLineBreak";

/// Names those of the `keys` whose password ends in a line break, which `echo` and most editors add unnoticed. The
/// password is used as it is, because the line break may be meant.
pub fn line_break_note<'a>(secret: &Secret, keys: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let (name, data) = (secret.name_any(), secret.data.as_ref()?);
    let has_break = |key: &&str| data.get(*key).is_some_and(|value| matches!(value.0.last(), Some(b'\n' | b'\r')));
    let keys = keys.into_iter().filter(has_break).join(", ");
    (!keys.is_empty()).then(|| {
        format!(
            "these keys of Secret {name} end in a line break, which is part of the password: {keys}; if that is a \
             mistake, encode the password with printf and not with echo"
        )
    })
}
