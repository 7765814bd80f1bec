//! Impersonation, the reviews that say what a user may do, and the roles that every cluster has.

use super::support::*;

fn as_user(api: &Api, name: &str) -> Api {
    api.header("Impersonate-User", name)
}

/// Gives the group `readers` the built-in role `view` in the case's namespace, and returns Ann as one of them.
async fn reader(api: &Api) -> Api {
    let role = json!({ "kind": "ClusterRole", "name": "view" });
    let subjects = json!([{ "kind": "Group", "name": "readers" }]);
    api.create(with(object("RoleBinding", "readers"), json!({ "roleRef": role, "subjects": subjects }))).await;
    let ann = as_user(api, "ann").header("Impersonate-Group", "readers");
    ann.until(&object("Pod", ""), |_| true).await;
    ann
}

fn review(kind: &str, question: Value) -> Value {
    with(object(kind, ""), spec(question))
}

#[tokio::test]
async fn an_impersonated_user_has_only_the_rights_of_that_user() {
    let api = Api::start().await;
    let (ann, stored) = (reader(&api).await, api.create(object("ConfigMap", "a")).await);
    ann.read(&stored).await;
    ann.delete(&stored).await.refused(403, "Forbidden", r#"User "ann" cannot delete resource "configmaps""#);
    ann.list("Secret").await.refused(403, "Forbidden", "cannot list");
    as_user(&api, "ann").get(&stored).await.refused(403, "Forbidden", "cannot get");
    as_user(&api, "ann").header("Impersonate-Group", "system:masters").delete(&stored).await.ok();
}

#[rstest]
#[case::a_person("ann", json!(["system:authenticated"]))]
#[case::an_account("system:serviceaccount:a:b", json!(["system:serviceaccounts", "system:serviceaccounts:a", "system:authenticated"]))]
#[tokio::test]
async fn a_user_learns_its_name_and_groups(#[case] name: &str, #[case] groups: Value) {
    let answer = as_user(&Api::rehearse().await, name).create(object("SelfSubjectReview", "")).await;
    assert_eq!(answer["status"]["userInfo"], json!({ "username": name, "groups": groups }));
}

#[tokio::test]
async fn a_review_says_whether_a_request_would_be_allowed() {
    let api = Api::start().await;
    let ann = reader(&api).await;
    for (verb, is_allowed) in [("list", true), ("delete", false)] {
        let question =
            json!({ "resourceAttributes": { "namespace": api.namespace, "verb": verb, "resource": "pods" } });
        let about_ann = with(question.clone(), json!({ "user": "ann", "groups": ["readers"] }));
        for (asker, kind, question) in [
            (&ann, "SelfSubjectAccessReview", &question),
            (&api, "SubjectAccessReview", &about_ann),
            (&api, "LocalSubjectAccessReview", &about_ann),
        ] {
            assert_eq!(
                asker.create(review(kind, question.clone())).await["status"]["allowed"],
                is_allowed,
                "{kind} {verb}"
            );
        }
    }
    for (path, is_allowed) in [("/apis/apps", true), ("/metrics", false)] {
        let question =
            review("SelfSubjectAccessReview", json!({ "nonResourceAttributes": { "verb": "get", "path": path } }));
        assert_eq!(ann.create(question).await["status"]["allowed"], is_allowed, "{path}");
    }
    ann.post(review("SelfSubjectAccessReview", json!({})))
        .await
        .invalid(&["spec.resourceAttributes: Invalid"], "exactly one");
    ann.post(review("SubjectAccessReview", json!({}))).await.refused(403, "Forbidden", "cannot create");
}

#[tokio::test]
async fn a_review_lists_a_users_rules() {
    let api = Api::start().await;
    let answer =
        reader(&api).await.create(review("SelfSubjectRulesReview", json!({ "namespace": api.namespace }))).await;
    let names = |resource: &str| {
        items(&answer["status"]["resourceRules"]).iter().any(|it| items(&it["resources"]).contains(&resource.into()))
    };
    assert!(names("pods") && !names("secrets"), "{answer}");
}

#[tokio::test]
async fn a_labelled_role_adds_its_rules_to_view() {
    let api = Api::start().await;
    let rule = json!({ "apiGroups": [api.namespace], "resources": ["widgets"], "verbs": ["get"] });
    let role = with(
        object("ClusterRole", &api.namespace),
        meta(json!({ "labels": { "rbac.authorization.k8s.io/aggregate-to-view": "true" } })),
    );
    api.create(api.tied(with(role, json!({ "rules": [rule] })))).await;
    api.until(&object("ClusterRole", "admin"), |admin| items(&admin["rules"]).contains(&rule)).await;
}
