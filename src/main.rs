fn main() -> std::process::ExitCode {
    inkloop::run_command_line()
}
