"""Witnesses from circom's circuits, which are strangers' programs and so run in processes of their own.

A worker uses `pool.py`. Those processes run `process.py`, which imports little, so that they start quickly.
"""
