"""The States Language: `compiler.compile_definition` turns a definition into `model`'s states.

The engine runs what it gives, and the checker reports what it refuses.
"""
