use itertools::Itertools;
use rstest::rstest;

use super::*;
use crate::Rules;

const RULES: Rules = Rules { set_at_start: "wsrep_provider*", defaults: &["flush=1"] };

fn options(text: &str) -> Options {
    Options::new(RULES, "image", [text])
}

fn run(name: &str) -> Runs {
    [("pod".to_owned(), name.to_owned())].into()
}

/// The servers refuse `typo`, and take `fixed` only at a start.
fn verdict(request: &Request) -> Verdict {
    let is_edited = |name| request.changes.iter().any(|change| change.is_edited && change.name == name);
    if is_edited("typo") {
        Verdict::Refused("unknown".to_owned())
    } else if request.needs_restart || is_edited("fixed") {
        Verdict::NeedsRestart
    } else {
        Verdict::Applied
    }
}

/// Makes each edit in turn, on pods that started with the first text. Each text is its own template.
fn after(texts: &[&str]) -> Decision {
    let mut decision = Decision { record: Record::new(&options(texts[0]), texts[0].into()), request: None, hold: None };
    for text in texts {
        for _ in 0..3 {
            let answer = decision.request.map(|request| Answer { verdict: verdict(&request), request });
            decision = decide(decision.record, &options(text), (*text).into(), run("first"), answer.as_ref());
        }
    }
    decision
}

#[rstest]
#[case::dynamic(&["a=1", "a=2"], "a=1", "a=2")]
#[case::removed(&["a=1", ""], "a=1", "a=DEFAULT")]
#[case::removed_with_a_default_of_ours(&["", "flush=0", ""], "", "flush=1")]
#[case::taken_back(&["a=1", "a=2", "a=1"], "a=1", "a=1")]
#[case::only_the_spelling(&["a-b = '1'", "\u{FEFF}# why\r\n[MySQLd]\r\na_b=1"], "a-b = '1'", "")]
#[case::the_last_value_counts(&["", "a=1\na=2"], "", "a=2")]
#[case::beside_a_tools_option(&["a=1\n[mysqldump]\na=9", "a=2\n[mysqldump]\na=9"], "a=1\n[mysqldump]\na=9", "a=2")]
#[case::fixed(&["", "a=2\nfixed=1"], "a=2\nfixed=1", "")]
#[case::fixed_and_reverted(&["a=1", "a=2", "a=2\nfixed=1", "a=2"], "a=1", "a=2 fixed=DEFAULT")]
#[case::set_by_the_operator(&["", "wsrep_provider_options=x"], "wsrep_provider_options=x", "")]
#[case::another_section(&["", "[sst]\na=1"], "[sst]\na=1", "")]
#[case::overridden(&["a=1\n[galera]\na=3", "a=2\n[galera]\na=3"], "a=2\n[galera]\na=3", "")]
#[case::negated(&["a=1\nskip-a", "a=2\nskip-a"], "a=2\nskip-a", "")]
#[case::another_include(&["!include a", "!include b"], "!include b", "")]
#[case::a_new_plugin_is_not_judged(&["", "plugin_load=x\ntypo=1"], "plugin_load=x\ntypo=1", "")]
#[case::refused_and_reverted(&["a=1", "typo=1", "a=1"], "a=1", "a=1 typo=DEFAULT")]
fn edits_end_with_this_template_and_these_variables(
    #[case] texts: &[&str],
    #[case] template: &str,
    #[case] variables: &str,
) {
    let Decision { record, request, hold } = after(texts);
    let changes = request.into_iter().flat_map(|request| request.changes);
    let set = changes.map(|it| format!("{}={}", it.name, it.value.as_deref().unwrap_or("DEFAULT"))).join(" ");
    assert_eq!((record.template(), set.as_str(), hold), (template, variables, None));
}

#[test]
fn a_refusal_holds_while_the_servers_are_down() {
    let decision = decide(after(&["", "typo=1"]).record, &options("typo=1"), "new".into(), Runs::new(), None);
    assert_eq!((decision.record.template(), decision.hold), ("", Some(Hold::Refused("unknown".to_owned()))));
}

#[test]
fn after_a_restart_the_old_options_need_another() {
    let mut record = after(&["", "fixed=1"]).record;
    record.note_restarted(&options("fixed=1"));
    assert_eq!(record, Record::new(&options("fixed=1"), "fixed=1".into()));
}

#[test]
fn a_refusal_ends_when_the_servers_accept_the_option() {
    let Decision { record, request, .. } = after(&["", "typo=1"]);
    let answer = Answer { request: request.unwrap(), verdict: Verdict::Applied };
    assert_eq!(decide(record, &options("typo=1"), "new".into(), run("first"), Some(&answer)).hold, None);
}

#[test]
fn a_revert_restarts_the_pods_if_a_server_has_read_the_edit_in_its_old_pod() {
    let record = after(&["", "[sst]\na=1"]).record;
    assert_eq!(decide(record, &options(""), String::new(), run("second"), None).record.template(), "-again");
}
