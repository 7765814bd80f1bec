//! Reads a scenario file. Every mistake is reported with its line, before anything is played.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use clap::{Args, FromArgMatches};
use quorate_common::manifest;
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{
    Action, Cascade, Claims, Expectation, Fault, Scenario, Settings, Step, Subject, Subresource, Timing, VERBS,
    target::OTHER_MACHINES,
    values::{duration, json_patch, objects, pattern, read},
};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(5 * 60);
const DEFAULT_ZONE: &str = "zone-1";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    description: Option<String>,
    #[serde(default)]
    flags: Flags,
    seed: Option<u64>,
    steps: Vec<Spanned<Written>>,
}

/// Each operator's command-line flags.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Flags {
    rsm: Option<Spanned<Vec<String>>>,
    pxc: Option<Spanned<Vec<String>>>,
    ndb: Option<Spanned<Vec<String>>>,
}

impl Flags {
    fn settings(self, path: &Path) -> anyhow::Result<Arc<Settings>> {
        let Self { rsm, pxc, ndb } = self;
        Ok(Arc::new(Settings { rsm: settings(path, rsm)?, pxc: settings(path, pxc)?, ndb: settings(path, ndb)? }))
    }
}

/// A step as written. Each verb takes the keys that it knows, and any that are left over are a mistake.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Written {
    say: Option<String>,
    apply: Option<Value>,
    patch: Option<String>,
    delete: Option<String>,
    evict: Option<String>,
    add_node: Option<String>,
    drain: Option<String>,
    inject: Option<Fault>,
    heal: Option<Fault>,
    mishap: Option<String>,
    upgrade: Option<Flags>,
    wait: Option<String>,
    expect: Option<String>,

    pub(super) namespace: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    r#where: Option<Value>,
    with: Option<Value>,
    subresource: Option<Subresource>,
    refused: Option<String>,
    cascade: Option<Cascade>,
    pub(super) into: Option<String>,
    pub(super) from: Option<Vec<String>>,
    zone: Option<String>,
    is: Option<String>,
    because: Option<String>,
    has: Option<Value>,
    count: Option<usize>,
    routes_to: Option<Vec<String>>,
    of: Option<Vec<String>>,
    equals: Option<Vec<String>>,
    within: Option<String>,
    r#for: Option<String>,
    fleeting: Option<bool>,
    #[serde(default)]
    optional: bool,
}

impl Scenario {
    pub(crate) fn load(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path, &read(path)?)
    }

    /// `path` names the scenario in messages, and is what its manifest files are relative to.
    pub(crate) fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        let shown = path.display();
        let documents: Vec<File> = manifest::documents(text).with_context(|| shown.to_string())?;
        let Ok([File { description, flags, seed, steps }]) = <[File; 1]>::try_from(documents) else {
            bail!("{shown}:1: a scenario is one YAML document, with a list of `steps`");
        };
        ensure!(!steps.is_empty(), "{shown}:1: `steps` is empty");

        let settings = flags.settings(path)?;
        let steps = steps.into_iter().map(|step| {
            let (line, is_optional) = (step.referenced.line(), step.value.optional);
            let verb = step.value.keys().first().copied().unwrap_or_default();
            Ok(Step {
                line,
                verb,
                is_optional,
                action: step.value.action(path).with_context(|| format!("{shown}:{line}"))?,
            })
        });
        let description = description.map_or_else(|| shown.to_string(), |text| text.trim().to_owned());
        let (steps, names_managed_fields) = (steps.collect::<anyhow::Result<_>>()?, text.contains("managedFields"));
        Ok(Self { path: path.to_owned(), description, settings, seed, names_managed_fields, is_drawn: false, steps })
    }
}

fn settings<S: Args + FromArgMatches + Default>(path: &Path, flags: Option<Spanned<Vec<String>>>) -> anyhow::Result<S> {
    let Some(flags) = flags else { return Ok(S::default()) };
    // A scenario must play the same in every environment.
    let command = S::augment_args(clap::Command::new("flags").no_binary_name(true)).mut_args(|flag| flag.env(None));
    let settings = command.try_get_matches_from(&flags.value).and_then(|matches| S::from_arg_matches(&matches));
    settings.with_context(|| format!("{}:{}", path.display(), flags.referenced.line()))
}

impl Written {
    fn action(mut self, path: &Path) -> anyhow::Result<Action> {
        let Some(verb) = self.keys().first().copied() else { bail!("a step needs one of {}", VERBS.join(", ")) };
        let action = if let Some(text) = self.say.take() {
            Action::Say(text)
        } else if let Some(source) = self.apply.take() {
            let objects = objects(source, self.with.take(), path.parent().unwrap_or(path))?;
            Action::Apply { objects, namespace: self.namespace.take(), refused: self.refused.take() }
        } else if let Some(subject) = self.patch.take() {
            let patch = self.with.take().context("`patch` needs `with`: a merge patch, or a list for a JSON patch")?;
            if !patch.is_object() {
                json_patch(&patch)?;
            }
            let (subresource, refused) = (self.subresource.take(), self.refused.take());
            Action::Patch { subject: self.subject(&subject)?, patch, subresource, refused }
        } else if let Some(subject) = self.delete.take() {
            Action::Delete { subject: self.subject(&subject)?, cascade: self.cascade.take().unwrap_or_default() }
        } else if let Some(subject) = self.evict.take() {
            let subject = self.subject(&subject)?;
            ensure!(matches!(&*subject.kind, "pod" | "pods"), "only pods are evicted: write `evict: pod/etcd-0`");
            Action::Evict { subject, refused: self.refused.take() }
        } else if let Some(name) = self.add_node.take() {
            ensure!(!OTHER_MACHINES.contains(&&*name), "`{name}` is the name of a machine that is no node");
            Action::AddNode { name, zone: self.zone.take().unwrap_or_else(|| DEFAULT_ZONE.to_owned()) }
        } else if let Some(nodes) = self.drain.take() {
            Action::Drain { machines: self.nodes(&nodes)?, within: self.patience()? }
        } else if let Some(fault) = self.inject.take() {
            Action::Inject { fault, target: self.target(fault)? }
        } else if let Some(fault) = self.heal.take() {
            ensure!(!fault.is_momentary(), "a {fault} is over at once, and needs no `heal`");
            Action::Heal(fault)
        } else if let Some(plan) = self.mishap.take() {
            Action::Mishap(plan.parse()?)
        } else if let Some(flags) = self.upgrade.take() {
            Action::Upgrade(flags.settings(path)?)
        } else if let Some(time) = self.wait.take() {
            Action::Wait(duration("wait", &time)?)
        } else if self.expect.take_if(|subject| subject == "fresh").is_some() {
            Action::CompareWithFresh
        } else if let Some(subject) = self.expect.take() {
            let lasting = self.r#for.take().map(|time| duration("for", &time)).transpose()?;
            let within = self.patience()?;
            ensure!(subject != "quiet" || lasting.is_some(), "`expect: quiet` needs `for`, such as `for: 10m`");
            let timing = Timing {
                within,
                lasting: lasting.unwrap_or_default(),
                is_fleeting: self.fleeting.take().unwrap_or_default(),
            };
            Action::Expect { expectation: self.expectation(&subject)?, timing }
        } else {
            bail!("a step needs one of {}", VERBS.join(", "));
        };
        match self.keys().first() {
            Some(extra) => {
                bail!("`{extra}` does not go with this `{verb}`; if it starts a new step, put `- ` before it")
            }
            None => Ok(action),
        }
    }

    /// The keys that have not been taken yet, verbs first.
    fn keys(&self) -> Vec<&'static str> {
        let keys = [
            ("say", self.say.is_some()),
            ("apply", self.apply.is_some()),
            ("patch", self.patch.is_some()),
            ("delete", self.delete.is_some()),
            ("evict", self.evict.is_some()),
            ("addNode", self.add_node.is_some()),
            ("drain", self.drain.is_some()),
            ("inject", self.inject.is_some()),
            ("heal", self.heal.is_some()),
            ("mishap", self.mishap.is_some()),
            ("upgrade", self.upgrade.is_some()),
            ("wait", self.wait.is_some()),
            ("expect", self.expect.is_some()),
            ("namespace", self.namespace.is_some()),
            ("labels", self.labels.is_some()),
            ("where", self.r#where.is_some()),
            ("with", self.with.is_some()),
            ("subresource", self.subresource.is_some()),
            ("refused", self.refused.is_some()),
            ("cascade", self.cascade.is_some()),
            ("into", self.into.is_some()),
            ("from", self.from.is_some()),
            ("zone", self.zone.is_some()),
            ("is", self.is.is_some()),
            ("because", self.because.is_some()),
            ("has", self.has.is_some()),
            ("count", self.count.is_some()),
            ("routesTo", self.routes_to.is_some()),
            ("of", self.of.is_some()),
            ("equals", self.equals.is_some()),
            ("within", self.within.is_some()),
            ("for", self.r#for.is_some()),
            ("fleeting", self.fleeting.is_some()),
        ];
        keys.into_iter().filter_map(|(key, present)| present.then_some(key)).collect()
    }

    pub(super) fn subject(&mut self, text: &str) -> anyhow::Result<Subject> {
        let (kind, name) = text.split_once('/').map_or((text, None), |(kind, name)| (kind, Some(name)));
        let is_word = |word: &str| !word.is_empty() && !word.contains(|c: char| c == '/' || c.is_whitespace());
        ensure!(is_word(kind) && name.is_none_or(is_word), "`{text}` names no object: write `pod/etcd-0`, or `pods`");
        Ok(Subject {
            kind: kind.to_owned(),
            name: name.map(str::to_owned),
            namespace: self.namespace.take().unwrap_or_else(|| "default".to_owned()),
            labels: self.labels.take().unwrap_or_default(),
            filter: pattern("where", self.r#where.take())?,
        })
    }

    fn patience(&mut self) -> anyhow::Result<Duration> {
        self.within.take().map_or(Ok(DEFAULT_PATIENCE), |time| duration("within", &time))
    }

    fn expectation(&mut self, subject: &str) -> anyhow::Result<Expectation> {
        if subject == "quiet" {
            return Ok(Expectation::Quiet);
        }
        if subject == "history" {
            let (of, equals) =
                self.of.take().zip(self.equals.take()).context("`expect: history` needs `of` and `equals`")?;
            // A misspelled filter would select nothing, and `equals: []` could never fail.
            for change in of.iter().chain(&equals) {
                let parts = change.split_once(' ').filter(|(_, object)| object.contains('/'));
                let well_formed = parts.is_some_and(|(verb, _)| matches!(verb, "create" | "update" | "delete" | "*"));
                ensure!(well_formed, "`{change}` is no change: write create, update or delete, then kind/name");
            }
            return Ok(Expectation::History { of, equals });
        }

        let mut count = self.count.take();
        let condition = match self.is.take().as_deref() {
            Some("gone") => {
                ensure!(count.replace(0).is_none(), "`is: gone` already means `count: 0`");
                None
            }
            condition => {
                condition.map(|it| it.strip_prefix("not ").map_or((it.to_owned(), true), |it| (it.to_owned(), false)))
            }
        };
        let because = self.because.take();
        ensure!(because.is_none() || condition.is_some(), "`because` needs a condition, such as `is: Degraded`");
        let claims = Claims {
            count,
            condition,
            because,
            has: pattern("has", self.has.take())?,
            routes_to: self.routes_to.take(),
        };
        let of_each = claims.condition.is_some() || claims.has.is_some() || claims.routes_to.is_some();
        ensure!(count != Some(0) || !of_each, "nothing can be checked on no objects; select them with `where` instead");
        Ok(Expectation::Objects { subject: self.subject(subject)?, claims: Box::new(claims) })
    }
}
