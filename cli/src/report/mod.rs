//! `report`.

mod redact;

use std::{collections::BTreeSet, fs::File};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Event, PersistentVolumeClaim, Secret, Service},
    discovery::v1::EndpointSlice,
};
use kube::{
    ResourceExt,
    api::{ApiResource, ListParams},
};
use serde_json::{Value, json};

use crate::{
    arguments::Report,
    kind::Request,
    logs,
    resource::Resource,
    session::{Session, explain},
    status, terminal,
};
use redact::Redactor;

const LOGS_SINCE: SignedDuration = SignedDuration::from_hours(24);

pub(crate) async fn write(session: &Session, options: &Report) -> Result<()> {
    let (resource, now) = (session.find(&options.name).await?, Timestamp::now());
    let logs = logs::read(session, &resource, LOGS_SINCE).await?;
    let mut gaps = logs.gaps;
    let objects = objects(session, &resource, &mut gaps).await?;
    let secrets = objects.iter().flat_map(|(_, objects)| redact::named_secrets(objects)).collect::<BTreeSet<_>>();
    let secrets =
        session.named::<Secret>(secrets.into_iter().filter(|it| quorate_common::names::is_dns_subdomain(it))).await;
    let secrets = secrets.unwrap_or_else(|error| {
        let warning = format!(
            "the Secrets could not be read, so the logs were not searched for their values: {}",
            explain(&error)
        );
        eprintln!("warning: {warning}");
        gaps.push(warning);
        Vec::new()
    });
    let redactor = Redactor::new(&secrets, objects.iter().map(|(_, objects)| objects));

    let screen = anstream::adapter::strip_str(&status::screen(session, &resource).await?).to_string();
    let texts = [("status.txt", screen), ("logs.txt", logs.lines.join("\n")), ("not-read.txt", gaps.join("\n"))];
    let mut files = Vec::from_iter(texts.map(|(name, text)| (name.to_owned(), redactor.text(&text) + "\n")));
    for (name, mut objects) in objects {
        redactor.object(&mut objects);
        files.push((format!("{name}.yaml"), serde_saphyr::to_string(&objects)?));
    }

    let folder = format!("{}-{}-{}", resource.kind, resource.name, now.strftime("%Y%m%d-%H%M%S"));
    let path = options.file.clone().unwrap_or_else(|| format!("{folder}.tar.gz").into());
    let file = File::create_new(&path).with_context(|| format!("could not create {}", path.display()))?;
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    for (name, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(now.as_second().unsigned_abs());
        archive.append_data(&mut header, format!("{folder}/{name}"), text.as_bytes())?;
    }
    archive.into_inner()?.finish()?;
    Ok(terminal::print(&format!(
        "wrote {}; its logs may quote your data, so read it before you pass it on",
        path.display()
    ))?)
}

/// Returns the resource and the objects that concern it, as a list for each kind.
async fn objects(session: &Session, resource: &Resource, gaps: &mut Vec<String>) -> Result<Vec<(String, Value)>> {
    let pods = session.pods(resource).await?;
    let mut names = BTreeSet::from_iter(pods.iter().map(ResourceExt::name_any).chain([resource.name.clone()]));
    names.extend(pods.iter().flat_map(status::claims_of).map(str::to_owned));
    names.extend(resource.status.sources.iter().map(|source| source.name.clone()));
    let mut found = vec![("resource".to_owned(), json!(resource.object)), ("pods".to_owned(), json!(pods))];
    for request in [Request::Backup, Request::Restore] {
        let objects = session
            .requests(resource, request)
            .await
            .inspect_err(|error| gaps.push(explain(error)))
            .unwrap_or_default();
        names.extend(objects.iter().map(ResourceExt::name_any));
        found.push((format!("{request}s").to_lowercase(), json!(objects)));
    }
    // Each kind comes after those that may own it, and Events come last.
    let kinds = [
        ApiResource::erase::<StatefulSet>(&()),
        ApiResource::erase::<Service>(&()),
        ApiResource::erase::<EndpointSlice>(&()),
        ApiResource::erase::<PersistentVolumeClaim>(&()),
        ApiResource::erase::<Event>(&()),
    ];
    for kind in kinds {
        let listed =
            session.api(&kind).list(&ListParams::default()).await.map_err(|error| gaps.push(explain(&error.into())));
        let objects = listed.into_iter().flatten().filter(|object| {
            let (owners, subject) = (object.owner_references().iter(), object.data["involvedObject"]["name"].as_str());
            owners
                .map(|it| it.name.as_str())
                .chain(subject)
                .chain(object.metadata.name.as_deref())
                .any(|it| names.contains(it))
        });
        let objects = objects.collect_vec();
        names.extend(objects.iter().map(ResourceExt::name_any));
        found.push((kind.plural, json!(objects)));
    }
    Ok(found)
}
