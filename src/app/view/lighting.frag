// Eye-dome lighting: darkens a pixel by how much closer to the eye its neighbors are.
uniform sampler2D color_texture;
uniform highp sampler2D depth_texture;
uniform vec2 depth_range;
uniform int neighbor_offset;
uniform float strength;
out vec4 fragment_color;

// Proportional to the reciprocal of the distance from the eye.
float compute_inverse_depth(float depth) {
    return depth_range.y - depth * (depth_range.y - depth_range.x);
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    fragment_color = vec4(texelFetch(color_texture, texel, 0).rgb, 1.0);
    float depth = texelFetch(depth_texture, texel, 0).r;
    if (depth == 1.0 || strength == 0.0) return;
    ivec2 low = max(texel - neighbor_offset, 0), high = min(texel + neighbor_offset, textureSize(depth_texture, 0) - 1);
    vec4 neighbor_inverse_depths = vec4(
        compute_inverse_depth(texelFetch(depth_texture, ivec2(low.x, texel.y), 0).r),
        compute_inverse_depth(texelFetch(depth_texture, ivec2(high.x, texel.y), 0).r),
        compute_inverse_depth(texelFetch(depth_texture, ivec2(texel.x, low.y), 0).r),
        compute_inverse_depth(texelFetch(depth_texture, ivec2(texel.x, high.y), 0).r));
    float occlusion = dot(max(neighbor_inverse_depths / compute_inverse_depth(depth) - 1.0, 0.0), vec4(strength));
    fragment_color.rgb *= 0.3 + 0.78 * exp(-occlusion);
}
