attribute vec3 a_ray;
attribute vec3 a_across;
attribute vec3 a_along;
attribute vec4 a_colour;
attribute vec4 a_style;  // that of the fragment shader, then the depth
varying vec2 v_pixel;
varying vec3 v_ray;
varying vec3 v_across;
varying vec3 v_along;
varying vec4 v_colour;
varying vec3 v_style;

void main() {
    v_pixel = a_position;
    v_ray = a_ray;
    v_across = a_across;
    v_along = a_along;
    v_colour = a_colour;
    v_style = a_style.xyz;
    gl_Position = vec4(on_screen().xy, a_style.w, 1.0);
}
