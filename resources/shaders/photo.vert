varying vec2 v_pixel;

void main() {
    v_pixel = a_position;
    gl_Position = on_screen();
}
