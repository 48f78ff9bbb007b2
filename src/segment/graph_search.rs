//! Breadth-first search on the neighbor graph, without an allocation per search.

use crate::spatial::KnnGraph;
use crate::util::VisitedSet;

pub(super) struct GraphSearch<'a> {
    graph: &'a KnnGraph,
    visited: VisitedSet,
}

impl<'a> GraphSearch<'a> {
    pub fn new(graph: &'a KnnGraph, point_count: usize) -> Self {
        Self { graph, visited: VisitedSet::new(point_count) }
    }

    /// `starts`, and the points reached from them along edges that `is_passable(from, to)` accepts.
    /// The search stops once it has `max_count` points.
    pub fn flood(
        &mut self,
        starts: &[u32],
        max_count: usize,
        is_passable: impl Fn(u32, u32) -> bool,
    ) -> Vec<u32> {
        self.visited.clear();
        starts.iter().for_each(|&index| _ = self.visited.insert(index));
        let (mut found, mut cursor) = (starts.to_vec(), 0);
        while cursor < found.len() && found.len() < max_count {
            let from = found[cursor];
            for &index in self.graph.get_neighbors(from) {
                if !self.visited.contains(index) && is_passable(from, index) {
                    self.visited.insert(index);
                    found.push(index);
                }
            }
            cursor += 1;
        }
        found
    }
}
