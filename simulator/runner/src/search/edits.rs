//! The edits that a soak draws for each kind of resource. All are valid, except the bad ones, which are reverted.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    episodes::{Episode, pick},
    script::Topic,
};
use crate::timeline::{items, name, text};

const BROKEN_IMAGE: &str = "soak.invalid/broken:1";
/// The storage that a soak gives a database for its backups, and the Secret for that.
const STORAGE: &str = "soak";

/// A resource of one of the operators, as its manifest has it.
pub(super) struct Resource {
    pub(super) operator: &'static str,
    pub(super) object: Value,
    /// All the objects of the manifest.
    pub(super) neighbours: Vec<Value>,
}

/// What one seed has drawn so far.
#[derive(Default)]
pub(super) struct History {
    edits: usize,
    backups: Vec<String>,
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
    ("switchover", |it| it.request("switchover", "")),
    ("rebuild", |it| it.request("rebuild", "")),
    ("bad image", |it| {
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
        it.password(&secret, account)
    }),
    ("account", |it| it.account()),
    ("pause", |it| it.edit("{spec: {pause: true}}").until(it.patch("{spec: {pause: null}}"))),
    ("switchover", |it| it.request("switchover", "-pxc")),
    ("rebuild", |it| it.request("rebuild", "-pxc")),
    ("bad image", |it| {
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
        it.password(&named.map_or_else(|| format!("{}-mysqld-root-password", it.name()), str::to_owned), "password")
    }),
    ("account", |it| it.account()),
    ("rebuild", |it| {
        let part = *pick(it.random, &["-ndbmtd", "-mysqld"]);
        it.request("rebuild", part)
    }),
    ("bad image", |it| {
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
    /// The value of a step's verb that selects it, and the namespace.
    pub(super) fn subject(&self) -> String {
        self.place(&format!("{}/{}", text(&self.object["kind"]), name(&self.object)))
    }

    fn place(&self, subject: &str) -> String {
        let namespace = self.object["metadata"]["namespace"].as_str().map(|it| format!(", namespace: {it}"));
        format!("{subject}{}", namespace.unwrap_or_default())
    }

    /// An RSM can be backed up only if its manifest says how.
    fn has_backups(&self) -> bool {
        matches!(self.operator, "pxc" | "ndb") || self.object["spec"]["backup"].is_object()
    }

    /// The steps that give it a storage for backups.
    pub(super) fn preparation(&self) -> Vec<String> {
        let keys = "{AWS_ACCESS_KEY_ID: soak-id, AWS_SECRET_ACCESS_KEY: the-key-of-the-soak}";
        let secret = format!("{{apiVersion: v1, kind: Secret, metadata: {{name: {STORAGE}}}, stringData: {keys}}}");
        let storage = format!("{{type: s3, s3: {{bucket: {STORAGE}, credentialsSecret: {STORAGE}}}}}");
        let patch =
            format!("patch: {}, with: {{spec: {{backup: {{storages: {{{STORAGE}: {storage}}}}}}}}}", self.subject());
        if self.has_backups() { vec![format!("apply: {}", self.place(&secret)), patch] } else { Vec::new() }
    }

    /// The step that turns its spread constraints into preferences. Kubernetes never schedules a pod whose volume is on
    /// a node that a constraint rules out, and only a person may decide to give that volume up.
    pub(super) fn loosen_spread(&self) -> Option<String> {
        fn requirements(value: &Value, path: &str) -> Vec<String> {
            let within = |step: &dyn std::fmt::Display, part| requirements(part, &format!("{path}/{step}"));
            match value {
                Value::Object(fields) => fields.iter().flat_map(|(name, field)| within(name, field)).collect(),
                Value::Array(items) => items.iter().enumerate().flat_map(|(index, it)| within(&index, it)).collect(),
                _ => Vec::from_iter((value == "DoNotSchedule").then(|| path.to_owned())),
            }
        }
        let paths = requirements(&self.object["spec"], "/spec");
        let patch = paths.iter().map(|path| json!({"op": "replace", "path": path, "value": "ScheduleAnyway"}));
        (!paths.is_empty()).then(|| format!("patch: {}, with: {}", self.subject(), Value::from_iter(patch)))
    }

    /// The steps by which a person resumes an RSM's membership change, which halts when its Job has failed.
    pub(super) fn remedies(&self) -> Vec<String> {
        let failed = self.place("jobs, where: {status: {conditions: [type: Failed]}}");
        let steps = [format!("expect: {}, is: Ready, within: 10m", self.subject()), format!("delete: {failed}")];
        if self.operator == "rsm" { steps.into() } else { Vec::new() }
    }

    /// The steps that wait for its backups and restores to end, well or badly.
    pub(super) fn requests_end(&self) -> impl Iterator<Item = String> {
        let kinds = ["Backup", "Restore"].map(|what| self.place(&format!("{}{what}", text(&self.object["kind"]))));
        let kinds = kinds.into_iter().filter(|_| self.has_backups());
        kinds.map(|kind| format!("expect: {kind}, where: {{status: {{state: '*ing*'}}}}, is: gone"))
    }

    /// The step that checks that its model's client has lost no acknowledged write.
    pub(super) fn keeps_writes(&self) -> Option<String> {
        let (model, field) = match self.operator {
            "rsm" if self.object["spec"]["roleProbe"].is_object() => ("group", "hasLostWrites"),
            "pxc" => ("galera", "hasLostWrites"),
            "ndb" => ("ndb-engine", "hasLostRows"),
            _ => return None,
        };
        let model = self.place(&format!("{model}/{}", name(&self.object)));
        Some(format!("expect: {model}, has: {{{field}: false}}, within: 0s"))
    }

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

    /// Asks for something to be done to one of the first three pods whose names have `part`.
    fn request(&mut self, what: &str, part: &str) -> Episode {
        let pod = format!("{}{part}-{}", self.name(), self.random.u8(..3));
        self.edit(format!("{{metadata: {{annotations: {{quorate.dev/{what}: {pod}}}}}}}"))
    }

    fn bad_image(&mut self, change: String, reversal: String) -> Episode {
        let fault = pick(self.random, &["broken-image", "missing-image"]);
        let episode = self.step(format!("inject: {fault}, into: {BROKEN_IMAGE}")).then(self.patch(change));
        episode.until(self.patch(reversal))
    }

    /// The text of a `my.cnf`, with an option that needs a restart or one that does not.
    fn options(&mut self) -> Value {
        let option = pick(self.random, &["max_connections", "back_log"]);
        json!(format!("[mysqld]\n{option}={}", self.random.u16(100..400)))
    }

    fn password(&self, secret: &str, key: &str) -> Episode {
        let secret = self.resource.place(&format!("secret/{secret}"));
        self.step(format!("patch: {secret}, with: {{stringData: {{{key}: password-{}}}}}", self.history.edits))
    }

    fn account(&mut self) -> Episode {
        let grant = pick(self.random, &["ALL", "SELECT"]);
        self.edit(format!("{{spec: {{users: [{{name: soak, dbs: [shop], grants: [{grant}]}}]}}}}"))
    }

    /// `what` is `Backup` or `Restore`, and `spec` has the fields beside the one that names the resource.
    fn ask_for(&self, what: &str, name: &str, spec: &str) -> String {
        let (group, field) = match self.resource.operator {
            "pxc" => ("pxc.percona.com/v1", "pxcCluster"),
            _ => ("quorate.dev/v1alpha1", "clusterName"),
        };
        let (kind, cluster) = (text(&self.resource.object["kind"]), self.name());
        let object = format!(
            "{{apiVersion: {group}, kind: {kind}{what}, metadata: {{name: {name}}}, spec: {{{field}: {cluster}, {spec}}}}}"
        );
        format!("apply: {}", self.resource.place(&object))
    }

    fn backup(&mut self) -> Episode {
        let name = format!("backup-{}", self.history.edits);
        let step = self.ask_for("Backup", &name, &format!("storageName: {STORAGE}"));
        self.history.backups.push(name);
        self.step(step)
    }

    /// With no backup so far, this takes one first.
    fn restore(&mut self) -> Episode {
        let first = self.history.backups.is_empty().then(|| self.backup());
        let backup = pick(self.random, &self.history.backups);
        let step =
            self.ask_for("Restore", &format!("restore-{}", self.history.edits), &format!("backupName: {backup}"));
        match first {
            Some(episode) => episode.then("wait: 20s").then(step),
            None => self.step(step),
        }
    }
}
