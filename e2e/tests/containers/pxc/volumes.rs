//! A pod's volumes, as directories of the host.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
};

use anyhow::Result;
use tempfile::TempDir;
use testcontainers::core::Mount;

use crate::lab::docker;

pub(crate) const PROGRAMS: &str = "/opt/quorate/bin";
pub(crate) const AGENT: &str = "/opt/quorate/bin/pxc-agent";

pub(crate) struct Volumes(TempDir);

impl Volumes {
    /// `directories` are the mount paths. `files` are paths in them, with their contents.
    pub(crate) fn new(directories: &[&str], files: &[(&str, &str)]) -> Result<Self> {
        let volumes = Self(TempDir::new()?);
        for directory in directories {
            fs::create_dir_all(volumes.on_host(directory))?;
            fs::set_permissions(volumes.on_host(directory), Permissions::from_mode(0o777))?;
        }
        for (path, text) in files {
            volumes.write(path, text)?;
        }
        Ok(volumes)
    }

    /// Copies the agent to [`PROGRAMS`], as a pod's init container does.
    pub(crate) fn install_agent(&self) -> Result<()> {
        let image = concat!("quorate.invalid/pxc-operator:", env!("CARGO_PKG_VERSION"));
        let mount = format!("--volume={}:/var/lib/mysql", self.on_host(PROGRAMS));
        docker(&["run", "--rm", "--network=none", "--entrypoint=/pxc-init-entrypoint.sh", &mount, image]).map(drop)
    }

    pub(crate) fn on_host(&self, path: &str) -> String {
        format!("{}{path}", self.0.path().display())
    }

    pub(crate) fn mount(&self, path: &str) -> Mount {
        Mount::bind_mount(self.on_host(path), path)
    }

    /// Replaces a file atomically, as the kubelet does.
    pub(crate) fn write(&self, path: &str, text: &str) -> Result<()> {
        let draft = self.on_host("/draft");
        fs::write(&draft, text)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o644))?;
        Ok(fs::rename(draft, self.on_host(path))?)
    }
}
