//! Union-find over consecutive indices.

/// A partition of `0..count` into sets, each identified by its root.
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// `count` singleton sets.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The root of the set that contains `index`.
    #[inline]
    pub fn find_root(&mut self, mut index: u32) -> u32 {
        while self.parents[index as usize] != index {
            let grandparent = self.parents[self.parents[index as usize] as usize];
            self.parents[index as usize] = grandparent;
            index = grandparent;
        }
        index
    }

    /// Merges the sets of `retained` and `absorbed`. The root of `retained` remains the root.
    #[inline]
    pub fn merge_sets(&mut self, retained: u32, absorbed: u32) {
        let (retained, absorbed) = (self.find_root(retained), self.find_root(absorbed));
        self.parents[absorbed as usize] = retained;
    }
}
