//! A run as one HTML page that needs no other file and no script: a chart, and the timeline below it.

mod axis;
mod chart;
mod lanes;

use std::{fs, path::Path};

use anyhow::Context;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    play::Outcome,
    timeline::{Entry, Voice, clock},
};

pub(crate) fn write(file: &Path, title: &str, outcome: &Outcome) -> anyhow::Result<()> {
    fs::write(file, page(title, outcome).0).with_context(|| format!("--report: could not write {}", file.display()))
}

fn page(title: &str, outcome: &Outcome) -> Markup {
    let mut chapter = 0;
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (title) }
                @match &outcome.failure {
                    None => p { b.passed { "Passed" } " in " (clock(outcome.took)) " of virtual time." },
                    Some(failure) => p { b.failed { "Failed" } " " (failure) },
                }
                (chart::chart(outcome))
                h2 { "Timeline" }
                table {
                    @for Entry { at, voice, text } in &outcome.timeline {
                        @if *voice == Voice::Heading {
                            tr { th colspan="3" { ({ chapter += 1; chapter }) ". " (text) } }
                        } @else {
                            tr.trouble[*voice == Voice::Fault] { td { (clock(*at)) } td { (voice.name()) } td { (text) } }
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{
        lanes::{Ending, State},
        *,
    };
    use crate::{play::play, scenario::Scenario};

    fn outcome(steps: &str) -> Outcome {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../operators/rsm/examples/test.yaml");
        let text = format!("steps: [apply: etcd.yaml, {{expect: rsm/etcd, is: Ready}}, {steps}]");
        play(&Scenario::parse(&path, &text).unwrap(), None).unwrap()
    }

    #[test]
    fn lanes_follow_roles_readiness_and_jobs() {
        let run = outcome(
            "{inject: failing-action, into: member-leave}, {inject: election, into: pod/etcd-2}, wait: 10s,
             {patch: rsm/etcd, with: {spec: {replicas: 2}}}, {expect: rsm/etcd, is: Degraded, within: 1h}",
        );
        let pods = lanes::pods(&run.journal, &run.writers, run.took);
        assert_eq!(Vec::from_iter(pods.iter().map(|lane| &lane.name)), ["etcd-0", "etcd-1", "etcd-2"]);
        let spans = &pods[2].spans;
        let in_role = |role: &str| State::Pod { role: Some(role.to_owned()), ready: true };
        assert_eq!(spans[0].state, State::Pod { role: None, ready: false });
        let last_three = Vec::from_iter(spans[spans.len() - 3..].iter().map(|span| span.state.clone()));
        assert!(spans.iter().any(|span| span.state == in_role("leader")), "{last_three:?}");
        assert_eq!((&last_three[2], spans[spans.len() - 1].to), (&in_role("follower"), run.took));
        assert!(spans.windows(2).all(|pair| pair[0].to == pair[1].from));

        let jobs = lanes::jobs(&run.journal, run.took);
        let endings = Vec::from_iter(jobs.iter().map(|lane| (&*lane.name, lane.spans[0].state.clone())));
        assert_eq!(endings[0], ("etcd-2-2-switchover", State::Job(Ending::Succeeded)));
        assert_eq!(endings[1], ("etcd-2-2-member-leave", State::Job(Ending::Failed)));
    }

    #[test]
    fn lanes_follow_the_writer() {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios/pxc/a-pod-that-is-deleted-drains-first.yaml");
        let run = play(&Scenario::load(&path).unwrap(), None).unwrap();
        let writing = State::Pod { role: Some(lanes::WRITER.to_owned()), ready: true };
        let pods = lanes::pods(&run.journal, &run.writers, run.took);
        let spans = pods.iter().flat_map(|lane| lane.spans.iter().map(move |span| (span, &*lane.name)));
        let mut stints =
            Vec::from_iter(spans.filter(|(span, _)| span.state == writing).map(|(it, pod)| (it.from, pod)));
        stints.sort();
        assert_eq!(Vec::from_iter(stints.iter().map(|(_, pod)| *pod)), ["db-pxc-0", "db-pxc-2"]);
        assert!(pods.iter().all(|lane| lane.spans.windows(2).all(|pair| pair[0].to <= pair[1].from)));
    }

    #[test]
    fn the_page_stands_alone_and_keeps_text_as_text() {
        let run = outcome("say: '<script>&', {inject: crash, into: pod/etcd-1}, {expect: pod/<b>, within: 1s}");
        let page = page("<title>", &run).0;
        for wanted in ["<h1>&lt;title&gt;</h1>", "1. &lt;script&gt;&amp;", "inject crash into etcd-1", ">Failed<"] {
            assert!(page.contains(wanted), "{wanted}");
        }
        for unwanted in ["<script", "<b>", "src=", "href=", "@import", "NaN"] {
            assert!(!page.contains(unwanted), "{unwanted}");
        }
    }
}
