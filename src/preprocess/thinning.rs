//! Walks a tile's k-d cells from large to small, to thin smooth surfaces and to find thin walls.
//!
//! A smooth cell keeps a few of its points, unchanged and with weights, so its residuals keep their
//! distribution while the time goes to edges and small faces. In a thin wall each point gets an
//! outward direction, which keeps the two sides out of each other's neighborhoods.

use std::ops::Range;

use super::cell_fit::{CellFit, SmoothCell};
use super::hash::hash_position;
use crate::geometry::{Point, compute_quantile};

/// A smaller tile is segmented quickly enough without thinning.
const MIN_THINNED_POINT_COUNT: usize = 20_000;
/// The point count of the smallest cells is between this and twice this.
const MIN_CELL_SIZE: usize = 48;
/// How many points a smooth cell keeps, for cells of 1, 4 and 16 times the smallest size.
const RETAINED_COUNTS: [usize; 3] = [16, 32, 32];
/// In point spacings: the most noise at which nearest neighbors still show a surface.
const MAX_SURFEL_SIGMA: f32 = 0.35;

/// A point that is kept.
#[derive(Clone, Copy)]
pub(super) struct Representative {
    pub index: u32,
    /// The number of surfels that it replaces.
    pub weight: f32,
    /// In a thin wall, the unit direction away from the other side, scaled by 127. Otherwise zero.
    pub outward: [i8; 3],
}

/// For `points` in k-d order, the kept ones, and for each point the index of its representative.
pub(super) fn thin_points(points: &[Point]) -> (Vec<Representative>, Vec<u32>) {
    let mut thinning = Thinning {
        points,
        max_correlated_sigma: None,
        representatives: Vec::new(),
        assignments: Vec::with_capacity(points.len()),
    };
    if let Some(depth) = (points.len() / MIN_CELL_SIZE).checked_ilog2() {
        if points.len() >= MIN_THINNED_POINT_COUNT {
            thinning.max_correlated_sigma = Some(thinning.estimate_max_correlated_sigma(depth));
        }
        let level = (RETAINED_COUNTS.len() - 1).min(depth as usize / 2);
        let top_depth = depth - 2 * level as u32;
        (0..1 << top_depth).for_each(|cell| thinning.visit_cell(top_depth, cell, level));
    } else {
        (0..points.len()).for_each(|index| thinning.keep_point(index, [0; 3]));
    }
    (thinning.representatives, thinning.assignments)
}

struct Thinning<'a> {
    points: &'a [Point],
    /// In point spacings: the residual up to which a pattern is taken for the scanner's noise.
    /// `None` turns thinning off.
    max_correlated_sigma: Option<f32>,
    representatives: Vec<Representative>,
    assignments: Vec<u32>,
}

impl Thinning<'_> {
    fn get_range(&self, depth: u32, cell: u64) -> Range<usize> {
        let get_start = |cell: u64| ((cell * self.points.len() as u64) >> depth) as usize;
        get_start(cell)..get_start(cell + 1)
    }

    /// Somewhat above the residual of the tile's smoother cells.
    fn estimate_max_correlated_sigma(&self, depth: u32) -> f32 {
        const PROBE_COUNT: usize = 64;
        let probe = |cell: u64| {
            CellFit::new(&self.points[self.get_range(depth, cell)])?.describe_smooth_surface()
        };
        let probes = (0..1 << depth).step_by((1 << depth) / PROBE_COUNT).filter_map(probe);
        (1.5 * compute_quantile(
            &mut probes.map(|cell| cell.relative_sigma).collect::<Vec<_>>(),
            0.3,
        ))
        .clamp(1e-3, 0.15)
    }

    fn keep_point(&mut self, index: usize, outward: [i8; 3]) {
        self.assignments.push(self.representatives.len() as u32);
        self.representatives.push(Representative { index: index as u32, weight: 1.0, outward });
    }

    fn visit_cell(&mut self, depth: u32, cell: u64, level: usize) {
        let (range, retained_count) = (self.get_range(depth, cell), RETAINED_COUNTS[level]);
        if let Some(fit) = CellFit::new(&self.points[range.clone()]) {
            if let Some(sides) = fit.separate_layers() {
                for (index, side) in range.zip(sides) {
                    self.keep_point(
                        index,
                        fit.normal.map(|component| (component * side * 127.0) as i8),
                    );
                }
                return;
            }
            let max_noise = MAX_SURFEL_SIGMA * (range.len() as f32 / retained_count as f32).sqrt();
            if let Some(max_sigma) = self.max_correlated_sigma
                && let Some(smooth) = fit.describe_smooth_surface()
                && smooth.relative_sigma
                    <= if smooth.is_uncorrelated { max_noise } else { max_sigma }
            {
                return self.thin_cell(depth, cell, retained_count, &smooth, fit.spacing);
            }
        }
        match level {
            0 => range.for_each(|index| self.keep_point(index, [0; 3])),
            _ => (0..4).for_each(|child| self.visit_cell(depth + 2, 4 * cell + child, level - 1)),
        }
    }

    /// Keeps the outliers, and one random point of each of `retained_count` parts of the cell.
    fn thin_cell(
        &mut self,
        depth: u32,
        cell: u64,
        retained_count: usize,
        smooth: &SmoothCell,
        spacing: f32,
    ) {
        let (start, part_depth) = (self.get_range(depth, cell).start, retained_count.ilog2());
        // Decimation would have merged noisy points anyway, so they count for fewer surfels.
        let weight_per_point = (MAX_SURFEL_SIGMA / smooth.relative_sigma).powi(2).min(1.0);
        for part in 0..retained_count as u64 {
            let members = self.get_range(depth + part_depth, (cell << part_depth) + part);
            let inliers = members.clone().filter(|index| !smooth.is_outlier[index - start]);
            let weight = (inliers.clone().count() as f32 * weight_per_point).max(1.0);
            let selected =
                inliers.min_by_key(|&index| hash_position(self.points[index], spacing / 4.0));
            let representative = self.representatives.len() as u32;
            self.representatives.extend(selected.map(|index| Representative {
                index: index as u32,
                weight,
                outward: [0; 3],
            }));
            for index in members {
                if smooth.is_outlier[index - start] {
                    self.keep_point(index, [0; 3])
                } else {
                    self.assignments.push(representative)
                }
            }
        }
    }
}
