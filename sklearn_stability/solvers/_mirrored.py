"""A compiled product of a symmetric matrix with two vectors, block by block."""

from sklearn_stability._utils import FloatArray, compiled_sum


@compiled_sum
def add_mirrored(
    block: FloatArray, top: int, left: int, vectors: FloatArray, sums: FloatArray
) -> None:
    """Add what a block and its mirror image give to K times each of the two rows of `vectors`.

    The block starts at row `top` and column `left` of K, both multiples of 4. Its rows from `left`
    on lie in the square on the diagonal, which is its own mirror image. Each entry is read from
    memory once, where BLAS would read it for each vector and each direction.
    """
    height, width = block.shape
    u, v, for_u, for_v = vectors[0, top:], vectors[1, top:], sums[0, top:], sums[1, top:]
    own_u, own_v = vectors[0, left:], vectors[1, left:]
    mirror_u, mirror_v = sums[0, left:], sums[1, left:]
    above = min(max(left - top, 0), height)
    for i in range(0, above, 4):
        a, b, c, d = block[i], block[i + 1], block[i + 2], block[i + 3]
        au = bu = cu = du = av = bv = cv = dv = 0.0
        for j in range(width):
            s, t = own_u[j], own_v[j]
            au, bu, cu, du = au + a[j] * s, bu + b[j] * s, cu + c[j] * s, du + d[j] * s
            av, bv, cv, dv = av + a[j] * t, bv + b[j] * t, cv + c[j] * t, dv + d[j] * t
        for k, (with_u, with_v) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
            for_u[i + k] += with_u
            for_v[i + k] += with_v
        ua, ub, uc, ud = u[i], u[i + 1], u[i + 2], u[i + 3]
        va, vb, vc, vd = v[i], v[i + 1], v[i + 2], v[i + 3]
        for j in range(width):
            p, q, r, s = a[j], b[j], c[j], d[j]
            mirror_u[j] += p * ua + q * ub + r * uc + s * ud
            mirror_v[j] += p * va + q * vb + r * vc + s * vd
    for i in range(above, height):
        a, au, av = block[i], 0.0, 0.0
        for j in range(width):
            au, av = au + a[j] * own_u[j], av + a[j] * own_v[j]
        for_u[i] += au
        for_v[i] += av
