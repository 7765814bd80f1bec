//! Shows the progress of a request until it ends.

use std::time::Duration;

use anyhow::{Result, bail};
use tokio::time::{Instant, sleep};

use crate::{arguments::Waiting, terminal};

const INTERVAL: Duration = Duration::from_millis(500);
/// How long the API server may fail to answer. It may well be on a machine that is affected.
const OUTAGE_LIMIT: Duration = Duration::from_secs(60);

pub(crate) enum Progress {
    Going(String),
    Done(String),
    Failed(String),
}

/// Prints what `look` finds whenever that changes.
pub(crate) async fn follow(waiting: &Waiting, look: impl AsyncFn() -> Result<Progress>) -> Result<()> {
    if waiting.no_wait {
        return Ok(());
    }
    let (started, mut answered, mut last) = (Instant::now(), Instant::now(), String::new());
    loop {
        let stamped =
            |text: &str| terminal::print(&format!("{:>5}s  {}", started.elapsed().as_secs(), terminal::plain(text)));
        match look().await {
            Ok(Progress::Done(text)) => return Ok(stamped(&text)?),
            Ok(Progress::Failed(why)) => bail!("{}", terminal::plain(&why)),
            Ok(Progress::Going(text)) => {
                if text != last {
                    stamped(&text)?;
                }
                (answered, last) = (Instant::now(), text);
            }
            Err(error) if error.is::<kube::Error>() && answered.elapsed() < OUTAGE_LIMIT => {}
            Err(error) => return Err(error),
        }
        if waiting.timeout.is_some_and(|limit| started.elapsed() >= limit.unsigned_abs()) {
            bail!("the timeout has passed, and the operator goes on: {}", terminal::plain(&last));
        }
        sleep(INTERVAL).await;
    }
}
