//! The calls that sit in a solver's loops.

use std::ffi::c_int;

use flopsheet::__private::{Label, LabelKind, end_latest_stage};

use crate::call::{Fault, Outcome, exports, label, refuse, store};
use crate::idle;

/// `flopsheet_object`.
#[derive(Default)]
#[repr(C)]
pub struct Object {
    class: c_int,
    was_counted: c_int,
    bytes: usize,
}

#[inline(always)]
fn ended(was_open: bool) -> Outcome {
    if was_open { Ok(()) } else { Err(Fault::NotOpen) }
}

exports! {
    fn flopsheet_event_begin(event: c_int) as call {
        let label = label(LabelKind::Event, event, call)?;
        if !idle::begin(event) {
            label.begin();
        }
        Ok(())
    }

    fn flopsheet_event_end(event: c_int) as call {
        let label = label(LabelKind::Event, event, call)?;
        // A call that is being recorded began later than an idle one, and so ends first.
        ended((idle::is_off() && idle::end(event)) || label.end(|| idle::end(event)))
    }

    fn flopsheet_stage_push(stage: c_int) as call {
        label(LabelKind::Stage, stage, call).map(Label::push)
    }

    fn flopsheet_stage_pop() {
        ended(end_latest_stage())
    }

    fn flopsheet_stage_end(stage: c_int) as call {
        ended(label(LabelKind::Stage, stage, call)?.end(|| false))
    }

    fn flopsheet_log_flops(flops: f64) {
        flopsheet::log_flops(flops);
        Ok(())
    }

    fn flopsheet_log_bytes(bytes: f64) {
        flopsheet::log_bytes(bytes);
        Ok(())
    }

    fn flopsheet_counter_add(counter: c_int, amount: f64) as call {
        label(LabelKind::Counter, counter, call).map(|counter| counter.add(amount))
    }

    fn flopsheet_object_create(class: c_int, bytes: usize, object: *mut Object) as call {
        // SAFETY: the header asks that `object` be null or writable.
        let set = |value| unsafe { store(object, value, call) };
        set(Object::default())?;
        let was_counted = label(LabelKind::Class, class, call)?.count_created(bytes).into();
        set(Object { class, was_counted, bytes })
    }

    fn flopsheet_object_destroy(object: *mut Object) as call {
        // SAFETY: the header asks that `object` be null or writable.
        let object = unsafe { object.as_mut() }.ok_or_else(|| refuse(Fault::Null, call))?;
        let Object { class, was_counted, bytes } = std::mem::take(object);
        let class = label(LabelKind::Class, class, call)?;
        if was_counted != 0 {
            class.count_destroyed(bytes);
        }
        Ok(())
    }
}
