// Casts a ray into an equirectangular photograph, whose alpha is its mask.
#extension GL_ARB_shader_texture_lod : require
uniform sampler2D u_photo;
uniform float u_rows;
uniform mat3 u_frame;
uniform float u_ratio;
uniform float u_dimming;
uniform vec4 u_spotlight;
uniform vec3 u_background;
#ifdef DETAIL
uniform sampler2D u_detail;
uniform vec4 u_region;
#endif
varying vec2 v_pixel;

void main() {
    vec3 view_ray = ray_under(v_pixel);
    vec3 ray = u_frame * view_ray;
    vec2 uv = vec2(atan(ray.x, ray.z) / (2.0 * PI), atan(ray.y, length(ray.xz)) / PI) + 0.5;

    // The mipmap level comes from the ray, which, unlike longitude, is smooth at the seam and the poles.
    vec3 right = dFdx(view_ray), down = dFdy(view_ray);
    float level = 0.5 * log2(max(dot(right, right), dot(down, down))) + log2(u_rows / PI) - 0.5;
    vec4 photo = texture2DLod(u_photo, uv, level);
#ifdef DETAIL
    vec2 inner = vec2(fract(uv.x - u_region.x), uv.y - u_region.y) / u_region.zw;
    float within = step(inner.x, 1.0) * step(abs(inner.y - 0.5), 0.5);
    photo = mix(photo, texture2D(u_detail, inner), within * clamp(-2.0 * level - 0.6, 0.0, 1.0));
#endif

    float stripe = smoothstep(0.32, 0.44, abs(fract((v_pixel.x + v_pixel.y) / 12.0) - 0.5));
    vec3 ignored = mix(mix(photo.rgb, u_background, 0.7), vec3(0.5), 0.4 * stripe);
    vec3 colour = mix(ignored, photo.rgb, photo.a);
#ifdef GLOBE
    float limb = 1.0 - view_ray.z;
    colour *= 1.0 - limb * limb * (0.42 + 0.16 * (view_ray.x + view_ray.y));
#endif
    float unlit = smoothstep(1.0, 1.6, (1.0 - dot(ray, u_spotlight.xyz)) / (1.0 - u_spotlight.w));
    gl_FragColor = vec4(colour * (1.0 - u_dimming * unlit), 1.0) * coverage(v_pixel, u_ratio);
}
