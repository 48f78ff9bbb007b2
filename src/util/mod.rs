//! General-purpose utilities.

pub mod bytes;
mod disjoint_sets;
pub mod format;
pub mod palette;
pub mod random;
mod sort;
pub mod undo_stack;
mod visited_set;

pub use disjoint_sets::DisjointSets;
pub use sort::SortByNumber;
pub use visited_set::VisitedSet;
