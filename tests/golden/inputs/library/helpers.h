// It would declare blend_backward.
