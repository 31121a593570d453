// The ray, in the viewer's axes, under a pixel. It inverts `ScreenProjection.project` in gui/canvas/projections.py.
// One of GLOBE, INSIDE and FLAT is defined.
uniform vec2 u_centre;
uniform float u_scale;

const float PI = 3.14159265;

vec3 ray_under(vec2 pixel) {
    vec2 p = (pixel - u_centre) / u_scale;
#if defined(GLOBE)
    return vec3(p, sqrt(max(1.0 - dot(p, p), 0.0)));
#elif defined(INSIDE)
    return normalize(vec3(p, 1.0));
#else
    return vec3(cos(p.y) * sin(p.x), sin(p.y), cos(p.y) * cos(p.x));
#endif
}

// How much of the pixel the sphere covers; `ratio` is device pixels to a pixel.
float coverage(vec2 pixel, float ratio) {
#if defined(GLOBE)
    return clamp((u_scale - distance(pixel, u_centre)) * ratio + 0.5, 0.0, 1.0);
#else
    return 1.0;
#endif
}
