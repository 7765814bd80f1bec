//! Gathers what exists into one plain value, from the caches or from the API server.

mod claim;
mod job;
mod job_logs;
mod job_sidecars;
mod member;
mod secret;

use jiff::Timestamp;
use k8s_openapi::api::{apps::v1::StatefulSet, policy::v1::PodDisruptionBudget};
use kube::{Resource, ResourceExt, api::ListParams, core::Selector, runtime::watcher};
use quorate_backup_controller::cluster as backups;
use quorate_common::{
    Cache, Controller, Error, Key, ResultExt, SelectorCache, Stored, Writer,
    child::{self, ChildCaches, Children, Kind},
    health::{Surroundings, SurroundingsWatch},
    machines::Volumes,
};

pub(crate) use claim::Claim;
use job::Job;
pub(crate) use job::{ActionJob, JobState};
use job_logs::JobLogs;
use member::Pod;
#[cfg(test)]
pub(crate) use member::Restart;
pub(crate) use member::{Member, Start};
use secret::SecretChecks;

use crate::{
    Settings,
    backups::StateMachines,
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
    /// Its Services, ConfigMaps, StatefulSets and PodDisruptionBudgets, and foreign objects with a child's name.
    pub children: Children,
    /// Its StatefulSet, if this operator made it.
    pub stateful_set: Option<StatefulSet>,
    /// That StatefulSet's pods, by rising ordinal.
    pub members: Vec<Member>,
    /// Its Jobs.
    pub jobs: Vec<ActionJob>,
    /// The names of foreign Jobs that its own could collide with.
    pub foreign_jobs: Vec<String>,
    /// The selectors of the foreign PodDisruptionBudgets in its namespace.
    pub foreign_budgets: Vec<Selector>,
    pub around: Surroundings,
    /// The PVCs that it owns or that may be its members'.
    pub claims: Vec<Claim>,
    /// The PVCs that a replacement or a Restore depends on.
    pub volumes: Volumes,
    /// Its Backups and Restores.
    pub backups: backups::Observed,
    /// Whether it asks for a generated password, and that Secret does not exist.
    pub lacks_secret: bool,
    /// What may surprise the user about the password.
    pub password_note: Option<String>,
    /// What the last round of polls found.
    pub poll: Poll,
    /// The versions of the Events that prompt another round of polls.
    pub prompts: Vec<u64>,
    /// Whether the agents answered just now, so that no role label can be stale.
    pub roles_are_fresh: bool,
    /// See [`Poll::silent_rounds`].
    pub silent_rounds: u32,
}

impl Observed {
    fn new(rsm: &Rsm, now: Timestamp, children: Children, jobs: Vec<ActionJob>) -> Result<Self, Error> {
        let (name, uid) = (rsm.name_any(), rsm.uid().unwrap_or_default());
        let stateful_set = children.own(STATEFUL_SET, &name, &uid);
        let stateful_set = stateful_set.map(|live| live.decode()).transpose()?;
        let (jobs, foreign): (Vec<_>, Vec<_>) =
            jobs.into_iter().map(|job| job.judged_at(now)).partition(|job| job.owner_uid.as_ref() == Some(&uid));
        let foreign_jobs = foreign.into_iter().map(|job| job.name).collect();
        Ok(Self { now, children, stateful_set, jobs, foreign_jobs, ..Self::default() })
    }

    fn set_pods(&mut self, pods: impl IntoIterator<Item = Member>) {
        let owner = self.stateful_set.as_ref().and_then(ResourceExt::uid);
        self.members = pods.into_iter().filter(|pod| pod.owner_uid == owner).collect();
        self.members.sort_by_key(|member| member.ordinal);
    }

    /// Replaces the members with those that the API server has now.
    pub(crate) async fn reread_pods(&mut self, writer: &Writer) -> Result<(), Error> {
        let spec = self.stateful_set.as_ref().and_then(|stateful_set| stateful_set.spec.as_ref());
        let Some(selector) = spec.and_then(|spec| Selector::try_from(spec.selector.clone()).ok()) else {
            return Ok(());
        };
        let pods = writer.api::<Pod>().list(&ListParams::default().labels_from(&selector)).await;
        let pods = pods.context(|| "list the pods".to_owned())?;
        self.set_pods(pods.iter().filter_map(Member::of).map(|(_, member)| member));
        Ok(())
    }

    /// Adds what the agents said when last polled.
    pub(crate) fn set_poll(&mut self, poll: Poll) {
        let has_agents = self.members.iter().any(|member| member.agent.is_some());
        self.silent_rounds = if has_agents { poll.silent_rounds } else { 0 };
        self.roles_are_fresh = !has_agents || (poll.fresh && poll.silent_rounds == 0);
        for member in &mut self.members {
            (member.doubted, member.answer) = (poll.doubted.contains(&member.uid), poll.answer_of(member));
        }
        self.poll = poll;
    }

    /// Whether the StatefulSet's status describes its latest spec.
    pub(crate) fn stateful_set_has_caught_up(&self) -> bool {
        let observed_generation = |it: &StatefulSet| it.status.as_ref()?.observed_generation;
        self.stateful_set.as_ref().is_some_and(|it| observed_generation(it) == it.metadata.generation)
    }

    /// Whether the StatefulSet creates a pod only while those with lower ordinals are Ready.
    pub(crate) fn creates_pods_in_order(&self) -> bool {
        self.stateful_set.as_ref().and_then(|it| it.spec.as_ref()?.pod_management_policy.as_deref()) != Some("Parallel")
    }

    /// Returns the names of the PVCs that the StatefulSet gives this pod.
    pub(crate) fn claim_names(&self, pod: &str) -> Vec<String> {
        let templates = self.stateful_set.iter().filter_map(|it| it.spec.as_ref()?.volume_claim_templates.as_ref());
        templates.flatten().map(|template| format!("{}-{pod}", template.name_any())).collect()
    }

    pub(crate) fn job(&self, name: &str) -> Option<&ActionJob> {
        self.jobs.iter().find(|job| job.name == name)
    }
}

/// Builds an [`Observed`] from the caches or from the API server.
pub(crate) struct Observer {
    children: ChildCaches,
    pods: Cache<Member>,
    jobs: Cache<ActionJob>,
    claims: SelectorCache<Claim>,
    secrets: SecretChecks,
    foreign_budgets: SelectorCache<Selector>,
    surroundings: SurroundingsWatch,
    job_logs: JobLogs,
    backups: backups::Observer,
    compatibility_mode: bool,
}

impl Observer {
    pub(crate) fn new(controller: &mut Controller<ReplicatedStateMachine>, settings: &Settings) -> Self {
        let labelled = |labels: &str| watcher::Config::default().labels(labels);
        // In compatibility mode no label is common to all children, and only the owner tells them apart.
        let children = match settings.compatibility_mode {
            true => watcher::Config::default(),
            false => labelled(&format!("{}={}", keys::MANAGED_BY, keys::MANAGED_BY_VALUE)),
        };
        let kinds = [SERVICE, CONFIG_MAP, STATEFUL_SET, BUDGET];
        Self {
            children: ChildCaches(kinds.map(|kind| controller.children(kind, children.clone())).into()),
            pods: controller.cache(labelled("statefulset.kubernetes.io/pod-name"), |pod: Pod| Member::of(&pod)),
            jobs: controller.cache(labelled(keys::JOB_TYPE), |job: Job| {
                Some((child::controller(&job.metadata)?.name.clone(), ActionJob::of(&job)))
            }),
            claims: controller.selector_cache(watcher::Config::default(), Claim::of),
            secrets: SecretChecks::default(),
            foreign_budgets: controller.selector_cache(watcher::Config::default(), |budget: PodDisruptionBudget| {
                let is_ours = child::controller(&budget.metadata).is_some_and(|it| it.kind == Rsm::kind(&()));
                budget.spec.filter(|_| !is_ours)?.selector?.try_into().ok()
            }),
            surroundings: SurroundingsWatch::new(controller, &settings.machines),
            job_logs: JobLogs::new(controller),
            backups: backups::Observer::new::<StateMachines>(controller),
            compatibility_mode: settings.compatibility_mode,
        }
    }

    /// Observes from the caches, which may lag. It sends no request.
    pub(crate) fn cached(&self, rsm: &Rsm, now: Timestamp) -> Result<Observed, Error> {
        let key = Key::of(rsm);
        let children = self.children.cached(&key);
        let mut observed = Observed::new(rsm, now, children, self.jobs.of(&key))?;
        observed.set_pods(self.pods.of(&key));
        observed.claims = self.claims.matching(&key, claim::concerning(rsm));
        observed.backups = self.backups.cached(&key);
        Ok(self.with_surroundings(&key, observed))
    }

    /// Adds what concerns the password's Secret. No cache holds Secrets, so this asks the API server unless it was seen
    /// lately.
    pub(crate) async fn check_secret(&self, writer: &Writer, rsm: &Rsm, observed: &mut Observed) -> Result<(), Error> {
        observed.lacks_secret = self.secrets.is_overdue(rsm) && self.secrets.is_missing(writer, rsm).await?;
        observed.password_note = self.secrets.note(rsm);
        Ok(())
    }

    pub(crate) fn forget(&self, rsm: &Key) {
        self.secrets.forget(rsm);
    }

    /// Adds the machines, how the Jobs' pods ended and the foreign PodDisruptionBudgets. These come from caches, which
    /// is safe because a success is final and nothing irreversible uses the rest.
    fn with_surroundings(&self, rsm: &Key, mut observed: Observed) -> Observed {
        let set = observed.stateful_set.as_ref().and_then(|set| set.metadata.uid.as_deref());
        let owners = observed.jobs.iter().map(|job| &*job.uid).chain(set);
        let around = self.surroundings.of(rsm, observed.members.iter().map(|member| &member.info), owners);
        for job in &mut observed.jobs {
            // Each refusal names another pod, so the first is used and the status stays quiet.
            let refusal = around.warnings_about(&job.uid).next().filter(|_| !job.has_pod);
            job.obstacle =
                refusal.map(|why| format!("its pod was refused: {why}")).or(self.job_logs.obstacle(&job.uid));
            if let Some(at) = self.job_logs.success(&job.uid) {
                job.state = JobState::Succeeded { at };
            }
            job.failure = self.job_logs.of(&job.uid).or(job.obstacle.clone());
        }
        Observed { foreign_budgets: self.foreign_budgets.matching(rsm, |_| true), around, ..observed }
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
        let (children, jobs) =
            futures::try_join!(self.children.live(writer, &key, wanted), self.live_jobs(writer, rsm))?;
        let mut observed = Observed::new(rsm, now, children, jobs)?;
        let is_in_use = rsm.spec.as_ref().is_ok_and(|it| it.backup.is_some())
            || rsm.status.as_ref().is_ok_and(|it| !it.backup.is_empty());
        observed.backups = self.backups.live::<StateMachines>(writer, &key, &rsm.name_any(), is_in_use).await?;
        observed.reread_pods(writer).await?;
        observed.lacks_secret = self.secrets.is_missing(writer, rsm).await?;
        observed.password_note = self.secrets.note(rsm);
        observed.claims = self.live_claims(writer, rsm, observed.lacks_secret).await?;
        Ok(self.with_surroundings(&key, observed))
    }

    /// Returns the PVCs, read live only if a deletion or a new password depends on them. Otherwise the cache is enough,
    /// because a patch fails if its PVC has changed.
    async fn live_claims(&self, writer: &Writer, rsm: &Rsm, lacks_secret: bool) -> Result<Vec<Claim>, Error> {
        let mut claims = self.claims.matching(&Key::of(rsm), claim::concerning(rsm));
        let membership = rsm.status.as_ref().ok().and_then(|status| status.membership.as_ref());
        let is_restoring = rsm.status.as_ref().is_ok_and(|status| status.backup.record.installing().is_some());
        let deletes_some =
            is_restoring || rsm.is_terminating() || membership.is_some_and(|it| !it.claims_to_delete.is_empty());
        if let Some(spec) = rsm.spec.as_ref().ok().filter(|_| deletes_some || lacks_secret) {
            let (name, listed) = (rsm.name_any(), claim::list(writer, spec).await?);
            claims.retain(|old| old.made_for(&name, spec).is_none() && listed.iter().all(|new| new.name != old.name));
            claims.extend(listed);
        }
        Ok(claims)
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
            listed => listed.context(|| "list the Jobs".to_owned())?.items,
        };
        // The recorded Job may have lost its labels, or a foreign Job may have its name.
        let membership = rsm.status.as_ref().ok().and_then(|status| status.membership.as_ref());
        let recorded = membership.and_then(|membership| membership.operation.as_ref()?.job_name.as_ref());
        if let Some(name) = recorded.filter(|name| jobs.iter().all(|job| job.metadata.name.as_ref() != Some(name))) {
            jobs.extend(api.get_opt(name).await.context(|| format!("read Job {name}"))?);
        }
        Ok(jobs.iter().map(ActionJob::of).collect())
    }
}
