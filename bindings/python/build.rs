//! How the extension module is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let link = |argument: &str| println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The recorder leaves a thread, exit handlers and destructors behind.
        link("-z,nodelete");
    }
    #[cfg(feature = "mpi")]
    if let Ok(mpi) = build_probe_mpi::probe() {
        refuse_stale_build(&format!("{:?} in {:?}", mpi.libs, mpi.lib_paths));
        // It may be the first to load MPI, which need not be on the loader's path.
        mpi.lib_paths.iter().for_each(|folder| link(&format!("-rpath,{}", folder.display())));
    }
}

/// rsmpi is not built anew when the MPI changes, so the wheel would be for the earlier one.
#[cfg(feature = "mpi")]
fn refuse_stale_build(mpi: &str) {
    println!("cargo::rerun-if-env-changed=MPICC");
    println!("cargo::rerun-if-env-changed=PATH");
    let stamp = std::path::Path::new(&std::env::var_os("OUT_DIR").unwrap_or_default()).join("mpi");
    match std::fs::read_to_string(&stamp) {
        Ok(earlier) if earlier != mpi => println!(
            "cargo::error=the last build was for the MPI {earlier}; run `cargo clean` in bindings/"
        ),
        Ok(_) => {}
        Err(_) => std::fs::write(stamp, mpi).expect("cargo's folder can be written"),
    }
}
