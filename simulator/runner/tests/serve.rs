//! `quorate-sim serve` as a process: its start and stop, its kubeconfig, and what its socket refuses.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use jiff::Timestamp;
use quorate_common::manifest;
use rstest::rstest;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::tempdir;

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const MERGES: &str = "/apis/newproj.controller.proj/v1/namespaces/default/svcmergerobjs";
const HOST: &str = "Host: 127.0.0.1";

fn command(kubeconfig: &Path, operators: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quorate-sim"));
    command.args(["serve", "--operators", operators, "--kubeconfig"]).arg(kubeconfig).env_remove("QUORATE_LOG");
    command
}

/// What a start that must fail says.
fn refusal(kubeconfig: &Path, operators: &str) -> String {
    let output = command(kubeconfig, operators).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    /// Closes its standard output after the greeting, which it must survive.
    fn start(kubeconfig: &Path, operators: &str) -> Self {
        let process = command(kubeconfig, operators).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { process, address: String::new() };
        BufReader::new(server.process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let config = manifest::objects(&fs::read_to_string(kubeconfig).unwrap()).unwrap();
        server.address = config[0]["clusters"][0]["cluster"]["server"].as_str().unwrap().replace("http://", "");
        server
    }

    fn stop(&mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
        self.process.wait().unwrap().code()
    }

    /// Sends exactly these headers and this body, whether or not they agree.
    fn send(&self, target: &str, headers: &[&str], body: &str) -> (u16, Value) {
        let (code, reply) = self.exchange(target, headers, body);
        (code, serde_json::from_str(&reply).unwrap())
    }

    fn exchange(&self, target: &str, headers: &[&str], body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(format!("{target} HTTP/1.1\r\n{}\r\n\r\n{body}", headers.join("\r\n")).as_bytes()).unwrap();
        let mut reply = BufReader::new(stream);
        let head: Vec<_> = reply.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        (head[0][9..12].parse().unwrap(), io::read_to_string(reply.take(length)).unwrap())
    }

    fn get(&self, path: &str) -> Value {
        self.send(&format!("GET {path}"), &[HOST], "").1
    }

    fn names(&self, path: &str) -> Vec<Value> {
        self.get(path)["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].clone()).collect()
    }

    fn post(&self, headers: &[&str], body: &str) -> (u16, Value) {
        let length = format!("Content-Length: {}", body.len());
        self.send(&format!("POST {CONFIG_MAPS}"), &[headers, &[&length]].concat(), body)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[rstest]
fn the_kubeconfig_lasts_as_long_as_the_server(#[values(Signal::INT, Signal::TERM)] signal: Signal) {
    let (directory, before) = (tempdir().unwrap(), Timestamp::now());
    let file = directory.path().join("config");
    let mut server = Server::start(&file, "svc-merger");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(server.address.starts_with("127.0.0.1:"));
    let bindings = server.names("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings");
    assert!(bindings.contains(&"svc-merger".into()) && !bindings.contains(&"rsm".into()), "{bindings:?}");
    assert_eq!(server.get("/apis/workloads.kubeblocks.io/v1alpha1")["resources"][0]["kind"], "ReplicatedStateMachine");

    let created = server.get("/api/v1/namespaces/default")["metadata"]["creationTimestamp"].clone();
    let created: Timestamp = serde_json::from_value(created).unwrap();
    assert!((before.as_second()..=Timestamp::now().as_second()).contains(&created.as_second()), "{created}");

    assert_eq!(server.stop(signal), Some(0));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}

#[test]
fn only_an_empty_or_a_left_over_file_is_replaced() {
    let directory = tempdir().unwrap();
    let file = directory.path().join("config");
    fs::write(&file, "").unwrap();
    let mut first = Server::start(&file, "none");
    assert!(refusal(&file, "none").contains("still running"));
    first.stop(Signal::KILL);

    let mut second = Server::start(&file, "none");
    let foreign = fs::read_to_string(&file).unwrap().replace("quorate-sim", "production");
    fs::write(&file, &foreign).unwrap();
    assert_eq!(second.stop(Signal::TERM), Some(0));
    assert!(refusal(&file, "none").contains("not a kubeconfig that quorate-sim wrote"));
    assert_eq!(fs::read_to_string(&file).unwrap(), foreign);
}

#[rstest]
#[case::unknown_operator("config", "rsm,rms", r#""rms" is not an operator; name some of rsm, svc-merger"#)]
#[case::none_among_others("config", "none,rsm", r#""none" is not an operator"#)]
#[case::no_such_directory("absent/config", "none", "could not write")]
#[case::a_directory(".", "none", "exists")]
fn a_bad_command_line_is_explained(#[case] file: &str, #[case] operators: &str, #[case] words: &str) {
    let said = refusal(&tempdir().unwrap().path().join(file), operators);
    assert!(said.contains(words), "{said}");
}

#[test]
fn the_metrics_count_the_operators_requests_and_no_others() {
    let directory = tempdir().unwrap();
    let server = Server::start(&directory.path().join("config"), "svc-merger");
    let count = |type_: &str| -> usize {
        let (_, page) = server.exchange("GET /metrics", &[HOST], "");
        let series = format!("quorate_sim_operator_requests_total{{type=\"{type_}\"}} ");
        page.lines().find_map(|line| line.strip_prefix(&series)).unwrap().parse().unwrap()
    };
    let rises = |type_| {
        (0..600).any(|_| {
            count(type_) > 0 || {
                sleep(Duration::from_millis(100));
                false
            }
        })
    };
    assert!(rises("read"));
    assert_eq!(server.post(&[HOST], r#"{"metadata": {"name": "a"}}"#).0, 201);
    assert_eq!(count("write"), 0);

    let merge = r#"{"metadata": {"name": "m"}, "spec": {"services": ["a"]}}"#;
    let length = format!("Content-Length: {}", merge.len());
    assert_eq!(server.send(&format!("POST {MERGES}"), &[HOST, &length], merge).0, 201);
    assert!(rises("write"));
    assert_eq!(server.exchange("GET /metrics", &[HOST, "Origin: null"], "").0, 403);
}

#[test]
fn a_web_page_cannot_write() {
    let directory = tempdir().unwrap();
    let (server, body) = (Server::start(&directory.path().join("config"), "none"), r#"{"metadata": {"name": "a"}}"#);
    let pages: [&[&str]; 4] = [
        &["Host: pages.example:80"],
        &["Host: 127.0.0.1.pages.example"],
        &[HOST, "Origin: null"],
        &[HOST, "Sec-Fetch-Site: cross-site"],
    ];
    for headers in pages {
        assert_eq!(server.post(headers, body).0, 403, "{headers:?}");
    }
    assert_eq!(server.post(&[HOST], body).0, 201);
}

#[test]
fn a_body_past_the_limits_is_refused_before_its_end() {
    let directory = tempdir().unwrap();
    let (server, target) = (Server::start(&directory.path().join("config"), "none"), format!("POST {CONFIG_MAPS}"));
    let full = r#"{"metadata": {"name": "a"}}"#.to_owned() + &" ".repeat(3 * 1024 * 1024 - 27);
    assert_eq!(server.send(&target, &[HOST, "Content-Length: 1000000000000"], "").0, 413);
    let endless = format!("ffffffff\r\n{full} ");
    assert_eq!(server.send(&target, &[HOST, "Transfer-Encoding: chunked"], &endless).0, 413);
    assert_eq!(server.post(&[HOST], &full.repeat(8)).0, 413);

    for media_type in ["Content-Type: application/json", "Content-Type: application/yaml"] {
        let (code, status) = server.post(&[HOST, media_type], &"[".repeat(1_000_000));
        assert!(code == 400 && status["message"].as_str().unwrap().contains("100 deep"), "{status}");
    }
    assert_eq!(server.post(&[HOST], &full).0, 201);
}
