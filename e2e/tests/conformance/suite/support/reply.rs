//! The server's answer, and what a case can demand of it.

use super::*;

#[must_use]
pub(crate) struct Reply {
    pub(crate) code: u16,
    pub(crate) body: Value,
}

impl Reply {
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        self.with_code(200)
    }

    #[track_caller]
    pub(crate) fn with_code(self, code: u16) -> Value {
        assert_eq!(self.code, code, "{self:?}");
        self.body
    }

    /// Demands a failure whose message contains `text`, and returns its details.
    #[track_caller]
    pub(crate) fn refused(self, code: u16, reason: &str, text: &str) -> Value {
        let reason = Some(reason).filter(|reason| !reason.is_empty());
        assert_includes(&self.body, json!({ "kind": "Status", "status": "Failure", "code": code, "reason": reason }));
        assert!(self.body["message"].as_str().unwrap().contains(text), "expected {text:?} in {self:?}");
        self.with_code(code)["details"].take()
    }

    /// Demands a 422 with these causes and no others. Each is a field and its reason, as in `spec.ports: Required`.
    #[track_caller]
    pub(crate) fn invalid(self, causes: &[&str], text: &str) {
        let describe = |cause: &Value| {
            let [field, reason] = ["field", "reason"].map(|part| cause[part].as_str().unwrap_or_default());
            format!("{field}: {}", reason.trim_start_matches("FieldValue"))
        };
        let mut found: Vec<_> = items(&self.body["details"]["causes"]).iter().map(describe).collect();
        // The real server's order is not always the same, and it may find one fault by two routes.
        found.sort();
        found.dedup();
        assert_eq!(found, causes, "{self:?}");
        self.refused(422, "Invalid", text);
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.code, with(self.body.clone(), meta(json!({ "managedFields": null }))))
    }
}
