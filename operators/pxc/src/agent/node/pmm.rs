//! What PMM's client runs once its own agent has started.

use std::{path::Path, process::Command};

use anyhow::{Context, ensure};

#[derive(clap::Args)]
pub(in crate::agent) struct Service {
    /// `mysql` or `haproxy`
    #[arg(long, env = "DB_TYPE")]
    kind: String,
    #[arg(long, env = "PMM_AGENT_SETUP_NODE_NAME")]
    name: String,
    #[arg(long, env = "PMM_ADMIN_CUSTOM_PARAMS", default_value = "", hide_env_values = true)]
    custom_parameters: String,
    #[arg(long, env = "DB_USER")]
    user: String,
    #[arg(long, env = "DB_PASSWORD", hide_env_values = true)]
    password: String,
    #[arg(long, env = "PMM_PREFIX", default_value = "")]
    prefix: String,
    #[arg(long, env = "CLUSTER_NAME")]
    cluster: String,
    #[arg(long, env = "POD_NAME")]
    host: String,
    #[arg(long, env = "DB_PORT")]
    port: u16,
    #[arg(long, env = "DB_ARGS", default_value = "")]
    database_arguments: String,
}

impl Service {
    /// Stops at the first call that fails.
    pub(super) fn register(&self, pmm_admin: &Path) -> anyhow::Result<()> {
        for (verb, arguments) in self.calls() {
            let status = Command::new(pmm_admin).arg(verb).args(arguments).status();
            let status = status.with_context(|| format!("could not run {}", pmm_admin.display()))?;
            ensure!(status.success(), "pmm-admin {verb} failed ({status})");
        }
        Ok(())
    }

    fn calls(&self) -> [(&'static str, Vec<String>); 3] {
        let mut add = vec![self.kind.clone()];
        add.extend(self.custom_parameters.split_whitespace().map(String::from));
        add.extend([
            "--metrics-mode=push".to_owned(),
            "--skip-connection-check".to_owned(),
            format!("--username={}", self.user),
            format!("--password={}", self.password),
            format!("--cluster={}{}", self.prefix, self.cluster),
        ]);
        if self.kind == "mysql" {
            add.extend([format!("--host={}", self.host), format!("--port={}", self.port)]);
            add.extend(self.database_arguments.split_whitespace().map(String::from));
        }
        add.push(self.name.clone());
        let annotate = vec![format!("--service-name={}", self.name), "Service restarted".to_owned()];
        [("status", vec!["--wait=10s".to_owned()]), ("add", add), ("annotate", annotate)]
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn service(kind: &str) -> Service {
        Service {
            kind: kind.into(),
            name: "ns-db-0".into(),
            custom_parameters: " --a=1  --b".into(),
            user: "monitor".into(),
            password: "two words".into(),
            prefix: "eu-".into(),
            cluster: "db".into(),
            host: "db-0".into(),
            port: 33062,
            database_arguments: "--query-source=perfschema".into(),
        }
    }

    #[rstest]
    #[case::proxy("haproxy", "")]
    #[case::database("mysql", "--host=db-0|--port=33062|--query-source=perfschema|")]
    fn it_waits_adds_and_annotates(#[case] kind: &str, #[case] address: &str) {
        let calls = service(kind).calls().map(|(verb, arguments)| format!("{verb}|{}", arguments.join("|")));
        let add = format!(
            "add|{kind}|--a=1|--b|--metrics-mode=push|--skip-connection-check|--username=monitor|\
             --password=two words|--cluster=eu-db|{address}ns-db-0"
        );
        assert_eq!(calls, ["status|--wait=10s", &add, "annotate|--service-name=ns-db-0|Service restarted"]);
    }

    #[test]
    fn it_stops_at_a_failure() {
        let error = service("mysql").register(Path::new("false")).unwrap_err();
        assert_eq!(error.to_string(), "pmm-admin status failed (exit status: 1)");
    }
}
