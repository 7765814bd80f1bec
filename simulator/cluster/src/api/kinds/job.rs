//! Jobs, with the selector and labels that the server generates for them.

use k8s_openapi::api::batch::v1::Job;
use serde_json::Value;

use super::{pod_spec, strings};
use crate::api::{
    ApiError, Kind, Object, Propagation, Result, Store,
    fields::Shape,
    json::{JsonExt, equal_except},
    kind::Rules,
    names::Syntax,
    problems::Problems,
};

const UID_LABEL: &str = "batch.kubernetes.io/controller-uid";
/// What may change in the pods of a Job that is suspended and has yet to start, besides their metadata.
const PLACEMENT: [&str; 4] = ["affinity", "nodeSelector", "schedulingGates", "tolerations"];

pub(super) fn kind() -> Kind {
    Kind {
        has_status: true,
        has_generation: true,
        // For compatibility with its first clients, a Job leaves its pods behind unless the deletion says otherwise.
        default_propagation: Propagation::Orphan,
        selectable: strings(["status.successful"]),
        shape: pod_spec::workload_shape(Shape::Deduced),
        ..Kind::typed::<Job>(JobRules)
    }
}

struct JobRules;

impl Rules for JobRules {
    fn default(&self, job: &mut Value) {
        let spec = job.child("spec");
        if spec["parallelism"].is_null() {
            spec.set("parallelism", 1);
            spec.set_default("completions", 1);
        }
        spec.set_default("backoffLimit", 6);
        spec.set_default("completionMode", "NonIndexed");
        spec.set_default("manualSelector", false);
        spec.set_default("podReplacementPolicy", "TerminatingOrFailed");
        spec.set_default("suspend", false);
        spec.child("template").child("metadata");
        pod_spec::default(spec.child("template").child("spec"));
    }

    fn prepare(&self, job: &mut Value, _: Option<&Object>, _: &Store) -> Result<()> {
        let (name, uid) = (job["metadata"]["name"].clone(), job["metadata"]["uid"].clone());
        let spec = job.child("spec");
        if spec["completionMode"] == "Indexed" {
            return Err(ApiError::unsupported("Indexed Jobs"));
        }
        if let Some(field) =
            ["podFailurePolicy", "successPolicy", "managedBy"].into_iter().find(|field| !spec[field].is_null())
        {
            return Err(ApiError::unsupported(format_args!("a Job's {field}")));
        }
        if spec["manualSelector"] != true {
            spec.child("selector").child("matchLabels").set_default(UID_LABEL, uid.clone());
            let labels = spec.child("template").child("metadata").child("labels");
            for (label, value) in [
                (UID_LABEL, &uid),
                ("controller-uid", &uid),
                ("batch.kubernetes.io/job-name", &name),
                ("job-name", &name),
            ] {
                labels.set_default(label, value.clone());
            }
        }
        // A name that is too long for a label is a fault of the template alone.
        if Syntax::LabelValue.fault(name.text()).is_none() {
            let labels = spec["template"]["metadata"]["labels"].clone();
            job.child("metadata").set_default("labels", labels);
        }
        job.child("status");
        Ok(())
    }

    fn validate(&self, new: &Object, old: Option<&Object>, _: &Store, problems: &mut Problems) {
        let job = new.typed::<Job>();
        let Some(spec) = job.as_ref().and_then(|job| job.spec.as_ref()) else { return };
        problems.not_negative("spec.parallelism", spec.parallelism);
        problems.not_negative("spec.completions", spec.completions);
        problems.not_negative("spec.activeDeadlineSeconds", spec.active_deadline_seconds);
        problems.not_negative("spec.backoffLimit", spec.backoff_limit);
        problems.not_negative("spec.ttlSecondsAfterFinished", spec.ttl_seconds_after_finished);
        pod_spec::validate_template(spec.selector.as_ref(), &spec.template, &[], problems);

        let spec = &new.body()["spec"];
        if spec["template"]["spec"]["restartPolicy"] == "Always" {
            problems.required("spec.template.spec.restartPolicy", r#"valid values: "OnFailure", "Never""#);
        }
        if spec["manualSelector"] != true && spec["selector"]["matchLabels"][UID_LABEL] != new.uid() {
            problems.invalid("spec.selector", &spec["selector"], "`selector` not auto-generated");
        }
        let Some(old) = old else { return };
        let (old_spec, old_status) = (&old.body()["spec"], &old.body()["status"]);
        for field in ["completions", "selector", "completionMode"] {
            problems.immutable(format_args!("spec.{field}"), &spec[field], &old_spec[field]);
        }
        let is_queued = old_spec["suspend"] == true && old_status["startTime"].is_null();
        if !(is_queued && equal_except(&spec["template"]["spec"], &old_spec["template"]["spec"], &PLACEMENT)) {
            problems.immutable("spec.template", &spec["template"], &old_spec["template"]);
        }
    }
}
