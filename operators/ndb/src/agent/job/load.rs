//! Checks and downloads a backup, and loads it into a running cluster.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use itertools::Itertools;
use quorate_backup::{
    EngineVersion, Failure, OrFail, Reason, StoredCopy, directory,
    tool::{Tool, new_pipe},
};

use super::{ENGINE, NODE_PREFIX, Ndb, SCHEMA, Schema, close, failure};
use crate::{
    engine::OPERATOR_ID,
    management::Version,
    sql::{Catalog, Session},
};

const RESTORER: &str = "ndb_restore";
/// How many tables a message names.
const NAMED: usize = 5;

/// What a cluster has been given.
pub(super) struct Loaded {
    pub catalog: Catalog,
    /// Why it lacks some of the catalog.
    pub omission: Option<String>,
}

/// Fails unless the image can read the backup and, without `checks`, the cluster can take it.
pub(super) async fn accept(ndb: &Ndb, backup: &StoredCopy, checks: bool) -> Result<(), Failure> {
    let (engine, shares) = (&backup.summary().engine, node_ids(backup.streams()).len());
    let data_nodes = if checks { 1 } else { ndb.topology.data_nodes.len() };
    require_fit((engine, shares), (tools_version(ndb).await?, data_nodes))?;
    if checks {
        return Ok(());
    }
    let mut servers = ndb.servers().await?;
    let checked = require_empty(&mut servers).await;
    close(servers).await;
    checked
}

/// Compares the engine and the number of data nodes of a backup with those of a cluster.
fn require_fit((engine, shares): (&EngineVersion, usize), (own, data_nodes): (Version, usize)) -> Result<(), Failure> {
    let why = match Version::parse(&engine.version).filter(|_| engine.name == ENGINE && shares > 0) {
        None => format!("the backup is of {engine}, and not of NDB"),
        Some(version) if version > own => {
            format!("the backup is of NDB {version} and the cluster runs {own}; restore into one that is no older")
        }
        Some(_) if data_nodes < shares && !shares.is_multiple_of(data_nodes) => format!(
            "the backup is of {shares} data nodes and the cluster has {data_nodes}; NDB needs as many, more, or a number \
             that divides {shares}"
        ),
        Some(_) => return Ok(()),
    };
    Err(Failure::new(Reason::Incompatible, why))
}

async fn tools_version(ndb: &Ndb) -> Result<Version, Failure> {
    let ((reader, writer), mut command) = (new_pipe()?, Command::new(RESTORER));
    command.args(["--no-defaults", "--version"]).stdout(writer);
    Tool::start(&ndb.children, command, Stdio::null())?.finish().await?;
    let line = std::io::read_to_string(reader).or_fail(Reason::JobFailed, "read the version of ndb_restore")?;
    let version = line.split([' ', ',']).find_map(|word| Version::parse(word.strip_prefix("ndb-")?.split('-').next()?));
    version.ok_or_else(|| Failure::new(Reason::Unsupported, format!("{RESTORER} names no version: {line}")))
}

pub(super) async fn require_empty(servers: &mut [Session]) -> Result<(), Failure> {
    for server in servers {
        let tables = server.ndb_tables().await.map_err(failure)?;
        if !tables.is_empty() {
            let (count, named) = (tables.len(), tables.iter().take(NAMED).join(", "));
            let why = format!(
                "the cluster has {count} NDB tables, such as {named}; restore into a new cluster, or drop them"
            );
            return Err(Failure::new(Reason::TargetNotEmpty, why));
        }
    }
    Ok(())
}

/// Returns the data nodes that have a share, given the names of a backup's streams or of their directories.
fn node_ids<'a>(names: impl Iterator<Item = &'a str>) -> Vec<u8> {
    names.filter_map(|name| name.strip_prefix(NODE_PREFIX)?.parse().ok()).sorted().collect()
}

/// Writes each stream that a load needs into `volume`, under its own name.
pub(super) async fn download(backup: &StoredCopy, volume: &Path) -> Result<(), Failure> {
    let unwritten = |error| Failure::of_files("write to the scratch volume", &error);
    let mut file = File::create(volume.join(SCHEMA)).map_err(unwritten)?;
    backup.read(SCHEMA, async |piece| file.write_all(&piece).map_err(unwritten)).await?;
    read_schema(volume)?;
    for name in node_ids(backup.streams()).into_iter().map(|id| format!("{NODE_PREFIX}{id}")) {
        fs::create_dir(volume.join(&name)).map_err(unwritten)?;
        directory::download(backup, &name, &volume.join(&name)).await?;
    }
    Ok(())
}

fn read_schema(volume: &Path) -> Result<Schema, Failure> {
    let json = fs::read(volume.join(SCHEMA)).map_err(|error| Failure::of_files("read the staged copy", &error))?;
    serde_json::from_slice(&json).or_fail(Reason::UnknownFormat, "read the backup's schema")
}

/// Loads the staged copy into the cluster of these management nodes and servers.
pub(super) async fn load(ndb: &Ndb, management: &str, servers: &mut [Session]) -> Result<Loaded, Failure> {
    let Schema { backup_id, catalog } = read_schema(&ndb.volume)?;
    let entries = fs::read_dir(&ndb.volume).map_err(|error| Failure::of_files("read the staged copy", &error))?;
    let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect_vec();
    let has_disk_objects = match servers.first_mut() {
        Some(server) => server.has_disk_objects().await.map_err(failure)?,
        None => false,
    };
    catalog.create_databases(servers).await.map_err(failure)?;
    for (id, options) in runs(&node_ids(names.iter().map(String::as_str))) {
        let mut command = Command::new(RESTORER);
        // NDB holds the node id for some seconds after the last run.
        command.args(["--no-defaults", "--connect-retries=120", "--connect-retry-delay=1"]);
        command.args([format!("--ndb-connectstring={management}"), format!("--ndb-nodeid={OPERATOR_ID}")]);
        command.args([format!("--backupid={backup_id}"), format!("--nodeid={id}")]);
        command.arg(format!("--backup-path={}/{NODE_PREFIX}{id}", ndb.volume.display())).args(options);
        // The tables then use the tablespaces of the same names that the cluster has.
        command.args(has_disk_objects.then_some("--no-restore-disk-objects"));
        Tool::start(&ndb.children, command, Stdio::null())?.finish().await?;
    }
    let reasons = catalog.create_rest(servers).await.map_err(failure)?;
    Ok(Loaded { catalog, omission: (!reasons.is_empty()).then(|| reasons.join("; ")) })
}

/// Returns the share and the options of each run of `ndb_restore`. The unique indexes and foreign keys come last,
/// because the rows are consistent only once every share has been loaded.
fn runs(ids: &[u8]) -> Vec<(u8, &'static [&'static str])> {
    let Some((&first, others)) = ids.split_first() else { return Vec::new() };
    const FIRST: &[&str] = &["--restore-meta", "--restore-data", "--disable-indexes"];
    let others = others.iter().map(|id| (*id, &FIRST[1..]));
    itertools::chain!([(first, FIRST)], others, [(first, &["--rebuild-indexes"][..])]).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::larger("ndb 9.7.2", 2, 6, None)]
    #[case::a_divisor("ndb 8.4.10", 6, 2, None)]
    #[case::not_a_divisor("ndb 9.7.2", 6, 4, Some("divides 6"))]
    #[case::newer("ndb 9.7.10", 2, 2, Some("no older"))]
    #[case::another_engine("mariadb 11.8.1", 0, 2, Some("not of NDB"))]
    fn a_backup_needs_a_cluster_that_fits(
        #[case] engine: &str,
        #[case] shares: usize,
        #[case] data_nodes: usize,
        #[case] expected: Option<&str>,
    ) {
        let (name, version) = engine.split_once(' ').unwrap();
        let engine = EngineVersion { name: name.into(), version: version.into() };
        let found = require_fit((&engine, shares), (Version::parse("9.7.2").unwrap(), data_nodes)).err();
        assert_eq!(found.as_ref().map(|it| it.reason), expected.map(|_| Reason::Incompatible));
        assert!(found.is_none_or(|it| it.message.contains(expected.unwrap())));
    }
}
