//! The `pyrity` binary.

fn main() -> std::process::ExitCode {
    pyrity::main()
}
