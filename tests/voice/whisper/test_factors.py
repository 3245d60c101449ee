import numpy as np

from v2tatc_data.voice.whisper.factors import factorise


def matrix(outputs, inputs, rank):
    random = np.random.default_rng(0)
    return (random.normal(size=(outputs, rank)) @ random.normal(size=(rank, inputs))).astype(np.float32)


def test_a_matrix_with_few_directions_is_kept_in_two_narrow_ones_whatever_the_size_of_its_parts():
    weight = matrix(1536, 1280, 200) * np.repeat(np.float32([1, 0.001, 30]), 512)[:, None]
    narrow, wide = factorise(weight, np.linspace(0.1, 3, 1280, dtype=np.float32), 3)
    assert narrow.size + wide.size < weight.size / 2
    for part, whole in zip(np.split(wide @ narrow, 3), np.split(weight, 3), strict=True):
        assert np.linalg.norm(part - whole) < 0.01 * np.linalg.norm(whole)


def test_a_full_matrix_is_left_alone():
    assert factorise(matrix(1536, 1280, 4000), np.ones(1280, np.float32), 1) is None
