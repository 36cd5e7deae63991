//! Cells that any thread may read with no lock.
#![allow(unsafe_code)]

use std::alloc::{Layout, alloc_zeroed, handle_alloc_error};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

/// A number with one writer. It compiles to plain loads and stores, with no locked instruction.
pub(super) struct Solo(AtomicU64);

impl Solo {
    pub const fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    pub const fn zero() -> Self {
        Self::new(0)
    }

    #[inline(always)]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    #[inline(always)]
    pub fn real(&self) -> f64 {
        f64::from_bits(self.get())
    }

    #[inline(always)]
    pub fn add_real(&self, amount: f64) {
        self.set((self.real() + amount).to_bits());
    }

    /// Sets the value, after all earlier writes, for a reader that calls [`Solo::acquire`].
    #[inline(always)]
    pub fn publish(&self, value: u64) {
        self.0.store(value, Release);
    }

    /// Sets bits. Any thread may, though the writer's next store can undo it.
    pub fn raise(&self, bits: u64) {
        self.0.fetch_or(bits, SeqCst);
    }

    /// Sets the value, before all later reads.
    pub fn replace(&self, value: u64) {
        self.0.swap(value, SeqCst);
    }

    #[inline(always)]
    pub fn acquire(&self) -> u64 {
        self.0.load(Acquire)
    }
}

/// As [`Solo`], for a truth value.
pub(super) struct SoloFlag(AtomicBool);

impl SoloFlag {
    pub const fn zero() -> Self {
        Self(AtomicBool::new(false))
    }

    #[inline(always)]
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn set(&self, value: bool) {
        self.0.store(value, Relaxed);
    }
}

/// A reference that can be changed. Its targets are never freed, so no reader can dangle.
pub(super) struct Link<T: 'static>(AtomicPtr<T>);

impl<T: Sync> Link<T> {
    pub const fn new(target: &'static T) -> Self {
        Self(AtomicPtr::new(ptr::from_ref(target).cast_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> &'static T {
        // SAFETY: only `&'static T` is ever stored.
        unsafe { &*self.0.load(Acquire) }
    }

    #[inline(always)]
    pub fn set(&self, target: &'static T) {
        self.0.store(ptr::from_ref(target).cast_mut(), Release);
    }
}

/// A `Link` that may be empty.
pub struct MaybeLink<T: 'static>(AtomicPtr<T>);

impl<T: Sync> MaybeLink<T> {
    #[expect(clippy::new_without_default, reason = "only ever in a constant")]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only null or a `&'static T` is ever stored.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    #[inline(always)]
    pub fn set(&self, target: Option<&'static T>) {
        self.0.store(target.map_or(ptr::null(), ptr::from_ref).cast_mut(), Release);
    }
}

/// A list that only grows. It has no lock that a fork or a signal could leave held.
pub struct Chain<T: 'static>(MaybeLink<Entry<T>>);

struct Entry<T: 'static> {
    value: T,
    next: Option<&'static Entry<T>>,
}

impl<T: Sync> Chain<T> {
    #[expect(clippy::new_without_default, reason = "only ever a static")]
    pub const fn new() -> Self {
        Self(MaybeLink::new())
    }

    /// The latest first.
    pub fn iter(&self) -> impl Iterator<Item = &'static T> + use<T> {
        values_from(self.0.get())
    }

    /// Does not look whether it has the value already.
    pub fn add(&self, value: T) {
        let entry = Box::into_raw(Box::new(Entry { value, next: None }));
        let _ = self.0.0.fetch_update(SeqCst, Acquire, |head| {
            // SAFETY: the entry is ours alone until the exchange succeeds, and the head is never freed.
            unsafe { (*entry).next = head.as_ref() };
            Some(entry)
        });
    }

    /// The value that `is_wanted`, which `make` gives if there is none. Where threads race to add
    /// one, all get the same, and the others are dropped.
    pub fn find_or_add(
        &self,
        is_wanted: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> &'static T {
        let find = |head| values_from(head).find(|value| is_wanted(value));
        let mut head = self.0.get();
        if let Some(found) = find(head) {
            return found;
        }
        let entry = Box::into_raw(Box::new(Entry { value: make(), next: head }));
        // SAFETY: the entry is ours alone until the exchange succeeds, and is never freed after it.
        unsafe {
            loop {
                let expected = head.map_or(ptr::null(), ptr::from_ref).cast_mut();
                let Err(newer) = self.0.0.compare_exchange(expected, entry, SeqCst, Acquire) else {
                    return &(*entry).value;
                };
                head = newer.as_ref();
                if let Some(found) = find(head) {
                    drop(Box::from_raw(entry));
                    return found;
                }
                (*entry).next = head;
            }
        }
    }
}

fn values_from<T>(head: Option<&'static Entry<T>>) -> impl Iterator<Item = &'static T> {
    std::iter::successors(head, |entry| entry.next).map(|entry| &entry.value)
}

/// Pairs of numbers in a circle, which its one writer may exchange for a larger one.
pub(super) struct Ring {
    /// At least `mask + 1` pairs, which are never freed.
    pairs: AtomicPtr<[Solo; 2]>,
    mask: AtomicUsize,
}

impl Ring {
    /// `size` is a power of two.
    pub fn new(size: usize) -> Self {
        let pairs = Box::leak(zeroed_rows(size)).as_mut_ptr();
        Self { pairs: AtomicPtr::new(pairs), mask: AtomicUsize::new(size - 1) }
    }

    #[inline(always)]
    pub fn size(&self) -> u64 {
        self.mask.load(Relaxed) as u64 + 1
    }

    #[inline(always)]
    pub fn slot(&self, number: u64) -> &[Solo; 2] {
        let at = number as usize & self.mask.load(Acquire);
        // SAFETY: the pairs are stored before their mask, and only ever become more.
        unsafe { &*self.pairs.load(Acquire).add(at) }
    }

    /// All its pairs, of which there are a power of two.
    pub fn slots(&self) -> &[[Solo; 2]] {
        let size = self.mask.load(Acquire) + 1;
        // SAFETY: as for one slot.
        unsafe { std::slice::from_raw_parts(self.pairs.load(Acquire), size) }
    }

    /// Forgets what it holds. `size` is a greater power of two.
    pub fn grow_to(&self, size: usize) {
        assert!(size as u64 > self.size());
        self.pairs.store(Box::leak(zeroed_rows(size)).as_mut_ptr(), Release);
        self.mask.store(size - 1, Release);
    }
}

/// `count` rows of zeros, whose pages stay untouched until they are used.
pub(super) fn zeroed_rows<const N: usize>(count: usize) -> Box<[[Solo; N]]> {
    let layout = Layout::array::<[Solo; N]>(count).expect("the rows fit in memory");
    assert!(layout.size() > 0);
    // SAFETY: the size is not zero, the layout is the box's, and zero bits are a valid `AtomicU64`.
    unsafe {
        let rows = alloc_zeroed(layout).cast::<[Solo; N]>();
        if rows.is_null() {
            handle_alloc_error(layout);
        }
        Box::from_raw(ptr::slice_from_raw_parts_mut(rows, count))
    }
}
