//! The download buttons and the unit field.

use super::ScanState;
use crate::browser::{DownloadBuilder, download_bytes};
use crate::ui::widgets::JobStatus;
use leptos::prelude::*;
use surflet::io::MeshFormat;
use surflet::measure::{format_distances_csv, format_faces_csv};
use surflet::runtime::Pool;
use surflet::workflows::scan::WriteSurfaces;

#[derive(Clone, Copy)]
enum Export {
    PointsPly,
    FacesCsv,
    DistancesCsv,
    FacesJson,
    Mesh(MeshFormat),
}

#[component]
pub fn Downloads() -> impl IntoView {
    let scan = ScanState::get();
    let is_disabled =
        move || scan.segmentation.with(Option::is_none) || scan.editing.runner.is_busy();
    let render_button = move |(export, name): (Export, &'static str)| {
        view! { <button class="small" disabled=is_disabled on:click=move |_| export_results(scan, export)>{name}</button> }
    };
    let other_exports = [
        (Export::FacesCsv, "Faces CSV"),
        (Export::DistancesCsv, "Distances CSV"),
        (Export::FacesJson, "Faces JSON"),
        (Export::Mesh(MeshFormat::Stl), "Surfaces STL"),
        (Export::Mesh(MeshFormat::Obj), "Surfaces OBJ"),
    ];
    view! {
        <section class="stack" aria-label="Downloads">
            <div class="row">
                <button class="primary" disabled=is_disabled on:click=move |_| export_results(scan, Export::PointsPly)>"Download PLY"</button>
                <p class="note grow">"Every point, with its class and face."</p>
            </div>
            <label class="field">
                "The file’s unit"
                <input
                    type="text"
                    maxlength="12"
                    placeholder="not stated; try mm"
                    prop:value=move || scan.get_unit()
                    on:input=move |event| scan.set_unit(event_target_value(&event).trim().into())
                />
            </label>
            <div class="row">{other_exports.map(render_button)}</div>
            <JobStatus runner=scan.export_runner />
        </section>
    }
}

fn export_results(scan: ScanState, export: Export) {
    let (Some(scene), Some(analysis), Some(segmentation)) =
        (scan.scene.get(), scan.analysis.get(), scan.segmentation.get())
    else {
        return;
    };
    let unit = scan.get_unit();
    scan.export_runner.enqueue(async move |job| {
        let faces = [(&*scene.name, &segmentation.faces[..])];
        match export {
            Export::PointsPly => {
                let mut file = DownloadBuilder::default();
                let write_chunk = |bytes: &[u8]| {
                    file.push(bytes);
                    Ok(())
                };
                analysis.write_ply(job, &segmentation, false, write_chunk).await?;
                file.save_as(&scene.format_download_name("classified.ply"));
            }
            Export::FacesCsv => download_bytes(
                &scene.format_download_name("faces.csv"),
                &format_faces_csv(&unit, &faces),
            ),
            Export::DistancesCsv => download_bytes(
                &scene.format_download_name("distances.csv"),
                &format_distances_csv(&unit, &faces),
            ),
            Export::FacesJson => {
                let json = analysis.to_json(&segmentation, &scene.name, &unit, false);
                download_bytes(
                    &scene.format_download_name("faces.json"),
                    format!("{json:#}\n").as_bytes(),
                );
            }
            Export::Mesh(format) => {
                let bytes = job
                    .stage(
                        "Meshing the surfaces",
                        WriteSurfaces(analysis.create_tessellation_task(&segmentation), format),
                    )
                    .await?;
                download_bytes(
                    &scene.format_download_name(&format!("surfaces.{}", format.extension())),
                    &bytes,
                );
            }
        }
        if scan
            .segmentation
            .get_untracked()
            .is_some_and(|current| std::sync::Arc::ptr_eq(&current, &segmentation))
        {
            scan.editing.has_unsaved_edits.set(false);
        }
        Ok(())
    });
}
