//! The configuration files that pods read, as pure functions of a snapshot.

mod config_ini;
mod my_cnf;
#[cfg(test)]
mod tests;

pub(crate) use config_ini::config_ini;
pub(crate) use my_cnf::{my_cnf, options};
