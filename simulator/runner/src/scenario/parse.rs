//! Reads a scenario file. Every mistake is reported with its line, before anything is played.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use clap::{Args, FromArgMatches};
use quorate_common::manifest;
use quorate_simulator::CONTROL_PLANE;
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::{
    Action, Cascade, Claims, Expectation, Fault, Machines, Scenario, Settings, Step, Subject, Subresource, Target,
    Timing,
};
use crate::{consensus::ACTIONS, galera, ndb, operators};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(5 * 60);
const LONGEST_DURATION: Duration = Duration::from_secs(24 * 3600);
const DEFAULT_ZONE: &str = "zone-1";
/// The machines that are no nodes.
const OTHER_MACHINES: [&str; 2] = [CONTROL_PLANE, operators::MACHINE];
const VERBS: &str = "say, apply, patch, delete, evict, addNode, drain, inject, heal, upgrade, wait or expect";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    description: Option<String>,
    #[serde(default)]
    flags: Flags,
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
struct Written {
    say: Option<String>,
    apply: Option<Value>,
    patch: Option<String>,
    delete: Option<String>,
    evict: Option<String>,
    add_node: Option<String>,
    drain: Option<String>,
    inject: Option<Fault>,
    heal: Option<Fault>,
    upgrade: Option<Flags>,
    wait: Option<String>,
    expect: Option<String>,

    namespace: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    r#where: Option<Value>,
    with: Option<Value>,
    subresource: Option<Subresource>,
    refused: Option<String>,
    cascade: Option<Cascade>,
    into: Option<String>,
    from: Option<Vec<String>>,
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
}

impl Scenario {
    pub(crate) fn load(path: &Path) -> anyhow::Result<Self> {
        Self::parse(path, &read(path)?)
    }

    /// `path` names the scenario in messages, and is what its manifest files are relative to.
    pub(crate) fn parse(path: &Path, text: &str) -> anyhow::Result<Self> {
        let shown = path.display();
        let documents: Vec<File> = manifest::documents(text).with_context(|| shown.to_string())?;
        let Ok([File { description, flags, steps }]) = <[File; 1]>::try_from(documents) else {
            bail!("{shown}:1: a scenario is one YAML document, with a list of `steps`");
        };
        ensure!(!steps.is_empty(), "{shown}:1: `steps` is empty");

        let settings = flags.settings(path)?;
        let steps = steps.into_iter().map(|step| {
            let line = step.referenced.line();
            Ok(Step { line, action: step.value.action(path).with_context(|| format!("{shown}:{line}"))? })
        });
        let description = description.map_or_else(|| shown.to_string(), |text| text.trim().to_owned());
        Ok(Self { path: path.to_owned(), description, settings, steps: steps.collect::<anyhow::Result<_>>()? })
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
    manifest::text(&bytes).with_context(|| path.display().to_string())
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
        let Some(verb) = self.keys().first().copied() else { bail!("a step needs one of {VERBS}") };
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
            ensure!(
                !matches!(fault, Fault::Crash | Fault::Election | Fault::PurgedLogs),
                "a {fault} is over at once, and needs no `heal`"
            );
            Action::Heal(fault)
        } else if let Some(flags) = self.upgrade.take() {
            Action::Upgrade(flags.settings(path)?)
        } else if let Some(time) = self.wait.take() {
            Action::Wait(duration("wait", &time)?)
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
            bail!("a step needs one of {VERBS}");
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

    fn subject(&mut self, text: &str) -> anyhow::Result<Subject> {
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

    fn nodes(&mut self, text: &str) -> anyhow::Result<Machines> {
        if let Some(node) = node(text) {
            return Ok(node);
        }
        let pods = self.subject(text)?;
        ensure!(matches!(&*pods.kind, "pod" | "pods"), "`{text}` names no node: write `node/node-1`, or `pod/etcd-0`");
        Ok(Machines::Of(pods))
    }

    fn partition(&mut self, into: &str) -> anyhow::Result<Target> {
        ensure!(
            self.from.as_ref().is_none_or(|from| !from.is_empty()),
            "`from` is empty; leave it out to cut all links"
        );
        let namespace = self.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let from = self.from.take().unwrap_or_default();
        let from = from.iter().map(|text| far_side(text, &namespace)).collect::<anyhow::Result<_>>()?;
        let side = match other_machine(into).or_else(|| node(into)) {
            Some(machine) => {
                // It was only there for the pods in `from`.
                self.namespace = None;
                machine
            }
            None => self.nodes(into)?,
        };
        Ok(Target::Partition { side, from })
    }

    fn target(&mut self, fault: Fault) -> anyhow::Result<Target> {
        if fault == Fault::UnreachableAgents && self.into.is_none() {
            return Ok(Target::Everything);
        }
        let mut into =
            |example| self.into.take().ok_or_else(|| anyhow!("{fault} needs a target, such as `into: {example}`"));
        Ok(match fault {
            Fault::Crash
            | Fault::Hang
            | Fault::Election
            | Fault::FalseLeader
            | Fault::FailingProbe
            | Fault::UnknownRole
            | Fault::UnreachableAgents
            | Fault::FullVolume
            | Fault::HangingWrites
            | Fault::Unschedulable
            | Fault::FullMemory
            | Fault::SlowStart => {
                let text = into("pod/etcd-0")?;
                let pods = self.subject(&text)?;
                ensure!(matches!(&*pods.kind, "pod" | "pods"), "{fault} goes into pods: write `into: pod/etcd-0`");
                ensure!(!fault.awaits_its_pod() || pods.name.is_some(), "{fault} needs the pod's name");
                Target::Pods(pods)
            }
            Fault::NodeFailure | Fault::NodeLoss | Fault::OutOfService | Fault::Cordon => {
                let text = into("pod/etcd-0")?;
                Target::Machines(self.nodes(&text)?)
            }
            Fault::Partition => {
                let text = into("pod/etcd-0")?;
                self.partition(&text)?
            }
            Fault::ExhaustedQuota | Fault::FailingWrites | Fault::ConflictingWrites => Target::Named(into("services")?),
            Fault::BrokenImage | Fault::MissingImage => Target::Named(into("etcd:broken")?),
            Fault::LostChunk | Fault::AlteredChunk => Target::Named(into("nightly")?),
            Fault::OldAgent => Target::Named(into("rsm-agent:1")?),
            Fault::FailingAction | Fault::IdleAction | Fault::SlowAction => {
                let action = into("member-leave")?;
                let steps = [&galera::STEPS[..], &ndb::STEPS].concat();
                let of_backups = if fault == Fault::IdleAction { &[][..] } else { &crate::backups::STEPS };
                let known = [&ACTIONS[..], if fault == Fault::SlowAction { &steps } else { &[] }, of_backups].concat();
                ensure!(known.contains(&&*action), "`{action}` is no action; choose from {}", known.join(", "));
                Target::Named(action)
            }
            Fault::ClockAhead => {
                let days = into("300d")?.strip_suffix('d').and_then(|days| days.parse().ok());
                Target::Days(days.context("clock-ahead goes a number of days ahead: write `into: 300d`")?)
            }
            Fault::LostEvents
            | Fault::StorageDown
            | Fault::StorageRefuses
            | Fault::PurgedLogs
            | Fault::LocalVolumes
            | Fault::ZonalVolumes
            | Fault::LateReports
            | Fault::OperatorDown
            | Fault::OperatorCrashLoop
            | Fault::SlowWatches => Target::Everything,
        })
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

fn node(text: &str) -> Option<Machines> {
    text.strip_prefix("node/").filter(|name| !name.is_empty()).map(|name| Machines::Node(name.to_owned()))
}

fn other_machine(text: &str) -> Option<Machines> {
    OTHER_MACHINES.into_iter().find(|name| *name == text).map(Machines::Other)
}

/// One entry of a partition's `from`.
fn far_side(text: &str, namespace: &str) -> anyhow::Result<Machines> {
    let pod = text.strip_prefix("pod/").map(|name| Subject {
        kind: "pod".to_owned(),
        name: Some(name.to_owned()),
        namespace: namespace.to_owned(),
        labels: BTreeMap::new(),
        filter: None,
    });
    let machines = other_machine(text).or_else(|| node(text)).or(pod.map(Machines::Of));
    machines.with_context(|| format!("`{text}` is no machine: write control-plane, operator, node/NAME or pod/NAME"))
}

fn objects(source: Value, patch: Option<Value>, directory: &Path) -> anyhow::Result<Vec<Value>> {
    let mut objects = match source {
        Value::String(file) => manifest::objects(&read(&directory.join(&file))?).context(file)?,
        Value::Array(objects) => objects,
        object => vec![object],
    };
    ensure!(!objects.is_empty(), "there is nothing to apply");
    // An example may bring a NetworkPolicy along, and no patch of the resource itself would fit that.
    let is_policy = |object: &Value| object["kind"] == "NetworkPolicy";
    let patches_policies = objects.iter().all(is_policy);
    for object in &mut objects {
        match patch.as_ref().filter(|_| patches_policies || !is_policy(object)) {
            Some(patch @ Value::Object(_)) => json_patch::merge(object, patch),
            Some(patch) => {
                json_patch::patch(object, &json_patch(patch)?).context("`with` does not fit the manifest")?
            }
            None => {}
        }
        let named =
            [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]].iter().all(|it| it.is_string());
        ensure!(named, "`apply` takes a file's path, or objects that have apiVersion, kind and metadata.name");
    }
    Ok(objects)
}

fn json_patch(patch: &Value) -> anyhow::Result<json_patch::Patch> {
    Deserialize::deserialize(patch).context("`with` is neither a merge patch (a map) nor a JSON patch (a list)")
}

fn pattern(key: &str, pattern: Option<Value>) -> anyhow::Result<Option<Value>> {
    ensure!(
        pattern.as_ref().is_none_or(Value::is_object),
        "`{key}` takes part of an object, such as `{{spec: {{replicas: 3}}}}`"
    );
    Ok(pattern)
}

fn duration(key: &str, text: &str) -> anyhow::Result<Duration> {
    let duration = text.parse::<jiff::SignedDuration>().ok().and_then(|duration| Duration::try_from(duration).ok());
    let duration = duration.filter(|duration| *duration <= LONGEST_DURATION);
    duration.with_context(|| format!("`{key}: {text}` is not a time of up to 24h; write it like 30s, 10m or 1h"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::unknown_verb("expct: rsm/a", "expct")]
    #[case::no_verb("is: Ready", "a step needs one of")]
    #[case::two_verbs("{wait: 1s, expect: pods}", "`expect` does not go with this `wait`")]
    #[case::stray_key("{delete: pod/a, is: Ready}", "`is` does not go with this `delete`")]
    #[case::no_unit("wait: 10", "write it like 30s")]
    #[case::negative("wait: -1s", "write it like 30s")]
    #[case::missing_file("apply: nowhere.yaml", "could not read nowhere.yaml")]
    #[case::not_an_object("apply: {kind: Pod}", "apiVersion, kind and metadata.name")]
    #[case::no_patch("patch: rsm/a", "needs `with`")]
    #[case::bad_patch("{patch: rsm/a, with: [a]}", "neither a merge patch")]
    #[case::bad_subject("delete: pod etcd-0", "names no object")]
    #[case::evicts_no_pod("evict: rsm/a", "only pods are evicted")]
    #[case::unknown_subresource("{patch: rsm/a, with: {}, subresource: size}", "scale")]
    #[case::unknown_fault("inject: meteor", "node-failure")]
    #[case::no_target("inject: crash", "`into: pod/etcd-0`")]
    #[case::needless_target("{inject: operator-down, into: pod/a}", "`into` does not go")]
    #[case::unknown_action("{inject: failing-action, into: leave}", "choose from member-join")]
    #[case::not_a_node("{inject: node-loss, into: operator}", "names no node")]
    #[case::not_a_machine("{inject: partition, into: pod/a, from: [etcd-1]}", "is no machine")]
    #[case::cut_from_nothing("{inject: partition, into: pod/a, from: []}", "`from` is empty")]
    #[case::needless_side("{inject: cordon, into: node/a, from: [operator]}", "`from` does not go")]
    #[case::reserved_name("addNode: operator", "a machine that is no node")]
    #[case::no_days("{inject: clock-ahead, into: 5m}", "`into: 300d`")]
    #[case::wrong_type("{expect: pods, count: many}", "invalid")]
    #[case::vacuous("{expect: pods, count: 0, is: Ready}", "nothing can be checked")]
    #[case::timeless("expect: quiet", "needs `for`")]
    #[case::misspelled_change("{expect: history, of: [creates job/*], equals: []}", "is no change")]
    #[case::bad_yaml("wait: 'open", "quote")]
    fn a_mistake_is_reported_with_its_line(#[case] step: &str, #[case] expected: &str) {
        let text = format!("# A comment.\nsteps:\n  - wait: 1s\n\n  - {step}");
        let error = format!("{:#}", Scenario::parse(Path::new("s.yaml"), &text).err().unwrap());
        assert!(error.starts_with("s.yaml:5: ") || error.contains("line 5 "), "{error}");
        assert!(error.contains(expected), "{error}");
    }

    #[rstest]
    #[case::crlf(|text: &str| text.replace('\n', "\r\n"))]
    #[case::byte_order_mark(|text: &str| format!("\u{FEFF}{text}"))]
    #[case::comments(|text: &str| format!("# a: b\n{}", text.replace('\n', " # c\n")))]
    #[case::empty_documents(|text: &str| format!("---\n# Nothing.\n---\n{text}---\n...\n"))]
    #[case::anchors(|text: &str| text.replacen("{a: b}", "&same {a: b}", 1).replace(": {a: b}", ": *same"))]
    #[case::merge_keys(|text: &str| text.replacen("{a: b}", "&same {a: b}", 1).replace(": {a: b}", ": {<<: *same}"))]
    fn untidy_files_read_like_clean_ones(#[case] untidy: fn(&str) -> String) {
        let directory = tempfile::tempdir().unwrap();
        let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {a: b}\ndata: {a: b}\n";
        let steps =
            "steps:\n- apply: map.yaml\n  with: {data: {c: d}}\n- delete: cm\n  labels: {a: b}\n  where: {a: b}\n";
        for (name, text) in [("map.yaml", manifest), ("s.yaml", steps)] {
            assert_ne!(untidy(text), text);
            std::fs::write(directory.path().join(name), untidy(text)).unwrap();
        }
        let steps = Scenario::load(&directory.path().join("s.yaml")).unwrap().steps;
        let [Step { action: Action::Apply { objects, .. }, .. }, Step { action: Action::Delete { subject, .. }, .. }] =
            &steps[..]
        else {
            panic!("the steps are not an apply and a delete");
        };
        let metadata = serde_json::json!({"name": "a", "labels": {"a": "b"}});
        assert_eq!(
            *objects,
            [
                serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "b", "c": "d"}})
            ]
        );
        assert_eq!(subject.to_string(), r#"cm a=b where {"a":"b"}"#);
    }

    #[test]
    fn an_unknown_flag_is_reported_with_its_line() {
        let error = Scenario::parse(Path::new("s.yaml"), "steps: [wait: 1s]\nflags: {rsm: [--fast]}").err().unwrap();
        assert!(format!("{error:#}").starts_with("s.yaml:2: error: unexpected argument '--fast'"), "{error:#}");
    }
}
