//! `config.ini`, as a management node reads it.

use std::collections::BTreeMap;

use quorate_ndb::management::{NodeId, NodeKind};

const NO_GROUP: &str = "65536";
const LAST_DATA_ID: u8 = 144;

type Section = BTreeMap<String, String>;
/// The parameters that size the redo log, as they are written.
pub(super) type RedoLog = [Option<String>; 3];

pub(super) struct Slot {
    pub kind: NodeKind,
    /// None if any host may take the id.
    pub host: Option<String>,
    /// Whether a first start leaves it out of the groups.
    pub is_ungrouped: bool,
}

#[derive(Default)]
pub(super) struct Config {
    pub version: u32,
    pub copies: usize,
    pub slots: BTreeMap<NodeId, Slot>,
    pub management_defaults: Section,
    pub data_defaults: Section,
}

impl Config {
    /// Of the users' parameters only `DataMemory` is checked, so that a scenario can give one that NDB refuses.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut config = Self::default();
        for (name, section) in sections(text)? {
            match name {
                "system" => config.version = number(&section, "ConfigGenerationNumber")?,
                "ndb_mgmd default" => config.management_defaults = section,
                "ndbd default" => config.data_defaults = section,
                "tcp default" => {}
                "ndb_mgmd" => config.add(NodeKind::Management, &section)?,
                "ndbd" => config.add(NodeKind::Data, &section)?,
                "mysqld" | "api" => config.add(NodeKind::Api, &section)?,
                _ => return Err(format!("Invalid section name [{name}]")),
            }
        }
        config.copies = number::<std::num::NonZero<usize>>(&config.data_defaults, "NoOfReplicas")?.get();
        let is_size = |text: &str| text.strip_suffix(['K', 'M', 'G']).unwrap_or(text).parse::<u64>().is_ok();
        if let Some(size) = config.data_defaults.get("DataMemory").filter(|size| !is_size(size)) {
            return Err(format!("Illegal value {size} for parameter DataMemory"));
        }
        if config.first_groups().iter().any(|group| group.len() != config.copies) {
            return Err("Invalid no of nodes wrt no of replicas".to_owned());
        }
        Ok(config)
    }

    fn add(&mut self, kind: NodeKind, section: &Section) -> Result<(), String> {
        let id: NodeId = number(section, "NodeId")?;
        let is_ungrouped = section.get("NodeGroup").is_some_and(|group| group == NO_GROUP);
        let slot = Slot { kind, host: section.get("Hostname").cloned(), is_ungrouped };
        if (kind == NodeKind::Data && id.get() > LAST_DATA_ID) || self.slots.insert(id, slot).is_some() {
            return Err(format!("Illegal or duplicate node id {id}"));
        }
        Ok(())
    }

    pub(super) fn ids(&self, kind: NodeKind) -> impl Iterator<Item = NodeId> {
        self.slots.iter().filter(move |(_, slot)| slot.kind == kind).map(|(id, _)| *id)
    }

    /// Whether a node on `host` may take all of `ids`.
    pub(super) fn admits(&self, ids: &[NodeId], host: &str) -> bool {
        ids.iter().all(|id| self.slots.get(id).is_some_and(|slot| slot.host.as_ref().is_none_or(|it| it == host)))
    }

    /// The groups of a cluster that starts empty.
    pub(super) fn first_groups(&self) -> Vec<Vec<NodeId>> {
        let grouped = self.slots.iter().filter(|(_, slot)| slot.kind == NodeKind::Data && !slot.is_ungrouped);
        Vec::from_iter(grouped.map(|(id, _)| *id)).chunks(self.copies).map(<[_]>::to_vec).collect()
    }

    pub(super) fn redo_log(&self) -> RedoLog {
        ["NoOfFragmentLogParts", "NoOfFragmentLogFiles", "FragmentLogFileSize"]
            .map(|key| self.data_defaults.get(key).cloned())
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.data_defaults.get("EncryptedFileSystem").is_some_and(|it| it == "1")
    }
}

fn sections(text: &str) -> Result<Vec<(&str, Section)>, String> {
    let mut sections = Vec::<(_, Section)>::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            sections.push((name, Section::new()));
        } else if let (Some((key, value)), Some((_, section))) = (line.split_once('='), sections.last_mut()) {
            section.insert(key.to_owned(), value.to_owned());
        } else {
            return Err(format!("Could not parse the line {line:?}"));
        }
    }
    Ok(sections)
}

fn number<T: std::str::FromStr>(section: &Section, key: &str) -> Result<T, String> {
    section.get(key).and_then(|text| text.parse().ok()).ok_or_else(|| format!("Missing or illegal value for {key}"))
}
