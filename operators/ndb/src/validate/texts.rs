//! Checks the parts of a spec that go into files: parameters, server options and init scripts.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_common::{FieldErrors, names};
use quorate_mysql::option_file::{Flaw, OptionFile, Statement};

use super::remedy;
use crate::{
    crd::{MysqlNode, Parameters, Spec, limits},
    resources,
};

const FILE_NAME_BYTES: usize = 255;

pub(super) fn check(spec: &Spec, errors: &mut FieldErrors) {
    check_parameters(&spec.management().config, "spec.managementNode.config", errors);
    check_parameters(&spec.data_node.config, "spec.dataNode.config", errors);
    check_my_cnf(spec.servers().my_cnf.as_deref().unwrap_or_default(), errors);
    check_scripts(spec.servers(), errors);
}

fn check_parameters(parameters: &Parameters, at: &str, errors: &mut FieldErrors) {
    errors.at_most(parameters.len(), limits::PARAMETERS, at);
    let mut seen = BTreeSet::new();
    for (key, value) in parameters {
        let field = &entry(at, key);
        let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        errors.require(is_word && (1..=limits::KEY).contains(&key.len()), field, remedy::KEY);
        let is_reserved = limits::RESERVED_KEYS.iter().any(|reserved| reserved.eq_ignore_ascii_case(key));
        errors.require(!is_reserved, field, remedy::RESERVED_KEY);
        errors.require(seen.insert(key.to_ascii_lowercase()), field, remedy::REPEATED_KEY);
        // `=` and `[` are allowed: they are harmless after a line's first `=`, and LogDestination needs `=`.
        if let IntOrString::String(text) = value {
            errors.require(!text.contains(['\n', '\r', '\0', '#']), field, remedy::VALUE);
            errors.require(text.len() <= limits::VALUE, field, format!("may have at most {} bytes", limits::VALUE));
        }
    }
}

fn check_my_cnf(text: &str, errors: &mut FieldErrors) {
    let field = "spec.mysqlNode.myCnf";
    let remedy = format!("may have at most {} characters", limits::MY_CNF);
    errors.require(text.chars().count() <= limits::MY_CNF, field, remedy);
    let file = OptionFile::read(text);
    match file.flaw() {
        Some(Flaw::UnknownSection(_)) => return errors.require(false, field, remedy::ONE_SECTION),
        Some(flaw) => return errors.require(false, field, flaw.to_string()),
        None => {}
    }
    let is_stray = |(i, statement): (usize, &Statement)| matches!(statement, Statement::Section(name) if i > 0 || name != "mysqld");
    errors.require(!file.statements().iter().enumerate().any(is_stray), field, remedy::ONE_SECTION);
    errors.require(!file.statements().iter().any(|it| matches!(it, Statement::Directive(_))), field, remedy::INCLUDE);
    let has_own_tls = file.sets("ssl_cert") || file.sets("ssl_key") || file.get("tls_version") == Some("");
    errors.require(!has_own_tls, field, remedy::OWN_TLS);
}

pub(crate) fn check_scripts(servers: &MysqlNode, errors: &mut FieldErrors) {
    let at = "spec.mysqlNode.initScripts";
    errors.at_most(servers.init_scripts.len(), limits::SCRIPT_MAPS, at);
    for (config_map, keys) in &servers.init_scripts {
        let at = entry(at, config_map);
        errors.require(names::is_dns_subdomain(config_map), &at, remedy::OBJECT);
        errors.at_most(keys.len(), limits::SCRIPTS, &at);
        for (i, key) in keys.iter().enumerate().take(limits::SCRIPTS) {
            let field = &format!("{at}[{i}]");
            let is_key = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            errors.require(is_key, field, "give a ConfigMap's key: letters, digits, dashes, dots or underscores");
            let fits = resources::script_file(config_map, key).len() <= FILE_NAME_BYTES;
            errors.require(fits, field, "<ConfigMap>_<key>.sql is too long for a file's name; shorten either part");
        }
    }
}

/// Returns the field path of a map entry. The key is escaped and truncated, so the path is always one short line.
fn entry(at: &str, key: &str) -> String {
    format!("{at}.{}", quorate_core::text::clip(key, limits::KEY).escape_debug())
}
