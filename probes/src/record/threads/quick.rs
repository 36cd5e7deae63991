//! The short path of an event whose name is shared, once all that it needs is at hand.
//!
//! It does what `Own<Lane>::begin` and `end` would do for such a call, and allocates and locks nothing.

use super::evidence::Site;
use super::pool;
use crate::record::names::Name;
use crate::record::node::{IS_SHORT, NEEDS_CARE, Node};
use crate::record::{Lane, Own, Tag, clock};

impl Own<Lane> {
    #[inline(always)]
    pub(in crate::record) fn try_begin_shared(&self, name: &Name) -> Option<Tag> {
        let (key, mut parent, mut helps) = (name.shared_key(), self.current(), None);
        if parent.refuses_work() {
            let shortcut = self.known_shortcut(name)?;
            (parent, helps) = (shortcut.back(), shortcut.place.tracks.own.get());
        }
        let node = parent.find_child(key)?;
        let (timer, call) = (&node.figures.timer, &node.figures.call);
        let is_known = timer.count.get() > pool::TELLING_CALLS;
        let track = node.place.tracks.own.get().filter(|_| is_known)?;
        if pool::is_watched(self, name) && !self.is_main() {
            return None;
        }
        self.company.is_moving.set(1);
        timer.count.add(1);
        self.set_current(node);
        let tag = Tag(node.tag.get());
        node.tag.set(tag.0 | NEEDS_CARE | IS_SHORT);
        let now = clock::quick();
        timer.open(now);
        call.tracked_since.set(now);
        track.open_once(now);
        if let Some(helps) = helps {
            helps.open_once(now);
            self.helper.track.set(Some(helps));
        }
        self.moved_at.publish(now);
        self.company.is_moving.publish(0);
        Some(tag)
    }

    #[inline(always)]
    pub(in crate::record) fn try_end_shared(&self, tag: Tag) -> bool {
        let node = self.current();
        let (timer, call) = (&node.figures.timer, &node.figures.call);
        if node.tag.get() != tag.0 | NEEDS_CARE | IS_SHORT {
            return false;
        }
        let Some(track) = node.place.tracks.own.get().filter(|track| track.has_room()) else {
            return false;
        };
        let helps = self.helper.track.get().filter(|_| node.back.get().refuses_work());
        if helps.is_some_and(|helps| !helps.has_room())
            || pool::is_watched(self, node.name()) && !self.is_main()
        {
            return false;
        }
        self.company.is_moving.set(1);
        let now = clock::quick();
        let has_ended = timer.try_end_call(now);
        if has_ended {
            track.close_with_room(now);
            node.figures.tracked.add(now.wrapping_sub(call.tracked_since.get()));
            call.tracked_since.set(0);
            if let Some(helps) = helps {
                helps.close_loosely_with_room(now);
                self.helper.track.set(None);
            }
            self.moved_at.publish(now);
            node.tag.set(tag.0);
            self.set_current(node.back());
        }
        self.company.is_moving.publish(0);
        has_ended
    }

    /// The shortcut that the general path found last, if it would find the same again.
    #[inline(always)]
    fn known_shortcut(&self, name: &Name) -> Option<Own<Node>> {
        let helper = &self.helper;
        if self.pool_size.get() == 0 {
            let holds = helper.premise.get()?.get() == helper.premise_value.get();
            return holds.then(|| self.last_shortcut());
        }
        let origin = self.follows.get()?.current.get().known_origin();
        let (key, mut shortcut) = (Site::of_event(name).key(), self.last_shortcut());
        if shortcut.key.get() != key {
            shortcut = self.root().find_child(key)?;
            self.set_last_shortcut(shortcut);
        }
        helper.main_origin.set(origin.0.into());
        (shortcut.figures.site.get() == pool::stamp(origin)).then_some(shortcut)
    }
}
