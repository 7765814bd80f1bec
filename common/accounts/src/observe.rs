//! Reads the Secrets, and keeps a background task that gives the servers their accounts.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::Secret;
use quorate_common::{
    Controller, CustomResource, Error, Key, Polls, Questions, ReadFrom, References, Writer, conditions,
};
use quorate_core::Password;

use crate::{
    Account, Declared, Refusals, Situation, User, Wanted, exporter,
    secrets::{self, PASSWORD, connection_secret, passwords_secret},
};

/// A statement may wait for a long schema change.
const DEADLINE: Duration = Duration::from_mins(2);
const RETRY_PAUSE: Duration = Duration::from_secs(5);
/// For this long a refusal is taken for one that may pass, as during a failover.
const PATIENCE: Duration = Duration::from_secs(30);
/// The pause after which an account or a database that somebody has dropped is made again.
const IDLE_PAUSE: Duration = Duration::from_mins(5);

/// How one operator reaches the servers of a cluster. The accounts are applied again whenever this value changes.
pub trait Servers: Clone + PartialEq + Send + Sync + 'static {
    /// The operator's interface to its pods.
    type Engines: ?Sized + Send + Sync;

    /// Gives the servers the `wanted` accounts, as [`crate::sql::apply`] does.
    fn apply(&self, engines: &Self::Engines, wanted: &Wanted) -> impl Future<Output = Result<Refusals, String>> + Send;
}

#[derive(Clone, PartialEq)]
struct Task<S>(S, Wanted);

impl<S: Servers> Questions for Task<S> {
    type Engines = S::Engines;
    type Answers = Option<Result<Refusals, String>>;

    fn is_empty(&self) -> bool {
        false
    }

    async fn ask(&self, engines: &S::Engines) -> Self::Answers {
        let outcome = tokio::time::timeout(DEADLINE, self.0.apply(engines, &self.1)).await;
        Some(outcome.unwrap_or_else(|_| Err(format!("no answer within {DEADLINE:?}"))))
    }

    fn pause(&self, answers: &Self::Answers, unchanged_for: Duration) -> Duration {
        match answers {
            Some(Ok(refusals)) if refusals.is_empty() || unchanged_for > PATIENCE => IDLE_PAUSE,
            _ => RETRY_PAUSE,
        }
    }
}

/// What is known of one cluster's accounts, at one time.
#[derive(Default)]
pub struct Observed {
    pub(crate) secrets: BTreeMap<String, Arc<Secret>>,
    /// The passwords that the Secret of generated ones lacks, by user name.
    pub(crate) unstored: BTreeMap<String, Password>,
    /// What the servers were last asked for, and their answer.
    pub(crate) round: Option<(Wanted, Result<Refusals, String>)>,
}

/// Why an entry of `spec.users` cannot be applied.
pub(crate) enum Obstacle {
    /// The operator has yet to write a Secret.
    Unprepared,
    Mistake(String),
}

impl Observed {
    pub(crate) fn secret(&self, name: &str) -> Option<&Secret> {
        self.secrets.get(name).map(Arc::as_ref)
    }

    /// Returns each user of the spec with what the servers are to have of it. It is `None` if the list cannot be read.
    pub(crate) fn entries<'a>(&self, situation: &Situation<'a>) -> Option<Vec<(&'a str, Result<Declared, Obstacle>)>> {
        let entries = situation.checked()?.into_iter().map(|(user, checked)| {
            let account = checked.map_err(|errors| Obstacle::Mistake(conditions::join(errors)));
            (user.name.as_str(), account.and_then(|account| self.declare(user, account, situation)))
        });
        Some(entries.collect())
    }

    fn declare(&self, user: &User, account: Account, situation: &Situation) -> Result<Declared, Obstacle> {
        let (generated, reference) = (passwords_secret(&situation.owner.name), secrets::reference(user));
        let (name, key) = reference.unwrap_or((&generated, &user.name));
        let password = match self.secret(name).and_then(|secret| secrets::value(secret, key)) {
            Some(bytes) => secrets::password(bytes),
            None if reference.is_some() => {
                Err("is missing or empty; create it, or remove passwordSecretRef".to_owned())
            }
            None => return Err(Obstacle::Unprepared),
        };
        let password = password.map_err(|why| Obstacle::Mistake(format!("the key {key} of Secret {name} {why}")))?;
        Ok(Declared::new(account, password, situation.key.as_ref().ok_or(Obstacle::Unprepared)?, situation.restore))
    }

    fn wanted(&self, situation: &Situation) -> Option<Wanted> {
        let mut wanted = Wanted::default();
        for (name, entry) in self.entries(situation)? {
            // An account is made only once the status names it, so that it is locked even if its entry is soon removed.
            match entry.ok().filter(|_| situation.stored.iter().any(|it| it.name == name)) {
                Some(declared) => wanted.accounts.push(declared),
                None => drop(wanted.spared.insert(name.to_owned())),
            }
        }
        Some(wanted)
    }

    /// Chooses the generated passwords that are missing. A key that was removed asks for a new password. A deleted
    /// Secret does not, so its passwords come back from the connection Secrets. So does the exporter's, which running
    /// pods have in a variable.
    fn choose_passwords(&mut self, situation: &Situation) {
        let cluster = &situation.owner.name;
        let generated = self.secret(&passwords_secret(cluster));
        let is_missing = |user: &User| {
            secrets::reference(user).is_none() && generated.and_then(|it| secrets::value(it, &user.name)).is_none()
        };
        let choose = |user: &str| {
            let connection = self.secret(&connection_secret(cluster, user));
            let is_kept = generated.is_none() || user == exporter::USER.name;
            let connection = connection.filter(|it| is_kept && secrets::is_connection_of(it, user, situation));
            let in_use = connection.and_then(|it| secrets::password(secrets::value(it, PASSWORD)?).ok());
            Some((user.to_owned(), in_use.or_else(|| Password::random().ok())?))
        };
        let checked = situation.checked().into_iter().flatten();
        let missing = checked.filter(|(user, checked)| checked.is_ok() && is_missing(user));
        self.unstored = missing.filter_map(|(user, _)| choose(&user.name)).collect();
    }
}

/// Builds an [`Observed`], and runs the background tasks.
pub struct Observer<S: Servers> {
    secrets: References<Secret>,
    tasks: Polls<Task<S>>,
}

impl<S: Servers> Observer<S> {
    /// Asks `controller` for the cache of Secrets.
    pub fn new(controller: &mut Controller<impl CustomResource>, engines: Arc<S::Engines>) -> Self {
        Self { secrets: controller.references(), tasks: Polls::new(engines, controller.waker()) }
    }

    /// Observes from the cache, and has the accounts applied to `servers`. Those are `None` while no account may change.
    pub async fn cached(
        &self,
        (writer, key): (&Writer, &Key),
        situation: Option<Situation<'_>>,
        servers: Option<S>,
    ) -> Result<Observed, Error> {
        let Some(situation) = situation.filter(|it| !it.is_unused()) else {
            self.forget(key);
            return Ok(Observed::default());
        };
        let mut observed = self.read((writer, key), &situation, ReadFrom::Cache).await?;
        match servers.zip(observed.wanted(&situation)).filter(|_| !situation.stored.is_empty()) {
            Some((servers, wanted)) => {
                let task = Task(servers, wanted);
                observed.round = self.tasks.latest(key, &task).flatten().map(|answer| (task.1, answer));
            }
            None => self.forget(key),
        }
        Ok(observed)
    }

    /// Reads the Secrets again from the API server.
    pub async fn live(
        &self,
        access: (&Writer, &Key),
        situation: Option<Situation<'_>>,
        cached: &Observed,
    ) -> Result<Observed, Error> {
        let Some(situation) = situation.filter(|it| !it.is_unused()) else { return Ok(Observed::default()) };
        Ok(Observed { round: cached.round.clone(), ..self.read(access, &situation, ReadFrom::ApiServer).await? })
    }

    /// Stops the task of a cluster.
    pub fn forget(&self, key: &Key) {
        self.tasks.forget(key);
    }

    async fn read(
        &self,
        (writer, key): (&Writer, &Key),
        situation: &Situation<'_>,
        from: ReadFrom,
    ) -> Result<Observed, Error> {
        let (cluster, mut names) = (&situation.owner.name, vec![passwords_secret(&situation.owner.name)]);
        for (user, _) in situation.checked().into_iter().flatten() {
            names.push(connection_secret(cluster, &user.name));
            names.extend(secrets::reference(user).map(|(name, _)| name.to_owned()));
        }
        names.extend(situation.stored.iter().map(|user| connection_secret(cluster, &user.name)));
        let mut observed =
            Observed { secrets: self.secrets.by_name(writer, key, names, from).await?, ..Observed::default() };
        observed.choose_passwords(situation);
        Ok(observed)
    }
}
