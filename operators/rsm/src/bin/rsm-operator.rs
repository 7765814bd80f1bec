//! The ReplicatedStateMachine operator.

fn main() -> std::process::ExitCode {
    quorate_rsm::operator_main()
}
