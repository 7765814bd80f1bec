//! A client for NDB's management nodes, which fails over from one to the next.

use std::time::Duration;

use itertools::Itertools;
use tokio::{
    io::{AsyncBufRead, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};

use super::{
    Error, Node, NodeId, NodeKind, node,
    wire::{Reply, read_reply, request},
};

const QUICK: Duration = Duration::from_secs(5);
/// The timeout of commands that wait for data nodes.
const SLOW: Duration = Duration::from_secs(300);

/// Talks to the first of a cluster's management nodes that answers. It never sends a request twice, and every request
/// is safe to cancel.
#[derive(Debug)]
pub struct Client {
    /// The first host is the one in use, or the next to be tried.
    hosts: Vec<String>,
    /// This is `None` while a request is in flight, so a cancelled request drops the connection and its late reply
    /// cannot be mistaken for the reply to the next request.
    connection: Option<BufReader<TcpStream>>,
}

impl Client {
    /// Creates a client for `hosts`, each given as `name:port`. It does not connect until the first request.
    pub fn new(hosts: impl IntoIterator<Item = String>) -> Self {
        Self { hosts: hosts.into_iter().collect(), connection: None }
    }

    /// Returns the id of the management node that answers.
    pub async fn own_id(&mut self) -> Result<NodeId, Error> {
        self.ask(&request("get mgmd nodeid", &[]), "get mgmd nodeid reply", QUICK).await?.get("nodeid")
    }

    /// Returns every node in the cluster's configuration, sorted by id.
    pub async fn status(&mut self) -> Result<Vec<Node>, Error> {
        node::nodes(&self.ask(&request("get status", &[]), "node status", QUICK).await?)
    }

    /// Stops a data node cleanly, which takes 10 s or more. The stop is never forced, so NDB refuses it if it would
    /// take the cluster down. NDB also refuses if the node has already stopped, and may refuse while another node is
    /// starting.
    pub async fn stop(&mut self, id: NodeId) -> Result<(), Error> {
        let request = request("stop v2", &[("node", &id), ("abort", &0), ("force", &0)]);
        self.ask(&request, "stop reply", SLOW).await?.confirmed().map(drop)
    }

    /// Stops every data node together, after a last checkpoint, so that the next start has every committed write.
    pub async fn stop_data_nodes(&mut self) -> Result<(), Error> {
        let request = request("stop all", &[("abort", &0), ("stop", &"db")]);
        self.ask(&request, "stop reply", SLOW).await?.confirmed().map(drop)
    }

    /// Reserves a node id for `seconds` (and up to one second more), even if the connection closes. NDB refuses an id
    /// that is in use.
    pub async fn reserve(&mut self, id: NodeId, kind: NodeKind, seconds: u16) -> Result<(), Error> {
        // NDB requires the last three arguments but does not use them.
        let request = request(
            "get nodeid",
            &[
                ("version", &0),
                ("nodeid", &id),
                ("nodetype", &(kind as u8)),
                ("timeout", &seconds),
                ("user", &""),
                ("password", &""),
                ("public key", &""),
            ],
        );
        self.ask(&request, "get nodeid reply", QUICK).await?.confirmed().map(drop)
    }

    /// Creates a node group from started nodes that have none, and returns its number. NDB gives the same error for a
    /// repeated request as for nodes that have not joined, so after any error only [`Self::status`] shows what
    /// happened.
    pub async fn create_group(&mut self, members: &[NodeId]) -> Result<u16, Error> {
        let request = request("create nodegroup", &[("nodes", &members.iter().join(" "))]);
        self.ask(&request, "create nodegroup reply", SLOW).await?.confirmed()?.get("ng")
    }

    /// Has every data node write its share of a backup under `BACKUP/BACKUP-<id>`, and returns when that is complete.
    /// It takes as long as the data needs, so the caller must limit it. NDB goes on if the call is cancelled.
    pub(crate) async fn back_up(&mut self, id: u32) -> Result<(), Error> {
        let request = request("start backup", &[("completed", &2), ("backupid", &id)]);
        self.ask(&request, "start backup reply", Duration::MAX).await?.confirmed().map(drop)
    }

    /// Stops the backup with this id. NDB accepts that even if no such backup runs.
    pub(crate) async fn abort_backup(&mut self, id: u32) -> Result<(), Error> {
        self.ask(&request("abort backup", &[("id", &id)]), "abort backup reply", QUICK).await?.confirmed().map(drop)
    }

    async fn ask(&mut self, request: &str, header: &str, deadline: Duration) -> Result<Reply, Error> {
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let reply = exchange(&mut connection, request, deadline).await.and_then(|text| Reply::parse(header, &text));
        match reply {
            Ok(_) | Err(Error::Refused(_)) => self.connection = Some(connection),
            // Drop the connection, because more error lines may follow on it. Try another host next, because a node
            // that hangs still accepts connections.
            Err(_) => self.hosts.rotate_left(1),
        }
        reply
    }

    async fn connect(&mut self) -> Result<BufReader<TcpStream>, Error> {
        let mut failures = Vec::new();
        for (position, host) in self.hosts.iter().enumerate() {
            match timeout(QUICK, TcpStream::connect(host)).await {
                Ok(Ok(stream)) => {
                    self.hosts.rotate_left(position);
                    return Ok(BufReader::new(stream));
                }
                Ok(Err(error)) => failures.push(format!("{host}: {error}")),
                Err(_) => failures.push(format!("{host}: no answer within {QUICK:?}")),
            }
        }
        Err(Error::Unreachable(failures.join("; ")))
    }
}

async fn exchange(
    mut stream: impl AsyncBufRead + AsyncWrite + Unpin,
    request: &str,
    deadline: Duration,
) -> Result<String, Error> {
    let exchange = async {
        stream.write_all(request.as_bytes()).await?;
        read_reply(stream).await
    };
    timeout(deadline, exchange).await.unwrap_or(Err(Error::TimedOut(deadline)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use tokio::{net::TcpListener, task::JoinHandle};

    use super::*;

    const OWN_ID: &str = include_str!("samples/own-id.txt");
    const UNKNOWN_COMMAND: &str = include_str!("samples/unknown-command.txt");

    fn id(id: u8) -> NodeId {
        NodeId::new(id).unwrap()
    }

    /// Starts a server that sends these replies on one connection. Returns its address, and a task that yields the
    /// requests that it received.
    async fn serve(replies: &[&'static str]) -> (String, JoinHandle<String>) {
        let (listener, replies) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), replies.to_vec());
        let address = listener.local_addr().unwrap().to_string();
        let server = tokio::spawn(async move {
            let (mut stream, mut requests) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            for reply in replies {
                requests += &read_reply(&mut stream).await.unwrap();
                stream.write_all(reply.as_bytes()).await.unwrap();
            }
            requests
        });
        (address, server)
    }

    #[tokio::test]
    async fn one_connection_serves_each_command_and_outlasts_a_refusal() {
        let (host, server) = serve(&[
            include_str!("samples/stop-refused.txt"),
            include_str!("samples/stop.txt"),
            include_str!("samples/reserve.txt"),
            include_str!("samples/create-group.txt"),
        ])
        .await;
        let mut client = Client::new([host]);
        assert!(matches!(client.stop(id(5)).await, Err(Error::Refused(why)) if why.contains("system crash")));
        client.stop(id(6)).await.unwrap();
        client.reserve(id(148), NodeKind::Api, 1).await.unwrap();
        assert_eq!(client.create_group(&[id(5), id(6)]).await.unwrap(), 1);
        assert_eq!(
            server.await.unwrap(),
            "stop v2\nnode: 5\nabort: 0\nforce: 0\n\nstop v2\nnode: 6\nabort: 0\nforce: 0\n\n\
             get nodeid\nversion: 0\nnodeid: 148\nnodetype: 1\ntimeout: 1\nuser: \npassword: \npublic key: \n\n\
             create nodegroup\nnodes: 5 6\n\n"
        );
    }

    #[rstest]
    #[case("get nodeid reply", include_str!("samples/reserve-refused.txt"), "NDB refused: Id 148 already allocated")]
    #[case("create nodegroup reply", include_str!("samples/create-group-refused.txt"), "NDB refused: 322-")]
    #[case("node status", UNKNOWN_COMMAND, "did not understand the request: Unknown command, 'no such command'")]
    #[case("stop reply", include_str!("samples/missing-argument.txt"), "did not understand the request: Missing arg.")]
    fn real_complaints(#[case] header: &str, #[case] reply: &str, #[case] expected: &str) {
        let error = Reply::parse(header, reply).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }

    #[tokio::test]
    async fn hosts_are_tried_in_order_and_one_that_talks_nonsense_is_left() {
        let [(confused, _), (sound, _)] = [serve(&[UNKNOWN_COMMAND, OWN_ID]).await, serve(&[OWN_ID]).await];
        let mut client = Client::new(["no port".to_owned(), confused, sound]);
        assert!(matches!(client.own_id().await, Err(Error::NotUnderstood(_))));
        assert_eq!(client.own_id().await.unwrap(), id(1));
        assert_eq!(client.hosts[1], "no port");
    }

    #[tokio::test]
    async fn with_no_host_each_failure_is_named() {
        let error = Client::new(["first", "second"].map(String::from)).status().await.unwrap_err().to_string();
        assert!(error.contains(": first: ") && error.contains("; second: "), "{error}");
    }

    #[tokio::test(start_paused = true)]
    async fn a_reply_that_stops_halfway_times_out() {
        let (ours, mut theirs) = tokio::io::duplex(64);
        theirs.write_all(b"node status\n").await.unwrap();
        assert!(matches!(exchange(BufReader::new(ours), "get status\n\n", QUICK).await, Err(Error::TimedOut(QUICK))));
    }
}
