//! Creating and changing objects: the steps that every write takes from a request's body to storage.

use std::sync::Arc;

use k8s_openapi::api::{apps::v1::Deployment, core::v1::Event};
use serde_json::{Value, json};

use super::{
    ApiError, Kind, Object, Patch, Result, Store,
    fields::{self, Managers, Writer},
    json::{JsonExt, equal_except},
    limits, metadata, normalize,
    problems::Problems,
    published,
    user::User,
};
use crate::{Actor, Verb, ids};

/// A generated name's suffix has five characters, and the whole name at most 63.
const MAX_GENERATED_PREFIX: usize = 58;

/// The metadata that only the server can change.
const SERVER_METADATA: [&str; 6] =
    ["creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation", "resourceVersion", "uid"];

/// Who writes what, and how.
pub(crate) struct Write {
    pub(crate) kind: Arc<Kind>,
    pub(crate) namespace: String,
    pub(crate) actor: Actor,
    /// Whose rights limit what a role or a binding may grant. The built-in controllers have none that do.
    pub(crate) user: Option<Arc<User>>,
    pub(crate) manager: String,
    pub(crate) part: Part,
    pub(crate) dry_run: bool,
    /// Whether an unknown field is an error.
    pub(crate) strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Main,
    Status,
    /// The object itself, changed through its `scale`. That matters only to who owns the field.
    Scale,
}

impl Part {
    pub(crate) fn subresource(self) -> Option<&'static str> {
        match self {
            Self::Main => None,
            Self::Status => Some("status"),
            Self::Scale => Some("scale"),
        }
    }
}

impl Write {
    pub(crate) fn new(kind: Arc<Kind>, namespace: &str, actor: Actor, manager: &str) -> Self {
        let namespace = kind.scope(namespace).to_owned();
        let manager = manager.to_owned();
        Self { kind, namespace, actor, user: None, manager, part: Part::Main, dry_run: false, strict: false }
    }

    fn writer<'a>(&'a self, store: &Store) -> Writer<'a> {
        Writer { manager: &self.manager, part: self.part, time: store.clock.time() }
    }

    /// Checks that `body` is an object of this kind and place, and fills in what it leaves unsaid about that.
    fn identify(&self, body: &mut Value, name: Option<&str>) -> Result<()> {
        if !body.is_object() || !(body["metadata"].is_object() || body["metadata"].is_null()) {
            return Err(ApiError::bad_request("the request's body and its metadata must be JSON objects"));
        }
        let resource = &self.kind.resource;
        for (field, what, expected) in
            [("apiVersion", "API version", &resource.api_version), ("kind", "kind", &resource.kind)]
        {
            body.set_default(field, expected.as_str());
            if body[field] != *expected {
                let sent = body[field].text();
                let message =
                    format!("the {what} in the data ({sent}) does not match the expected {what} ({expected})");
                return Err(ApiError::bad_request(message));
            }
        }
        let meta = body.child("metadata");
        let namespace = meta["namespace"].text();
        if self.kind.namespaced && !namespace.is_empty() && namespace != self.namespace {
            let message = "the namespace of the provided object does not match the namespace sent on the request";
            return Err(ApiError::bad_request(message));
        }
        meta.set("namespace", self.kind.namespaced.then_some(self.namespace.as_str()));
        match (name, meta["name"].text()) {
            (Some(name), sent) if sent != name => Err(ApiError::bad_request(format!(
                "the name of the object ({sent}) does not match the name on the URL ({name})"
            ))),
            _ => Ok(()),
        }
    }

    fn decode(&self, mut body: Value, name: Option<&str>) -> Result<Value> {
        self.identify(&mut body, name)?;
        // The built-in controllers send what they have just serialised from the right type.
        if self.actor != Actor::Kubernetes {
            let decoded = self.kind.decode(&body).map_err(|why| ApiError::undecodable(&self.kind, why))?;
            let unknown = if self.strict { normalize::unknown_fields(&body, &decoded) } else { Vec::new() };
            if !unknown.is_empty() {
                let listed: Vec<_> = unknown.iter().map(|path| format!("unknown field {path:?}")).collect();
                return Err(ApiError::undecodable(&self.kind, format!("strict decoding error: {}", listed.join(", "))));
            }
            body = decoded;
        }
        self.kind.normalize(&mut body);
        Ok(body)
    }

    /// Undoes the changes that lie outside the part being written.
    fn confine(&self, mut new: Value, old: &Value) -> Value {
        match self.part {
            Part::Main | Part::Scale if self.kind.has_status => new.set("status", old["status"].clone()),
            Part::Main | Part::Scale => {}
            Part::Status => {
                let status = new.unset("status");
                let mut sent = std::mem::replace(&mut new, old.clone());
                new.set("status", status);
                // Only a custom kind keeps all of its metadata out of it.
                let shared: &[&str] = match &self.kind {
                    kind if kind.is_custom() => &[],
                    kind if kind.is::<Deployment>() => &["annotations"],
                    _ => &["annotations", "labels"],
                };
                for field in shared {
                    new.child("metadata").set(field, sent.child("metadata").unset(field));
                }
            }
        }
        new
    }

    /// Refuses a write that was meant for another version of the object or another object of its name, or would mark it.
    fn check_preconditions(&self, new: &Value, old: &Object) -> Result<()> {
        let (uid, version) = (new["metadata"]["uid"].text(), new["metadata"]["resourceVersion"].text());
        if !version.is_empty() && version != old.resource_version() {
            let why = "the object has been modified; please apply your changes to the latest version and try again";
            return Err(ApiError::conflict(&self.kind, old.name(), why));
        }
        let mut problems = Problems::default();
        if !uid.is_empty() && uid != old.uid() {
            problems.invalid("metadata.uid", uid, "field is immutable");
        }
        if !old.is_terminating() {
            problems.immutable("metadata.deletionTimestamp", &new["metadata"]["deletionTimestamp"], &Value::Null);
        }
        problems.into_result(&self.kind.resource, old.name())
    }
}

impl Store {
    pub(crate) fn create(&mut self, write: &Write, mut body: Value) -> Result<Object> {
        let mut managers = take_managers(&mut body).as_ref().and_then(Managers::from_request).unwrap_or_default();
        let new = write.confine(write.decode(body, None)?, &Value::Null);
        managers.record_update(&write.writer(self), &blank(&write.kind), &new, &write.kind.shape);
        self.insert(write, new, managers)
    }

    /// An update of an absent object, for the kinds that take it as a creation.
    pub(crate) fn create_by_update(&mut self, write: &Write, name: &str, mut body: Value) -> Result<Object> {
        write.identify(&mut body, Some(name))?;
        if let Some(uid) = body["metadata"]["uid"].as_str().filter(|uid| !uid.is_empty()) {
            let why = format!("Precondition failed: UID in precondition: {uid}, UID in object meta: ");
            return Err(ApiError::conflict(&write.kind, name, why));
        }
        body.child("metadata").unset("resourceVersion");
        self.create(write, body)
    }

    pub(crate) fn update(&mut self, write: &Write, name: &str, body: Value) -> Result<Object> {
        let old = self.require(&write.kind, &write.namespace, name)?;
        let (uid, version) = (body["metadata"]["uid"].text(), body["metadata"]["resourceVersion"].text());
        // An update reports the wrong UID as a conflict, where a patch reports an immutable field.
        if !uid.is_empty() && uid != old.uid() {
            let why = format!("Precondition failed: UID in precondition: {uid}, UID in object meta: {}", old.uid());
            return Err(ApiError::conflict(&write.kind, name, why));
        }
        let mut problems = Problems::default();
        if version.is_empty() && write.kind.requires_version {
            problems.invalid("metadata.resourceVersion", 0, "must be specified for an update");
        }
        problems.into_result(&write.kind.resource, name)?;
        self.overwrite(write, &old, body)
    }

    pub(crate) fn patch(&mut self, write: &Write, name: &str, patch: &Patch) -> Result<Object> {
        let old = self.require(&write.kind, &write.namespace, name)?;
        let patched = patch.apply_to(old.shared(patch.may_touch_managers()), &write.kind)?;
        self.overwrite(write, &old, patched).map_err(ApiError::blaming_the_patch)
    }

    /// Server-side apply, which creates the object if it is absent.
    pub(crate) fn apply(&mut self, write: &Write, name: &str, mut intent: Value, force: bool) -> Result<Object> {
        let kind = &write.kind;
        let old = match write.part {
            Part::Main => self.get(kind, &write.namespace, name).map(|stored| kind.rules.as_read(stored)),
            Part::Status | Part::Scale => Some(self.require(kind, &write.namespace, name)?),
        };
        check_intent(write, name, &mut intent)?;
        match (&old, intent["metadata"]["uid"].text()) {
            (Some(old), _) => write.check_preconditions(&intent, old)?,
            (None, "") => drop(intent.child("metadata").unset("resourceVersion")),
            (None, uid) => {
                let why =
                    format!("uid mismatch: the provided object specified uid {uid}, and no existing object was found");
                return Err(ApiError::conflict(kind, name, why));
            }
        }
        let identity = json!({ "metadata": { "name": name } });
        let intent = write.confine(intent, &identity);
        let live = old.as_ref().map_or(&identity, Object::body);
        let mut managers = old.as_ref().map(|old| old.managers().clone()).unwrap_or_default();
        let merged = managers.apply(&write.writer(self), live, &intent, &kind.shape, force)?;
        let new = write.confine(write.decode(merged, Some(name))?, live);
        match old {
            Some(old) => self.replace(write, &old, new, managers),
            None => self.insert(write, new, managers),
        }
    }

    fn overwrite(&mut self, write: &Write, old: &Object, mut body: Value) -> Result<Object> {
        // Most writers send back the ones that they read, which need no parsing.
        let are_new = |sent: &Value| write.part == Part::Main && *sent != old.json()["metadata"]["managedFields"];
        let sent_managers = take_managers(&mut body).filter(are_new).as_ref().and_then(Managers::from_request);
        // It would be thrown away, and is known to decode.
        if write.part == Part::Status && body["spec"] == old.body()["spec"] {
            body.unset("spec");
        }
        let new = write.decode(body, Some(old.name()))?;
        write.check_preconditions(&new, old)?;
        let new = write.confine(new, old.body());
        let mut managers = sent_managers.unwrap_or_else(|| old.managers().clone());
        managers.record_update(&write.writer(self), old.body(), &new, &write.kind.shape);
        self.replace(write, old, new, managers)
    }

    fn insert(&mut self, write: &Write, mut new: Value, managers: Managers) -> Result<Object> {
        let kind = &write.kind;
        let meta = new.child("metadata");
        self.check_namespace(write, meta["name"].as_str().unwrap_or(meta["generateName"].text()))?;
        if !meta["resourceVersion"].is_null() {
            return Err(ApiError::unclassified("resourceVersion should not be set on objects to be created"));
        }
        if let (None, Some(prefix)) = (meta.get("name"), meta["generateName"].as_str()) {
            let name = self.generate_name(write, prefix);
            meta.set("name", name);
        }
        for field in SERVER_METADATA {
            meta.unset(field);
        }
        let serial = self.next_serial();
        meta.set(
            "uid",
            ids::uid(if kind.is_custom() { self.lasting_serial(write, meta["name"].text()) } else { serial }),
        );
        meta.set("creationTimestamp", json!(self.clock.time()));
        meta.set("generation", kind.has_generation.then_some(1));
        kind.rules.prepare(&mut new, None, self)?;

        let new = self.validated(write, new, managers, None)?;
        self.check_pod_security(write, &new)?;
        self.check_exhausted_quota(write, new.name())?;
        if let Some(existing) = self.get(kind, &write.namespace, new.name()) {
            return Err(ApiError::already_exists(kind, new.name(), existing.is_terminating()));
        }
        Ok(self.finish(write, Verb::Created, new))
    }

    fn replace(&mut self, write: &Write, old: &Object, mut new: Value, managers: Managers) -> Result<Object> {
        for field in SERVER_METADATA {
            new.child("metadata").set(field, old.body()["metadata"][field].clone());
        }
        write.kind.rules.prepare(&mut new, Some(old), self)?;
        if new == *old.body() && managers.same_ownership(old.managers()) {
            return Ok(old.clone());
        }
        if write.part != Part::Status && !equal_except(&new, old.body(), &["metadata"]) {
            new.child("metadata").set("generation", old.meta().generation.map(|generation| generation + 1));
        }
        let new = self.validated(write, new, managers, Some(old))?;
        let released = new.finalizers().is_empty()
            && new.meta().deletion_grace_period_seconds == Some(0)
            && !write.kind.rules.is_held(&new);
        Ok(self.finish(write, if released { Verb::Deleted } else { Verb::Updated }, new))
    }

    /// Does not depend on what else has been created, so that whatever a controller derives from its resource's UID is
    /// the same under every plan.
    fn lasting_serial(&mut self, write: &Write, name: &str) -> u64 {
        let place = ids::hash(&format!("{} {} {name}", write.kind.id, write.namespace));
        let lives = self.lives.entry(place).or_default();
        *lives += 1;
        place.wrapping_add(*lives << 32)
    }

    fn generate_name(&mut self, write: &Write, prefix: &str) -> String {
        let prefix: String = prefix.chars().take(MAX_GENERATED_PREFIX).collect();
        loop {
            let name = format!("{prefix}{}", ids::suffix(self.next_serial(), 5));
            if self.get(&write.kind, &write.namespace, &name).is_none() {
                return name;
            }
        }
    }

    fn validated(&self, write: &Write, mut new: Value, managers: Managers, old: Option<&Object>) -> Result<Object> {
        if !write.dry_run {
            new.child("metadata").set("resourceVersion", (self.revision() + 1).to_string());
        }
        let new = Object::new(new, managers);
        self.check_escalation(write, &new, old)?;
        let mut problems = Problems::default();
        // The built-in kinds' rules say nothing about status.
        if write.part != Part::Status || write.kind.has_schema() {
            metadata::validate(&write.kind, &new, old, &mut problems);
            write.kind.rules.validate(&new, old, self, &mut problems);
            // A kind's own rules come first, because they have the real server's words.
            if problems.is_empty() && !write.kind.has_schema() {
                published::check_enums(&write.kind, new.body(), &mut problems);
            }
        } else if write.actor != Actor::Kubernetes {
            metadata::validate_labels_and_annotations("metadata", new.meta(), &mut problems);
        }
        problems.into_result(&write.kind.resource, new.name())?;
        if write.part != Part::Status {
            self.check_quotas(&write.kind, &new, old)?;
        }
        if write.actor != Actor::Kubernetes && !write.dry_run {
            limits::check_stored_size(&new)?;
        }
        Ok(new)
    }

    fn finish(&mut self, write: &Write, verb: Verb, object: Object) -> Object {
        let object = write.kind.rules.as_stored(object);
        if !write.dry_run && !self.drops(&write.kind) {
            self.commit(&write.kind, &write.actor, verb, object.clone());
        }
        write.kind.rules.as_read(&object)
    }

    /// Whether writes to this kind are at present acknowledged and not stored.
    pub(crate) fn drops(&self, kind: &Kind) -> bool {
        self.drops_events && kind.is::<Event>()
    }
}

fn take_managers(body: &mut Value) -> Option<Value> {
    body.get_mut("metadata")?.unset("managedFields")
}

/// Unlike any other write, an apply is refused for a field that the kind does not have.
fn check_intent(write: &Write, name: &str, intent: &mut Value) -> Result<()> {
    let kind = &write.kind;
    if intent["apiVersion"].is_null() || intent["kind"].is_null() {
        return Err(ApiError::bad_request("invalid object type: an applied object needs its apiVersion and kind"));
    }
    if !intent["metadata"]["managedFields"].items().is_empty() {
        return Err(ApiError::bad_request("metadata.managedFields must be nil"));
    }
    write.identify(intent, None)?;
    intent.child("metadata").unset("managedFields");
    intent.child("metadata").set_default("name", name);
    let checked = kind.decode(intent).and_then(|decoded| match normalize::unknown_fields(intent, &decoded).first() {
        Some(path) => Err(format!(".{path}: field not declared in schema")),
        None => fields::check_keys(intent, &kind.shape, ""),
    });
    checked.map_err(|why| {
        let resource = &kind.resource;
        let object =
            format!("{}/{name}; {}/{}, Kind={}", write.namespace, resource.group, resource.version, resource.kind);
        ApiError::unclassified(format!("failed to create typed patch object ({object}): {why}"))
    })
}

/// What a creation is compared with to find its writer's fields. Go's zero value of a built-in kind already has these
/// structures, so nobody comes to own them.
fn blank(kind: &Kind) -> Value {
    if kind.is_custom() {
        return json!({ "metadata": {} });
    }
    json!({ "metadata": {}, "spec": { "template": { "metadata": {}, "spec": {} }, "strategy": {}, "updateStrategy": {} } })
}
