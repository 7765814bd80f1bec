//! A server of the test's own, and a kubectl that can reach nothing else.

use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    sync::mpsc::{Receiver, channel},
    thread,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;

/// After this long without a line, a test fails rather than hangs.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Session {
    pub(crate) server: Running,
    home: TempDir,
}

/// A process whose output and errors are read as they come. It is killed when dropped.
pub(crate) struct Running {
    process: Child,
    lines: Receiver<String>,
}

fn binary(name: &str) -> Command {
    let directory = env::var_os("QUORATE_BIN").expect("QUORATE_BIN must name the directory of the built binaries");
    Command::new(std::path::absolute(directory).unwrap().join(name))
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

impl Session {
    pub(crate) fn start(flags: &[&str]) -> Self {
        let (home, mut serve) = (tempfile::tempdir().unwrap(), binary("quorate-sim"));
        serve.env_clear().args(["serve", "--kubeconfig"]).arg(home.path().join("config")).args(flags);
        let server = Running::start(serve);
        server.until("Serving");
        Self { server, home }
    }

    pub(crate) fn without_operators() -> Self {
        Self::start(&["--operators", "none"])
    }

    /// `line` is split at its spaces. Paths are relative to the repository.
    fn command(&self, mut command: Command, line: &str) -> Command {
        command.env_clear().env("PATH", env::var_os("PATH").unwrap()).current_dir(repository());
        command.env("HOME", self.home.path()).env("KUBECONFIG", self.home.path().join("config"));
        command.args(line.split(' ')).stdin(Stdio::null());
        command
    }

    fn output(&self, line: &str) -> (bool, String, String) {
        let output = self.command(Command::new("kubectl"), line).output().expect("kubectl must be on the PATH");
        let Output { status, stdout, stderr } = output;
        (status.success(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// Runs kubectl, which must succeed without a warning.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> String {
        let (succeeded, stdout, stderr) = self.output(line);
        assert!(succeeded && stderr.is_empty(), "kubectl {line}\n{stdout}{stderr}");
        stdout
    }

    /// Runs another client, which must succeed. Returns its output, and then its warnings.
    #[track_caller]
    pub(crate) fn client(&self, program: &str, line: &str) -> String {
        let output =
            self.command(Command::new(program), line).output().unwrap_or_else(|error| panic!("{program}: {error}"));
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "{program} {line}\n{said}");
        said
    }

    /// Runs kubectl, which must print each of `phrases`, give or take runs of spaces and line breaks.
    #[track_caller]
    pub(crate) fn shows(&self, line: &str, phrases: &[&str]) {
        let output = self.run(line);
        for phrase in phrases {
            assert!(squeeze(&output).contains(phrase), "kubectl {line} does not show {phrase:?}:\n{output}");
        }
    }

    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, phrase: &str) {
        let (succeeded, stdout, stderr) = self.output(line);
        assert!(
            !succeeded && stderr.contains(phrase),
            "kubectl {line} is not refused with {phrase:?}:\n{stdout}{stderr}"
        );
    }

    #[track_caller]
    pub(crate) fn object(&self, name: &str) -> Value {
        serde_saphyr::from_str(&self.run(&format!("get {name} -o yaml"))).unwrap()
    }

    #[track_caller]
    pub(crate) fn wait(&self, what: &str) {
        self.run(&format!("wait {what} --timeout={}s", PATIENCE.as_secs()));
    }

    /// Saves a manifest in place of the last, and returns its path.
    pub(crate) fn file(&self, manifest: &str) -> String {
        let path = self.home.path().join("manifest.yaml");
        fs::write(&path, manifest).unwrap();
        path.display().to_string()
    }

    #[track_caller]
    pub(crate) fn apply(&self, manifest: &str) -> String {
        self.run(&format!("apply -f {}", self.file(manifest)))
    }

    pub(crate) fn watch(&self, line: &str) -> Running {
        Running::start(self.command(Command::new("kubectl"), line))
    }

    pub(crate) fn operator(&self, name: &str) -> Running {
        let flags = "run --lease-namespace default --admin-address 127.0.0.1:0 --log-filter warn";
        Running::start(self.command(binary(name), flags))
    }
}

impl Running {
    fn start(mut command: Command) -> Self {
        let ((output, pipe), (sender, lines)) = (io::pipe().unwrap(), channel());
        command.stdout(pipe.try_clone().unwrap()).stderr(pipe);
        let process = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let output = BufReader::new(output);
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(squeeze(&line))));
        Self { process, lines }
    }

    /// Reads on to the next line that holds `phrase`.
    #[track_caller]
    pub(crate) fn until(&self, phrase: &str) {
        let mut passed = Vec::new();
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(phrase) => return,
                Ok(line) => passed.push(line),
                Err(error) => panic!("no line holds {phrase:?} ({error}):\n{}", passed.join("\n")),
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        if thread::panicking() {
            self.lines.try_iter().for_each(|line| eprintln!("{line}"));
        }
    }
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
