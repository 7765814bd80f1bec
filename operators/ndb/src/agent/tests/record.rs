use std::fs;

use rstest::rstest;

use crate::{
    agent::record::{Found, Hash, Record},
    engine::Password,
};

/// As volumes hold it, for the key id `old` and the password `old secret`. Every release must read it.
pub(super) const STORED: &str = include_str!("key-record.json");

fn read(text: &str) -> Found {
    let data = tempfile::tempdir().unwrap();
    fs::write(data.path().join("key-record.json"), text).unwrap();
    Record::read(data.path()).unwrap()
}

#[test]
fn a_stored_record_knows_its_password() {
    let Found::Sound(Record::Started { key_id, password: Some(hash), layout_id: None }) = read(STORED) else {
        panic!("not read")
    };
    let is_same = |password| Hash::of(&Password::new(password), Some(&hash)).unwrap() == hash;
    assert_eq!((key_id.as_str(), is_same("old secret"), is_same("old secret ")), ("old", true, false));
}

#[rstest]
#[case::encrypted(STORED)]
#[case::not_encrypted("{\"state\":\"started\",\"keyId\":\"none\",\"password\":null}\n")]
#[case::discarded("{\"state\":\"discarded\"}\n")]
fn the_format_stays_and_later_fields_are_ignored(#[case] text: &str) {
    let Found::Sound(record) = read(&text.replace('{', "{\"later\":[1],")) else { panic!("not read") };
    let data = tempfile::tempdir().unwrap();
    record.write(data.path()).unwrap();
    assert_eq!(fs::read_to_string(Record::path(data.path())).unwrap(), text);
}

#[rstest]
#[case::no_word_of_the_password("\"password\"", "\"passwore\"")]
#[case::unknown_state("started", "moved")]
#[case::unknown_algorithm("pbkdf2", "argon2")]
#[case::no_iterations("100000", "0")]
#[case::endless_iterations("100000", "4000000000")]
#[case::hash_too_long("\"hash\":\"", "\"hash\":\"AAAA")]
fn damage_is_noticed(#[case] sound: &str, #[case] damaged: &str) {
    assert_eq!(read(&STORED.replace(sound, damaged)), Found::Damaged);
}

#[test]
fn no_part_of_a_record_passes_for_the_whole() {
    assert!((0..STORED.trim_end().len()).all(|length| read(&STORED[..length]) == Found::Damaged));
}

#[test]
fn each_volume_has_its_own_salt() {
    let hash = || Hash::of(&Password::new("secret"), None).unwrap();
    assert_ne!(hash(), hash());
}
