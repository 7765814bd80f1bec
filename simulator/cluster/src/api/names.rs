//! The syntax of names, label keys and label values.

use std::fmt::Display;

use super::problems::Problems;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Syntax {
    /// RFC 1123: most objects' names.
    Subdomain,
    /// RFC 1123: namespaces, containers, volumes.
    Label,
    /// RFC 1035, which also wants a letter first: Services.
    ServiceName,
    /// Anything that can be part of a URL: roles, bindings, Events.
    PathSegment,
    /// Label and annotation keys, finalizers.
    QualifiedName,
    LabelValue,
    /// The keys of ConfigMaps and Secrets.
    DataKey,
    PortName,
}

const SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or \
    '.', and must start and end with an alphanumeric character";
const LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must \
    start and end with an alphanumeric character";
const SERVICE_NAME: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an \
    alphabetic character, and end with an alphanumeric character";
const QUALIFIED_NAME: &str = "name part must consist of alphanumeric characters, '-', '_' or '.', and must start and \
    end with an alphanumeric character";
const LABEL_VALUE: &str = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or \
    '.', and must start and end with an alphanumeric character";
const DATA_KEY: &str = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
const PORT_NAME: &str = "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-), with no hyphen at \
    either end or beside another";

impl Syntax {
    /// What is wrong with `text`, if anything.
    pub(crate) fn fault(self, text: &str) -> Option<String> {
        let (limit, well_formed, rule) = match self {
            Self::Subdomain => (253, text.split('.').all(is_label), SUBDOMAIN),
            Self::Label if text.contains('.') && text.split('.').all(is_label) => (63, false, "must not contain dots"),
            Self::Label => (63, is_label(text), LABEL),
            Self::ServiceName => (63, is_label(text) && text.starts_with(char::is_alphabetic), SERVICE_NAME),
            Self::PathSegment => {
                let well_formed = !matches!(text, "." | "..") && !text.contains(['/', '%']);
                (usize::MAX, well_formed, "may not be '.' or '..', or contain '/' or '%'")
            }
            Self::QualifiedName => return qualified_name_fault(text),
            Self::LabelValue => (63, text.is_empty() || is_word(text), LABEL_VALUE),
            Self::DataKey => (253, !text.is_empty() && text.chars().all(is_word_character), DATA_KEY),
            Self::PortName if !text.contains(char::is_alphabetic) => {
                (15, false, "must contain at least one letter (a-z)")
            }
            Self::PortName => (15, is_label(text) && !text.contains("--"), PORT_NAME),
        };
        if text.len() > limit {
            return Some(format!("must be no more than {limit} characters"));
        }
        (!well_formed).then(|| rule.to_owned())
    }

    pub(crate) fn check(self, field: impl Display, text: &str, problems: &mut Problems) {
        if let Some(fault) = self.fault(text) {
            problems.invalid(field, text, fault);
        }
    }
}

fn qualified_name_fault(text: &str) -> Option<String> {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    if let Some(fault) = prefix.and_then(|prefix| Syntax::Subdomain.fault(prefix)) {
        return Some(format!("prefix part {fault}"));
    }
    if name.len() > 63 {
        return Some("name part must be no more than 63 characters".to_owned());
    }
    (!is_word(name)).then(|| QUALIFIED_NAME.to_owned())
}

fn has_alphanumeric_ends(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric) && text.ends_with(char::is_alphanumeric)
}

fn is_label(text: &str) -> bool {
    has_alphanumeric_ends(text) && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

fn is_word(text: &str) -> bool {
    has_alphanumeric_ends(text) && text.chars().all(is_word_character)
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::Syntax::{self, *};

    #[rstest]
    #[case(Subdomain, "a.b-c", true)]
    #[case(Subdomain, "a..b", false)]
    #[case(Subdomain, "Upper", false)]
    #[case(Label, "0-a", true)]
    #[case(Label, "a.b", false)]
    #[case(Label, "é", false)]
    #[case(ServiceName, "0-a", false)]
    #[case(PathSegment, "system:reader", true)]
    #[case(PathSegment, "..", false)]
    #[case(QualifiedName, "example.com/My_key", true)]
    #[case(QualifiedName, "a/b/c", false)]
    #[case(QualifiedName, "/a", false)]
    #[case(LabelValue, "", true)]
    #[case(LabelValue, "a-", false)]
    #[case(DataKey, ".env", true)]
    #[case(PortName, "probe-grpc-port", true)]
    #[case(PortName, "sixteen-letters1", false)]
    #[case(PortName, "8080", false)]
    fn validity(#[case] syntax: Syntax, #[case] text: &str, #[case] valid: bool) {
        assert_eq!(syntax.fault(text).is_none(), valid);
    }
}
