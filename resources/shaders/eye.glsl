// Projects a point of the 3D view as `Eye.project` does in gui/canvas/eye.py.
uniform vec2 u_size;
uniform vec3 u_eye;
uniform mat3 u_frame;
uniform vec2 u_centre;
uniform float u_scale;
uniform float u_near;
attribute vec3 a_point;

vec4 seen_from_eye() {
    vec3 seen = (a_point - u_eye) * u_frame;
    vec2 plane = 2.0 * (u_centre * seen.z + u_scale * seen.xy) / u_size - seen.z;
    return vec4(plane.x, -plane.y, seen.z - 2.0 * u_near, seen.z);
}
