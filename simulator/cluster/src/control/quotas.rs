//! The quota controller: it keeps each ResourceQuota's limits and use in its status.

use k8s_openapi::api::core::v1::ResourceQuota;
use serde::Deserialize;
use serde_json::json;

use super::{
    Alarm, Controller,
    access::{Access, log_refusal},
};
use crate::api::Record;

#[derive(Default)]
pub(super) struct Quotas;

impl Controller for Quotas {
    fn is_concerned(record: &Record) -> bool {
        record.kind.namespaced
    }

    fn pass(&mut self, api: &Access, _: &mut Alarm) {
        let server = api.cluster.server();
        for stored in server.objects::<ResourceQuota>("") {
            let (body, used) = (stored.body(), server.read(|store| store.quota_use(&stored)));
            let status = json!({ "hard": body["spec"]["hard"], "used": used });
            if let Some(quota) = stored.typed::<ResourceQuota>().filter(|_| body["status"] != status) {
                let status = Deserialize::deserialize(status).ok();
                log_refusal(api.update_status(&ResourceQuota { status, ..ResourceQuota::clone(&quota) }));
            }
        }
    }
}
