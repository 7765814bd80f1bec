//! MySQL NDB Cluster. This crate has the client of its management nodes, and no operator.

pub mod management;
