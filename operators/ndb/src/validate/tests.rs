//! Where the CRD has a rule too, a case is put to both, and they must give the same message.

use std::sync::LazyLock;

use kube::core::cel::{CompiledSchema, Validator, apply_defaults, compile_schema};
use proptest::prelude::*;
use rstest::rstest;
use serde_json::{Value, json};

use super::{remedy::*, *};
use crate::fixtures::{seeded, yaml};

static SCHEMA: LazyLock<Value> =
    LazyLock::new(|| json!(crate::crd::definition())["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take());

static RULES: LazyLock<CompiledSchema> = LazyLock::new(|| compile_schema(&SCHEMA));

const CLAIM: &str = "pvcSpec: {resources: {requests: {storage: 1Gi}}}";

/// A small resource after a merge patch to its spec, as the API server would store it.
fn object(spec: &str) -> Value {
    let mut object = json!({"metadata": {"name": "db"}, "spec": {"dataNode": {"nodeCount": 2}}});
    json_patch::merge(&mut object["spec"], &yaml(&format!("{{{spec}}}")));
    apply_defaults(&SCHEMA, &object)
}

fn decoded(object: &Value) -> Ndb {
    serde_json::from_value(object.clone()).unwrap()
}

fn by_operator(object: &Value) -> Vec<String> {
    spec(&decoded(object)).err().unwrap_or_default().iter().map(FieldError::to_string).collect()
}

fn by_rules(new: &Value, old: Option<&Value>) -> Vec<String> {
    let errors = Validator::new().validate_compiled(&RULES, new, old).err();
    errors.into_iter().flat_map(|errors| errors.into_vec()).map(|error| error.message).collect()
}

#[track_caller]
fn assert_only(found: &[String], remedy: Option<&str>) {
    let is_expected = found.iter().all(|message| remedy.is_some_and(|remedy| message.ends_with(remedy)));
    assert!(is_expected && found.len() == usize::from(remedy.is_some()), "{found:?}, and not {remedy:?}");
}

#[track_caller]
fn assert_both(object: &Value, remedy: Option<&str>) {
    assert_only(&by_operator(object), remedy);
    assert_only(&by_rules(object, None), remedy);
}

#[test]
fn the_example_is_valid() {
    assert_both(&apply_defaults(&SCHEMA, &yaml(include_str!("../../examples/cluster.yaml"))), None);
}

#[rstest]
#[case::the_least("", None)]
#[case::empty_texts("tdeSecretName: '', mysqlNode: {myCnf: '', rootHost: '', rootPasswordSecretName: ''}", None)]
#[case::part_of_a_group("dataNode: {nodeCount: 3}", Some(WHOLE_GROUPS))]
#[case::most_below_wanted("mysqlNode: {nodeCount: 3, maxNodeCount: 2}", Some(MAX_SERVERS))]
#[case::most_is_negative("mysqlNode: {maxNodeCount: -1}", Some(MAX_SERVERS))]
#[case::no_image("image: ''", Some(IMAGE))]
#[case::secret_name("mysqlNode: {rootPasswordSecretName: Root_Password}", Some(OBJECT))]
#[case::script_map_name("mysqlNode: {initScripts: {a_b: [c]}}", Some(OBJECT))]
#[case::root_host_is_a_network("mysqlNode: {rootHost: 10.0.0.0/8}", None)]
#[case::root_host_with_a_quote(r#"mysqlNode: {rootHost: "a'b"}"#, Some(ROOT_HOST))]
#[case::root_host("mysqlNode: {rootHost: 'a b'}", Some(ROOT_HOST))]
#[case::claim_without_a_size("dataNode: {pvcSpec: {storageClassName: fast}}", Some(STORAGE))]
#[case::reserved("dataNode: {config: {noofreplicas: 2}}", Some(RESERVED_KEY))]
#[case::reserved_for_management("managementNode: {config: {PORTNUMBER: 1}}", Some(RESERVED_KEY))]
#[case::encryption_by_hand("dataNode: {config: {EncryptedFileSystem: 1}}", Some(RESERVED_KEY))]
#[case::ends_like_a_reserved_key("dataNode: {config: {BackupDataDir: /x}}", None)]
#[case::key_is_a_header("dataNode: {config: {'[api]': 1}}", Some(KEY))]
#[case::key_hides_another("dataNode: {config: {'NodeId=1#': 1}}", Some(KEY))]
#[case::key_ends_its_line(r#"dataNode: {config: {"A\n": 1}}"#, Some(KEY))]
#[case::empty_key("dataNode: {config: {'': 1}}", Some(KEY))]
#[case::repeated("dataNode: {config: {DataMemory: 1M, datamemory: 2M}}", Some(REPEATED_KEY))]
fn a_new_resource(#[case] spec: &str, #[case] remedy: Option<&str>) {
    assert_both(&object(spec), remedy);
}

#[rstest]
#[case::last_data_id("dataNode: {nodeCount: 142}", None)]
#[case::last_with_one_management_node("redundancyLevel: 1, dataNode: {nodeCount: 143}", None)]
#[case::past_the_data_ids("dataNode: {nodeCount: 144}", Some(DATA_IDS))]
#[case::last_server_id("freeAPISlots: 0, mysqlNode: {maxNodeCount: 36, connectionPoolSize: 3}", None)]
#[case::pools_count("freeAPISlots: 1, mysqlNode: {maxNodeCount: 36, connectionPoolSize: 3}", Some(remedy::SERVER_IDS))]
#[case::spare_servers_fit("mysqlNode: {nodeCount: 104}", None)]
#[case::spare_servers_count("mysqlNode: {nodeCount: 105}", Some(remedy::SERVER_IDS))]
#[case::zero_is_unset("mysqlNode: {nodeCount: 105, maxNodeCount: 0}", Some(remedy::SERVER_IDS))]
#[case::the_default_server_fits("freeAPISlots: 107", None)]
#[case::the_default_server_counts("freeAPISlots: 108", Some(remedy::SERVER_IDS))]
#[case::overflow("mysqlNode: {maxNodeCount: 2147483647, connectionPoolSize: 63}", Some(remedy::SERVER_IDS))]
fn no_cluster_needs_an_id_that_ndb_lacks(#[case] spec: &str, #[case] remedy: Option<&str>) {
    assert_both(&object(spec), remedy);
}

#[rstest]
#[case(&"a".repeat(45), None)]
#[case(&"a".repeat(46), Some(NAME))]
#[case("1db", Some(NAME))]
#[case("a.b", Some(NAME))]
fn the_name_must_fit_a_service(#[case] name: &str, #[case] remedy: Option<&str>) {
    let mut object = object("");
    object["metadata"]["name"] = name.into();
    assert_both(&object, remedy);
}

#[rstest]
#[case::line_feed("1M\n[api]", Some(VALUE))]
#[case::at_the_end("1M\n", Some(VALUE))]
#[case::carriage_return("1M\r[api]", Some(VALUE))]
#[case::comment("/a#b", Some(VALUE))]
#[case::nul("a\0b", Some(VALUE))]
#[case::equals_and_brackets("FILE:filename=[a].log;CONSOLE", None)]
fn a_value_cannot_add_a_section(#[case] value: &str, #[case] remedy: Option<&str>) {
    let mut object = object("");
    object["spec"]["dataNode"]["config"] = json!({"A": value});
    assert_only(&by_operator(&object), remedy);

    let config = &SCHEMA["properties"]["spec"]["properties"]["dataNode"]["properties"]["config"];
    let pattern = config["additionalProperties"]["pattern"].as_str().unwrap();
    assert!(pattern.contains(VALUE));
    let as_rule = json!({"type": "object", "x-kubernetes-validations": [{"rule": "self.text.matches(self.pattern)"}]});
    let outcome = Validator::new().validate(&as_rule, &json!({"text": value, "pattern": pattern}), None);
    assert_eq!(outcome.is_ok(), remedy.is_none());
}

fn with_my_cnf(text: &str) -> Value {
    let mut object = object("mysqlNode: {}");
    object["spec"]["mysqlNode"]["myCnf"] = text.into();
    object
}

#[rstest]
#[case::bare_option("skip-name-resolve", None)]
#[case::leading_comments("# a\n; [b]\n\n[mysqld]\na=1", None)]
#[case::windows(" [MySQLd] # a\r\na=[1]\r\n", None)]
#[case::other_section("[client]\na=1", Some(ONE_SECTION))]
#[case::later_section("[mysqld]\na=1\n\t[client]", Some(ONE_SECTION))]
#[case::second_header("[mysqld]\n[mysqld]", Some(ONE_SECTION))]
#[case::late_header("a=1\n[mysqld]", Some(ONE_SECTION))]
#[case::byte_order_mark("\u{FEFF}# ours\n[mysqld]\na=1", None)]
#[case::include("a=1\n !include /etc/other.cnf", Some(INCLUDE))]
fn my_cnf_is_one_section_in_which_comments_and_bare_options_are_fine(#[case] text: &str, #[case] remedy: Option<&str>) {
    assert_both(&with_my_cnf(text), remedy);
}

#[rstest]
#[case::option_beside_the_header("[mysqld] a=1", "with `|` and not `>`")]
#[case::written_as_yaml("a: 1", "line 1 is not")]
#[case::own_certificate("ssl-cert=/mine.pem", OWN_TLS)]
#[case::no_tls("tls_version=''", OWN_TLS)]
fn the_operator_refuses_what_the_server_would_misread_or_be_unreachable_with(#[case] text: &str, #[case] remedy: &str) {
    let errors = format!("{:?}", by_operator(&with_my_cnf(text)));
    assert!(errors.contains(remedy), "{errors}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn the_rules_and_the_operator_read_my_cnf_alike(text in r"(\[mysqld\]|\[x\]|[\n\n\x0B\u{FEFF} #;!'a]|\r\n){0,7}") {
        // The rules know only headers and directives, and leave the other lines to the operator.
        let flaw = quorate_mysql::option_file::OptionFile::read(&text).flaw();
        let object = with_my_cnf(&text);
        let (by_rules, by_operator) = (by_rules(&object, None).len(), by_operator(&object).len());
        prop_assert_eq!(by_operator, flaw.map_or(by_rules, |_| 1));
    }
}

#[rstest]
#[case::no_data_nodes("dataNode: null", "spec: missing field `dataNode`")]
#[case::no_copies("redundancyLevel: 0", "spec.redundancyLevel: must be from 1 to 4")]
#[case::negative_slots("freeAPISlots: -1", "spec.freeAPISlots: must be from 0")]
#[case::no_servers("mysqlNode: {nodeCount: 0}", "spec.mysqlNode.nodeCount: must be from 1")]
#[case::no_pool("mysqlNode: {connectionPoolSize: 0}", "spec.mysqlNode.connectionPoolSize: must be from 1 to 63")]
#[case::value_past_the_line(&format!("dataNode: {{config: {{A: {}}}}}", "é".repeat(476)), "config.A: may have at most 950")]
#[case::script_is_a_path(
    "mysqlNode: {initScripts: {a: [../b]}}",
    "spec.mysqlNode.initScripts.a[0]: give a ConfigMap's"
)]
#[case::script_name_too_long(&format!("mysqlNode: {{initScripts: {{a: [{}]}}}}", "b".repeat(250)), "too long for a file")]
#[case::request_above_limit(
    "dataNode: {ndbPodSpec: {resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}}}",
    "spec.dataNode.ndbPodSpec.resources.requests.memory: is more than the limit"
)]
#[case::no_quantity("mysqlNode: {ndbPodSpec: {resources: {limits: {memory: 1GB}}}}", "limits.memory: give a quantity")]
#[case::selector(
    "managementNode: {ndbPodSpec: {nodeSelector: {disk: 'a b'}}}",
    "nodeSelector: the value of \"disk\" must be"
)]
#[case::toleration("dataNode: {ndbPodSpec: {tolerations: [{value: a}]}}", "tolerations[0]: give a key")]
#[case::block_device(&format!("dataNode: {{{}, volumeMode: Block}}}}", &CLAIM[..CLAIM.len() - 1]), "pvcSpec.volumeMode")]
fn the_operator_names_what_the_schema_or_a_child_would_refuse(#[case] spec: &str, #[case] expected: &str) {
    let found = by_operator(&object(spec));
    assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
}

#[rstest]
#[case::growth("", "dataNode: {nodeCount: 4}, mysqlNode: {connectionPoolSize: 2}", None)]
#[case::fewer_servers("mysqlNode: {nodeCount: 3}", "", None)]
#[case::resources("", "dataNode: {ndbPodSpec: {resources: {limits: {memory: 1Gi}}}}", None)]
#[case::claim_kept(&format!("dataNode: {{{CLAIM}}}"), &format!("image: b, dataNode: {{{CLAIM}}}"), None)]
#[case::redundancy("", "redundancyLevel: 1", Some(FIXED_REDUNDANCY))]
#[case::fewer_data_nodes("dataNode: {nodeCount: 4}", "", Some(FEWER_DATA_NODES))]
#[case::smaller_pool("mysqlNode: {connectionPoolSize: 2}", "mysqlNode: {}", Some(SMALLER_POOL))]
#[case::pool_goes_with_its_parent("mysqlNode: {connectionPoolSize: 2}", "", Some(SMALLER_POOL))]
#[case::the_default_claim_gets_a_size("", &format!("dataNode: {{{CLAIM}}}"), None)]
#[case::the_default_access_mode("", &format!("mysqlNode: {{{}}}", CLAIM.replacen('{', "{accessModes: [ReadWriteOnce], ", 1)), None)]
#[case::claim_comes_with_its_parent("", &format!("mysqlNode: {{{}}}", CLAIM.replacen('{', "{storageClassName: a, ", 1)), Some(FIXED_CLAIM))]
#[case::claim_goes_with_its_parent(&format!("mysqlNode: {{{CLAIM}}}"), "", Some(FIXED_CLAIM))]
#[case::claim_grown(
    &format!("dataNode: {{{CLAIM}}}"), &format!("dataNode: {{{}}}", CLAIM.replace('1', "2")), None
)]
fn an_edit(#[case] before: &str, #[case] after: &str, #[case] remedy: Option<&str>) {
    let [before, after] = [before, after].map(object);
    assert_only(&by_rules(&after, Some(&before)), remedy);
    let [before, after] = [before, after].map(|object| decoded(&object).spec.unwrap());
    assert_only(&change(&before, &after, true).iter().map(FieldError::to_string).collect::<Vec<_>>(), remedy);
}

#[test]
fn with_one_copy_the_spec_is_fixed_but_a_label_can_be_added() {
    let before = object("redundancyLevel: 1");
    assert_only(&by_rules(&object("redundancyLevel: 1, mysqlNode: {}"), Some(&before)), Some(SINGLE_COPY));
    let mut labelled = before.clone();
    labelled["metadata"]["labels"] = json!({"team": "a"});
    assert_only(&by_rules(&labelled, Some(&before)), None);
}

#[test]
fn the_data_nodes_cannot_be_left_out() {
    assert_eq!(SCHEMA["required"], json!(["spec"]));
    assert_eq!(SCHEMA["properties"]["spec"]["required"], json!(["dataNode"]));
}

#[test]
fn kubectl_can_apply_the_crd() {
    let bytes = quorate_common::manifest::to_yaml(&crate::crd::definition()).unwrap().len();
    assert!(bytes < 200 * 1024, "{bytes} bytes");
}

#[rstest]
#[case::threads("", "MaxNoOfExecutionThreads: 4", true, Some(SYSTEM_RESTART))]
#[case::threads_before_the_first_start("MaxNoOfExecutionThreads: 1", "MaxNoOfExecutionThreads: 4", false, None)]
#[case::another_spelling("Diskless: 1", "diskless: 'Yes'", true, None)]
#[case::a_path_that_it_already_has("BackupDataDir: /x", "BackupDataDir: /x, DataMemory: 1G", true, None)]
#[case::another_path("BackupDataDir: /x", "BackupDataDir: /y", true, Some(PATH))]
#[case::a_default_is_written_out("", "FragmentLogFileSize: 16M", true, None)]
#[case::the_redo_log_of_the_only_copy("", "FragmentLogFileSize: 32M", true, Some(SINGLE_COPY))]
fn a_change_of_parameters(
    #[case] before: &str,
    #[case] after: &str,
    #[case] has_started: bool,
    #[case] remedy: Option<&str>,
) {
    let [before, after] = [before, after].map(|config| {
        decoded(&object(&format!("redundancyLevel: 1, dataNode: {{config: {{{config}}}}}"))).spec.unwrap()
    });
    assert_only(&Vec::from_iter(change(&before, &after, has_started).iter().map(FieldError::to_string)), remedy);
}
