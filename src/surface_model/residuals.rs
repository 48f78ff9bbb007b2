//! Sums and samples of each face's points, relative to its final surface.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{RefittedFaces, TrianglePatch};
use crate::fit::PointSample;
use crate::geometry::{Point, Vec3, to_f64};
use crate::preprocess::{Tile, compute_max_hash, hash_position};
use crate::segment::{PointLabel, Segmentation};

/// A face's outline and extent are taken from about this many of its points.
const SAMPLE_SIZE: f64 = 8192.0;

/// Sums over some of one face's points, in the scan's frame.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct FaceSums {
    pub point_count: u64,
    /// The points in `square_sum`: all but the vertices of a sampled mesh.
    pub summed_count: u64,
    pub position_sum: Vec3,
    /// The total weight in `position_sum`: one for each point, or the area of each triangle.
    pub position_weight: f64,
    pub patch: Option<TrianglePatch>,
    pub square_sum: f64,
    /// The sampled points whose outward direction is opposite to the surface's normal, and along it.
    pub orientation_votes: [u32; 2],
    #[serde(with = "crate::util::bytes")]
    pub sample: Vec<HashedPoint>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct HashedPoint {
    pub position: Point,
    pub hash: u32,
}

/// The id and sums of each face in one tile.
#[derive(Serialize, Deserialize)]
pub struct TileResiduals(pub(super) Vec<(u32, FaceSums)>);

impl FaceSums {
    pub fn add(&mut self, other: &Self) {
        self.point_count += other.point_count;
        self.summed_count += other.summed_count;
        self.position_sum += other.position_sum;
        self.position_weight += other.position_weight;
        // A face that the user merged from scanned and exact parts is measured as a scan.
        self.patch = other.patch.clone().filter(|_| self.sample.is_empty());
        self.square_sum += other.square_sum;
        self.orientation_votes =
            [0, 1].map(|side| self.orientation_votes[side] + other.orientation_votes[side]);
        self.sample.extend_from_slice(&other.sample);
    }
}

/// The sums of `tile`, whose core points have these face `labels`, and each point's signed distance.
pub fn accumulate_residuals(
    tile: &Tile,
    labels: &[PointLabel],
    segmentation: &Segmentation,
    refitted: &RefittedFaces,
) -> (TileResiduals, Vec<f32>) {
    let (mut groups, mut distances) = (vec![Vec::new(); refitted.0.len()], vec![0.0; labels.len()]);
    for (index, label) in labels.iter().enumerate() {
        if let Some(group) = groups.get_mut(label.get_index() as usize) {
            group.push(index);
        }
    }
    let accumulate_face = |(id, indices): (u32, Vec<usize>)| {
        let face = refitted.0[id as usize].as_ref().filter(|_| !indices.is_empty())?;
        // Hash cells must also separate the points that were averaged into one surfel.
        let hash_radius = segmentation.faces[id as usize]?.spacing as f32 / 8.0;
        let (evaluator, max_hash) =
            (face.surface.to_evaluator(), compute_max_hash(SAMPLE_SIZE / face.inlier_count as f64));
        let mut sums = FaceSums { point_count: indices.len() as u64, ..FaceSums::default() };
        let face_distances = PointSample::from_items(&indices, |index| tile.points[index])
            .compute_distances(&face.surface);
        for (index, distance) in indices.into_iter().zip(face_distances) {
            let point = tile.points[index];
            distances[index] = distance;
            if tile.rows[index] >= tile.first_fitted_row {
                sums.summed_count += 1;
                sums.position_weight += 1.0;
                sums.position_sum += to_f64(point);
                sums.square_sum += f64::from(distance).powi(2);
            }
            let hash = hash_position(point, hash_radius);
            if labels[index].is_fitted() && hash <= max_hash {
                sums.sample.push(HashedPoint { position: point, hash });
                if let Some(outward) =
                    tile.outward_directions.get(index).filter(|outward| **outward != [0; 3])
                {
                    let is_along =
                        evaluator.compute_normal(point).dot(&Vec3::from(outward.map(f64::from)))
                            > 0.0;
                    sums.orientation_votes[usize::from(is_along)] += 1;
                }
            }
        }
        Some((id, sums))
    };
    (TileResiduals((0..).zip(groups).filter_map(accumulate_face).collect()), distances)
}
