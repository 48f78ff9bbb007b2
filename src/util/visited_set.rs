//! A set of small indices for graph searches.

/// A set of indices that is emptied in constant time.
pub struct VisitedSet {
    generations: Vec<u32>,
    generation: u32,
}

impl VisitedSet {
    pub fn new(capacity: usize) -> Self {
        Self { generations: vec![0; capacity], generation: 1 }
    }

    pub fn clear(&mut self) {
        self.generation += 1;
    }

    /// Whether `index` is new.
    #[inline]
    pub fn insert(&mut self, index: u32) -> bool {
        std::mem::replace(&mut self.generations[index as usize], self.generation) != self.generation
    }

    #[inline]
    pub fn contains(&self, index: u32) -> bool {
        self.generations[index as usize] == self.generation
    }
}
