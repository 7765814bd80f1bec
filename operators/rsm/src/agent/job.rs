//! Runs the user's backup, restore and verify actions, in the Jobs of Backups and Restores.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use bytes::{Bytes, BytesMut};
use jiff::Timestamp;
use quorate_agent::children::Children;
use quorate_backup::{
    Attempt, EngineVersion, Failure, OrFail, Reason, RestoredTo, Source, StoredCopy, Summary,
    job::{Engine, Staging},
    tool::{Input, Tool, new_pipe},
    transfer::STALL_LIMIT,
};
use serde::{Deserialize, Serialize};
use tokio::{io::AsyncReadExt, net::unix::pipe, time::timeout};

/// Where the scratch claim is mounted.
pub(crate) const DATA_DIRECTORY: &str = "/run/rsm/data";
pub(crate) const TARGET_HOST: &str = "KB_RSM_TARGET_HOST";
const STREAM: &str = "data";
const PIECE_BYTES: usize = 256 << 10;

type Variables = BTreeMap<String, String>;

/// What the operator tells a Job about the group.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Commands {
    pub format: String,
    /// What follows a pod's name in its host name.
    pub domain: String,
    pub backup: Vec<String>,
    pub restore: Vec<String>,
    pub verify: Option<Vec<String>>,
}

impl Commands {
    /// The environment variable that holds them as JSON. A Job that runs no action does not have it.
    pub(crate) const VARIABLE: &str = "RSM_BACKUP_ACTIONS";
}

pub(super) struct Actions {
    commands: Commands,
    variables: Variables,
    data: PathBuf,
    children: Children,
}

impl Actions {
    pub(super) fn new() -> anyhow::Result<Self> {
        let texts = std::env::vars_os().filter_map(|(name, it)| name.into_string().ok().zip(it.into_string().ok()));
        let variables: Variables = texts.collect();
        let commands = variables.get(Commands::VARIABLE).map(|json| serde_json::from_str(json)).transpose()?;
        let (commands, data) = (commands.unwrap_or_default(), DATA_DIRECTORY.into());
        Ok(Self { commands, variables, data, children: Children::reap()? })
    }

    fn engine(&self) -> EngineVersion {
        EngineVersion { name: self.commands.format.clone(), version: String::new() }
    }

    /// Starts the action in the field `name`. It gets `more` variables beside the container's.
    fn start(
        &self,
        (name, words): (&str, &[String]),
        more: &[(&str, &str)],
        input: impl Into<Stdio>,
        output: impl Into<Stdio>,
    ) -> Result<Tool, Failure> {
        let mut variables = self.variables.clone();
        variables.extend(more.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        let mut words = words.iter().map(|word| expand(word, &variables));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).envs(more.iter().copied()).stdout(output);
        let tool = Tool::start(&self.children, command, input)?.named(name);
        Ok(tool.hiding(variables.get("KB_RSM_PASSWORD").map_or("", String::as_str)))
    }

    /// Passes what `backupAction` prints to `sink`, and fails unless it has printed something and has succeeded.
    async fn read(
        &self,
        more: &[(&str, &str)],
        mut sink: impl AsyncFnMut(Bytes) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (reader, writer) = new_pipe()?;
        let mut tool = self.start(("backupAction", &self.commands.backup), more, Stdio::null(), writer)?;
        let mut output = pipe::Receiver::from_owned_fd(reader.into()).or_fail(Reason::JobFailed, "make a pipe")?;
        let mut has_printed = false;
        loop {
            let mut piece = BytesMut::with_capacity(PIECE_BYTES);
            // An action may write the whole copy to a file first, so only the Backup's deadline limits the first byte.
            let limit = if has_printed { STALL_LIMIT } else { std::time::Duration::MAX };
            let read = timeout(limit, output.read_buf(&mut piece)).await;
            let read = read.or_fail(Reason::TimedOut, "wait any longer for backupAction to print more")?;
            if read.or_fail(Reason::JobFailed, "read what backupAction prints")? == 0 {
                break;
            }
            has_printed = true;
            sink(piece.freeze()).await?;
        }
        tool.finish().await?;
        if has_printed { Ok(()) } else { Err(tool.failure("printed nothing").await) }
    }

    /// Runs `restoreAction` on what `fill` writes, and then `verifyAction`.
    async fn rebuild(
        &self,
        uid: &str,
        fill: impl AsyncFnOnce(&mut Input) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let data = self.data.to_string_lossy();
        let more = [("KB_RSM_DATA_DIR", &*data), ("KB_RSM_RESTORE_UID", uid)];
        let (mut input, reader) = Input::new()?;
        let mut tool = self.start(("restoreAction", &self.commands.restore), &more, reader, Stdio::inherit())?;
        let filled = fill(&mut input).await;
        // The action must not take a copy that was cut short for a whole one.
        if input.is_read() {
            filled.clone()?;
        }
        input.close(filled, &mut tool).await?;
        if is_empty(&self.data) {
            return Err(tool.failure("left KB_RSM_DATA_DIR empty").await);
        }
        let Some(verify) = &self.commands.verify else { return Ok(()) };
        self.start(("verifyAction", verify), &more, Stdio::null(), Stdio::inherit())?.finish().await
    }
}

impl Engine for Actions {
    fn scratch(&self) -> PathBuf {
        self.data.clone()
    }

    async fn take(&self, source: &Source, attempt: &mut Attempt) -> Result<Summary, Failure> {
        attempt.store(STREAM, async |upload| self.read(&[], async |piece| upload.write(piece).await).await).await?;
        let (engine, history, size_bytes) = (self.engine(), source.history.clone(), attempt.size_bytes());
        Ok(Summary { engine, history, finished: Timestamp::now(), size_bytes, ..Summary::default() })
    }

    async fn accept(&self, backup: &StoredCopy, _: bool) -> Result<(), Failure> {
        backup.summary().engine.require_same_series(&self.engine())
    }

    async fn stage(&self, Staging { uid, backup, .. }: Staging<'_>) -> Result<RestoredTo, Failure> {
        self.rebuild(uid, async |input| backup.read(STREAM, async |piece| input.write(piece).await).await).await?;
        Ok(RestoredTo { position: String::new(), time: backup.summary().finished })
    }

    async fn stage_member(&self, uid: &str, pod: &str, source: &Path) -> Result<(), Failure> {
        let (host, source) = (format!("{pod}.{}", self.commands.domain), source.to_string_lossy());
        let more = [(TARGET_HOST, &*host), ("KB_RSM_SOURCE_DIR", &*source)];
        self.rebuild(uid, async |input| self.read(&more, async |piece| input.write(piece).await).await).await
    }
}

fn is_empty(directory: &Path) -> bool {
    std::fs::read_dir(directory).is_ok_and(|entries| entries.flatten().all(|entry| entry.file_name() == "lost+found"))
}

/// Replaces `$(NAME)` and `$$` as Kubernetes does in a container's command. The kubelet cannot do that here, because
/// the actions of one Job get different values.
fn expand(word: &str, variables: &Variables) -> String {
    let (mut expanded, mut rest) = (String::new(), word);
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        rest = match after.strip_prefix('(').and_then(|inner| inner.split_once(')')) {
            Some((name, after)) => {
                expanded.push_str(&variables.get(name).cloned().unwrap_or_else(|| format!("$({name})")));
                after
            }
            None => {
                expanded.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_variable("--host=$(HOST):1", "--host=db-0:1")]
    #[case::a_value_is_not_expanded_again("$(PASSWORD)", "$(HOST)$$")]
    #[case::a_shells_own("$(date +%s) $((n + 1)) $HOST $", "$(date +%s) $((n + 1)) $HOST $")]
    #[case::escaped("$$(HOST) $$$$", "$(HOST) $$")]
    #[case::unclosed("$(HOST", "$(HOST")]
    fn a_command_is_expanded_as_kubernetes_does(#[case] word: &str, #[case] expected: &str) {
        let variables = quorate_common::parts::pairs([("HOST", "db-0"), ("PASSWORD", "$(HOST)$$")]);
        assert_eq!(expand(word, &variables), expected);
    }
}
