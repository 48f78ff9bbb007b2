//! A canvas that draws layers. It redraws only after a change, draws fewer points while the camera
//! moves, and recovers from the loss of its WebGL context.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::camera::{Camera, Framing};
use super::controls::{self, ViewCommand};
use super::layer::Layer;
use super::picking::Pick;
use super::renderer::{RenderOptions, Renderer};
use crate::browser::{Listener, run_after_delay, window};
use surflet::geometry::Vec3;
use surflet::runtime::get_time_seconds;
use three_d::Viewport;
use wasm_bindgen::prelude::*;
use web_sys::{
    Event, HtmlCanvasElement, ResizeObserver, WebGl2RenderingContext, WebGlContextAttributes,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CanvasStatus {
    Ready,
    NoWebGl2,
    ContextLost,
}

#[derive(Clone)]
pub struct Canvas(Rc<RefCell<CanvasState>>);

/// A weak reference for callbacks, so that they do not keep the canvas alive.
#[derive(Clone)]
struct WeakCanvas(Weak<RefCell<CanvasState>>);

struct CanvasState {
    element: HtmlCanvasElement,
    renderer: Option<Renderer>,
    camera: Camera,
    layers: Vec<Layer>,
    has_lighting: bool,
    pacer: FramePacer,
    listeners: Vec<Listener>,
    resize_observer: Option<(ResizeObserver, Closure<dyn Fn()>)>,
}

/// Adapts drawing to the speed of the machine, which may have no GPU. Times are in seconds.
struct FramePacer {
    is_frame_requested: bool,
    is_redraw_delayed: bool,
    last_move_time: f64,
    last_draw_time: f64,
    /// How long the last frame took to reach the screen.
    frame_seconds: f64,
    /// Maximum number of points drawn per shuffled layer while the camera moves.
    point_budget: usize,
}

/// The camera counts as moving for this long after its last move.
const MOTION_SETTLE_SECONDS: f64 = 0.2;
/// While the camera moves, the point budget is adapted toward this value of `frame_seconds`.
const TARGET_FRAME_SECONDS: f64 = 0.06;
const INITIAL_POINT_BUDGET: usize = 400_000;
const MIN_POINT_BUDGET: usize = 20_000;
const MAX_POINT_BUDGET: usize = 4_000_000;
/// Throttled redraws are at least this many times `frame_seconds` apart.
const THROTTLE_INTERVAL_FRAMES: f64 = 6.0;
const MIN_THROTTLE_INTERVAL_SECONDS: f64 = 0.1;
const MAX_PIXEL_RATIO: f64 = 2.0;

impl WeakCanvas {
    fn run_if_alive(&self, action: impl FnOnce(Canvas)) {
        if let Some(state) = self.0.upgrade() {
            action(Canvas(state));
        }
    }
}

impl Canvas {
    pub fn new(
        element: HtmlCanvasElement,
        on_status: impl Fn(CanvasStatus) + Clone + 'static,
        on_pick: impl Fn(Option<Pick>) + 'static,
    ) -> Self {
        let renderer = create_renderer(&element);
        on_status(if renderer.is_some() { CanvasStatus::Ready } else { CanvasStatus::NoWebGl2 });
        let pacer = FramePacer {
            is_frame_requested: false,
            is_redraw_delayed: false,
            last_move_time: -1.0,
            last_draw_time: -1.0,
            frame_seconds: 0.0,
            point_budget: INITIAL_POINT_BUDGET,
        };
        let camera = Camera::new(Framing::from_sphere(Vec3::zeros(), 1.0), [1.0; 2]);
        let (layers, listeners) = Default::default();
        let canvas = Self(Rc::new(RefCell::new(CanvasState {
            element: element.clone(),
            renderer,
            camera,
            layers,
            has_lighting: true,
            pacer,
            listeners,
            resize_observer: None,
        })));

        let weak_canvas = canvas.downgrade();
        let mut listeners = controls::add_input_listeners(&element, move |command| {
            weak_canvas.run_if_alive(|canvas| canvas.execute_command(command, &on_pick))
        });
        for (event_name, is_restored) in
            [("webglcontextlost", false), ("webglcontextrestored", true)]
        {
            let (weak_canvas, element, on_status) =
                (canvas.downgrade(), element.clone(), on_status.clone());
            listeners.push(Listener::new(&element.clone(), event_name, move |event: Event| {
                // The browser restores a lost context only if the default action is prevented.
                event.prevent_default();
                let renderer = is_restored.then(|| create_renderer(&element)).flatten();
                on_status(if renderer.is_some() {
                    CanvasStatus::Ready
                } else {
                    CanvasStatus::ContextLost
                });
                weak_canvas
                    .run_if_alive(|canvas| canvas.update_state(|state| state.renderer = renderer));
            }));
        }
        let weak_canvas = canvas.downgrade();
        let on_resize = Closure::<dyn Fn()>::new(move || {
            weak_canvas.run_if_alive(|canvas| canvas.update_state(|_| {}))
        });
        let resize_observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref())
            .expect("every browser with wasm SIMD should have ResizeObserver");
        resize_observer.observe(&element);
        canvas.update_state(|state| {
            (state.listeners, state.resize_observer) =
                (listeners, Some((resize_observer, on_resize)))
        });
        canvas
    }

    fn downgrade(&self) -> WeakCanvas {
        WeakCanvas(Rc::downgrade(&self.0))
    }

    /// Replaces the layers. If `is_throttled`, the redraw may be delayed, so that slow drawing does
    /// not take CPU time from the workers.
    pub fn set_layers(&self, layers: Vec<Layer>, is_throttled: bool) {
        let mut state = self.0.borrow_mut();
        state.layers = layers;
        let delay_seconds = if is_throttled {
            state.pacer.last_draw_time
                + (THROTTLE_INTERVAL_FRAMES * state.pacer.frame_seconds)
                    .max(MIN_THROTTLE_INTERVAL_SECONDS)
                - get_time_seconds()
        } else {
            0.0
        };
        if delay_seconds <= 0.0 {
            drop(state);
            self.update_state(|_| {});
        } else if !std::mem::replace(&mut state.pacer.is_redraw_delayed, true) {
            self.redraw_after(delay_seconds);
        }
    }

    pub fn set_framing(&self, framing: Framing) {
        self.update_state(|state| state.camera = Camera::new(framing, state.camera.viewport_size));
    }

    pub fn reset_camera(&self) {
        self.update_state(|state| state.camera.reset());
    }

    pub fn set_lighting(&self, has_lighting: bool) {
        self.update_state(|state| state.has_lighting = has_lighting);
    }

    pub fn camera(&self) -> Camera {
        self.0.borrow().camera
    }

    fn execute_command(&self, command: ViewCommand, on_pick: &dyn Fn(Option<Pick>)) {
        let view_center = self.camera().viewport_size.map(|side| side / 2.0);
        match command {
            ViewCommand::Orbit(delta) => self.move_camera(|camera| camera.orbit(delta)),
            ViewCommand::Pan(delta) => self.move_camera(|camera| camera.pan(delta)),
            ViewCommand::Zoom { factor, pixel } => {
                self.move_camera(|camera| camera.zoom(factor, pixel.unwrap_or(view_center)))
            }
            ViewCommand::Focus(pixel) => {
                if let Some(pick) = self.pick_point(pixel, false) {
                    self.move_camera(|camera| camera.focus_on(pick.position));
                }
            }
            ViewCommand::Pick { pixel, is_additive } => {
                on_pick(self.pick_point(pixel.unwrap_or(view_center), is_additive))
            }
            ViewCommand::ResetCamera => self.reset_camera(),
        }
    }

    fn move_camera(&self, change: impl FnOnce(&mut Camera)) {
        self.update_state(|state| {
            change(&mut state.camera);
            state.pacer.last_move_time = get_time_seconds();
        });
    }

    /// Applies `change`, and schedules a redraw for the next animation frame.
    fn update_state(&self, change: impl FnOnce(&mut CanvasState)) {
        let mut state = self.0.borrow_mut();
        change(&mut state);
        if !std::mem::replace(&mut state.pacer.is_frame_requested, true) {
            self.run_at_next_frame(Self::draw_frame);
        }
    }

    fn run_at_next_frame(&self, action: impl FnOnce(Self) + 'static) {
        let weak_canvas = self.downgrade();
        _ = window().request_animation_frame(
            Closure::once_into_js(move || weak_canvas.run_if_alive(action)).unchecked_ref(),
        );
    }

    fn draw_frame(self) {
        let state = &mut *self.0.borrow_mut();
        let (start_time, is_moving) = (
            get_time_seconds(),
            get_time_seconds() - state.pacer.last_move_time < MOTION_SETTLE_SECONDS,
        );
        state.pacer.is_frame_requested = false;
        state.pacer.is_redraw_delayed = false;
        state.pacer.last_draw_time = start_time;
        state.camera.viewport_size =
            [state.element.client_width(), state.element.client_height()].map(f64::from);
        let [width, height] = state
            .camera
            .viewport_size
            .map(|side| (side * window().device_pixel_ratio().min(MAX_PIXEL_RATIO)) as u32);
        let Some(renderer) = state.renderer.as_mut().filter(|_| width * height > 0) else { return };
        if (state.element.width(), state.element.height()) != (width, height) {
            state.element.set_width(width);
            state.element.set_height(height);
        }
        let max_point_count = if is_moving { state.pacer.point_budget } else { usize::MAX };
        let options = RenderOptions {
            viewport: Viewport::new_at_origo(width, height),
            max_point_count,
            has_lighting: state.has_lighting,
        };
        renderer.draw_layers(&state.layers, &state.camera, &options);
        self.run_at_next_frame(move |canvas| {
            canvas.run_at_next_frame(move |canvas| {
                canvas
                    .0
                    .borrow_mut()
                    .pacer
                    .record_frame_time(get_time_seconds() - start_time, is_moving)
            })
        });
        if state.layers.iter().any(|layer| {
            (layer.is_shuffled || layer.proxy.is_some()) && layer.vertex_count > max_point_count
        }) {
            self.redraw_after(1.1 * MOTION_SETTLE_SECONDS);
        }
    }

    /// Redraws after `seconds`, unless another redraw happens first.
    fn redraw_after(&self, seconds: f64) {
        let (weak_canvas, request_time) = (self.downgrade(), get_time_seconds());
        let redraw = move |canvas: Self| {
            if canvas.0.borrow().pacer.last_draw_time <= request_time {
                canvas.update_state(|_| {});
            }
        };
        run_after_delay(seconds, move || weak_canvas.run_if_alive(redraw));
    }

    fn pick_point(&self, pixel: [f64; 2], is_additive: bool) -> Option<Pick> {
        let CanvasState { camera, layers, .. } = &*self.0.borrow();
        Pick::find(layers.first()?, camera, pixel, is_additive)
    }
}

impl FramePacer {
    /// Records a frame's duration. `seconds` spans two animation frames, since GPU work delays only
    /// the frame after the one that submitted it.
    fn record_frame_time(&mut self, seconds: f64, was_moving: bool) {
        self.frame_seconds = seconds;
        if was_moving {
            let factor = (TARGET_FRAME_SECONDS / seconds).clamp(0.5, 1.3);
            self.point_budget = ((self.point_budget as f64 * factor) as usize)
                .clamp(MIN_POINT_BUDGET, MAX_POINT_BUDGET);
        }
    }
}

impl Drop for CanvasState {
    fn drop(&mut self) {
        self.resize_observer.iter().for_each(|(resize_observer, _)| resize_observer.disconnect());
    }
}

fn create_renderer(element: &HtmlCanvasElement) -> Option<Renderer> {
    let attributes = WebGlContextAttributes::new();
    attributes.set_antialias(false);
    attributes.set_alpha(false);
    attributes.set_depth(false);
    let webgl: WebGl2RenderingContext =
        element.get_context_with_context_options("webgl2", &attributes).ok()??.dyn_into().ok()?;
    Renderer::new(Some(webgl).filter(|webgl| !webgl.is_context_lost())?).ok()
}
