//! Finds out whether the data volume is nearly full.

use std::time::Duration;

use super::api::SharedState;
use crate::layout;

const INTERVAL: Duration = Duration::from_secs(5);
const GIB: u64 = 1 << 30;

/// Keeps the report current. A volume that cannot be measured keeps its last result.
pub(super) async fn follow(shared: SharedState) {
    let mut is_full = false;
    loop {
        if let Ok(Ok(disk)) = tokio::task::spawn_blocking(|| rustix::fs::statvfs(layout::DATA)).await {
            let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
            is_full = is_nearly_full(bytes(disk.f_bavail), bytes(disk.f_blocks), is_full);
            let used = disk.f_blocks.saturating_sub(disk.f_bfree);
            shared.show_space(is_full, quorate_core::percent(used, used + disk.f_bavail));
        }
        tokio::time::sleep(INTERVAL).await;
    }
}

/// Whether less than a tenth is free, and less than 10 GiB. The finding ends only at half as much again, so that it
/// does not come and go with temporary files.
fn is_nearly_full(free: u64, size: u64, was_full: bool) -> bool {
    let least = (size / 10).min(10 * GIB);
    free < if was_full { least + least / 2 } else { least }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::enough(5, 50, false, false)]
    #[case::under_a_tenth(4, 50, false, true)]
    #[case::only_just_over_it_again(7, 50, true, true)]
    #[case::well_over_it_again(8, 50, true, false)]
    #[case::a_large_disk(20, 1000, false, false)]
    #[case::a_file_system_with_no_size(0, 0, false, false)]
    fn gibibytes(#[case] free: u64, #[case] size: u64, #[case] was_full: bool, #[case] expected: bool) {
        assert_eq!(is_nearly_full(free * GIB, size * GIB, was_full), expected);
    }
}
