//! The bounds of a spec, which the CRD and the operator's own checks share.

/// Leaves room in a pod's revision label for the type and a hash.
pub(crate) const NAME: usize = 45;
pub(crate) const OBJECT_NAME: usize = 253;
pub(crate) const IMAGE: usize = 512;
/// The longest host that MySQL stores for an account.
pub(crate) const HOST: usize = 255;

pub(crate) const REDUNDANCY: i32 = 4;
pub(crate) const POOL_SIZE: i32 = 63;
/// How many servers beyond `nodeCount` get ids while `maxNodeCount` is unset.
pub(crate) const SPARE_SERVERS: i32 = 2;

/// In one `config`.
pub(crate) const PARAMETERS: usize = 128;
// NDB reads 1023 bytes of a line, and takes the rest for the next line.
pub(crate) const KEY: usize = 64;
pub(crate) const VALUE: usize = 950;
pub(crate) const RESERVED_KEYS: [&str; 9] = [
    "NoOfReplicas",
    "NodeId",
    "HostName",
    "ServerPort",
    "ExecuteOnComputer",
    "NodeGroup",
    "PortNumber",
    "DataDir",
    "EncryptedFileSystem",
];

/// The ConfigMap, which may hold 1 MiB, has the text twice.
pub(crate) const MY_CNF: usize = 65536;
pub(crate) const SCRIPT_MAPS: usize = 64;
/// From one ConfigMap.
pub(crate) const SCRIPTS: usize = 256;
