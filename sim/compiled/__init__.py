"""What the kernels stand on: the compiler's settings, typed records and eight-lane vectors."""
