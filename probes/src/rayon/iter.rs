//! Stands in for `rayon::iter`. Its functions that begin a loop give an [`InContext`].

use ::rayon::iter as plain;
pub use ::rayon::iter::*;

use super::InContext;

/// As rayon's `repeat`.
pub fn repeat<T: Clone + Send>(element: T) -> InContext<Repeat<T>> {
    InContext(plain::repeat(element))
}

/// As rayon's `repeat_n`.
pub fn repeat_n<T: Clone + Send>(element: T, count: usize) -> InContext<RepeatN<T>> {
    InContext(plain::repeat_n(element, count))
}

/// As rayon's `split`.
pub fn split<D: Send, S: Fn(D) -> (D, Option<D>) + Sync>(
    data: D,
    splitter: S,
) -> InContext<Split<D, S>> {
    InContext(plain::split(data, splitter))
}

macro_rules! walks {
    ($($function:ident -> $walk:ident $(, $order:path)?;)*) => {$(
        #[doc = concat!("As rayon's `", stringify!($function), "`.")]
        pub fn $function<S: Send, B, I>(root: S, children_of: B) -> InContext<$walk<S, B>>
        where
            B: Fn(&S) -> I + Send + Sync,
            I: IntoIterator<Item = S $(, IntoIter: $order)?>,
        {
            InContext(plain::$function(root, children_of))
        }
    )*};
}

walks! {
    walk_tree -> WalkTree, DoubleEndedIterator;
    walk_tree_prefix -> WalkTreePrefix, DoubleEndedIterator;
    walk_tree_postfix -> WalkTreePostfix;
}

impl<T: Clone + Send> InContext<Repeat<T>> {
    /// As rayon's `Repeat::take`.
    pub fn take(self, count: usize) -> InContext<RepeatN<T>> {
        InContext(self.0.take(count))
    }

    /// As rayon's `Repeat::zip`.
    pub fn zip<Z>(self, other: Z) -> InContext<Zip<RepeatN<T>, Z::Iter>>
    where
        Z: IntoParallelIterator<Iter: IndexedParallelIterator>,
    {
        InContext(self.0.zip(other))
    }
}

/// Defines methods that are found before rayon's of the same name, and keep the wrapper outermost.
/// rayon's adaptor is given `$inner`.
macro_rules! adaptors {
    ($trait:ident, |$this:ident| $inner:expr; $(
        $method:ident[$($generics:tt)*]($($argument:ident: $type:ty)?) -> $result:ty $(where [$($bounds:tt)*])?;
    )*) => {
        impl<I: $trait> InContext<I> {$(
            #[doc = concat!("As rayon's `", stringify!($method), "`.")]
            pub fn $method<$($generics)*>($this $(, $argument: $type)?) -> InContext<$result>
            $(where $($bounds)*)?
            {
                InContext($trait::$method($inner $(, $argument)?))
            }
        )*}
    };
}

// These make tasks of their own, which only a wrapper around them can follow.
adaptors! { ParallelIterator, |self| self;
    chain[C: IntoParallelIterator<Item = I::Item>](next: C) -> Chain<Self, C::Iter>;
    flat_map[F: Fn(I::Item) -> P + Sync + Send, P: IntoParallelIterator](expand: F) -> FlatMap<Self, F>;
    flatten[]() -> Flatten<Self> where [I::Item: IntoParallelIterator];
}

// These often come before one of those.
adaptors! { ParallelIterator, |self| self.0;
    map[F: Fn(I::Item) -> R + Sync + Send, R: Send](apply: F) -> Map<I, F>;
    filter[P: Fn(&I::Item) -> bool + Sync + Send](keeps: P) -> Filter<I, P>;
    filter_map[P: Fn(I::Item) -> Option<R> + Sync + Send, R: Send](apply: P) -> FilterMap<I, P>;
    cloned['a, T: 'a + Clone + Send]() -> Cloned<I> where [I: ParallelIterator<Item = &'a T>];
    copied['a, T: 'a + Copy + Send]() -> Copied<I> where [I: ParallelIterator<Item = &'a T>];
}

adaptors! { IndexedParallelIterator, |self| self.0;
    enumerate[]() -> Enumerate<I>;
}
