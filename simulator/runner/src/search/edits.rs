//! The edits that a soak draws for each kind of resource. All are valid, except the bad ones, which are reverted.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    episodes::{Episode, pick},
    resource::Resource,
    script::Topic,
    soak::PATIENCE,
};
use crate::{
    scenario::Fault,
    timeline::{items, name},
};

pub(super) const BAD_IMAGE: &str = "bad image";
/// The faults that are drawn as part of that edit.
pub(super) const IMAGE_FAULTS: [Fault; 2] = [Fault::BrokenImage, Fault::MissingImage];
const BROKEN_IMAGE: &str = "soak.invalid/broken:1";

/// What one seed has drawn so far.
#[derive(Default)]
pub(super) struct History {
    edits: usize,
    backups: Vec<String>,
    /// The last edit of each password and account, and the expectation that the engine has taken it on.
    confirmations: BTreeMap<String, [String; 2]>,
}

impl History {
    /// The steps that check those edits at the end. Each is made again first, because a run may have had to skip it.
    pub(super) fn confirmations(&self) -> impl Iterator<Item = &String> {
        self.confirmations.values().flatten()
    }
}

/// The name of an edit, and what draws it.
type Edit = (&'static str, fn(&mut Draw) -> Episode);

struct Draw<'a> {
    resource: &'a Resource,
    spec: &'a Value,
    random: &'a mut Rng,
    history: &'a mut History,
}

const RSM: &[Edit] = &[
    ("size", |it| {
        let replicas = *pick(it.random, &[1, 2, 3, 3, 4, 5, 5]);
        it.edit(format!("{{spec: {{replicas: {replicas}}}}}"))
    }),
    ("template", |it| it.edit(format!("{{spec: {{template: {{metadata: {{annotations: {}}}}}}}}}", it.mark()))),
    ("pause", |it| it.edit("{spec: {paused: true}}").until(it.patch("{spec: {paused: null}}"))),
    ("stop", |it| {
        it.edit("{spec: {replicas: 0}}").until(it.patch(format!("{{spec: {{replicas: {}}}}}", it.size("/replicas"))))
    }),
    ("switchover", |it| it.request("switchover", "", "/replicas")),
    ("rebuild", |it| it.request("rebuild", "", "/replicas")),
    (BAD_IMAGE, |it| {
        let set =
            |image: &Value| format!("[{{op: replace, path: /spec/template/spec/containers/0/image, value: {image}}}]");
        it.bad_image(set(&json!(BROKEN_IMAGE)), set(&it.spec["template"]["spec"]["containers"][0]["image"]))
    }),
];

const PXC: &[Edit] = &[
    ("size", |it| {
        let sizes: &[u8] = if it.spec["allowUnsafeConfigurations"] == true { &[1, 2, 3, 5] } else { &[3, 5] };
        let size = *pick(it.random, sizes);
        it.edit(format!("{{spec: {{pxc: {{size: {size}}}}}}}"))
    }),
    ("template", |it| {
        let part = if it.spec["haproxy"]["enabled"] == true && it.random.bool() { "haproxy" } else { "pxc" };
        it.edit(format!("{{spec: {{{part}: {{annotations: {}}}}}}}", it.mark()))
    }),
    ("configuration", |it| {
        let options = it.options();
        it.edit(format!("{{spec: {{pxc: {{configuration: {options}}}}}}}"))
    }),
    ("password", |it| {
        let account = *pick(it.random, &["root", "monitor", "operator", "xtrabackup"]);
        let secret = it.spec["secretsName"].as_str().map_or_else(|| format!("{}-secrets", it.name()), str::to_owned);
        it.password(&secret, account, |password| format!("{{passwords: {{{account}: [{password}]}}}}"))
    }),
    ("account", |it| it.account()),
    ("pause", |it| it.edit("{spec: {pause: true}}").until(it.patch("{spec: {pause: null}}"))),
    ("switchover", |it| it.request("switchover", "-pxc", "/pxc/size")),
    ("rebuild", |it| it.request("rebuild", "-pxc", "/pxc/size")),
    (BAD_IMAGE, |it| {
        let set = |image: &Value| format!("{{spec: {{pxc: {{image: {image}}}}}}}");
        it.bad_image(set(&json!(BROKEN_IMAGE)), set(&it.spec["pxc"]["image"]))
    }),
    ("bad option", |it| {
        let set = |options: &Value| format!("{{spec: {{pxc: {{configuration: {options}}}}}}}");
        it.edit(set(&json!("[mysqld]\nmisspelt_option=1"))).until(it.patch(set(&it.spec["pxc"]["configuration"])))
    }),
];

const NDB: &[Edit] = &[
    ("size", |it| {
        let servers = it.random.u8(1..=3);
        it.edit(format!("{{spec: {{mysqlNode: {{nodeCount: {servers}}}}}}}"))
    }),
    ("node group", |it| {
        let count = it.size("/dataNode/nodeCount") + it.spec["redundancyLevel"].as_u64().unwrap_or(2);
        it.edit(format!("{{spec: {{dataNode: {{nodeCount: {count}}}}}}}"))
    }),
    ("template", |it| {
        let part = *pick(it.random, &["managementNode", "dataNode", "mysqlNode"]);
        it.edit(format!("{{spec: {{{part}: {{ndbPodSpec: {{annotations: {}}}}}}}}}", it.mark()))
    }),
    ("configuration", |it| {
        let (memory, options) = (it.random.u8(20..40), it.options());
        let (part, change) = match it.random.bool() {
            true => ("dataNode", format!("config: {{DataMemory: {memory}M}}")),
            false => ("mysqlNode", format!("myCnf: {options}")),
        };
        it.edit(format!("{{spec: {{{part}: {{{change}}}}}}}"))
    }),
    ("password", |it| {
        let named = it.spec["mysqlNode"]["rootPasswordSecretName"].as_str();
        let secret = named.map_or_else(|| format!("{}-mysqld-root-password", it.name()), str::to_owned);
        let root = json!(format!("root@{}", it.spec["mysqlNode"]["rootHost"].as_str().unwrap_or("%")));
        it.password(&secret, "password", |password| format!("{{accounts: {{{root}: {password}}}}}"))
    }),
    ("account", |it| it.account()),
    ("rebuild", |it| it.request("rebuild", "-ndbmtd", "/dataNode/nodeCount")),
    ("server rebuild", |it| it.request("rebuild", "-mysqld", "/mysqlNode/nodeCount")),
    (BAD_IMAGE, |it| {
        let set = |image: &Value| format!("{{spec: {{image: {image}}}}}");
        it.bad_image(set(&json!(BROKEN_IMAGE)), set(&it.spec["image"]))
    }),
];

const BACKUPS: &[Edit] = &[("backup", |it| it.backup()), ("restore", |it| it.restore())];

const SVC_MERGER: &[Edit] = &[
    ("sources", |it| {
        let mut services = it.neighbours("Service");
        it.random.shuffle(&mut services);
        services.truncate(it.random.usize(1..=services.len().max(1)));
        it.edit(format!("{{spec: {{services: {}}}}}", json!(services)))
    }),
    ("policy", |it| {
        let policy = *pick(it.random, &["Keep", "Delete", "Alias"]);
        it.edit(format!("{{spec: {{sources: {policy}}}}}"))
    }),
    ("pod labels", |it| {
        let labels = if it.random.bool() { it.mark() } else { "null".to_owned() };
        it.edit(format!("{{spec: {{podLabels: {labels}}}}}"))
    }),
    ("size", |it| {
        let replicas = it.random.u8(1..=3);
        it.edit_workload(&format!("{{spec: {{replicas: {replicas}}}}}"))
    }),
    ("template", |it| {
        it.edit_workload(&format!("{{spec: {{template: {{metadata: {{annotations: {}}}}}}}}}", it.mark()))
    }),
    ("bad source", |it| {
        let set = |services: Value| format!("{{spec: {{services: {services}}}}}");
        let with_absent = items(&it.spec["services"]).iter().cloned().chain([json!("absent")]).collect();
        it.edit(set(with_absent)).until(it.patch(set(it.spec["services"].clone())))
    }),
    ("rollback", |it| {
        let subject = it.resource.subject();
        let episode = it.step(format!("delete: {subject}")).until(format!("expect: {subject}, is: gone, within: 30m"));
        Episode { ends_last: true, ..episode.until(format!("apply: {}", it.resource.object)) }
    }),
];

impl Resource {
    fn edits(&self) -> Vec<Edit> {
        let own = match self.operator {
            "rsm" => RSM,
            "pxc" => PXC,
            "ndb" => NDB,
            _ => SVC_MERGER,
        };
        [own, if self.has_backups() { BACKUPS } else { &[] }].concat()
    }

    pub(super) fn topics(&self) -> impl Iterator<Item = Topic> {
        self.edits().into_iter().map(|(name, _)| Topic::Edit(name))
    }

    pub(super) fn draw(&self, random: &mut Rng, history: &mut History) -> Episode {
        let (name, edit) = *pick(random, &self.edits());
        history.edits += 1;
        Episode {
            topic: Topic::Edit(name),
            ..edit(&mut Draw { resource: self, spec: &self.object["spec"], random, history })
        }
    }
}

impl<'a> Draw<'a> {
    fn name(&self) -> &'a str {
        name(&self.resource.object)
    }

    fn size(&self, pointer: &str) -> u64 {
        self.spec.pointer(pointer).and_then(Value::as_u64).unwrap_or(1)
    }

    /// Annotations or labels that no earlier edit has set.
    fn mark(&self) -> String {
        format!("{{soak: edit-{}}}", self.history.edits)
    }

    fn neighbours(&self, kind: &str) -> Vec<&'a str> {
        self.resource.neighbours.iter().filter(|object| object["kind"] == kind).map(name).collect()
    }

    /// [`Resource::draw`] gives it its topic.
    fn step(&self, keys: String) -> Episode {
        Episode::new(Topic::Wait, keys)
    }

    fn patch(&self, with: impl std::fmt::Display) -> String {
        format!("patch: {}, with: {with}", self.resource.subject())
    }

    fn edit(&self, with: impl std::fmt::Display) -> Episode {
        self.step(self.patch(with))
    }

    fn edit_workload(&mut self, with: &str) -> Episode {
        let name = self.random.choice(self.neighbours("Deployment")).unwrap_or("absent");
        self.step(format!("patch: {}, with: {with}", self.resource.place(&format!("deployment/{name}"))))
    }

    /// Asks for something to be done to one of the pods whose names have `part`. The manifest has their number at
    /// `count`, but an earlier edit may have removed the pod.
    fn request(&mut self, what: &str, part: &str, count: &str) -> Episode {
        let ordinal = self.random.u64(..self.size(count).max(1));
        let pod = format!("{}{part}-{ordinal}", self.name());
        self.edit(format!("{{metadata: {{annotations: {{quorate.dev/{what}: {pod}}}}}}}"))
    }

    fn bad_image(&mut self, change: String, reversal: String) -> Episode {
        let fault = pick(self.random, &IMAGE_FAULTS);
        let episode = self.step(format!("inject: {fault}, into: {BROKEN_IMAGE}")).then(self.patch(change));
        episode.until(self.patch(reversal))
    }

    /// The text of a `my.cnf`, with an option that needs a restart or one that does not.
    fn options(&mut self) -> Value {
        let option = pick(self.random, &["max_connections", "back_log"]);
        json!(format!("[mysqld]\n{option}={}", self.random.u16(100..400)))
    }

    /// Takes `step`, after which the model of the engine must come to match `effect`, unless `topic` is edited again.
    fn confirmed(&mut self, topic: &str, step: String, effect: &str) -> Episode {
        let expectation = format!("expect: {}, has: {effect}, within: {PATIENCE}", self.resource.model());
        self.history.confirmations.insert(format!("{} {topic}", self.resource.subject()), [step.clone(), expectation]);
        self.step(step)
    }

    fn password(&mut self, secret: &str, key: &str, effect: impl Fn(&str) -> String) -> Episode {
        let (secret, password) =
            (self.resource.place(&format!("secret/{secret}")), format!("pw-{}", self.history.edits));
        self.confirmed(key, format!("patch: {secret}, with: {{stringData: {{{key}: {password}}}}}"), &effect(&password))
    }

    fn account(&mut self) -> Episode {
        let grant = pick(self.random, &["ALL", "SELECT"]);
        let step = self.patch(format!("{{spec: {{users: [{{name: soak, dbs: [shop], grants: [{grant}]}}]}}}}"));
        self.confirmed("users", step, &format!("{{users: {{soak: {{grants: [{grant}], isLocked: false}}}}}}"))
    }

    fn backup(&mut self) -> Episode {
        let name = format!("backup-{}", self.history.edits);
        let step = self.resource.ask_for_backup(&name);
        self.history.backups.push(name);
        self.step(step)
    }

    /// With no backup so far, this takes one first.
    fn restore(&mut self) -> Episode {
        let first = self.history.backups.is_empty().then(|| self.backup());
        let backup = pick(self.random, &self.history.backups);
        let step = self.resource.ask_for(
            "Restore",
            &format!("restore-{}", self.history.edits),
            &format!("backupName: {backup}"),
        );
        match first {
            Some(episode) => episode.then("wait: 20s").then(step),
            None => self.step(step),
        }
    }
}
