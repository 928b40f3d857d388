"""The parts of one inverse compositional iteration (Mercier et al., figure 3), as kernels.

The steepest descent images are never formed. A pixel moves with three vertices only, so sums over
pixels are taken per triangle, and carried from the vertices to the parameters afterwards.
"""

import math

import numpy as np

from aam.appearance.warp import Mesh, project
from aam.arrays import Array, Floats
from aam.fitters.levels import Derivatives
from aam.kernels import kernel


@kernel
def compare(
    mean: Floats,
    modes: Floats,
    weights: Floats,
    texture: Floats,
    template: Floats,
    gradient: Floats,
) -> float:
    """Turn `texture` into the error image and return its energy; fill in the template, and the
    error's projection on the modes. Memory is the bottleneck, so the modes are read just once.
    """
    for x in range(len(mean)):
        template[x] = mean[x]
        texture[x] -= mean[x]
    whole = len(modes) // 4 * 4
    for i in range(0, whole, 4):
        a, b, c, d = modes[i], modes[i + 1], modes[i + 2], modes[i + 3]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        sa = sb = sc = sd = np.float32(0)
        for x in range(len(mean)):
            sa += a[x] * texture[x]
            sb += b[x] * texture[x]
            sc += c[x] * texture[x]
            sd += d[x] * texture[x]
            template[x] += wa * a[x] + wb * b[x] + wc * c[x] + wd * d[x]
        gradient[i], gradient[i + 1], gradient[i + 2], gradient[i + 3] = (
            sa - wa,
            sb - wb,
            sc - wc,
            sd - wd,
        )
    for i in range(whole, len(modes)):
        a, wa, sa = modes[i], weights[i], np.float32(0)
        for x in range(len(mean)):
            sa += a[x] * texture[x]
            template[x] += wa * a[x]
        gradient[i] = sa - wa
    energy = np.float32(0)
    for x in range(len(mean)):
        texture[x] += mean[x] - template[x]
        energy += texture[x] * texture[x]
    return float(energy)


@kernel
def shape_gradient(
    mesh: Mesh, terms: Derivatives, template: Floats, error: Floats, slope: Floats, gradient: Floats
) -> None:
    """Step 5 for the shape parameters. Leaves the template's (2, N) gradient in `slope`."""
    near = terms.neighbours
    for i in range(len(gradient)):
        gradient[i] = 0
    for t in range(len(mesh.triangles)):
        xu = xv = x1 = yu = yv = y1 = np.float32(0)
        for x in range(np.uint64(mesh.first[t]), np.uint64(mesh.first[t + 1])):
            gx = template[near[1, x]] - template[near[0, x]]
            gy = template[near[3, x]] - template[near[2, x]]
            slope[0, x], slope[1, x] = gx, gy
            u, v = mesh.corner_weights[0, x], mesh.corner_weights[1, x]
            ex, ey = gx * error[x], gy * error[x]
            xu, xv, x1 = xu + ex * u, xv + ex * v, x1 + ex
            yu, yv, y1 = yu + ey * u, yv + ey * v, y1 + ey
        a, b, c = 2 * mesh.triangles[t, 0], 2 * mesh.triangles[t, 1], 2 * mesh.triangles[t, 2]
        moves, xw, yw = terms.moves, x1 - xu - xv, y1 - yu - yv
        for i in range(len(gradient)):
            gradient[i] += xu * moves[a, i] + xv * moves[b, i] + xw * moves[c, i]
            gradient[i] += yu * moves[a + 1, i] + yv * moves[b + 1, i] + yw * moves[c + 1, i]


@kernel
def shape_hessian(mesh: Mesh, moves: Floats, slope: Floats) -> Floats:
    """The (P, P) shape block of the Hessian (eq. 4)."""
    count = moves.shape[1]
    half = np.zeros(moves.shape, np.float32)
    for t in range(len(mesh.triangles)):
        a, b, c = 2 * mesh.triangles[t, 0], 2 * mesh.triangles[t, 1], 2 * mesh.triangles[t, 2]
        for pair in range(3):
            row, column = pair // 2, (pair + 1) // 2
            uu = uv = uw = vv = vw = ww = np.float32(0)
            for x in range(np.uint64(mesh.first[t]), np.uint64(mesh.first[t + 1])):
                u, v = mesh.corner_weights[0, x], mesh.corner_weights[1, x]
                w, g = mesh.corner_weights[2, x], slope[row, x] * slope[column, x]
                gu, gv = g * u, g * v
                uu, uv, uw = uu + gu * u, uv + gu * v, uw + gu * w
                vv, vw, ww = vv + gv * v, vw + gv * w, ww + g * w * w
            # Half of each block and later its transpose: xx and yy are halved, yx is xy's mirror.
            share = np.float32(0.5 if row == column else 1)
            for i in range(count):
                ma, mb = share * moves[a + column, i], share * moves[b + column, i]
                mc = share * moves[c + column, i]
                half[a + row, i] += uu * ma + uv * mb + uw * mc
                half[b + row, i] += uv * ma + vv * mb + vw * mc
                half[c + row, i] += uw * ma + vw * mb + ww * mc
    hessian = np.dot(moves.T, half)
    for i in range(count):
        for j in range(i + 1):
            hessian[i, j] = hessian[j, i] = hessian[i, j] + hessian[j, i]
    return hessian


@kernel
def newton_step(
    hessian: Floats, cross_terms: Floats, weights: Floats, gradient: Floats, step: Floats
) -> None:
    """Step 6, exactly: the appearance block is the identity, so eliminate it (Schur)."""
    count, modes = len(hessian), len(weights)
    flat = np.zeros(modes * count, np.float32)
    for i in range(modes + 1):
        weight = weights[i - 1] if i else np.float32(1)
        for k in range(len(flat)):
            flat[k] += weight * cross_terms[i, k]
    cross = flat.reshape(modes, count)
    overlap = np.dot(cross.T, cross)

    # Gaussian elimination needs no pivoting on a positive definite matrix.
    system = np.empty((count, count + 1))
    for i in range(count):
        for j in range(count):
            system[i, j] = hessian[i, j] - overlap[i, j]
        system[i, i] += 1e-5 * hessian[i, i] + 1e-12
        system[i, count] = gradient[i]
        for k in range(modes):
            system[i, count] -= cross[k, i] * gradient[count + k]
    for i in range(count):
        for j in range(i + 1, count):
            factor = system[i, j] / system[i, i]
            for k in range(np.uint64(j), np.uint64(count + 1)):
                system[j, k] -= factor * system[i, k]
    for i in range(count - 1, -1, -1):
        rest = system[i, count]
        for j in range(i + 1, count):
            rest -= system[i, j] * step[j]
        step[i] = rest / system[i, i]
    for k in range(modes):
        step[count + k] = gradient[count + k]
        for i in range(count):
            step[count + k] -= cross[k, i] * step[i]


@kernel
def compose(
    mesh: Mesh,
    terms: Derivatives,
    landmarks: int,
    vertices: Array,
    step: Floats,
    parameters: Floats,
) -> float:
    """Step 7: undo the step through the warp at each landmark, then project again (eq. 5).

    Returns how far the landmarks moved, in radii.
    """
    along = np.zeros((len(vertices), 2), np.complex128)
    for t in range(len(mesh.triangles)):
        along_x = along_y = 0j
        for c in range(3):
            along_x += terms.slopes[t, c].real * vertices[mesh.triangles[t, c]]
            along_y += terms.slopes[t, c].imag * vertices[mesh.triangles[t, c]]
        for c in range(3):
            along[mesh.triangles[t, c], 0] += along_x
            along[mesh.triangles[t, c], 1] += along_y

    moved = 0.0
    for k in range(landmarks):
        move = complex(step[0], step[1]) * mesh.mean[k] + complex(step[2], step[3])
        for i in range(len(mesh.modes)):
            move += step[4 + i] * mesh.modes[i, k]
        moved += move.real * move.real + move.imag * move.imag
        # A landmark that coincides with another is in no triangle.
        if terms.areas[k] > 0:
            move = (move.real * along[k, 0] + move.imag * along[k, 1]) * (1 / terms.areas[k])
        else:
            move *= complex(parameters[0], parameters[1])
        vertices[k] -= move
    project(mesh, vertices[:landmarks], parameters)
    return math.sqrt(moved / landmarks)
