//! A folder in some storage, and what it takes to reach it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const BACKUPS: &str = "backups";
const LOGS: &str = "binlogs";

/// A kind of storage.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Service {
    /// Amazon S3, or a server with its API.
    S3 {
        /// The bucket's region.
        region: String,
        /// The server's URL, unless it is Amazon's.
        endpoint: Option<String>,
    },
    /// Azure Blob Storage.
    Azure {
        /// The account's URL, unless it is the usual one.
        endpoint: Option<String>,
        /// The access tier of the chunks.
        tier: Option<String>,
    },
    /// A PersistentVolumeClaim.
    Volume,
}

impl Service {
    /// Returns what a destination in this kind of storage starts with.
    pub fn scheme(&self) -> &'static str {
        match self {
            Self::S3 { .. } => "s3://",
            Self::Azure { .. } => "azure://",
            Self::Volume => "pvc/",
        }
    }
}

/// A folder in a storage. It names Secrets, and holds none of their content.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, derive_more::Display)]
#[serde(rename_all = "camelCase")]
#[display("{}{bucket}{}{path}", service.scheme(), if path.is_empty() { "" } else { "/" })]
pub struct Place {
    /// The kind of storage.
    pub service: Service,
    /// The name of the bucket, the container or the claim.
    pub bucket: String,
    /// The folder within it, with no slash at either end.
    pub path: String,
    /// Whether the server's certificate is checked.
    pub verifies_tls: bool,
    /// The Secret with the credentials. Without one, the pod's workload identity is used.
    pub credentials: Option<String>,
    /// The Secret with the keys that encrypt and decrypt the chunks.
    pub keys: Option<String>,
    /// The Secret and the key of a further certificate authority.
    pub authority: Option<(String, String)>,
}

/// Something that a pod must mount to reach a [`Place`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mount<'a> {
    /// A whole Secret.
    Secret(&'a str),
    /// One key of a Secret.
    SecretKey(&'a str, &'a str),
    /// A PersistentVolumeClaim.
    Claim(&'a str),
}

impl Mount<'_> {
    /// The directory of a pod in which everything is mounted.
    pub const ROOT: &'static str = "/run/quorate";

    /// The directory of the token for transfers, if a Backup or a Restore has one of its own.
    pub const TOKEN_DIRECTORY: &'static str = "/run/quorate/transfer";
    /// The token's file there, and its key in the Secret.
    pub const TOKEN: &'static str = "token";

    /// Returns its directory below [`Self::ROOT`].
    pub fn directory(self) -> PathBuf {
        match self {
            Self::Secret(name) => ["secrets", name].iter().collect(),
            Self::SecretKey(name, key) => ["secret-keys", name, key].iter().collect(),
            Self::Claim(name) => ["claims", name].iter().collect(),
        }
    }
}

impl Place {
    /// Returns what a pod must mount to reach it.
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'_>> {
        let secrets = self.credentials.iter().chain(&self.keys).map(|name| Mount::Secret(name));
        let authority = self.authority.iter().map(|(name, key)| Mount::SecretKey(name, key));
        secrets.chain(authority).chain((self.service == Service::Volume).then_some(Mount::Claim(&self.bucket)))
    }

    /// Returns a folder inside this one.
    #[must_use]
    pub fn join(&self, path: &str) -> Self {
        let path = [self.path.as_str(), path].join("/").trim_matches('/').to_owned();
        Self { path, ..self.clone() }
    }

    /// Returns the folder that holds this one.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self { path: self.path.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned(), ..self.clone() }
    }

    /// Returns the folder of all backups, given that of a cluster.
    #[must_use]
    pub fn backups(&self) -> Self {
        self.join(BACKUPS)
    }

    /// Returns the folder of one history's logs, given that of a cluster.
    #[must_use]
    pub fn logs(&self, history: &str) -> Self {
        self.join(LOGS).join(history)
    }
}
