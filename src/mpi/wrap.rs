//! The macros that turn a row of the table of MPI calls into a wrapper.

use std::ffi::{CStr, c_void};

/// The definition after ours in the dynamic linker's order: a preloaded tool's, or else MPI's own.
pub(crate) fn next_definition(name_with_nul: &str) -> Option<*mut c_void> {
    let name = CStr::from_bytes_with_nul(name_with_nul.as_bytes()).ok()?;
    crate::loader::symbol(libc::RTLD_NEXT, name)
}

/// An argument as `mpi.h` declares it, which may be without the standard's `const`.
#[cfg(test)]
pub(crate) trait Argument<Declared> {
    fn declared(self) -> Declared;
}

#[cfg(test)]
impl<T> Argument<T> for T {
    fn declared(self) -> T {
        self
    }
}

#[cfg(test)]
impl<T> Argument<*mut T> for *const T {
    fn declared(self) -> *mut T {
        self.cast_mut()
    }
}

/// Defines `$next()`, which gives the definition of `$name` to pass a call on to.
///
/// The fallback for that is the `PMPI_` function in rsmpi's bindings, so a test build checks every
/// signature against this MPI's `mpi.h`.
macro_rules! define_next {
    ($name:ident($($arg:ident: $type:ty),*), $next:ident) => {
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        // A C++ error handler may throw. Where panics abort, that passes only what Rust takes for C.
        #[cfg(panic = "unwind")]
        type Signature = unsafe extern "C-unwind" fn($($type),*) -> std::ffi::c_int;
        #[cfg(not(panic = "unwind"))]
        type Signature = unsafe extern "C" fn($($type),*) -> std::ffi::c_int;
        static NEXT: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(first_call as *mut _);

        unsafe extern "C-unwind" fn first_call($($arg: $type),*) -> std::ffi::c_int {
            let own = pastey::paste!(mpi::ffi::[<P $name>]);
            #[cfg(test)]
            // SAFETY: it is never called.
            let _ = || unsafe { own($($crate::mpi::wrap::Argument::declared($arg)),*) };
            let next = $crate::mpi::wrap::next_definition(concat!(stringify!($name), "\0"));
            NEXT.store(next.unwrap_or(own as *mut _), Relaxed);
            // SAFETY: the caller's arguments go on unchanged.
            unsafe { $next()($($arg),*) }
        }

        #[inline(always)]
        fn $next() -> Signature {
            // SAFETY: whatever is stored has the signature that the standard gives this name.
            unsafe { std::mem::transmute::<*mut std::ffi::c_void, Signature>(NEXT.load(Relaxed)) }
        }
    };
}

/// Defines the C function `$name`, in whose body `$next()` is the definition to pass the call on to.
macro_rules! interpose {
    ($name:ident($($arg:ident: $type:ty),*), |$next:ident| $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($arg: $type),*) -> std::ffi::c_int {
            $crate::mpi::wrap::define_next!($name($($arg: $type),*), $next);
            // SAFETY: the caller keeps the standard's rules for this call, and the body relies on
            // no more than those.
            unsafe { $body }
        }
    };
}

pub(crate) use {define_next, interpose};

/// Defines the C function `$name`, whose body also has the function and the address that it
/// returns to as `$call_site`. With logging off it is a test and a jump, unless it runs `even when off`.
macro_rules! wrapper {
    ($name:ident($($arg:ident: $type:ty),*), |$next:ident, $call_site:ident| $body:expr $(, even when $off:ident)?) => {
        wrapper!($name($($arg: $type),*), |$next, $call_site| $body, inline never $(, even when $off)?);
    };
    ($name:ident($($arg:ident: $type:ty),*), |$next:ident, $call_site:ident| $body:expr, inline $inline:ident $(, even when $off:ident)?) => {
        const _: () = {
            use $crate::record::{gate, mpi_call};
            define_next!($name($($arg: $type),*), $next);

            // Rust can't ask for its return address, and the stack may hold arguments. So the
            // address goes on in a floating-point register, with the caller's stack pointer in the next.
            #[cfg(redirects)]
            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn $name($(_: $type),*) -> std::ffi::c_int {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!("movq xmm0, [rsp]", "lea r11, [rsp + 8]", "movq xmm1, r11", "jmp {}", sym entered);
                // The first instruction marks the target of an indirect call, where that is checked.
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!("hint #34", "fmov d0, x30", "mov x16, sp", "fmov d1, x16", "b {}", sym entered);
            }
            #[cfg(not(redirects))]
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name($($arg: $type),*) -> std::ffi::c_int {
                // SAFETY: the caller's arguments go on unchanged.
                unsafe { entered($($arg,)* 0.0, 0.0) }
            }

            unsafe extern "C-unwind" fn entered($($arg: $type,)* address: f64, stack: f64) -> std::ffi::c_int {
                #[cfg(panic = "unwind")]
                type Target = unsafe extern "C-unwind" fn($($type,)* f64, f64) -> std::ffi::c_int;
                #[cfg(not(panic = "unwind"))]
                type Target = unsafe extern "C" fn($($type,)* f64, f64) -> std::ffi::c_int;
                let is_off = gate::state() == gate::CLOSED $(&& stringify!($off).is_empty())?;
                if !is_off && stringify!($inline) == "always" {
                    // SAFETY: the caller's arguments go on unchanged.
                    return unsafe { observed($($arg,)* address, stack) };
                }
                // With one call, the compiler leaves the arguments on the stack where they are.
                let target = if is_off { $next() as *const () } else { observed as *const () };
                // SAFETY: the caller's arguments go on unchanged, and MPI ignores the two registers more.
                unsafe { std::mem::transmute::<*const (), Target>(target)($($arg,)* address, stack) }
            }

            #[inline($inline)]
            unsafe extern "C-unwind" fn observed($($arg: $type,)* address: f64, stack: f64) -> std::ffi::c_int {
                static FUNCTION: mpi_call::Function = mpi_call::Function::new(stringify!($name));
                let $call_site = $crate::mpi::callers::Call { function: &FUNCTION, address, stack };
                // SAFETY: as in `interpose`. An effect is worked out only if the call succeeds.
                unsafe { $body }
            }
        };
    };
}

/// Defines the wrappers of one row of the table. `$suffix` is `_c` for the large-count forms.
macro_rules! row {
    // A call that does its work before it returns.
    (blocking $name:ident $($suffix:ident)? ($($arg:ident: $type:ty),*), $peer:expr, $effect:expr) => {
        pastey::paste! {
            wrapper!([<MPI_ $name $($suffix)?>]($($arg: $type),*), |next, site| {
                mpi_call::observe(site.find(), $peer, || next()($($arg),*), || $effect)
            });
        }
    };
    // One that also receives. `$effect` is a function of its status, which it has even if the program wants none.
    (receiving $name:ident $($suffix:ident)? ($($arg:ident: $type:ty),*), $peer:expr, $effect:expr) => {
        pastey::paste! {
            wrapper!([<MPI_ $name $($suffix)?>]($($arg: $type,)* status: Status), |next, site| {
                let mut own = std::mem::MaybeUninit::uninit();
                let status = if status == ffi::RSMPI_STATUS_IGNORE { own.as_mut_ptr() } else { status };
                mpi_call::observe(site.find(), $peer, || next()($($arg,)* status), || ($effect)(status))
            });
        }
    };
    // One that completes requests. `$wait` is its `Wait`, how many statuses it may fill, and whose.
    (waiting $name:ident ($($arg:ident: $type:ty),*), $peer:expr, $wait:expr) => {
        pastey::paste! {
            wrapper!([<MPI_ $name>]($($arg: $type,)* statuses: Status), |next, site| {
                let ((mut wait, count, completed), mut own) = ($wait, Statuses::uninit());
                let statuses = wait.statuses(statuses, count, &mut own);
                let effect = || || wait.effect(statuses, completed);
                mpi_call::observe(site.find(), $peer, || next()($($arg,)* statuses), effect)
            });
        }
    };
    // One that starts its work and gives a request.
    (immediate $name:ident $($suffix:ident)? ($($arg:ident: $type:ty),*), $peer:expr, $effect:expr) => {
        row!(blocking $name $($suffix)? ($($arg: $type,)* request: Request), $peer, {
            let effect = $effect;
            #[inline(always)]
            move || requests::note(request, $peer, effect())
        });
    };
    // One that gives a request, which does the work each time that it is started. `$work` is what
    // its arguments alone say of that, and its effect.
    (persistent $name:ident $($suffix:ident)? ($($arg:ident: $type:ty),*), $peer:expr, $work:expr) => {
        pastey::paste! {
            wrapper!([<MPI_ $name $($suffix)?>]($($arg: $type,)* request: Request), |next, site| {
                let call = || next()($($arg,)* request);
                let is_off = gate::state() == gate::CLOSED;
                let code = if is_off { call() } else { mpi_call::observe(site.find(), $peer, call, local) };
                if code == 0 {
                    let (work, effect) = $work;
                    requests::remember(request, $peer, work, || effect()());
                }
                code
            }, even when off);
        }
    };
    // One that returns at once. `$has_found` is whether what it asks for has come.
    (polling $name:ident ($($arg:ident: $type:ty),*), $peer:expr, $has_found:expr) => {
        pastey::paste! {
            wrapper!([<MPI_ $name>]($($arg: $type),*), |next, site| {
                use $crate::mpi::callers::{Call, poller};
                #[cold]
                #[inline(never)]
                unsafe extern "C-unwind" fn with_care($($arg: $type,)* address: f64, stack: f64) -> Int {
                    let function = &FUNCTION;
                    let site = Call { function, address, stack }.find();
                    // SAFETY: as in `interpose`.
                    #[allow(unused_unsafe)]
                    unsafe {
                        let call = || next()($($arg),*);
                        mpi_call::poll_with_care(site, poller(function, site.1), || $peer, call, || $has_found)
                    }
                }
                // Each step has a function of its own, so that it saves no registers for the next.
                #[inline(never)]
                #[allow(improper_ctypes_definitions, reason = "only we call it")]
                unsafe extern "C-unwind" fn watched($($arg: $type,)* untimed: mpi_call::Untimed) -> Int {
                    // SAFETY: as in `interpose`.
                    unsafe { untimed.run(|| next()($($arg),*), || $has_found) }
                }
                // Only a call straight from the program is known by the address that it returns to.
                let Call { function, address, stack } = site;
                match mpi_call::try_count(poller(function, address.to_bits())) {
                    mpi_call::Counted::Only => next()($($arg),*),
                    mpi_call::Counted::Untimed(untimed) => watched($($arg,)* untimed),
                    mpi_call::Counted::No => with_care($($arg,)* address, stack),
                }
            }, inline always);
        }
    };
}

/// Defines rows of the form `KIND Name Name... (arguments) peer => effect;`.
macro_rules! rows {
    ($suffix:tt $($kind:ident $($name:ident)+ ($($args:tt)*) $peer:expr => $effect:expr;)*) => {
        $(rows!(@names $suffix $kind [$($name)+] ($($args)*) $peer => $effect);)*
    };
    (@names $suffix:tt $kind:ident [$($name:ident)+] $args:tt $peer:expr => $effect:expr) => {
        $(rows!(@one $suffix $kind $name $args $peer => $effect);)+
    };
    (@one [$($suffix:ident)?] $kind:ident $name:ident $args:tt $peer:expr => $effect:expr) => {
        row!($kind $name $($suffix)? $args, $peer, $effect);
    };
}

/// Defines a collective's blocking, non-blocking and persistent forms, from rows of the form
/// `Name Iname (arguments) [comm] peer, |shape| load;`.
macro_rules! collectives {
    ($suffix:tt $($name:ident $immediate:ident ($($args:tt)*) [$comm:ident] $peer:expr, |$shape:pat_param| $load:expr;)*) => {$(
        rows! { $suffix
            blocking $name ($($args)*, $comm: Comm) $peer => collective($comm, move |$shape| $load);
            immediate $immediate ($($args)*, $comm: Comm) $peer => collective($comm, move |$shape| $load);
        }
        #[cfg(mpi_persistent_collectives)]
        pastey::paste! {
            rows! { $suffix
                persistent [<$name _init>] ($($args)*, $comm: Comm, info: Info) $peer
                    => (Persistent::Collective($comm), || collective($comm, move |$shape| $load));
            }
        }
    )*};
}
