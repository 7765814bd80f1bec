//! `backup` and `restore`.

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject, PostParams},
};
use serde_json::{Value, json};

use crate::{
    arguments::{Backup, Restore, Waiting},
    follow::{Progress, follow},
    kind::{Kind, Request},
    resource::Resource,
    session::Session,
    terminal,
};

/// With the time and a random suffix, a name then fits in a label.
const NAME_PREFIX: usize = 38;

pub(crate) async fn take(session: &Session, options: &Backup) -> Result<()> {
    let resource = session.find(&options.name).await?;
    api(&resource, Request::Backup)?;
    let storages =
        Vec::from_iter(resource.spec()["backup"]["storages"].as_object().into_iter().flat_map(|it| it.keys()));
    let storage = match (&options.storage, &storages[..]) {
        (_, []) => bail!("{resource} has no storage; add one to spec.backup.storages"),
        (None, [only]) => only,
        (Some(given), _) if storages.contains(&given) => given,
        _ => bail!("give --storage with one of {}", storages.iter().join(", ")),
    };
    create(session, &resource, Request::Backup, json!({"storageName": storage}), &options.waiting).await
}

pub(crate) async fn restore(session: &Session, options: &Restore) -> Result<()> {
    let resource = session.find(&options.name).await?;
    api(&resource, Request::Restore)?;
    ensure!(options.until.is_none() || resource.kind == Kind::Pxc, "only pxc takes --until");
    ensure!(options.from_pod.is_none() || resource.kind == Kind::Rsm, "only an RSM takes --from-pod");
    let (spec, warning) = match (&options.from_pod, &options.backup) {
        (Some(pod), _) => {
            resource.require_member(pod)?;
            let warning = format!("This founds {resource} again from {pod}. Every write that {pod} lacks is lost.");
            (json!({"fromPod": pod}), warning)
        }
        (None, backup) => {
            from_backup(session, &resource, backup.as_deref().unwrap_or_default(), options.until.as_deref()).await?
        }
    };
    terminal::confirm(&warning, &resource.name, options.yes)?;
    create(session, &resource, Request::Restore, spec, &options.waiting).await
}

/// Returns the spec of the Restore, and what it gives up.
async fn from_backup(
    session: &Session,
    resource: &Resource,
    name: &str,
    until: Option<&str>,
) -> Result<(Value, String)> {
    let backups = session.api(&api(resource, Request::Backup)?);
    let found = if quorate_common::names::is_dns_subdomain(name) { backups.get_opt(name).await? } else { None };
    let Some(backup) = found.filter(|backup| backup.data["status"]["state"] == "Succeeded") else {
        let own = session.requests(resource, Request::Backup).await?;
        let good =
            own.iter().filter(|it| it.data["status"]["state"] == "Succeeded").map(ResourceExt::name_any).join(", ");
        bail!(
            "no Backup {name} has succeeded; those of {resource} that have are: {}",
            if good.is_empty() { "none" } else { &good }
        );
    };
    let text = |value: &Value| terminal::plain(value.as_str().unwrap_or_default());
    let (source, taken) =
        (text(&backup.data["spec"][resource.kind.cluster_field()]), text(&backup.data["status"]["completed"]));
    let (mut spec, what) = (json!({"backupName": name}), format!("Backup {name} of {source}, from {taken}"));
    let loss = match until {
        None => "Every write since then is lost".to_owned(),
        Some("latest") => {
            spec["pitr"] = json!({"type": "latest"});
            "Its archived logs are applied, and every write that is not in them is lost".to_owned()
        }
        Some(date) => {
            spec["pitr"] = json!({"type": "date", "date": date});
            format!("Its archived logs are applied, and every write from {date} on is lost")
        }
    };
    let warning = match resource.kind {
        Kind::Ndb => format!(
            "This loads {what} into {resource}, which must have no NDB table. Accounts of the same names are replaced."
        ),
        _ => format!("This stops {resource}, and replaces all its data with {what}. {loss}."),
    };
    Ok((spec, warning))
}

fn api(resource: &Resource, request: Request) -> Result<ApiResource> {
    resource.kind.api_of(request).with_context(|| format!("{resource} has no data to back up or to restore"))
}

async fn create(
    session: &Session,
    resource: &Resource,
    request: Request,
    mut spec: Value,
    waiting: &Waiting,
) -> Result<()> {
    let kind = api(resource, request)?;
    spec[resource.kind.cluster_field()] = resource.name.clone().into();
    let mut object = DynamicObject::new("", &kind).data(json!({"spec": spec}));
    let prefix = format!("{:.NAME_PREFIX$}-{}-", resource.name, Timestamp::now().strftime("%Y%m%d-%H%M"));
    (object.metadata.name, object.metadata.generate_name) = (None, Some(prefix));
    let api = session.api(&kind);
    let name = api.create(&PostParams::default(), &object).await?.name_any();
    terminal::print(&format!("{}-{}/{name} created", resource.kind, request.to_string().to_lowercase()))?;
    follow(waiting, async || {
        let object = api.get_opt(&name).await?.with_context(|| format!("{request} {name} has been deleted"))?;
        let field = |name: &str| object.data["status"][name].as_str().filter(|text| !text.is_empty());
        let says = |fields: &[&str]| fields.iter().filter_map(|name| field(name)).unique().join(": ");
        Ok(match field("state") {
            None => Progress::Going("waiting for the operator".to_owned()),
            Some("Succeeded") => Progress::Done(says(&["state", "destination", "omission"])),
            Some("Failed") => Progress::Failed(says(&["reason", "error", "comments"])),
            Some(_) => Progress::Going(says(&["state", "comments"])),
        })
    })
    .await
}
