//! The SvcMergerObj operator.

fn main() -> std::process::ExitCode {
    quorate_svc_merger::operator_main()
}
