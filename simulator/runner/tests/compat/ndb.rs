//! Runs the ndb operator, and the model of NDB, on each of the original's manifests.

use serde_json::{Value, json};

use crate::{entries, play, read, schema, upstream};

const CRD: &str = "ndb/mysql.oracle.com_ndbclusters.yaml";

#[test]
fn the_crd_takes_every_field_of_the_original() {
    let (original, ours) = (&read(CRD)[0], json!(quorate_ndb::crds()[0]));
    // Without data nodes the original's webhook fails.
    assert_eq!(schema::differences(original, &ours), [".spec requires \"dataNode\""]);

    let [original, ours] = [original, &ours].map(|crd| &crd["spec"]["versions"][0]);
    assert_eq!(original["subresources"], ours["subresources"]);
    let columns = |version: &Value| -> Vec<_> {
        let columns = version["additionalPrinterColumns"].as_array().unwrap();
        columns.iter().map(|column| json!([column["name"], column["type"], column["jsonPath"]])).collect()
    };
    // Ours adds columns after the original's, so that scripts which read them by position keep working.
    let (original, ours) = (columns(original), columns(ours));
    assert!(ours.starts_with(&original), "{ours:?} does not start with {original:?}");
}

#[test]
fn every_manifest_is_stored_as_written_and_becomes_up_to_date() {
    let files: Vec<_> = entries("ndb").into_iter().filter(|file| file.ends_with(".yaml") && file != CRD).collect();
    assert!(!files.is_empty(), "there are no manifests in ndb");
    for file in files {
        let cluster = read(&file).into_iter().find(|object| object["kind"] == "NdbCluster").unwrap();
        let (name, spec) = (format!("ndb/{}", cluster["metadata"]["name"].as_str().unwrap()), &cluster["spec"]);
        let all_of = |section: &str| format!("Ready:{0}/{0}", spec[section]["nodeCount"].as_i64().unwrap_or(1));
        let status = json!({"readyDataNodes": all_of("dataNode"), "readyMySQLServers": all_of("mysqlNode")});
        let steps = json!([
            {"apply": upstream(&file)},
            {"expect": name, "is": "UpToDate", "has": {"spec": spec, "status": status}},
            {"expect": name, "is": "Available"},
            {"expect": "quiet", "for": "2m"},
        ]);
        let scenario = json!({"description": format!("The original's {file}, unchanged."), "steps": steps});
        play(&file.replace('/', "-"), &scenario.to_string());
    }
}
