//! Hashes a password as a server stores it.
//!
//! Statements carry only the hash. So no password appears in a server's log or an error, and `validate_password`
//! cannot refuse a generated one.

use quorate_core::Password;
use ring::{
    digest::{Context, Digest, SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest},
    rand::{SystemRandom, generate},
};

const THOUSANDS_OF_ROUNDS: usize = 10;
/// The server refuses a login whose password has more bytes than this.
const LONGEST: usize = 256;
const DIGITS: &[u8; 64] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// The digest is written as one little-endian number, with its bytes in this order.
const ORDER: [usize; 32] = [
    20, 10, 0, 11, 1, 21, 2, 22, 12, 23, 13, 3, 14, 4, 24, 5, 25, 15, 26, 16, 6, 17, 7, 27, 8, 28, 18, 29, 19, 9, 30,
    31,
];

/// Why a password has no hash.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No client could log in with it.
    #[error("a password must have 1 to {LONGEST} bytes, none of them NUL")]
    Unusable,
    /// There is no salt.
    #[error("the system gives no random numbers for a salt")]
    NoEntropy,
}

/// Returns the hash of `mysql_native_password`.
pub fn native(password: &Password) -> String {
    let once = digest(&SHA1_FOR_LEGACY_USE_ONLY, password.expose().as_bytes());
    let twice = digest(&SHA1_FOR_LEGACY_USE_ONLY, once.as_ref());
    twice.as_ref().iter().fold("*".to_owned(), |hash, byte| format!("{hash}{byte:02X}"))
}

/// Returns a hash of `caching_sha2_password`: SHA-256 crypt with a salt of 20 bytes. It has no quote or backslash, so NDB
/// can pass it to other servers whatever their SQL mode.
pub fn caching_sha2(password: &Password) -> Result<String, Error> {
    let password = password.expose();
    if password.is_empty() || password.len() > LONGEST || password.contains('\0') {
        return Err(Error::Unusable);
    }
    let random = generate::<[u8; 20]>(&SystemRandom::new()).map_err(|_| Error::NoEntropy)?;
    let salt: String = random.expose().map(|byte| digit(byte.into())).iter().collect();
    Ok(format!("$A${THOUSANDS_OF_ROUNDS:03X}${salt}{}", crypt(password.as_bytes(), salt.as_bytes())))
}

fn digit(bits: usize) -> char {
    DIGITS[bits % DIGITS.len()].into()
}

fn sha256<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut context = Context::new(&SHA256);
    parts.into_iter().for_each(|part| context.update(part));
    context.finish()
}

fn stretch(digest: Digest, length: usize) -> Vec<u8> {
    digest.as_ref().iter().copied().cycle().take(length).collect()
}

fn crypt(password: &[u8], salt: &[u8]) -> String {
    let alternate = sha256([password, salt, password]);
    let bits = std::iter::successors(Some(password.len()), |rest| Some(rest >> 1)).take_while(|rest| *rest > 0);
    let by_bit = bits.map(|rest| if rest & 1 == 1 { alternate.as_ref() } else { password });
    let mut digest = sha256([password, salt, &stretch(alternate, password.len())].into_iter().chain(by_bit));

    let salt_repeats = 16 + usize::from(digest.as_ref()[0]);
    let password = stretch(sha256(std::iter::repeat_n(password, password.len())), password.len());
    let salt = stretch(sha256(std::iter::repeat_n(salt, salt_repeats)), salt.len());
    for round in 0..THOUSANDS_OF_ROUNDS * 1000 {
        let (first, last) =
            if round % 2 == 1 { (&password[..], digest.as_ref()) } else { (digest.as_ref(), &password[..]) };
        let middle =
            [(3, &salt), (7, &password)].map(|(period, part)| if round % period == 0 { &[] } else { &part[..] });
        digest = sha256([first, middle[0], middle[1], last]);
    }

    let bytes = ORDER.map(|index| usize::from(digest.as_ref()[index]));
    let digits = bytes.chunks(3).flat_map(|group| {
        let number = group.iter().rev().fold(0, |number, byte| number << 8 | byte);
        (0..=group.len()).map(move |place| digit(number >> (6 * place)))
    });
    digits.collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn verifies(hash: &str, password: &str) -> bool {
        let (salt, digest) = hash.strip_prefix("$A$00A$").unwrap().split_at(20);
        crypt(password.as_bytes(), salt.as_bytes()) == digest
    }

    #[test]
    fn it_agrees_with_a_hash_that_a_server_made() {
        let stored = "$A$00A$!gt{\\\x01vu\x01u`-\x09&`\">5.C4X6kaBoppJJIGHmOw1qxAwJ3OFSROMkUmiThc3Hil5/";
        assert!(verifies(stored, "it's\\\n"));
    }

    #[test]
    fn each_hash_has_its_own_salt() {
        let [first, second] = [(); 2].map(|()| caching_sha2(&Password::new("secret")).unwrap());
        assert!(first != second && verifies(&first, "secret") && !verifies(&first, "secret\n"));
    }

    #[rstest]
    #[case::empty(String::new())]
    #[case::too_long("é".repeat(129))]
    #[case::nul("a\0b".to_owned())]
    fn a_password_that_could_never_log_in_is_refused(#[case] password: String) {
        let error = caching_sha2(&Password::new(password)).unwrap_err();
        assert_eq!(error.to_string(), "a password must have 1 to 256 bytes, none of them NUL");
    }
}
