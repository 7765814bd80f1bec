//! A running pod as its processes know it: its place, its address and its volumes.

use std::{collections::BTreeMap, net::IpAddr};

use k8s_openapi::api::core::v1::{ConfigMap, Container, KeyToPath, Secret, Volume};
use kube::ResourceExt;
use quorate_ndb::engine::{Member, NodeType};
use quorate_simulator::PodContext;

// Paths and variables are spelled out in this model, so that a template which gets one wrong fails as it really would.
const DATA: &str = "/var/lib/ndb/data";

/// A pod's type and ordinal.
pub(super) type Place = (NodeType, u8);
type Files = BTreeMap<String, String>;

#[derive(Clone)]
pub(super) struct Host {
    pub name: String,
    pub uid: String,
    pub address: IpAddr,
    pub machine: String,
    pub member: Member,
    /// What its data directory lasts as long as: the UID of its claim, or else its own.
    pub volume: String,
}

impl Host {
    pub(super) fn read(context: &PodContext) -> Result<Self, String> {
        let (pod, main) = (context.pod(), main_container(context).ok_or("the pod has no container")?);
        let member = Member::from_env(context.env(&main.name).ok_or("the container has no environment")?)?;
        let address = pod.status.as_ref().and_then(|status| status.pod_ip.as_ref()?.parse().ok());
        let (uid, data) = (pod.uid().unwrap_or_default(), mounted(context, main, DATA));
        let mut claims = volumes(context).filter(|it| it.persistent_volume_claim.is_some()).zip(context.claim_uids());
        let volume = claims.find(|(volume, _)| Some(*volume) == data).map_or(&uid, |(_, claim)| claim).clone();
        let (address, machine) = (address.ok_or("the pod has no address")?, context.node().to_owned());
        Ok(Self { name: pod.name_any(), uid, address, machine, member, volume })
    }

    pub(super) fn place(&self) -> Place {
        (self.member.node_type(), self.member.ordinal())
    }
}

pub(super) fn main_container(context: &PodContext) -> Option<&Container> {
    context.pod().spec.as_ref()?.containers.first()
}

fn volumes(context: &PodContext) -> impl Iterator<Item = &Volume> {
    context.pod().spec.iter().flat_map(|spec| spec.volumes.iter().flatten())
}

fn mounted<'a>(context: &'a PodContext, container: &Container, directory: &str) -> Option<&'a Volume> {
    let mount = container.volume_mounts.iter().flatten().find(|it| it.mount_path.trim_end_matches('/') == directory)?;
    volumes(context).find(|volume| volume.name == mount.name)
}

/// What a Secret or ConfigMaps put in `directory` at this moment.
pub(super) fn files(context: &PodContext, container: Option<&Container>, directory: &str) -> Files {
    let Some(volume) = container.and_then(|container| mounted(context, container, directory)) else {
        return Files::new();
    };
    let (cluster, namespace) = (context.cluster(), context.pod().namespace().unwrap_or_default());
    let projected = volume.projected.iter().flat_map(|it| it.sources.iter().flatten());
    let projected = projected.filter_map(|source| source.config_map.as_ref()).map(|it| (&it.name, &it.items));
    let maps = volume.config_map.iter().map(|it| (&it.name, &it.items)).chain(projected);
    let maps = maps.filter_map(|(name, items)| Some(choose(cluster.get::<ConfigMap>(&namespace, name)?.data?, items)));
    let secret = volume.secret.as_ref().and_then(|source| {
        let data = cluster.get::<Secret>(&namespace, source.secret_name.as_ref()?)?.data?;
        let texts = data.into_iter().map(|(key, bytes)| (key, String::from_utf8_lossy(&bytes.0).into_owned()));
        Some(choose(texts.collect(), &source.items))
    });
    maps.chain(secret).flatten().collect()
}

fn choose(data: Files, items: &Option<Vec<KeyToPath>>) -> Files {
    let Some(items) = items else { return data };
    items.iter().filter_map(|item| Some((item.path.clone(), data.get(&item.key)?.clone()))).collect()
}
