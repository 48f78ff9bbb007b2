//! Divides a mesh into its exact part, whose triangles are labeled, and its scanned part, whose
//! points are.

use crate::cloud::{CloudError, PointCloud};
use crate::geometry::{Frame, Vec3};
use crate::preprocess::{MissingValueFilter, NO_TRIANGLE, NO_VERTEX, WeldedMesh};
use crate::segment::{ExactMesh, MeshOptions, UNLABELED, segment_mesh};

/// More points than this outside all triangles are a scan. Fewer are a CAD file's curves and markers.
const MAX_IGNORED_POINT_COUNT: usize = 300;

/// The two parts of a mesh. Triangles index the rows of its cloud, and are wound outward.
#[derive(Default)]
pub(super) struct MeshParts {
    /// That of the distinct vertices. `None` for a cloud, which has neither part.
    pub frame: Option<Frame>,
    pub is_oriented: bool,
    pub exact_mesh: Option<ExactMesh>,
    /// In the order of `exact_mesh`.
    pub exact_triangles: Vec<[u32; 3]>,
    pub scanned_triangles: Vec<[u32; 3]>,
    /// For each row, whether the point segmenter leaves it out.
    pub is_row_excluded: Vec<bool>,
}

impl MeshParts {
    /// `None` if `cloud` has no triangles. Otherwise, replaces `cloud` by its part within `crop`. The
    /// whole mesh is segmented first, so that cropping loses no face's vertices.
    pub fn new(
        cloud: &mut PointCloud,
        crop: Option<[Vec3; 2]>,
    ) -> Result<Option<Self>, CloudError> {
        if cloud.triangles.is_empty() {
            return Ok(None);
        }
        let filter = MissingValueFilter::new(&cloud.blocks, &cloud.summary);
        let Some(mesh) = WeldedMesh::new(cloud, &filter) else { return Ok(None) };
        let regions = segment_mesh(&mesh, &MeshOptions::default());
        let WeldedMesh { frame, mut vertices, mut triangles, is_oriented, precision, .. } = mesh;
        let WeldedMesh { mut vertex_rows, mut row_vertices, mut file_triangles, .. } = mesh;
        let (mut labels, mut uncut_triangles) = (regions.labels, Vec::new());
        if let Some(bounds) = crop {
            let to_rows = |triangle: &[u32; 3]| triangle.map(|vertex| vertex_rows[vertex as usize]);
            let parents;
            (*cloud, parents) = cloud.clip_triangles(triangles.iter().map(to_rows), bounds)?;
            labels = parents.iter().map(|&parent| labels[parent as usize]).collect();
            // The clipped rows become the first vertices, and the whole mesh's follow.
            let row_count = cloud.summary.point_count as u32;
            let shift_triangle = |&parent: &u32| triangles[parent as usize].map(|v| v + row_count);
            uncut_triangles = parents.iter().map(shift_triangle).collect();
            vertices
                .splice(..0, cloud.positions().flatten().map(|position| frame.to_local(position)));
            (vertex_rows, row_vertices) = ((0..row_count).collect(), (0..row_count).collect());
            (triangles, file_triangles) =
                (cloud.triangles.clone(), (0..parents.len() as u32).collect());
        }

        let is_scanned = |index: usize| regions.is_remainder_scanned && labels[index] == UNLABELED;
        let (mut exact_indices, mut scanned_triangles) = (Vec::new(), Vec::new());
        let mut is_vertex_scanned = vec![false; vertices.len()];
        for (index, triangle) in triangles.iter().enumerate() {
            if is_scanned(index) {
                scanned_triangles.push(triangle.map(|vertex| vertex_rows[vertex as usize]));
                triangle.iter().for_each(|&vertex| is_vertex_scanned[vertex as usize] = true);
            } else {
                exact_indices.push(index);
            }
        }
        let mut new_indices = vec![NO_TRIANGLE; triangles.len()];
        (0..).zip(&exact_indices).for_each(|(new_index, &index)| new_indices[index] = new_index);
        let select_exact = |items: &[[u32; 3]]| -> Vec<[u32; 3]> {
            exact_indices.iter().map_while(|&index| items.get(index).copied()).collect()
        };
        let mut exact_mesh = ExactMesh {
            vertices,
            triangles: select_exact(&triangles),
            uncut_triangles: select_exact(&uncut_triangles),
            labels: exact_indices.iter().map(|&index| labels[index]).collect(),
            surfaces: regions.surfaces,
            contacts: regions.contacts,
            rejection: regions.rejection,
            is_oriented,
            max_error: precision.max_error,
            row_triangles: Vec::new(),
            file_triangles: (file_triangles.into_iter())
                .map(|index| new_indices.get(index as usize).copied().unwrap_or(NO_TRIANGLE))
                .collect(),
        };
        let vertex_triangles = choose_vertex_triangles(&exact_mesh);
        let is_loose =
            |vertex: usize| !is_vertex_scanned[vertex] && vertex_triangles[vertex] == NO_TRIANGLE;
        let has_loose_scan = (0..vertex_rows.len()).filter(|&vertex| is_loose(vertex)).count()
            > MAX_IGNORED_POINT_COUNT;
        let is_tiled = |vertex: usize| {
            is_vertex_scanned[vertex]
                || (is_loose(vertex) && (has_loose_scan || regions.is_remainder_scanned))
        };
        exact_mesh.row_triangles = (row_vertices.iter())
            .map(|&vertex| vertex_triangles.get(vertex as usize).copied().unwrap_or(NO_TRIANGLE))
            .collect();
        Ok(Some(Self {
            frame: Some(frame),
            is_oriented,
            exact_triangles: (exact_mesh.triangles.iter())
                .map(|triangle| triangle.map(|vertex| vertex_rows[vertex as usize]))
                .collect(),
            exact_mesh: (!exact_indices.is_empty()).then_some(exact_mesh),
            scanned_triangles,
            is_row_excluded: (row_vertices.iter())
                .map(|&vertex| vertex == NO_VERTEX || !is_tiled(vertex as usize))
                .collect(),
        }))
    }
}

/// For each vertex, a triangle of its smallest face, since a large face has vertices to spare.
fn choose_vertex_triangles(mesh: &ExactMesh) -> Vec<u32> {
    let mut vertex_triangles = vec![NO_TRIANGLE; mesh.vertices.len()];
    // Faces are numbered by descending area, and the addition wraps an unlabeled triangle to zero.
    let get_priority =
        |triangle: u32| mesh.labels.get(triangle as usize).map(|label| label.wrapping_add(1));
    for (index, triangle) in (0..).zip(&mesh.triangles) {
        for &vertex in triangle {
            let selected = &mut vertex_triangles[vertex as usize];
            if get_priority(index) > get_priority(*selected) {
                *selected = index;
            }
        }
    }
    vertex_triangles
}
