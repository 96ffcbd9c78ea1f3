import random
import re

CLASSES = {
    "get it from https://a.example.invalid/x?y=1.": ("url", "https://a.example.invalid/x?y=1"),
    "relay.example.org": ("domain", None),
    "connect to 192.0.2.17:8080": ("ip", "192.0.2.17"),
    "/etc/cron.d/job": ("path", None),
    "C:\\Users\\Public\\a.exe": ("path", None),
    "SOFTWARE\\Example\\Settings": ("registry", None),
    "cmd.exe /c dir": ("command", None),
    "Enter your password": ("keyword", "password"),
    "cscript //e:jscript a": ("command", None),
    "CLSID_CScriptErrorList": (None, None),
    "Version=4.0.30.1": (None, None),
    "1.2.840.1": (None, None),
    "System.Net": (None, None),
    "libexample.so": (None, None),
    "someone@example.org": (None, None),
    "http://": (None, None),
}


def listed(vitrine, tmp_path, data, *options):
    (path := tmp_path / "data").write_bytes(data)
    return vitrine.ask("strings", path, "--limit", 0, *options)["strings"]


def test_strings_are_classed_by_what_they_hold(vitrine, tmp_path):
    found = listed(vitrine, tmp_path, "\0".join(CLASSES).encode() + b"\0")
    assert {s["text"]: (s.get("class"), s.get("match")) for s in found} == CLASSES


def test_each_encoding_is_read_whole(vitrine, tmp_path):
    texts = [
        ("some plain text", "ascii"),
        ("wide text after a narrow one", "utf-16-le"),
        ("ошибка файла", "utf-16-le"),
        ("Größe ändern", "utf-8"),
        ("пароль не верен", "utf-8"),
        ("文件不存在", "utf-8"),
    ]
    data = b"\xff\xff" + b"".join(f"{text}\0".encode(encoding) for text, encoding in texts)
    found = listed(vitrine, tmp_path, data, "--sort", "address")
    assert [s["text"] for s in found] == [text for text, _ in texts]


def test_every_ascii_run_is_found_with_any_number_of_threads(vitrine, tmp_path):
    rng = random.Random(3)
    data = b"".join(rng.randbytes(200) + bytes(rng.randrange(9000)) for _ in range(600))
    data = data.translate(bytes(b if b < 0xC2 else 0x80 for b in range(256)))
    runs = [(m.start(), m[0].decode()) for m in re.finditer(rb"[ -~\t\n\r]{4,}", data)]
    for threads in (1, 3):
        found = listed(vitrine, tmp_path, data, "--sort", "address", "--threads", threads)
        assert [(int(s["addr"], 16), s["text"]) for s in found if "encoding" not in s] == runs


def test_telling_strings_rank_above_prose_and_prose_above_noise(vitrine, tmp_path):
    order = ["https://a.example.invalid/", "/tmp/state", "could not open the file", "GLIBC_2.34"]
    found = listed(vitrine, tmp_path, "\0".join(reversed(order)).encode() + b"\0")
    assert [s["text"] for s in found] == order


def test_a_string_comes_with_the_function_that_uses_it(vitrine, tour):
    [url] = vitrine.ask("strings", tour, "--class", "url")["strings"]
    assert [user["function"] for user in url["used_by"]] == ["announce"]
    assert vitrine.ask("strings", tour)["strings"][0] == url
    long = vitrine.ask("strings", tour, "--min-length", 40)["strings"]
    assert url in long and all(len(s["text"]) >= 40 for s in long)
