//! Works out from the nodes' reports which pods their peers still hear from.

use quorate_common::workload::Contact;

use super::{Observed, Pod};
use crate::engine::{Hearing, Report};

/// Sets each pod's [`Pod::contact`]. Only nodes in the primary component are believed.
pub(crate) fn judge(observed: &mut Observed) {
    let primaries = observed.database.pods.iter().filter(|pod| pod.is_primary());
    let witnesses: Vec<_> = primaries.filter_map(witness).collect();
    for pod in &mut observed.database.pods {
        pod.contact = of_node(pod, &witnesses);
    }
    for pod in &mut observed.proxy.pods {
        pod.contact = of_proxy(pod, &witnesses);
    }
}

/// Returns the pod's report. A user can make the nodes give other addresses than their pods', which are then dropped.
fn witness(pod: &Pod) -> Option<Report> {
    let mut report = pod.report.clone()?;
    if !report.component.contains(&pod.address?) {
        report.component.clear();
    }
    Some(report)
}

fn of_node(pod: &Pod, witnesses: &[Report]) -> Contact {
    match pod.address {
        Some(address) if witnesses.iter().any(|it| it.component.contains(&address)) => Contact::Heard,
        Some(_) if witnesses.iter().any(|it| !it.component.is_empty()) => Contact::Silent,
        _ => Contact::Unknown,
    }
}

/// A proxy is silent if no node hears it, and most of the primary component has stopped hearing it.
fn of_proxy(pod: &Pod, witnesses: &[Report]) -> Contact {
    let Some(address) = pod.address else { return Contact::Unknown };
    let saying = |hearing| witnesses.iter().filter(|it| it.proxies.get(&address) == Some(&hearing)).count();
    let size = witnesses.iter().map(|it| it.component.len()).fold(witnesses.len(), usize::max);
    if saying(Hearing::Heard) > 0 {
        Contact::Heard
    } else if saying(Hearing::Silent) * 2 > size {
        Contact::Silent
    } else {
        Contact::Unknown
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::plan::testing::{database, observed};

    /// Each node lists the nodes in `component`, and has a letter for the one proxy: heard, silent or `?`.
    fn judged(nodes: &str, component: &[u8], hearings: &str) -> Observed {
        let mut observed = Observed { proxy: database(1, "P"), ..observed(nodes) };
        for (pod, letter) in observed.database.pods.iter_mut().zip(hearings.chars()) {
            let Some(report) = &mut pod.report else { continue };
            report.component = component.iter().map(|last| [10, 0, 0, *last].into()).collect();
            let hearing = if letter == 'h' { Hearing::Heard } else { Hearing::Silent };
            report.proxies.extend((letter != '?').then_some(([10, 0, 0, 0].into(), hearing)));
        }
        judge(&mut observed);
        observed
    }

    #[rstest]
    #[case::a_majority_has_lost_it("P P -", "ss?", Contact::Silent)]
    #[case::one_node_hears_it("P P P", "ssh", Contact::Heard)]
    #[case::one_link_is_broken("P - -", "s??", Contact::Unknown)]
    #[case::it_has_an_older_agent("P P P", "???", Contact::Unknown)]
    #[case::nodes_without_quorum_are_not_believed("N N N", "sss", Contact::Unknown)]
    fn a_proxy(#[case] nodes: &str, #[case] hearings: &str, #[case] expected: Contact) {
        assert_eq!(judged(nodes, &[0, 1, 2], hearings).proxy.pods[0].contact, expected);
    }

    #[rstest]
    #[case::only_the_operator_is_cut_off(&[0, 1, 2], Contact::Heard)]
    #[case::galera_has_dropped_it(&[0, 1], Contact::Silent)]
    #[case::older_agents(&[], Contact::Unknown)]
    #[case::addresses_of_the_users_own(&[7, 8, 9], Contact::Unknown)]
    fn a_node_that_does_not_answer(#[case] component: &[u8], #[case] expected: Contact) {
        assert_eq!(judged("P P -", component, "???").database.pods[2].contact, expected);
    }
}
