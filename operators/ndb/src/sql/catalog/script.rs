//! Writes a catalog as a script for the `mysql` client, with which a backup can be restored by hand.

use itertools::Itertools;

use super::{ACCOUNT_SESSION, Catalog};
use crate::sql::definitions::usual_session;

impl Catalog {
    /// Returns the script. Its events are disabled, because it is to be run on every server.
    pub(crate) fn script(&self) -> Vec<u8> {
        let bytes = |text: &String| text.clone().into_bytes();
        let creations = self.databases.values().chain(self.accounts.values().map(|account| &account.creation));
        let definitions =
            self.definitions.iter().flat_map(|it| [usual_session().into()].into_iter().chain(it.statements()));
        let grants = self.accounts.values().flat_map(|account| &account.grants);
        let statements: Vec<Vec<u8>> = itertools::chain!(
            [ACCOUNT_SESSION.into()],
            creations.map(bytes),
            definitions,
            [ACCOUNT_SESSION.into()],
            grants.map(bytes)
        )
        .collect();
        // The delimiter is longer than any run of dollar signs in a statement.
        let runs = statements.iter().flat_map(|it| it.split(|byte| *byte != b'$'));
        let delimiter = "$".repeat(runs.map(<[u8]>::len).max().unwrap_or(0).max(1) + 1);
        let ended = statements.into_iter().map(|it| [it, format!("\n{delimiter}\n").into()].concat());
        [format!("DELIMITER {delimiter}\n").into()].into_iter().chain(ended).concat()
    }
}

#[cfg(test)]
mod tests {
    use crate::sql::catalog::tests::catalog;

    #[test]
    fn no_statement_holds_the_delimiter_and_the_grants_come_last() {
        let script = String::from_utf8(catalog().script()).unwrap();
        assert!(
            script.starts_with("DELIMITER $$$\n") && script.contains("DISABLE DO SET @a = '$$'\n$$$\n"),
            "{script}"
        );
        assert!(script.ends_with("GRANT SELECT ON `shop`.* TO `app`@`%`\n$$$\n"), "{script}");
    }
}
