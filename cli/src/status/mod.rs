//! `status`. It gathers the facts into a [`Summary`], which is printed as a screen, a line, JSON or YAML.

mod findings;
mod members;
mod screen;

use anyhow::Result;
use jiff::Timestamp;
use kube::ResourceExt;
use quorate_common::health::{AVAILABLE, DEGRADED, PROGRESSING, READY};
use serde::Serialize;

use crate::{
    arguments::{Format, Status},
    kind::Kind,
    resource::{Backups, Resource, Source, User},
    session::Session,
    terminal,
};
use findings::Finding;
use members::Member;
pub(crate) use members::claims_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
enum State {
    Ready,
    Changing,
    Degraded,
    Unavailable,
    Paused,
    Deleting,
    /// The operator has not seen the current spec.
    Pending,
}

#[serde_with::skip_serializing_none]
#[serde_with::apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    kind: Kind,
    namespace: String,
    name: String,
    state: State,
    created: Option<Timestamp>,
    /// Where clients connect.
    endpoint: Option<String>,
    image: Option<String>,
    leader: Option<String>,
    serving: Option<String>,
    members: Vec<Member>,
    sources: Vec<Source>,
    users: Vec<User>,
    /// It is `None` for a merge.
    backups: Option<Backups>,
    findings: Vec<Finding>,
}

pub(crate) async fn show(session: &Session, options: &Status) -> Result<()> {
    let text = match &options.name {
        Some(name) => {
            let summary = detailed(session, &session.find(name).await?).await?;
            options.output.map_or_else(|| Ok(screen::one(&summary)?), |format| encode(&summary, format))?
        }
        None => {
            let mut all = Vec::from_iter(session.list(options.all_namespaces).await?.iter().map(Summary::of));
            all.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
            if all.is_empty() && options.output.is_none() {
                let place =
                    if options.all_namespaces { String::new() } else { format!(" in {} namespace", session.namespace) };
                eprintln!("No resources found{place}.");
                return Ok(());
            }
            options
                .output
                .map_or_else(|| Ok(screen::lines(&all, options.all_namespaces)?), |format| encode(&all, format))?
        }
    };
    Ok(terminal::print(text.trim_end())?)
}

/// Returns the screen of one resource.
pub(crate) async fn screen(session: &Session, resource: &Resource) -> Result<String> {
    Ok(screen::one(&detailed(session, resource).await?)?)
}

async fn detailed(session: &Session, resource: &Resource) -> Result<Summary> {
    Ok(Summary { members: members::of(session, resource).await, ..Summary::of(resource) })
}

fn encode(value: &impl Serialize, format: Format) -> Result<String> {
    Ok(match format {
        Format::Json => serde_json::to_string_pretty(value)?,
        Format::Yaml => serde_saphyr::to_string(value)?,
    })
}

impl Summary {
    /// Summarises what the resource itself says.
    fn of(resource: &Resource) -> Self {
        let (Resource { kind, name, object, status }, spec) = (resource, resource.spec());
        let (namespace, raw) = (object.namespace().unwrap_or_default(), &object.data["status"]);
        let text = |value: &serde_json::Value| value.as_str().map(str::to_owned);
        let (endpoint, image) = match kind {
            Kind::Rsm => {
                let service = spec["service"].is_object().then(|| format!("{name}.{namespace}"));
                (service, text(&spec["template"]["spec"]["containers"][0]["image"]))
            }
            Kind::Pxc => (text(&raw["host"]), text(&spec["pxc"]["image"])),
            Kind::Ndb => (Some(format!("{name}-mysqld-ready.{namespace}")), text(&spec["image"])),
            Kind::SvcMergerObj => (raw["serviceName"].as_str().map(|service| format!("{service}.{namespace}")), None),
        };
        Self {
            kind: *kind,
            name: name.clone(),
            state: state(resource),
            created: object.creation_timestamp().map(|time| time.0),
            endpoint,
            image,
            leader: resource.leader().map(str::to_owned),
            serving: status.serving.clone().or(raw["readyEndpoints"].as_u64().map(|count| count.to_string())),
            members: Vec::new(),
            sources: status.sources.clone(),
            users: status.users.clone(),
            backups: (*kind != Kind::SvcMergerObj).then(|| status.backup.clone()),
            findings: findings::of(resource),
            namespace,
        }
    }
}

fn state(resource: &Resource) -> State {
    let holds = |type_| resource.condition(type_).is_some_and(|condition| condition.is_true());
    let rules = [
        (resource.object.metadata.deletion_timestamp.is_some(), State::Deleting),
        (resource.is_paused(), State::Paused),
        (resource.status.conditions.is_empty(), State::Pending),
        (!holds(AVAILABLE), State::Unavailable),
        (holds(DEGRADED), State::Degraded),
        (!resource.is_observed(), State::Pending),
        (holds(PROGRESSING), State::Changing),
        (!holds(READY), State::Degraded),
    ];
    rules.into_iter().find_map(|(applies, state)| applies.then_some(state)).unwrap_or(State::Ready)
}
