attribute vec4 a_colour;
attribute vec3 a_style;
varying vec4 v_colour;
varying vec3 v_style;

void main() {
    v_colour = a_colour;
    v_style = a_style;
    gl_Position = on_screen();
}
