//! A cluster with what its user supplies: a certificate from an intermediate authority, a first database and account,
//! and a configuration for HAProxy.

use std::collections::BTreeMap;

use anyhow::Result;
use quorate_e2e::{chain_with_intermediate, in_namespace, served_by};
use serde_json::json;

use super::database::{Database, READERS, WRITER, example};
use crate::mysql::COMMAND_DENIED;

const PASSWORD: &str = r"it's \ here";

#[tokio::test]
async fn a_users_certificate_account_and_proxy_configuration_are_used_or_refused_by_name() -> Result<()> {
    in_namespace("pxc-supplied", async |namespace| {
        let certificate = BTreeMap::from(chain_with_intermediate(&["db-pxc", WRITER, READERS])?);
        let first = json!({"MYSQL_DATABASE": "my_shop\n", "MYSQL_USER": "o'neil", "MYSQL_PASSWORD": PASSWORD});
        for (name, data) in
            [("db-ssl", json!(certificate)), ("db-ssl-internal", json!(certificate)), ("db-env-vars-pxc", first)]
        {
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
            namespace.apply(&secret).await?;
        }
        // Two of the three nodes start from a state transfer.
        let db = Database::start_from(namespace, example()?).await?;

        let root = db.through(WRITER).await?;
        root.execute("CREATE DATABASE myXshop").await?;
        let user = root.with_account("o'neil", PASSWORD);
        user.execute("CREATE TABLE my_shop.orders (n INT PRIMARY KEY)").await?;
        user.is_denied("CREATE TABLE myXshop.orders (n INT PRIMARY KEY)", COMMAND_DENIED).await?;
        for node in db.nodes().await? {
            let query = "SELECT CAST(CONVERT_TZ('2030-07-01 12:00', 'UTC', 'Europe/Berlin') AS CHAR)";
            assert_eq!(db.directly(&node).await?.value(query).await?, "2030-07-01 14:00:00");
        }

        let refused = async {
            db.patch_spec(json!({"haproxy": {"configuration": "global\n  nonsense 1"}})).await?;
            db.reports("unknown keyword 'nonsense'").await
        };
        db.sparing(&["db-haproxy-0", "db-pxc"], refused).await?;
        assert_eq!(served_by(namespace, WRITER).await?, ["db-haproxy-0"]);
        db.patch_spec(json!({"haproxy": {"configuration": null}})).await?;
        db.settled().await
    })
    .await
}
