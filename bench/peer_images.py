"""The jobs of an image pipeline, as lanewise, NumPy, PyTorch and OpenCV would spell them."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np
import torch
from peer_contest import NUMPY, OPENCV, TORCH, Array, Contest, Peer

import lanewise as lw


def copy_of(view: Array, *opencv: Callable[[Array], Array]) -> Contest:
    """`view` made contiguous. OpenCV has a call for each layout, which gets the output."""

    def with_numpy(_: int, out: Array) -> Array:
        np.copyto(out, view)
        return out

    def with_opencv(call: Callable[[Array], Array]) -> Peer:
        return Peer(OPENCV, lambda _, out: call(out))

    contest = Contest(
        lambda _, out: lw.copy(view, out=out),
        np.empty(view.shape, view.dtype),
        [Peer(NUMPY, with_numpy), *map(with_opencv, opencv)],
    )
    contest.add_torch([view], lambda x: [Peer(TORCH, lambda _, out: out.copy_(x))])
    return contest


def transpose(x: Array) -> Contest:
    return copy_of(x.T, lambda out: cv2.transpose(x, out))


def quarter_turn(image: Array) -> Contest:
    return copy_of(np.rot90(image, -1), lambda out: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE, out))


def hwc_to_chw(image: Array) -> Contest:
    def split(out: Array) -> Array:
        cv2.split(image, planes)
        return out

    contest = copy_of(image.transpose(2, 0, 1), split)
    planes = list(contest.out)
    return contest


def chw_to_hwc(image: Array) -> Contest:
    planes = list(image)
    return copy_of(image.transpose(1, 2, 0), lambda out: cv2.merge(planes, out))


def paste(source: Array, masks: list[Array], canvas: Array) -> Contest:
    """The pixels of `source` that a mask selects overwrite those of `canvas`."""
    by_pixel = [mask[..., None] for mask in masks]
    as_bytes = [mask.view(np.uint8) for mask in masks]

    def with_numpy(t: int, out: Array) -> Array:
        np.copyto(out, source, where=by_pixel[t])
        return out

    contest = Contest(
        lambda t, out: lw.where(by_pixel[t], source, out, out=out),
        canvas,
        [
            Peer(NUMPY, with_numpy),
            Peer(OPENCV, lambda t, out: cv2.copyTo(source, as_bytes[t], out)),
        ],
        len(masks),
        initial=canvas.copy(),
    )
    contest.add_torch(
        [source, *by_pixel],
        lambda x, *m: [Peer(TORCH, lambda t, out: torch.where(m[t], x, out, out=out))],
    )
    return contest


def black_out(image: Array, masks: list[Array]) -> Contest:
    """Zeroes the selected pixels in place. Python has no `Mat::setTo`, so OpenCV pastes or xors."""
    black = np.zeros_like(image)
    by_pixel = [mask[..., None] for mask in masks]
    as_bytes = [mask.view(np.uint8) for mask in masks]
    contest = paste(black, masks, image)
    contest.ours = lambda t, out: lw.masked_fill(out, by_pixel[t], 0, out=out)
    contest.peers.append(Peer(OPENCV, lambda t, out: cv2.bitwise_xor(out, out, out, as_bytes[t])))
    contest.add_torch(by_pixel, lambda *m: [Peer(TORCH, lambda t, out: out.masked_fill_(m[t], 0))])
    return contest
