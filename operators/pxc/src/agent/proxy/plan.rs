//! Plans the runtime API commands that bring HAProxy's servers to the desired state.

use std::{collections::BTreeMap, net::IpAddr};

use itertools::Itertools;

use super::routing::{Duty, Route, Routes, ServerId};

/// HAProxy's administrative states. They sort so that a new writer is enabled before the old one is disabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum State {
    Ready,
    Drain,
    Maint,
}

/// A server as HAProxy reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Server {
    pub address: Option<IpAddr>,
    pub state: State,
    pub sessions: u32,
}

pub(super) type Servers = BTreeMap<ServerId, Server>;

/// The commands, in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ServerCommand {
    /// The server starts in [`State::Maint`].
    Add(IpAddr),
    Move(IpAddr),
    Set(State),
    CloseSessions,
    Delete,
}

pub(super) fn plan(routes: &Routes, servers: &Servers) -> Vec<(ServerCommand, ServerId)> {
    let wanted = routes.iter().map(|(id, route)| (id, align(*route, servers.get(id).copied())));
    let surplus = servers.iter().filter(|(id, _)| !routes.contains_key(id)).map(|(id, server)| (id, remove(*server)));
    let steps =
        wanted.chain(surplus).flat_map(|(id, steps)| steps.into_iter().flatten().map(|step| (step, id.clone())));
    steps.sorted().collect()
}

fn align(Route { address, duty }: Route, server: Option<Server>) -> [Option<ServerCommand>; 3] {
    let state = match duty {
        Duty::Serve => State::Ready,
        Duty::Finish | Duty::StandBy => State::Drain,
        Duty::Off => State::Maint,
    };
    let Some(server) = server else {
        return [Some(ServerCommand::Add(address)), (state != State::Maint).then_some(ServerCommand::Set(state)), None];
    };
    let has_moved = server.address != Some(address);
    let must_be_empty = has_moved || matches!(duty, Duty::StandBy | Duty::Off);
    [
        has_moved.then_some(ServerCommand::Move(address)),
        (server.state != state).then_some(ServerCommand::Set(state)),
        (must_be_empty && server.sessions > 0).then_some(ServerCommand::CloseSessions),
    ]
}

/// HAProxy deletes only a server that is off and whose sessions have ended, so this may take two rounds.
fn remove(server: Server) -> [Option<ServerCommand>; 3] {
    [
        (server.state != State::Maint).then_some(ServerCommand::Set(State::Maint)),
        (server.sessions > 0).then_some(ServerCommand::CloseSessions),
        (server.sessions == 0).then_some(ServerCommand::Delete),
    ]
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use rstest::rstest;

    use super::{Duty::*, ServerCommand::*, State::*, *};
    use crate::agent::proxy::backends::Backend;

    const HERE: IpAddr = IpAddr::V4(Ipv4Addr::new(10, 0, 0, 1));

    fn id(pod: &str) -> ServerId {
        ServerId { backend: Backend::Writer, pod: pod.to_owned() }
    }

    fn server(state: State, sessions: u32) -> Server {
        Server { address: Some(HERE), state, sessions }
    }

    #[rstest]
    #[case::at_rest(Some(Serve), Some(server(Ready, 3)), &[])]
    #[case::new_and_well(Some(Serve), None, &[Add(HERE), Set(Ready)])]
    #[case::new_and_down(Some(Off), None, &[Add(HERE)])]
    #[case::loaded_from_the_file(Some(Serve), Some(Server { address: None, ..server(Maint, 0) }), &[Move(HERE), Set(Ready)])]
    #[case::relieved(Some(Finish), Some(server(Ready, 3)), &[Set(Drain)])]
    #[case::out_of_grace(Some(StandBy), Some(server(Drain, 3)), &[CloseSessions])]
    #[case::gone_with_sessions(None, Some(server(Drain, 3)), &[Set(Maint), CloseSessions])]
    #[case::gone(None, Some(server(Maint, 0)), &[Delete])]
    fn one_server(#[case] duty: Option<Duty>, #[case] server: Option<Server>, #[case] expected: &[ServerCommand]) {
        let routes = duty.map(|duty| (id("db-0"), Route { address: HERE, duty })).into_iter().collect();
        let servers = server.map(|server| (id("db-0"), server)).into_iter().collect();
        assert_eq!(plan(&routes, &servers).into_iter().map(|(step, _)| step).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_new_writer_opens_before_the_old_one_shuts() {
        let routes = [("db-0", Off), ("db-2", Serve)].map(|(pod, duty)| (id(pod), Route { address: HERE, duty }));
        let servers = [(id("db-0"), server(Ready, 1)), (id("db-2"), server(Drain, 0))];
        let expected = [(Set(Ready), id("db-2")), (Set(Maint), id("db-0")), (CloseSessions, id("db-0"))];
        assert_eq!(plan(&routes.into(), &servers.into()), expected);
    }
}
