//! The accounts of `spec.users`, as the models of Galera and NDB keep them.

use std::collections::BTreeMap;

use quorate_accounts::{Declared, Refusals, Wanted};
use serde_json::{Value, json};

/// The model's servers refuse any other privilege.
const PRIVILEGES: [&str; 9] = ["ALL", "ALTER", "CREATE", "DELETE", "DROP", "INSERT", "PROCESS", "SELECT", "UPDATE"];

/// Each account by name, with whether it is locked.
#[derive(Clone, Default)]
pub(crate) struct Users(BTreeMap<String, (Declared, bool)>);

impl Users {
    pub(crate) fn apply(&mut self, wanted: &Wanted) -> Refusals {
        self.0.iter_mut().for_each(|(name, (_, is_locked))| *is_locked |= !wanted.lists(name));
        let mut refusals = Refusals::new();
        for declared in &wanted.accounts {
            let name = declared.account.name.clone();
            match declared.account.privileges.iter().find(|it| !PRIVILEGES.contains(&it.as_str())) {
                Some(unknown) => drop(refusals.insert(name, format!("the server has no privilege {unknown}"))),
                None => drop(self.0.insert(name, (declared.clone(), false))),
            }
        }
        refusals
    }

    pub(crate) fn describe(&self) -> Value {
        let describe = |(Declared { account, password, .. }, is_locked): &(Declared, bool)| json!({"password": password.expose(), "dbs": account.databases, "grants": account.privileges, "isLocked": is_locked});
        self.0.iter().map(|(name, user)| (name.clone(), describe(user))).collect()
    }
}
