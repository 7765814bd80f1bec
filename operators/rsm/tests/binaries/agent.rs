//! `rsm-agent`, wired up as in a pod.

use std::{
    io::{Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::Duration,
};

use rstest::rstest;
use serde_json::Value;

const AGENT: &str = env!("CARGO_BIN_EXE_rsm-agent");

/// A sidecar and its action containers.
struct Pod {
    processes: Vec<Child>,
    directory: tempfile::TempDir,
    http_port: u16,
    check_port: u16,
    action_ports: Vec<u16>,
}

impl Pod {
    fn start(actions: &[&str], timeout_seconds: &str) -> Self {
        Self::start_with(actions, timeout_seconds, &[])
    }

    fn start_with(actions: &[&str], timeout_seconds: &str, flags: &[&str]) -> Self {
        let listeners: Vec<_> =
            (0..actions.len() + 2).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap()).collect();
        let ports: Vec<_> = listeners.into_iter().map(|listener| listener.local_addr().unwrap().port()).collect();
        let (http_port, check_port, action_ports) = (ports[0], ports[1], ports[2..].to_vec());
        let mut pod = Self {
            processes: Vec::new(),
            directory: tempfile::tempdir().unwrap(),
            http_port,
            check_port,
            action_ports,
        };

        let installed = pod.directory.path().join("agent");
        assert!(Command::new(AGENT).arg("install").arg(&installed).status().unwrap().success());
        for (action, port) in actions.iter().zip(&pod.action_ports) {
            let mut command = Command::new(&installed);
            command.args(["action", &format!("--port={port}"), "--"]).args(action.split(' '));
            pod.processes.push(command.current_dir(&pod.directory).spawn().unwrap());
        }
        let mut sidecar = Command::new(AGENT);
        sidecar.args(["probe", &format!("--http-port={http_port}"), &format!("--check-port={check_port}")]);
        sidecar.arg("--failure-threshold=1").args(flags).env_clear().stderr(Stdio::null()).envs([
            ("KB_RSM_ACTION_SVC_LIST", &*format!("{:?}", pod.action_ports)),
            ("KB_SERVICE_CHARACTER_TYPE", "custom"),
            ("KB_RSM_ROLE_PROBE_TIMEOUT", timeout_seconds),
            ("KB_POD_NAME", "db-0"),
            ("KB_NAMESPACE", "ns"),
            ("KB_POD_UID", "uid"),
        ]);
        pod.processes.push(sidecar.spawn().unwrap());
        eventually("the agents listen", || {
            ports.iter().all(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).is_ok())
        });
        pod
    }

    /// One readiness check: the report that it failed with, or none if it passed.
    fn check(&self) -> Option<Value> {
        let output = Command::new(AGENT).args(["check", &format!("--port={}", self.check_port)]).output().unwrap();
        (!output.status.success()).then(|| serde_json::from_slice(&output.stdout).unwrap())
    }

    fn get(&self, path: &str) -> String {
        self.get_as("a stranger", path)
    }

    fn get_as(&self, token: &str, path: &str) -> String {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.http_port)).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..600 {
        if holds() {
            return;
        }
        sleep(Duration::from_millis(50));
    }
    panic!("gave up waiting until {what}");
}

#[test]
fn actions_are_chained_and_each_change_fails_one_check() {
    let second = r#"[ "$KB_RSM_LAST_STDOUT" = "$v_KB_RSM_LAST_STDOUT" ] && printf '%s' "${#KB_RSM_LAST_STDOUT}$KB_RSM_LAST_STDOUT""#;
    let pod = Pod::start(&[r#"printf '%s' "$KB_RSM_LAST_STDOUT"; cat role"#, second], "30");
    std::fs::write(pod.directory.path().join("role"), "leader\n").unwrap();

    let first = pod.check().unwrap();
    assert_eq!([&first["role"], &first["podUID"]], ["7leader", "uid"], "the newline is passed on, then trimmed");
    assert_eq!(pod.check(), None);
    assert!(pod.get("/v1.0/report").ends_with(&format!("\"version\":{}}}", first["version"])));
    assert!(pod.get("/v1.0/checkrole").starts_with("HTTP/1.0 404"), "the network must not be able to swallow a report");

    std::fs::write(pod.directory.path().join("role"), "follower\n").unwrap();
    eventually("the change is reported", || {
        pod.check().is_some_and(|report| report["role"] == "9follower" && report["originalRole"] == "7leader")
    });
}

#[test]
fn only_the_operator_can_have_a_probe_made_or_wait_for_news() {
    let pod = Pod::start(&["cat role"], "30");
    let set_role = |role| std::fs::write(pod.directory.path().join("role"), role).unwrap();
    set_role("follower");
    let news = format!("/v1.0/news?{}-false", pod.check().unwrap()["version"]);
    set_role("leader");

    assert!(["/v1.0/report?fresh", &news].iter().all(|path| pod.get(path).starts_with("HTTP/1.0 401")));
    let open = pod.get("/v1.0/report");
    assert!(open.contains(r#""role":"follower""#) && !open.contains("podUID"), "{open}");

    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| pod.get_as("uid", &news));
        for reply in [pod.get_as("uid", "/v1.0/report?fresh"), waiting.join().unwrap()] {
            assert!(reply.contains(r#""role":"leader","changedFrom":"follower","podUID":"uid""#), "{reply}");
        }
    });
}

#[test]
fn a_built_in_handler_finds_a_promotion_between_two_readiness_checks() {
    let redis = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = format!("--service-port={}", redis.local_addr().unwrap().port());
    std::thread::spawn(move || {
        for (stream, role) in redis.incoming().zip(["slave"].into_iter().chain(std::iter::repeat("master"))) {
            let mut stream = stream.unwrap();
            let _ = write!(stream, "role:{role}\r\n").and_then(|()| stream.read_to_end(&mut Vec::new()));
        }
    });
    let pod = Pod::start_with(&[], "30", &["--handler=redis", &port]);

    assert_eq!(pod.check().unwrap()["role"], "secondary");
    eventually("the promotion is reported", || pod.get("/v1.0/report").contains(r#""role":"primary""#));
}

#[rstest]
#[case::exits_with_an_error("echo leader; exit 1")]
#[case::prints_without_end("yes leader")]
#[case::prints_a_malformed_snapshot("echo 1,db-0")]
fn a_failed_action_clears_the_role(#[case] action: &str) {
    assert_eq!(Pod::start(&[action], "30").check().unwrap()["role"], "");
}

#[test]
fn only_the_operator_is_told_the_stderr_of_a_failed_action() {
    let pod = Pod::start(&["echo no such table >&2; exit 3"], "30");
    assert_eq!(pod.check().unwrap()["error"], Value::Null);
    let told = pod.get_as("uid", "/v1.0/report");
    assert!(told.contains("action-0: the command failed (exit status: 3): no such table"), "{told}");
    assert!(!pod.get("/v1.0/report").contains("no such table"));
}

#[test]
fn a_leaders_hook_waits_until_the_operator_releases_it() {
    let pod = Pod::start(&["echo leader"], "30");
    pod.check().unwrap();
    assert!(pod.get("/v1.0/hold/60/primary").starts_with("HTTP/1.0 200"), "a pod in another role is not held");
    std::thread::scope(|scope| {
        let hook = scope.spawn(|| pod.get("/v1.0/hold/60/leader"));
        pod.get("/v1.0/report?release");
        sleep(Duration::from_millis(300));
        assert!(!hook.is_finished(), "only the operator may release it");
        pod.get_as("uid", "/v1.0/report?release");
        eventually("the hook returns", || hook.is_finished());
    });
}

#[test]
fn an_action_that_runs_out_of_time_is_killed_with_its_children() {
    let pod = Pod::start(&["sleep 300 & echo $! >pid; wait"], "3");
    assert_eq!(pod.check().unwrap()["role"], "");
    let pid = std::fs::read_to_string(pod.directory.path().join("pid")).unwrap();
    eventually("the grandchild is dead", || {
        let state = Command::new("sh").args(["-c", &format!("kill -0 {} 2>/dev/null", pid.trim())]).status().unwrap();
        let zombie =
            std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| stat.contains(") Z "));
        !state.success() || zombie
    });
}

#[cfg(target_os = "linux")]
#[test]
fn action_and_check_servers_listen_on_loopback_only() {
    let pod = Pod::start(&["true"], "1");
    let sockets = std::fs::read_to_string(Path::new("/proc/net/tcp")).unwrap();
    for port in [pod.action_ports[0], pod.check_port] {
        let loopback = u32::from_ne_bytes(Ipv4Addr::LOCALHOST.octets());
        assert!(sockets.contains(&format!(" {loopback:08X}:{port:04X} 00000000:0000 0A ")), "port {port}");
    }
}
