//! The same commands, on a user's own CRD.

use serde_json::json;

use crate::session::Session;

fn widget(name: &str, spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Widget\nmetadata: {{ name: {name} }}\nspec: {{ {spec} }}\n")
}

#[test]
fn a_widget_from_start_to_end() {
    let kubectl = Session::without_operators();
    // This fills kubectl's cache of discovery, which the CRD then makes stale.
    kubectl.run("get nodes");
    kubectl.run("apply -f e2e/tests/kubectl/widgets.yaml");
    kubectl.wait("crd/widgets.example.com --for=condition=Established");
    kubectl.shows("apply -f e2e/tests/kubectl/widgets.yaml", &["unchanged"]);

    for (name, apply) in [("a", "apply"), ("b", "apply --server-side")] {
        let apply = |spec| format!("{apply} -f {}", kubectl.file(&widget(name, spec)));
        kubectl.run(&apply("size: 1, colour: red"));
        kubectl.run(&apply("size: 2"));
        kubectl.run(&format!("{} --dry-run=server", apply("size: 3")));
        kubectl.refuses(&apply("size: 10"), "spec.size");
        kubectl.refuses(&apply("size: 2, color: red"), "spec.color");
        assert_eq!(kubectl.object(&format!("widget {name}"))["spec"], json!({ "size": 2 }));
    }
    kubectl.shows("explain widget.spec", &["size <integer> How many cogs it has."]);

    let watch = kubectl.watch("get widgets -w");
    watch.until("b 2");
    kubectl.run("scale widget a --replicas=4");
    watch.until("a 4");
    kubectl.run(r#"patch wd a --type=merge -p {"spec":{"colour":"blue"}}"#);
    let ready = json!({ "status": { "conditions": [{ "type": "Ready", "status": "True" }] } });
    kubectl.run(&format!("patch wd a --type=merge --subresource=status -p {ready}"));
    kubectl.wait("widget/a --for=condition=Ready");
    kubectl.run("label widget a shelf=top");
    kubectl.shows("get toys", &["NAME SIZE READY a 4 True b 2"]);
    kubectl.shows("get wd -l shelf=top -o wide", &["NAME SIZE READY COLOUR a 4 True blue"]);
    kubectl.shows("describe widget a", &["Labels: shelf=top", "Colour: blue"]);

    kubectl.shows("delete widgets --all", &[r#""a" deleted"#, r#""b" deleted"#]);
    kubectl.run("delete crd widgets.example.com --timeout=120s");
    kubectl.refuses("get widgets", "could not find the requested resource");
}
