//! With feature `mpi`, builds a shared C library that knows nothing of flopsheet, and links it.

fn main() {
    if std::env::var_os("CARGO_FEATURE_MPI").is_some() {
        let folder = std::env::var("OUT_DIR").unwrap();
        let mut compiler =
            std::process::Command::new(std::env::var("MPICC").unwrap_or("mpicc".into()));
        compiler.args(["-shared", "-fPIC", "ring.c", "-o", &format!("{folder}/libring.so")]);
        assert!(compiler.status().unwrap().success());
        println!("cargo::rustc-link-search={folder}\ncargo::rustc-link-lib=ring");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
