//! The PerconaXtraDBCluster operator.

fn main() -> std::process::ExitCode {
    quorate_pxc::operator_main()
}
