//! The `render` command. It reads Secrets and ConfigMaps from the same file instead of from a cluster.

use jiff::Timestamp;
use quorate_common::{FieldError, Rendering, neighbours_of_kind};
use serde_json::Value;

use crate::{
    Settings,
    crd::status::Intent,
    observe::{Observed, Pxc},
    plan::{self, Problem},
    validate,
};

pub(crate) fn render(pxc: &Pxc, neighbours: &[Value], settings: &Settings) -> Result<Rendering, Vec<FieldError>> {
    let cluster = validate::cluster(pxc, settings, settings.hosting.platform())?;
    let (secrets, config_maps) = (neighbours_of_kind(neighbours)?, neighbours_of_kind(neighbours)?);
    let observed = Observed { secrets, config_maps, now: Timestamp::now(), ..Observed::default() };
    let users = quorate_accounts::mistakes(cluster.spec.users.as_ref(), crate::accounts::RESERVED);
    let mut rendering = Rendering {
        children: plan::first_children(&cluster, &observed).map_err(|error| vec![error])?,
        notes: plan::notes(&cluster, &observed)
            .into_iter()
            .chain(plan::password_note(&cluster.names, &observed))
            .collect(),
        errors: users.iter().map(ToString::to_string).collect(),
    };
    for problem in plan::plan(pxc, &Ok(cluster), Intent::default(), &observed, &settings.machines).problems {
        // A certificate that is not in the file may well be in the cluster.
        let is_error = (problem.is_failure() || problem.is_missing_protection() || problem.is_unmet_spec())
            && !matches!(problem, Problem::CertManager(_));
        if is_error { &mut rendering.errors } else { &mut rendering.notes }.push(problem.to_string());
    }
    Ok(rendering)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{resource, yaml};

    /// Returns the lines that the command prints to standard error.
    fn report(spec: &str, neighbours: &str) -> Vec<String> {
        let rendered =
            render(&resource(&format!("spec: {{{spec}}}")), &yaml::<Vec<_>>(neighbours), &Settings::default());
        let (notes, errors) = rendered.map_or_else(
            |invalid| (Vec::new(), invalid.iter().map(ToString::to_string).collect()),
            |it| (it.notes, it.errors),
        );
        notes.iter().map(|it| format!("note: {it}")).chain(errors.iter().map(|it| format!("error: {it}"))).collect()
    }

    fn secret(name: &str, data: &str) -> String {
        format!("[{{kind: Secret, metadata: {{name: {name}}}, stringData: {{{data}}}}}]")
    }

    #[rstest]
    #[case("pxc: {sise: 5}", "[]", "note: these fields are not acted on: spec.pxc.sise")]
    #[case("unsafeFlags: {pxcSise: true}", "[]", "note: these fields are not acted on: spec.unsafeFlags.pxcSise")]
    #[case("pxc: {volumeSpec: {hostPat: x}}", "[]", "note: these fields are not acted on: spec.pxc.volumeSpec.hostPat")]
    #[case(
        "pxc: {podDisruptionBudget: {maxUnavailable: 1, a: 1}}",
        "[]",
        "note: these fields are not acted on: spec.pxc.podDis"
    )]
    #[case(
        "pxc: {livenessProbes: {exec: {command: [a]}}}",
        "[]",
        "note: these fields are not acted on: spec.pxc.liveness"
    )]
    #[case(
        "crVersion: 1.13.0, pxc: {readinessProbes: {timeoutSeconds: 7}}",
        "[]",
        "note: in spec.pxc, these have numbers"
    )]
    #[case("crVersion: 1.8.0, pxc: {envVarsSecret: a}", "[]", "note: spec.pxc.envVarsSecret is ignored below")]
    #[case("pxc: {size: 4}", "[]", "note: spec.pxc.size is 4, but the safe size 5")]
    #[case("pxc: {configuration: wsrep-new-cluster}", "[]", "error: spec.pxc.configuration: remove wsrep_new_cluster")]
    #[case(
        "pxc: {configuration: datadir=/x}",
        "[]",
        "note: in spec.pxc.configuration, these are not acted on: datadir"
    )]
    #[case("pxc: {replicationChannels: [{name: a}]}", "[]", "error: spec.pxc.replicationChannels is not supported")]
    #[case("initImage: percona/percona-xtradb-cluster-operator:1.14.0", "[]", "note: spec.initImage is Percona's")]
    #[case("haproxy: {image: percona/haproxy:2.8.15}", "[]", "note: spec.haproxy.image lacks the programs")]
    #[case("", &secret("db-pxc", "my.cnf: wsrep_new_cluster"), "error: the configuration in key my.cnf of Secret db-pxc")]
    #[case("", &secret("db-pxc", "my.cnf: wsrep_on=OFF"), "note: in the configuration in key my.cnf of Secret db-pxc")]
    #[case("", &secret("db-secrets", r#"root: "a\n""#), "note: these keys of Secret db-secrets end in a line break")]
    #[case("", &secret("db-ssl", "tls.crt: a"), "error: Secret db-ssl must have ca.crt")]
    fn it_says_what_the_status_would(#[case] spec: &str, #[case] neighbours: &str, #[case] start: &str) {
        let lines = report(spec, neighbours);
        assert!(matches!(&lines[..], [line] if line.starts_with(start)), "{lines:?}");
    }

    #[test]
    fn a_clean_manifest_has_no_remarks() {
        assert_eq!(report("", "[]"), [""; 0]);
    }
}
