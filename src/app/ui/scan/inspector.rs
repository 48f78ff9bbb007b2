//! The selection's card: one face's dimensions or two faces' relation, and the edit buttons.

use super::ScanState;
use super::explanation::ExplanationCard;
use crate::ui::session_state::SessionState;
use crate::ui::widgets::{PropertyList, Select, format_count};
use leptos::prelude::*;
use surflet::geometry::{PrimitiveType, Shape, Vec3};
use surflet::measure::{Face, Relation};
use surflet::runtime::Pool;
use surflet::segment::Edit;
use surflet::workflows::train::PatchSource;

#[component]
pub fn Inspector() -> impl IntoView {
    let scan = ScanState::get();
    let faces = Memo::new(move |_| scan.get_selected_faces());
    let format_title = move || match &faces.get()[..] {
        [] => "On no face".into(),
        [face] => format!("Face {}: {}", face.id, face.title()),
        [a, b] => format!("Faces {} and {}", a.id, b.id),
        selected_faces => format!("{} faces", selected_faces.len()),
    };
    let render_details = move || {
        match &faces.get()[..] {
        [] => view! { <p class="note">"No primitive fits here: it is an edge, an outlier or a free-form surface."</p> }.into_any(),
        [face] => view! { <PropertyList rows=format_dimension_rows(scan, face) /> <FaceEditor face=face.clone() /> }.into_any(),
        selected_faces => {
            let face_ids: Vec<u32> = selected_faces.iter().map(|face| face.id).collect();
            let (merge, discard) = (Edit::Merge { faces: face_ids.clone() }, Edit::Discard { faces: face_ids });
            view! {
                {<&[Face; 2]>::try_from(selected_faces).ok().map(|[a, b]| view! { <PropertyList rows=format_relation_rows(scan, a, b) /> })}
                <div class="row">
                    <button on:click=move |_| scan.apply_edit(merge.clone())>"Merge"</button>
                    <button on:click=move |_| scan.apply_edit(discard.clone())>"Discard"</button>
                </div>
            }
            .into_any()
        }
    }
    };
    view! {
        <Show when=move || scan.picked_position.get().is_some() || !faces.with(Vec::is_empty)>
            <section class="inspector card stack" aria-label="Selection">
                <div class="row">
                    <h2 class="grow">{format_title}</h2>
                    <button class="quiet small" aria-label="Deselect" on:click=move |_| scan.clear_selection()>"✕"</button>
                </div>
                {render_details}
                <AddToTrainingSet />
                <ExplanationCard />
            </section>
        </Show>
    }
}

/// Adds patches of the selected faces, labeled with their current types, to the training set.
#[component]
fn AddToTrainingSet() -> impl IntoView {
    let (scan, confirmed, added_patch_count) =
        (ScanState::get(), SessionState::get().confirmed_patches, RwSignal::new(None));
    Effect::new(move || scan.selection.with(|_| added_patch_count.set(None)));
    let add_patches = move |_| {
        if added_patch_count.get().is_some() {
            return;
        }
        let face_ids = scan.selection.get();
        scan.enqueue_after_edits(async move |job, analysis, segmentation| {
            let task = analysis.create_patch_extraction_task(&segmentation, face_ids);
            let (patches, patch_count) = job.stage("Cutting patches", task).await?;
            confirmed.update(|sources| {
                sources.push(PatchSource::Extracted { patches, range: 0..patch_count })
            });
            added_patch_count.try_set(Some(patch_count));
            Ok(())
        });
    };
    let render_confirmation = |patch_count| view! { {format!("Added {patch_count} patches to the training set on ")}<a href="#/train">"Train"</a>"." };
    // Uses `aria-disabled`, since removing or disabling the button would drop the keyboard focus.
    view! {
        <button class="small" hidden=move || scan.selection.with(Vec::is_empty) aria-disabled=move || added_patch_count.get().is_some().to_string() on:click=add_patches>
            "Confirm, and add to the training set"
        </button>
        <p class="note" role="status">{move || added_patch_count.get().map(render_confirmation)}</p>
    }
}

#[component]
fn FaceEditor(face: Face) -> impl IntoView {
    let (scan, cut_points) = (ScanState::get(), ScanState::get().editing.cut_points);
    let (kind, face) = (face.shape.get_primitive_type(), face.id);
    // A failed retype leaves the face unchanged, so an error must reset the drop-down list.
    let selected_index = Signal::derive(move || {
        scan.editing.runner.error.track();
        kind as usize
    });
    let render_cut_prompt = move || {
        view! {
            <p class="notice">"Click two points in the view to cut along the line between them."</p>
            <div class="row">
                <button on:click=move |_| scan.apply_edit(Edit::Split { face, cut: None })>"Find the cut for me"</button>
                <button on:click=move |_| cut_points.set(None)>"Keep whole"</button>
            </div>
        }
    };
    view! {
        <Show when=move || cut_points.with(Option::is_none) fallback=render_cut_prompt>
            <Select
                label="Refit as"
                options=PrimitiveType::ALL.map(|kind| kind.get_capitalized_name().into()).to_vec()
                selected_index
                on_change=move |index: usize| scan.apply_edit(Edit::Retype { face, kind: PrimitiveType::ALL[index] })
            />
            <div class="row">
                <button on:click=move |_| cut_points.set(Some(Vec::new()))>"Split"</button>
                <button on:click=move |_| scan.apply_edit(Edit::Discard { faces: vec![face] })>"Discard"</button>
            </div>
        </Show>
    }
}

fn format_dimension_rows(scan: ScanState, face: &Face) -> Vec<(String, String)> {
    let unit = scan.get_unit();
    let mut rows: Vec<_> = face
        .list_dimensions()
        .iter()
        .map(|dimension| (dimension.name.into(), dimension.format_with_uncertainty(&unit)))
        .collect();
    let format_vector = |vector: Vec3, decimals: usize| {
        let strip_negative_zero = |text: String| {
            if text.trim_matches(['-', '0', '.']).is_empty() { text.replace('-', "") } else { text }
        };
        vector
            .iter()
            .map(|component| strip_negative_zero(format!("{component:.decimals$}")))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let scale = scan.scene.get().map_or(1.0, |scene| scene.scale);
    let digit_count = if face.is_exact { 6.0 } else { 4.0 };
    let (point_label, axis_label) = match face.shape {
        Shape::Plane { .. } => ("middle", "normal"),
        Shape::Cylinder { .. } => ("middle", "axis"),
        Shape::Cone { .. } => ("apex", "axis"),
        Shape::Ellipsoid { .. } => ("centre", "long axis"),
        Shape::Sphere { .. } | Shape::Torus { .. } => ("centre", "axis"),
    };
    rows.push((
        point_label.into(),
        format_vector(
            face.shape.get_point(),
            (digit_count - scale.log10()).clamp(0.0, 12.0) as usize,
        ),
    ));
    rows.extend(face.shape.get_axis().map(|axis| (axis_label.into(), format_vector(axis, 4))));
    rows.push((
        "residual (rms)".into(),
        format!(
            "{} over {} {}",
            scan.format_length(face.rms, 2),
            format_count(face.point_count),
            if face.is_exact { "triangles" } else { "points" }
        ),
    ));
    rows.extend(face.form_error.map(|error| ("form error".into(), scan.format_length(error, 2))));
    let related: Vec<_> = face.related_ids.iter().map(u32::to_string).collect();
    rows.extend(
        (!related.is_empty())
            .then(|| ("same surface as".into(), format!("face {}", related.join(", ")))),
    );
    rows
}

pub fn format_relation_rows(scan: ScanState, a: &Face, b: &Face) -> Vec<(String, String)> {
    let relation = Relation::from_faces(a, b);
    let rows = [
        Some((relation.distance_label.into(), scan.format_length(relation.distance, 5))),
        relation.angle_deg.map(|angle| ("angle".into(), format!("{angle:.2}°"))),
        Some((
            "they are".into(),
            relation.get_name().unwrap_or("not parallel, perpendicular or coaxial").into(),
        )),
    ];
    rows.into_iter().flatten().collect()
}
