"""Tests that run where torch is not installed, as .ci/run checks.

This folder is a package so that a file here may have the same name as a file in another folder of tests.
"""
