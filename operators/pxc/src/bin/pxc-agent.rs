//! What runs in the database and HAProxy pods of a PerconaXtraDBCluster.

fn main() -> std::process::ExitCode {
    quorate_pxc::agent_main()
}
