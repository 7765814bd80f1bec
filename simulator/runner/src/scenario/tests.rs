//! Mistakes in a scenario file, and the ways in which people save one.

use std::path::Path;

use rstest::rstest;

use super::*;

#[rstest]
#[case::unknown_verb("expct: rsm/a", "expct")]
#[case::no_verb("is: Ready", "a step needs one of")]
#[case::two_verbs("{wait: 1s, expect: pods}", "`expect` does not go with this `wait`")]
#[case::stray_key("{delete: pod/a, is: Ready}", "`is` does not go with this `delete`")]
#[case::no_unit("wait: 10", "write it like 30s")]
#[case::negative("wait: -1s", "write it like 30s")]
#[case::missing_file("apply: nowhere.yaml", "could not read nowhere.yaml")]
#[case::not_an_object("apply: {kind: Pod}", "apiVersion, kind and metadata.name")]
#[case::no_patch("patch: rsm/a", "needs `with`")]
#[case::bad_patch("{patch: rsm/a, with: [a]}", "neither a merge patch")]
#[case::bad_subject("delete: pod etcd-0", "names no object")]
#[case::evicts_no_pod("evict: rsm/a", "only pods are evicted")]
#[case::unknown_subresource("{patch: rsm/a, with: {}, subresource: size}", "scale")]
#[case::unknown_fault("inject: meteor", "node-failure")]
#[case::no_target("inject: crash", "`into: pod/etcd-0`")]
#[case::needless_target("{inject: operator-down, into: pod/a}", "`into` does not go")]
#[case::unknown_action("{inject: failing-action, into: leave}", "choose from member-join")]
#[case::not_a_node("{inject: node-loss, into: operator}", "names no node")]
#[case::not_a_machine("{inject: partition, into: pod/a, from: [etcd-1]}", "is no machine")]
#[case::cut_from_nothing("{inject: partition, into: pod/a, from: []}", "`from` is empty")]
#[case::needless_side("{inject: cordon, into: node/a, from: [operator]}", "`from` does not go")]
#[case::reserved_name("addNode: operator", "a machine that is no node")]
#[case::no_days("{inject: clock-ahead, into: 5m}", "`into: 300d`")]
#[case::wrong_type("{expect: pods, count: many}", "invalid")]
#[case::vacuous("{expect: pods, count: 0, is: Ready}", "nothing can be checked")]
#[case::timeless("expect: quiet", "needs `for`")]
#[case::misspelled_change("{expect: history, of: [creates job/*], equals: []}", "is no change")]
#[case::unknown_mishap("mishap: meteor:1", "like crash:12")]
#[case::bad_yaml("wait: 'open", "quote")]
fn a_mistake_is_reported_with_its_line(#[case] step: &str, #[case] expected: &str) {
    let text = format!("# A comment.\nsteps:\n  - wait: 1s\n\n  - {step}");
    let error = format!("{:#}", Scenario::parse(Path::new("s.yaml"), &text).err().unwrap());
    assert!(error.starts_with("s.yaml:5: ") || error.contains("line 5 "), "{error}");
    assert!(error.contains(expected), "{error}");
}

#[rstest]
#[case::crlf(|text: &str| text.replace('\n', "\r\n"))]
#[case::byte_order_mark(|text: &str| format!("\u{FEFF}{text}"))]
#[case::comments(|text: &str| format!("# a: b\n{}", text.replace('\n', " # c\n")))]
#[case::empty_documents(|text: &str| format!("---\n# Nothing.\n---\n{text}---\n...\n"))]
#[case::anchors(|text: &str| text.replacen("{a: b}", "&same {a: b}", 1).replace(": {a: b}", ": *same"))]
#[case::merge_keys(|text: &str| text.replacen("{a: b}", "&same {a: b}", 1).replace(": {a: b}", ": {<<: *same}"))]
fn untidy_files_read_like_clean_ones(#[case] untidy: fn(&str) -> String) {
    let directory = tempfile::tempdir().unwrap();
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {a: b}\ndata: {a: b}\n";
    let steps = "steps:\n- apply: map.yaml\n  with: {data: {c: d}}\n- delete: cm\n  labels: {a: b}\n  where: {a: b}\n";
    for (name, text) in [("map.yaml", manifest), ("s.yaml", steps)] {
        assert_ne!(untidy(text), text);
        std::fs::write(directory.path().join(name), untidy(text)).unwrap();
    }
    let steps = Scenario::load(&directory.path().join("s.yaml")).unwrap().steps;
    let [Step { action: Action::Apply { objects, .. }, .. }, Step { action: Action::Delete { subject, .. }, .. }] =
        &steps[..]
    else {
        panic!("the steps are not an apply and a delete");
    };
    let metadata = serde_json::json!({"name": "a", "labels": {"a": "b"}});
    assert_eq!(
        *objects,
        [
            serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "b", "c": "d"}})
        ]
    );
    assert_eq!(subject.to_string(), r#"cm a=b where {"a":"b"}"#);
}

#[test]
fn an_unknown_flag_is_reported_with_its_line() {
    let error = Scenario::parse(Path::new("s.yaml"), "steps: [wait: 1s]\nflags: {rsm: [--fast]}").err().unwrap();
    assert!(format!("{error:#}").starts_with("s.yaml:2: error: unexpected argument '--fast'"), "{error:#}");
}
