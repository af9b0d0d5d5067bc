"""Servers for the benchmarks' sites. All of them listen on loopback only."""
