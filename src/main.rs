//! The `pyrity` binary.

// Reading a repository and replaying a corpus both make many small values on every core.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pyrity::main()
}
