//! The paper's Figure 4: patches projected onto three principal axes of feature space, with the
//! decision boundaries of an SVM trained on that projection. That SVM is only for display.

use serde::{Deserialize, Serialize};

use super::ClassScores;
use crate::geometry::{Point, PrimitiveType, extract_isosurface};
use crate::ml::{FeatureMatrix, Kernel, OneVsRestSvm, PcaProjection, SvmSettings};
use crate::util::random::hash_key;

/// Samples of the margins along each axis of the grid.
const GRID_SIZE: usize = 44;
/// In standard deviations.
const GRID_HALF_EXTENT: f32 = 3.2;
const MAX_POINT_COUNT: usize = 1800;

/// Projected patches, and each class's decision boundary.
#[derive(Clone, Serialize, Deserialize)]
pub struct FeatureSpace {
    #[serde(with = "crate::util::bytes")]
    pub points: Vec<Point>,
    /// Class codes.
    #[serde(with = "crate::util::bytes")]
    pub labels: Vec<u8>,
    /// Indexed by class code.
    pub boundaries: Vec<DecisionBoundary>,
    /// The fraction of the total variance along the three axes.
    pub variance_fraction: f64,
    /// The accuracy of the display SVM on `points`.
    pub training_accuracy: f64,
}

/// The isosurface of zero margin, as three vertices per triangle.
#[derive(Clone, Serialize, Deserialize)]
pub struct DecisionBoundary(#[serde(with = "crate::util::bytes")] pub Vec<Point>);

impl FeatureSpace {
    /// Projects a random subset of at most 1,800 `rows`, and trains on it. `labels` are class codes.
    pub fn new(rows: &FeatureMatrix, labels: &[u8]) -> Self {
        let mut sample_indices: Vec<usize> = (0..rows.len()).collect();
        sample_indices.sort_by_key(|&row| hash_key(row as u64));
        sample_indices.truncate(MAX_POINT_COUNT);
        let PcaProjection { rows, variance_fractions } =
            PcaProjection::new(&rows.select_rows(&sample_indices), 3);
        let labels: Vec<_> = sample_indices.iter().map(|&row| labels[row]).collect();
        let svm = OneVsRestSvm::train(
            &rows,
            &labels,
            PrimitiveType::ALL.len(),
            SvmSettings::new(Kernel::Rbf { gamma: 1.0 }, 10.0),
        );

        let to_coordinate = |grid_coordinate: f32| {
            GRID_HALF_EXTENT * (2.0 * grid_coordinate / (GRID_SIZE - 1) as f32 - 1.0)
        };
        let get_node_position = |i: usize| {
            [i % GRID_SIZE, i / GRID_SIZE % GRID_SIZE, i / (GRID_SIZE * GRID_SIZE)]
                .map(|index| to_coordinate(index as f32))
        };
        let node_margins: Vec<Vec<f32>> =
            (0..GRID_SIZE.pow(3)).map(|i| svm.compute_margins(&get_node_position(i))).collect();
        let extract_boundary = |class: usize| {
            let margins: Vec<_> = node_margins.iter().map(|margins| margins[class]).collect();
            let vertices = extract_isosurface(&margins, GRID_SIZE);
            DecisionBoundary(vertices.into_iter().map(|vertex| vertex.map(to_coordinate)).collect())
        };
        let is_correct = |&(row, &label): &(&[f32], &u8)| {
            ClassScores::from(svm.compute_margins(row)).find_best_type() as u8 == label
        };
        Self {
            points: rows.iter().map(|row| [row[0], row[1], row[2]]).collect(),
            boundaries: (0..PrimitiveType::ALL.len()).map(extract_boundary).collect(),
            variance_fraction: variance_fractions.iter().sum(),
            training_accuracy: rows.iter().zip(&labels).filter(is_correct).count() as f64
                / labels.len() as f64,
            labels,
        }
    }
}
