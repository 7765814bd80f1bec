//! Derives ids that identify a password without revealing it.

use quorate_core::{Password, text::digest};
use ring::hmac;

/// Returns an HMAC of `parts`. Without the operator's password nobody can test a guess against it.
pub(crate) fn id(operator: &Password, parts: &[&str]) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, operator.expose().as_bytes());
    let sign = |parts: &[&str], digits| {
        digest(hmac::sign(&key, serde_json::json!(parts).to_string().as_bytes()).as_ref(), digits)
    };
    format!("{}-{}", sign(&[], 6), sign(parts, 20))
}

/// Whether two ids were made with the same operator password, so that different ids mean different inputs.
pub(crate) fn are_comparable(a: &str, b: &str) -> bool {
    a.split('-').next() == b.split('-').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_the_same_in_every_release() {
        assert_eq!(id(&Password::new("operator"), &["key"]), "52fd67-a6e6098de24a9e0f702d");
    }

    #[test]
    fn ids_tell_texts_apart_and_say_which_password_made_them() {
        let [ours, theirs] = ["ours", "theirs"].map(Password::new);
        let (first, second) = (id(&ours, &["a", "bc"]), id(&ours, &["ab", "c"]));
        assert!(first != second && are_comparable(&first, &second));
        assert!(!are_comparable(&first, &id(&theirs, &["a", "bc"])));
    }
}
