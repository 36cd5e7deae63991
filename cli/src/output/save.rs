//! Files that appear whole or not at all.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

fn beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Made like any file, so that it gets the user's usual permissions.
    let create = |name: &Path| std::fs::File::create_new(name);
    tempfile::Builder::new().make_in(folder.unwrap_or(Path::new(".")), create)
}

/// Finds out now whether `path` can be written later.
pub fn check_writable(path: &Path) -> Result<()> {
    beside(path).map(drop).with_context(|| format!("can't write {}", path.display()))
}

/// Writes `text` to `path`, in place of what was there.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut file = beside(path)?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("can't write {}", path.display()))
}
