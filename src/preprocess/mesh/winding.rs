//! Winds each body's triangles consistently, with their normals out of the material.

use super::adjacency::NO_TRIANGLE;
use crate::geometry::{Bounds, Point, Vec3, compute_area_normal, to_f64};
use crate::util::SortByNumber;

/// A body is closed if its boundary is shorter than this fraction of the root of its area. An open
/// tube is then over a thousand diameters long.
const MAX_CLOSED_BOUNDARY_RATIO: f64 = 0.1;
/// Cavities are looked for in this many of the largest bodies, which bounds the time.
const MAX_CONTAINER_COUNT: usize = 16;

/// How the file winds a triangle, relative to the order of its corners.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Winding {
    AsListed,
    Reversed,
    /// It is in the file with both windings.
    Both,
}

/// A connected set of triangles, wound consistently with its first.
struct Body {
    /// A range in the traversal order.
    range: std::ops::Range<usize>,
    area: f64,
    /// The area that the file winds the same way, minus the area that it winds the opposite way.
    file_agreement: f64,
    /// Signed; `None` if the body is open.
    volume: Option<f64>,
    bounds: Bounds,
}

impl Body {
    /// 1 or -1 for the winding that the file gives most of the body, if it gives one.
    fn get_file_sign(&self) -> Option<f64> {
        (self.file_agreement.abs() > 0.1 * self.area).then(|| self.file_agreement.signum())
    }

    fn is_inside_box_of(&self, other: &Self) -> bool {
        (0..3).all(|axis| {
            other.bounds.min[axis] < self.bounds.min[axis]
                && self.bounds.max[axis] < other.bounds.max[axis]
        })
    }
}

/// Reverses `triangles` and their `neighbors` as needed. A closed body gets a positive volume, and an
/// open one keeps the file's winding. Returns whether that determines most of the area.
pub(super) fn orient_triangles(
    vertices: &[Point],
    triangles: &mut [[u32; 3]],
    neighbors: &mut [[u32; 3]],
    windings: &[Winding],
) -> bool {
    let (order, mut is_reversed, mut bodies) =
        collect_bodies(vertices, triangles, neighbors, windings);
    let get_size = |body: &Body| body.volume.unwrap_or(0.0).abs();
    bodies.sort_by_number(|body| -get_size(body));
    let mut oriented_excess = 0.0;
    for body in &bodies {
        // A body within another keeps its winding relative to that one, since it may be a cavity.
        let get_nested_sign = |outer: &Body| {
            let outer_volume = outer.volume.filter(|_| body.is_inside_box_of(outer))?;
            Some(body.get_file_sign()? * outer.get_file_sign()? * outer_volume.signum())
        };
        let sign = (bodies.iter().take(MAX_CONTAINER_COUNT).find_map(get_nested_sign))
            .or(body.volume.map(f64::signum))
            .or(body.get_file_sign());
        oriented_excess += if sign.is_some() { body.area } else { -body.area };
        for &index in &order[body.range.clone()] {
            is_reversed[index as usize] ^= sign == Some(-1.0);
        }
    }
    for index in (0..triangles.len()).filter(|&index| is_reversed[index]) {
        triangles[index].swap(1, 2);
        neighbors[index].swap(0, 2);
    }
    oriented_excess > 0.0
}

/// The triangles in breadth-first order, whether each must be reversed to agree with the first of its
/// body, and the bodies.
fn collect_bodies(
    vertices: &[Point],
    triangles: &[[u32; 3]],
    neighbors: &[[u32; 3]],
    windings: &[Winding],
) -> (Vec<u32>, Vec<bool>, Vec<Body>) {
    let get_corners = |index: usize| triangles[index].map(|v| to_f64(vertices[v as usize]));
    let get_edge = |corners: &[Vec3; 3], edge: usize| corners[(edge + 1) % 3] - corners[edge];
    let (mut order, mut bodies) = (Vec::with_capacity(triangles.len()), Vec::new());
    let (mut is_visited, mut is_reversed) =
        (vec![false; triangles.len()], vec![false; triangles.len()]);
    for seed in 0..triangles.len() {
        if std::mem::replace(&mut is_visited[seed], true) {
            continue;
        }
        let (start, origin) = (order.len(), get_corners(seed)[0]);
        let (mut area, mut file_agreement, mut volume, mut boundary_length) = (0.0, 0.0, 0.0, 0.0);
        order.push(seed as u32);
        let mut cursor = start;
        while let Some(index) = order.get(cursor).map(|&index| index as usize) {
            cursor += 1;
            let corners = get_corners(index);
            let sign = if is_reversed[index] { -1.0 } else { 1.0 };
            let area_normal = compute_area_normal(corners);
            area += area_normal.norm();
            volume += sign * area_normal.dot(&(corners[0] - origin));
            file_agreement += match windings[index] {
                Winding::AsListed => sign * area_normal.norm(),
                Winding::Reversed => -sign * area_normal.norm(),
                Winding::Both => 0.0,
            };
            for (edge, neighbor) in neighbors[index].into_iter().enumerate() {
                if neighbor == NO_TRIANGLE {
                    boundary_length += get_edge(&corners, edge).norm();
                    continue;
                }
                let other = neighbor as usize;
                let other_edge = neighbors[other].iter().position(|&t| t as usize == index);
                if let Some(other_edge) = other_edge.filter(|_| !is_visited[other]) {
                    // Consistent triangles traverse their shared edge in opposite directions.
                    let cosine =
                        get_edge(&corners, edge).dot(&get_edge(&get_corners(other), other_edge));
                    (is_visited[other], is_reversed[other]) =
                        (true, is_reversed[index] != (cosine > 0.0));
                    order.push(neighbor);
                }
            }
        }
        let is_closed = boundary_length < MAX_CLOSED_BOUNDARY_RATIO * f64::sqrt(area);
        let corners = order[start..].iter().flat_map(|&index| triangles[index as usize]);
        bodies.push(Body {
            range: start..order.len(),
            area,
            file_agreement,
            volume: is_closed.then_some(volume),
            bounds: Bounds::from_points(corners.map(|vertex| vertices[vertex as usize])),
        });
    }
    (order, is_reversed, bodies)
}
