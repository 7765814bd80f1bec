//! Reports which parts of a valid spec have no effect, so that nothing is ignored silently.

use k8s_openapi::api::core::v1::{Secret, SecretKeySelector};
use kube::ResourceExt;
use quorate_backup_controller::crd::Settings;
use quorate_common::health::line_break_note;

use crate::observe::Rsm;

pub(crate) fn of(rsm: &Rsm) -> Vec<String> {
    let (Ok(spec), name) = (&rsm.spec, rsm.name_any()) else { return Vec::new() };
    let service = spec.service.as_ref();
    let notes = [
        (
            spec.membership_reconfiguration.is_some() && !spec.tracks_roles(),
            "spec.membershipReconfiguration is ignored, because its actions need a leader; add roles and a roleProbe"
                .to_owned(),
        ),
        (
            spec.member_update_strategy.is_some() && spec.names_update_strategy(),
            "spec.updateStrategy is ignored, because memberUpdateStrategy is set; remove one of them".to_owned(),
        ),
        (
            !spec.service_name.is_empty() && spec.service_name != format!("{name}-headless"),
            format!("spec.serviceName is ignored: the pods' DNS names are under the Service {name}-headless"),
        ),
        (
            service.and_then(|it| it.metadata.name.as_ref()).is_some_and(|it| !it.is_empty() && *it != name),
            format!("spec.service.metadata.name is ignored: the Service is called {name}; use alternativeServices"),
        ),
        (
            service.and_then(|it| it.spec.as_ref()?.selector.as_ref()).is_some_and(|it| !it.is_empty()),
            "spec.service.spec.selector is ignored: the Service follows the leader; use alternativeServices".to_owned(),
        ),
    ];
    let notes = notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note);
    notes.chain(Settings::of(spec.backup_settings()).weaknesses()).collect()
}

/// Points out a password that ends in a line break. `secret` is the one that `source` names.
pub(crate) fn on_password(source: &SecretKeySelector, secret: &Secret) -> Option<String> {
    line_break_note(secret, [&*source.key])
}
