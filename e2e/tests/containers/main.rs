//! Our programs against real engines, on Docker alone. Each module belongs to the suite of its name.
//!
//! The containers are dialled by their addresses, so the Docker engine must be on this host.

mod lab;
mod ndb;
mod pxc;
