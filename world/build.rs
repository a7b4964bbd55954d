//! Compiles the shim, so that pyrity can embed it: a capture must work where there is no Rust.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rustc-check-cfg=cfg(preloaded)");
    let variable = |name| env::var(name).expect("cargo sets it for build scripts");
    let library = Path::new(&variable("OUT_DIR")).join("shim.so");
    let is_supported = variable("CARGO_CFG_TARGET_OS") == "linux"
        && matches!(&*variable("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64");
    if !is_supported {
        return fs::write(library, "").expect("the build folder can be written");
    }
    // It is loaded into the user's programs, which use glibc even where pyrity itself is static.
    let target = variable("TARGET").replace("musl", "gnu");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "--crate-name=shim", "--cfg=preloaded"]);
    rustc.args(["-Cpanic=abort", "-Copt-level=2", "-Clto", "-Cstrip=symbols", "--target", &target]);
    // An instrumented executable is linked with it, and so finds it by this path in the sandbox.
    rustc.arg("-Clink-arg=-Wl,-soname,/pyrity-shim.so");
    if let Ok(linker) = env::var("RUSTC_LINKER")
        && target == variable("TARGET")
    {
        rustc.arg(format!("-Clinker={linker}"));
    }
    let status = rustc.arg("shim/lib.rs").arg("-o").arg(library).status();
    assert!(status.expect("rustc runs").success(), "the shim does not compile");
}
