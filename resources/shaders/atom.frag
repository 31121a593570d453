// An atom's outline is the unit circle of its own stereographic plane, so it is exact in every view.
uniform float u_ratio;
#ifdef WAVEFORM
uniform sampler2D u_waveform;
#endif
varying vec2 v_pixel;
varying vec3 v_ray;
varying vec3 v_across;
varying vec3 v_along;
varying vec4 v_colour;
varying vec3 v_style;  // line width, opacity of the fill, sign of the coefficient

void main() {
    vec3 view_ray = ray_under(v_pixel);
    vec2 uv = vec2(dot(view_ray, v_across), dot(view_ray, v_along)) * 2.0 / max(1.0 + dot(view_ray, v_ray), 1e-3);
    float radius = max(length(uv), 1e-6);
    vec2 gradient = vec2(dot(uv, dFdx(uv)), dot(uv, dFdy(uv))) / radius;
    float outside = (radius - 1.0) / max(length(gradient), 1e-6);  // in device pixels

    float half_width = 0.5 * v_style.x * u_ratio;
    float drawn = step(0.01, half_width);
    float line = drawn * clamp(half_width + 0.5 - abs(outside), 0.0, 1.0);
    float inside = clamp(0.5 - outside, 0.0, 1.0);
    float beside = clamp(half_width + u_ratio + 0.5 - abs(outside), 0.0, 1.0);
    // A dark edge outside shows the line on a bright photograph, and a pale edge inside on a dark one.
    float darkness = 1.0 - dot(v_colour.rgb, vec3(0.3, 0.6, 0.1));
    float edge = drawn * beside * mix(0.7, 0.8 * darkness * darkness, inside);
#ifdef WAVEFORM
    float wave = texture2D(u_waveform, 0.5 + 0.5 * uv).r - 0.5;
    vec4 colour = vec4(vec3(0.5 + v_style.z * wave), 1.0) * inside;
#else
    vec4 colour = vec4(v_colour.rgb, 1.0) * inside * v_style.y;
#endif
    colour = mix(colour, vec4(vec3(inside), 1.0), edge);
    gl_FragColor = mix(colour, vec4(v_colour.rgb, 1.0), line) * v_colour.a * coverage(v_pixel, u_ratio);
}
