//! A shell stands in for `mysqld`, so an initialisation goes no further than emptying the directory.

use std::{ffi::OsString, fs};

use super::*;
use crate::agent::server::{initialise, prepare, probe};

fn mysqld(script: &str) -> Vec<OsString> {
    ["sh", "-c", script, "mysqld"].map(Into::into).into()
}

fn used_pod(files: &[&str]) -> (Pod, TempDir) {
    let (pod, root) = pod("db-mysqld-0", &[]);
    for file in files.iter().map(|file| pod.data.join(file)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    (pod, root)
}

#[tokio::test]
async fn a_server_killed_after_its_initialisation_skips_it() {
    let (pod, _root) = used_pod(&["mysql.ibd", "mysql-init-complete"]);
    initialise(&Cluster::new(&[(0.0, "")]), &pod, mysqld("true")).await.unwrap();
    assert!(pod.data.join("mysql.ibd").exists());
}

#[tokio::test]
async fn a_server_killed_halfway_through_its_initialisation_starts_from_empty() {
    let (pod, _root) = used_pod(&["mysql.ibd", "healthcheck.cnf", ".hidden", "shop/orders.ibd", "lost+found/1"]);
    initialise(&Cluster::new(&[(0.0, "CCss")]), &pod, mysqld("true")).await.unwrap_err();
    let left: Vec<_> = fs::read_dir(&pod.data).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["lost+found"]);
    assert!(pod.data.join("lost+found/1").exists());
}

#[tokio::test(start_paused = true)]
async fn a_half_initialised_server_is_never_started() {
    let (pod, _root) = used_pod(&["mysql.ibd"]);
    let error = prepare(&Cluster::new(&[(0.0, "CCss")]), &pod, vec!["mysqld".into()]).await.unwrap_err();
    assert!(error.to_string().starts_with("the data directory is not initialised"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn ids_that_the_initialisation_found_free_are_trusted_once() {
    let (pod, _root) = used_pod(&["mysql-init-complete"]);
    fs::write(pod.work.join("ids-free"), OWN).unwrap();
    let cluster = Cluster::new(&[(0.0, "CCss")]);
    for reservations in [0, 3] {
        prepare(&cluster, &pod, mysqld("true")).await.unwrap();
        assert_eq!(cluster.granted.borrow().len(), reservations);
    }
}

#[tokio::test]
async fn bad_options_are_named_even_for_a_whole_directory() {
    let (pod, _root) = used_pod(&["mysql-init-complete"]);
    let refuse = "echo \"12:00 0 [ERROR] [MY-000067] [Server] unknown variable 'a=1'.\" >&2; exit 1";
    let error = initialise(&Cluster::new(&[(0.0, "CCss")]), &pod, mysqld(refuse)).await.unwrap_err();
    assert_eq!(error.to_string(), "mysqld refuses its options; correct mysqlNode.myCnf: unknown variable 'a=1'.");
}

#[tokio::test(start_paused = true)]
async fn a_server_is_neither_started_nor_ready_while_its_id_is_held() {
    let (pod, _root) = used_pod(&["mysql-init-complete"]);
    fs::write(pod.data.join("healthcheck.cnf"), "password=a\n").unwrap();
    let my_cnf = pod.work.join("my.cnf");
    fs::write(&my_cnf, "[mysqld]\nsocket=own.sock\npid-file=own.pid\n").unwrap();
    let refusal = vec![(0.0, Some("Id 148 already allocated by another node.")), (90.0, None)];
    let cluster = Cluster { refusal, ..Cluster::new(&[(0.0, "CCss")]) };
    let command = vec!["mysqld".into(), format!("--defaults-file={}", my_cnf.display()).into()];

    let (command, readiness) = tokio::join!(prepare(&cluster, &pod, command), probe(&pod));
    assert!(readiness.unwrap_err().to_string().starts_with("the server does not answer"));
    assert!(cluster.now() > 90.0);
    let socket = format!("--socket={}/own.sock", pod.data.display());
    assert_eq!(command.unwrap()[2..], ["--ndb-cluster-connection-pool-nodeids=148,149,150", &socket]);
}
