//! The options that a spec gives its servers.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::text::digest;
use quorate_mysql::option_file::{OptionFile, Statement, is_server_section, unquoted};
use serde_json::json;

use crate::names;

/// Anyone who can read the resource sees these digests, so they are kept too short to confirm a guessed password.
const DIGITS: usize = 8;
/// The key for the image. No option's name has a slash.
pub(crate) const IMAGE: &str = "/image";
/// The key for all lines outside `[mysqld]`.
const OTHER_LINES: &str = "/other";

/// A short digest of each option's value, by name.
pub(crate) type Digests = BTreeMap<String, String>;

/// What one operator does to its servers' options.
#[derive(Clone, Copy)]
pub struct Rules {
    /// The options that the operator sets or changes as a server starts, so that an edit needs a restart. They are
    /// separated by spaces, and a word that ends in `*` stands for every name with that start.
    pub set_at_start: &'static str,
    /// The operator's own defaults, as `name=value`.
    pub defaults: &'static [&'static str],
}

/// The options of a spec, and what else decides how a server starts.
pub struct Options {
    rules: Rules,
    settings: BTreeMap<String, Change>,
    pub(crate) digests: Digests,
    /// The options that other lines may override.
    contested: BTreeSet<String>,
    includes_files: bool,
}

/// The value that one variable is to have. It is not `Debug`, because the value may be a password.
#[derive(Clone, PartialEq)]
pub struct Change {
    /// The name with underscores, in the letter case in which it was written.
    pub name: String,
    /// The value without its quotes, or `None` for the server's default. An option with no value has `ON`.
    pub value: Option<String>,
    /// Whether it was written with no value, which means `ON` only for a switch.
    pub is_bare: bool,
    /// Whether the server may refuse the edit for it. An option with `loose_` is left for the start to judge.
    pub is_checked: bool,
    /// Whether it differs from what the pods started with. If not, it only takes back an earlier change.
    pub is_edited: bool,
}

/// What is asked of each server.
#[derive(Clone, PartialEq)]
pub struct Request {
    /// The variables.
    pub changes: Vec<Change>,
    /// Whether the edit needs a restart anyway, so that the server only checks the changes.
    pub needs_restart: bool,
}

impl Options {
    /// Reads the option files in the order in which the server does.
    pub fn new(rules: Rules, image: &str, files: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let (settings, digests, contested) = Default::default();
        let mut options = Self { rules, settings, digests, contested, includes_files: false };
        files.into_iter().for_each(|text| options.read(&OptionFile::read(text.as_ref())));
        options.with(IMAGE, image)
    }

    /// Adds something that a server gets only with a restart. `key` starts with a slash.
    #[must_use]
    pub fn with(mut self, key: &str, value: &str) -> Self {
        self.note(key, &json!(value));
        self
    }

    fn read(&mut self, file: &OptionFile) {
        let mut section = "mysqld";
        for statement in file.statements() {
            match statement {
                Statement::Section(name) => section = name,
                Statement::Directive(line) => {
                    self.includes_files = true;
                    self.note(OTHER_LINES, &json!(line));
                }
                Statement::Option { name, value } if section == "mysqld" => self.set(name, value.as_deref()),
                Statement::Option { name, value } => {
                    self.contested.extend(is_server_section(section).then(|| key_of(name)));
                    self.note(OTHER_LINES, &json!([section, name, value]));
                }
            }
        }
    }

    fn set(&mut self, written: &str, value: Option<&str>) {
        let (key, name) = (key_of(written), written.strip_prefix("loose_").unwrap_or(written));
        let value = value.map(unquoted);
        self.note(&key, &json!([written, value]));
        // Only the server's start knows what a backslash in a value means.
        self.contested.extend(value.is_some_and(|it| it.contains('\\')).then(|| key.clone()));
        self.contested.extend(Some(names::unmodified(&key).to_owned()).filter(|plain| *plain != key));
        let (is_bare, value) = (value.is_none(), Some(value.unwrap_or("ON").to_owned()));
        self.settings.insert(
            key,
            Change { name: name.to_owned(), value, is_bare, is_checked: name == written, is_edited: true },
        );
    }

    /// Adds to a key's digest. Earlier values count too, since some options may be given several times.
    fn note(&mut self, key: &str, value: &serde_json::Value) {
        let known = self.digests.entry(key.to_owned()).or_default();
        *known = digest(json!([known, value]).to_string().as_bytes(), DIGITS);
    }

    /// Whether a running server can judge the option's value.
    pub(crate) fn can_check(&self, key: &str) -> bool {
        !(key.starts_with('/')
            || self.includes_files
            || self.contested.contains(key)
            || names::differs_at_start(key)
            || names::is_in(self.rules.set_at_start, key))
    }

    /// Whether `SET GLOBAL` gives the same result as a restart, if the server allows it.
    pub(crate) fn can_set(&self, key: &str) -> bool {
        self.can_check(key) && !names::is_linked(key)
    }

    pub(crate) fn change(&self, key: &str, is_edited: bool) -> Change {
        let default = || {
            let own = self.rules.defaults.iter().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
            Change { name: key.to_owned(), value: own.map(str::to_owned), is_bare: false, is_checked: false, is_edited }
        };
        self.settings.get(key).map_or_else(default, |set| Change { is_edited, ..set.clone() })
    }
}

fn key_of(written: &str) -> String {
    let name = written.to_ascii_lowercase();
    name.strip_prefix("loose_").unwrap_or(&name).to_owned()
}
