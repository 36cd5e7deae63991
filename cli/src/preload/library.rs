//! Finding the shared library, and making sure that it can do the job.
//!
//! The loader only warns of a preload that fails, and runs the program without it.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{CStr, CString, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

const NAME: &str = "libflopsheet.so.0";
const INSTALL: &str = "`make -C bindings/c install MPICC=mpicc`, with the program's mpicc";

/// The library's absolute path.
pub fn find(given: Option<PathBuf>) -> Result<PathBuf> {
    let from_environment = || env::var_os("FLOPSHEET_LIBRARY").filter(|file| !file.is_empty());
    let file = match given.or_else(|| from_environment().map(PathBuf::from)) {
        Some(file) => std::path::absolute(file)?,
        None => installed().with_context(|| {
            format!("can't find {NAME}; install it by {INSTALL}, or name it with --library")
        })?,
    };
    let (library, shown) = (Library::open(&file)?, file.display());
    ensure!(
        library.symbol(c"flopsheet_recorder_v1").is_some(),
        "{shown} is not flopsheet's library; name {NAME}"
    );
    ensure!(
        library.symbol(c"MPI_Init").is_some(),
        "{shown} was built without MPI; build it again by {INSTALL}"
    );
    ensure!(
        !file.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)),
        "the loader can't preload {shown}, whose path has a space or a colon; name a link to it"
    );
    Ok(file)
}

/// Beside this tool, on the loader's path, or where `make install` usually puts it.
fn installed() -> Option<PathBuf> {
    let under = |prefix: PathBuf| {
        let files = ["lib", "lib64"].map(|folder| prefix.join(folder).join(NAME));
        files.into_iter().find(|file| file.exists())
    };
    let own_prefix = env::current_exe().ok().and_then(|tool| Some(tool.parent()?.parent()?.into()));
    (own_prefix.and_then(under))
        .or_else(|| Library::open(Path::new(NAME)).ok()?.file())
        .or_else(|| under(env::home_dir()?.join(".local")))
        .or_else(|| under("/usr/local".into()))
}

struct Library(*mut c_void);

impl Library {
    fn open(file: &Path) -> Result<Self> {
        let name = CString::new(file.as_os_str().as_bytes())?;
        // SAFETY: the name is a C string, and the user means to run this library's code.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) };
        if handle.is_null() {
            // SAFETY: after a failure, `dlerror` gives a C string.
            let cause = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy();
            ensure!(
                !(cfg!(feature = "mpi") && cause.contains("MPI_")),
                "can't load {cause}; this tool links another MPI, so install it without feature `mpi`"
            );
            bail!("can't load {cause}");
        }
        Ok(Self(handle))
    }

    fn symbol(&self, name: &CStr) -> Option<*mut c_void> {
        // SAFETY: the library is never closed, and the name is a C string.
        Some(unsafe { libc::dlsym(self.0, name.as_ptr()) }).filter(|symbol| !symbol.is_null())
    }

    fn file(&self) -> Option<PathBuf> {
        let (symbol, mut info) = (self.symbol(c"flopsheet_recorder_v1")?, MaybeUninit::uninit());
        // SAFETY: `dladdr` fills `info`, with a C string for the file, if it succeeds.
        let file = unsafe {
            (libc::dladdr(symbol, info.as_mut_ptr()) != 0)
                .then(|| CStr::from_ptr(info.assume_init().dli_fname))
        }?;
        std::path::absolute(OsStr::from_bytes(file.to_bytes())).ok()
    }
}
