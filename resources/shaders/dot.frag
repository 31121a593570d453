// A grey edge shows a dark dot on a dark background, and a light dot on a light one.
varying vec4 v_dot;  // colour and size

void main() {
    float inside = (0.5 - distance(gl_PointCoord, vec2(0.5))) * v_dot.a;
    vec3 colour = mix(vec3(0.5), v_dot.rgb, clamp(inside - 0.2, 0.4, 1.0));
    gl_FragColor = vec4(colour, 1.0) * clamp(inside, 0.0, 1.0);
}
