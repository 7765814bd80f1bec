//! Choosing among the phases of a long test.

use std::env;

use anyhow::{Context, Result};

/// Those of `all` that `PHASES` names, or all of them if it is unset or empty.
pub fn chosen_phases(all: impl IntoIterator<Item = &'static str>) -> Result<Vec<&'static str>> {
    let all: Vec<_> = all.into_iter().collect();
    let Some(wanted) = env::var("PHASES").ok().filter(|wanted| !wanted.is_empty()) else { return Ok(all) };
    let find = |name| {
        let known = all.iter().copied().find(|known| *known == name);
        known.with_context(|| format!("PHASES names '{name}', which is not a phase. Choose from: {}", all.join(", ")))
    };
    wanted.split(',').map(find).collect()
}
