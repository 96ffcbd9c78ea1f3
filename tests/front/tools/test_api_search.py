"""`search --kind api`. The declarations themselves are tested in tests/engine/types."""


def look_up(vitrine, program, *queries):
    return vitrine.ask("search", program, "--kind", "api", *queries)["results"]


def test_a_function_comes_with_its_purpose_and_constants(vitrine, tour):
    socket, getenv, decorated = look_up(vitrine, tour, "socket", "getenv", "__isoc99_sscanf")
    first = socket["matches"][0]
    assert first["text"] == "int socket(int family, int type, int protocol)"
    assert first["purpose"] and "imported" not in first
    assert first["constants"][0]["for"] == "family"
    assert "AF_INET = 2" in first["constants"][0]["values"]
    assert "socketpair" in [match["name"] for match in socket["matches"]]
    assert getenv["matches"][0]["imported"]
    assert decorated["matches"][0]["name"] == "sscanf"


def test_a_struct_is_laid_out_for_the_sample(vitrine, toolchain, tour):
    narrow = toolchain.build("int main(void) { return 0; }", "pe-x86")
    for program, size, offset in ((narrow, 68, 56), (tour, 104, 80)):
        [result] = look_up(vitrine, program, "STARTUPINFO")
        assert [m["name"] for m in result["matches"][:2]] == ["STARTUPINFOA", "STARTUPINFOW"]
        assert result["matches"][0]["size"] == size
        field = {"offset": offset, "size": result["bits"] // 8, "text": "HANDLE hStdInput"}
        assert field in result["matches"][0]["fields"]
    assert "  +0x2    uint16_t sin_port\n" in vitrine.text(
        "search", tour, "struct sockaddr_in", "--kind", "api"
    )


def test_values_and_purposes_are_found_in_the_own_system_first(vitrine, tour):
    value, purpose, foreign, nothing = look_up(
        vitrine, tour, "0x40", "remote thread", "HANDLE", "qq"
    )
    assert value["system"] == "linux"
    assert "O_CREAT = 0x40" in [match["text"] for match in value["matches"]]
    assert (purpose["system"], purpose["matches"][0]["name"]) == ("windows", "CreateRemoteThread")
    assert foreign["matches"][0]["text"] == "typedef void *HANDLE"
    assert nothing == {"query": "qq", "matches": [], "total": 0}
