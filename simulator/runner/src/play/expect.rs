//! The `expect` step: wait until something holds, then see that it goes on holding.

use std::{sync::Arc, time::Duration};

use anyhow::ensure;
use quorate_simulator::Verb;
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::Stage;
use crate::{
    galera,
    pattern::{self, glob},
    scenario::{Claims, Expectation, Subject, Timing},
    timeline::{SERVICE_OF_SLICE, begins_deletion, items, name, ready_pods, text},
};

/// The kinds under which a scenario sees the models' own views.
const GROUP: &str = "group";
const GALERA: &str = "galera";
const NDB: &str = "ndb-engine";
const STATES: [&str; 5] = ["initializing", "ready", "stopping", "paused", "error"];
/// What `is` takes for a condition even on a resource that has [`STATES`].
const CONDITIONS: [&str; 6] = ["Available", "Ready", "Progressing", "Degraded", "Redundant", "BackupHealthy"];
/// As long as a request takes.
const LOOK_TIME: Duration = Duration::from_millis(2);
/// A model can change with no change in the cluster.
const RECHECK: Duration = Duration::from_secs(1);
/// How long the operators must have been silent before `expect: quiet` starts counting.
const LULL: Duration = Duration::from_secs(10);
/// For how long after a mishap an expectation may be late.
const RECOVERY_TIME: Duration = Duration::from_secs(60);

/// Why an expectation does not hold at the moment, if it does not.
type Verdict = Result<(), String>;

/// An expectation that is being waited for.
struct Vigil<'a> {
    expectation: &'a Expectation,
    /// The kinds on which alone it depends, if it is such a one.
    kinds: Option<Vec<String>>,
    /// How many changes to those there had been at the last look.
    seen: usize,
    /// How many writes the operators had sent when they fell quiet.
    writes: usize,
}

impl Vigil<'_> {
    fn is_about_events(&self) -> bool {
        self.kinds.iter().flatten().any(|kind| kind == "Event")
    }
}

impl Stage {
    pub(super) async fn expect(
        &mut self,
        expectation: &Expectation,
        timing: Timing,
        is_seeded: bool,
    ) -> anyhow::Result<()> {
        let (Timing { within, lasting, is_fleeting }, began) = (timing, Instant::now());
        let mut vigil = Vigil { expectation, kinds: self.kinds_read_by(expectation)?, seen: 0, writes: 0 };
        if let Err(why) = self.wait_until(&mut vigil, within).await? {
            // Events are advice, which a mishap may lose or repeat.
            let is_excused = self.recovered_at().is_some() && (is_fleeting || vigil.is_about_events());
            ensure!(is_excused, "after {within:?}, {why}{}", self.causes(expectation));
            return Ok(());
        }
        let mut start = Instant::now();
        while start.elapsed() < lasting {
            self.next_change(&vigil, start + lasting).await;
            let Err(why) = self.look(&mut vigil).await? else { continue };
            // A fault may leave a back-off behind that is longer than the lull.
            if is_seeded && matches!(expectation, Expectation::Quiet) && began.elapsed() < within {
                (vigil.writes, start) = (self.operators.writes(), Instant::now());
                continue;
            }
            let held = start.elapsed();
            // A condition tells of a mishap, and rightly. Nothing else may lapse.
            let is_condition = matches!(expectation, Expectation::Objects { claims, .. } if claims.condition.is_some());
            let is_upset = is_condition && self.recovered_at().is_some_and(|recovered| Instant::now() < recovered);
            let is_excused = self.recovered_at().is_some() && vigil.is_about_events();
            ensure!(
                is_excused || (is_upset && self.wait_until(&mut vigil, Duration::ZERO).await?.is_ok()),
                "it held for only {held:.1?} of {lasting:?}: {why}"
            );
        }
        match expectation {
            Expectation::History { .. } => self.history_from += self.cluster.changes(self.history_from).len(),
            Expectation::Quiet => self.timeline.note("operators", format_args!("wrote nothing for {lasting:?}")),
            Expectation::Objects { .. } => {}
        }
        Ok(())
    }

    fn causes(&self, expectation: &Expectation) -> String {
        match expectation {
            Expectation::Objects { subject, .. } => self.stuck_pods(&subject.namespace),
            _ => String::new(),
        }
    }

    fn kinds_read_by(&self, expectation: &Expectation) -> anyhow::Result<Option<Vec<String>>> {
        Ok(match expectation {
            Expectation::Objects { subject, claims } if ![GROUP, GALERA, NDB].contains(&&*subject.kind) => {
                let slices = claims.routes_to.as_ref().map(|_| "EndpointSlice".to_owned());
                Some(slices.into_iter().chain([self.resource(&subject.kind)?.0.kind]).collect())
            }
            _ => None,
        })
    }

    /// When the operators must have got over the latest mishap, if one has struck.
    fn recovered_at(&self) -> Option<Instant> {
        self.struck_at.lock().map(|struck| struck + RECOVERY_TIME)
    }

    async fn wait_until(&mut self, vigil: &mut Vigil<'_>, within: Duration) -> anyhow::Result<Verdict> {
        let start = Instant::now();
        loop {
            if matches!(vigil.expectation, Expectation::Quiet) {
                // A stalled watch is silent too, and its backlog is still to come.
                sleep_until(self.recovered_at().unwrap_or(start)).await;
                vigil.writes = self.operators.writes();
                sleep(LULL).await;
            }
            let verdict = self.look(vigil).await?;
            let deadline = self.recovered_at().map_or(start, |recovered| recovered.max(start)) + within;
            if verdict.is_ok() || Instant::now() >= deadline {
                return Ok(verdict);
            }
            self.next_change(vigil, deadline).await;
        }
    }

    async fn look(&self, vigil: &mut Vigil<'_>) -> anyhow::Result<Verdict> {
        sleep(LOOK_TIME).await;
        vigil.seen = self.mirror.borrow().changes(vigil.kinds.as_deref());
        self.check(vigil.expectation, vigil.writes)
    }

    async fn next_change(&mut self, vigil: &Vigil<'_>, deadline: Instant) {
        let deadline = if vigil.kinds.is_some() { deadline } else { deadline.min(Instant::now() + RECHECK) };
        let _ = timeout_at(deadline, self.mirror.wait_for(|it| it.changes(vigil.kinds.as_deref()) != vigil.seen)).await;
    }

    fn check(&self, expectation: &Expectation, writes_before: usize) -> anyhow::Result<Verdict> {
        Ok(match expectation {
            Expectation::Quiet => match self.operators.writes() - writes_before {
                0 => Ok(()),
                writes => Err(format!("the operators are not quiet: they sent {writes} writes")),
            },
            Expectation::History { of, equals } => self.check_history(of, equals)?,
            Expectation::Objects { subject, claims } => {
                let objects = self.look_up(subject)?;
                match claims.count {
                    None if objects.is_empty() => Err(format!("there is no {subject}")),
                    Some(count) if count != objects.len() => Err(format!(
                        "expected {count} of {subject}, found {:?}",
                        objects.iter().map(|it| name(it)).collect::<Vec<_>>()
                    )),
                    _ => objects.iter().try_for_each(|object| {
                        self.check_object(subject, claims, object)
                            .map_err(|why| format!("{} {}: {why}", subject.kind, name(object)))
                    }),
                }
            }
        })
    }

    fn look_up(&self, subject: &Subject) -> anyhow::Result<Vec<Arc<Value>>> {
        let view = match (subject.kind.as_str(), &subject.name) {
            (GROUP, Some(name)) => self.models.consensus.describe(&subject.namespace, name),
            (GALERA, Some(name)) => self.models.galera.describe(&subject.namespace, name),
            (NDB, Some(name)) => self.models.ndb.describe(&subject.namespace, name),
            _ => return self.select(subject),
        };
        Ok(view.into_iter().filter(|view| subject.selects(view)).map(Arc::new).collect())
    }

    fn check_object(&self, subject: &Subject, claims: &Claims, object: &Value) -> Verdict {
        if let Some((type_, wanted)) = &claims.condition {
            let is_state = object["kind"] == galera::KIND && !CONDITIONS.contains(&type_.as_str());
            let check = if is_state { check_state } else { check_condition };
            check(object, type_, *wanted, claims.because.as_deref())?;
        }
        if let Some(pattern) = &claims.has {
            pattern::check(pattern, object)?;
        }
        let Some(wanted) = &claims.routes_to else { return Ok(()) };
        let mut slices = self.mirror.borrow().objects("EndpointSlice", &subject.namespace);
        slices.retain(|slice| slice.pointer(SERVICE_OF_SLICE).is_some_and(|service| service == name(object)));
        let mut pods: Vec<_> = slices.iter().flat_map(|slice| ready_pods(slice)).collect();
        let existing = self.mirror.borrow().objects("Pod", &subject.namespace);
        if let Some(gone) = pods.iter().find(|pod| existing.iter().all(|it| name(it) != **pod)) {
            return Err(format!("it routes to {gone}, which is gone"));
        }
        pods.sort_unstable();
        pods.dedup();
        let fits = pods.len() == wanted.len()
            && wanted.iter().all(|wanted| pods.iter().any(|pod| glob(wanted, pod)))
            && pods.iter().all(|pod| wanted.iter().any(|wanted| glob(wanted, pod)));
        if fits { Ok(()) } else { Err(format!("it routes to {pods:?}, not {wanted:?}")) }
    }

    fn check_history(&self, of: &[String], equals: &[String]) -> anyhow::Result<Verdict> {
        // Kinds may be spelled in any way that kubectl takes.
        let canonical = |changes: &[String]| {
            let canonical = changes.iter().map(|change| {
                let (verb, object) = change.split_once(' ').unwrap_or_default();
                let (kind, name) = object.split_once('/').unwrap_or_default();
                let kind = if kind == "*" { kind.to_owned() } else { self.resource(kind)?.0.kind.to_lowercase() };
                Ok(format!("{verb} {kind}/{name}"))
            });
            canonical.collect::<anyhow::Result<Vec<_>>>()
        };
        let (of, equals) = (canonical(of)?, canonical(equals)?);
        let changes = self.cluster.changes(self.history_from);
        let found = changes.iter().filter_map(|change| {
            let verb = match change.verb {
                _ if begins_deletion(change) => "delete",
                Verb::Created => "create",
                Verb::Updated => "update",
                _ => return None,
            };
            Some(format!("{verb} {}/{}", change.kind.to_lowercase(), change.name))
        });
        let found: Vec<_> = found.filter(|change| of.iter().any(|filter| glob(filter, change))).collect();
        let fits =
            found.len() == equals.len() && equals.iter().zip(&found).all(|(wanted, change)| glob(wanted, change));
        Ok(if fits {
            Ok(())
        } else {
            Err(format!("the history is [{}], not [{}]", found.join(", "), equals.join(", ")))
        })
    }
}

/// For a resource that is always in one `status.state`. As for `kubectl wait`, the case of a state does not matter.
fn check_state(object: &Value, state: &str, wanted: bool, because: Option<&str>) -> Verdict {
    let state = &*state.to_lowercase();
    let status = &object["status"];
    let (found, messages) = (text(&status["state"]), Vec::from_iter(items(&status["message"]).iter().map(text)));
    if !STATES.contains(&state) {
        Err(format!("{state} is no state; choose from {}", STATES.join(", ")))
    } else if status["observedGeneration"] != object["metadata"]["generation"] {
        Err("its status is about an earlier spec".to_owned())
    } else if (found == state) != wanted {
        Err(format!("it is {found} {messages:?}"))
    } else if let Some(words) = because.filter(|words| !messages.iter().any(|it| glob(&format!("*{words}*"), it))) {
        Err(format!("its status does not say `{words}` but {messages:?}"))
    } else {
        Ok(())
    }
}

fn check_condition(object: &Value, type_: &str, wanted: bool, because: Option<&str>) -> Verdict {
    let conditions = object["status"]["conditions"].as_array().map(Vec::as_slice).unwrap_or_default();
    // An absent condition is not taken for false, or a misspelled `not Degraded` could never fail.
    let condition = conditions.iter().find(|it| it["type"] == type_).ok_or(format!("it has no condition {type_}"))?;
    let text = |key: &str| condition[key].as_str().unwrap_or_default();
    let cause = format!("{}: {}", text("reason"), text("message"));
    if condition["observedGeneration"]
        .as_i64()
        .is_some_and(|seen| Some(seen) < object["metadata"]["generation"].as_i64())
    {
        Err(format!("{type_} is about an earlier spec"))
    } else if (text("status") == "True") != wanted {
        Err(format!("{type_} is {} ({cause})", text("status")))
    } else if let Some(words) = because.filter(|words| !glob(&format!("*{words}*"), &cause)) {
        Err(format!("{type_} does not say `{words}` but `{cause}`"))
    } else {
        Ok(())
    }
}
