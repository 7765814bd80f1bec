//! The chart, and the operators as processes. Each test installs the chart anew, and so runs alone.
//!
//! The chart is installed in a namespace that enforces the restricted Pod Security profile. The databases are one small
//! example of each kind.

mod causes;
pub(crate) mod chart;
mod handover;
mod life;
mod namespaced;
mod values;
mod waiting;
