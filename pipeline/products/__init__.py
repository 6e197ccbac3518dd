"""Emitters: plain functions from one family to the text that it gives to each output."""
