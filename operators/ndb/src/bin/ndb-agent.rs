//! What runs in the pods of an NdbCluster.

fn main() -> std::process::ExitCode {
    quorate_ndb::agent_main()
}
