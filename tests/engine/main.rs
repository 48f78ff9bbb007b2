//! The engine against independent references: brute force, closed forms, LIBSVM and known scenes.

mod command;
mod edits;
mod faces;
mod features;
mod fitting;
mod layers;
mod material_side;
mod mesh_builder;
mod meshes;
mod models;
mod neighbors;
mod pipeline_fuzz;
mod scanner;
mod scenes;
mod segmentation;
mod support;
mod svm;
