//! Writes triangles as OBJ or STL.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use crate::cloud::{TriangleMesh, fits_single_precision};
use crate::geometry::Vec3;

const TITLE: &str = "surfaces fitted by surflet";

/// The output formats for meshes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MeshFormat {
    /// Preserves mesh names and full coordinate precision.
    Obj,
    /// Binary, or text if `f32` is too imprecise for the distance from the origin.
    Stl,
}

impl MeshFormat {
    /// The file extension, without the dot.
    pub fn extension(self) -> &'static str {
        if self == Self::Obj { "obj" } else { "stl" }
    }

    /// Encodes all `meshes` as one file.
    pub fn encode_meshes(self, meshes: &[TriangleMesh]) -> Vec<u8> {
        if self == Self::Obj { encode_obj(meshes) } else { encode_stl(meshes) }
    }
}

fn encode_obj(meshes: &[TriangleMesh]) -> Vec<u8> {
    let (mut text, mut first_index) = (format!("# {TITLE}\n"), 1);
    for mesh in meshes {
        _ = writeln!(text, "o {}", mesh.name);
        mesh.vertices.iter().for_each(|[x, y, z]| _ = writeln!(text, "v {x} {y} {z}"));
        mesh.triangles.iter().for_each(|[a, b, c]| {
            _ = writeln!(text, "f {} {} {}", a + first_index, b + first_index, c + first_index)
        });
        first_index += mesh.vertices.len() as u32;
    }
    text.into_bytes()
}

fn encode_stl(meshes: &[TriangleMesh]) -> Vec<u8> {
    let create_facet = |mesh: &TriangleMesh, triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|index| Vec3::from(mesh.vertices[index as usize]));
        [(b - a).cross(&(c - a)).normalize(), a, b, c]
    };
    let facets: Vec<_> = meshes
        .iter()
        .flat_map(|mesh| mesh.triangles.iter().map(move |triangle| create_facet(mesh, triangle)))
        .collect();
    let iter_corners = || facets.iter().flat_map(|facet| &facet[1..]).copied();
    let bounds =
        iter_corners().reduce(|a, b| a.inf(&b)).zip(iter_corners().reduce(|a, b| a.sup(&b)));
    if bounds.is_none_or(|(min, max)| fits_single_precision(min, max)) {
        encode_binary_stl(&facets)
    } else {
        encode_text_stl(&facets)
    }
}

fn encode_binary_stl(facets: &[[Vec3; 4]]) -> Vec<u8> {
    let mut bytes = format!("{TITLE:80}").into_bytes();
    bytes.extend((facets.len() as u32).to_le_bytes());
    for facet in facets {
        let values = facet.iter().flatten().flat_map(|&value| (value as f32).to_le_bytes());
        bytes.extend(values.chain([0, 0]));
    }
    bytes
}

fn encode_text_stl(facets: &[[Vec3; 4]]) -> Vec<u8> {
    let mut text = String::from("solid surflet\n");
    for facet in facets {
        let [normal, a, b, c] = facet.map(|v| format!("{:e} {:e} {:e}", v.x, v.y, v.z));
        _ = writeln!(text, "facet normal {normal}\nouter loop");
        _ = writeln!(text, "vertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet");
    }
    (text + "endsolid surflet\n").into_bytes()
}
