//! The NdbCluster operator.

fn main() -> std::process::ExitCode {
    quorate_ndb::operator_main()
}
