//! When a new server copies from a peer, and when it goes on without.

use rstest::rstest;

use super::*;
use crate::agent::server::peer::fetch;

async fn copied(cluster: &Cluster, pod: &str) -> anyhow::Result<usize> {
    Ok(fetch(cluster, &member(pod, &[]), &Password::new("a")).await?.len())
}

#[rstest]
#[case::the_first_server(&[], OWN, 0)]
#[case::its_own_former_self(&[151, 153], OWN, 0)]
#[case::a_peer(&[150], OWN, 1)]
#[case::a_client_with_the_id_of_no_pod(&[160], "", 0)]
#[case::dns_is_down(&[160], "timeout", 1)]
#[tokio::test(start_paused = true)]
async fn only_another_server_is_a_peer(#[case] ids: &[u8], #[case] address: &'static str, #[case] expected: usize) {
    let cluster = Cluster { clients: ids.to_vec(), addresses: vec![(0.0, address)], ..Cluster::new(&[(0.0, "CCss")]) };
    assert_eq!(copied(&cluster, "db-mysqld-1").await.unwrap(), expected);
}

#[tokio::test(start_paused = true)]
async fn the_data_nodes_and_then_the_peer_are_waited_for() {
    let login = vec![(0.0, Some(SqlError::Unreachable("connection refused".to_owned()))), (120.0, None)];
    let cluster = Cluster { clients: vec![148], login, ..Cluster::new(&[(0.0, "CCnn"), (100.0, "CCss")]) };
    assert_eq!(copied(&cluster, "db-mysqld-1").await.unwrap(), 1);
    cluster.assert_time(120.0);
}

#[tokio::test(start_paused = true)]
async fn only_the_server_that_resets_the_account_goes_on_after_a_refused_login() {
    let cluster =
        Cluster { clients: vec![154], login: vec![(0.0, Some(SqlError::Denied))], ..Cluster::new(&[(0.0, "CCss")]) };
    assert_eq!(copied(&cluster, "db-mysqld-0").await.unwrap(), 0);
    assert!(copied(&cluster, "db-mysqld-1").await.unwrap_err().to_string().starts_with("could not copy"));
}

#[tokio::test(start_paused = true)]
async fn a_peer_with_another_authoritys_certificate_does_not_hold_up_a_rolling_restart() {
    let login = vec![(0.0, Some(SqlError::Untrusted("invalid peer certificate: UnknownIssuer".to_owned())))];
    let cluster = Cluster { clients: vec![148], login, ..Cluster::new(&[(0.0, "CCss")]) };
    assert_eq!(copied(&cluster, "db-mysqld-1").await.unwrap(), 0);
}
