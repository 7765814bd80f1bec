//! What roles and bindings let a service account do.

use super::support::*;

fn rule(group: &str, resource: &str, verbs: &[&str]) -> Value {
    json!({ "apiGroups": [group], "resources": [resource], "verbs": verbs })
}

fn operator(api: &Api) -> Value {
    json!({ "kind": "ServiceAccount", "namespace": api.namespace, "name": "operator" })
}

/// Binds a role with this rule to `subject`, and returns the binding once it is in force for the account `operator`.
async fn bind(api: &Api, [role, binding]: [&str; 2], subject: Value, rule: Value) -> Value {
    // The real server learns of roles by a watch. The right to list Leases shows when it has.
    let rules = json!({ "rules": [rule, self::rule("coordination.k8s.io", "leases", &["list"])] });
    api.create(api.tied(with(object(role, &api.namespace), rules))).await;
    let role = json!({ "apiGroup": "rbac.authorization.k8s.io", "kind": role, "name": api.namespace });
    let binding = with(object(binding, &api.namespace), json!({ "roleRef": role, "subjects": [subject] }));
    let binding = api.create(api.tied(binding)).await;
    api.account("operator").until(&object("Lease", ""), |_| true).await;
    binding
}

/// The administrator, and an account with a Role of one rule. The Secret `a` exists.
async fn granted(rule: Value) -> (Api, Api) {
    let api = Api::start().await;
    api.create(secret("a")).await;
    bind(&api, ["Role", "RoleBinding"], operator(&api), rule).await;
    let account = api.account("operator");
    (api, account)
}

#[track_caller]
fn forbidden(reply: Reply, action: &str) {
    reply.refused(403, "Forbidden", &format!("cannot {action}"));
}

#[tokio::test]
async fn a_refusal_names_the_user_and_the_request_and_hides_whether_the_object_exists() {
    let message = r#"statefulsets.apps "db" is forbidden: User "system:serviceaccount:default:nobody" cannot get resource "statefulsets" in API group "apps" in the namespace "default""#;
    let details =
        Api::rehearse().await.account("nobody").get(&stateful_set(idle())).await.refused(403, "Forbidden", message);
    assert_eq!(details, json!({ "name": "db", "group": "apps", "kind": "statefulsets" }));
}

#[tokio::test]
async fn each_verb_is_granted_by_itself() {
    let (_api, account) = granted(rule("", "secrets", &["get", "update", "delete"])).await;
    let read = account.read(&secret("a")).await;
    forbidden(account.list("Secret").await, "list");
    forbidden(account.option("watch", true).list("Secret").await, "watch");
    forbidden(account.post(secret("b")).await, "create");
    forbidden(account.merge(&read, json!({})).await, "patch");
    forbidden(account.delete(&secret("")).await, "deletecollection");
    account.put(read.clone()).await.ok();
    account.delete(&read).await.ok();
}

#[tokio::test]
async fn a_rule_covers_only_its_resource_in_its_group() {
    let (_api, account) = granted(rule("", "events", &["*"])).await;
    account.list("Event").await.ok();
    forbidden(account.list("Secret").await, r#"list resource "secrets""#);
    let other_group = account.post(event(&account.namespace, json!({}))).await;
    forbidden(other_group, r#"create resource "events" in API group "events.k8s.io""#);
}

#[tokio::test]
async fn a_role_holds_only_in_its_namespace_and_for_its_subject() {
    let (api, account) = granted(rule("*", "*", &["*"])).await;
    account.list("StatefulSet").await.ok();
    forbidden(
        account.within("default").list("Pod").await,
        r#"list resource "pods" in API group "" in the namespace "default""#,
    );
    forbidden(account.within("").list("Pod").await, r#"list resource "pods" in API group "" at the cluster scope"#);
    forbidden(api.account("other").list("Pod").await, "list");
    forbidden(api.within("default").account("operator").within(&api.namespace).list("Pod").await, "list");
}

#[rstest]
#[case::by_a_role_binding_in_one_namespace("RoleBinding", 403)]
#[case::by_a_cluster_role_binding_everywhere("ClusterRoleBinding", 200)]
#[tokio::test]
async fn a_cluster_role_is_granted(#[case] binding: &str, #[case] elsewhere: u16) {
    let api = Api::start().await;
    bind(&api, ["ClusterRole", binding], operator(&api), rule("", "services", &["list"])).await;
    api.account("operator").list("Service").await.ok();
    api.account("operator").within("").list("Service").await.with_code(elsewhere);
}

#[rstest]
#[case::group("Group", "system:serviceaccounts:NAMESPACE")]
#[case::user("User", "system:serviceaccount:NAMESPACE:operator")]
#[tokio::test]
async fn an_account_is_also_known_as_a(#[case] kind: &str, #[case] name: &str) {
    let api = Api::start().await;
    let subject = json!({ "kind": kind, "name": name.replace("NAMESPACE", &api.namespace) });
    let binding = bind(&api, ["Role", "RoleBinding"], subject, rule("", "secrets", &["list"])).await;
    assert_eq!(binding["subjects"][0]["apiGroup"], "rbac.authorization.k8s.io");
    api.account("operator").list("Secret").await.ok();
}

#[tokio::test]
async fn resource_names_allow_a_list_of_that_name_and_no_creation() {
    let (_api, account) = granted(with(rule("", "secrets", &["*"]), json!({ "resourceNames": ["a"] }))).await;
    account.get(&secret("a")).await.ok();
    assert_eq!(account.fields("metadata.name=a").names("Secret").await, ["a"]);
    forbidden(account.get(&secret("b")).await, "get");
    forbidden(account.list("Secret").await, "list");
    forbidden(account.post(secret("a")).await, "create");
}

#[tokio::test]
async fn a_subresource_is_granted_apart_from_its_resource() {
    let (api, account) = granted(rule("apps", "statefulsets/scale", &["get"])).await;
    let set = api.create(stateful_set(idle())).await;
    account.sub("scale").get(&set).await.ok();
    forbidden(account.get(&set).await, r#"get resource "statefulsets" in"#);
    forbidden(account.sub("status").get(&set).await, r#"get resource "statefulsets/status""#);
}

#[tokio::test]
async fn the_right_to_delete_is_not_the_right_to_evict() {
    let (_api, account) = granted(rule("", "pods", &["*"])).await;
    forbidden(account.evict(&parked_pod("a"), json!({})).await, r#"create resource "pods/eviction" in API group """#);
}

#[tokio::test]
async fn an_apply_that_creates_needs_that_right_too() {
    let (_api, account) = granted(rule("", "secrets", &["patch"])).await;
    account.apply("m", secret("a")).await.ok();
    account.apply("m", secret("b")).await.refused(403, "Forbidden", r#"secrets "b" is forbidden"#);
}

#[tokio::test]
async fn an_update_that_creates_needs_that_right_too() {
    let (_api, account) = granted(rule("coordination.k8s.io", "leases", &["update"])).await;
    account.put(lease(json!({}))).await.refused(403, "Forbidden", r#"leases.coordination.k8s.io "lock" is forbidden"#);
}

#[tokio::test]
async fn a_right_goes_with_its_binding() {
    let (api, account) = granted(rule("", "secrets", &["list"])).await;
    api.delete(&object("RoleBinding", &api.namespace)).await.ok();
    forbidden(eventually(async || account.list("Secret").await, |reply| reply.code != 200).await, "list");
}

const ESCALATION: &str = "is attempting to grant RBAC permissions not currently held";

fn role(name: &str, rule: Value) -> Value {
    with(object("Role", name), json!({ "rules": [rule] }))
}

fn wide_role() -> Value {
    role("wide", rule("", "secrets", &["get"]))
}

fn binding_of(api: &Api, role: &str) -> Value {
    with(
        object("RoleBinding", role),
        json!({ "roleRef": { "kind": "Role", "name": role }, "subjects": [operator(api)] }),
    )
}

#[tokio::test]
async fn an_account_can_grant_only_what_it_holds() {
    let (api, account) = granted(rule("rbac.authorization.k8s.io", "*", &["create", "patch"])).await;
    let held = account.create(role("held", rule("coordination.k8s.io", "leases", &["list"]))).await;
    account.create(binding_of(&api, "held")).await;
    let every_verb = json!({ "rules": [rule("coordination.k8s.io", "leases", &["*"])] });
    account.merge(&held, every_verb).await.refused(403, "Forbidden", ESCALATION);
    account.post(wide_role()).await.refused(403, "Forbidden", ESCALATION);
    account.post(binding_of(&api, "wide")).await.refused(404, "NotFound", r#""wide" not found"#);
    let wide = api.create(wide_role()).await;
    account.post(binding_of(&api, "wide")).await.refused(403, "Forbidden", ESCALATION);
    account.merge(&wide, meta(json!({ "ownerReferences": [reference(&held)] }))).await.ok();
}

#[tokio::test]
async fn the_verbs_escalate_and_bind_lift_that_limit() {
    let (api, account) = granted(rule("rbac.authorization.k8s.io", "*", &["create", "escalate", "bind"])).await;
    account.create(wide_role()).await;
    account.create(binding_of(&api, "wide")).await;
}
