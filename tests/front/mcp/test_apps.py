"""MCP Apps, as the protocol has it. tests/ui drives the views themselves."""

import json

from support.mcp import CAPABILITIES, STATELESS, YES, Client

VIEW_TYPE = "text/html;profile=mcp-app"
EXTENSION = {"extensions": {"io.modelcontextprotocol/ui": {"mimeTypes": [VIEW_TYPE]}}}
WITH_VIEWS = STATELESS | {CAPABILITIES: EXTENSION}
EDITS = [{"action": "rename", "target": "main", "name": "start"}]


def call(client, name, meta=WITH_VIEWS, **arguments):
    response = client.request("tools/call", name=name, arguments=arguments, _meta=meta)
    return response.get("result", response)


def test_only_a_request_with_the_extension_sees_views_and_their_tools(vitrine, tour):
    with Client(vitrine, "--allow-write", tour) as client:
        rich, plain = (
            client.request("tools/list", _meta=m)["result"]["tools"]
            for m in (WITH_VIEWS, STATELESS)
        )
        about = {tool["name"]: tool["_meta"]["ui"] for tool in rich if "_meta" in tool}
        assert about.pop("view_read") == about.pop("view_annotate") == {"visibility": ["app"]}
        assert len(plain) == len(rich) - 2 and not any("_meta" in tool for tool in plain)
        listed = client.request("resources/list", _meta=WITH_VIEWS)["result"]["resources"]
        assert {item["uri"] for item in listed} == {ui["resourceUri"] for ui in about.values()}
        for item in listed:
            read = client.request("resources/read", uri=item["uri"], _meta=WITH_VIEWS)["result"]
            assert f'data-view="{item["name"]}"' in read["contents"][0]["text"]
        assert "error" in client.request("resources/read", uri="ui://none", _meta=WITH_VIEWS)
        assert "error" in client.request("resources/list", _meta=STATELESS)
        assert (
            "no tool" in call(client, "view_annotate", STATELESS, edits=EDITS)["error"]["message"]
        )
        rich, plain = (call(client, "decompile", m, target="main") for m in (WITH_VIEWS, STATELESS))
        assert rich["content"] == plain["content"] and "structuredContent" not in rich


def test_a_click_needs_permission_and_a_read_cannot_edit(vitrine, tour):
    with Client(vitrine, tour) as client:
        refusal = call(client, "view_annotate", edits=EDITS)
        assert "--allow-write" in refusal["structuredContent"]["error"]
    with Client(vitrine, "--allow-write=auto", tour) as client:
        for tool, arguments in [("annotate", {"edits": EDITS}), ("delete", {"binary": str(tour)})]:
            assert call(client, "view_read", tool=tool, arguments=arguments)["isError"]
        assert call(client, "view_annotate", edits=[])["isError"]
        assert call(client, "view_annotate", edits=EDITS)["structuredContent"]["applied"]
    journal = map(json.loads, (vitrine.home / "audit.jsonl").read_text().splitlines())
    assert [entry["outcome"] for entry in journal] == ["refused", "clicked"]


def test_an_edit_that_needs_confirming_does_not_become_a_job(vitrine, tour):
    with Client(vitrine, "--allow-write", tour) as client:
        client.can_be_asked(lambda _: YES)
        assert "Changed in" in client.call("annotate", edits=EDITS, background=True)
        assert client.heard[0]["method"] == "elicitation/create"
        assert "start(" in client.call("decompile", target="start")
