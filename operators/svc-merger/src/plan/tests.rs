use std::collections::{BTreeMap, BTreeSet};

use proptest::{
    prelude::{ProptestConfig, prop, prop_assert, prop_assert_eq, proptest},
    test_runner::RngSeed,
};
use rstest::rstest;

use super::*;
use crate::{
    fixtures::{merge, pod, service, yaml},
    observe::{Listing, Pod},
};

/// A namespace with a merged Service, whose slices follow the plans.
struct World {
    merge: Merge,
    observed: Observed,
}

impl World {
    fn new(merge_patch: &str, services: &[(&str, &str)]) -> Self {
        let merged = "{metadata: {labels: {newproj.controller.proj/merged: 'true', endpointslice.kubernetes.io/skip-mirror: 'true'},

            ownerReferences: [{kind: SvcMergerObj, uid: merge, controller: true}]},
            spec: {selector: null, ports: [{name: merged-service-port, port: 89, protocol: TCP, targetPort: 8080}]}}";
        let services = [("merged-service", merged)].into_iter().chain(services.iter().copied());
        let services = services.map(|(name, patch)| (name.to_owned(), service(name, patch))).collect();
        Self { merge: merge(merge_patch), observed: Observed { services, ..Observed::default() } }
    }

    fn with_merged_ports(mut self, ports: &str) -> Self {
        let owner = "{ownerReferences: [{kind: SvcMergerObj, uid: merge, controller: true}]}";
        let merged = service("merged-service", &format!("{{metadata: {owner}, spec: {{ports: {ports}}}}}"));
        self.observed.services.insert("merged-service".into(), merged);
        self
    }

    fn with_pods(mut self, pods: impl IntoIterator<Item = Option<Arc<Pod>>>) -> Self {
        self.observed.pods = pods.into_iter().flatten().collect();
        self
    }

    fn plan(&self) -> Plan {
        plan(&self.merge, self.merge.spec.as_ref().unwrap(), self.merge.status.as_ref().unwrap(), &self.observed)
    }

    /// Writes the slices of one plan, and returns them as they were after each write.
    fn write_slices(&mut self) -> Vec<Vec<Arc<EndpointSlice>>> {
        let mut states = Vec::new();
        let plan = self.plan();
        for step in plan.steps.iter() {
            let slices = &mut self.observed.slices;
            match step {
                Step::Custom(Action::WriteSlice { slice: written, .. }) => {
                    slices.retain(|slice| slice.name_any() != written.name_any());
                    slices.push(written.clone().into());
                }
                Step::Delete { kind, name, .. } if *kind == crate::observe::SLICE => {
                    slices.retain(|slice| slice.name_any() != *name)
                }
                _ => continue,
            }
            states.push(slices.clone());
        }
        states
    }

    /// Each endpoint, as `pod@address:port,port`.
    fn routes(&mut self) -> Vec<String> {
        self.write_slices();
        let mut routes = Vec::new();
        for slice in self.observed.slices.iter().map(|slice| json!(slice.as_ref())) {
            let ports: Vec<_> =
                slice["ports"].as_array().unwrap().iter().map(|port| port["port"].to_string()).collect();
            for endpoint in slice["endpoints"].as_array().unwrap() {
                let (pod, address) = (&endpoint["targetRef"]["name"], &endpoint["addresses"][0]);
                routes.push(format!("{}@{}:{}", pod.as_str().unwrap(), address.as_str().unwrap(), ports.join(",")));
            }
        }
        routes.sort();
        routes
    }

    fn standing(&self) -> (State, Option<Reason>) {
        let source = self.plan().intent.remove(0);
        (source.state, source.reason)
    }

    fn deletes(&self) -> bool {
        self.plan().steps.iter().any(|step| matches!(step, Step::Custom(Action::DeleteSource { .. })))
    }
}

#[rstest]
#[case::external_name("spec: {type: ExternalName, ports: null, selector: null}", State::Rejected, Reason::ExternalName)]
#[case::selectorless("spec: {selector: null}", State::Rejected, Reason::Selectorless)]
#[case::merged(
    "{metadata: {ownerReferences: [{kind: SvcMergerObj, controller: true}]}, spec: {selector: null}}",
    State::Rejected,
    Reason::AlreadyMerged
)]
#[case::headless_without_ports("spec: {clusterIP: None, ports: null}", State::Rejected, Reason::PortUnresolved)]
#[case::other_family("spec: {ipFamilies: [IPv6]}", State::Rejected, Reason::FamilyMismatch)]
#[case::headless("spec: {clusterIP: None}", State::Kept, Reason::Headless)]
#[case::load_balancer("spec: {type: LoadBalancer}", State::Kept, Reason::ExternalAddress)]
#[case::external_ips("spec: {externalIPs: [192.0.2.1]}", State::Kept, Reason::ExternalAddress)]
#[case::owned("metadata: {ownerReferences: [{kind: Rollout}]}", State::Kept, Reason::Owned)]
#[case::second_port("spec: {ports: [{port: 80, targetPort: 8080}, {port: 81}]}", State::Kept, Reason::NotCovered)]
#[case::second_protocol("spec: {ports: [{port: 8080}, {port: 8080, protocol: UDP}]}", State::Kept, Reason::NotCovered)]
#[case::second_family("spec: {ipFamilies: [IPv4, IPv6]}", State::Kept, Reason::NotCovered)]
#[case::large(&format!("metadata: {{annotations: {{a: {}}}}}", "x".repeat(16 * 1024)), State::Kept, Reason::TooLarge)]
fn a_source_that_is_never_deleted(#[case] patch: &str, #[case] state: State, #[case] reason: Reason) {
    let mut world = World::new("{}", &[("a", patch)]).with_pods([pod("a", 1, "{}"), pod("b", 1, "{}")]);
    let expected: &[&str] = if state == State::Kept { &["a-1@10.97.0.1:8080"] } else { &[] };
    assert_eq!(world.routes(), expected);
    assert_eq!(world.standing(), (state, Some(reason)));
    assert!(world.plan().intent[0].snapshot.is_none() && !world.deletes());
}

#[test]
fn a_source_that_another_merge_lists_is_shared() {
    let mut world = World::new("{}", &[("a", "{}")]);
    world.observed.merges.push(Arc::new(Listing { uid: "merge".into(), services: vec!["a".into()] }));
    assert_eq!(world.standing(), (State::Waiting, Some(Reason::NoReadyPods)));
    world.observed.merges.push(Arc::new(Listing { uid: "other".into(), services: vec!["a".into()] }));
    assert_eq!(world.standing(), (State::Kept, Some(Reason::Shared)));
}

#[test]
fn a_node_port_source_goes_once_it_is_served_and_its_snapshot_keeps_unknown_fields() {
    let mut world =
        World::new("{}", &[("a", "spec: {type: NodePort, fieldOfTheFuture: 1}")]).with_pods([pod("a", 1, "{}")]);
    assert_eq!(world.standing(), (State::Waiting, Some(Reason::PodsNotServed)));
    assert!(!world.deletes());
    world.write_slices();
    assert!(world.deletes());
    assert_eq!(world.plan().intent[0].snapshot.as_ref().unwrap().spec["fieldOfTheFuture"], 1);
}

#[test]
fn a_named_target_is_looked_up_in_each_pod() {
    let ports = "spec: {ports: [{name: web, port: 80}, {name: admin, port: 81, targetPort: 9}]}";
    let source = "spec: {ports: [{name: web, port: 80, targetPort: http}]}";
    let sidecar = |policy| {
        format!(
            "spec: {{initContainers: [{{name: s, restartPolicy: {policy}, ports: [{{name: http, containerPort: 2}}]}}]}}"
        )
    };
    let mut world = World::new(ports, &[("a", source)]).with_merged_ports("[{name: web, port: 80}]").with_pods([
        pod("a", 1, "spec: {containers: [{name: c, ports: [{name: http, containerPort: 1}]}]}"),
        pod("a", 2, &sidecar("Always")),
        pod("a", 3, &sidecar("null")),
        pod("a", 4, "spec: {containers: [{name: c, ports: [{name: http, containerPort: 1, protocol: UDP}]}]}"),
    ]);
    assert_eq!(world.routes(), ["a-1@10.97.0.1:9,1", "a-2@10.97.0.2:9,2", "a-3@10.97.0.3:9", "a-4@10.97.0.4:9"]);
    assert_eq!(world.standing(), (State::Waiting, Some(Reason::PodsNotServed)));
}

#[rstest]
#[case::ready("{}", Some([true, true, false]))]
#[case::unready("status: {conditions: null}", Some([false, false, false]))]
#[case::terminating("metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", Some([false, true, true]))]
#[case::finished("status: {phase: Succeeded}", None)]
#[case::no_address("status: {podIPs: null, podIP: 10.0.0.1}", None)]
fn endpoint_conditions(#[case] patch: &str, #[case] expected: Option<[bool; 3]>) {
    let mut world =
        World::new("{}", &[("a", "spec: {publishNotReadyAddresses: true}")]).with_pods([pod("a", 1, patch)]);
    world.write_slices();
    let conditions =
        world.observed.slices.first().map(|slice| json!(slice.as_ref())["endpoints"][0]["conditions"].take());
    let expected = expected
        .map(|[ready, serving, terminating]| json!({"ready": ready, "serving": serving, "terminating": terminating}));
    assert_eq!(conditions, expected);
}

#[test]
fn a_pod_of_two_sources_appears_once_and_in_each_shared_family() {
    let both = "spec: {selector: {app: a}, ipFamilies: [IPv6, IPv4]}";
    let mut world = World::new("spec: {services: [a, b]}", &[("a", "{}"), ("b", both)]).with_pods([pod(
        "a",
        1,
        "status: {podIPs: [{ip: 10.0.0.1}, {ip: 'fd00::1'}]}",
    )]);
    assert_eq!(world.routes(), ["a-1@10.0.0.1:8080"]);

    let dual = "{metadata: {ownerReferences: [{kind: SvcMergerObj, uid: merge, controller: true}]}, spec: {ipFamilies: [IPv4, IPv6]}}";
    world.observed.services.insert("merged-service".into(), service("merged-service", dual));
    assert_eq!(world.routes(), ["a-1@10.0.0.1:8080", "a-1@fd00::1:8080"]);
    assert_eq!(world.plan().progress.ready_endpoints, 1);
}

#[test]
fn the_first_accepted_source_gives_the_families_and_nothing_is_inherited() {
    let mut world = World::new(
        "{metadata: {labels: {x: z}, annotations: {x: z}}, spec: {services: [missing, c, a]}}",
        &[("a", "{}"), ("c", "{metadata: {labels: {x: z}}, spec: {ipFamilies: [IPv6]}}")],
    );
    world.observed.services.remove("merged-service");
    let plan = world.plan();
    let [Step::Custom(Action::CreateService(created))] = Vec::from_iter(plan.steps.iter())[..] else {
        panic!("expected one creation")
    };
    let metadata = &created.body()["metadata"];
    assert_eq!(
        (&metadata["labels"], &metadata["annotations"]),
        (&json!({keys::MERGED: "true", keys::SKIP_MIRROR: "true"}), &Value::Null)
    );
    let ports = "[{name: merged-service-port, port: 89, protocol: TCP, targetPort: 8080}]";
    let spec = format!("{{type: ClusterIP, ipFamilies: [IPv6], ipFamilyPolicy: SingleStack, ports: {ports}}}");
    assert_eq!(created.body()["spec"], yaml::<Value>(&spec));
    let reasons: Vec<_> = plan.intent.iter().map(|source| source.reason).collect();
    assert_eq!(reasons, [Reason::FamilyMismatch, Reason::NoReadyPods, Reason::NotFound].map(Some));
}

/// The slice and ports of each pod.
fn placement(slices: &[Arc<EndpointSlice>]) -> BTreeMap<String, BTreeSet<String>> {
    let mut placement = BTreeMap::<_, BTreeSet<_>>::new();
    for slice in slices {
        for endpoint in json!(slice.as_ref())["endpoints"].as_array().unwrap() {
            placement
                .entry(endpoint["targetRef"]["name"].as_str().unwrap().to_owned())
                .or_default()
                .insert(slice.name_any());
        }
    }
    placement
}

#[test]
fn slices_hold_a_hundred_and_newcomers_fill_the_gaps() {
    let pods = |numbers: std::ops::Range<u16>| numbers.map(|number| pod("a", number, "{}"));
    let mut world = World::new("{}", &[("a", "{}")]).with_pods(pods(100..350));
    world.write_slices();
    let before = placement(&world.observed.slices);
    let sizes = |world: &World| {
        world.observed.slices.iter().map(|it| placement(std::slice::from_ref(it)).len()).collect::<Vec<_>>()
    };
    assert_eq!(sizes(&world), [100, 100, 50]);

    let mut world = world.with_pods(pods(110..300).chain(pods(400..410)));
    assert_eq!(world.write_slices().len(), 2, "one slice is refilled, one deleted and one left alone");
    assert_eq!(sizes(&world), [100, 100]);
    assert!(
        placement(&world.observed.slices).iter().all(|(pod, slice)| before.get(pod).is_none_or(|old| old == slice))
    );
}

#[rstest]
#[case::not_ready(vec![pod("a", 1, "{status: {conditions: []}}")], true)]
#[case::terminating(vec![pod("a", 1, "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}")], true)]
#[case::replaced(vec![pod("a", 1, "{metadata: {uid: another}}")], false)]
#[case::moved(vec![pod("a", 1, "{status: {podIPs: [ip: 10.0.0.9]}}")], false)]
#[case::joined(vec![pod("a", 1, "{status: {conditions: []}}"), pod("a", 2, "{}")], false)]
fn only_a_change_of_readiness_may_skip_the_live_reads(#[case] pods: Vec<Option<Arc<Pod>>>, #[case] may_skip: bool) {
    let mut world = World::new("{}", &[("a", "{}")]).with_pods([pod("a", 1, "{}")]);
    world.write_slices();
    let steps = world.with_pods(pods).plan().steps;
    let [Step::Custom(Action::WriteSlice { is_readiness_only, .. })] = Vec::from_iter(steps.iter())[..] else {
        panic!("one write was expected")
    };
    assert_eq!(*is_readiness_only, may_skip);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 64, ..Default::default() })]

    /// Pods come, go, and move between two sources with different targets.
    #[test]
    fn a_pod_that_stays_is_in_some_slice_after_every_write(rounds in prop::collection::vec(prop::collection::vec(0..3u8, 5), 2..5)) {
        let mut world = World::new("spec: {services: [a, b]}", &[("a", "{}"), ("b", "spec: {ports: [{port: 9090}]}")]);
        for round in rounds {
            let before = placement(&world.observed.slices);
            let pods = round.iter().zip(0..).filter(|(app, _)| **app < 2);
            world = world.with_pods(pods.map(|(app, number)| pod("p", number, ["metadata: {labels: {app: a}}", "metadata: {labels: {app: b}}"][usize::from(*app)])));
            let states = [world.write_slices(), world.write_slices()].concat();
            let after = placement(&world.observed.slices);
            for state in states.iter().map(|state| placement(state)) {
                prop_assert!(after.keys().all(|pod| !before.contains_key(pod) || state.contains_key(pod)));
            }
            prop_assert_eq!(after.values().filter(|slices| slices.len() == 1).count(), world.observed.pods.len());
            prop_assert!(world.write_slices().is_empty());
        }
    }
}
