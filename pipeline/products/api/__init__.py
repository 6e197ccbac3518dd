"""The C++ API of the operators, and the declarations of their kernels."""
