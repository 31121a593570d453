// An anti-aliased line within a dark outline, which keeps it readable on any photograph.
uniform float u_ratio;
varying vec4 v_colour;
varying vec3 v_style;  // distance from the middle, half the width, opacity of the outline

void main() {
    float outside = (abs(v_style.x) - v_style.y) * u_ratio;
    vec4 shadow = vec4(0.0, 0.0, 0.0, v_style.z * clamp(u_ratio + 0.5 - outside, 0.0, 1.0));
    gl_FragColor = mix(shadow, vec4(v_colour.rgb, 1.0), clamp(0.5 - outside, 0.0, 1.0)) * v_colour.a;
}
