//! Determines on which side of each face the material is.
//!
//! Adjacent faces must be oriented consistently, so a connected group of faces has two possible
//! orientations. The file's outward directions select one. Without those, a group is oriented only
//! if it is evidently a part that was scanned from all sides.

use std::collections::BTreeMap;

use super::FittedFace;
use super::fitted_face::find_face_index;
use crate::geometry::{Mat3, Shape, Vec3, compute_eigenvalues, compute_quantile, to_f64};
use crate::segment::FaceContact;
use crate::util::DisjointSets;
use crate::util::SortByNumber;

/// Unoriented normals in a file split about evenly; oriented ones agree at least this often.
const MIN_VOTE_FRACTION: f64 = 0.85;
const MIN_VOTE_COUNT: u32 = 8;

/// For each face, whether its shape's normal points out of the material. `orientation_votes` is by
/// face id, and counts the outward directions opposite to the surface's normal and along it.
pub(super) fn find_material_sides(
    faces: &[FittedFace],
    contacts: &[FaceContact],
    orientation_votes: &[[u32; 2]],
) -> Vec<Option<bool>> {
    let mut sides = vec![None; faces.len()];
    for group in orient_groups(faces, contacts) {
        let members: Vec<(&FittedFace, bool)> =
            group.iter().map(|&(index, is_flipped)| (&faces[index], is_flipped)).collect();
        let get_votes = |face: &FittedFace, is_flipped: bool| {
            let [against, along] = orientation_votes[face.id as usize];
            if face.are_normals_aligned() == is_flipped {
                [along, against]
            } else {
                [against, along]
            }
        };
        let group_votes = (members.iter().map(|&(face, is_flipped)| get_votes(face, is_flipped)))
            .fold([0, 0], |sum, votes| [sum[0] + votes[0], sum[1] + votes[1]]);
        let group_side = find_majority_side(group_votes).or_else(|| orient_as_part(&members));
        // Directions that are inconsistent over a whole group are unreliable on each of its faces.
        let is_trusted =
            3 * group_votes[0].min(group_votes[1]) < group_votes[0].max(group_votes[1]);
        for (index, is_flipped) in group {
            let face_side =
                find_majority_side(get_votes(&faces[index], false)).filter(|_| is_trusted);
            sides[index] = face_side.or(group_side.map(|is_outward| is_outward != is_flipped));
        }
    }
    sides
}

fn find_majority_side([against, along]: [u32; 2]) -> Option<bool> {
    let total = against + along;
    (total >= MIN_VOTE_COUNT
        && f64::from(against.max(along)) >= MIN_VOTE_FRACTION * f64::from(total))
    .then_some(along > against)
}

/// The connected groups: each face's index, and whether its normal must flip to agree with the rest.
fn orient_groups(faces: &[FittedFace], contacts: &[FaceContact]) -> Vec<Vec<(usize, bool)>> {
    /// Below this mean vote, a junction is too noisy to orient its faces.
    const MIN_AGREEMENT: f64 = 0.4;
    let mut junctions: BTreeMap<[usize; 2], [f64; 2]> = BTreeMap::new();
    for contact in contacts {
        if let [Some(a), Some(b)] = contact.faces.map(|id| find_face_index(faces, id)) {
            let sums = junctions.entry([a.min(b), a.max(b)]).or_default();
            sums[0] +=
                f64::from(contact.weight) * measure_agreement([&faces[a], &faces[b]], contact);
            sums[1] += f64::from(contact.weight);
        }
    }
    let mut links: Vec<_> = junctions
        .into_iter()
        .filter(|(_, [vote, weight])| vote.abs() > MIN_AGREEMENT * weight)
        .collect();
    links.sort_by_number(|link| -link.1[0].abs());
    // Element 2i is face i as it is, and 2i + 1 is that face flipped. The strongest links join first.
    let mut sets = DisjointSets::new(2 * faces.len());
    for ([a, b], [vote, _]) in links {
        let (a, b) = (2 * a as u32, 2 * b as u32 + u32::from(vote < 0.0));
        if sets.find_root(a) != sets.find_root(b ^ 1) {
            sets.merge_sets(a, b);
            sets.merge_sets(a ^ 1, b ^ 1);
        }
    }
    let mut groups: BTreeMap<u32, Vec<(usize, bool)>> = BTreeMap::new();
    for index in 0..faces.len() {
        let root = sets.find_root(2 * index as u32);
        groups.entry(root / 2).or_default().push((index, root % 2 == 1));
    }
    groups.into_values().collect()
}

/// From -1 to 1; positive if the two shapes' normals point to the same side of the material here.
fn measure_agreement(faces: [&FittedFace; 2], contact: &FaceContact) -> f64 {
    const MIN_TANGENT_COSINE: f64 = 0.9;
    let positions = contact.positions.map(to_f64);
    let cosine = faces[0]
        .shape
        .compute_normal(positions[0])
        .dot(&faces[1].shape.compute_normal(positions[1]));
    let distances = [
        faces[0].shape.compute_distance(positions[1]),
        faces[1].shape.compute_distance(positions[0]),
    ];
    if cosine.abs() <= MIN_TANGENT_COSINE {
        // At a convex edge each face lies behind the other, and at a concave edge in front of it.
        let product = distances[0] * distances[1];
        return if product == 0.0 { 0.0 } else { product.signum() };
    }
    // The two sides of a thin wall are parallel and close, but do not join.
    let max_step = 0.3 * (positions[0] - positions[1]).norm() + 2.0 * (faces[0].rms + faces[1].rms);
    if distances[0].abs().min(distances[1].abs()) < max_step { cosine.signum() } else { 0.0 }
}

/// The orientation for which the group encloses a positive volume, if it is a part seen from outside.
fn orient_as_part(faces: &[(&FittedFace, bool)]) -> Option<bool> {
    /// The length of the mean normal is 0 for a closed surface, and at least 0.5 for a single view.
    const MAX_MEAN_NORMAL_LENGTH: f64 = 0.4;
    /// Below this, a surface is closed enough for the sign of a small volume to be meaningful.
    const CLOSED_MEAN_NORMAL_LENGTH: f64 = 0.05;
    /// For an open surface, the volume must be this fraction of the sum of its absolute terms.
    const MIN_VOLUME_FRACTION: f64 = 0.4;
    /// A tube has no normal along its axis, and could be either a tunnel or a rod.
    const MIN_NORMAL_VARIANCE: f64 = 0.01;
    /// Replaces `MIN_VOLUME_FRACTION` for a closed surface.
    const MIN_CLOSED_VOLUME_FRACTION: f64 = 0.1;
    const SAMPLE_SIZE: usize = 200;
    let mut elements: Vec<(Vec3, Vec3, f64)> = Vec::new();
    for &(face, is_flipped) in faces {
        let (points, sign) = (face.get_sample(SAMPLE_SIZE), if is_flipped { -1.0 } else { 1.0 });
        let area = face.area / points.len() as f64;
        elements.extend(
            points
                .iter()
                .copied()
                .map(to_f64)
                .map(|position| (position, face.shape.compute_normal(position) * sign, area)),
        );
    }
    let total_area: f64 = elements.iter().map(|element| element.2).sum();
    let (mut centroid, mut mean_normal, mut normal_scatter) =
        (Vec3::zeros(), Vec3::zeros(), Mat3::zeros());
    for (position, normal, area) in &elements {
        centroid += position * (area / total_area);
        mean_normal += normal * (area / total_area);
        normal_scatter += normal * normal.transpose() * (area / total_area);
    }
    let terms =
        elements.iter().map(|(position, normal, area)| (position - centroid).dot(normal) * area);
    let volume_fraction = terms.clone().sum::<f64>() / terms.map(f64::abs).sum::<f64>();
    let min_volume_fraction = if mean_normal.norm() < CLOSED_MEAN_NORMAL_LENGTH {
        MIN_CLOSED_VOLUME_FRACTION
    } else {
        MIN_VOLUME_FRACTION
    };
    let is_outward = volume_fraction > 0.0;
    (mean_normal.norm() < MAX_MEAN_NORMAL_LENGTH
        && volume_fraction.abs() > min_volume_fraction
        && compute_eigenvalues(&normal_scatter)[0] > MIN_NORMAL_VARIANCE
        && !is_scanned_from_inside(faces, is_outward))
    .then_some(is_outward)
}

/// A room with a column has the same surface as a block with a hole. But a scanner inside produces
/// a density that falls with range, and one outside cannot see deep into a hole.
fn is_scanned_from_inside(faces: &[(&FittedFace, bool)], is_outward: bool) -> bool {
    /// A scanner's rays reach about two diameters into each end of a hole.
    const MAX_VISIBLE_DEPTH_DIAMETERS: f64 = 4.0;
    /// Merged views of a part differ in density by less than this from face to face.
    const MAX_DENSITY_RATIO: f32 = 8.0;
    let is_deep_hole = |&(face, is_flipped): &(&FittedFace, bool)| {
        let Shape::Cylinder { radius, .. } = face.shape else { return false };
        let depth = face.area / (std::f64::consts::TAU * radius);
        is_outward == is_flipped && depth > MAX_VISIBLE_DEPTH_DIAMETERS * 2.0 * radius
    };
    let max_area = faces.iter().map(|(face, _)| face.area).fold(0.0, f64::max);
    let large_faces = faces.iter().filter(|(face, _)| face.area > 0.1 * max_area);
    let mut densities: Vec<f32> =
        large_faces.map(|(face, _)| (face.point_count as f64 / face.area) as f32).collect();
    compute_quantile(&mut densities, 1.0)
        > MAX_DENSITY_RATIO * compute_quantile(&mut densities, 0.0)
        || faces.iter().any(is_deep_hole)
}
