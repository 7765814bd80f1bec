//! The role probe that runs in each pod of a ReplicatedStateMachine.

fn main() -> std::process::ExitCode {
    quorate_rsm::agent_main()
}
