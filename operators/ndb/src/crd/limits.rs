//! The limits on a spec, which the CRD and the operator's own checks share.

/// The longest resource name. It leaves room in a pod's revision label for the node type and a hash.
pub(crate) const NAME: usize = 45;
pub(crate) const OBJECT_NAME: usize = 253;
pub(crate) const IMAGE: usize = 512;
/// The longest host that MySQL stores for an account.
pub(crate) const HOST: usize = 255;

pub(crate) const REDUNDANCY: i32 = 4;
pub(crate) const POOL_SIZE: i32 = 63;
/// How many servers beyond `nodeCount` get ids while `maxNodeCount` is unset.
pub(crate) const SPARE_SERVERS: i32 = 2;

/// The most parameters that one `config` may have.
pub(crate) const PARAMETERS: usize = 128;
// A key and its value must fit on one line. NDB reads 1023 bytes of a line, and treats the rest as the next line.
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

/// The longest `myCnf`. The ConfigMap stores the text twice, and is limited to 1 MiB.
pub(crate) const MY_CNF: usize = 65536;
pub(crate) const SCRIPT_MAPS: usize = 64;
/// The most init scripts that may come from one ConfigMap.
pub(crate) const SCRIPTS: usize = 256;
