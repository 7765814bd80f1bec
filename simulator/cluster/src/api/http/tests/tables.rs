use std::time::Duration;

use http_body_util::BodyExt;

use super::*;

const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

fn headings(table: &Value) -> Vec<&str> {
    table["columnDefinitions"].as_array().unwrap().iter().map(|column| column["name"].as_str().unwrap()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_custom_kind_has_the_columns_of_its_definition() {
    let server = Server::with_widgets().await;
    for (name, spec) in [("a", json!({ "size": { "wanted": 3 }, "colour": "red" })), ("b", json!({}))] {
        server.create(WIDGETS, json!({ "metadata": { "name": name }, "spec": spec })).await;
    }
    tokio::time::sleep(Duration::from_secs(150)).await;

    let table = server.get_as(WIDGETS, TABLE).await;
    assert_eq!(headings(&table), ["Name", "Size", "Colour", "Age"]);
    assert_eq!(table["columnDefinitions"][2]["priority"], 1);
    assert_eq!(table["rows"][0]["cells"], json!(["a", 3, "red", "2m30s"]));
    assert_eq!(table["rows"][1]["cells"], json!(["b", null, null, "2m30s"]));
    assert_eq!(table["rows"][0]["object"]["kind"], "PartialObjectMetadata");

    let one = server.get_as(&format!("{WIDGETS}/a?includeObject=Object"), TABLE).await;
    assert_eq!(one["rows"][0]["object"]["spec"]["colour"], "red");
    let page = server.get_as(&format!("{WIDGETS}?limit=1"), TABLE).await;
    assert!(page["metadata"]["continue"].is_string() && page["rows"][1].is_null());
}

#[tokio::test(start_paused = true)]
async fn a_running_workload_is_summed_up() {
    let server = Server(Cluster::start_at("2030-06-01T12:00:00.25Z".parse().unwrap()));
    server.create(DEPLOYMENTS, deployment()).await;
    tokio::time::sleep(Duration::from_secs(10)).await;

    let row = &server.get_as(DEPLOYMENTS, TABLE).await["rows"][0];
    assert_eq!(row["cells"], json!(["web", "2/2", "2", "2", "10s", "web", "web:1", "app=web"]));
    assert_eq!(row["object"]["metadata"]["creationTimestamp"], "2030-06-01T12:00:00Z");
    let pods = server.get_as(PODS, TABLE).await;
    assert_eq!(pods["rows"][0]["cells"].as_array().unwrap()[1..5], ["1/1", "Running", "0", "10s"]);
}

#[tokio::test(start_paused = true)]
async fn a_watch_sends_a_table_for_each_change() {
    let server = Server::start();
    let request = http::Request::get(format!("{PODS}?watch=true")).header(ACCEPT, TABLE);
    let mut events = server.0.client().send(request.body(Vec::new().into()).unwrap()).await.unwrap().into_body();
    server.create(PODS, pod("a")).await;

    let line = events.frame().await.unwrap().unwrap().into_data().unwrap();
    let table = &serde_json::from_slice::<Value>(&line).unwrap()["object"];
    assert_eq!(headings(table)[..3], ["Name", "Ready", "Status"]);
    assert_eq!(table["rows"][0]["cells"].as_array().unwrap()[..3], ["a", "0/1", "Pending"]);
}
