//! How the shared library is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let link = |argument: &str| println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
    if std::env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        link("-install_name,@rpath/libflopsheet.0.dylib");
    } else {
        link("-soname,libflopsheet.so.0");
        // The recorder leaves a thread, exit handlers and destructors behind.
        link("-z,nodelete");
    }
    // Preloaded, it can't count on the program to tell the loader where MPI is.
    println!("cargo::rerun-if-env-changed=MPICC");
    println!("cargo::rerun-if-env-changed=CFLAGS"); // In which the Makefile names the MPI.
    #[cfg(feature = "mpi")]
    for folder in build_probe_mpi::probe().iter().flat_map(|mpi| &mpi.lib_paths) {
        link(&format!("-rpath,{}", folder.display()));
    }
}
