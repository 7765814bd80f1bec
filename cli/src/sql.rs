//! `sql`. It leaves the terminal to `kubectl exec`.
//!
//! A command line shows in the list of processes and in the API server's audit log. So the password travels on standard
//! input into a file of the pod, which a second command reads and removes.

use std::{
    io::{self, IsTerminal, Write},
    process::{Command, ExitCode, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1::Secret;

use crate::{arguments::Sql, kind::Kind, resource::Resource, session::Session};

const STORE: &str = r#"file=$(mktemp) && cat >"$file" && printf %s "$file""#;
/// The dot keeps the shell from dropping a line break at the end of the password.
const CLIENT: &str = r#"MYSQL_PWD=$(cat "$1" && echo .); rm -f "$1"; shift
export MYSQL_PWD="${MYSQL_PWD%.}"
exec "$(command -v mariadb || command -v mysql)" --default-character-set=utf8mb4 "$@""#;

pub(crate) async fn open(session: &Session, options: &Sql) -> Result<ExitCode> {
    let resource = session.find(&options.name).await?;
    ensure!(resource.kind != Kind::SvcMergerObj, "{resource} is not a database");
    let pod = resource
        .writable_pod()
        .with_context(|| format!("no member of {resource} takes writes; its status says why"))?;
    let flags = if io::stdin().is_terminal() && io::stdout().is_terminal() { "-it" } else { "-i" };
    let mut command = exec(session, pod, flags);
    if resource.kind == Kind::Rsm {
        ensure!(
            options.user.is_none() && !options.arguments.is_empty(),
            "for an RSM, give its client after --, and no --user"
        );
    } else {
        let file = store(exec(session, pod, "-i"), &password(session, &resource, options.user.as_deref()).await?)?;
        command.args([
            "sh",
            "-c",
            CLIENT,
            "sh",
            &file,
            &format!("--user={}", options.user.as_deref().unwrap_or("root")),
        ]);
        command.args((resource.kind == Kind::Pxc).then_some("--socket=/tmp/mysql.sock"));
    }
    let status = command.args(&options.arguments).status().context("could not run kubectl")?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// Returns `kubectl exec` up to the command that it is to run in the pod's first container.
fn exec(session: &Session, pod: &str, flags: &str) -> Command {
    let mut command = Command::new("kubectl");
    command.args(session.connection.kubeconfig.iter().flat_map(|path| ["--kubeconfig".as_ref(), path.as_os_str()]));
    command.args(session.connection.context.iter().flat_map(|context| ["--context", context]));
    command.args(["--namespace", &session.namespace, "exec", "--quiet", flags, pod, "--"]);
    command
}

async fn password(session: &Session, resource: &Resource, user: Option<&str>) -> Result<Vec<u8>> {
    let named = resource.spec()["mysqlNode"]["rootPasswordSecretName"].as_str().filter(|name| !name.is_empty());
    let (secret, key) = match (user.filter(|user| *user != "root"), resource.kind) {
        (Some(user), _) => {
            match resource.status.users.iter().find(|it| it.name == user).and_then(|it| it.secret_name.clone()) {
                Some(secret) => (secret, "password"),
                None => bail!("{resource} has no connection Secret for {user}; add the account to spec.users"),
            }
        }
        (None, Kind::Pxc) => (format!("internal-{}", resource.name), "root"),
        (None, _) => (named.map_or(format!("{}-mysqld-root-password", resource.name), str::to_owned), "password"),
    };
    let value = session.typed::<Secret>().get(&secret).await?.data.and_then(|mut data| data.remove(key));
    Ok(value.with_context(|| format!("Secret {secret} has no key {key}"))?.0)
}

/// Writes the password into a new file of the pod that only its user can read, and returns the file's path.
fn store(mut exec: Command, password: &[u8]) -> Result<String> {
    exec.args(["sh", "-c", STORE]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = exec.spawn().context("could not run kubectl")?;
    let sent = child.stdin.take().context("kubectl has no standard input")?.write_all(password);
    let output = child.wait_with_output()?;
    ensure!(output.status.success() && sent.is_ok(), "kubectl exec has failed");
    Ok(String::from_utf8(output.stdout)?)
}
