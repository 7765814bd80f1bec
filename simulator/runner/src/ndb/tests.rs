//! What the model's parts do by themselves. `play/tests/ndb.rs` has it under a careless operator.

use quorate_ndb::{engine::Member, management::NodeId};
use rstest::rstest;

use super::{
    config::Config,
    data::{DataDirectory, Record, Rows},
    database::Database,
    host::Host,
};
use crate::timeline::Timeline;

const CONFIG: &str = "[system]\nConfigGenerationNumber=7\n[ndbd default]\nNoOfReplicas=2\nDataMemory=9M
[ndbd]\nNodeId=3\nHostname=a\n[ndbd]\nNodeId=4\n[ndbd]\nNodeId=5\nNodeGroup=65536\n[api]\nNodeId=147";

fn ids<const N: usize>(ids: [u8; N]) -> Vec<NodeId> {
    ids.map(|id| NodeId::new(id).unwrap()).into()
}

#[test]
fn a_config_gives_groups_and_hosts() {
    let config = Config::parse(CONFIG).unwrap();
    assert_eq!((config.version, config.first_groups()), (7, vec![ids([3, 4])]));
    let admitted = [(3, "a"), (3, "b"), (147, "b"), (6, "a")].map(|(id, host)| config.admits(&ids([id]), host));
    assert_eq!(admitted, [true, false, true, false]);
}

#[rstest]
#[case::half_a_group("NodeGroup=65536", "", "Invalid no of nodes")]
#[case::an_id_twice("NodeId=147", "NodeId=3", "Illegal or duplicate node id 3")]
#[case::a_data_id_too_high("NodeId=5", "NodeId=145", "Illegal or duplicate node id 145")]
#[case::an_id_too_high("NodeId=147", "NodeId=256", "Missing or illegal value for NodeId")]
#[case::no_size("9M", "plenty", "Illegal value plenty")]
#[case::another_section("[api]", "[apy]", "Invalid section")]
fn a_bad_config_is_refused(#[case] from: &str, #[case] to: &str, #[case] expected: &str) {
    let why = Config::parse(&CONFIG.replace(from, to)).err().unwrap();
    assert!(why.starts_with(expected), "{why}");
}

fn host(ordinal: u8) -> Host {
    let name = format!("db-ndbmtd-{ordinal}");
    let variables =
        [("POD_NAME", &*name), ("POD_NAMESPACE", "default"), ("CLUSTER_DOMAIN", "local"), ("REDUNDANCY_LEVEL", "2")];
    let member = Member::from_env(&variables.map(|(key, value)| (format!("NDB_{key}"), value.to_owned())).into());
    let (address, machine) = ([127, 0, 0, 1].into(), String::new());
    Host { uid: name.clone(), volume: name.clone(), name, address, machine, member: member.unwrap() }
}

/// The agent never asks for this, so no scenario can show it.
#[rstest]
#[case::beside_a_copy(|_: &mut DataDirectory| {}, false)]
#[case::beside_an_old_copy(|it: &mut DataDirectory| it.rows.as_mut().unwrap().is_current = false, true)]
#[case::beside_discarded_files(|it: &mut DataDirectory| it.rows = None, true)]
#[case::beside_a_deleted_volume(|it: &mut DataDirectory| it.is_doomed = true, true)]
#[case::beside_another_groups_copy(|it: &mut DataDirectory| it.host = host(2), true)]
fn an_initial_start_must_leave_a_copy(#[case] change_partner: fn(&mut DataDirectory), #[case] is_disaster: bool) {
    let mut database = Database::new("db", Default::default(), Timeline::start());
    database.groups = vec![ids([3, 4]), ids([5, 6])];
    for host in [host(0), host(1)] {
        let (rows, next) = (Some(Rows { key: None, is_current: true }), (Record::Absent, None));
        let directory = DataDirectory {
            host: host.clone(),
            record: Record::Absent,
            rows,
            next,
            is_doomed: false,
            redo_log: Default::default(),
        };
        database.data_directories.insert(host.volume, directory);
    }
    change_partner(database.data_directories.get_mut("db-ndbmtd-1").unwrap());
    database.discard(&host(0));
    let disaster = "--initial wiped the files of db-ndbmtd-0, the last copy of node group 0";
    assert_eq!(database.disaster.as_deref(), is_disaster.then_some(disaster));
}
