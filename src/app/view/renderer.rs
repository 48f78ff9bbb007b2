//! Draws layers with three-d, then shades them by eye-dome lighting, which needs no normals.

use std::sync::Arc;

use super::camera::Camera;
use super::layer::{Layer, Rgba, Topology};
use nalgebra::Matrix4;
use surflet::geometry::Point;
use three_d::context::{self, HasContext};
use three_d::{
    Blend, BufferDataType, ClearState, Context, CoreError, DepthTest, DepthTexture2D,
    Interpolation, Mat4, Program, RenderStates, RenderTarget, Texture2D, VertexBuffer, Viewport,
    Wrapping, WriteMask, vec2, vec3,
};
use web_sys::WebGl2RenderingContext;

const BACKGROUND_COLOR: [f32; 3] = [0.078, 0.09, 0.11];

pub struct Renderer {
    context: Context,
    /// Indexed by whether the layer has triangles, then by whether it has per-vertex colors.
    layer_programs: [[Program; 2]; 2],
    lighting_program: Program,
    position_buffers: BufferCache<Point>,
    color_buffers: BufferCache<Rgba>,
    render_targets: Option<(Texture2D, DepthTexture2D)>,
}

pub struct RenderOptions {
    pub viewport: Viewport,
    /// Maximum number of points drawn from a shuffled layer.
    pub max_point_count: usize,
    pub has_lighting: bool,
}

impl Renderer {
    pub fn new(webgl: WebGl2RenderingContext) -> Result<Self, CoreError> {
        #[allow(clippy::arc_with_non_send_sync, reason = "three-d asks for an Arc")]
        let context =
            Context::from_gl_context(Arc::new(context::Context::from_webgl2_context(webgl)))?;
        let compile_layer_program = |defines: &str| {
            let [vertex, fragment] = [include_str!("layer.vert"), include_str!("layer.frag")]
                .map(|source| format!("{defines}\n{source}"));
            Program::from_source(&context, &vertex, &fragment)
        };
        Ok(Self {
            layer_programs: [
                [compile_layer_program("")?, compile_layer_program("#define VERTEX_COLORS")?],
                [
                    compile_layer_program("#define FACETED")?,
                    compile_layer_program("#define FACETED\n#define VERTEX_COLORS")?,
                ],
            ],
            lighting_program: Program::from_source(
                &context,
                include_str!("lighting.vert"),
                include_str!("lighting.frag"),
            )?,
            position_buffers: BufferCache(Vec::new()),
            color_buffers: BufferCache(Vec::new()),
            render_targets: None,
            context,
        })
    }

    pub fn draw_layers(&mut self, layers: &[Layer], camera: &Camera, options: &RenderOptions) {
        let Viewport { width, height, .. } = options.viewport;
        let all_layers =
            layers.iter().chain(layers.iter().filter_map(|layer| layer.proxy.as_deref()));
        self.position_buffers
            .sync_buffers(&self.context, all_layers.clone().map(|layer| &layer.vertices));
        self.color_buffers.sync_buffers(
            &self.context,
            all_layers.filter_map(|layer| layer.vertex_colors.as_ref()),
        );
        if self.render_targets.as_ref().is_none_or(|(color_texture, _)| {
            (color_texture.width(), color_texture.height()) != (width, height)
        }) {
            let (nearest, clamp) = (Interpolation::Nearest, Wrapping::ClampToEdge);
            let color_texture = Texture2D::new_empty::<Rgba>(
                &self.context,
                width,
                height,
                nearest,
                nearest,
                None,
                clamp,
                clamp,
            );
            self.render_targets = Some((
                color_texture,
                DepthTexture2D::new::<f32>(&self.context, width, height, clamp, clamp),
            ));
        }
        let (color_texture, depth_texture) =
            self.render_targets.as_ref().expect("render_targets should be allocated above");
        let target =
            RenderTarget::new(color_texture.as_color_target(None), depth_texture.as_depth_target());
        target.clear(ClearState::color_and_depth(
            BACKGROUND_COLOR[0],
            BACKGROUND_COLOR[1],
            BACKGROUND_COLOR[2],
            1.0,
            1.0,
        ));
        _ = target.write::<CoreError>(|| {
            let (opaque_layers, translucent_layers): (Vec<_>, Vec<_>) = layers
                .iter()
                .filter(|layer| layer.vertex_count > 0 && layer.opacity > 0.0)
                .partition(|layer| layer.opacity >= 1.0);
            opaque_layers
                .into_iter()
                .chain(translucent_layers)
                .for_each(|layer| self.draw_layer(layer, camera, options));
            Ok(())
        });
        _ = RenderTarget::screen(&self.context, width, height).write::<CoreError>(|| {
            let [near, far] = camera.depth_range();
            self.lighting_program.use_texture("color_texture", color_texture);
            self.lighting_program.use_depth_texture("depth_texture", depth_texture);
            self.lighting_program.use_uniform("depth_range", vec2(near as f32, far as f32));
            self.lighting_program.use_uniform(
                "neighbor_offset",
                (1.4 * f64::from(width) / camera.viewport_size[0]).round().max(1.0) as i32,
            );
            self.lighting_program.use_uniform(
                "strength",
                if options.has_lighting { 0.075 * camera.focal_length() as f32 } else { 0.0 },
            );
            self.lighting_program.draw_arrays(
                RenderStates { depth_test: DepthTest::Always, ..RenderStates::default() },
                options.viewport,
                3,
            );
            Ok(())
        });
    }

    fn draw_layer(&self, layer: &Layer, camera: &Camera, options: &RenderOptions) {
        let layer = (layer.proxy.as_deref())
            .filter(|_| layer.vertex_count > options.max_point_count)
            .unwrap_or(layer);
        let vertex_count = if layer.is_shuffled {
            layer.vertex_count.min(options.max_point_count)
        } else {
            layer.vertex_count
        };
        let program = &self.layer_programs[usize::from(layer.topology == Topology::Triangles)]
            [usize::from(layer.vertex_colors.is_some())];
        let (mode, width) = match layer.topology {
            // A subsample is drawn with larger points, to cover the same area.
            Topology::Points(width) => (
                context::POINTS,
                width * (layer.vertices.len() as f32 / vertex_count as f32).sqrt(),
            ),
            Topology::Lines => (context::LINES, 0.0),
            Topology::Triangles => (context::TRIANGLES, 0.0),
        };
        let to_mat4 = |matrix: Matrix4<f32>| Mat4::from(<[[f32; 4]; 4]>::from(matrix));
        let pixel_ratio = options.viewport.width as f32 / camera.viewport_size[0] as f32;
        let [red, green, blue] = layer.color.map(|channel| f32::from(channel) / 255.0);
        program.use_uniform("view", to_mat4(camera.view_matrix() * layer.scene_from_layer));
        program.use_uniform("projection", to_mat4(camera.projection_matrix()));
        program.use_uniform("depth_offset", layer.depth_offset);
        program.use_uniform_if_required(
            "point_scale",
            vec2(width * camera.focal_length() as f32, 1.0) * pixel_ratio,
        );
        program.use_uniform_if_required("layer_color", vec3(red, green, blue));
        program.use_uniform("opacity", layer.opacity);
        program.use_vertex_attribute("position", self.position_buffers.get_buffer(&layer.vertices));
        if let Some(vertex_colors) = &layer.vertex_colors {
            program
                .use_vertex_attribute("vertex_color", self.color_buffers.get_buffer(vertex_colors));
        }
        let blended_states = RenderStates {
            blend: Blend::TRANSPARENCY,
            write_mask: WriteMask::COLOR,
            ..RenderStates::default()
        };
        let states = if layer.opacity < 1.0 { blended_states } else { RenderStates::default() };
        // SAFETY: every bound attribute holds at least `vertex_count` items. The raw call is needed
        // because three-d draws only triangles.
        program.draw_with(states, options.viewport, || unsafe {
            self.context.draw_arrays(mode, 0, vertex_count as i32)
        });
    }
}

/// The vertex buffers on the GPU, keyed by the address of their source data.
struct BufferCache<T: BufferDataType>(Vec<(Arc<Vec<T>>, VertexBuffer<T>)>);

impl<T: BufferDataType> BufferCache<T> {
    /// Uploads the vectors in `required` that are not cached, and frees all other buffers.
    fn sync_buffers<'a>(
        &mut self,
        context: &Context,
        required: impl Iterator<Item = &'a Arc<Vec<T>>> + Clone,
    ) where
        T: 'a,
    {
        self.0.retain(|(cached, _)| required.clone().any(|values| Arc::ptr_eq(cached, values)));
        for values in required {
            if !self.0.iter().any(|(cached, _)| Arc::ptr_eq(cached, values)) {
                self.0.push((values.clone(), VertexBuffer::new_with_data(context, values)));
            }
        }
    }

    fn get_buffer(&self, values: &Arc<Vec<T>>) -> &VertexBuffer<T> {
        &self
            .0
            .iter()
            .find(|(cached, _)| Arc::ptr_eq(cached, values))
            .expect("sync_buffers should run before drawing")
            .1
    }
}
