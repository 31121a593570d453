// Positions are in the widget's pixels, from the top left.
uniform vec2 u_size;
attribute vec2 a_position;

vec4 on_screen() {
    return vec4((2.0 * a_position / u_size - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
