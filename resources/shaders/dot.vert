uniform float u_ratio;
attribute vec3 a_colour;
attribute float a_diameter;
varying vec4 v_dot;

void main() {
    gl_PointSize = a_diameter * u_ratio + 1.0;
    v_dot = vec4(a_colour, a_diameter * u_ratio + 1.0);
    gl_Position = on_screen();
}
