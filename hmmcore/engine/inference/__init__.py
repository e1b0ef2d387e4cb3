"""Between the model and the kernels: checked input goes in, in chunks, and exact answers come out.

`problem` pairs a chain with observations, and `chunks` cuts them up. `passes` runs the forward and
backward kernels so that underflow never changes a result, and `relay` takes any kernel along a
long sequence. The other modules answer one kind of question each.
"""
