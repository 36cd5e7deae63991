//! Registering names, and switching them.

use std::ffi::{c_char, c_int};

use flopsheet::__private::{Label, LabelKind};
use flopsheet::{Class, Stage};

use crate::call::{Fault, exports, label, refuse, store, text};

/// `FLOPSHEET_NO_CLASS`, and what a failed registration leaves in the handle.
const NONE: c_int = 0;

/// # Safety
/// `name` is null or a C string, and `handle` is null or can be written.
unsafe fn register(
    kind: LabelKind,
    name: *const c_char,
    handle: *mut c_int,
    call: &str,
) -> Result<Label, Fault> {
    // SAFETY: passed on to the caller.
    unsafe {
        let number = text(name, call).map(|name| Label::number(kind, &name));
        // One store, since threads may register into one static variable.
        store(handle, number.unwrap_or(NONE), call)?;
        label(kind, number?, call)
    }
}

exports! {
    fn flopsheet_class_register(name: *const c_char, class: *mut c_int) as call {
        // SAFETY: the header asks this of both pointers.
        unsafe { register(LabelKind::Class, name, class, call) }.map(drop)
    }

    fn flopsheet_stage_register(name: *const c_char, stage: *mut c_int) as call {
        // SAFETY: the header asks this of both pointers.
        unsafe { register(LabelKind::Stage, name, stage, call) }.map(drop)
    }

    fn flopsheet_counter_register(name: *const c_char, counter: *mut c_int) as call {
        // SAFETY: the header asks this of both pointers.
        unsafe { register(LabelKind::Counter, name, counter, call) }.map(drop)
    }

    fn flopsheet_event_register(name: *const c_char, class: c_int, event: *mut c_int) as call {
        // SAFETY: the header asks this of both pointers.
        let event = unsafe { register(LabelKind::Event, name, event, call) }?;
        if class != NONE {
            Class::named(label(LabelKind::Class, class, call)?.text()).event(event.text());
        }
        Ok(())
    }

    fn flopsheet_class_set_active(class: c_int, active: c_int) as call {
        label(LabelKind::Class, class, call).map(|class| class.set_active(active != 0))
    }

    fn flopsheet_event_set_active(event: c_int, active: c_int) as call {
        label(LabelKind::Event, event, call).map(|event| event.set_active(active != 0))
    }

    fn flopsheet_stage_set_active(stage: c_int, active: c_int) as call {
        label(LabelKind::Stage, stage, call).map(|stage| stage.set_active(active != 0))
    }

    fn flopsheet_stage_set_visible(stage: c_int, visible: c_int) as call {
        Stage::named(label(LabelKind::Stage, stage, call)?.text()).set_visible(visible != 0);
        Ok(())
    }

    fn flopsheet_event_set_collective(event: c_int, communicator: c_int) as call {
        let event = label(LabelKind::Event, event, call)?;
        event.set_collective(communicator).map_err(|_| refuse(Fault::Handle, call))
    }
}
