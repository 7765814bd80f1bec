//! The built-in handler for Redis and Valkey.

use std::time::Duration;

use anyhow::{Context, bail};
use async_trait::async_trait;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::handler::{Credential, Engine, Handler};

/// The role is the first line of the section, and nothing after it is read.
const REPLY_BYTES: u64 = 4096;

pub(super) struct Redis(pub Engine);

#[async_trait]
impl Handler for Redis {
    async fn role(&mut self, _: Duration) -> anyhow::Result<String> {
        let (_, mut stream) = self.0.connect().await?;
        let credential = self.0.credential.as_ref();
        stream.write_all(request(credential).as_bytes()).await?;
        read_role(BufReader::new(stream.take(REPLY_BYTES)), credential.is_some()).await.map(str::to_owned)
    }

    fn is_cheap(&self) -> bool {
        true
    }
}

fn request(credential: Option<&Credential>) -> String {
    let log_in = match credential {
        None => String::new(),
        // Servers that predate named users accept only this form.
        Some(Credential { username, password }) if matches!(&**username, "" | "default") => {
            command(&["AUTH", password])
        }
        Some(Credential { username, password }) => command(&["AUTH", username, password]),
    };
    log_in + &command(&["INFO", "replication"])
}

fn command(words: &[&str]) -> String {
    words.iter().fold(format!("*{}\r\n", words.len()), |text, word| format!("{text}${}\r\n{word}\r\n", word.len()))
}

async fn read_role(reply: impl AsyncBufRead + Unpin, logged_in: bool) -> anyhow::Result<&'static str> {
    let mut lines = reply.lines();
    if logged_in {
        // A server without passwords refuses AUTH and answers all the same. The refusal may quote the password, so
        // it is never shown.
        lines.next_line().await?;
    }
    loop {
        let line = lines.next_line().await?.context("redis's reply names no role")?;
        match (line.strip_prefix("role:"), line.strip_prefix('-')) {
            (Some("master"), _) => return Ok("primary"),
            (Some("slave"), _) => return Ok("secondary"),
            (Some(other), _) => bail!("redis has the unknown role {other}"),
            (_, Some(refusal)) => bail!("redis refused INFO; is spec.credential right? {refusal}"),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("$60\r\n# Replication\r\nrole:master\r\nconnected_slaves:0\r\n", false, Ok("primary"))]
    #[case("+OK\r\n$60\r\n# Replication\r\nrole:slave\r\n", true, Ok("secondary"))]
    #[case("-ERR no password is set\r\n$60\r\n# Replication\r\nrole:master\r\n", true, Ok("primary"))]
    #[case(
        "-ERR unknown command AUTH hunter2\r\n-NOAUTH\r\n",
        true,
        Err("redis refused INFO; is spec.credential right? NOAUTH")
    )]
    #[case("$0\r\n\r\n", false, Err("redis's reply names no role"))]
    #[tokio::test]
    async fn replies(#[case] reply: &str, #[case] logged_in: bool, #[case] expected: Result<&str, &str>) {
        let role = read_role(reply.as_bytes(), logged_in).await.map_err(|error| error.to_string());
        assert_eq!(role, expected.map_err(str::to_owned));
    }

    #[test]
    fn a_password_stays_one_argument() {
        let credential = Credential { username: "app".into(), password: "é\r\nQUIT".into() };
        assert!(request(Some(&credential)).starts_with("*3\r\n$4\r\nAUTH\r\n$3\r\napp\r\n$8\r\né\r\nQUIT\r\n*2\r\n"));
    }
}
