// The gap between points, in device pixels, at a distance of 1.
uniform float u_spacing;
attribute vec3 a_normal;
attribute vec3 a_colour;
varying vec3 v_colour;

void main() {
    v_colour = a_colour;
    // A point that faces away is put outside the view.
    gl_Position = dot(a_normal, u_eye - a_point) > 0.0 ? seen_from_eye() : vec4(2.0, 2.0, 2.0, 1.0);
    gl_PointSize = clamp(u_spacing / gl_Position.w, 1.5, 24.0);
}
