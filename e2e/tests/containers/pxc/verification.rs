//! Which nodes a proxy trusts with its password.

use std::time::Duration;

use anyhow::Result;
use tokio::time::sleep;

use super::{
    database::{Database, MONITOR_PASSWORD},
    pod::{PASSWORD_FILE, Pod, Template},
    settings::shows,
};
use crate::lab::{Lab, PATIENCE, shell, within};

const AUTHORITY_FILE: &str = "/etc/mysql/mysql-users-secret/ca.crt";
const ONE_IS_OFF: &str = r#"proxy="galera-replica-nodes",server="db-pxc-1",state="MAINT"} 1"#;
const SEVERAL_CHECKS: Duration = Duration::from_secs(4);

#[tokio::test]
async fn a_node_under_another_authority_gets_no_login_and_no_traffic() -> Result<()> {
    let lab = Lab::new().await?;
    let [zero, one] = Database::several(&lab).await?;
    one.execute("SET GLOBAL userstat = ON").await?;
    let authority = shell(&zero.container, "cat /tmp/ca.crt").await?;
    let files = [(PASSWORD_FILE, MONITOR_PASSWORD), (AUTHORITY_FILE, &authority)];
    let pod = Pod::start(&lab, Template { files: &files, ..Template::default() }).await?;
    pod.list(&[&zero, &one])?;
    within(PATIENCE, async || pod.has_servers(&[&zero, &one]).await).await?;

    // First it would take a login without TLS, and then it insists on its own certificate.
    for insists in [false, true] {
        one.execute(&format!("SET GLOBAL require_secure_transport = {insists}")).await?;
        sleep(SEVERAL_CHECKS).await;
        shows(&pod, ONE_IS_OFF).await?;
        within(PATIENCE, async || pod.reads_from(&[&zero]).await).await?;
    }
    let logins = "SELECT COUNT(*) FROM information_schema.user_statistics WHERE user = 'monitor'";
    assert_eq!(shell(&one.container, &format!("mariadb -S /tmp/mysql.sock -u app -Ne \"{logins}\"")).await?, "0");

    // The checks of the node that is trusted use TLS.
    zero.execute("ALTER USER monitor REQUIRE SSL").await?;
    sleep(SEVERAL_CHECKS).await;
    pod.writes_to(&zero).await?;
    shell(&pod.haproxy, "/usr/local/bin/readiness-check.sh").await.map(drop)
}
