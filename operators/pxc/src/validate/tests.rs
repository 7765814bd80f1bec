//! What is refused, adjusted and reported.

use proptest::prelude::*;
use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::{
    fixtures::{self, checked, resource, seeded},
    resources::{self, Inputs},
};

fn errors(patch: &str) -> Vec<String> {
    checked(&resource(patch)).err().unwrap_or_default().iter().map(FieldError::to_string).collect()
}

#[rstest]
#[case::no_spec("spec: null", "spec")]
#[case::long_name("metadata: {name: a2345678901234567890123}", "metadata.name")]
#[case::name_that_no_service_may_have("metadata: {name: 1db}", "metadata.name")]
fn refuses_the_resource(#[case] patch: &str, #[case] field: &str) {
    let errors = errors(patch);
    assert!(errors.len() == 1 && errors[0].starts_with(&format!("{field}: ")), "{errors:?}");
}

#[rstest]
#[case("crVersion: latest", "crVersion")]
#[case("platform: nomad", "platform")]
#[case("updateStrategy: Recreate", "updateStrategy")]
#[case("proxysql: {enabled: true}", "proxysql.enabled")]
#[case("proxysql: {enabled: true}, haproxy: null, updateStrategy: SmartUpdate", "proxysql.enabled")]
#[case("secretsName: My_Secret", "secretsName")]
#[case("secretsName: internal-db", "secretsName")]
#[case("secretsName: db-pxc", "secretsName")]
#[case("haproxy: {envVarsSecret: db-haproxy}", "haproxy.envVarsSecret")]
#[case("sslSecretName: db-ca-cert", "sslSecretName")]
#[case("tls: {SANs: [a.example, 'b c']}", "tls.SANs[1]")]
#[case("initContainer: {resources: {limits: {cpu: lots}}}", "initContainer.resources.limits.cpu")]
#[case("pmm: {enabled: true}", "pmm.image")]
#[case("pxc: null", "pxc")]
#[case("haproxy: {image: ''}", "haproxy.image")]
#[case("haproxy: {configuration: '{{ containerMemoryLimit }}'}", "haproxy.configuration")]
#[case("haproxy: {volumeSpec: {persistentVolumeClaim: {}}}", "haproxy.volumeSpec.persistentVolumeClaim")]
#[case("haproxy: {exposePrimary: {type: ExternalName}}", "haproxy.exposePrimary.type")]
#[case("haproxy: {exposeReplicas: {labels: {a: b c}}}", "haproxy.exposeReplicas.labels")]
#[case("haproxy: {loadBalancerSourceRanges: [10.0.0.0/33]}", "haproxy.loadBalancerSourceRanges[0]")]
fn refuses_the_spec(#[case] spec: &str, #[case] field: &str) {
    refuses_the_resource(&format!("spec: {{{spec}}}"), &format!("spec.{field}"));
}

#[rstest]
#[case("image: null", "image")]
#[case("image: 'mysql:1 '", "image")]
#[case("imagePullPolicy: always", "imagePullPolicy")]
#[case("size: -1", "size")]
#[case("size: 101", "size")]
#[case("size: three", "size")]
#[case("volumeSpec: null", "volumeSpec")]
#[case("volumeSpec: {persistentVolumeClaim: null}", "volumeSpec")]
#[case("volumeSpec: {persistentVolumeClaim: {resources: null}}", "volumeSpec.persistentVolumeClaim")]
#[case("volumeSpec: {persistentVolumeClaim: {accessModes: [RWO]}}", "volumeSpec.persistentVolumeClaim.accessModes[0]")]
#[case("volumeSpec: {persistentVolumeClaim: null, hostPath: {path: /a/..}}", "volumeSpec.hostPath.path")]
#[case("configuration: '[mysqld'", "configuration")]
#[case("configuration: '[mysqld] max_connections=77'", "configuration")]
#[case("configuration: '{{ containerMemoryLimit }}'", "configuration")]
#[case("resources: {limits: {memory: 512m}}", "resources.limits.memory")]
#[case("resources: {limits: {cpu: 600m}, requests: {cpu: '0.7'}}", "resources.requests.cpu")]
#[case("gracePeriod: -1", "gracePeriod")]
#[case("readinessProbes: {periodSeconds: -1}", "readinessProbes")]
#[case("livenessProbes: {successThreshold: 2}", "livenessProbes.successThreshold")]
#[case("lifecycle: {preStop: {}}", "lifecycle.preStop")]
#[case("podDisruptionBudget: {minAvailable: 1, maxUnavailable: 1}", "podDisruptionBudget")]
#[case("podDisruptionBudget: {minAvailable: '1'}", "podDisruptionBudget.minAvailable")]
#[case("labels: {a/b/c: d}", "labels")]
#[case("annotations: {'': d}", "annotations")]
#[case("tolerations: [{key: a, operator: Exists, value: b}]", "tolerations[0]")]
#[case("tolerations: [{key: a, tolerationSeconds: 1}]", "tolerations[0]")]
#[case("tolerations: [{key: a, effect: Evict}]", "tolerations[0].effect")]
#[case("envVarsSecret: A", "envVarsSecret")]
#[case("topologySpreadConstraints: [{}, {maxSkew: 2}]", "topologySpreadConstraints[1]")]
#[case("topologySpreadConstraints: [{matchLabelKeys: [a]}]", "topologySpreadConstraints[0].labelSelector")]
#[case("sidecars: [{image: a}]", "sidecars[0].name")]
#[case("sidecars: [{name: a}]", "sidecars[0].image")]
#[case("sidecars: [{name: a, image: a, args: a}]", "sidecars[0].args")]
#[case("sidecars: [{name: a, image: a, volumeMounts: [{name: b, mountPath: /b}]}]", "sidecars[0].volumeMounts[0].name")]
#[case("sidecarVolumes: [{name: a.b}]", "sidecarVolumes[0].name")]
#[case("sidecarPVCs: [{metadata: {name: a}}]", "sidecarPVCs[0].spec")]
#[case("expose: {internalTrafficPolicy: Near}", "expose.internalTrafficPolicy")]
fn refuses_the_section(#[case] section: &str, #[case] field: &str) {
    refuses_the_spec(&format!("pxc: {{{section}}}"), &format!("pxc.{field}"));
}

#[test]
fn one_look_shows_every_mistake_and_no_line_of_the_configuration() {
    let errors = errors("spec: {pxc: {image: '', configuration: \"[mysqld]\\n=hunter2\"}, haproxy: {size: -1}}");
    assert_eq!(errors.len(), 3, "{errors:?}");
    assert!(!errors.concat().contains("hunter2"));
}

#[rstest]
#[case::as_it_is("")]
#[case::empty_texts("crVersion: '', updateStrategy: '', platform: '', secretsName: '', pxc: {imagePullPolicy: ''}")]
#[case::a_later_release("crVersion: 1.20.0")]
#[case::numbers_as_quantities("pxc: {resources: {requests: {cpu: 0.5}, limits: {cpu: 1, memory: 1000000000}}}")]
#[case::names_and_addresses("tls: {SANs: ['*.Example.com', 10.0.0.1, '::1']}")]
#[case::bare_options("pxc: {configuration: \"[xtrabackup]\\ncompress\"}")]
#[case::no_header("pxc: {configuration: a=1}")]
#[case::a_smart_update_with_no_proxy("updateStrategy: SmartUpdate, haproxy: {enabled: false}")]
#[case::older_ranges("haproxy: {loadBalancerSourceRanges: [10.0.0.0/8]}")]
#[case::a_later_proxy_image("haproxy: {image: 'registry:5000/pxc-haproxy:9.0.0'}")]
#[case::a_disabled_proxy_is_not_read("haproxy: {enabled: false, image: null, size: 1, configuration: '{{'}")]
#[case::switched_off("proxysql: {enabled: false}, logcollector: {enabled: false}, upgradeOptions: {apply: Disabled}")]
#[case::unknown_but_asking_nothing("later: [], pxc: {forceUnsafeBootstrap: false}")]
#[case::mounts_the_data("pxc: {sidecars: [{name: a, image: a, volumeMounts: [{name: datadir, mountPath: /d}]}]}")]
fn accepts_without_remark(#[case] spec: &str) {
    assert_eq!(fixtures::cluster(spec).notes, [""; 0]);
}

#[rstest]
#[case("backup: {image: b, allowParallel: true}", "not acted on: spec.backup.allowParallel, spec.backup.image")]
#[case(
    "backup: {storages: {a: {type: s3, s3: {endpointUrl: 'http://s3'}}}}",
    "spec.backup.storages.a is reached without TLS"
)]
#[case("logcollector: {enabled: true}", "spec.logcollector is not supported")]
#[case("vaultSecretName: v", "not encrypted")]
#[case("upgradeOptions: {apply: 8.0-recommended}", "spec.upgradeOptions")]
#[case("enableCRValidationWebhook: true", "spec.enableCRValidationWebhook")]
#[case("tls: {issuerConf: {name: i}}", "write the Secret db-ssl")]
#[case("pxc: {expose: {enabled: true, loadBalancerIP: 192.0.2.1}}", "spec.pxc.expose.loadBalancerIP")]
#[case("pxc: {size: 4}", "spec.pxc.size is 4, but the safe size 5 is used")]
#[case("haproxy: {size: 1}", "spec.haproxy.size is 1, but the safe size 2 is used")]
#[case("haproxy: {image: 'registry:5000/pxc-haproxy:0.1.0'}", "spec.haproxy.image holds an older agent")]
#[case("initImage: 'pxc-operator:0.1.0'", "spec.initContainer.image holds an older agent")]
#[case("pmm: {enabled: true, image: p, pxcParams: --socket=/a}", "pxcParams, these are not acted on: --socket")]
#[case("pxc: {affinity: {antiAffinityTopologyKey: rack}}", "kubernetes.io/hostname is used")]
#[case("crVersion: 1.10.0, pxc: {hookScript: x}", "spec.pxc.hookScript is ignored")]
#[case("crVersion: 1.8.0, pmm: {enabled: true, image: p}", "spec.pmm is ignored")]
#[case("haproxy: {sidecars: [{name: pxc-init}], sidecarVolumes: [{name: bin}]}", "sidecar pxc-init, the volume bin")]
#[case("haproxy: {loadBalancerIP: 192.0.2.1}", "from crVersion 1.14.0: loadBalancerIP")]
#[case("crVersion: 1.13.0, haproxy: {exposePrimary: {}}", "below crVersion 1.14.0: exposePrimary")]
#[case(
    "later: [{name: a}], haproxy: {exposeReplicas: {onlyReaders: true}}",
    "spec.later, spec.haproxy.exposeReplicas."
)]
#[case("pxc: {volumeSpec: {persistentVolumeClaim: {volumeName: a}}}", "not acted on: volumeName")]
#[case("pxc: {sise: 5}", "not acted on: spec.pxc.sise")]
fn says_what_it_does_not_do(#[case] spec: &str, #[case] expected: &str) {
    let notes = fixtures::cluster(spec).notes;
    assert!(notes.len() == 1 && notes[0].contains(expected), "{notes:?}");
}

#[rstest]
#[case::raised("", [1, 0], [3, 2])]
#[case::even("", [4, 3], [5, 3])]
#[case::lowered("", [7, 7], [5, 7])]
#[case::paused("pause: true,", [3, 2], [3, 2])]
#[case::all_unsafe("allowUnsafeConfigurations: true,", [2, 1], [2, 1])]
#[case::unsafe_database("unsafeFlags: {pxcSize: true},", [2, 1], [2, 2])]
#[case::unsafe_proxy("unsafeFlags: {proxySize: true},", [2, 1], [3, 1])]
fn sizes_are_safe(#[case] flags: &str, #[case] given: [u32; 2], #[case] expected: [u32; 2]) {
    let cluster = fixtures::cluster(&format!("{flags} pxc: {{size: {}}}, haproxy: {{size: {}}}", given[0], given[1]));
    assert_eq!(Component::ALL.map(|component| cluster.size(component)), expected.map(Some));
}

#[rstest]
#[case("", TlsPolicy::SelfSigned)]
#[case("unsafeFlags: {pxcSize: true}, tls: {enabled: true}", TlsPolicy::SelfSigned)]
#[case("allowUnsafeConfigurations: true", TlsPolicy::SelfSigned)]
#[case("allowUnsafeConfigurations: true, tls: {issuerConf: {name: i}}", TlsPolicy::CertManager)]
#[case("tls: {enabled: false, issuerConf: {name: i}}", TlsPolicy::Off)]
fn chooses_where_certificates_come_from(#[case] spec: &str, #[case] expected: TlsPolicy) {
    assert_eq!(fixtures::cluster(spec).tls, expected);
}

#[test]
fn each_configuration_has_its_own_sections_limit() {
    let section =
        |limit| format!("{{configuration: '#{{{{ containerMemoryLimit }}}}', resources: {{limits: {limit}}}}}");
    let cluster =
        fixtures::cluster(&format!("pxc: {}, haproxy: {}", section("{memory: 1Gi}"), section("{memory: 1M}")));
    assert_eq!(Vec::from_iter(cluster.parts().map(|part| part.configuration.as_str())), ["#1073741824", "#1000000"]);
}

#[rstest]
#[case::invalid("spec: {secretsName: mine, pxc: null}", "mine")]
#[case::undecodable("spec: {pause: 3}", "db-secrets")]
fn an_invalid_resource_still_has_names_to_delete_by(#[case] patch: &str, #[case] users_secret: &str) {
    let resource = resource(patch);
    assert!(checked(&resource).is_err());
    let names = Names::of(&resource);
    assert_eq!([names.users_secret, names.internal_secret], [users_secret, "internal-db"]);
}

/// The path of every field that the CRD describes.
fn fields(schema: &Value, path: &[String]) -> Vec<Vec<String>> {
    let below = schema["properties"].as_object().into_iter().flatten();
    let below = below.flat_map(|(name, field)| fields(field, &[path, std::slice::from_ref(name)].concat()));
    below.chain([path.to_vec()]).collect()
}

fn odd_patch() -> impl Strategy<Value = Value> {
    let crd = json!(crate::crd::definition());
    let paths = fields(&crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"], &[]);
    let numbers = json!([0, -1, 1, i32::MIN, i32::MAX, i64::MAX, true, null]);
    let others = json!(["", "é", "{{", "bin", "1.0", [], [{}], [""], {}, {"": ""}, {"memory": "15Ei"}]);
    let values = [numbers, others].map(|list| list.as_array().unwrap().clone()).concat();
    (prop::sample::select(paths), prop::sample::select(values))
        .prop_map(|(path, value)| path.iter().rev().fold(value, |inner, name| json!({name: inner})))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn any_value_in_any_field_is_refused_or_renders_distinct_volumes(patch in odd_patch()) {
        let resource = resource(&json!({"spec": patch}).to_string());
        let Ok(cluster) = checked(&resource) else { return Ok(()) };
        prop_assert!(resources::services(&cluster, 3).len() >= 2);
        for part in cluster.parts() {
            let set = resources::stateful_set(&cluster, part.component, &Inputs::default(), part.size).unwrap();
            let volumes = set.spec.unwrap().template.spec.unwrap().volumes.unwrap();
            let distinct: std::collections::BTreeSet<_> = volumes.iter().map(|volume| &volume.name).collect();
            prop_assert!(distinct.len() == volumes.len() && distinct.iter().all(|name| names::is_dns_label(name)));
        }
    }
}
