//! Samples points on a mesh's faces. A CAD export has vertices only along its edges.

use super::builder::CloudBuilder;
use super::point_cloud::PointCloud;
use super::row_block::{Field, RowBlock, RowLayout, Scalar};
use crate::geometry::{Vec3, compute_area_normal, compute_quantile, interpolate_uniformly};
use crate::util::random::{RandomSampling, create_stream};

/// Facets whose normals differ by less than this, in radians, approximate one curved surface.
const MAX_SMOOTH_ANGLE: f64 = 0.42;
/// Facets whose normals differ by less than this, in radians, count as coplanar.
const MIN_SMOOTH_ANGLE: f64 = 1e-3;
/// A triangle is coarse if its area would receive more samples than this.
const COARSE_TRIANGLE_SAMPLE_COUNT: f64 = 8.0;
/// Minimum fraction of the area in coarse triangles for a mesh to be sampled. A scanner's mesh has
/// small, uniform triangles, and its vertices are the measurements.
const MIN_COARSE_AREA_FRACTION: f64 = 0.02;
/// Fewer smooth edges than this are features of the design, not tessellation.
const MIN_SMOOTH_EDGE_COUNT: usize = 6;
/// The quantile of the edges' chord errors that is reported. It excludes a few outlying facets.
const CHORD_ERROR_QUANTILE: f32 = 0.95;

impl PointCloud {
    /// Samples about `sample_count` points on `triangles`, which index the rows. `None` if there are
    /// none, or if the vertices alone cover them.
    pub fn sample_triangles(
        &self,
        triangles: &[[u32; 3]],
        sample_count: usize,
    ) -> Option<Vec<RowBlock>> {
        sample_coarse_triangles(self, triangles, sample_count)
    }

    /// The distance between the flat, welded `triangles` and the curved surfaces that they approximate.
    pub fn estimate_chord_error(&self, triangles: &[[u32; 3]]) -> f64 {
        find_max_sagitta(
            triangles,
            &self.positions().map(Option::unwrap_or_default).collect::<Vec<_>>(),
        )
    }

    /// Points that cover the surface uniformly. A coarse mesh's vertices are concentrated along its
    /// edges, so they are replaced by samples of its faces.
    pub fn into_surface_points(self) -> Vec<RowBlock> {
        const SAMPLE_COUNT: usize = 80_000;
        let samples = self.sample_triangles(&self.triangles, SAMPLE_COUNT);
        samples.filter(|blocks| blocks.iter().any(|block| !block.is_empty())).unwrap_or(self.blocks)
    }
}

fn sample_coarse_triangles(
    cloud: &PointCloud,
    triangles: &[[u32; 3]],
    sample_count: usize,
) -> Option<Vec<RowBlock>> {
    if triangles.is_empty() {
        return None;
    }
    let vertices: Vec<Vec3> =
        cloud.positions().map(|position| position.unwrap_or(Vec3::repeat(f64::NAN))).collect();
    let get_corners = |triangle: &[u32; 3]| triangle.map(|index| vertices[index as usize]);
    let compute_area = |corners| {
        Some(compute_area_normal(corners).norm()).filter(|area| area.is_finite()).unwrap_or(0.0)
    };
    let areas: Vec<f64> =
        triangles.iter().map(|triangle| compute_area(get_corners(triangle))).collect();
    let total_area: f64 = areas.iter().sum();
    let coarse_area: f64 = areas
        .iter()
        .filter(|&&area| area > COARSE_TRIANGLE_SAMPLE_COUNT * total_area / sample_count as f64)
        .sum();
    if !total_area.is_normal() || coarse_area < MIN_COARSE_AREA_FRACTION * total_area {
        return None;
    }

    let colors = cloud.blocks[0].layout.find_color_accessor().map(|color| {
        (
            color.scalar(),
            cloud
                .blocks
                .iter()
                .flat_map(RowBlock::rows)
                .map(|row| color.read(row))
                .collect::<Vec<_>>(),
        )
    });
    // The winding order orients the normals, which identifies the material side.
    let mut fields =
        [RowLayout::new_xyz().fields(), &Field::from_names(&["nx", "ny", "nz"], Scalar::F32)]
            .concat();
    fields.extend(
        colors.iter().flat_map(|(scalar, _)| Field::from_names(&["red", "green", "blue"], *scalar)),
    );
    let mut samples = CloudBuilder::new(RowLayout::new(fields).ok()?);
    let compute_normal = |corners| compute_area_normal(corners).normalize();
    let (rng, mut pending_samples) = (&mut create_stream(0, "mesh samples", 0), 0.5);
    for (triangle, area) in triangles.iter().zip(&areas) {
        pending_samples += area / total_area * sample_count as f64;
        while pending_samples >= 1.0 {
            pending_samples -= 1.0;
            let fractions = [(); 2].map(|()| rng.sample_uniform(0.0, 1.0));
            let interpolate = |corners| interpolate_uniformly(corners, fractions);
            let color = colors
                .as_ref()
                .map(|(_, colors)| interpolate(triangle.map(|index| colors[index as usize])));
            let row: Vec<f64> = interpolate(get_corners(triangle))
                .iter()
                .chain(&compute_normal(get_corners(triangle)))
                .chain(color.iter().flatten())
                .copied()
                .collect();
            samples.push(&row).ok()?;
        }
    }
    Some(samples.into_blocks())
}

/// The largest sagitta between a facet and the surface that it approximates, excluding outliers.
fn find_max_sagitta(triangles: &[[u32; 3]], vertices: &[Vec3]) -> f64 {
    let mut edges = Vec::with_capacity(3 * triangles.len());
    for triangle in triangles {
        let corners = triangle.map(|index| vertices[index as usize]);
        let area_normal = (corners[1] - corners[0]).cross(&(corners[2] - corners[0]));
        for (start, end) in [(0, 1), (1, 2), (2, 0)] {
            let ([a, b], length) =
                ([triangle[start], triangle[end]], (corners[end] - corners[start]).norm());
            edges.push(([a.min(b), a.max(b)], area_normal, length));
        }
    }
    edges.sort_unstable_by_key(|edge| edge.0);
    let compute_sagitta = |pair: &[(_, Vec3, f64)]| {
        let [(_, first_normal, edge_length), (_, second_normal, _)] = pair else { return None };
        let angle =
            first_normal.cross(second_normal).norm().atan2(first_normal.dot(second_normal).abs());
        // Next to a large flat face, only the narrow facet belongs to the curved surface.
        let width = first_normal.norm().min(second_normal.norm()) / edge_length;
        (MIN_SMOOTH_ANGLE..MAX_SMOOTH_ANGLE)
            .contains(&angle)
            .then_some((width * angle / 8.0) as f32)
    };
    let mut sagittas: Vec<f32> =
        edges.chunk_by(|a, b| a.0 == b.0).filter_map(compute_sagitta).collect();
    if sagittas.len() < MIN_SMOOTH_EDGE_COUNT {
        0.0
    } else {
        compute_quantile(&mut sagittas, CHORD_ERROR_QUANTILE).into()
    }
}
