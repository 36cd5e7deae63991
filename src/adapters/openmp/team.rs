//! What a team's threads tell the recorder, under either runtime.

use std::cell::Cell;

use super::hook::Runtime;
use super::single::Member;
use crate::os;
use crate::record::names::Name;
use crate::record::{Origin, Share, Tag, probe};

/// The size that a worker gives for its team. Asking for the true one would have it fetch what the
/// leader has just written, and the whole team would wait for that.
const AT_LEAST: u32 = 2;

/// The sizes of the nested teams that a thread is in, multiplied.
#[derive(Clone, Copy)]
struct Nest {
    threads: u32,
    /// That of the innermost team, if its size is not among them.
    unasked: Option<Runtime>,
}

struct Thread {
    nest: Cell<Nest>,
    /// The size of the largest team when it last noted its cores.
    noted_at: Cell<u32>,
    /// The innermost team that it has made.
    leads: Cell<usize>,
    /// Its wait for that team.
    forked: Cell<Tag>,
    member: Member,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            nest: Cell::new(Nest { threads: 1, unasked: None }),
            noted_at: Cell::new(0),
            leads: Cell::new(0),
            forked: Cell::new(Tag::NONE),
            member: Member::new(),
        }
    };
}

/// The threads of one parallel region.
#[derive(Clone, Copy, PartialEq)]
pub struct Team {
    origin: Origin,
    threads_around: u32,
    runtime: Runtime,
}

impl Team {
    #[inline(always)]
    pub fn new(runtime: Runtime) -> Self {
        let Nest { threads, unasked } = THREAD.with(|thread| thread.nest.get());
        let threads_around = threads.saturating_mul(unasked.map_or(1, Runtime::team_size));
        Self { origin: probe::context(), threads_around, runtime }
    }

    fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Around the whole region, on the thread that makes it.
    #[inline(always)]
    pub fn lead<R>(&self, region: impl FnOnce() -> R) -> R {
        THREAD.with(|thread| {
            let led = thread.leads.replace(self.id());
            let outer = thread.forked.replace(probe::fork());
            let result = region();
            probe::end(thread.forked.replace(outer));
            thread.leads.set(led);
            thread.member.disband(self.id());
            result
        })
    }

    /// Around each thread's share, that one's too.
    #[inline(always)]
    pub fn take_part(&self, share: impl FnOnce()) {
        THREAD.with(|thread| {
            let is_leader = thread.leads.get() == self.id();
            let size = if is_leader { self.runtime.team_size() } else { AT_LEAST };
            if size == 1 {
                // As with a false `if` clause. This is serial work, not an uneven share.
                probe::end(thread.forked.replace(Tag::NONE));
                return share();
            }
            let threads = self.threads_around.saturating_mul(size);
            // A larger team may be bound to other cores.
            if os::cores::largest_team().max(threads) != thread.noted_at.get() {
                thread.noted_at.set(os::cores::note_team_member(threads));
            }
            let before = thread.nest.replace(match is_leader {
                true => Nest { threads, unasked: None },
                false => Nest { threads: self.threads_around, unasked: Some(self.runtime) },
            });
            let around = thread.member.join(self.id());
            let entered = probe::enter(self.origin, Share::Member(threads));
            share();
            thread.member.leave(around, is_leader);
            probe::end(entered);
            thread.nest.set(before);
        })
    }
}

#[inline(always)]
pub fn run_task<R>(origin: Origin, task: impl FnOnce() -> R) -> R {
    let entered = probe::enter(origin, Share::Task(0));
    let result = task();
    probe::end(entered);
    result
}

/// The thread is idle meanwhile, but for the tasks that it runs.
#[inline(always)]
pub fn waiting<R>(wait: impl FnOnce() -> R) -> R {
    let idle = probe::idle();
    let result = wait();
    probe::end(idle);
    result
}

#[inline(always)]
pub fn at_barrier<R>(wait: impl FnOnce() -> R) -> R {
    THREAD.with(|thread| {
        thread.member.before_barrier();
        let result = waiting(wait);
        thread.member.after_barrier();
        result
    })
}

#[inline(always)]
pub fn at_single(is_chosen: bool) {
    if is_chosen {
        THREAD.with(|thread| thread.member.enter_block());
    }
}

/// For an end with no begin on this thread. Says whether a `single` block began it on another.
#[cold]
pub fn end_teammates(is_wanted: impl Fn(&Name) -> bool) -> bool {
    THREAD.with(|thread| thread.member.end_teammates(is_wanted))
}
