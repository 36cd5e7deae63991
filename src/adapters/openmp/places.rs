//! Where a thread keeps what its team must know of a region.
//!
//! On its stack, each worker would have to fetch that from its cache at every region. A solver
//! repeats the same few regions, so each has a place that is written only when it changes.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

pub const PLACES: usize = 16;

#[repr(C, align(64))]
struct Apart<T>(T);

pub struct Places<T> {
    values: [Apart<UnsafeCell<MaybeUninit<T>>>; PLACES],
    /// A bit for each place that a team reads now.
    in_use: Apart<Cell<u32>>,
    /// And for each that has a value.
    filled: Cell<u32>,
}

/// Where a lent value is: so many places after an address, which is the same for all that have a place.
#[derive(Clone, Copy)]
pub struct Address<T> {
    pub first: *const T,
    pub places: usize,
}

impl<T> Address<T> {
    #[inline(always)]
    pub fn get(self) -> *const T {
        self.first.wrapping_byte_add(self.places * size_of::<Apart<T>>())
    }
}

impl<T: Copy + PartialEq> Places<T> {
    pub const fn new() -> Self {
        let values = [const { Apart(UnsafeCell::new(MaybeUninit::uninit())) }; _];
        Self { values, in_use: Apart(Cell::new(0)), filled: Cell::new(0) }
    }

    /// Lends `value`, from the place of the function at `body` if that is free.
    #[inline(always)]
    pub fn lend<R>(&self, body: usize, value: T, borrower: impl FnOnce(&T, Address<T>) -> R) -> R {
        // Functions are aligned, and neighbours should not share a place.
        let at = (body / 16 + body / (16 * PLACES)) % PLACES;
        let before = self.in_use.0.replace(self.in_use.0.get() | 1 << at);
        let mut address = Address { first: &raw const value, places: 0 };
        if before & 1 << at == 0 {
            let is_filled = self.filled.replace(self.filled.get() | 1 << at) & 1 << at != 0;
            // SAFETY: the bit was clear, so nobody else refers to the place until we clear it again.
            let place = unsafe { &mut *self.values[at].0.get() };
            // SAFETY: it is read only once it has been filled.
            if !is_filled || *unsafe { place.assume_init_ref() } != value {
                place.write(value);
            }
            address = Address { first: self.values.as_ptr().cast(), places: at };
        }
        // SAFETY: either address has the value, which nobody changes meanwhile.
        let result = borrower(unsafe { &*address.get() }, address);
        self.in_use.0.set(before);
        result
    }
}

#[test]
fn a_region_inside_itself_leaves_the_outer_one_alone() {
    let places = Places::new();
    let first = places.lend(64, 1, |outer, _| {
        places.lend(64, 2, |inner, _| assert_eq!((*outer, *inner), (1, 2)));
        places.lend(64, 3, |inner, _| assert_eq!((*outer, *inner), (1, 3)));
        std::ptr::from_ref(outer)
    });
    assert_eq!(places.lend(64, 4, |again, _| (std::ptr::from_ref(again), *again)), (first, 4));
}
