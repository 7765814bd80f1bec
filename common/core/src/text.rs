//! Digests, random text, decoded text and shortened text.

use ring::rand::{SecureRandom, SystemRandom};
use sha2::{Digest, Sha256};

/// The operating system could not supply random numbers.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the operating system has no random numbers")]
pub struct NoEntropy;

/// Returns `length` letters and digits that cannot be guessed. They need no quoting in SQL, a URL or a shell.
pub fn random_text(length: usize) -> Result<String, NoEntropy> {
    let mut text = String::new();
    while text.len() < length {
        let mut bytes = [0; 64];
        SystemRandom::new().fill(&mut bytes).map_err(|_| NoEntropy)?;
        text.extend(bytes.iter().map(|byte| char::from(byte & 0x7f)).filter(char::is_ascii_alphanumeric));
    }
    text.truncate(length);
    Ok(text)
}

/// Returns the first `digits` hexadecimal digits of a SHA-256. Stored objects hold these, so they must never change.
pub fn digest(bytes: &[u8], digits: usize) -> String {
    let mut hex = format!("{:x}", Sha256::digest(bytes));
    hex.truncate(digits);
    hex
}

/// Decodes a file's bytes: UTF-8, or the UTF-16 with a byte-order mark that PowerShell's `>` writes.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.into_owned())
}

/// Shortens `text` to at most `bytes`, and marks the cut with an ellipsis.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_respects_characters() {
        assert_eq!(clip("ééé", 6), "ééé");
        assert_eq!(clip("éééé", 6), "é…");
    }

    #[test]
    fn random_texts_differ_and_need_no_quoting() {
        let [a, b] = [random_text(100).unwrap(), random_text(100).unwrap()];
        assert_ne!(a, b);
        assert!(a.len() == 100 && a.chars().all(|c| c.is_ascii_alphanumeric()), "{a}");
    }
}
