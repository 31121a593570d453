uniform float u_ratio;
attribute float a_gap;  // to its neighbours
attribute vec3 a_normal;
attribute vec3 a_colour;
varying vec3 v_colour;

void main() {
    v_colour = a_colour;
    // A point that faces away is put outside the view.
    gl_Position = dot(a_normal, u_eye - a_point) > 0.0 ? seen_from_eye() : vec4(2.0, 2.0, 2.0, 1.0);
    gl_PointSize = u_ratio * clamp(1.7 * a_gap * u_scale / gl_Position.w, 1.5, 32.0);
}
