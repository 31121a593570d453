attribute vec2 a_place;
varying vec2 v_place;

void main() {
    v_place = a_place;
    gl_Position = on_screen();
}
