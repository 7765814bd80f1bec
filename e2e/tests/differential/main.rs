//! Sends mutations of valid objects to a real API server and to the simulator, and compares which of them each accepts.
//! Run it with `make e2e ONLY=conformance`. `SEED` chooses other mutations, and `MUTATIONS` how many of each object.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

mod mutation;

use std::{env, fs, path::Path, time::Duration};

use fastrand::Rng;
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, TypeMeta},
    core::Request,
};
use quorate_simulator::Cluster;
use serde_json::{Value, json};

/// Put after the group of each CRD, so that an installed Quorate is not disturbed.
const SUFFIX: &str = ".differential.quorate.dev";

struct Servers {
    real: Client,
    simulated: Client,
    _cluster: Cluster,
    random: Rng,
    differences: Vec<String>,
    /// How many mutations both have accepted, and how many both have refused.
    agreed: [usize; 2],
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn read(file: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    quorate_manifest::objects(&fs::read_to_string(path).unwrap()).unwrap()
}

fn resource(object: &Value) -> ApiResource {
    let types: TypeMeta = serde_json::from_value(object.clone()).unwrap();
    ApiResource::from_gvk(&GroupVersionKind::try_from(types).unwrap())
}

impl Servers {
    async fn start() -> Self {
        let (real, cluster) = (quorate_e2e::Cluster::config().await.unwrap().try_into().unwrap(), Cluster::api_only());
        let random = Rng::with_seed(setting("SEED", 0));
        Self { real, simulated: cluster.client(), _cluster: cluster, random, differences: Vec::new(), agreed: [0; 2] }
    }

    async fn define(&self, mut crd: Value) {
        crd["spec"]["group"] = format!("{}{SUFFIX}", crd["spec"]["group"].as_str().unwrap()).into();
        // Otherwise kubectl could take a name of the real kind for this one.
        crd["spec"]["names"] =
            json!({ "kind": crd["spec"]["names"]["kind"], "plural": crd["spec"]["names"]["plural"] });
        let name = format!("{}{SUFFIX}", crd["metadata"]["name"].as_str().unwrap());
        crd["metadata"] = json!({ "name": name });
        for client in [&self.real, &self.simulated] {
            let api = Api::<DynamicObject>::all_with(client.clone(), &resource(&crd));
            api.patch(&name, &PatchParams::apply("differential").force(), &Patch::Apply(&crd)).await.unwrap();
        }
    }

    async fn undefine(&self) {
        let api =
            Api::<DynamicObject>::all_with(self.real.clone(), &resource(&read("e2e/tests/kubectl/widgets.yaml")[0]));
        let names = api.list_metadata(&Default::default()).await.unwrap().into_iter().filter_map(|it| it.metadata.name);
        for name in names.filter(|name| name.ends_with(SUFFIX)) {
            api.delete(&name, &Default::default()).await.unwrap();
        }
    }

    /// The refusal of each server, if it refuses a dry run of the creation. `like` says where the object goes.
    async fn verdicts(&self, like: &Value, object: &Value) -> [Option<String>; 2] {
        let namespace = (like["kind"] != "CustomResourceDefinition").then_some("default");
        let url = Request::new(<DynamicObject as kube::Resource>::url_path(&resource(like), namespace)).url_path;
        let ask = async |client: &Client| {
            let request = http::Request::post(format!("{url}?dryRun=All&fieldValidation=Strict"));
            let request = request.header("Content-Type", "application/json").body(object.to_string().into_bytes());
            client.request_text(request.unwrap()).await.err().map(|error| match error {
                kube::Error::Api(status) => status.message,
                other => other.to_string(),
            })
        };
        [ask(&self.real).await, ask(&self.simulated).await]
    }

    /// Mutates what lies under `root` in a valid object.
    async fn compare(&mut self, valid: &Value, root: &str, count: u64) {
        // A real server takes a moment to serve a new kind.
        for attempts_left in (0..30).rev() {
            let verdicts = self.verdicts(valid, valid).await;
            if verdicts == [None, None] {
                break;
            }
            assert!(attempts_left > 0, "the object before any mutation is refused: {verdicts:?}");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        for _ in 0..count {
            let (mutant, change) = mutation::mutate(valid, root, &mut self.random);
            let (who, why) = match self.verdicts(valid, &mutant).await {
                [Some(why), None] => ("the real server", why),
                // The simulator's documentation lists this difference.
                [None, Some(_)] if mutant["data"].as_object().is_some_and(|it| it.values().any(Value::is_array)) => {
                    continue;
                }
                [None, Some(why)] => ("the simulator", why),
                [verdict, _] => {
                    self.agreed[usize::from(verdict.is_some())] += 1;
                    continue;
                }
            };
            let why = quorate_core::text::clip(&why, 300);
            self.differences.push(format!("{} {change}\n    only {who} refuses: {why}", valid["kind"]));
        }
    }

    fn finish(self) {
        let Self { agreed: [accepted, refused], differences, .. } = self;
        println!("both accepted {accepted} mutations, and both refused {refused}");
        assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
        assert!(accepted > 0 && refused > 0, "the mutations tell nothing apart");
    }
}

#[tokio::test]
async fn custom_resources() {
    let mut servers = Servers::start().await;
    for operator in ["rsm", "svc-merger", "pxc", "ndb"] {
        for crd in read(&format!("deploy/chart/quorate/crds/{operator}.yaml")) {
            servers.define(crd).await;
        }
    }
    let examples = ["rsm/examples/valkey", "svc-merger/examples/merge", "pxc/examples/cluster", "ndb/examples/cluster"];
    let files = examples.map(|name| format!("operators/{name}.yaml")).into_iter();
    for file in
        files.chain(["pxc-backups", "pxc-restore", "rsm-backup"].map(|name| format!("simulator/manifests/{name}.yaml")))
    {
        for mut object in
            read(&file).into_iter().filter(|object| object["spec"].is_object() && object["kind"] != "NetworkPolicy")
        {
            object["apiVersion"] = object["apiVersion"].as_str().unwrap().replace('/', &format!("{SUFFIX}/")).into();
            servers.compare(&object, "", setting("MUTATIONS", 150)).await;
        }
    }
    servers.undefine().await;
    servers.finish();
}

#[tokio::test]
async fn schemas() {
    let mut servers = Servers::start().await;
    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    let mut crd = read("e2e/tests/kubectl/widgets.yaml").remove(0);
    servers.compare(&crd, "/spec", setting("MUTATIONS", 150)).await;
    *crd.pointer_mut("/spec/versions/0").unwrap() = json!({ "name": "v1", "served": true, "storage": true, "schema": { "openAPIV3Schema": { "type": "object", "properties": { "spec": {} } } } });
    for case in read("e2e/tests/conformance/suite/cases/values.yaml")[0].as_array().unwrap() {
        *crd.pointer_mut(field).unwrap() = case["schema"].clone();
        servers.compare(&crd, field, setting("MUTATIONS", 150) / 10).await;
    }
    servers.finish();
}

#[tokio::test]
async fn built_in_kinds() {
    let mut servers = Servers::start().await;
    let files = ["e2e/tests/kubectl/assorted.yaml", "operators/svc-merger/examples/apps.yaml"];
    for object in files.into_iter().flat_map(read).filter(|object| object["kind"] != "Namespace") {
        servers.compare(&object, "", setting("MUTATIONS", 150)).await;
    }
    servers.finish();
}
