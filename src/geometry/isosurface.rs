//! Marching cubes (Lorensen and Cline): the zero level set of a field sampled on a grid.

use super::Point;

/// The corners of each cube face, counterclockwise from outside. A corner's bits are x, y and z.
const CUBE_FACES: [[usize; 4]; 6] =
    [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];

/// Triangles as three consecutive vertices each, in grid units. `values` has `resolution`³ samples,
/// with x varying fastest.
pub fn extract_isosurface(values: &[f32], resolution: usize) -> Vec<Point> {
    let mut vertices = Vec::new();
    for cube in (0..(resolution - 1).pow(3)).map(|i| {
        [i % (resolution - 1), i / (resolution - 1) % (resolution - 1), i / (resolution - 1).pow(2)]
    }) {
        let get_grid_node = |corner: usize| [0, 1, 2].map(|axis| cube[axis] + (corner >> axis & 1));
        let field: [f32; 8] = std::array::from_fn(|corner| {
            get_grid_node(corner)
                .iter()
                .rev()
                .fold(0, |index, coordinate| index * resolution + coordinate)
        })
        .map(|index| values[index]);
        let interpolate_crossing = |(inside, outside): (usize, usize)| -> Point {
            let fraction = field[inside] / (field[inside] - field[outside]);
            std::array::from_fn(|axis| {
                get_grid_node(inside)[axis] as f32 * (1.0 - fraction)
                    + get_grid_node(outside)[axis] as f32 * fraction
            })
        };
        for contour in trace_contours(field.map(|value| value > 0.0)) {
            vertices.extend(
                contour[1..]
                    .windows(2)
                    .flat_map(|pair| [contour[0], pair[0], pair[1]])
                    .map(interpolate_crossing),
            );
        }
    }
    vertices
}

/// The closed loops in which the surface intersects one cube's faces, as edges from an inside
/// corner to an outside one. Tracing them replaces the usual table of 256 cases. Adjacent cubes
/// resolve their shared face identically, so the surface has no holes.
fn trace_contours(is_inside: [bool; 8]) -> Vec<Vec<(usize, usize)>> {
    if is_inside == [is_inside[0]; 8] {
        return Vec::new();
    }
    // On each face, a segment cuts off every run of inside corners.
    let mut segments = Vec::new();
    for face in CUBE_FACES {
        let get_corner = |i: usize| face[i % 4];
        for before in (0..4).filter(|&i| !is_inside[get_corner(i)] && is_inside[get_corner(i + 1)])
        {
            let after = (before + 2..)
                .find(|&i| !is_inside[get_corner(i)])
                .expect("the corner at index `before` is outside");
            segments.push((
                (get_corner(before + 1), get_corner(before)),
                (get_corner(after - 1), get_corner(after)),
            ));
        }
    }
    let mut contours = Vec::new();
    while let Some((start, mut end)) = segments.pop() {
        let mut contour = vec![start];
        while let Some(next) = segments.iter().position(|segment| segment.0 == end) {
            contour.push(std::mem::replace(&mut end, segments.swap_remove(next).1));
        }
        contours.push(contour);
    }
    contours
}
