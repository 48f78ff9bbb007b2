//! Candidate surfaces through minimal samples of points.

use super::surface_search::Hints;
use crate::fit::Surface;
use crate::fit::algebraic::{fit_sphere, fit_with_axis, fit_with_direction};
use crate::geometry::{PrimitiveType, Vec3};

/// A surface, and the number of points that it was free to pass through.
pub(super) struct Hypothesis {
    pub surface: Surface,
    pub free_count: usize,
}

/// The first of `positions` with each pair of the others.
pub(super) fn enumerate_triples(positions: &[Vec3]) -> Vec<[Vec3; 3]> {
    let pairs = (1..positions.len()).flat_map(|a| (1..a).map(move |b| (a, b)));
    pairs.map(|(a, b)| [positions[0], positions[a], positions[b]]).collect()
}

pub(super) fn draw_planes(triples: &[[Vec3; 3]]) -> Vec<Hypothesis> {
    let draw_plane = |&[a, b, c]: &[Vec3; 3]| Hypothesis {
        surface: Surface::new_plane(a, (b - a).cross(&(c - a))),
        free_count: 3,
    };
    triples.iter().map(draw_plane).collect()
}

/// Spheres, and surfaces that share a direction or an axis with a neighboring face.
pub(super) fn draw_curved_surfaces(triples: &[[Vec3; 3]], hints: &Hints) -> Vec<Hypothesis> {
    let mut hypotheses = Vec::new();
    for (index, triple) in triples.iter().enumerate() {
        // Any other triple can lend the fourth point.
        let fourth = triples[(index * 7 + 3) % triples.len()][2];
        let sphere = fit_sphere(&[triple[0], triple[1], triple[2], fourth]);
        hypotheses.extend(sphere.map(|surface| Hypothesis { surface, free_count: 4 }));
        let cylinders =
            hints.directions.iter().filter_map(|&direction| fit_with_direction(direction, triple));
        let revolved = hints.axes.iter().flat_map(|&axis| {
            [PrimitiveType::Cone, PrimitiveType::Torus]
                .map(|kind| fit_with_axis(kind, axis, triple))
        });
        hypotheses.extend(
            cylinders
                .chain(revolved.flatten())
                .map(|surface| Hypothesis { surface, free_count: 3 }),
        );
    }
    hypotheses
}
