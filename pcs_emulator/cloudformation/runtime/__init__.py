"""Runs a Python Lambda function in a subprocess, without Docker."""
