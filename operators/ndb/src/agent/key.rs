//! Reads the password for encryption at rest.

use std::{
    io::{self, Write},
    path::Path,
    process::Stdio,
};

use anyhow::{Context, anyhow};

use super::files;
use crate::engine::Password;

const MOST_BYTES: usize = 256;

/// Returns the password that `ndbmtd` gets for a Secret's value, or what is wrong with the value. `ndbmtd` reads one
/// line, so a final line break, as an editor or `echo` writes it, is not part of the password.
pub(crate) fn check_encryption_password(value: &[u8]) -> Result<&str, &'static str> {
    let line = value.strip_suffix(b"\n").unwrap_or(value);
    match str::from_utf8(line) {
        Ok("") => Err("is empty"),
        Ok(text) if text.len() > MOST_BYTES => Err("is longer than the 256 characters that NDB takes"),
        Ok(text) if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => Ok(text),
        _ => Err("has a character that is not printable ASCII, which is all that NDB takes"),
    }
}

/// Reads the mounted password. It is not cached, because the kubelet replaces the file when the Secret is edited.
pub(super) fn mounted(directory: &Path) -> anyhow::Result<Password> {
    let value = files::read(&directory.join("password"))?;
    let value = value.context("the Secret in tdeSecretName has no key `password`; add it")?;
    let text = check_encryption_password(&value).map_err(|why| anyhow!("the password in tdeSecretName {why}"))?;
    Ok(Password::new(text))
}

/// Returns a pipe that holds only the password. Unlike an argument or an environment variable, it can be read only
/// once.
pub(super) fn as_input(password: &Password) -> io::Result<Stdio> {
    let (reader, mut writer) = io::pipe()?;
    // A pipe holds a page at least, so this cannot block.
    writeln!(writer, "{}", password.expose())?;
    Ok(reader.into())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::spaces_are_kept(b" a b ", Ok(" a b "))]
    #[case::one_line_break_is_dropped(b"~key\n", Ok("~key"))]
    #[case::longest(&[b'x'; 256], Ok(str::from_utf8(&[b'x'; 256]).unwrap()))]
    #[case::too_long(&[b'x'; 257], Err("is longer"))]
    #[case::empty(b"", Err("is empty"))]
    #[case::an_empty_line(b"\n", Err("is empty"))]
    #[case::two_lines(b"a\nb", Err("has a character"))]
    #[case::carriage_return(b"a\r\n", Err("has a character"))]
    #[case::accent("clé".as_bytes(), Err("has a character"))]
    #[case::not_text(b"\xff", Err("has a character"))]
    fn only_what_ndb_takes_is_a_password(#[case] value: &[u8], #[case] expected: Result<&str, &str>) {
        match (check_encryption_password(value), expected) {
            (Err(why), Err(start)) => assert!(why.starts_with(start), "{why}"),
            (found, _) => assert_eq!(found, expected),
        }
    }
}
