//! StatefulSets.

use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetUpdateStrategy};
use serde_json::{Value, json};

use super::{claim, pod_spec, strings, workload};
use crate::api::{
    Kind, Object, Result, Store,
    fields::Shape,
    json::{JsonExt, equal_except},
    kind::Rules,
    names::Syntax,
    problems::Problems,
};

const MUTABLE: [&str; 7] = [
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
];

pub(super) fn kind() -> Kind {
    Kind {
        short_names: strings(["sts"]),
        name_syntax: Syntax::Label,
        has_status: true,
        has_generation: true,
        shape: pod_spec::workload_shape(Shape::status()),
        ..Kind::typed::<StatefulSet>(StatefulSetRules)
    }
}

struct StatefulSetRules;

impl Rules for StatefulSetRules {
    fn default(&self, set: &mut Value) {
        let spec = set.child("spec");
        spec.set_default("replicas", 1);
        spec.set_default("serviceName", "");
        spec.set_default("podManagementPolicy", "OrderedReady");
        spec.set_default("revisionHistoryLimit", 10);
        for when in ["whenDeleted", "whenScaled"] {
            spec.child("persistentVolumeClaimRetentionPolicy").set_default(when, "Retain");
        }
        // `rollingUpdate` is only filled in along with the type.
        let strategy = spec.child("updateStrategy");
        if strategy["type"].is_null() {
            strategy.set("type", "RollingUpdate");
            strategy.set_default("rollingUpdate", json!({}));
        }
        if strategy["type"] == "RollingUpdate"
            && let Some(rolling) = strategy.get_mut("rollingUpdate")
        {
            rolling.set_default("partition", 0);
            // Behind a feature gate that is off.
            rolling.unset("maxUnavailable");
        }
        workload::default_template(spec);
        for template in spec.items_mut("volumeClaimTemplates") {
            template.set("apiVersion", "v1");
            template.set("kind", "PersistentVolumeClaim");
            claim::default(template);
        }
    }

    fn prepare(&self, set: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        set.child("status").set_default("replicas", 0);
        set.child("status").set_default("availableReplicas", 0);
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let set = new.typed::<StatefulSet>();
        let Some(spec) = set.as_ref().and_then(|set| set.spec.as_ref()) else { return };
        problems.not_negative("spec.replicas", spec.replicas);
        problems.not_negative("spec.minReadySeconds", spec.min_ready_seconds);
        problems.not_negative("spec.ordinals.start", spec.ordinals.as_ref().and_then(|ordinals| ordinals.start));
        if let Some(policy) =
            spec.pod_management_policy.as_deref().filter(|policy| !matches!(*policy, "OrderedReady" | "Parallel"))
        {
            problems.invalid("spec.podManagementPolicy", policy, "must be 'OrderedReady' or 'Parallel'");
        }
        if let Some(service) = spec.service_name.as_deref().filter(|name| !name.is_empty()) {
            Syntax::Label.check("spec.serviceName", service, problems);
        }
        if let Some(strategy) = &spec.update_strategy {
            validate_strategy(strategy, problems);
        }

        let templates = new.body()["spec"]["volumeClaimTemplates"].items();
        for (index, template) in templates.iter().enumerate() {
            claim::validate_spec(&format!("spec.volumeClaimTemplates[{index}].spec"), &template["spec"], problems);
        }
        let claims: Vec<_> = templates.iter().map(|template| template["metadata"]["name"].text()).collect();
        pod_spec::validate_template(Some(&spec.selector), &spec.template, &claims, problems);
        let restart_policy = new.body()["spec"]["template"]["spec"]["restartPolicy"].text();
        problems.one_of("spec.template.spec.restartPolicy", restart_policy, &["Always"]);

        if old.is_some_and(|old| !equal_except(&old.body()["spec"], &new.body()["spec"], &MUTABLE)) {
            problems.forbidden(
                "spec",
                "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', \
                 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and \
                 'minReadySeconds' are forbidden",
            );
        }
    }
}

fn validate_strategy(strategy: &StatefulSetUpdateStrategy, problems: &mut Problems) {
    match (strategy.type_.as_deref(), &strategy.rolling_update) {
        (Some("RollingUpdate"), Some(rolling)) => {
            problems.not_negative("spec.updateStrategy.rollingUpdate.partition", rolling.partition);
        }
        (Some("OnDelete"), Some(rolling)) => {
            problems.invalid(
                "spec.updateStrategy.rollingUpdate",
                rolling,
                "only allowed for updateStrategy 'RollingUpdate'",
            );
        }
        (Some("RollingUpdate" | "OnDelete"), None) => {}
        _ => problems.invalid("spec.updateStrategy", strategy, "must be 'RollingUpdate' or 'OnDelete'"),
    }
}
