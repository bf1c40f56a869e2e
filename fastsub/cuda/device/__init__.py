"""The code that runs on the GPU.

numba makes a bare float literal 64 bits wide, and divides to count the turns of a `range` whose
step is not a constant. So constants are float32, and loops over the grid are `while` loops.
"""
