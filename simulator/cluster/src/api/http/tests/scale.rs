use rstest::rstest;

use super::*;

const WEB: &str = "/apis/apps/v1/namespaces/default/deployments/web";
const SCALE: &str = "/apis/apps/v1/namespaces/default/deployments/web/scale?fieldManager=me";

fn scale(metadata: Value, replicas: i32) -> Value {
    json!({ "apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": metadata, "spec": { "replicas": replicas } })
}

#[rstest]
#[case::update("PUT", JSON, scale(json!({"name": "web"}), 5), 200, 5)]
#[case::absent_means_zero("PUT", JSON, json!({"metadata": {"name": "web"}}), 200, 0)]
#[case::merge("PATCH", MERGE, json!({"spec": {"replicas": 5}}), 200, 5)]
#[case::strategic("PATCH", STRATEGIC, json!({"spec": {"replicas": 5}}), 200, 5)]
#[case::json("PATCH", JSON_PATCH, json!([{"op": "replace", "path": "/spec/replicas", "value": 5}]), 200, 5)]
#[case::apply_of_an_owned_field("PATCH", APPLY, scale(json!({"name": "web"}), 5), 409, 2)]
#[case::stale("PUT", JSON, scale(json!({"name": "web", "resourceVersion": "1"}), 5), 409, 2)]
#[case::stale_patch("PATCH", MERGE, scale(json!({"resourceVersion": "1"}), 5), 409, 2)]
#[case::another_uid("PUT", JSON, scale(json!({"name": "web", "uid": "x"}), 5), 409, 2)]
#[case::another_name("PUT", JSON, scale(json!({"name": "db"}), 5), 400, 2)]
#[case::negative("PUT", JSON, scale(json!({"name": "web"}), -1), 422, 2)]
#[case::deletion("DELETE", JSON, Value::Null, 405, 2)]
#[tokio::test(start_paused = true)]
async fn writes(
    #[case] method: &str,
    #[case] media_type: &str,
    #[case] body: Value,
    #[case] code: u16,
    #[case] replicas: i32,
) {
    let server = Server::start();
    server.create(DEPLOYMENTS, deployment()).await;
    assert_eq!(server.send(method, &format!("{SCALE}&dryRun=All"), media_type, &body).await.0, code);
    assert_eq!(server.get(WEB).await["spec"]["replicas"], 2);
    assert_eq!(server.send(method, SCALE, media_type, body).await.0, code);
    assert_eq!(server.get(WEB).await["spec"]["replicas"], replicas);
}

#[tokio::test(start_paused = true)]
async fn an_apply_leaves_the_rest_of_what_its_manager_applied() {
    let server = Server::start();
    server.send("PATCH", &format!("{WEB}?fieldManager=me"), APPLY, deployment()).await;
    let (_, reply) = server.send("PATCH", &format!("{SCALE}&force=true"), APPLY, scale(json!({}), 5)).await;
    assert_eq!(reply["spec"]["replicas"], 5);
    assert_eq!(reply["status"], json!({ "replicas": 0, "selector": "app=web" }));
    assert_eq!(server.get(WEB).await["spec"]["template"]["spec"]["containers"][0]["image"], "web:1");
}

#[tokio::test(start_paused = true)]
async fn a_custom_object_is_scaled_at_the_paths_of_its_definition() {
    let (server, widget) = (Server::with_widgets().await, format!("{WIDGETS}/a"));
    let path = format!("{widget}/scale");
    server.create(WIDGETS, json!({ "metadata": { "name": "a" } })).await;
    server.set_status(&widget, json!({ "size": 1, "selector": "a=b" })).await;
    assert_eq!(server.send("GET", &path, JSON, "").await.0, 500);
    assert_eq!(server.send("PATCH", &path, STRATEGIC, scale(json!({}), 3)).await.0, 415);
    assert_eq!(server.send("PATCH", &path, MERGE, scale(json!({}), -3)).await.0, 422);
    assert_eq!(server.send("PATCH", &path, MERGE, scale(json!({}), 3)).await.0, 200);
    assert_eq!(server.get(&widget).await["spec"], json!({ "size": { "wanted": 3 } }));
    assert_eq!(server.get(&path).await["status"], json!({ "replicas": 1, "selector": "a=b" }));
}
