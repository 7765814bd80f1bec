use kube::{Discovery, discovery::Scope};
use rstest::rstest;

use super::*;

#[rstest]
#[tokio::test(start_paused = true)]
async fn kube_discovers_what_is_served(#[values(false, true)] aggregated: bool) {
    let server = Server::with_widgets().await;
    let discovery = Discovery::new(server.0.client());
    let discovery = if aggregated { discovery.run_aggregated().await } else { discovery.run().await }.unwrap();
    let find = |group, kind| discovery.get(group).unwrap().recommended_kind(kind).unwrap();

    assert_eq!(find("", "Node").1.scope, Scope::Cluster);
    assert_eq!(find("events.k8s.io", "Event").0.api_version, "events.k8s.io/v1");
    let (widgets, capabilities) = find("example.com", "Widget");
    assert_eq!((widgets.plural.as_str(), capabilities.scope), ("widgets", Scope::Namespaced));
    let subresources: Vec<_> = capabilities.subresources.iter().map(|(resource, _)| resource.kind.as_str()).collect();
    assert_eq!(subresources, ["Scale", "Widget"]);
}

#[tokio::test(start_paused = true)]
async fn a_group_comes_and_goes_with_its_definition() {
    let server = Server::with_widgets().await;
    let widgets = &server.get("/apis/example.com/v1").await["resources"][0];
    assert_eq!((&widgets["shortNames"], &widgets["categories"]), (&json!(["wd"]), &json!(["toys"])));
    server
        .send("DELETE", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com", JSON, "")
        .await;
    assert_eq!(server.send("GET", "/apis/example.com/v1", JSON, "").await.0, 404);
}

#[tokio::test(start_paused = true)]
async fn every_reference_in_openapi_has_its_schema() {
    let server = Server::with_widgets().await;
    let index = server.get("/openapi/v3").await;
    assert!(index["paths"]["apis/example.com/v1"].is_object());
    for link in index["paths"].as_object().unwrap().values() {
        let document = server.get(link["serverRelativeURL"].as_str().unwrap()).await;
        let text = document.to_string();
        let pointers: Vec<_> = text.split(r##""$ref":"#"##).skip(1).filter_map(|rest| rest.split('"').next()).collect();
        assert!(!pointers.is_empty(), "{link}");
        for pointer in pointers {
            assert!(document.pointer(pointer).is_some(), "{link} lacks {pointer}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_account_without_a_role_may_ask_for_the_version() {
    let server = Server::start();
    assert_eq!(server.0.connect("default", "nobody").client().apiserver_version().await.unwrap().minor, "34");
    assert_eq!(server.send("POST", "/version", JSON, "").await.0, 405);
    assert_eq!(server.send("GET", "/metrics", JSON, "").await.0, 501);
}
