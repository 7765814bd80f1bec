//! Kubernetes' rules for names and lengths.

use quorate_core::text::digest;

const LABEL_BYTES: usize = 63;
const SUBDOMAIN_BYTES: usize = 253;

/// Whether `name` is up to 63 lower-case letters, digits and inner dashes.
pub fn is_dns_label(name: &str) -> bool {
    is_label_value(name) && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// Whether `name` may name a Secret or a ConfigMap: up to 253 lower-case letters, digits, inner dashes and dots.
pub fn is_dns_subdomain(name: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(is_alphanumeric)
            && part.ends_with(is_alphanumeric)
            && part.chars().all(|c| is_alphanumeric(c) || c == '-')
    };
    name.len() <= SUBDOMAIN_BYTES && name.split('.').all(is_part)
}

/// Whether `name` may name a Service: a DNS label that starts with a letter.
pub fn is_service_name(name: &str) -> bool {
    is_dns_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase())
}

/// Whether `value` may be a label's value, and is not empty.
pub fn is_label_value(value: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_alphanumeric();
    value.len() <= LABEL_BYTES
        && value.starts_with(alphanumeric)
        && value.ends_with(alphanumeric)
        && value.chars().all(|c| alphanumeric(c) || "-_.".contains(c))
}

/// Joins `head` and `tail` with a dash. If the result is too long for a label, a hash replaces the end of `head`.
pub fn join_within_label(head: &str, tail: &str) -> String {
    let whole = format!("{head}-{tail}");
    if whole.len() <= LABEL_BYTES {
        return whole;
    }
    let tail = format!("{}-{tail}", digest(head.as_bytes(), 8));
    let kept = head.floor_char_boundary(LABEL_BYTES.saturating_sub(tail.len() + 1));
    format!("{}-{tail}", head[..kept].trim_end_matches('-'))
}

/// Returns the four names by which a pod can look up `name`, which is a Service or a host under one.
pub fn dns_forms(name: &str, namespace: &str, domain: &str) -> [String; 4] {
    ["", &format!(".{namespace}"), &format!(".{namespace}.svc"), &format!(".{namespace}.svc.{domain}")]
        .map(|suffix| format!("{name}{suffix}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_are_shortened_and_stay_distinct() {
        assert_eq!(join_within_label("db", "1-2-promote"), "db-1-2-promote");
        let [a, b] = ["a", "b"].map(|end| join_within_label(&format!("{}{end}", "x".repeat(51)), "12-3-member-leave"));
        assert_ne!(a, b);
        assert!(is_service_name(&a) && a.len() == 63 && a.ends_with("-12-3-member-leave"), "{a}");
    }
}
