uniform mat4 view;
uniform mat4 projection;
uniform float depth_offset;
uniform vec2 point_scale; // x: point width in device pixels at unit depth; y: device pixel ratio
uniform vec3 layer_color;
in vec3 position;
#ifdef VERTEX_COLORS
in uvec4 vertex_color;
#endif
out vec3 color;
#ifdef FACETED
out vec3 view_position;
#endif

void main() {
    vec3 position_in_view = (view * vec4(position, 1.0)).xyz;
    gl_Position = projection * vec4(position_in_view - depth_offset * normalize(position_in_view), 1.0);
    gl_PointSize = clamp(point_scale.x / -position_in_view.z, 1.5 * point_scale.y, 12.0 * point_scale.y);
#ifdef VERTEX_COLORS
    color = vec3(vertex_color.rgb) / 255.0;
    if (vertex_color.a == 0u) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
#else
    color = layer_color;
#endif
#ifdef FACETED
    view_position = position_in_view;
#endif
}
