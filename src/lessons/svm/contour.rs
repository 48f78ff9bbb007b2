//! Values sampled over the plane, and their zero contours by marching squares.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::plane::{PLANE_HALF_SIZE, POSITION_SCALE, PlanePosition};

/// Closed polygons. Where a region extends past the plane, its polygon closes outside the visible
/// area.
pub type Outline = Vec<Vec<PlanePosition>>;

/// Number of grid nodes beyond each edge of the plane.
const BORDER_NODE_COUNT: i16 = 2;

/// One or more channels, such as the margin of each binary SVM, sampled on a grid over the plane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScalarField {
    spacing: i16,
    /// Number of values per node.
    channel_count: usize,
    #[serde(with = "crate::util::bytes")]
    values: Vec<f32>,
}

impl ScalarField {
    pub(super) fn sample(spacing: i16, evaluate_channels: impl Fn(&[f32]) -> Vec<f32>) -> Self {
        let mut field = Self { spacing, channel_count: 0, values: Vec::new() };
        let node_count = field.count_columns() * field.count_rows();
        for node in 0..node_count {
            field.values.extend(evaluate_channels(
                &field.get_node_position(node).map(|value| f32::from(value) / POSITION_SCALE),
            ));
        }
        Self { channel_count: field.values.len() / node_count, ..field }
    }

    fn count_columns(&self) -> usize {
        2 * (PLANE_HALF_SIZE[0] / self.spacing + BORDER_NODE_COUNT) as usize + 1
    }

    fn count_rows(&self) -> usize {
        2 * (PLANE_HALF_SIZE[1] / self.spacing + BORDER_NODE_COUNT) as usize + 1
    }

    fn get_node_position(&self, node: usize) -> PlanePosition {
        let grid_indices = [node % self.count_columns(), node / self.count_columns()];
        [0, 1].map(|axis| {
            (grid_indices[axis] as i16 - BORDER_NODE_COUNT) * self.spacing - PLANE_HALF_SIZE[axis]
        })
    }

    /// The values at the node nearest to `position`, which must be on the plane.
    pub fn get_nearest_values(&self, position: PlanePosition) -> &[f32] {
        let [column, row] = [0, 1].map(|axis| {
            ((position[axis] + PLANE_HALF_SIZE[axis] + self.spacing / 2) / self.spacing
                + BORDER_NODE_COUNT) as usize
        });
        &self.values[(row * self.count_columns() + column) * self.channel_count..]
            [..self.channel_count]
    }

    /// Traces the boundary of the region where `compute_level` of a node's values is positive.
    pub fn trace_outline(&self, compute_level: impl Fn(&[f32]) -> f32) -> Outline {
        let (column_count, row_count) = (self.count_columns(), self.count_rows());
        let mut levels: Vec<f32> =
            self.values.chunks(self.channel_count).map(compute_level).collect();
        // An outermost ring of negative nodes closes every loop.
        levels[..column_count].fill(-1.0);
        levels[(row_count - 1) * column_count..].fill(-1.0);
        levels
            .chunks_mut(column_count)
            .for_each(|row| (row[0], row[column_count - 1]) = (-1.0, -1.0));

        // A crossing is a grid edge, as (inside node, outside node). Each maps to the next on its
        // loop.
        let mut next_crossings = BTreeMap::new();
        for first_node in
            (0..row_count - 1).flat_map(|row| row * column_count..(row + 1) * column_count - 1)
        {
            let corners = [
                first_node,
                first_node + 1,
                first_node + column_count + 1,
                first_node + column_count,
            ];
            let is_inside = corners.map(|node| levels[node] > 0.0);
            for exit_side in (0..4).filter(|&side| is_inside[side] && !is_inside[(side + 1) % 4]) {
                let entry_corner = (2..5)
                    .map(|offset| exit_side + offset)
                    .find(|corner| is_inside[corner % 4])
                    .unwrap_or(exit_side + 4);
                next_crossings.insert(
                    (corners[exit_side], corners[(exit_side + 1) % 4]),
                    (corners[entry_corner % 4], corners[(entry_corner - 1) % 4]),
                );
            }
        }
        let interpolate_crossing = |(inside, outside): (usize, usize)| {
            let fraction = levels[inside] / (levels[inside] - levels[outside]);
            let (from, to) = (self.get_node_position(inside), self.get_node_position(outside));
            [0, 1].map(|axis| {
                from[axis] + (fraction * f32::from(to[axis] - from[axis])).round() as i16
            })
        };
        let mut loops = Vec::new();
        while let Some((start, second)) = next_crossings.pop_first() {
            let successors =
                std::iter::successors(Some(second), |crossing| next_crossings.remove(crossing));
            loops
                .push(std::iter::once(start).chain(successors).map(interpolate_crossing).collect());
        }
        loops
    }
}
