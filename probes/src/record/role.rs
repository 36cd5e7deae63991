//! What a node stands for, and the key by which its parent finds it.

/// A key is `id | role << 20 | GHOST | extra << 32`, with some bits of the id flipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Root,
    Stage,
    Event,
    /// Starts a copy of another thread's path. Its id is a [`Head`](super::threads::helpers::Head).
    Head,
    /// Stands in such a copy for calls that only the report can name.
    Question,
    /// Leads from the number of a path to the end of its copy.
    Shortcut,
    // These four are frames with no name, which pass their work on to their parents.
    Member,
    Task,
    Fork,
    Idle,
    // The others are leaves that only add something up.
    Counter,
    Created,
    Destroyed,
}

const ROLE_SHIFT: u32 = 20;
/// Marks the copy of another thread's stage or event. It takes work, but has no time or calls.
pub(super) const GHOST: u64 = 1 << 24;

impl Role {
    #[inline(always)]
    pub const fn key(self, id: u32) -> u64 {
        // Each kind of name is numbered from zero, and the lowest bits pick a child's slot.
        let scatter = match self {
            Self::Stage => 0xf_ffff,
            Self::Counter => 0xa_aaaa,
            Self::Created => 0x5_5555,
            Self::Destroyed => 0xd_b6db,
            Self::Member | Self::Task | Self::Fork | Self::Idle => 0x6_db60 | self as u32,
            _ => 0,
        };
        (id ^ scatter) as u64 | (self as u64) << ROLE_SHIFT
    }

    #[inline]
    pub fn is_scope(self) -> bool {
        matches!(self, Self::Stage | Self::Event)
    }

    #[inline]
    pub fn is_share(self) -> bool {
        matches!(self, Self::Member | Self::Task)
    }

    #[inline]
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Fork | Self::Idle)
    }

    #[inline]
    pub fn of(key: u64) -> Self {
        use Role::*;
        const ROLES: &[Role] = &[
            Root, Stage, Event, Head, Question, Shortcut, Member, Task, Fork, Idle, Counter,
            Created, Destroyed,
        ];
        ROLES.get((key >> ROLE_SHIFT) as usize & 0xf).copied().unwrap_or(Root)
    }
}
