//! UIDs, name suffixes and hashes that look random and are the same in every run.

/// Kubernetes leaves out vowels and look-alike digits, so that generated names spell no words.
const ALPHABET: &[u8; 27] = b"bcdfghjklmnpqrstvwxz2456789";

/// The SplitMix64 finaliser: a bijection, so different serial numbers never collide.
pub(crate) fn scatter(serial: u64) -> u64 {
    let bits = serial.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub(crate) fn uid(serial: u64) -> String {
    let (high, low) = (scatter(serial), scatter(!serial));
    let (second, third, fourth) = ((high >> 16) & 0xffff, high & 0xfff, low >> 52);
    format!("{:08x}-{second:04x}-4{third:03x}-8{fourth:03x}-{:012x}", high >> 32, low & 0xffff_ffff_ffff)
}

pub(crate) fn suffix(seed: u64, length: usize) -> String {
    let base = ALPHABET.len() as u64;
    let digits = std::iter::successors(Some(scatter(seed)), |rest| Some(rest / base));
    digits.take(length).map(|rest| char::from(ALPHABET[(rest % base) as usize])).collect()
}

/// FNV-1a. The standard library's hasher may change between Rust releases.
pub(crate) fn hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
