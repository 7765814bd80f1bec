//! Answering a parsed request: authorise it, then hand it to the store.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header::WARNING};
use k8s_openapi::api::core::v1::Pod;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Body, Session, impersonation, last_applied, options, read,
    request::{Operation, Request},
    response,
    subresource::Target,
    text::text,
    text_response,
    view::View,
    watch,
};
use crate::{
    Actor, WriteFailure,
    api::{
        ApiError, ApiServer, DeleteOptions, Object, Part, Patch, Result, Store, Write, delete::Deletion,
        error::details, json::JsonExt, kind::Format, limits, normalize, rbac::Access, reviews, user::User,
    },
};

const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
const APPLY_PATCH: &str = "application/apply-patch+yaml";

pub(super) fn handle(server: &ApiServer, session: &Arc<Session>, request: &Request) -> Result<Response<Body>> {
    server.write(|store| {
        let other =
            impersonation::requested(request.headers, |access| authorize(session, &session.user, access, store))?;
        let actor = other.as_ref().map_or_else(|| session.actor.clone(), User::actor);
        let user = other.map_or_else(|| session.user.clone(), Arc::new);
        authorize(session, &user, &request.access(), store)?;
        let view = View::resolve(request, store)?;
        let target = Target::resolve(request, &view.kind, store)?;
        let is_apply = request.operation == Operation::Patch && request.media_type == APPLY_PATCH;
        options::validate(request, is_apply)?;
        let mut handler = Handler { request, session, actor, user, view, target, store };
        handler.fail_if_asked()?;
        let (code, reply) = match request.operation {
            Operation::Watch => {
                return Ok(response(
                    StatusCode::OK,
                    watch::watch(request, handler.view, session, &server.pace, store)?,
                ));
            }
            Operation::Get => (StatusCode::OK, handler.get()?),
            Operation::List => (StatusCode::OK, handler.list()?),
            Operation::Create if matches!(handler.target, Target::Eviction) => (StatusCode::CREATED, handler.evict()?),
            Operation::Create if matches!(handler.target, Target::Binding) => (StatusCode::CREATED, handler.bind()?),
            Operation::Create if matches!(handler.target, Target::Review) => (StatusCode::CREATED, handler.review()?),
            Operation::Create => (StatusCode::CREATED, handler.create()?),
            Operation::Update if handler.creates_by_update() => (StatusCode::CREATED, handler.create_by_update()?),
            Operation::Update => (StatusCode::OK, handler.update()?),
            Operation::Patch if is_apply => handler.apply()?,
            Operation::Patch => (StatusCode::OK, handler.patch()?),
            Operation::Delete => (StatusCode::OK, handler.delete()?),
            Operation::DeleteCollection => (StatusCode::OK, handler.delete_collection()?),
        };
        let mut response = text_response(code, reply);
        let stores = matches!(request.operation, Operation::Create | Operation::Update | Operation::Patch);
        let warning = handler.view.kind.warning.filter(|_| stores);
        if let Some(Ok(warning)) = warning.map(|text| HeaderValue::try_from(format!("299 - {text:?}"))) {
            response.headers_mut().insert(WARNING, warning);
        }
        Ok(response)
    })
}

fn authorize(session: &Session, user: &User, access: &Access, store: &Store) -> Result<()> {
    user.authorize(access, store).map_err(|refusal| {
        // Only a `Connection` can ask for these.
        if session.actor != Actor::Administrator {
            session.state.update(|state| state.forbidden.push(refusal.clone()));
        }
        ApiError::new(StatusCode::FORBIDDEN, "Forbidden", refusal).with_details(details(
            access.group,
            access.plural,
            access.name,
        ))
    })
}

struct Handler<'a> {
    request: &'a Request<'a>,
    session: &'a Session,
    /// The session's, or the one that the request impersonates.
    actor: Actor,
    user: Arc<User>,
    view: View,
    target: Target,
    store: &'a mut Store,
}

impl<'a> Handler<'a> {
    fn name(&self) -> &'a str {
        &self.request.path.name
    }

    /// See [`Cluster::fail_writes`](crate::Cluster::fail_writes).
    fn fail_if_asked(&self) -> Result<()> {
        let is_read = matches!(self.request.operation, Operation::Get | Operation::List | Operation::Watch);
        let is_affected = !is_read && matches!(self.session.actor, Actor::ServiceAccount { .. });
        let failure = self.store.failing_writes.get(&self.view.kind.id).filter(|_| is_affected);
        match failure.inspect(|_| self.store.count_refusal(&self.view.kind)) {
            None => Ok(()),
            Some(WriteFailure::InternalError) => Err(ApiError::internal("simulated failure")),
            Some(WriteFailure::Conflict) => Err(ApiError::conflict(&self.view.kind, self.name(), "simulated conflict")),
        }
    }

    fn write(&self) -> Write {
        let (request, actor) = (self.request, self.actor.clone());
        Write {
            user: Some(self.user.clone()),
            part: match self.target {
                Target::Status => Part::Status,
                Target::Scale(_) => Part::Scale,
                _ => Part::Main,
            },
            dry_run: !request.option("dryRun").is_empty(),
            strict: request.option("fieldValidation") == "Strict",
            ..Write::new(self.view.kind.clone(), &request.path.namespace, actor, request.manager())
        }
    }

    fn body(&self) -> Result<Value> {
        let mut body = self.request.json()?;
        if matches!(self.view.kind.format, Format::Custom(_) | Format::Definition) {
            normalize::unify_numbers(&mut body);
        }
        Ok(self.view.to_stored(body))
    }

    fn existing(&self) -> Result<Object> {
        self.store.require(&self.view.kind, &self.request.path.namespace, self.name())
    }

    fn get(&self) -> Result<Bytes> {
        match &self.target {
            Target::Scale(scale) => Ok(text(&scale.get(&self.existing()?)?)),
            _ => Ok(self.view.text(&self.existing()?)),
        }
    }

    fn list(&self) -> Result<Bytes> {
        let (metadata, objects) = read::list(self.request, &self.view, self.store)?;
        Ok(self.view.list_text(metadata, &objects))
    }

    fn create(&mut self) -> Result<Bytes> {
        let (write, body) = (self.write(), self.body()?);
        Ok(self.view.text(&self.store.create(&write, body)?))
    }

    fn creates_by_update(&self) -> bool {
        let resource = &self.view.kind.resource;
        let allows_it = matches!(
            (resource.group.as_str(), resource.plural.as_str()),
            ("", "endpoints" | "limitranges" | "services") | ("coordination.k8s.io" | "rbac.authorization.k8s.io", _)
        );
        allows_it && matches!(self.target, Target::Object) && self.existing().is_err()
    }

    fn create_by_update(&mut self) -> Result<Bytes> {
        let (write, name, body) = (self.write(), self.name(), self.body()?);
        authorize(self.session, &self.user, &Access { verb: "create", ..self.request.access() }, self.store)?;
        Ok(self.view.text(&self.store.create_by_update(&write, name, body)?))
    }

    /// While Events are dropped, a change to one whose creation was dropped must seem to succeed too.
    fn acknowledge_dropped(&self) -> Option<Value> {
        (self.store.drops(&self.view.kind) && self.existing().is_err())
            .then(|| self.view.envelope("", json!({ "name": self.name(), "namespace": self.request.path.namespace })))
    }

    fn update(&mut self) -> Result<Bytes> {
        if let Some(reply) = self.acknowledge_dropped() {
            return Ok(text(&reply));
        }
        let (write, name, body) = (self.write(), self.name(), self.body()?);
        match &self.target {
            Target::Scale(scale) => Ok(text(&scale.update(self.store, &write, name, &body)?)),
            _ => Ok(self.view.text(&self.store.update(&write, name, body)?)),
        }
    }

    fn patch(&mut self) -> Result<Bytes> {
        let patch = match self.request.media_type.as_str() {
            JSON_PATCH if self.view.is_events_api => {
                return Err(ApiError::unsupported("JSON patches in events.k8s.io"));
            }
            JSON_PATCH => Patch::Json(self.body()?),
            MERGE_PATCH => Patch::Merge(self.body()?),
            STRATEGIC_PATCH => Patch::Strategic(self.body()?),
            _ => {
                return Err(ApiError::unsupported_media_type(
                    &[JSON_PATCH, MERGE_PATCH, APPLY_PATCH, STRATEGIC_PATCH].join(", "),
                ));
            }
        };
        if let Some(reply) = self.acknowledge_dropped() {
            return Ok(text(&reply));
        }
        if let Patch::Json(operations) = &patch {
            let live = self.existing()?;
            match &self.target {
                Target::Scale(scale) => limits::check_json_patch(&scale.show(&live), operations)?,
                _ => limits::check_json_patch(live.shared(patch.may_touch_managers()), operations)?,
            }
        }
        let (write, name) = (self.write(), self.name());
        match &self.target {
            Target::Scale(scale) => Ok(text(&scale.patch(self.store, &write, name, &patch)?)),
            _ => Ok(self.view.text(&self.store.patch(&write, name, &patch)?)),
        }
    }

    fn apply(&mut self) -> Result<(StatusCode, Bytes)> {
        let creates = matches!(self.target, Target::Object) && self.existing().is_err();
        if creates {
            authorize(self.session, &self.user, &Access { verb: "create", ..self.request.access() }, self.store)?;
        }
        let (write, name, intent) = (self.write(), self.name(), self.body()?);
        let force = self.request.flag("force");
        if let Target::Scale(scale) = &self.target {
            return Ok((StatusCode::OK, text(&scale.apply(self.store, write, name, &intent, force)?)));
        }
        let applied = last_applied::apply(self.store, &write, name, intent, force)?;
        Ok((if creates { StatusCode::CREATED } else { StatusCode::OK }, self.view.text(&applied)))
    }

    /// Options of a deletion may come in the body or in the query.
    fn deletion(&self) -> Result<(Write, DeleteOptions)> {
        let mut body = self.request.json()?;
        body.set_default("gracePeriodSeconds", self.request.parsed_option::<i64>("gracePeriodSeconds")?);
        body.set_default("propagationPolicy", self.request.parsed_option::<String>("propagationPolicy")?);
        self.delete_options(body)
    }

    fn delete_options(&self, mut body: Value) -> Result<(Write, DeleteOptions)> {
        body.set_default("propagationPolicy", (body["orphanDependents"] == true).then_some("Orphan"));
        options::validate_deletion(&body)?;
        let options = Option::<DeleteOptions>::deserialize(&body)
            .map_err(|error| ApiError::bad_request(format!("invalid DeleteOptions: {error}")))?;
        let mut write = self.write();
        write.dry_run |= !body["dryRun"].items().is_empty();
        Ok((write, options.unwrap_or_default()))
    }

    fn delete(&mut self) -> Result<Bytes> {
        let ((write, options), name) = (self.deletion()?, self.name());
        let about = |object: &Object| {
            let mut about = details(&write.kind.resource.group, &write.kind.resource.plural, name);
            about.set("uid", object.uid());
            about
        };
        Ok(match self.store.delete(&write, name, &options)? {
            Deletion::Done(object) if !write.kind.returns_deleted => text(&json!({
                "kind": "Status",
                "apiVersion": "v1",
                "metadata": {},
                "status": "Success",
                "details": about(&object),
            })),
            Deletion::Done(object) | Deletion::Pending(object) => self.view.text(&object),
        })
    }

    fn evict(&mut self) -> Result<Bytes> {
        let (eviction, name) = (self.body()?, self.name());
        if eviction["metadata"]["name"] != name {
            return Err(ApiError::bad_request("name in URL does not match name in Eviction object"));
        }
        let (write, options) = self.delete_options(eviction["deleteOptions"].clone())?;
        self.store.evict(&write, name, options)?;
        Ok(created())
    }

    /// Gives a pod its node, as a scheduler does.
    fn bind(&mut self) -> Result<Bytes> {
        let binding = self.body()?;
        let (name, node) = (binding["metadata"]["name"].text(), binding["target"]["name"].text());
        let write = Write { kind: self.store.kinds().of::<Pod>()?, ..self.write() };
        if node.is_empty() {
            return Err(ApiError::bad_request("a Binding needs the node's name in target.name"));
        }
        if let Some(node) = self.store.require(&write.kind, &write.namespace, name)?.body()["spec"]["nodeName"].as_str()
        {
            return Err(ApiError::conflict(
                &write.kind,
                name,
                format!("pod {name} is already assigned to node {node:?}"),
            ));
        }
        self.store.patch(&write, name, &Patch::Merge(json!({ "spec": { "nodeName": node } })))?;
        Ok(created())
    }

    fn review(&self) -> Result<Bytes> {
        let namespace = &self.request.path.namespace;
        Ok(text(&reviews::answer(&self.view.kind, &self.body()?, &self.user, namespace, self.store)?))
    }

    fn delete_collection(&mut self) -> Result<Bytes> {
        let (write, options) = self.deletion()?;
        let (metadata, objects) = read::list(self.request, &self.view, self.store)?;
        for object in &objects {
            self.store.delete(&write, object.name(), &options)?;
        }
        Ok(self.view.list_text(metadata, &objects))
    }
}

fn created() -> Bytes {
    text(&json!({ "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": 201 }))
}
