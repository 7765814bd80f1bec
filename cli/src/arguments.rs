//! The command line. Doc comments here are what `--help` shows.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::SignedDuration;

/// Looks after Quorate's databases and merged Services.
///
/// NAME is a resource's name, or KIND/NAME with one of the kinds rsm, pxc, ndb and svcmergerobj.
#[derive(Parser)]
#[command(name = "kubectl-quorate", bin_name = "kubectl quorate", version)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub connection: Connection,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Connection")]
pub(crate) struct Connection {
    /// The namespace, in place of the context's.
    #[arg(short, long, global = true)]
    pub namespace: Option<String>,
    /// The context of the kubeconfig.
    #[arg(long, global = true)]
    pub context: Option<String>,
    /// The kubeconfig, in place of KUBECONFIG or ~/.kube/config.
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show a resource on one screen, with what is wrong and what to do. With no name, show a line for each.
    Status(Status),
    /// Open a client on a server that takes writes.
    Sql(Sql),
    /// Move an RSM's leader, or a Galera cluster's writer.
    Switchover(Switchover),
    /// Replace every pod, in the order of a rolling update.
    Restart(Restart),
    /// Delete a member's volume, and have it copy the data from the others.
    Rebuild(Rebuild),
    /// Take a backup.
    Backup(Backup),
    /// Restore a backup, or recover an RSM from one member.
    Restore(Restore),
    /// Print the logs of the members and the operator's lines about them, in the order of time.
    Logs(Logs),
    /// Write an archive for a bug report, without the values of Secrets.
    Report(Report),
    /// Print the script that completes kubectl-quorate in a shell.
    Completion { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Status {
    /// The resource.
    pub name: Option<String>,
    /// List the resources of every namespace.
    #[arg(short = 'A', long, conflicts_with = "name")]
    pub all_namespaces: bool,
    /// Print the same facts for a program.
    #[arg(short, long)]
    pub output: Option<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    Json,
    Yaml,
}

#[derive(Args)]
pub(crate) struct Sql {
    /// The resource.
    pub name: String,
    /// Log in as this account of spec.users, and not as root.
    #[arg(short, long)]
    pub user: Option<String>,
    /// Arguments for the MySQL client. For an RSM, the command to run in the leader's pod.
    #[arg(last = true)]
    pub arguments: Vec<String>,
}

#[derive(Args)]
pub(crate) struct Waiting {
    /// Return once the request is made.
    #[arg(long)]
    pub no_wait: bool,
    /// Stop following after this time, such as 90s or 2h. The operator goes on.
    #[arg(long, conflicts_with = "no_wait", value_name = "TIME")]
    pub timeout: Option<SignedDuration>,
}

#[derive(Args)]
pub(crate) struct Switchover {
    /// The resource.
    pub name: String,
    /// The new leader or writer. By default the operator chooses.
    pub pod: Option<String>,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Restart {
    /// The resource.
    pub name: String,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Rebuild {
    /// The resource.
    pub name: String,
    /// The member.
    pub pod: String,
    /// Do not ask for confirmation.
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Backup {
    /// The resource.
    pub name: String,
    /// One of spec.backup.storages. It is needed only if there are several.
    #[arg(long)]
    pub storage: Option<String>,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Restore {
    /// The resource.
    pub name: String,
    /// The Backup to restore.
    #[arg(long, required_unless_present = "from_pod")]
    pub backup: Option<String>,
    /// For pxc, apply the archived logs too: up to "latest", or up to a time such as "2030-01-31 23:59:00" in UTC.
    #[arg(long, requires = "backup", value_name = "TIME")]
    pub until: Option<String>,
    /// For an RSM that has lost its quorum, the member from which to found it again.
    #[arg(long, conflicts_with = "backup", value_name = "POD")]
    pub from_pod: Option<String>,
    /// Do not ask for confirmation.
    #[arg(long)]
    pub yes: bool,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Logs {
    /// The resource.
    pub name: String,
    /// Only the lines of this last span of time, such as 10m.
    #[arg(long, value_name = "TIME", default_value = "1h")]
    pub since: SignedDuration,
}

#[derive(Args)]
pub(crate) struct Report {
    /// The resource.
    pub name: String,
    /// The archive, which must not exist yet. By default it is named after the resource and the time.
    #[arg(short, long)]
    pub file: Option<PathBuf>,
}
