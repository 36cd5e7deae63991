//! Finding PETSc in the process, and what it exports.

use std::ffi::{CStr, CString, c_int, c_void};
use std::ops::{Range, RangeInclusive};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use once_cell::race::OnceBox;
use rustc_hash::FxHashMap;

use super::callbacks::Callbacks;
use super::handlers::Handlers;
use super::{Code, Log, Object, events, explain};
use crate::loader;
use crate::redirect::{self, Symbols};

/// The releases 3.x whose structures we know.
const RELEASES: RangeInclusive<u64> = 18..=26;
const FIRST_WITH_HANDLERS: u64 = 20;

/// A PETSc that we can attach to.
pub(super) struct Library {
    pub exports: &'static Exports,
    pub description: String,
    pub log: Box<dyn Log>,
    pub total_flops: AtomicPtr<u64>,
    pub register_finalize: unsafe extern "C" fn(extern "C" fn() -> Code) -> Code,
    pub stage_is_active: unsafe extern "C" fn(c_int, *mut c_int) -> Code,
    pub class_of: unsafe extern "C" fn(Object, *mut c_int) -> Code,
}

/// They are read from its tables, since opening a library that is just being loaded would run its
/// constructors too early.
pub(super) struct Exports {
    file: CString,
    places: FxHashMap<CString, Range<usize>>,
    /// As on Ubuntu, which links with `-Bsymbolic-functions`.
    calls_itself_directly: bool,
}

static FOUND: OnceBox<Exports> = OnceBox::new();
static USABLE: OnceBox<Option<Library>> = OnceBox::new();
static ARE_SEVERAL: AtomicBool = AtomicBool::new(false);

const VERSION: &CStr = c"PetscGetVersionNumber";

/// Whether a symbol may be one that we need.
pub(super) fn is_petscs(name: &CStr) -> bool {
    ["Petsc", "petsc", "__petscsys"]
        .iter()
        .any(|start| name.to_bytes().starts_with(start.as_bytes()))
}

/// Notes a loaded object if it is PETSc. Does not call the loader.
pub(super) fn consider(object: &Symbols) {
    let name = object.file.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    if !name.windows(5).any(|part| part == b"petsc") {
        return;
    }
    let Some((_, place)) = object.definitions().find(|(name, _)| *name == VERSION) else { return };
    let first = FOUND.get_or_init(|| {
        let wanted = object.definitions().filter(|(name, _)| is_petscs(name));
        let places = wanted.map(|(name, place)| (name.to_owned(), place)).collect();
        let calls_itself_directly =
            object.slots(true).all(|(name, _)| name != c"PetscLogStagePush");
        Box::new(Exports { file: object.file.into(), places, calls_itself_directly })
    });
    ARE_SEVERAL.fetch_or(first.places[VERSION] != place, Relaxed);
}

/// The PETSc whose functions a newly loaded object means. With two there is no telling.
pub(super) fn only_one() -> Option<&'static Library> {
    static HAS_SAID: AtomicBool = AtomicBool::new(false);
    let exports = FOUND.get()?;
    if ARE_SEVERAL.load(Relaxed) {
        if !HAS_SAID.swap(true, Relaxed) {
            super::say(
                "this process has loaded PETSc twice, and the events of one or both are not logged",
            );
        }
        return None;
    }
    let examine = || Library::of(exports).inspect_err(|cause| explain(cause)).ok();
    USABLE.get_or_init(|| Box::new(examine())).as_ref()
}

pub(super) fn get() -> Option<&'static Library> {
    USABLE.get()?.as_ref()
}

impl Library {
    fn of(exports: &'static Exports) -> Result<Self, String> {
        let [major, minor, patch] = exports.version().unwrap_or_default();
        if major != 3 || !RELEASES.contains(&minor) {
            let (first, last) = RELEASES.into_inner();
            return Err(format!(
                "it is release {major}.{minor}, and we know 3.{first} to 3.{last}"
            ));
        } else if !exports.has(c"PetscLogStagePush") {
            return Err("it was configured with --with-log=0".into());
        }
        exports.calls_itself_directly.then(|| events::mute_in_setup(minor));
        // Debugging is PETSc's default, and only then does it keep a stack of its functions.
        let is_slow = exports.has(c"petscstack");
        let remark = if is_slow {
            ", with debugging: to measure, configure it with --with-debugging=0"
        } else {
            ""
        };
        let description = format!("{major}.{minor}.{patch}{remark}");
        let with_functions = || {
            let log: Box<dyn Log> = match minor {
                FIRST_WITH_HANDLERS.. => Box::new(Handlers::of(exports)?),
                _ => Box::new(Callbacks::of(exports)?),
            };
            let total_flops = exports.variable(c"petsc_TotalFlops", size_of::<f64>())?;
            // SAFETY: the fields have the signatures in `petscsys.h`.
            unsafe {
                let register_finalize = exports.function(c"PetscRegisterFinalize")?;
                let stage_is_active = exports.function(c"PetscLogStageGetActive")?;
                let class_of = exports.function(c"PetscObjectGetClassId")?;
                Some(Self {
                    exports,
                    description,
                    log,
                    total_flops,
                    register_finalize,
                    stage_is_active,
                    class_of,
                })
            }
        };
        with_functions()
            .ok_or(format!("this build of {major}.{minor} is unlike those that we know"))
    }

    /// Keeps it loaded for good, and says whether it still was.
    pub fn keep(&self) -> bool {
        let own = ptr::with_exposed_provenance(self.exports.places[VERSION].start);
        loader::file_of(own) == Some(&self.exports.file)
            && loader::reopen(&self.exports.file, libc::RTLD_NODELETE).is_some()
    }
}

impl Exports {
    pub fn has(&self, name: &CStr) -> bool {
        self.places.contains_key(name)
    }

    /// What the name means to PETSc itself. A program holds its own copies of some variables.
    pub fn address(&self, name: &CStr) -> Option<*mut c_void> {
        let own = ptr::with_exposed_provenance_mut(self.places.get(name)?.start);
        Some(redirect::definition(name).unwrap_or(own))
    }

    /// `None` unless it has this many bytes.
    pub fn variable<T>(&self, name: &CStr, bytes: usize) -> Option<AtomicPtr<T>> {
        self.places.get(name).filter(|place| place.len() == bytes)?;
        Some(AtomicPtr::new(self.address(name)?.cast()))
    }

    /// This thread's copy.
    pub fn thread_local(&self, name: &CStr) -> Option<*mut c_void> {
        loader::symbol(loader::reopen(&self.file, 0)?, name)
    }

    /// # Safety
    /// `F` is a pointer to a function of its signature.
    pub unsafe fn function<F>(&self, name: &CStr) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<usize>()) };
        // SAFETY: passed on to the caller.
        self.address(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    fn version(&self) -> Option<[u64; 3]> {
        type Signature = unsafe extern "C" fn(*mut u64, *mut u64, *mut u64, *mut u64) -> Code;
        let [mut major, mut minor, mut patch, mut is_release] = [0; 4];
        // SAFETY: it may be called at any time, and fills four `PetscInt`s of 32 or 64 bits, whose
        // low bytes come first on our processors.
        unsafe {
            let get = self.function::<Signature>(VERSION)?;
            get(&raw mut major, &raw mut minor, &raw mut patch, &raw mut is_release);
        }
        Some([major, minor, patch])
    }
}
