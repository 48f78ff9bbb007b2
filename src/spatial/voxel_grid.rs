//! Groups points by the voxel that contains them.

use std::collections::HashMap;

use crate::geometry::{Point, Vec3, to_f32, to_f64};

pub struct VoxelGrid {
    /// The index of each point's voxel. Voxels are indexed in order of first occurrence.
    pub voxel_indices: Vec<u32>,
    pub point_counts: Vec<u32>,
    pub centroids: Vec<Point>,
}

impl VoxelGrid {
    pub fn new(points: &[Point], voxel_size: f32) -> Self {
        let mut index_by_cell = HashMap::new();
        let (mut counts, mut sums) = (Vec::new(), Vec::<Vec3>::new());
        let insert_point = |&point: &Point| {
            let voxel_index = *index_by_cell
                .entry(point.map(|v| (v / voxel_size).floor() as i32))
                .or_insert_with(|| {
                    counts.push(0);
                    sums.push(Vec3::zeros());
                    counts.len() - 1
                });
            counts[voxel_index] += 1;
            sums[voxel_index] += to_f64(point);
            voxel_index as u32
        };
        let voxel_indices = points.iter().map(insert_point).collect();
        let compute_centroid = |(sum, &count): (&Vec3, &u32)| to_f32(sum / f64::from(count));
        Self {
            voxel_indices,
            centroids: sums.iter().zip(&counts).map(compute_centroid).collect(),
            point_counts: counts,
        }
    }

    /// The finest grid, from `voxel_size` upwards, with at most `max_count` occupied voxels.
    pub fn with_max_voxel_count(points: &[Point], mut voxel_size: f32, max_count: usize) -> Self {
        loop {
            let grid = Self::new(points, voxel_size);
            if grid.centroids.len() <= max_count.max(8) {
                return grid;
            }
            voxel_size *= (grid.centroids.len() as f32 / max_count as f32).cbrt().clamp(1.04, 2.0);
        }
    }
}
