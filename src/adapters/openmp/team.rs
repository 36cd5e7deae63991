//! What a team's threads tell the recorder, under either runtime.

use std::cell::Cell;

use super::hook::Runtime;
use super::single::Member;
use crate::os;
use crate::record::names::Name;
use crate::record::{Origin, Share, Tag, probe};

struct Thread {
    /// The sizes of the nested teams that it is in, multiplied.
    threads: Cell<u32>,
    most_threads: Cell<u32>,
    /// The team that it has just made.
    leads: Cell<usize>,
    /// Its wait for the innermost team that it has made.
    forked: Cell<Tag>,
    member: Member,
}

thread_local! {
    static THREAD: Thread = const {
        Thread { threads: Cell::new(1), most_threads: Cell::new(1), leads: Cell::new(0), forked: Cell::new(Tag::NONE), member: Member::new() }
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
        let threads_around = THREAD.with(|thread| thread.threads.get());
        Self { origin: probe::context(), threads_around, runtime }
    }

    fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Around the whole region, on the thread that makes it.
    #[inline(always)]
    pub fn lead<R>(&self, region: impl FnOnce() -> R) -> R {
        THREAD.with(|thread| {
            thread.leads.set(self.id());
            let outer = thread.forked.replace(probe::fork());
            let result = region();
            probe::end(thread.forked.replace(outer));
            thread.member.disband(self.id());
            result
        })
    }

    /// Around each thread's share, that one's too.
    #[inline(always)]
    pub fn take_part(&self, share: impl FnOnce()) {
        THREAD.with(|thread| {
            let (size, is_leader) = (self.runtime.team_size(), thread.leads.take() == self.id());
            if size == 1 && is_leader {
                // As with a false `if` clause. This is serial work, not an uneven share.
                probe::end(thread.forked.replace(Tag::NONE));
                return share();
            }
            let threads = self.threads_around.saturating_mul(size);
            if threads > thread.most_threads.get() {
                thread.most_threads.set(threads);
                os::cores::note_team_member(threads);
            }
            let before = thread.threads.replace(threads);
            let around = thread.member.join(self.id());
            let entered = probe::enter(self.origin, Share::Member(threads));
            share();
            thread.member.leave(around, is_leader);
            probe::end(entered);
            thread.threads.set(before);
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
