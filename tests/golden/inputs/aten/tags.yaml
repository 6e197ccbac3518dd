# The tags that opforge gives a meaning to, and one that it does not know.
- {tag: generated, desc: Made by autogen.}
- {tag: inplace, desc: Changes its first argument.}
- {tag: inplace_view, desc: Changes a tensor's shape.}
- {tag: nondeterministic_seeded, desc: Draws random numbers.}
- {tag: out, desc: Has out arguments.}
- {tag: pointwise, desc: Works on each element alone.}
- {tag: shiny, desc: Means nothing.}
- {tag: view_copy, desc: Copies what a view would share.}
