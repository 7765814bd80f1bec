//! Reads and writes the objects of one folder.

mod client;
mod credentials;
mod mounts;

use std::{fmt, sync::Arc};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::StatusCode;
use object_store::{Attribute, Error, ObjectStore, ObjectStoreExt, PutMode, PutOptions, RetryError, path::Path};
use quorate_core::Password;

pub use mounts::Mounts;

use crate::{
    Failure, OrFail, Place, Reason, Service,
    failure::{chain, is_out_of_space, with_causes},
    keys::Keys,
};

/// How many objects are deleted at once. Not every S3 server can delete several in one request.
const DELETES_IN_FLIGHT: usize = 16;

/// An open [`Place`].
#[derive(Clone)]
pub struct Folder {
    store: Arc<dyn ObjectStore>,
    place: Place,
    /// A server may quote these in an error, so they are removed from every message.
    credentials: Arc<[Password]>,
    pub(crate) keys: Option<Keys>,
}

impl fmt::Display for Folder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(formatter)
    }
}

impl Folder {
    /// Reads the place's Secrets, and makes a client. It sends no request.
    pub fn open(place: &Place, mounts: &Mounts) -> Result<Self, Failure> {
        let (store, credentials) = client::connect(place, mounts)?;
        let keys = place.keys.as_ref().map(|secret| Keys::new(secret, mounts.secret(secret)));
        Ok(Self { store, place: place.clone(), credentials: credentials.into(), keys })
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    /// Returns another folder of the same storage.
    pub(crate) fn at(&self, place: Place) -> Self {
        Self { place, ..self.clone() }
    }

    pub(crate) fn join(&self, path: &str) -> Self {
        self.at(self.place.join(path))
    }

    /// Returns an object, or `None` if there is none. One of over `limit` bytes counts as damaged.
    pub(crate) async fn get(&self, name: &str, limit: usize) -> Result<Option<Bytes>, Failure> {
        let object = match self.store.get(&self.path(name)?).await {
            Err(Error::NotFound { .. }) => return Ok(None),
            other => other.map_err(|error| self.explain("read", name, &error))?,
        };
        if object.meta.size > limit as u64 {
            return Err(Failure::new(Reason::Corrupt, format!("{self}/{name} is larger than any that Quorate writes")));
        }
        object.bytes().await.map(Some).map_err(|error| self.explain("read", name, &error))
    }

    /// Writes an object that is read often, so it gets the storage's default tier.
    pub(crate) async fn put(&self, name: &str, bytes: Bytes) -> Result<(), Failure> {
        let written = self.store.put(&self.path(name)?, bytes.into()).await;
        written.map(drop).map_err(|error| self.explain("write", name, &error))
    }

    /// Writes an object in the tier that the user has chosen.
    pub(crate) async fn put_chunk(&self, name: &str, bytes: Bytes) -> Result<(), Failure> {
        let mut options = PutOptions::default();
        if let Service::Azure { tier: Some(tier), .. } = &self.place.service {
            options.attributes.insert(Attribute::StorageClass, tier.clone().into());
        }
        let written = self.store.put_opts(&self.path(name)?, bytes.into(), options).await;
        written.map(drop).map_err(|error| self.explain("write", name, &error))
    }

    /// Writes an object unless it exists.
    pub(crate) async fn create(&self, name: &str, bytes: Bytes) -> Result<(), Failure> {
        match self.store.put_opts(&self.path(name)?, bytes.into(), PutMode::Create.into()).await {
            Ok(_) | Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => Ok(()),
            Err(error) => Err(self.explain("write", name, &error)),
        }
    }

    /// Returns the name of every object, at any depth.
    pub(crate) async fn list(&self) -> Result<Vec<String>, Failure> {
        let root = self.path("")?;
        let names = self.store.list(Some(&root)).map_ok(|object| relative(&object.location, &root));
        names.try_collect().await.map_err(|error| self.explain("list", "", &error))
    }

    /// Returns the names of the folders directly inside this one.
    pub(crate) async fn folders(&self) -> Result<Vec<String>, Failure> {
        let root = self.path("")?;
        let listed = self.store.list_with_delimiter(Some(&root)).await;
        let listed = listed.map_err(|error| self.explain("list", "", &error))?;
        Ok(listed.common_prefixes.iter().map(|folder| relative(folder, &root)).collect())
    }

    /// Deletes these objects, if they exist.
    pub(crate) async fn delete(&self, names: impl IntoIterator<Item = String>) -> Result<(), Failure> {
        let delete = async |name: String| match self.store.delete(&self.path(&name)?).await {
            Ok(()) | Err(Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.explain("delete", &name, &error)),
        };
        futures::stream::iter(names).map(delete).buffer_unordered(DELETES_IN_FLIGHT).try_collect().await
    }

    /// Refuses a name with `..` in it, which a manifest could otherwise use to reach outside the folder.
    fn path(&self, name: &str) -> Result<Path, Failure> {
        Path::parse(self.place.join(name).path).or_fail(Reason::Corrupt, &format!("use the path {name:?} in {self}"))
    }

    fn explain(&self, verb: &str, name: &str, error: &Error) -> Failure {
        let text = with_causes(error);
        let text = self.credentials.iter().fold(text, |text, secret| text.replace(secret.expose(), "(hidden)"));
        let reason = if self.place.service == Service::Volume { reason_of_volume(error) } else { reason_of(error) };
        Failure::new(reason, format!("could not {verb} {}: {text}", self.place.join(name)))
    }
}

fn relative(path: &Path, root: &Path) -> String {
    path.as_ref().strip_prefix(root.as_ref()).unwrap_or(path.as_ref()).trim_start_matches('/').to_owned()
}

fn reason_of_volume(error: &Error) -> Reason {
    if is_out_of_space(error) { Reason::NoSpace } else { Reason::StorageRefused }
}

fn reason_of(error: &Error) -> Reason {
    let status = chain(error).find_map(|cause| cause.downcast_ref::<RetryError>()?.status());
    match status {
        Some(StatusCode::INSUFFICIENT_STORAGE) => Reason::NoSpace,
        Some(StatusCode::NOT_IMPLEMENTED) => Reason::StorageRefused,
        Some(StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT) => Reason::StorageUnreachable,
        Some(status) if !status.is_server_error() => Reason::StorageRefused,
        None if client::is_untrusted(error) => Reason::StorageRefused,
        _ => Reason::StorageUnreachable,
    }
}
