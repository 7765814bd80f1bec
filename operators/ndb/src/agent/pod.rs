//! The pod that the agent runs in.

use std::{net::IpAddr, path::PathBuf};

use anyhow::Context;

use crate::{
    engine::Member,
    layout::{self, env},
};

pub(super) struct Pod {
    pub member: Member,
    pub address: IpAddr,
    pub work: PathBuf,
    pub data: PathBuf,
    pub encryption: PathBuf,
    pub config: PathBuf,
    /// The version of `config.ini` that a management pod was made for.
    pub config_version: Option<u64>,
}

impl Pod {
    pub(super) fn new(member: &Member) -> anyhow::Result<Self> {
        let address = std::env::var(env::POD_IP).with_context(|| format!("{} is not set", env::POD_IP))?;
        let version = std::env::var(env::CONFIG_VERSION).ok();
        let number = |text: String| text.parse().with_context(|| format!("{} cannot be {text:?}", env::CONFIG_VERSION));
        Ok(Self {
            member: member.clone(),
            address: address.parse().with_context(|| format!("{} cannot be {address:?}", env::POD_IP))?,
            work: layout::WORK.into(),
            data: layout::DATA.into(),
            encryption: layout::ENCRYPTION.into(),
            config: layout::CONFIG.into(),
            config_version: version.map(number).transpose()?,
        })
    }
}
