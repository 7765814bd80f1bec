//! The `render` command. It reads Secrets and ConfigMaps from the same file instead of from a cluster, and leaves out
//! the generated Secrets, whose passwords are random.

use kube::Resource;
use quorate_common::{FieldError, Rendering, neighbours_of_kind};
use serde_json::Value;

use crate::{
    Settings,
    crd::{Ndb, Spec},
    engine::{NO_KEY, NodeType},
    names::Names,
    notes,
    observe::Observed,
    plan,
    resources::{self, Cluster},
    snapshot::Snapshot,
    validate,
};

/// A placeholder. The real key id is derived from the operator's password.
const KEY_ID: &str = "unknown";

pub(crate) fn render(ndb: &Ndb, neighbours: &[Value], settings: &Settings) -> Result<Rendering, Vec<FieldError>> {
    let mut spec = validate::spec(ndb)?.tidied();
    let forbidden = validate::creation(&spec);
    if !forbidden.is_empty() {
        return Err(forbidden);
    }
    let (secrets, config_maps) = (neighbours_of_kind(neighbours)?, neighbours_of_kind(neighbours)?);
    let observed = Observed { secrets, config_maps, ..Observed::default() };
    let resolved = plan::resolve(&without_absent_references(&spec, &observed)?, &observed)?.spec;
    if let Some(servers) = &mut spec.mysql_node {
        servers.init_scripts.retain(|name, _| !observed.config_maps.contains_key(name));
        servers.init_scripts.extend(resolved.servers().init_scripts.clone());
    }
    let key_id = if spec.tde_secret_name.is_some() { KEY_ID } else { NO_KEY };
    let snapshot = Snapshot::first(1, spec, key_id.to_owned(), settings);
    let owner = ndb.controller_owner_ref(&()).unwrap_or_default();
    let (names, volumes) = (Names::of(ndb), plan::data_volumes(ndb, &observed));
    let cluster = Cluster { owner, volumes, ..Cluster::new(&names, &snapshot) };
    let sets = NodeType::ALL.map(|node_type| resources::stateful_set(&cluster, node_type));
    let users = quorate_accounts::mistakes(validate::spec(ndb)?.users.as_ref(), crate::accounts::RESERVED);
    Ok(Rendering {
        children: plan::companions(&cluster, settings).into_iter().chain(sets).collect(),
        notes: notes::of(ndb, &observed).into_iter().map(|note| note.message).collect(),
        errors: users.iter().map(ToString::to_string).collect(),
    })
}

/// Leaves out the Secrets and ConfigMaps that are not in the file, because those may well be in the cluster. Fails if
/// the pods cannot be built without one.
fn without_absent_references(spec: &Spec, observed: &Observed) -> Result<Spec, Vec<FieldError>> {
    let mut spec = spec.clone();
    spec.tde_secret_name.take_if(|name| !observed.secrets.contains_key(name));
    let Some(servers) = &mut spec.mysql_node else { return Ok(spec) };
    servers.root_password_secret_name.take_if(|name| !observed.secrets.contains_key(name));
    let is_absent = |name: &String| !observed.config_maps.contains_key(name);
    if let Some((name, _)) = servers.init_scripts.iter().find(|(name, keys)| keys.is_empty() && is_absent(name)) {
        let remedy = "list the keys, or put the ConfigMap in the same file";
        return Err(vec![FieldError::new(format!("spec.mysqlNode.initScripts.{name}"), remedy)]);
    }
    servers.init_scripts.retain(|name, _| !is_absent(name));
    Ok(spec)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::fixtures::{resource, yaml};

    const ROOT: &str = "mysqlNode: {rootPasswordSecretName: root}";

    #[rstest]
    #[case::a_secret_in_the_cluster(ROOT, "[]", Ok(""))]
    #[case::a_line_break(
        ROOT,
        r#"[{kind: Secret, metadata: {name: root}, stringData: {password: "a\n"}}]"#,
        Ok("line break")
    )]
    #[case::no_key(ROOT, "[{kind: Secret, metadata: {name: root}}]", Err("has no text under the key password"))]
    #[case::a_path("dataNode: {config: {FileSystemPath: /tmp}}", "[]", Err("spec.dataNode.config.FileSystemPath"))]
    fn it_says_what_the_operator_would(
        #[case] spec: &str,
        #[case] neighbours: &str,
        #[case] expected: Result<&str, &str>,
    ) {
        let rendered =
            render(&resource(&format!("spec: {{{spec}}}")), &yaml::<Vec<_>>(neighbours), &Settings::default());
        match (rendered.map(|it| it.notes.concat()), expected) {
            (Ok(notes), Ok(words)) => assert!(notes.contains(words) && notes.is_empty() == words.is_empty(), "{notes}"),
            (Err(errors), Err(words)) => assert!(errors[0].to_string().contains(words), "{errors:?}"),
            (found, _) => panic!("{found:?}"),
        }
    }
}
