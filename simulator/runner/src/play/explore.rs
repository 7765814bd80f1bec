//! Plays a scenario under every plan of the simulator's explorer.

use std::time::Duration;

use quorate_simulator::{Exploration, Explorer, Plan};
use serde_json::Value;

use super::Stage;
use crate::scenario::{Expectation, Scenario};

/// How much longer an expectation may take when a mishap has struck.
pub(super) const RECOVERY_TIME: Duration = Duration::from_secs(60);

/// Fields that are made from UIDs or times, in a form that the explorer cannot recognise.
const DERIVED: [&str; 4] = [
    "quorate.dev/applied-hash",
    "KB_RSM_OWNER_UID_SUFFIX8",
    "apps.kubeblocks.io/last-role-snapshot-version",
    "rsm.workloads.kubeblocks.io/last-report-time",
];

pub(crate) fn explore(scenario: &Scenario, wanted: impl Fn(Plan) -> bool + Sync) -> Exploration {
    Explorer::new().only(wanted).ignoring(drop_derived).run(async |cluster| {
        let mut stage = Stage::set(cluster, scenario).await?;
        stage.is_exploring = true;
        stage.play(scenario).await?;
        // The operators stop with the stage, and must still be running while the explorer waits for rest.
        tokio::spawn(async move {
            let _stage = stage;
            std::future::pending::<()>().await;
        });
        Ok(())
    })
}

fn drop_derived(object: &mut Value) {
    for map in ["/metadata/annotations", "/data"] {
        if let Some(Value::Object(entries)) = object.pointer_mut(map) {
            entries.retain(|key, _| !DERIVED.contains(&key.as_str()));
        }
    }
}

impl Stage {
    pub(super) fn is_about_events(&self, expectation: &Expectation) -> bool {
        let is_event = |kind| self.resource(kind).is_ok_and(|(resource, _)| resource.kind == "Event");
        matches!(expectation, Expectation::Objects { subject, .. } if is_event(&subject.kind))
    }
}
