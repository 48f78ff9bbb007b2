//! An indexed triangle mesh.

/// One named object of a file.
pub struct TriangleMesh {
    pub name: String,
    pub vertices: Vec<[f64; 3]>,
    pub triangles: Vec<[u32; 3]>,
}
