//! The error messages that the CRD's validation rules and the operator's own checks share.

pub(crate) const NAME: &str = "must be at most 45 lower-case letters, digits or inner dashes, and start with a letter, \
                               because Services and pods are named after it";
pub(crate) const OBJECT: &str = "give a name of up to 253 lower-case letters, digits and inner dashes or dots";
pub(crate) const IMAGE: &str = "give an image's name, of up to 512 characters and with no spaces, or leave it out";
pub(crate) const ROOT_HOST: &str =
    "give a host name, an address or a pattern such as 10.%, of up to 255 letters, digits and any of . _ % : / -";
pub(crate) const STORAGE: &str = "give the claim a size in resources.requests.storage";

pub(crate) const WHOLE_GROUPS: &str =
    "dataNode.nodeCount must be a multiple of redundancyLevel, because each node group has that many nodes";
pub(crate) const DATA_IDS: &str =
    "NDB has 144 node ids for management and data nodes together; lower dataNode.nodeCount";
pub(crate) const MAX_SERVERS: &str = "maxNodeCount must be at least nodeCount; raise it, or leave it out";
pub(crate) const SERVER_IDS: &str = "maxNodeCount * connectionPoolSize + freeAPISlots must be at most 108, the node \
                                     ids that NDB has left; lower one of them (an unset maxNodeCount counts as \
                                     nodeCount + 2)";

pub(crate) const KEY: &str = "a parameter's name is 1 to 64 letters, digits or underscores";
pub(crate) const RESERVED_KEY: &str = "the operator sets NoOfReplicas, NodeId, HostName, ServerPort, \
                                       ExecuteOnComputer, NodeGroup, PortNumber, DataDir and EncryptedFileSystem; \
                                       remove them from config";
pub(crate) const REPEATED_KEY: &str = "NDB ignores letter case, so a parameter is given twice; remove one";
pub(crate) const PATH: &str = "a node keeps all its files on its volume; remove this parameter";
pub(crate) const NDB_TLS: &str =
    "the nodes and the operator have no NDB certificates, and would be locked out; remove this parameter";
pub(crate) const SYSTEM_RESTART: &str =
    "NDB cannot change this parameter while it runs; put it back, or move the data to a new cluster";
pub(crate) const VALUE: &str = "a value cannot hold a line break, a NUL or a #; remove it";

pub(crate) const ONE_SECTION: &str = "myCnf takes one section, [mysqld], whose header comes first and on a line of its own (use `|` and not `>` in YAML) \
     or is left out; remove any other header";
pub(crate) const OWN_TLS: &str = "the operator gives the servers their certificate and logs in only over TLS; remove \
                                  ssl_cert, ssl_key and an empty tls_version";
pub(crate) const INCLUDE: &str = "myCnf cannot use !include or !includedir; give the options themselves";

pub(crate) const FIXED_REDUNDANCY: &str =
    "redundancyLevel cannot be changed; put it back, or move the data to a new cluster";
pub(crate) const FEWER_DATA_NODES: &str =
    "dataNode.nodeCount cannot be lowered, because NDB cannot empty a node group; put it back";
pub(crate) const SMALLER_POOL: &str =
    "connectionPoolSize cannot be lowered, and counts as 1 without mysqlNode; put it back";
pub(crate) const FIXED_CLAIM: &str = "pvcSpec cannot be removed, or changed in more than its size, because a StatefulSet's claim templates are fixed; put \
     it back";
pub(crate) const SINGLE_COPY: &str = "the spec cannot be changed when redundancyLevel is 1, because a restart would \
                                      stop the only copy of the data; make a new cluster";
