//! Triangulation of a mesh's polygons.

use std::ops::Range;

use super::ReadError;
use crate::cloud::{CloudError, MAX_POINT_COUNT, PointCloud, RowBlock};
use crate::geometry::Vec3;

/// Triangulating a self-intersecting polygon takes superlinear time in its corner count.
const MAX_CORNER_COUNT: usize = 10_000;

/// A file may list faces before vertices, so each polygon is stored as a triangle fan until the
/// positions are known.
#[derive(Default)]
pub(super) struct PolygonList {
    triangles: Vec<[u32; 3]>,
    /// The range in `triangles` of each polygon with more than three corners.
    fans: Vec<Range<u32>>,
}

impl PolygonList {
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    /// Adds the polygon with the vertex indices `corners`. One with fewer than three is ignored.
    pub fn add_polygon(&mut self, corners: &[i64]) -> Result<(), ReadError> {
        if corners.len() > MAX_CORNER_COUNT {
            let (description, advice) =
                ("a mesh with over 10,000 corners to a face", "triangulate it");
            return Err(ReadError::Unsupported { description, advice });
        }
        let to_vertex_index = |corner: i64| {
            u32::try_from(corner)
                .map_err(|_| ReadError::Corrupt(format!("a face uses vertex {corner}")))
        };
        let first_triangle = self.triangles.len() as u32;
        for pair in corners.get(1..).unwrap_or_default().windows(2) {
            self.triangles.push([
                to_vertex_index(corners[0])?,
                to_vertex_index(pair[0])?,
                to_vertex_index(pair[1])?,
            ]);
        }
        self.fans
            .extend((corners.len() > 3).then_some(first_triangle..self.triangles.len() as u32));
        if self.triangles.len() as u64 > 2 * MAX_POINT_COUNT {
            Err(CloudError::TooLarge.into())
        } else {
            Ok(())
        }
    }

    /// `cloud` with these polygons as its triangles.
    pub fn attach_to(self, mut cloud: PointCloud) -> Result<PointCloud, ReadError> {
        cloud.triangles = self.into_triangles(&cloud.blocks)?;
        cloud.summary.triangle_count = cloud.triangles.len() as u64;
        Ok(cloud)
    }

    /// Adds a triangle strip, in which every second triangle has reversed winding.
    pub fn add_strip(&mut self, strip: &[i64]) -> Result<(), ReadError> {
        (strip.windows(3).zip([0, 1].into_iter().cycle())).try_for_each(|(corners, parity)| {
            self.add_polygon(&[corners[parity], corners[1 - parity], corners[2]])
        })
    }

    pub fn into_triangles(self, vertices: &[RowBlock]) -> Result<Vec<[u32; 3]>, ReadError> {
        let vertex_count = vertices.iter().map(RowBlock::len).sum::<usize>() as u64;
        if let Some(&index) =
            self.triangles.iter().flatten().find(|&&i| u64::from(i) >= vertex_count)
        {
            return Err(ReadError::MissingVertex { index: index.into(), vertex_count });
        }
        if self.fans.is_empty() {
            return Ok(self.triangles);
        }
        let positions: Vec<_> = vertices.iter().flat_map(RowBlock::positions).collect();
        let (mut triangles, mut copied_count) = (Vec::with_capacity(self.triangles.len()), 0);
        for fan in self.fans {
            triangles.extend(&self.triangles[copied_count..fan.start as usize]);
            copied_count = fan.end as usize;
            let fan = &self.triangles[fan.start as usize..copied_count];
            triangles
                .extend(triangulate_concave_polygon(fan, &positions).as_deref().unwrap_or(fan));
        }
        triangles.extend(&self.triangles[copied_count..]);
        Ok(triangles)
    }
}

/// Triangulates the polygon of `fan` by ear clipping. `None` if the fan already stays inside the
/// polygon, or if a vertex is not finite.
fn triangulate_concave_polygon(
    fan: &[[u32; 3]],
    positions: &[Option<Vec3>],
) -> Option<Vec<[u32; 3]>> {
    let origin = positions[fan[0][0] as usize]?;
    let get_offset = |corner: u32| Some(positions[corner as usize]? - origin);
    let compute_area_normal = |[a, b, c]: [u32; 3]| {
        Some((get_offset(b)? - get_offset(a)?).cross(&(get_offset(c)? - get_offset(a)?)))
    };
    let normal: Vec3 =
        fan.iter().map(|&triangle| compute_area_normal(triangle)).sum::<Option<_>>()?;
    let is_reversed =
        |triangle| compute_area_normal(triangle).is_some_and(|vector| vector.dot(&normal) < 0.0);
    if !fan.iter().any(|&triangle| is_reversed(triangle)) {
        return None;
    }
    let corners: Vec<u32> =
        fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2])).collect();
    let dominant_axis = normal.iamax();
    let project_corner = |&corner: &u32| {
        get_offset(corner).map(|offset| [1, 2].map(|step| offset[(dominant_axis + step) % 3]))
    };
    let mut corner_indices: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut(
        corners.iter().filter_map(project_corner),
        &[],
        &mut corner_indices,
    );
    let orient_triangle = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| corners[corner as usize]);
        if is_reversed([a, b, c]) { [a, c, b] } else { [a, b, c] }
    };
    Some(corner_indices.as_chunks().0.iter().map(orient_triangle).collect())
}
