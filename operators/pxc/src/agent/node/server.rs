//! Runs MariaDB's or Percona's programs to initialise a database, recover a position, and serve.

use quorate_agent::children::{Child, Children, relay};
use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, bail, ensure};
use parking_lot::Mutex;

use super::{
    backup::{LOG_INDEX, LOG_NAME},
    files, first_objects,
    grastate::recovered_position,
    option_check,
    options::Options,
    peers::{self, Peer},
    pod::Pod,
    trial,
    volume::Start,
};
use crate::{
    agent::mounted_passwords,
    engine::Position,
    layout,
    sql::{Flavour, first_time_zones},
};

/// The last two lines lift the user's limits, which are meant for clients. The server is stopped cleanly or thrown away,
/// so it need not flush each commit.
const ISOLATED: &str = "--wsrep-provider=none --skip-networking --event-scheduler=OFF --skip-log-bin
    --loose-require-secure-transport=OFF --read-only=OFF --init-connect= --wait-timeout=31536000
    --max-allowed-packet=1G --innodb-flush-log-at-trx-commit=0";

pub(super) struct Server {
    flavour: Flavour,
    children: Children,
    /// The arguments of the last trial that succeeded, which need not be tried again.
    passed_trial: Mutex<Vec<String>>,
}

impl Server {
    /// Finds the server in this image. MariaDB is tried first, because its image also has a `mysqld`.
    pub(super) fn find(children: Children) -> anyhow::Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let is_there = |flavour: &Flavour| std::env::split_paths(&path).any(|at| at.join(program(*flavour)).is_file());
        let flavour = [Flavour::MariaDb, Flavour::Percona].into_iter().find(is_there);
        let flavour = flavour.context("pxc.image has neither mariadbd nor mysqld; name an image of a Galera server")?;
        Ok(Self { flavour, children, passed_trial: Mutex::default() })
    }

    /// Fails if this is Percona's 5.7, which has neither an admin port nor Galera 4.
    pub(super) async fn check_version(&self) -> anyhow::Result<()> {
        if self.flavour == Flavour::MariaDb {
            return Ok(());
        }
        refuse_old_version(&self.version().await?)
    }

    /// Returns the server's version, such as `8.0.36-28.1`.
    pub(super) async fn version(&self) -> anyhow::Result<String> {
        let mut command = Command::new(program(self.flavour));
        command.args(["--no-defaults", "--version"]).stdout(File::create(files::VERSION)?);
        self.children.run("asking for the version", &mut command).await?;
        Ok(version_in(&fs::read_to_string(files::VERSION)?).to_owned())
    }

    /// Whether the server can keep the logs that point-in-time recovery needs.
    pub(super) fn has_pitr(&self) -> bool {
        self.flavour == Flavour::MariaDb
    }

    /// Writes the option file that every other step reads, and fails with [`option_check::BadOptions`] if the server
    /// would not start with it.
    pub(super) async fn configure(&self, pod: &Pod, peers: &[Peer], gtids: bool) -> anyhow::Result<()> {
        option_check::copy_corrected(Path::new(layout::USER_CONFIG), Path::new(files::USER_OPTIONS))?;
        let includes = [layout::AUTO_CONFIG, files::USER_OPTIONS].into_iter().filter(|at| Path::new(at).is_dir());
        let options =
            Options { pod, flavour: self.flavour, gtids, writer: peers::writer(peers), includes: includes.collect() };
        let adjustable = options.adjustable()?;
        fs::write(files::OPTIONS, &adjustable)?;
        // The server's own tool resolves groups, quoting and includes exactly as the server will.
        let groups: &[_] = match self.flavour {
            Flavour::MariaDb => &["--mysqld"],
            Flavour::Percona => &["mysqld", "server", "mysqld-8.0", "mysqld-8.4"],
        };
        let mut print = Command::new("my_print_defaults");
        print.arg(defaults_file()).args(groups).stdout(File::create(files::PRINTED_OPTIONS)?);
        self.children.run("reading pxc.configuration", &mut print).await?;
        let printed = String::from_utf8_lossy(&fs::read(files::PRINTED_OPTIONS)?).into_owned();
        let addresses = Vec::from_iter(peers.iter().map(|peer| peer.address));
        fs::write(files::OPTIONS, adjustable + &options.fixed(&printed, &addresses)?)?;
        files::follow_transfer_password()?;
        option_check::check(&self.children, self.flavour, || with_options(Command::new(program(self.flavour)))).await?;
        if self.flavour == Flavour::MariaDb
            && let Some(arguments) = trial::arguments(&printed, &options.provider_options(&printed))
            && arguments != *self.passed_trial.lock()
        {
            trial::run(&self.children, || trial_server(&arguments)).await?;
            *self.passed_trial.lock() = arguments;
        }
        Ok(())
    }

    /// Creates a database with its accounts in `directory`. No port is open meanwhile.
    pub(super) async fn initialise(&self, directory: &Path) -> anyhow::Result<()> {
        let mut statements = self.flavour.create_accounts(&mounted_passwords()?);
        statements.extend(first_objects::statements(|name| std::env::var(name).ok())?);
        statements.extend(first_time_zones());
        fs::write(files::ACCOUNTS, statements.join(";\n") + ";\n")?;
        let mut command = initialise(self.flavour, directory);
        // MariaDB's script prints advice on setting a password, and its server's log with it.
        let made = self.children.run("making the first database", command.stdout(Stdio::null())).await;
        fs::remove_file(files::ACCOUNTS)?;
        made
    }

    /// Recovers the position from InnoDB's files.
    pub(super) async fn recover(&self) -> anyhow::Result<Position> {
        fs::write(files::RECOVERY_LOG, "")?;
        let mut command = recover(self.flavour);
        // The logs decide which transactions are committed, even if the next server is to keep none.
        command.args(Path::new(layout::DATA).join(LOG_INDEX).exists().then(|| format!("--log-bin={LOG_NAME}")));
        let ran = self.children.run("the recovery run", &mut command).await;
        let log = fs::read(files::RECOVERY_LOG)?;
        match (ran, recovered_position(&String::from_utf8_lossy(&log))) {
            (Ok(()), Some(position)) => Ok(position),
            (ran, _) => {
                let failure = ran.err().map_or("the recovery run named no position:".into(), |error| error.to_string());
                bail!("{failure}\n{}", relay(log.as_slice(), io::stderr()))
            }
        }
    }

    pub(super) fn start(&self, position: &Position, start: Start) -> anyhow::Result<Child> {
        let hook = Path::new(layout::HOOK_SCRIPT).join("hook.sh");
        self.children.spawn(&mut serve(self.flavour, position, start, hook.is_file().then_some(&hook)))
    }

    /// Returns a server with no network, Galera or scheduled events, which first runs [`files::ACCOUNTS`].
    pub(super) fn isolated(&self) -> Command {
        let mut command = with_options(Command::new(program(self.flavour)));
        command.args([format!("--init-file={}", files::ACCOUNTS), format!("--socket={}", files::SOCKET)]);
        command.args(ISOLATED.split_whitespace()).args(
            match self.flavour {
                Flavour::MariaDb => {
                    "--wsrep-on=OFF --extra-port=0 --skip-ssl --skip-slave-start --max-statement-time=0"
                }
                Flavour::Percona => {
                    "--admin-address= --loose-mysqlx=OFF --loose-skip-replica-start --super-read-only=OFF"
                }
            }
            .split_whitespace(),
        );
        // The Job may have less memory than the nodes, for which the user's options are meant.
        let limit =
            fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse::<u64>().ok());
        command.args(limit.map(|bytes| format!("--innodb-buffer-pool-size={}", bytes / 2)));
        command
    }
}

fn program(flavour: Flavour) -> &'static str {
    match flavour {
        Flavour::MariaDb => "mariadbd",
        Flavour::Percona => "mysqld",
    }
}

/// `printed` is the output of `mysqld --version`, such as `mysqld  Ver 8.0.36-28.1 for Linux`.
fn version_in(printed: &str) -> &str {
    printed.split_whitespace().skip_while(|word| *word != "Ver").nth(1).unwrap_or_default()
}

fn refuse_old_version(version: &str) -> anyhow::Result<()> {
    let is_old = version.split('.').next().and_then(|major| major.parse::<u32>().ok()).is_some_and(|major| major < 8);
    ensure!(!is_old, "pxc.image has server {version}, and the volume is untouched; name an image of 8.0 or later");
    Ok(())
}

fn defaults_file() -> String {
    format!("--defaults-file={}", files::OPTIONS)
}

/// Both servers refuse to run as root without this argument.
fn allow_root() -> Option<&'static str> {
    rustix::process::geteuid().is_root().then_some("--user=root")
}

fn with_options(mut command: Command) -> Command {
    command.arg(defaults_file()).args(allow_root());
    command
}

fn trial_server(arguments: &[String]) -> Command {
    let mut command = Command::new(program(Flavour::MariaDb));
    command.arg("--no-defaults").args(allow_root()).args(arguments);
    command
}

fn initialise(flavour: Flavour, directory: &Path) -> Command {
    let (program, accounts_flag, flags): (_, _, &[_]) = match flavour {
        Flavour::MariaDb => (
            "mariadb-install-db",
            "--extra-file",
            &[
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--skip-name-resolve",
                "--wsrep-on=OFF",
                "--skip-log-bin",
                // The `mysql` schema has Aria tables, which the script cannot create while InnoDB is enforced.
                "--enforce-storage-engine=",
            ],
        ),
        Flavour::Percona => ("mysqld", "--init-file", &["--initialize-insecure", "--wsrep-provider=none"]),
    };
    let mut command = with_options(Command::new(program));
    command.arg(format!("--datadir={}", directory.display())).arg(format!("{accounts_flag}={}", files::ACCOUNTS));
    // A named zone is unknown until the init file has run.
    command.arg("--default-time-zone=SYSTEM").args(flags);
    command
}

fn recover(flavour: Flavour) -> Command {
    let mut command = with_options(Command::new(program(flavour)));
    command.args(["--wsrep-recover", "--skip-networking"]).arg(format!("--log-error={}", files::RECOVERY_LOG));
    command.args((flavour == Flavour::Percona).then_some("--log-error-verbosity=3"));
    command
}

fn serve(flavour: Flavour, position: &Position, start: Start, hook: Option<&Path>) -> Command {
    let mut command = Command::new(if hook.is_some() { "bash" } else { program(flavour) });
    if let Some(hook) = hook {
        // The hook is sourced, so that the server gets the variables that it exports.
        command.args(["-c", r#"source "$0"; exec "$@""#]).arg(hook).arg(program(flavour));
    }
    let mut command = with_options(command);
    if matches!(position, Position::At { .. }) && start != (Start::Bootstrap { new_history: true }) {
        command.arg(format!("--wsrep-start-position={position}"));
    }
    command.args((start != Start::Join).then_some("--wsrep-new-cluster"));
    command
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// Returns the command line without the arguments that every command has.
    fn line(command: &Command) -> String {
        let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_str().unwrap());
        words.filter(|word| *word != "--user=root" && *word != defaults_file()).collect::<Vec<_>>().join(" ")
    }

    #[rstest]
    #[case::an_empty_joiner(Position::Empty, Start::Join, "mysqld")]
    #[case::a_joiner(Position::new("a", 5), Start::Join, "mysqld --wsrep-start-position=a:5")]
    #[case::the_same_history(
        Position::new("a", 5),
        Start::Bootstrap { new_history: false },
        "mysqld --wsrep-start-position=a:5 --wsrep-new-cluster"
    )]
    #[case::a_new_history(Position::new("a", 5), Start::Bootstrap { new_history: true }, "mysqld --wsrep-new-cluster")]
    fn only_an_order_starts_a_cluster(#[case] position: Position, #[case] start: Start, #[case] expected: &str) {
        assert_eq!(line(&serve(Flavour::Percona, &position, start, None)), expected);
    }

    #[test]
    fn percona_initialises_without_galera_and_recovers_verbosely() {
        let expected = "mysqld --datadir=/new --init-file=/tmp/pxc-agent/accounts.sql --default-time-zone=SYSTEM \
                        --initialize-insecure --wsrep-provider=none";
        assert_eq!(line(&initialise(Flavour::Percona, Path::new("/new"))), expected);
        assert!(line(&recover(Flavour::Percona)).ends_with("--log-error-verbosity=3"));
    }

    #[rstest]
    #[case("mysqld  Ver 5.7.44-48-57 for Linux on x86_64 (Percona XtraDB Cluster (GPL))", false)]
    #[case("/usr/sbin/mysqld  Ver 8.0.36-28.1 for Linux on x86_64", true)]
    #[case::unreadable("mysqld", true)]
    fn only_5_7_is_refused(#[case] printed: &str, #[case] is_accepted: bool) {
        assert_eq!(refuse_old_version(version_in(printed)).is_ok(), is_accepted);
    }

    #[test]
    fn mariadb_initialises_with_no_enforced_engine() {
        assert!(line(&initialise(Flavour::MariaDb, Path::new("/new"))).ends_with(" --enforce-storage-engine="));
    }

    #[test]
    fn the_hook_runs_in_the_shell_that_becomes_the_server() {
        let directory = tempfile::tempdir().unwrap();
        let hook = directory.path().join("hook.sh");
        std::os::unix::fs::symlink("/bin/echo", directory.path().join("mariadbd")).unwrap();
        fs::write(&hook, format!("echo hook; export PATH={}", directory.path().display())).unwrap();
        let output = serve(Flavour::MariaDb, &Position::Empty, Start::Join, Some(&hook)).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().starts_with("hook\n--defaults-file="));
    }
}
