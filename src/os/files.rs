//! Writing files whole, and writing to the standard streams past Rust's locks.

use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::without_write_signals;
use crate::render::escape;

/// A thread that a signal has stopped may hold the lock of Rust's own streams.
pub(crate) fn write_standard(stream: RawFd, mut bytes: &[u8]) -> io::Result<()> {
    // SAFETY: the file is never dropped, so the descriptor is only borrowed.
    let mut file = ManuallyDrop::new(unsafe { File::from_raw_fd(stream) });
    without_write_signals(|| {
        while !bytes.is_empty() {
            match file.write(bytes) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                // Some launchers hand their ranks a pipe that does not block.
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                    ) =>
                {
                    std::thread::sleep(std::time::Duration::from_millis(1));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    })
}

/// One line on standard error.
pub(crate) fn say(text: &str) {
    let _ = write_standard(
        libc::STDERR_FILENO,
        format!("flopsheet: {}\n", escape::line(text)).as_bytes(),
    );
}

/// So that what C code has printed comes before the report.
pub(crate) fn flush_c_output() {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            static stdout: *mut libc::FILE;
        }
        // SAFETY: the C library keeps `stdout` valid until the exit handlers have run.
        without_write_signals(|| unsafe { libc::fflush(stdout) });
    }
}

/// Whether `path` is something like a pipe or a device, which is written to but never replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    // These may lead to the file that holds the job's own output.
    let names_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|start| path.starts_with(start));
    names_descriptor || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

/// So that a link is kept, and the file behind it replaced.
fn followed(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

pub(crate) fn check_writable(path: &Path) -> io::Result<()> {
    let access = |path: &Path, mode| {
        let path = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the path is a C string.
        if unsafe { libc::access(path.as_ptr(), mode) } == 0 {
            Ok(())
        } else {
            Err(io::Error::last_os_error())
        }
    };
    if path.is_dir() || path.as_os_str().as_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let is_stream = is_stream(path);
    match access(path, libc::W_OK) {
        Err(error) if is_stream || error.kind() != io::ErrorKind::NotFound => Err(error),
        _ if is_stream => Ok(()),
        _ => {
            // Only trying shows a quota, a read-only mount or a file system that takes no files.
            let (draft, _) = create_draft(&followed(path))?;
            fs::remove_file(draft)
        }
    }
}

/// A new hidden file beside `target`.
fn create_draft(target: &Path) -> io::Result<(PathBuf, File)> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    loop {
        let name =
            format!(".flopsheet-{}-{}.part", std::process::id(), DRAFTS.fetch_add(1, Relaxed));
        let draft = target.with_file_name(name);
        match File::create_new(&draft) {
            // A rank on another host may have our process id.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => return created.map(|file| (draft, file)),
        }
    }
}

/// Replaces the file at `path` by what `write` writes, or leaves it as it was.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        let descriptor = out.into_inner()?.into_raw_fd();
        // A network file system may report a full disk only here, and dropping a `File` ignores it.
        // SAFETY: we own the descriptor.
        if unsafe { libc::close(descriptor) } == 0 {
            Ok(())
        } else {
            Err(io::Error::last_os_error())
        }
    };
    without_write_signals(|| {
        if is_stream(path) {
            return fill(OpenOptions::new().append(true).open(path)?);
        }
        let target = followed(path);
        let (draft, file) = create_draft(&target)?;
        if let Ok(old) = fs::metadata(&target) {
            let _ = file.set_permissions(old.permissions());
        }
        fill(file)
            .and_then(|()| fs::rename(&draft, &target))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    })
}
