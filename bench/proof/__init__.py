"""The round trip: compile C of our own, strip it, decompile it, compile the result on this machine,
and compare what the two do. bench/roundtrip.py and the tests both use it."""
