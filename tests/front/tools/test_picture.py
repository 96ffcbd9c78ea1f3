"""Pictures of a file, read back by Pillow."""

import random

import pytest

Image = pytest.importorskip("PIL.Image", reason="needs Pillow, which ./check installs")


def test_each_pixel_is_a_byte_and_sections_are_marked(vitrine, tour, tmp_path):
    data, output = tour.read_bytes(), tmp_path / "bytes.png"
    vitrine.run("picture", tour, "--plain", "--output", output)
    with Image.open(output) as plain:
        assert plain.width == 512 and plain.tobytes() == data + bytes(-len(data) % 512)
    answer = vitrine.ask("picture", tour, "--output", output)
    table = next(section for section in answer["sections"] if section["name"] == ".symtab")
    row = (int(table["file_offset"], 16) + 255) // 512
    with Image.open(output) as marked:
        assert len(set(marked.getpixel((0, row)))) > 1
        assert marked.getpixel((100, row)) == (data[512 * row + 100],) * 3


def test_a_large_file_has_rows_left_out_and_its_entropy_plotted(vitrine, tmp_path):
    sample, output = tmp_path / "half", tmp_path / "plot.png"
    sample.write_bytes(bytes(1 << 20) + random.Random(1).randbytes(1 << 20))
    answer = vitrine.ask("picture", sample)
    assert (answer["height"], answer["row_stride"]) == (1024, 2048)
    assert set(answer["entropy"][:256]) == {0} and min(answer["entropy"][256:]) > 7.9
    vitrine.run("picture", sample, "--kind", "entropy", "--output", output)
    with Image.open(output) as plot:
        assert plot.getpixel((100, 50)) == (255, 255, 255) != plot.getpixel((400, 50))
    assert "no PNG" in vitrine.refusal("picture", sample, "--output", sample)
