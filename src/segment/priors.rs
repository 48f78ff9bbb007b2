//! A classifier's scores, as evidence for the type of the faces beneath its patches.

use crate::fit::Surfel;
use crate::geometry::Point;
use crate::spatial::KdTree;

/// Patches are larger than the gaps in a sample of this size.
const QUERY_COUNT: usize = 16;

/// Scores by class code at some positions in the scan's frame. A positive score favours its class.
pub struct ClassPriors {
    positions: KdTree,
    scores: Vec<[f32; 6]>,
}

impl ClassPriors {
    /// With no `patches`, every class has the same prior.
    pub fn new(patches: impl IntoIterator<Item = (Point, [f32; 6])>) -> Self {
        let (positions, scores): (Vec<_>, _) = patches.into_iter().unzip();
        Self { positions: KdTree::new(&positions), scores }
    }

    /// The mean scores over a region's `sample`, each clamped to the margin of ±1.
    pub(super) fn compute_mean_scores(&self, sample: &[Surfel]) -> [f64; 6] {
        let (queries, mut means) = (&sample[..sample.len().min(QUERY_COUNT)], [0.0; 6]);
        for (index, _) in
            queries.iter().filter_map(|surfel| self.positions.find_nearest(surfel.position))
        {
            for (mean, score) in means.iter_mut().zip(self.scores[index as usize]) {
                *mean += f64::from(score.clamp(-1.0, 1.0)) / queries.len() as f64;
            }
        }
        means
    }
}
