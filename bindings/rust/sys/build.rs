//! Finds the installed library through pkg-config.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=ORIGANN_STATIC");
    let link_statically = env::var_os("ORIGANN_STATIC").is_some_and(|value| value != "0");
    let package = if cfg!(feature = "read") { "origann-read" } else { "origann" };

    // The links are written here, since the crate would link no archive that lies under /usr.
    let found = pkg_config::Config::new()
        .atleast_version(env!("CARGO_PKG_VERSION"))
        .statik(link_statically)
        .cargo_metadata(false)
        .env_metadata(true)
        .probe(package);
    let library = match found {
        Ok(library) => library,
        Err(error) => {
            eprintln!("{error}");
            eprintln!("Install the origann C library first, as docs/rust.md shows.");
            return ExitCode::FAILURE;
        }
    };
    for path in &library.link_paths {
        println!("cargo::rustc-link-search=native={}", path.display());
    }
    for name in &library.libs {
        let is_ours = name.starts_with("origann");
        let kind = if link_statically && is_ours { "static=" } else { "" };
        println!("cargo::rustc-link-lib={kind}{name}");
    }
    // An archive is copied into the crate, so a newer one must be copied again.
    for path in library.link_paths.iter().filter(|_| link_statically) {
        for name in library.libs.iter().filter(|name| name.starts_with("origann")) {
            let archive = path.join(format!("lib{name}.a"));
            if archive.exists() {
                println!("cargo::rerun-if-changed={}", archive.display());
            }
        }
    }
    ExitCode::SUCCESS
}
