uniform sampler2D u_sprite;
varying vec2 v_uv;

void main() {
    gl_FragColor = texture2D(u_sprite, v_uv);
}
