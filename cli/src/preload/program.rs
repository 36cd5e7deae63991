//! What can be known of a program before it runs.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// Whether it is run as named, with no search of `PATH`.
pub fn is_path(program: &OsStr) -> bool {
    program.as_bytes().contains(&b'/')
}

/// Refuses a statically linked program, which would run and report nothing.
pub fn check_dynamic(program: &OsStr) -> Result<()> {
    ensure!(
        file_of(program).and_then(|file| is_static(&file)) != Some(true),
        "{} is linked statically, so nothing can be preloaded; link it with shared libraries",
        program.display()
    );
    Ok(())
}

fn file_of(program: &OsStr) -> Option<PathBuf> {
    if is_path(program) {
        return Some(program.into());
    }
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders).map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// Whether a 64-bit ELF file names no loader. `None` for any other file.
fn is_static(file: &Path) -> Option<bool> {
    const LOADER_SEGMENT: u32 = 3;
    const SEGMENT_BYTES: u64 = 56;
    fn bytes_at<const N: usize>(file: &File, offset: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    }
    let file = file.is_file().then(|| File::open(file).ok())??;
    bytes_at(&file, 0).filter(|magic| magic == b"\x7fELF\x02")?;
    let first = u64::from_ne_bytes(bytes_at(&file, 32)?);
    let segments = u16::from_ne_bytes(bytes_at(&file, 56)?);
    let kind = |at: u16| bytes_at(&file, first.checked_add(u64::from(at) * SEGMENT_BYTES)?);
    let kinds: Vec<_> = (0..segments).map(kind).collect::<Option<_>>()?;
    Some(!kinds.contains(&LOADER_SEGMENT.to_ne_bytes()))
}
