//! Links the binary statically on x86-64 Linux, since loading shared libraries takes a quarter of a small job's time.
//!
//! Rust's `crt-static` does the same, but Cargo can set it only for builds that name a `--target`.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

const TARGET: &str = "x86_64-unknown-linux-gnu";
/// Each library that Rust's standard one asks for, and the archives that stand in for it.
const LIBRARIES: [(&str, &[&str]); 7] = [
    ("gcc_s", &["libgcc_eh.a"]),
    ("util", &["libutil.a"]),
    ("rt", &["librt.a"]),
    ("pthread", &["libpthread.a"]),
    ("m", &["libm.a"]),
    ("dl", &["libdl.a"]),
    ("c", &["libc.a", "libgcc_eh.a", "libgcc.a"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    // Whoever gives flags or a linker has their own way to link.
    let is_plain = setting("CARGO_ENCODED_RUSTFLAGS").is_empty() && setting("RUSTC_LINKER").is_empty();
    let needed = LIBRARIES.iter().flat_map(|(_, archives)| *archives).chain(&["rcrt1.o"]);
    if !(is_plain && setting("HOST") == TARGET && setting("TARGET") == TARGET && needed.copied().all(is_installed)) {
        return Ok(());
    }
    // The linker takes a script in place of a shared library, and finds these first.
    let folder = PathBuf::from(setting("OUT_DIR"));
    for (name, archives) in LIBRARIES {
        fs::write(folder.join(format!("lib{name}.so")), format!("GROUP(-l:{})", archives.join(" -l:")))?;
    }
    println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    println!("cargo::rustc-link-arg-bins=-static-pie");
    Ok(())
}

/// The compiler prints a whole path only for a file that it finds.
fn is_installed(file: &str) -> bool {
    Command::new("cc")
        .arg(format!("-print-file-name={file}"))
        .output()
        .is_ok_and(|found| found.stdout.starts_with(b"/"))
}
