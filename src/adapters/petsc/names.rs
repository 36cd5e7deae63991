//! Our names for PETSc's stages, events and classes, by their numbers.

use std::ffi::{CStr, c_int};

use super::attached;
use crate::record::cells::MaybeLink;
use crate::record::names::{Kind, Name};
use crate::record::{lanes, name_from_bytes};

/// `PETSC_SMALLEST_CLASSID`.
const FIRST_CLASS: c_int = 1_211_211;

// PETSc has some 500 events and 60 classes. Any beyond these tables are looked up at each call.
static EVENTS: [MaybeLink<Name>; 4096] = [const { MaybeLink::new() }; _];
static STAGES: [MaybeLink<Name>; 256] = [const { MaybeLink::new() }; _];
static CLASSES: [MaybeLink<Name>; 256] = [const { MaybeLink::new() }; _];

#[inline(always)]
pub(super) fn of_event(event: c_int) -> Option<&'static Name> {
    remembered(EVENTS.get(event as usize), move || {
        let (name, class) = attached()?.event(event)?;
        let name = ours(Kind::Event, name);
        of_class(class).inspect(|class| name.set_class(class));
        Some(name)
    })
}

pub(super) fn of_stage(stage: c_int) -> Option<&'static Name> {
    remembered(STAGES.get(stage as usize), || {
        Some(ours(Kind::Stage, attached()?.stage_name(stage)?))
    })
}

pub(super) fn of_class(class: c_int) -> Option<&'static Name> {
    let place = CLASSES.get(class.wrapping_sub(FIRST_CLASS) as usize);
    remembered(place, || Some(ours(Kind::Class, attached()?.class_name(class)?)))
}

pub(super) fn forget() {
    let known = EVENTS.iter().chain(&STAGES).chain(&CLASSES).filter(|place| place.get().is_some());
    known.for_each(|place| place.set(None));
}

/// Without the spaces by which PETSc lines up its table.
fn ours(kind: Kind, name: &CStr) -> &'static Name {
    let name = name_from_bytes(name.to_bytes());
    Name::of(kind, &Vec::from_iter(name.split_ascii_whitespace()).join(" "))
}

#[inline(always)]
fn remembered(
    place: Option<&MaybeLink<Name>>,
    find: impl FnOnce() -> Option<&'static Name>,
) -> Option<&'static Name> {
    #[cold]
    #[inline(never)]
    fn first_time(
        place: Option<&MaybeLink<Name>>,
        find: impl FnOnce() -> Option<&'static Name>,
    ) -> Option<&'static Name> {
        let name = lanes::unobserved(find);
        place.inspect(|place| place.set(name));
        name
    }
    place.and_then(MaybeLink::get).or_else(|| first_time(place, find))
}
