//! Gathers what exists into one plain value, from the caches or from the API server.

mod claim;
mod job;
mod member;

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1::Node, policy::v1::PodDisruptionBudget};
use kube::{Resource, ResourceExt, api::ListParams, core::Selector, runtime::watcher};
use quorate_common::{
    Cache, Controller, Error, Key, Runtime, Stored, Surroundings, Tried, Writer,
    child::{self, Kind, Live},
};

pub(crate) use claim::Claim;
use job::Job;
pub(crate) use job::{ActionJob, JobState};
use member::Pod;
pub(crate) use member::{Member, Start};

use crate::{
    Settings,
    crd::ReplicatedStateMachine,
    keys,
    resources::{BUDGET, CONFIG_MAP, SERVICE, STATEFUL_SET},
    roles::Poll,
};

pub(crate) type Rsm = Stored<ReplicatedStateMachine>;

/// Everything that concerns one RSM, at one time.
#[derive(Default)]
pub(crate) struct Observed {
    pub now: Timestamp,
    /// The Services, ConfigMaps, StatefulSets and budgets that it controls, and whatever else holds a name that it wants.
    pub children: Vec<Arc<Live>>,
    /// Its StatefulSet, if this operator made it.
    pub stateful_set: Option<StatefulSet>,
    /// That StatefulSet's pods, by rising ordinal.
    pub members: Vec<Member>,
    /// Its Jobs.
    pub jobs: Vec<ActionJob>,
    /// Names of other people's Jobs that its own could collide with.
    pub foreign_jobs: Vec<String>,
    /// The selectors of other people's budgets in its namespace.
    pub foreign_budgets: Vec<Selector>,
    pub cordoned_nodes: Vec<String>,
    /// Its members' claims. None unless they were read.
    pub claims: Option<Vec<Claim>>,
    /// Whether the agents were asked just now, so that no role label can be stale for want of an Event.
    pub roles_are_fresh: bool,
}

impl Observed {
    fn new(rsm: &Rsm, now: Timestamp, children: Vec<Arc<Live>>, jobs: Vec<ActionJob>) -> Result<Self, Error> {
        let (name, uid) = (rsm.name_any(), rsm.uid().unwrap_or_default());
        let is_ours = |live: &Live| live.is_controlled_by(&uid) && live.is_ours();
        let stateful_set = children.iter().find(|it| it.kind() == STATEFUL_SET && it.name() == name && is_ours(it));
        let stateful_set = stateful_set.map(|live| live.decode()).transpose()?;
        let (jobs, foreign): (Vec<_>, Vec<_>) = jobs.into_iter().partition(|job| job.owner_uid.as_ref() == Some(&uid));
        let foreign_jobs = foreign.into_iter().map(|job| job.name).collect();
        Ok(Self { now, children, stateful_set, jobs, foreign_jobs, ..Self::default() })
    }

    fn set_pods(&mut self, pods: impl IntoIterator<Item = Member>) {
        let owner = self.stateful_set.as_ref().and_then(ResourceExt::uid);
        self.members = pods.into_iter().filter(|pod| Some(&pod.owner_uid) == owner.as_ref()).collect();
        self.members.sort_by_key(|member| member.ordinal);
    }

    /// Replaces the members with those that the API server has now.
    pub(crate) async fn reread_pods(&mut self, writer: &Writer) -> Result<(), Error> {
        let spec = self.stateful_set.as_ref().and_then(|stateful_set| stateful_set.spec.as_ref());
        let Some(selector) = spec.and_then(|spec| Selector::try_from(spec.selector.clone()).ok()) else {
            return Ok(());
        };
        let pods = writer.api::<Pod>().list(&ListParams::default().labels_from(&selector)).await;
        let pods = pods.tried(|| "list the pods".to_owned())?;
        self.set_pods(pods.iter().filter_map(Member::of).map(|(_, member)| member));
        Ok(())
    }

    /// Adds what the agents said when last polled.
    pub(crate) fn hear(&mut self, poll: &Poll) {
        self.roles_are_fresh = poll.fresh || self.members.iter().all(|member| member.agent.is_none());
        self.members.iter_mut().for_each(|member| member.doubted = poll.doubted.contains(&member.uid));
    }

    /// Whether the StatefulSet's status describes its latest spec.
    pub(crate) fn stateful_set_has_caught_up(&self) -> bool {
        let observed_generation = |it: &StatefulSet| it.status.as_ref()?.observed_generation;
        self.stateful_set.as_ref().is_some_and(|it| observed_generation(it) == it.metadata.generation)
    }

    pub(crate) fn child(&self, kind: Kind, name: &str) -> Option<&Arc<Live>> {
        self.children.iter().find(|child| child.kind() == kind && child.name() == name)
    }

    pub(crate) fn job(&self, name: &str) -> Option<&ActionJob> {
        self.jobs.iter().find(|job| job.name == name)
    }
}

/// The two ways to an [`Observed`].
pub(crate) struct Observer {
    children: [Cache<Arc<Live>>; 4],
    pods: Cache<Member>,
    jobs: Cache<ActionJob>,
    foreign_budgets: Surroundings<Selector>,
    cordoned_nodes: Option<Cache<String>>,
    compatibility_mode: bool,
}

impl Observer {
    pub(crate) fn new(
        controller: &mut Controller<ReplicatedStateMachine>,
        runtime: &Runtime,
        settings: &Settings,
    ) -> Self {
        let labelled = |labels: &str| watcher::Config::default().labels(labels);
        // In compatibility mode no label is common to all children, and only the owner tells them apart.
        let children = match settings.compatibility_mode {
            true => watcher::Config::default(),
            false => labelled(&format!("{}={}", keys::MANAGED_BY, keys::MANAGED_BY_VALUE)),
        };
        Self {
            children: [SERVICE, CONFIG_MAP, STATEFUL_SET, BUDGET]
                .map(|kind| controller.children(kind, children.clone())),
            pods: controller.cache(labelled("statefulset.kubernetes.io/pod-name"), |pod: Pod| Member::of(&pod)),
            jobs: controller.cache(labelled(keys::JOB_TYPE), |job: Job| {
                Some((child::controller(&job.metadata)?.name.clone(), ActionJob::of(&job)))
            }),
            foreign_budgets: controller.surroundings(watcher::Config::default(), |budget: PodDisruptionBudget| {
                let is_ours = child::controller(&budget.metadata).is_some_and(|it| it.kind == Rsm::kind(&()));
                budget.spec.filter(|_| !is_ours)?.selector?.try_into().ok()
            }),
            cordoned_nodes: settings.watch_nodes.unwrap_or(!runtime.is_namespaced()).then(|| {
                controller.cluster_wide_names::<Node>(watcher::Config::default().fields("spec.unschedulable=true"))
            }),
            compatibility_mode: settings.compatibility_mode,
        }
    }

    /// Costs nothing, and may be out of date.
    pub(crate) fn cached(&self, rsm: &Rsm, now: Timestamp) -> Result<Observed, Error> {
        let key = Key::of(rsm);
        let children = self.children.iter().flat_map(|cache| cache.of(&key)).collect();
        let mut observed = Observed::new(rsm, now, children, self.jobs.of(&key))?;
        observed.set_pods(self.pods.of(&key));
        Ok(self.surround(&key, observed))
    }

    /// Nothing that cannot be undone rests on these, so they are never read live.
    fn surround(&self, rsm: &Key, observed: Observed) -> Observed {
        let cordoned_nodes = self.cordoned_nodes.iter().flat_map(Cache::all).collect();
        Observed { foreign_budgets: self.foreign_budgets.matching(rsm, |_| true), cordoned_nodes, ..observed }
    }

    /// Reads from the API server the children that are `wanted` or cached, all Jobs, and last the pods, so that these
    /// are at least as recent as any Job's result.
    pub(crate) async fn live(
        &self,
        writer: &Writer,
        rsm: &Rsm,
        wanted: impl IntoIterator<Item = (Kind, String)>,
        now: Timestamp,
    ) -> Result<Observed, Error> {
        let key = Key::of(rsm);
        let cached = self.children.iter().flat_map(|cache| cache.of(&key)).map(|it| (it.kind(), it.name().to_owned()));
        let names: BTreeSet<_> = cached.chain(wanted).collect();
        let (children, jobs) = futures::try_join!(writer.read_all(names), self.live_jobs(writer, rsm))?;
        let mut observed = Observed::new(rsm, now, children, jobs)?;
        observed.reread_pods(writer).await?;
        let membership = rsm.status.as_ref().ok().and_then(|status| status.membership.as_ref());
        if let (Ok(spec), Some(membership)) = (&rsm.spec, membership)
            && (!membership.claims_to_delete.is_empty() || (rsm.is_terminating() && spec.deletes_claims_with_itself()))
        {
            observed.claims = Some(claim::list(writer, &rsm.name_any(), spec).await?);
        }
        Ok(self.surround(&key, observed))
    }

    async fn live_jobs(&self, writer: &Writer, rsm: &Rsm) -> Result<Vec<ActionJob>, Error> {
        let labels = match self.compatibility_mode {
            true => keys::JOB_TYPE.to_owned(),
            false => format!("{},{}={}", keys::JOB_TYPE, keys::INSTANCE, rsm.name_any()),
        };
        let api = writer.api::<Job>();
        let mut jobs = match api.list(&ListParams::default().labels(&labels)).await {
            // The name of an invalid RSM may be too long for a label, and then it never had a Job.
            Err(kube::Error::Api(status)) if status.code == 400 => Vec::new(),
            listed => listed.tried(|| "list the Jobs".to_owned())?.items,
        };
        // The recorded Job may have lost its labels, or a stranger's may hold its name.
        let membership = rsm.status.as_ref().ok().and_then(|status| status.membership.as_ref());
        let recorded = membership.and_then(|membership| membership.operation.as_ref()?.job_name.as_ref());
        if let Some(name) = recorded.filter(|name| jobs.iter().all(|job| job.metadata.name.as_ref() != Some(name))) {
            jobs.extend(api.get_opt(name).await.tried(|| format!("read Job {name}"))?);
        }
        Ok(jobs.iter().map(ActionJob::of).collect())
    }
}
