//! From a `&'static str` to its name, with no lock and no hashing of the text.
//!
//! A call site remembers the first text that it met. One site can meet several, through an array
//! of names or a generic function's constant, so the text's address is checked on every call.

use std::ptr;

use super::cells::{Chain, Link};
use super::lanes;
use super::names::{Kind, MAIN, Name};

type Spell = fn(&'static str) -> String;

struct Binding {
    text: &'static str,
    name: &'static Name,
}

const BUCKET_BITS: u32 = 12;
static BUCKETS: [Chain<Binding>; 1 << BUCKET_BITS] = [const { Chain::new() }; 1 << BUCKET_BITS];

/// No caller can hold this text's address.
static UNBOUND: Binding = Binding { text: private_text(), name: &MAIN };

const fn private_text() -> &'static str {
    static BYTES: [u8; 1] = *b"?";
    match std::str::from_utf8(&BYTES) {
        Ok(text) => text,
        Err(_) => unreachable!(),
    }
}

/// The static behind one use of `log_event!` or `log_stage!`.
pub struct CallSite(Link<Binding>);

impl CallSite {
    /// A site that has met no name.
    #[expect(clippy::new_without_default, reason = "only ever a static")]
    pub const fn new() -> Self {
        Self(Link::new(&UNBOUND))
    }

    #[inline(always)]
    pub fn name(&self, kind: Kind, text: &'static str) -> &'static Name {
        self.name_by(kind, text, str::to_owned)
    }

    /// As [`name`](Self::name), where `spell` turns the text into the name.
    #[inline(always)]
    pub fn name_by(&self, kind: Kind, text: &'static str, spell: Spell) -> &'static Name {
        let binding = self.0.get();
        if ptr::eq(binding.text, text) { binding.name } else { self.other_name(kind, text, spell) }
    }

    #[cold]
    fn other_name(&self, kind: Kind, text: &'static str, spell: Spell) -> &'static Name {
        if lanes::is_busy() {
            return &MAIN; // A probe in the allocator, called from below. It will be ignored.
        }
        let binding = binding(kind, text, spell);
        if ptr::eq(self.0.get(), &UNBOUND) {
            self.0.set(binding);
        }
        binding.name
    }
}

fn binding(kind: Kind, text: &'static str, spell: Spell) -> &'static Binding {
    let hash = (text.as_ptr().addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bucket = &BUCKETS[(hash >> (64 - BUCKET_BITS)) as usize];
    let is_wanted = |binding: &Binding| ptr::eq(binding.text, text) && binding.name.kind == kind;
    lanes::unobserved(|| {
        bucket.find_or_add(is_wanted, || Binding { text, name: Name::inlined(kind, &spell(text)) })
    })
}
