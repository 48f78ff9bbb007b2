uniform float opacity;
in vec3 color;
#ifdef FACETED
in vec3 view_position;
#endif
out vec4 fragment_color;

void main() {
    fragment_color = vec4(color, opacity);
#ifdef FACETED
    vec3 normal = normalize(cross(dFdx(view_position), dFdy(view_position)));
    fragment_color.rgb *= 0.55 + 0.5 * abs(dot(normal, vec3(-0.3, 0.5, 0.81)));
#endif
}
