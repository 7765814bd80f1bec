//! The steps that prepare a resource for a search, and those that judge it at the end.

use itertools::Itertools;
use serde_json::{Value, json};

use super::soak::PATIENCE;
use crate::{
    operators::main_kinds,
    timeline::{name, text},
};

/// The storage that a soak gives a database for its backups, and the Secret for that.
const STORAGE: &str = "soak";

/// A resource of one of the operators, as its manifest has it.
pub(super) struct Resource {
    pub(super) operator: &'static str,
    pub(super) object: Value,
    /// All the objects of the manifest.
    pub(super) neighbours: Vec<Value>,
}

impl Resource {
    /// None if no operator serves the object's kind.
    pub(super) fn new(object: &Value, neighbours: &[Value]) -> Option<Self> {
        let (_, operator) = main_kinds().find(|(kind, _)| object["kind"] == *kind)?;
        Some(Self { operator, object: object.clone(), neighbours: neighbours.to_vec() })
    }

    /// The value of a step's verb that selects it, and the namespace.
    pub(super) fn subject(&self) -> String {
        self.place(&format!("{}/{}", text(&self.object["kind"]), name(&self.object)))
    }

    pub(super) fn place(&self, subject: &str) -> String {
        let namespace = self.object["metadata"]["namespace"].as_str().map(|it| format!(", namespace: {it}"));
        format!("{subject}{}", namespace.unwrap_or_default())
    }

    /// An RSM can be backed up only if its manifest says how.
    pub(super) fn has_backups(&self) -> bool {
        matches!(self.operator, "pxc" | "ndb") || self.object["spec"]["backup"].is_object()
    }

    /// The steps that give it a storage for backups.
    pub(super) fn preparation(&self) -> Vec<String> {
        let keys = "{AWS_ACCESS_KEY_ID: soak-id, AWS_SECRET_ACCESS_KEY: the-key-of-the-soak}";
        let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {STORAGE}}}, stringData: {keys}}}");
        let storage = format!("{{type: s3, s3: {{bucket: {STORAGE}, credentialsSecret: {STORAGE}}}}}");
        let patch =
            format!("patch: {}, with: {{spec: {{backup: {{storages: {{{STORAGE}: {storage}}}}}}}}}", self.subject());
        if self.has_backups() { vec![format!("apply: {}", self.place(&secret)), patch] } else { Vec::new() }
    }

    /// The step that turns its spread constraints into preferences. Kubernetes never schedules a pod whose volume is on
    /// a node that a constraint rules out, and only a person may decide to give that volume up.
    pub(super) fn loosen_spread(&self) -> Option<String> {
        fn requirements(value: &Value, path: &str) -> Vec<String> {
            let within = |step: &dyn std::fmt::Display, part| requirements(part, &format!("{path}/{step}"));
            match value {
                Value::Object(fields) => fields.iter().flat_map(|(name, field)| within(name, field)).collect(),
                Value::Array(items) => items.iter().enumerate().flat_map(|(index, it)| within(&index, it)).collect(),
                _ => Vec::from_iter((value == "DoNotSchedule").then(|| path.to_owned())),
            }
        }
        let paths = requirements(&self.object["spec"], "/spec");
        let patch = paths.iter().map(|path| json!({"op": "replace", "path": path, "value": "ScheduleAnyway"}));
        (!paths.is_empty()).then(|| format!("patch: {}, with: {}", self.subject(), Value::from_iter(patch)))
    }

    /// The steps by which a person resumes an RSM's membership change, which halts when its Job has failed.
    pub(super) fn remedies(&self) -> Vec<String> {
        let failed = self.place("jobs, where: {status: {conditions: [type: Failed]}}");
        let steps = [format!("expect: {}, is: Ready, within: 10m", self.subject()), format!("delete: {failed}")];
        if self.operator == "rsm" { steps.into() } else { Vec::new() }
    }

    /// The steps that wait for its backups and restores to end, well or badly.
    pub(super) fn requests_end(&self) -> impl Iterator<Item = String> {
        let kinds = ["Backup", "Restore"].map(|what| self.place(&format!("{}{what}", text(&self.object["kind"]))));
        let unfinished = ["null", "{state: null}", "{state: '*ing*'}"];
        let pairs = kinds.into_iter().filter(|_| self.has_backups()).cartesian_product(unfinished);
        pairs.map(|(kind, status)| format!("expect: {kind}, where: {{status: {status}}}, is: gone, within: {PATIENCE}"))
    }

    /// The steps that check that it can still be backed up, since every backup under faults may have failed.
    pub(super) fn last_backup(&self) -> Vec<String> {
        let request = format!("last-of-{}", name(&self.object));
        let backup = self.place(&format!("{}Backup/{request}", text(&self.object["kind"])));
        let steps = [self.ask_for_backup(&request), format!("expect: {backup}, has: {{status: {{state: Succeeded}}}}")];
        if self.has_backups() { steps.into() } else { Vec::new() }
    }

    /// The value of an `expect` that selects the model of its engine.
    pub(super) fn model(&self) -> String {
        let kind = match self.operator {
            "pxc" => "galera",
            "ndb" => "ndb-engine",
            _ => "group",
        };
        self.place(&format!("{kind}/{}", name(&self.object)))
    }

    /// The step that checks that its model's client has lost no acknowledged write.
    pub(super) fn keeps_writes(&self) -> Option<String> {
        let field = match self.operator {
            "rsm" if self.object["spec"]["roleProbe"].is_object() => "hasLostWrites",
            "pxc" => "hasLostWrites",
            "ndb" => "hasLostRows",
            _ => return None,
        };
        Some(format!("expect: {}, has: {{{field}: false}}, within: 0s", self.model()))
    }

    /// `what` is `Backup` or `Restore`, and `spec` has the fields beside the one that names the resource.
    pub(super) fn ask_for(&self, what: &str, request: &str, spec: &str) -> String {
        let (group, field) = match self.operator {
            "pxc" => ("pxc.percona.com/v1", "pxcCluster"),
            _ => ("quorate.dev/v1alpha1", "clusterName"),
        };
        let (kind, cluster) = (text(&self.object["kind"]), name(&self.object));
        let object = format!(
            "{{apiVersion: {group}, kind: {kind}{what}, metadata: {{name: {request}}}, spec: {{{field}: {cluster}, {spec}}}}}"
        );
        format!("apply: {}", self.place(&object))
    }

    pub(super) fn ask_for_backup(&self, request: &str) -> String {
        self.ask_for("Backup", request, &format!("storageName: {STORAGE}"))
    }
}
