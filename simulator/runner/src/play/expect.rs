//! The `expect` step: wait until something holds, then see that it goes on holding.

use std::time::Duration;

use anyhow::{bail, ensure};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::ResourceExt;
use quorate_simulator::Verb;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use super::Stage;
use crate::{
    pattern::{self, glob},
    scenario::{Claims, Expectation, Subject},
    timeline::{begins_deletion, ready_pods},
};

/// The kind under which a scenario sees the consensus model's own view.
const GROUP: &str = "group";
/// A model can change with no change in the cluster.
const RECHECK: Duration = Duration::from_secs(1);
/// How long the operators must have been silent before `expect: quiet` starts counting.
const LULL: Duration = Duration::from_secs(10);

/// Why an expectation does not hold at the moment, if it does not.
type Verdict = Result<(), String>;

impl Stage {
    pub(super) async fn expect(
        &mut self,
        expectation: &Expectation,
        within: Duration,
        lasting: Duration,
    ) -> anyhow::Result<()> {
        let mut writes = self.operators.writes();
        let deadline = Instant::now() + within;
        loop {
            if matches!(expectation, Expectation::Quiet) {
                writes = self.operators.writes();
                sleep(LULL).await;
            }
            let Err(why) = self.check(expectation, writes).await? else { break };
            ensure!(Instant::now() < deadline, "after {within:?}, {why}");
            self.next_change(deadline).await;
        }

        let start = Instant::now();
        while start.elapsed() < lasting {
            self.next_change(start + lasting).await;
            if let Err(why) = self.check(expectation, writes).await? {
                bail!("it held for only {:.1?} of {lasting:?}: {why}", start.elapsed());
            }
        }
        match expectation {
            Expectation::History { .. } => self.history_from += self.cluster.changes(self.history_from).len(),
            Expectation::Quiet => self.timeline.note("operators", format_args!("wrote nothing for {lasting:?}")),
            Expectation::Objects { .. } => {}
        }
        Ok(())
    }

    async fn next_change(&mut self, deadline: Instant) {
        let _ = timeout_at(deadline.min(Instant::now() + RECHECK), self.changed.changed()).await;
    }

    async fn check(&self, expectation: &Expectation, writes_before: usize) -> anyhow::Result<Verdict> {
        Ok(match expectation {
            Expectation::Quiet => match self.operators.writes() - writes_before {
                0 => Ok(()),
                writes => Err(format!("the operators are not quiet: they sent {writes} writes")),
            },
            Expectation::History { of, equals } => self.check_history(of, equals)?,
            Expectation::Objects { subject, claims } => {
                let objects = self.look_up(subject).await?;
                match claims.count {
                    None if objects.is_empty() => Err(format!("there is no {subject}")),
                    Some(count) if count != objects.len() => Err(format!(
                        "expected {count} of {subject}, found {:?}",
                        objects.iter().map(name).collect::<Vec<_>>()
                    )),
                    _ => objects.iter().try_for_each(|object| {
                        self.check_object(subject, claims, object)
                            .map_err(|why| format!("{} {}: {why}", subject.kind, name(object)))
                    }),
                }
            }
        })
    }

    async fn look_up(&self, subject: &Subject) -> anyhow::Result<Vec<Value>> {
        if let (GROUP, Some(name)) = (subject.kind.as_str(), &subject.name) {
            return Ok(self.consensus.describe(&subject.namespace, name).into_iter().collect());
        }
        Ok(self.select(subject).await?.iter().map(|object| json!(object)).collect())
    }

    fn check_object(&self, subject: &Subject, claims: &Claims, object: &Value) -> Verdict {
        if let Some((type_, wanted)) = &claims.condition {
            check_condition(object, type_, *wanted, claims.because.as_deref())?;
        }
        if let Some(pattern) = &claims.has {
            pattern::check(pattern, object)?;
        }
        let Some(wanted) = &claims.routes_to else { return Ok(()) };
        let mut slices = self.cluster.list::<EndpointSlice>(&subject.namespace);
        slices.retain(|slice| slice.labels().get("kubernetes.io/service-name").is_some_and(|it| it == name(object)));
        let slices: Vec<_> = slices.iter().map(|slice| json!(slice)).collect();
        let mut pods: Vec<_> = slices.iter().flat_map(ready_pods).collect();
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

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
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
